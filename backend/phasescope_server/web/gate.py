"""The one check that every request passes, for the API and the dashboard alike.

A key comes as a bearer token or in a cookie. A share link is a path prefix, `/s/TOKEN`, under which
keys are ignored. The routes behind the gate see neither that nor the proxy's prefix.
"""

import re
import secrets
from urllib.parse import quote, urlsplit

from sqlalchemy import select
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phasescope.readers.limits import UPLOAD_BYTES
from phasescope_server import problems
from phasescope_server.schemas import Problem, Share, Visitor
from phasescope_server.storage import keys
from phasescope_server.storage.store import Store
from phasescope_server.storage.tables import MemberRow, ShareRow, now
from phasescope_server.web import signin

BODY_BYTES = 32 * 2**20
"""For every request but an upload."""

_API = ("/api/", "/openapi.json")
_UPLOADS = ("/api/uploads", "/api/datasets")
_STATIC = re.compile(r"/(assets|_dash-component-suites)/.*|/_favicon\.ico")
_LINK = re.compile(r"/s/([\w-]+)(/.*)?", re.ASCII)
_HEADERS = {
    # A link's token is in its address.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
}


def describe_share(row: ShareRow, prefix: str, maker: str = "") -> Share:
    return Share.model_validate(vars(row) | {"path": f"{prefix}/s/{row.token}", "maker": maker})


class Gate:
    def __init__(self, pages: ASGIApp, api: ASGIApp, store: Store) -> None:
        self.pages = pages
        self.api = api
        self.store = store
        self.prefix = store.settings.prefix
        self.owner = keys.digest(keys.owner_key(store.settings))
        # Browsers share cookies between the ports of a host, and so between servers.
        self.cookie = f"phasescope-{keys.digest(self.owner)[:6]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.pages(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        # A proxy may pass the prefix on or strip it.
        path = re.sub(f"^{re.escape(self.prefix)}(?=/|$)", "", scope["path"]) or "/"
        link = _LINK.fullmatch(path)
        path = (link[2] or "/") if link else path
        scope = {**scope, "path": path, "state": {"api": self, "key": None, "member": None}}
        static = bool(_STATIC.fullmatch(path)) and scope["method"] in ("GET", "HEAD")

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS if static else _HEADERS | {"Cache-Control": "no-store"})
            await send(message)

        request = Request(scope, receive)
        app: ASGIApp | None = None
        try:
            request = Request(scope, _limited(request))
            if link:
                app = await self._admit_link(request, link[1], bare=link[2] is None)
            elif not static and path != "/api/health":
                app = await self._admit_member(request)
        except HTTPException as error:
            app = self._refusal(request, error.status_code, Problem(detail=error.detail))
        except Exception as error:
            app = self._refusal(request, *problems.explain(error, "the gate"))
        app = app or (self.api if path.startswith(_API) else self.pages)
        return await app(scope, request.receive, send_guarded)

    def _refusal(self, request: Request, status: int, problem: Problem) -> Response:
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
        if _is_page(request):
            return signin.page(status, problem.detail, self.prefix, request.url.query, headers)
        return JSONResponse(problem.model_dump(), status, headers)

    async def _admit_link(self, request: Request, token: str, bare: bool) -> Response | None:
        share = await run_in_threadpool(self._share, token)
        if share is None:
            raise HTTPException(404, "This link has expired or was revoked. Ask for a new one.")
        if bare:
            query = request.url.query or share.view.lstrip("?")
            return RedirectResponse(f"{share.path}/?{quote(query, safe='%&=+,:;~')}", 303)
        request.state.visitor = Visitor(role="link", name="", base=share.path, share=share)
        return None

    async def _admit_member(self, request: Request) -> Response | None:
        path = request.scope["path"]
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        # A proxy's own login may fill this header, with another scheme.
        if scheme.lower() != "bearer":
            key = request.cookies.get(self.cookie, "")
            if request.method not in ("GET", "HEAD") and not _same_origin(request):
                raise HTTPException(403, "Another site tried to act for you, and was refused.")
        if request.method == "POST" and path == "/signout":
            return signin.leave(self.cookie, self.prefix)
        offer = await signin.offer(request) if _is_page(request) else None
        key = offer.key if offer else key
        if not await self._identify(request, key):
            raise HTTPException(401, _why_unknown(request, key))
        return signin.enter(request, offer, self.cookie, self.prefix) if offer else None

    async def _identify(self, request: Request, key: str) -> bool:
        digest, state = keys.digest(key), request.state
        if secrets.compare_digest(digest, self.owner):
            state.visitor = Visitor(role="owner", name=keys.OWNER, base=self.prefix)
        elif key and (member := await run_in_threadpool(self._member, digest)):
            state.visitor = Visitor(role="member", name=member.name, base=self.prefix)
            state.member = member.id
        else:
            return False
        state.key = key
        return True

    def _member(self, digest: str) -> MemberRow | None:
        with self.store.session() as session:
            return session.scalar(select(MemberRow).where(MemberRow.digest == digest))

    def _share(self, token: str) -> Share | None:
        with self.store.session() as session:
            row = session.scalar(select(ShareRow).where(ShareRow.token == token))
        if row is None or (row.expires and row.expires <= now()):
            return None
        return describe_share(row, self.prefix)


def _is_page(request: Request) -> bool:
    return not request.scope["path"].startswith((*_API, "/_dash-"))


def _why_unknown(request: Request, key: str) -> str:
    if key:
        return "This key is wrong or was revoked. Ask the owner for a new one."
    if _is_page(request):
        return "Enter your key."
    if request.scope["path"].startswith(_API):
        return "Sign in, or send `Authorization: Bearer KEY`."
    return "You are signed out. Reload the page to sign in."


def _same_origin(request: Request) -> bool:
    """SameSite cookies still go to other ports and sister hosts. Scripts send neither header."""
    if site := request.headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    origin = request.headers.get("origin")
    hosts = request.headers.get("host"), request.headers.get("x-forwarded-host")
    return origin is None or urlsplit(origin).netloc in hosts


def _limited(request: Request) -> Receive:
    most = UPLOAD_BYTES if request.scope["path"] in _UPLOADS else BODY_BYTES
    refusal = HTTPException(413, f"This request is over the limit of {most // 2**20:,} MiB.")
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal
    size = 0

    async def receive() -> Message:
        nonlocal size
        message = await request.receive()
        size += len(message.get("body", b""))
        if size > most:
            raise refusal
        return message

    return receive

"""How a browser swaps a key for a cookie: from the printed link, or through a form."""

from dataclasses import dataclass
from html import escape
from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

DAYS = 30

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Phasescope</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<style>
main {{ font: 16px/1.5 system-ui, sans-serif; max-width: 26rem; margin: 18vh auto; padding: 1rem }}
input, button {{ font: inherit; padding: .4rem .7rem }}
</style>
<main><h1>Phasescope</h1><p role="alert">{message}</p>{form}</main></html>"""

_FORM = """<form method="post" action="{action}">
<label>Key <input name="key" type="password" autocomplete="current-password" required autofocus>
</label> <button>Sign in</button></form>
<p>The owner's key is in the link that <code>phasescope serve</code> prints.
Members get theirs from the owner.</p>"""


@dataclass(frozen=True)
class Offer:
    key: str
    query: str
    """The view to go on to."""


def _without_key(query: str) -> str:
    return urlencode([pair for pair in parse_qsl(query, True) if pair[0] != "key"])


async def offer(request: Request) -> Offer | None:
    if request.method == "POST" and request.scope["path"] == "/signin":
        key = str((await request.form(max_files=0)).get("key", ""))
    elif "key" in request.query_params:
        key = request.query_params["key"]
    else:
        return None
    return Offer(key.strip(), _without_key(request.url.query))


def page(
    status: int, text: str, prefix: str, query: str, headers: dict[str, str] | None
) -> Response:
    action = escape(f"{prefix}/signin?{_without_key(query)}")
    form = _FORM.format(action=action) if status == 401 else ""
    return HTMLResponse(_PAGE.format(message=escape(text), form=form), status, headers)


def enter(request: Request, offer: Offer, cookie: str, prefix: str) -> Response:
    response = RedirectResponse(f"{prefix}/?{offer.query}".rstrip("?"), 303)
    secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
    response.set_cookie(
        cookie, offer.key, DAYS * 86_400, path=prefix or "/", secure=secure, httponly=True
    )
    return response


def leave(cookie: str, prefix: str) -> Response:
    response = RedirectResponse(f"{prefix}/", 303)
    response.delete_cookie(cookie, path=prefix or "/")
    return response

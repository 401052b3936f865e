"""The web application: the API, a place for the dashboard, and the gate in front of both."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

import phasescope
from phasescope.validation import complaints
from phasescope_server import problems
from phasescope_server.broker import Broker
from phasescope_server.janitor import Janitor, repeating
from phasescope_server.schemas import Problem
from phasescope_server.settings import Settings
from phasescope_server.storage.store import Store
from phasescope_server.web.gate import Gate
from phasescope_server.web.routes import (
    datasets,
    files,
    jobs,
    members,
    reports,
    runs,
    selections,
    shares,
    system,
    uploads,
)

Reporter = Callable[..., str]
"""Makes the HTML report, as `phasescope_ui.report.report` does."""


class Site(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """The gate stays outermost, whatever is mounted or added later."""
        return Gate(super().build_middleware_stack(), self.state.api, self.state.store)


def create_app(settings: Settings, report: Reporter | None = None) -> FastAPI:
    """Pages may be mounted on the result. The API is apart from them, as `state.api`."""
    store, broker = Store(settings).prepare(), Broker(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        janitor = Janitor(store, broker)
        with (
            repeating(janitor.watch, min(settings.patience / 4, 2)),
            repeating(janitor.sweep, 3600),
        ):
            yield
        store.engine.dispose()

    api = FastAPI(
        title="Phasescope",
        version=phasescope.__version__,
        description="Send `Authorization: Bearer KEY`, or prefix each path with a share link's.",
        servers=[{"url": settings.prefix or "/"}],
        responses={"4XX": {"model": Problem, "description": "The cause, and what to do."}},
        generate_unique_id_function=lambda route: route.name,
        # These pages load their scripts from a third party.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    resources = system, uploads, datasets, runs, jobs, files, reports, selections, shares, members
    for module in resources:
        api.include_router(module.router, prefix="/api")
    api.exception_handler(RequestValidationError)(_invalid)
    api.add_middleware(_explaining)
    api.state.store, api.state.broker, api.state.report = store, broker, report

    site = Site(lifespan=lifespan, openapi_url=None, redirect_slashes=False)
    site.state.api, site.state.store = api, store
    return site


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    return _answer(422, Problem(detail=complaints(error.errors())))


def _answer(status: int, problem: Problem) -> Response:
    return JSONResponse(problem.model_dump(), status)


def _explaining(app: ASGIApp) -> Callable[[Scope, Receive, Send], Awaitable[None]]:
    async def explained(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except ClientDisconnect:
            pass
        except Exception as error:
            where = f"{scope['method']} {scope['path']}"
            await _answer(*problems.explain(error, where))(scope, receive, send)

    return explained

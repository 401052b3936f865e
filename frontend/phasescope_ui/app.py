"""The Dash app: its first layout, its few callbacks, and its place on the server."""

import re
from contextvars import ContextVar
from typing import Any
from urllib.parse import parse_qsl

import dash_mantine_components as dmc
import plotly
from dash import (
    MATCH,
    ClientsideFunction,
    Dash,
    Input,
    Output,
    State,
    dcc,
    html,
    set_props,
)
from dash._dash_renderer import _set_react_version
from dash.fingerprint import build_fingerprint
from fastapi import FastAPI
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import Message, Receive, Scope, Send

from phasescope_server.client import Client
from phasescope_server.settings import Settings
from phasescope_ui import actions, panels
from phasescope_ui.context import Context
from phasescope_ui.pages import shell

_request: ContextVar[Scope] = ContextVar("request")

_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title>
<link rel="icon" href="ROOT/assets/favicon.svg">{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""

_STORES = ("view", "question", "answer", "change", "event", "acting")
_THEME = {
    "primaryColor": "indigo",
    "primaryShade": 9,
    "fontFamily": "var(--font)",
    "defaultRadius": 6,
    "respectReducedMotion": True,
}


class Dashboard(Dash):
    def interpolate_index(self, **parts: str) -> str:  # type: ignore[override]
        """Without Dash's table, which we do not use."""
        parts["scripts"] = re.sub(r"<script [^>]*dash_table[^>]*></script>", "", parts["scripts"])
        return str(super().interpolate_index(**parts))  # type: ignore[no-untyped-call]

    def _config(self) -> dict[str, Any]:
        """Callbacks go through the visitor's own base path, which for a link is its credential."""
        base = _request.get()["state"]["visitor"].base
        return {**super()._config(), "requests_pathname_prefix": f"{base}/"}  # type: ignore[no-untyped-call]


def mount(app: FastAPI, settings: Settings) -> None:
    """Serve the dashboard on every path that `app` leaves free."""
    dash = create_dashboard(settings.prefix)
    # The browser itself then refuses any request to a third party, and any script but ours.
    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(dash.csp_hashes())}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; frame-ancestors 'none'"
    )

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = policy
            await send(message)

        _request.set(scope)
        await dash.server(scope, receive, send_with_policy)

    app.mount("/", serve)


def create_dashboard(prefix: str = "") -> Dash:
    _set_react_version("19.2.4")  # type: ignore[no-untyped-call]
    # Dash would fetch Plotly only once the first figure has arrived.
    script = build_fingerprint("package_data/plotly.min.js", plotly.__version__, 0)  # type: ignore[no-untyped-call]
    dash = Dashboard(
        __name__,
        server=FastAPI(openapi_url=None, redirect_slashes=False),  # type: ignore[arg-type]
        title="Phasescope",
        update_title=None,
        index_string=_INDEX.replace("ROOT", prefix),
        routes_pathname_prefix="/",
        requests_pathname_prefix=f"{prefix}/",
        external_scripts=[{"src": f"{prefix}/_dash-component-suites/plotly/{script}", "defer": ""}],
        hooks={
            "request_post": "(_, r) => r?.answer && dash_clientside.view.answered(r.answer.data)"
        },
        suppress_callback_exceptions=True,
        shared_storage=None,
        enable_mcp=False,
    )
    dash.layout = dmc.MantineProvider(
        [
            html.Header(id=shell.header.__name__, className="header"),
            html.Main(id=shell.page.__name__, className="page"),
            dmc.Modal(
                id="dialog",
                size=620,
                closeButtonProps={"aria-label": "Close"},
                transitionProps={"duration": 0},
            ),
            dmc.NotificationContainer(id="notices", position="bottom-left"),
            dcc.Download("download"),
            # React shows a component 0.3 s late if its code was not yet loaded.
            html.Div(dcc.Graph(config={"staticPlot": True}), hidden=True),
            *(dcc.Store(name) for name in _STORES),
        ],
        theme=_THEME,
        forceColorScheme="light",
    )
    _connect(dash)
    return dash


def _context(view: dict[str, str], polling: bool = False) -> Context:
    scope = _request.get()
    origin = Headers(scope=scope).get("origin", "")
    return Context(Client.visiting(scope), scope["state"]["visitor"], view, origin, polling)


def _connect(dash: Dash) -> None:
    graph = {"action": MATCH, "arg": MATCH, "figure": "graph"}

    def in_browser(function: str, *inputs: Input | State, at_once: bool = False) -> None:
        script = ClientsideFunction("view", function)
        dash.clientside_callback(script, *inputs, prevent_initial_call=not at_once)  # type: ignore[no-untyped-call]

    in_browser("change", Input("change", "data"), at_once=True)
    in_browser("acting", Input("acting", "data"))
    in_browser("control", Input({"control": MATCH, "also": MATCH}, "value"))
    in_browser("gesture", Input(graph, "clickData"), Input(graph, "selectedData"))
    in_browser("zoom", Input(graph, "relayoutData"), State(graph, "figure"))

    @dash.callback(Output("answer", "data"), Input("question", "data"), prevent_initial_call=True)
    async def answer(question: dict[str, Any]) -> dict[str, Any]:
        """A gesture on a figure comes with the question, which saves it a round trip."""
        view, gesture = question["view"], question.get("gesture")
        change = await actions.perform(_context(view), gesture) if gesture else ""
        context = _context(view | dict(parse_qsl(change, keep_blank_values=True)), question["poll"])
        await panels.redraw(context, question["drawn"])
        busy = any(drawn["busy"] for drawn in context.drawn.values())
        return {"change": change, "drawn": context.drawn, "busy": busy}

    @dash.callback(
        Input("event", "data"),
        State("view", "data"),
        running=[(Output("acting", "data"), True, False)],
        prevent_initial_call=True,
    )
    async def act(event: dict[str, Any], view: dict[str, str]) -> None:
        if change := await actions.perform(_context(view), event):
            set_props("change", {"data": change})

"""The Dash app: its first layout, its few callbacks, and its place on the server."""

from contextvars import ContextVar
from typing import Any

import dash_mantine_components as dmc
import plotly
from dash import ALL, MATCH, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html
from dash._dash_renderer import _set_react_version
from dash.exceptions import PreventUpdate
from dash.fingerprint import build_fingerprint
from fastapi import FastAPI
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import Message, Receive, Scope, Send

from phasescope_server.client import Client
from phasescope_server.settings import Settings
from phasescope_ui import actions, panels, widgets
from phasescope_ui.pages import shell
from phasescope_ui.visit import Visit

_request: ContextVar[Scope] = ContextVar("request")

_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title>
<link rel="icon" href="ROOT/assets/favicon.svg">{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""

_THEME = {
    "primaryColor": "indigo",
    "primaryShade": 9,
    "fontFamily": "var(--font)",
    "defaultRadius": 6,
    "respectReducedMotion": True,
}


class Dashboard(Dash):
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
        server=FastAPI(openapi_url=None),
        title="Phasescope",
        update_title=None,
        index_string=_INDEX.replace("ROOT", prefix),
        routes_pathname_prefix="/",
        requests_pathname_prefix=f"{prefix}/",
        external_scripts=[{"src": f"{prefix}/_dash-component-suites/plotly/{script}", "defer": ""}],
        suppress_callback_exceptions=True,
        shared_storage=None,
        enable_mcp=False,
    )
    dash.layout = dmc.MantineProvider(
        [
            html.Header(panels.undrawn(shell.header, className="header")),
            html.Main(panels.undrawn(shell.page, className="page")),
            dmc.Modal(id="dialog", size=620, closeButtonProps={"aria-label": "Close"}),
            dmc.NotificationContainer(id="notices", position="bottom-left"),
            dcc.Download("download"),
            *(dcc.Store(name) for name in ("view", "change", "uploaded")),
        ],
        theme=_THEME,
        forceColorScheme="light",
    )
    _connect_panels(dash)
    _connect_actions(dash)
    return dash


def _visit(view: dict[str, str]) -> Visit:
    scope = _request.get()
    origin = Headers(scope=scope).get("origin", "")
    return Visit(Client.visiting(scope), scope["state"]["visitor"], view, origin)


def _connect_panels(dash: Dash) -> None:
    def part(kind: str, panel: Any = MATCH) -> dict[str, Any]:
        return {"panel": panel, "part": kind}

    def in_browser(function: str, *wiring: Any, at_once: bool = False) -> None:
        script = ClientsideFunction("view", function)
        dash.clientside_callback(script, *wiring, prevent_initial_call=not at_once)  # type: ignore[no-untyped-call]

    in_browser("change", Output("view", "data"), Input("change", "data"), at_once=True)
    in_browser("control", Input({"control": MATCH, "also": MATCH}, "value"))
    state = State(part("drawn"), "data"), State(part("ask"), "data")
    in_browser("poll", Input(part("clock"), "n_intervals"), *state)
    everywhere = Input(part("drawn", ALL), "data"), State(part("ask", ALL), "data")
    in_browser("redraw", Input("view", "data"), *everywhere)

    @dash.callback(
        Output(part("content"), "children"),
        Output(part("drawn"), "data"),
        Output(part("clock"), "disabled"),
        Input(part("ask"), "data"),
        State(part("drawn"), "data"),
        prevent_initial_call=True,
    )
    async def redraw(ask: dict[str, Any] | None, drawn: dict[str, Any]) -> Any:
        if not ask:
            raise PreventUpdate
        return await panels.redraw(_visit(ask["view"]), drawn)


def _connect_actions(dash: Dash) -> None:
    target = {"action": MATCH, "arg": MATCH}
    button, graph = target | {"label": MATCH}, target | {"figure": "graph"}
    view = State("view", "data")

    @dash.callback(
        Input(button, "n_clicks"),
        State({**target, "field": ALL}, "value"),
        view,
        running=[(Output(button, "loading"), True, False)],
        prevent_initial_call=True,
    )
    async def press(clicks: int | None, _: list[Any], view: dict[str, str]) -> None:
        if clicks:
            fields = {state["id"]["field"]: state.get("value") for state in ctx.states_list[0]}
            pressed = ctx.inputs_list[0]["id"]
            fields["pressed"] = pressed["label"]
            await actions.perform(_visit(view), pressed["action"], pressed["arg"], fields)

    @dash.callback(
        Output(graph, "clickData"),
        Output(graph, "selectedData"),
        Input(graph, "clickData"),
        Input(graph, "selectedData"),
        view,
        prevent_initial_call=True,
    )
    async def gesture(click: Any, drag: Any, view: dict[str, str]) -> tuple[None, None]:
        figure = ctx.inputs_list[0]["id"]
        if figure["action"] and (click or drag):
            await actions.perform(_visit(view), figure["action"], figure["arg"], click or drag)
        # Cleared, so that the same gesture can be made twice.
        return None, None

    @dash.callback(Input("uploaded", "data"), view, prevent_initial_call=True)
    async def uploaded(event: dict[str, Any], view: dict[str, str]) -> None:
        await actions.perform(_visit(view), event["action"], event["arg"], event["fields"])

    @dash.callback(
        Input(target | {"figure": "numbers"}, "n_clicks"),
        State(graph, "figure"),
        State(target | {"figure": "numbers"}, "name"),
        prevent_initial_call=True,
    )
    async def numbers(clicks: int | None, figure: dict[str, Any], name: str) -> None:
        if clicks:
            widgets.send_numbers(figure, name)

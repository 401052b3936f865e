"""Panels: parts of the page that are functions of the view, and are redrawn on their own.

A panel does not declare what it depends on. The fields that it reads are recorded as it is drawn,
and `assets/view.js` asks for it again when one of them changes.
"""

import hashlib
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from dash import dcc, html, no_update
from plotly.io.json import to_json_plotly

from phasescope.errors import PhasescopeError
from phasescope_ui.visit import Visit

Node = Any
"""A Dash component, a string, a list of them, or None."""
Panel = Callable[[Visit], Awaitable[Node]]

_POLL_MS = 500
_PANELS: dict[str, Panel] = {}


def panel(draw: Panel) -> Panel:
    _PANELS[draw.__name__] = draw
    return draw


async def slot(visit: Visit, draw: Panel, **props: Any) -> Node:
    """A panel inside the one that is being drawn."""
    name = f"{visit.panel}/{draw.__name__}"
    return frame(name, *await _draw(visit, name), **props)


def frame(name: str, content: Node, drawn: dict[str, Any], **props: Any) -> Node:
    def part(kind: str) -> dict[str, str]:
        return {"panel": name, "part": kind}

    parts = [
        html.Div(content, id=part("content"), **props),
        dcc.Store(part("drawn"), data=drawn),
        dcc.Store(part("ask")),
        dcc.Interval(part("clock"), _POLL_MS, disabled=not drawn["busy"]),
    ]
    return html.Div(parts, className="slot")


def undrawn(draw: Panel, **props: Any) -> Node:
    """A panel of the first layout, which is sent before the view is known."""
    name = f"/{draw.__name__}"
    return frame(name, None, _record(name, {"page": None}, False), **props)


async def redraw(visit: Visit, before: dict[str, Any]) -> tuple[Node, dict[str, Any], bool]:
    """The content, its record, and whether the clock stops."""
    content, drawn = await _draw(visit, before["name"])
    # Content that is the same stays in place, and with it what the user is typing there.
    drawn["token"] = secrets.token_hex(4)
    return no_update if drawn["digest"] == before["digest"] else content, drawn, not drawn["busy"]


async def _draw(outer: Visit, name: str) -> tuple[Node, dict[str, Any]]:
    visit = replace(outer, panel=name, read={}, busy=False)
    try:
        content = await _PANELS[name.rpartition("/")[2]](visit)
    except PhasescopeError as error:
        visit.watch()
        content = html.P(str(error), className="note problem", role="alert")
    digest = hashlib.sha256(to_json_plotly(content).encode()).hexdigest()
    return content, _record(name, visit.read, visit.busy, digest)


def _record(name: str, read: dict[str, Any], busy: bool, digest: str = "") -> dict[str, Any]:
    """The `token` changes with each answer, which tells the browser that it has come."""
    return {"name": name, "read": read, "busy": busy, "digest": digest, "token": ""}

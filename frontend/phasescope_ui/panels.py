"""Panels: parts of the page that are functions of the view, and are redrawn on their own.

A panel does not declare what it depends on. The fields that it reads are recorded as it is drawn.
The browser keeps these records and sends them with each new view, so only stale panels are redrawn.
"""

import hashlib
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any

from dash import html, set_props
from plotly.io.json import to_json_plotly

from phasescope.errors import PhasescopeError
from phasescope_ui.context import Context, Drawn

Node = Any
"""A Dash component, a string, a list of them, or None."""
Panel = Callable[[Context], Awaitable[Node]]

ROOTS = ("header", "page")
_PANELS: dict[str, Panel] = {}


def panel(draw: Panel) -> Panel:
    _PANELS[draw.__name__] = draw
    return draw


async def slot(context: Context, draw: Panel, **props: Any) -> Node:
    """A panel inside the one that is being drawn. Its id is its path, such as `page/rail`."""
    name = f"{context.panel}/{draw.__name__}"
    return html.Div(await _draw(context, name), id=name, **props)


async def redraw(context: Context, before: Mapping[str, Drawn]) -> None:
    """Update the stale panels, and leave the records of all that are shown in `context.drawn`."""
    redrawn: list[str] = []
    # Sorted, a panel comes before those inside it.
    for name in sorted({*ROOTS, *before}):
        if name.startswith(tuple(f"{outer}/" for outer in redrawn)):
            continue
        old = before.get(name)
        if old and not _stale(context, old):
            context.drawn[name] = old
            continue
        content = await _draw(context, name)
        # Content that is the same stays in place, and with it what the user is typing there.
        if not old or context.drawn[name]["digest"] != old["digest"]:
            set_props(name, {"children": content})
            redrawn.append(name)


def _stale(context: Context, drawn: Drawn) -> bool:
    changed = any(context.view.get(name, "") != value for name, value in drawn["read"].items())
    return changed or (drawn["busy"] and context.polling)


async def _draw(outer: Context, name: str) -> Node:
    context = replace(outer, panel=name, read={}, busy=False)
    try:
        content = await _PANELS[name.rpartition("/")[2]](context)
    except PhasescopeError as error:
        content = _problem(context, str(error))
    except Exception:
        logging.getLogger(__name__).exception("the panel %r could not be drawn", name)
        content = _problem(context, "This could not be drawn. The server's log says why.")
    digest = hashlib.sha256(to_json_plotly(content).encode()).hexdigest()[:16]
    context.drawn[name] = Drawn(read=context.read, busy=context.busy, digest=digest)
    return content


def _problem(context: Context, message: str) -> Node:
    context.watch()
    return html.P(message, className="note problem", role="alert")

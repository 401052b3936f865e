"""Maps as the workspace shows them: with selections outlined, zoomed, and ready for a tool."""

from itertools import cycle

import numpy as np

from phasescope_ui.context import Context
from phasescope_ui.figures.diagram import diagram_figure
from phasescope_ui.figures.maps import Mark, map_figure
from phasescope_ui.figures.style import AUTOMATIC, LINES, Colours, Figure
from phasescope_ui.workspace import current
from phasescope_ui.workspace.selection import IN, Selection

TOOLS = {"lasso": "Lasso", "select": "Box", "regime": "Region", "zoom": "Zoom"}


async def marks(context: Context) -> list[Mark]:
    """The selection and, on request, every saved one."""
    found = (await current.selection(context)).marks()
    if context.get("saved"):
        context.watch()
        sweep = await context.sweep()
        for saved, colour in zip(await context.api.selections(sweep.id), cycle(LINES)):
            mask = Selection.of(sweep.points, saved.inside).labels == IN
            found.append(Mark(saved.name, mask, "dot", colour))
    return found


async def draw(
    context: Context, shown: current.Shown, colours: Colours = AUTOMATIC, height: int | None = None
) -> Figure:
    """A map with the boundaries and the selection on it, zoomed and ready for the chosen tool."""
    where = await current.plane(context)
    marked, point = await marks(context), await current.point(context)
    phases = await current.phases(context, shown.job)
    if shown.is_diagram:
        layers = {
            key: await context.layer(shown.job.id, key) for key in current.map_keys(shown.job)
        }
        if look := await current.first_map(context, await current.newest(context, "look")):
            layers["look"] = look.layer
        figure = diagram_figure(where, layers, phases, marked, point, height)
    else:
        figure = map_figure(where, shown.layer, colours, marked, point, height, phases)
    # A curve's second axis is the map's own values.
    contents = dict(zip("xy", [*(axis.key for axis in where.axes), shown.name], strict=False))
    figure["layout"]["meta"]["zoomable"] = contents
    for name, content in contents.items():
        if ends := _zoom(context.get(f"{name}zoom"), content):
            figure["layout"][f"{name}axis"]["range"] = ends
    return armed(context, figure)


def _zoom(field: str, content: str) -> list[float] | None:
    """`view.js` writes a zoom as `CONTENT~LOW~HIGH`. It lasts while the axis shows that content."""
    zoomed, *ends = field.split("~")
    try:
        low, high = map(float, ends)
    except ValueError:
        return None
    return [low, high] if zoomed == content and np.isfinite([low, high]).all() else None


def armed(context: Context, figure: Figure) -> Figure:
    tool = context.choice("tool", TOOLS)
    figure["layout"] |= {"dragmode": "lasso" if tool == "regime" else tool, "selectdirection": "d"}
    return figure

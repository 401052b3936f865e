"""How θ is laid out on a map: which axes, which slice, how they are spaced, and the zoom."""

from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, change, viewing
from phasescope_ui.context import Context
from phasescope_ui.figures.axes import Axis, spacings
from phasescope_ui.figures.plane import Plane
from phasescope_ui.forms import Form
from phasescope_ui.panels import Node, panel
from phasescope_ui.workspace import current

_SPACINGS = {"linear": "linear", "log": "logarithmic", "even": "even: one step for each value"}
_PROJECTED = "So many parameters cannot be sliced, so every point is shown on two axes."


@panel
async def slices(context: Context) -> Node:
    return controls(await current.plane(context))


def controls(plane: Plane) -> Node:
    """The choice of axes, and a slider for each parameter that is sliced."""
    if len(plane.choices) <= 2:
        return None
    x, y = plane.axes

    def besides(taken: Axis) -> dict[str, str]:
        return {axis.key: axis.label for axis in plane.choices if axis is not taken}

    parts = [
        w.select("Across", "x", besides(y), x.key, y=y.key),
        w.go("Swap", "link", x=y.key, y=x.key),
        w.select("Up", "y", besides(x), y.key, x=x.key),
    ]
    for parameter, level in plane.cuts.items():
        label, last = plane.describe_level(parameter, level), len(plane.levels(parameter)) - 1
        parts.append(w.slider(label, f"cut{parameter}", level, 0, last, 1))
    return w.box("slices", *parts, not plane.cuts and w.note(_PROJECTED))


async def buttons(context: Context) -> list[Node]:
    zoomed = context.get("xzoom") or context.get("yzoom")
    return [
        zoomed and w.go("Zoom out", "link", xzoom="", yzoom=""),
        await _parameter_axes(context) and w.button(context, ask_spacing, "Axes…", look="subtle"),
    ]


async def _parameter_axes(context: Context) -> list[Axis]:
    return [axis for axis in (await current.plane(context)).axes if axis.is_parameter]


@viewing
async def ask_spacing(context: Context, _: str, __: Fields) -> Outcome:
    form, fields = Form(context, set_spacing), []
    for axis in await _parameter_axes(context):
        options: dict[str, str] = {name: _SPACINGS[name] for name in spacings(axis.values)}
        about = "" if "log" in options else "A logarithmic axis needs values above zero."
        fields.append(form.select(f"spacing{axis.key}", axis.label, options, axis.spacing, about))
    return Outcome(dialog=("Spacing of the axes", form("Apply", w.box("fields", *fields))))


@viewing
async def set_spacing(_: Context, __: str, fields: Fields) -> Outcome:
    chosen = {name: value for name, value in fields.items() if name.startswith("spacing")}
    return Outcome(change(**chosen, xzoom="", yzoom=""))

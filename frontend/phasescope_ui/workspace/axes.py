"""How θ is laid out on a map: which axes, which slice, how they are spaced, and the zoom."""

from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, change, viewing
from phasescope_ui.figures.axes import Axis, spacings
from phasescope_ui.figures.plane import Plane
from phasescope_ui.forms import Form
from phasescope_ui.panels import Node, panel
from phasescope_ui.visit import Visit
from phasescope_ui.workspace import scene

_SPACINGS = {"linear": "linear", "log": "logarithmic", "even": "even: one step for each value"}
_PROJECTED = "So many parameters cannot be sliced, so every point is shown on two axes."


@panel
async def slices(visit: Visit) -> Node:
    return controls(await scene.plane(visit))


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


async def buttons(visit: Visit) -> list[Node]:
    zoomed = visit.get("xzoom") or visit.get("yzoom")
    return [
        zoomed and w.go("Zoom out", "link", xzoom="", yzoom=""),
        await _parameter_axes(visit) and w.button(visit, ask_spacing, "Axes…", look="subtle"),
    ]


async def _parameter_axes(visit: Visit) -> list[Axis]:
    return [axis for axis in (await scene.plane(visit)).axes if axis.is_parameter]


@viewing
async def ask_spacing(visit: Visit, _: str, __: Fields) -> Outcome:
    form, fields = Form(visit, set_spacing), []
    for axis in await _parameter_axes(visit):
        options: dict[str, str] = {name: _SPACINGS[name] for name in spacings(axis.values)}
        about = "" if "log" in options else "A logarithmic axis needs values above zero."
        fields.append(form.select(f"spacing{axis.key}", axis.label, options, axis.spacing, about))
    return Outcome(dialog=("Spacing of the axes", form("Apply", w.box("fields", *fields))))


@viewing
async def set_spacing(_: Visit, __: str, fields: Fields) -> Outcome:
    chosen = {name: value for name, value in fields.items() if name.startswith("spacing")}
    return Outcome(change(**chosen, xzoom="", yzoom=""))

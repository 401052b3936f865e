"""Making a selection: the toolbar, gestures on maps, and thresholds."""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from phasescope.arrays import Array
from phasescope.data import sweep as geometry
from phasescope.errors import PhasescopeError
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, change, viewing
from phasescope_ui.context import Context
from phasescope_ui.figures.plane import is_projected
from phasescope_ui.forms import Form, parse
from phasescope_ui.panels import Node, panel
from phasescope_ui.workspace import current, maps
from phasescope_ui.workspace.selection import IN, OUT, Selection

LATENT_SPACE = "latent space"
_PAINTS = {"in": "In", "out": "Out"}
_MODES = {"new": "New", "add": "Add", "subtract": "Subtract"}
_HINTS = {
    "lasso": "Draw around points",
    "select": "Drag a box over points",
    "regime": "Click a point to select its whole phase or, on a model's maps, its regime",
    "zoom": "Drag to zoom in, and double-click to zoom out",
    "in": "Paint the region that you want a formula for",
    "out": "Paint the region to compare it with; by default, all other points",
    "new": "Replace what is painted",
    "add": "Add to what is painted",
    "subtract": "Take away from what is painted",
}
_SCOPES = {"all": "every slice of θ", "slice": "this slice only"}
_UNDO_DEPTH = 30


class Threshold(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    above: float | None = Field(None, description="Leave empty for no lower bound.")
    below: float | None = Field(None, description="Leave empty for no upper bound.")


@panel
async def toolbar(context: Context) -> Node:
    switches = [
        w.switch(name.capitalize(), name, options, context.choice(name, options), hints=_HINTS)
        for name, options in {"tool": maps.TOOLS, "paint": _PAINTS, "mode": _MODES}.items()
    ]
    return [
        *switches,
        w.box(
            "row end",
            w.button(context, ask_threshold, "Threshold…", look="subtle"),
            w.button(context, undo, "Undo", look="subtle", disabled=not context.get("_undo")),
            w.button(context, clear, "Clear", look="subtle", disabled=not context.get("sel")),
        ),
    ]


def select(context: Context, selection: Selection, **also: object) -> Outcome:
    past = "~".join(f"{context.get('_undo')}~{context.get('sel')}".split("~")[1:][-_UNDO_DEPTH:])
    return Outcome(change(sel=selection.encode(), _undo=f"~{past}", **also))


async def reveal(context: Context, selection: Selection) -> Outcome:
    """Select points that were not drawn by hand, and so may lie in another slice."""
    return select(context, selection, **await current.slice_showing(context, selection.inside))


async def _paint(context: Context, points: Array) -> Outcome:
    label = IN if context.choice("paint", _PAINTS) == "in" else OUT
    before = await current.selection(context)
    painted = before.painted(points, label, context.choice("mode", _MODES))
    return select(context, painted, **await current.slice_showing(context, points.tolist()))


@viewing
async def on_map(context: Context, name: str, event: Fields) -> Outcome:
    """A click opens a point or picks its regime. A lasso or a box paints."""
    plane = await current.plane(context)
    cells = plane.kind == "grid" and name != LATENT_SPACE
    hit = [point["customdata"] for point in event["points"] if "customdata" in point]
    if (polygon := _polygon(event)) is not None:
        # Plotly selects no cells of a heat map, but it does report the shape that was drawn.
        points = plane.within(polygon) if cells else np.array(hit, int)
        return await _paint(context, points)
    if cells and event["points"]:
        hit = [plane.nearest(event["points"][0]["x"], event["points"][0]["y"])]
    if not hit:
        return Outcome()
    if context.get("tool") != "regime":
        # Details that already follow the point stay open.
        stay = context.get("part") in ("structure", "space", "decoder")
        follow = {} if stay else {"tab": "point", "part": ""}
        return Outcome(
            change(point=hit[0], z="", **follow, **await current.slice_showing(context, hit[:1]))
        )
    labels = await _regions(context)
    return await _paint(context, np.flatnonzero(labels == labels[hit[0]]))


async def _regions(context: Context) -> Array:
    """Each point's regime or, on the phase diagram's maps and with no model, its phase."""
    run, diagram = await current.trained(context), await current.diagram(context)
    shown = await current.shown(context)
    if diagram and (run is None or (shown and shown.job.kind == "phases")):
        return (await context.layer(diagram.id, "phase")).values
    if run is None:
        raise PhasescopeError("There are no phases or regimes to pick from yet.")
    return (await context.layer(run.id, "regime")).values


def _polygon(event: Fields) -> Array | None:
    if lasso := event.get("lassoPoints"):
        return np.column_stack([lasso["x"], lasso["y"]])
    if box := event.get("range"):
        return np.column_stack([np.repeat(box["x"], 2), np.array(box["y"])[[0, 1, 1, 0]]])
    return None


@viewing
async def undo(context: Context, _: str, __: Fields) -> Outcome:
    past, _, last = context.get("_undo").rpartition("~")
    return Outcome(change(sel=last, _undo=past))


@viewing
async def clear(context: Context, _: str, __: Fields) -> Outcome:
    return select(context, Selection.of(0, []), paint="", mode="")


@viewing
async def widen_margin(context: Context, _: str, __: Fields) -> Outcome:
    plane = await current.plane(context)
    # Among many parameters nearly all points are neighbours, so the margin is the one on the map.
    edges = geometry.edges(plane.places if is_projected(plane.theta) else plane.theta)
    wider = (await current.selection(context)).with_margin(edges)
    if wider.outside is None:
        raise PhasescopeError("A wider margin would leave no point to compare with.")
    return select(context, wider)


@viewing
async def ask_threshold(context: Context, _: str, __: Fields) -> Outcome:
    shown = await current.shown(context)
    if shown is None or context.get("layer") == "all" or shown.job.state != "done":
        raise PhasescopeError("Choose one finished map to threshold.")
    if not np.isfinite(shown.layer.values).any():
        raise PhasescopeError("This map has no values to threshold.")
    low, high = np.nanmin(shown.layer.values), np.nanmax(shown.layer.values)
    about = w.note(f"Its values run from {low:.4g} to {high:.4g}.")
    form = Form(context, threshold, shown.name)
    fields = form.settings(Threshold, ["above", "below"], {"above": f"{(low + high) / 2:.3g}"})
    sliced = (await current.plane(context)).cuts
    scope = sliced and form.select("scope", "Select from", _SCOPES, "all")
    return Outcome(dialog=(f"Select by {shown.layer.title}", form("Select", about, fields, scope)))


@viewing
async def threshold(context: Context, name: str, fields: Fields) -> Outcome:
    job, _, key = name.partition(":")
    values, bounds = (await context.layer(job, key)).values, parse(Threshold, fields)
    kept = values > (-np.inf if bounds.above is None else bounds.above)
    kept &= values < (np.inf if bounds.below is None else bounds.below)
    points = np.flatnonzero(kept)
    if fields.get("scope") == "slice":
        points = np.intersect1d(points, (await current.plane(context)).points)
    if not len(points):
        raise PhasescopeError("No point lies between these values.")
    return await _paint(context, points)

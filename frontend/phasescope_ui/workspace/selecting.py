"""Making a selection: the toolbar, gestures on maps, thresholds, and saved selections."""

from typing import Any

import numpy as np
from dash import html
from pydantic import BaseModel, Field

from phasescope.arrays import Array
from phasescope.data import sweep as geometry
from phasescope.errors import PhasescopeError
from phasescope_server import schemas
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, change, viewing
from phasescope_ui.figures.plane import enclosed
from phasescope_ui.forms import Form, parse
from phasescope_ui.pages.upload import uploaded
from phasescope_ui.panels import Node, panel
from phasescope_ui.text import count
from phasescope_ui.visit import Visit
from phasescope_ui.workspace import scene
from phasescope_ui.workspace.selection import IN, OUT, Selection

LATENT_SPACE = "latent space"
_PAINTS = {"in": "In", "out": "Out"}
_MODES = {"new": "New", "add": "Add", "subtract": "Subtract"}
_HINTS = {
    "lasso": "Draw around points",
    "select": "Drag a box over points",
    "regime": "Click a point to select its whole regime",
    "zoom": "Drag to zoom in, and double-click to zoom out",
    "in": "Paint the region that you want a formula for",
    "out": "Paint the region to compare it with; by default, all other points",
    "new": "Replace what is painted",
    "add": "Add to what is painted",
    "subtract": "Take away from what is painted",
}
_UNDO_DEPTH = 30


class Threshold(BaseModel):
    above: float | None = Field(None, description="Leave empty for no lower bound.")
    below: float | None = Field(None, description="Leave empty for no upper bound.")


@panel
async def toolbar(visit: Visit) -> Node:
    switches = [
        w.switch(name.capitalize(), name, options, visit.choice(name, options), hints=_HINTS)
        for name, options in {"tool": scene.TOOLS, "paint": _PAINTS, "mode": _MODES}.items()
    ]
    return [
        *switches,
        w.box(
            "row end",
            w.button(visit, ask_threshold, "Threshold…", look="subtle"),
            w.button(visit, undo, "Undo", look="subtle", disabled=not visit.get("_undo")),
            w.button(visit, clear, "Clear", look="subtle", disabled=not visit.get("sel")),
        ),
    ]


def select(visit: Visit, selection: Selection, **also: object) -> Outcome:
    past = "~".join(f"{visit.get('_undo')}~{visit.get('sel')}".split("~")[1:][-_UNDO_DEPTH:])
    return Outcome(change(sel=selection.encode(), _undo=f"~{past}", **also))


async def _paint(visit: Visit, points: Array) -> Outcome:
    label = IN if visit.choice("paint", _PAINTS) == "in" else OUT
    before = await scene.selection(visit)
    return select(visit, before.painted(points, label, visit.choice("mode", _MODES)))


@viewing
async def on_map(visit: Visit, name: str, event: Fields) -> Outcome:
    """A click opens a point or picks its regime. A lasso or a box paints."""
    plane = await scene.plane(visit)
    cells = plane.kind == "grid" and name != LATENT_SPACE
    hit = [point["customdata"] for point in event["points"] if "customdata" in point]
    if (polygon := _polygon(event)) is not None:
        # Plotly selects no cells of a heat map, but it does report the shape that was drawn.
        points = plane.points[enclosed(plane.places, polygon)] if cells else np.array(hit, int)
        return await _paint(visit, points)
    if cells and event["points"]:
        click = [event["points"][0][axis] for axis in "xy"]
        hit = plane.points[np.isclose(plane.places, click, rtol=1e-12, atol=0).all(axis=1)].tolist()
    if not hit:
        return Outcome()
    if visit.get("tool") != "regime":
        # Details that already follow the point stay open.
        stay = visit.get("part") in ("structure", "space", "decoder")
        follow = {} if stay else {"tab": "point", "part": ""}
        return Outcome(change(point=hit[0], z="", **follow))
    run = await scene.trained(visit)
    if run is None:
        raise PhasescopeError("Regimes come from a model. Train one first.")
    regimes = (await visit.layer(run.id, "regime")).values
    return await _paint(visit, np.flatnonzero(regimes == regimes[hit[0]]))


def _polygon(event: Fields) -> Array | None:
    if lasso := event.get("lassoPoints"):
        return np.column_stack([lasso["x"], lasso["y"]])
    if box := event.get("range"):
        return np.column_stack([np.repeat(box["x"], 2), np.array(box["y"])[[0, 1, 1, 0]]])
    return None


@viewing
async def undo(visit: Visit, _: str, __: Fields) -> Outcome:
    past, _, last = visit.get("_undo").rpartition("~")
    return Outcome(change(sel=last, _undo=past))


@viewing
async def clear(visit: Visit, _: str, __: Fields) -> Outcome:
    return select(visit, Selection.of(0, []), paint="", mode="")


@viewing
async def widen_margin(visit: Visit, _: str, __: Fields) -> Outcome:
    edges = geometry.edges((await visit.sweep()).theta)
    wider = (await scene.selection(visit)).with_margin(edges)
    if wider.outside is None:
        raise PhasescopeError("A wider margin would leave no point to compare with.")
    return select(visit, wider)


@viewing
async def ask_threshold(visit: Visit, _: str, __: Fields) -> Outcome:
    shown = await scene.shown(visit)
    if shown is None or visit.get("layer") == "all" or shown.job.state != "done":
        raise PhasescopeError("Choose one finished map to threshold.")
    low, high = np.nanmin(shown.layer.values), np.nanmax(shown.layer.values)
    about = w.note(
        f"Its values run from {low:.4g} to {high:.4g}. Every slice of θ is selected from."
    )
    form = Form(visit, threshold, shown.name)
    fields = form.settings(Threshold, ["above", "below"], {"above": f"{(low + high) / 2:.3g}"})
    return Outcome(dialog=(f"Select by {shown.layer.title}", form("Select", about, fields)))


@viewing
async def threshold(visit: Visit, name: str, fields: Fields) -> Outcome:
    job, _, key = name.partition(":")
    values, bounds = (await visit.layer(job, key)).values, parse(Threshold, fields)
    kept = values > (-np.inf if bounds.above is None else bounds.above)
    kept &= values < (np.inf if bounds.below is None else bounds.below)
    if not kept.any():
        raise PhasescopeError("No point lies between these values.")
    return await _paint(visit, np.flatnonzero(kept))


@panel
async def saved_list(visit: Visit) -> Node:
    saved = await visit.api.selections(visit.get("data"))
    visit.watch()
    items = [w.button(visit, load_selection, s.name, s.id, "item") for s in saved]
    on = bool(visit.get("saved"))
    show = saved and w.go("Outline all", "link", w.pressed(on), saved="" if on else "1")
    manage = w.button(visit, manage_selections, "Manage…", look="subtle")
    return (saved or manage) and w.section("Selections", *items, w.box("row", show, manage))


@viewing
async def load_selection(visit: Visit, chosen: str, _: Fields) -> Outcome:
    sweep = await visit.sweep()
    for saved in await visit.api.selections(sweep.id):
        if saved.id == chosen:
            return select(visit, Selection.of(sweep.points, saved.inside, saved.outside))
    raise PhasescopeError("That selection has been deleted.")


@action
async def ask_name(visit: Visit, _: str, __: Fields) -> Outcome:
    form = Form(visit, save_selection)
    about = "It is kept with the data set, for every run. One of the same name is replaced."
    return Outcome(
        dialog=("Save the selection", form("Save", form.text("name", "Name", "", about)))
    )


@action
async def save_selection(visit: Visit, _: str, fields: Fields) -> Outcome:
    if not (name := fields["name"].strip()):
        raise PhasescopeError("Give the selection a name.")
    now = await scene.selection(visit)
    region = schemas.Region(name=name, inside=now.inside, outside=now.outside)
    await visit.api.save_selection(visit.get("data"), region)
    return Outcome()


@action
async def manage_selections(visit: Visit, doomed: str, _: Fields) -> Outcome:
    """The list, after deleting the selection `doomed`, if any."""
    if doomed:
        await visit.api.delete("selections", doomed)
    path = f"/datasets/{visit.get('data')}/selections"
    rows: list[list[Any]] = [
        [
            saved.name,
            count(len(saved.inside), "point"),
            w.download(visit, "Region file", f"{path}/{saved.id}/region.csv"),
            w.button(visit, manage_selections, "Delete", saved.id, "subtle"),
        ]
        for saved in await visit.api.selections(visit.get("data"))
    ]
    about = "A region file is a CSV with the θ columns and a label, in or out."
    content = [
        w.table(["Name", "In", "", ""], rows) if rows else html.P("No selection is saved yet."),
        w.note(about),
        w.uploading(w.upload(visit, "Import a region file", f"{path}/import", imported)),
    ]
    return Outcome(dialog=("Saved selections", w.box("stack", *content)))


@action
async def imported(visit: Visit, _: str, answer: Fields) -> Outcome:
    return await load_selection(visit, uploaded(schemas.Selection, answer).id, {})

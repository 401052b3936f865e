"""Details of one θ point or of a selection: conditionals, means, shots, the structure factor."""

from contextlib import suppress

import numpy as np
from dash import html

from phasescope.errors import PhasescopeError
from phasescope_server.schemas import Probe
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, change, viewing
from phasescope_ui.figures.charts import structure_figure
from phasescope_ui.figures.plane import closest
from phasescope_ui.forms import Form
from phasescope_ui.panels import Node
from phasescope_ui.text import count
from phasescope_ui.visit import Visit
from phasescope_ui.workspace import decoder, pictures, scene


async def _heading(visit: Visit, point: int | None) -> Node:
    find = (await visit.sweep()).points > 1 and w.button(
        visit, ask_point, "Go to θ…", look="subtle"
    )
    if point is None:
        return w.box("empty", w.note("Click a point on the map to look into it."), find)
    where = (await scene.plane(visit)).describe(np.array([point])) or "The only point"
    shots = count((await visit.sweep()).info.shots[point], "shot")
    return w.box("row", html.H2(where, className="grow"), w.badge(shots), find)


async def _averages(visit: Visit, points: list[int]) -> list[Node]:
    sweep, run = await visit.sweep(), await scene.trained(visit)
    found, shade = await visit.api.means(sweep.id, points), pictures.mean_shade(sweep)
    if run and shade == "magnitude":
        # Occupations compare with probabilities, so they share a figure.
        return [await decoder.conditionals(visit, run, Probe(points=points), found)]
    means = pictures.pictures(sweep, "Mean of the shots", found, shade)
    if run:
        return [await decoder.conditionals(visit, run, Probe(points=points)), means]
    return [means, w.note("A trained model adds its conditional probabilities here.")]


async def sites(visit: Visit) -> Node:
    point = await scene.point(visit)
    if point is None:
        return [await _heading(visit, point)]
    shots = await pictures.shots(visit, await visit.sweep(), point)
    return [await _heading(visit, point), *await _averages(visit, [point]), shots]


async def region(visit: Visit) -> Node:
    inside = (await scene.selection(visit)).inside
    if not inside:
        return [w.box("empty", w.note("Lasso a region on the map to average over it."))]
    where = (await scene.plane(visit)).describe(np.array(inside))
    return [html.H2(f"{count(len(inside), 'point')}: {where}"), *await _averages(visit, inside)]


async def structure(visit: Visit) -> Node:
    point = await scene.point(visit)
    if point is None:
        return [await _heading(visit, point)]
    found = await visit.api.structure_factor(visit.get("data"), point)
    arrays = (np.array(part, float) for part in (found.qx, found.qy, found.values, found.errors))
    about = "The Fourier transform of the correlations between sites. A peak is order at that q."
    graph = w.graph(structure_figure(*arrays), "Structure factor")
    return [await _heading(visit, point), graph, w.note(about)]


@viewing
async def ask_point(visit: Visit, _: str, __: Fields) -> Outcome:
    sweep, form = await visit.sweep(), Form(visit, go_to_point)
    point, shown = await scene.point(visit), (await scene.plane(visit)).points.tolist()
    # The form starts in the slice that is on the screen.
    theta = sweep.theta[point if point in shown else next(iter(shown), 0)]
    fields = [
        form.text(str(i), p.label, f"{theta[i]:.10g}") for i, p in enumerate(sweep.parameters)
    ]
    return Outcome(dialog=("Go to the nearest point", form("Go", w.box("fields", *fields))))


@viewing
async def go_to_point(visit: Visit, _: str, fields: Fields) -> Outcome:
    sweep = await visit.sweep()
    wanted = [_finite(fields[str(i)], p.label) for i, p in enumerate(sweep.parameters)]
    point = closest(np.vstack([sweep.theta, wanted]))
    return Outcome(change(point=point, z="", **await scene.slice_showing(visit, [point])))


def _finite(typed: str, name: str) -> float:
    with suppress(ValueError):
        if np.isfinite(number := float(typed.replace("−", "-"))):
            return number
    raise PhasescopeError(f"{name} must be a finite number.")

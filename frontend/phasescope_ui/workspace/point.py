"""Details of one θ point or of a selection: conditionals, means, shots, the structure factor."""

from contextlib import suppress

import numpy as np
from dash import html

from phasescope.data import sweep as geometry
from phasescope.errors import PhasescopeError
from phasescope_server.schemas import Probe
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, change, viewing
from phasescope_ui.context import Context
from phasescope_ui.figures.charts import structure_figure
from phasescope_ui.figures.plane import closest
from phasescope_ui.forms import Form
from phasescope_ui.panels import Node
from phasescope_ui.text import count
from phasescope_ui.workspace import current, pictures
from phasescope_ui.workspace.vae import decoder


async def _heading(context: Context, point: int | None) -> Node:
    sweep = await context.sweep()
    find = sweep.points > 1 and w.button(context, ask_point, "Go to θ…", look="subtle")
    if point is None:
        return w.box("empty", w.note("Click a point on the map to look into it."), find)
    where = geometry.extent(sweep.parameters, sweep.theta[[point]])
    shots = w.badge(count(sweep.info.shots[point], "shot"))
    heading = w.box("row", html.H2(where or "The only point", className="grow"), shots, find)
    theta = sweep.theta[point]
    whole = ", ".join(map(geometry.span, sweep.parameters, theta, theta))
    rest = whole != where and html.Details([html.Summary("All parameters"), w.note(whole)])
    return w.box("stack tight", heading, rest)


async def _averages(context: Context, points: list[int]) -> list[Node]:
    sweep, run = await context.sweep(), await current.trained(context)
    found, shade = await context.api.means(sweep.id, points), pictures.mean_shade(sweep)
    if run and shade == "magnitude":
        # Occupations compare with probabilities, so they share a figure.
        return [await decoder.conditionals(context, run, Probe(points=points), found)]
    means = pictures.pictures(sweep, "Mean of the shots", found, shade)
    if run:
        return [await decoder.conditionals(context, run, Probe(points=points)), means]
    return [means, w.note("A trained model adds its conditional probabilities here.")]


async def sites(context: Context) -> Node:
    point = await current.point(context)
    if point is None:
        return [await _heading(context, point)]
    shots = await pictures.shots(context, await context.sweep(), point)
    return [await _heading(context, point), *await _averages(context, [point]), shots]


async def region(context: Context) -> Node:
    inside = (await current.selection(context)).inside
    if not inside:
        return [w.box("empty", w.note("Lasso a region on the map to average over it."))]
    where = (await current.plane(context)).describe(np.array(inside))
    return [html.H2(f"{count(len(inside), 'point')}: {where}"), *await _averages(context, inside)]


async def structure(context: Context) -> Node:
    point = await current.point(context)
    if point is None:
        return [await _heading(context, point)]
    found = await context.api.structure_factor(context.get("data"), point)
    arrays = (np.array(part, float) for part in (found.qx, found.qy, found.values, found.errors))
    about = "The Fourier transform of the correlations between sites. A peak is order at that q."
    caption = "Structure factor"
    if found.qz is not None:
        caption += f" at qz = {found.qz / np.pi:.3g} π/a"
        about += " This is the plane of the highest peak."
    graph = w.graph(structure_figure(*arrays), caption)
    return [await _heading(context, point), graph, w.note(about)]


@viewing
async def ask_point(context: Context, _: str, __: Fields) -> Outcome:
    sweep, form = await context.sweep(), Form(context, go_to_point)
    point, shown = await current.point(context), (await current.plane(context)).points.tolist()
    # The form starts in the slice that is on the screen.
    theta = sweep.theta[point if point in shown else next(iter(shown), 0)]
    fields = [
        form.text(str(i), p.label, f"{theta[i]:.10g}") for i, p in enumerate(sweep.parameters)
    ]
    return Outcome(dialog=("Go to the nearest point", form("Go", w.box("fields", *fields))))


@viewing
async def go_to_point(context: Context, _: str, fields: Fields) -> Outcome:
    sweep = await context.sweep()
    wanted = [_finite(fields[str(i)], p.label) for i, p in enumerate(sweep.parameters)]
    point = closest(np.vstack([sweep.theta, wanted]))
    return Outcome(change(point=point, z="", **await current.slice_showing(context, [point])))


def _finite(typed: str, name: str) -> float:
    with suppress(ValueError):
        if np.isfinite(number := float(typed.replace("−", "-"))):
            return number
    raise PhasescopeError(f"{name} must be a finite number.")

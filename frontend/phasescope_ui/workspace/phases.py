"""A card for each phase, the evidence for the boundaries, and the constraints."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from dash import html

from phasescope.arrays import Array
from phasescope.data import Lattice
from phasescope.data import sweep as geometry
from phasescope_server import orders, schemas
from phasescope_server.briefs import PhasesBrief
from phasescope_server.client import ApiError
from phasescope_server.facts import ConstraintFacts, PhaseFacts, PhasesFacts
from phasescope_server.schemas import Job
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, viewing
from phasescope_ui.boundary_text import Border, borders
from phasescope_ui.context import Context
from phasescope_ui.figures import style
from phasescope_ui.figures.sites import Shade, is_wide
from phasescope_ui.figures.thumbs import map_thumb, site_thumb
from phasescope_ui.forms import Form
from phasescope_ui.pages import records
from phasescope_ui.panels import Node
from phasescope_ui.text import ONE_PHASE, count
from phasescope_ui.workspace import current
from phasescope_ui.workspace.selecting import reveal
from phasescope_ui.workspace.selection import Selection

FILES = {
    "Phases (JSON)": ("phases.json", "Each phase's name and order parameter."),
    "Boundaries (CSV)": ("boundaries.csv", "Each crossing of a boundary, with its errors."),
    "Suggested points (CSV)": ("next.csv", "Where to measure next, to narrow the boundaries."),
}


async def ask_once(context: Context) -> None:
    """Start the phase diagram of a data set that has none, such as one from an earlier release."""
    dataset = context.get("data")
    if context.member and not await context.api.jobs(dataset, kind=["phases"], limit=1):
        # A full disk or queue must not keep the workspace shut, and its button says why.
        with suppress(ApiError):
            await context.api.submit(orders.FindPhases(dataset=dataset))


@action
async def find_phases(context: Context, _: str, __: Fields) -> Outcome:
    await context.api.submit(orders.FindPhases(dataset=context.get("data")))
    return Outcome()


async def cards(context: Context) -> Node:
    job, later = await current.attempts(context, "phases")
    if job is None and later:
        return [w.section("Finding the phases", records.status(context, later))]
    if job is None:
        start = w.button(context, find_phases, "Find the phases", look="filled")
        return [w.box("empty", start, w.unshared(context, "phase diagram"))]
    facts, sweep = await context.facts(job.id, PhasesFacts), await context.sweep()
    found = borders(sweep.parameters, await current.phases(context, job))
    constraints = [await _constraint(context, job, one) for one in facts.constraints]
    about = "Products of a few sites whose mean is far from what their parts give."
    files = [
        w.download(context, name, f"/jobs/{job.id}/{file}")
        for name, (file, _) in FILES.items()
        if found or file == "phases.json"
    ]
    return [
        w.section(
            count(len(facts.phases), "phase"), about=ONE_PHASE if len(facts.phases) == 1 else ""
        ),
        *[await _card(context, job, phase) for phase in facts.phases],
        found and w.section("Boundaries", *map(_border, found)),
        constraints and w.section("Constraints", *constraints, about=about),
        *map(w.note, facts.notes),
        w.box("row", *files),
    ]


async def _map_tile(context: Context, job: Job, key: str, points: Sequence[int] = ()) -> Node:
    """It opens the map in a slice that holds some of the `points`."""
    plane = (await current.plane(context)).showing(points)
    thumb = map_thumb(plane, await context.layer(job.id, key))
    label = [w.picture(thumb, ""), html.Span("Show its map")]
    cuts: Fields = await current.slice_showing(context, points)
    return w.go(label, "tile", layer=f"{job.id}:{key}", low="", high="", **cuts)


async def _points(context: Context, job: str, number: int) -> list[int]:
    labels = (await context.layer(job, "phase")).values
    return [int(point) for point in np.flatnonzero(labels == number)]


def _pattern(lattice: Lattice, values: Array, shade: Shade, description: str) -> Node:
    kind = "pattern wide" if is_wide(lattice) else "pattern"
    return w.picture(site_thumb(lattice, values, shade), description, kind)


def _as_text(observable: str) -> Node:
    return html.Details([html.Summary("As text"), html.Code(observable)])


async def _card(context: Context, job: Job, phase: PhaseFacts) -> Node:
    sweep, name = await context.sweep(), job.brief(PhasesBrief).names[phase.number - 1]
    arg, colour = f"{job.id}:{phase.number}", {"borderColor": style.tint(phase.number)}
    heading = w.box(
        "row",
        html.B(phase.number, className="swatch", style=colour),
        html.H3(name, className="grow"),
        w.button(context, ask_phase_name, "Rename…", arg, "subtle"),
        w.button(context, select_phase, "Select", arg, "subtle"),
    )
    found_as = name != phase.derived_name and w.note(f"Found as “{phase.derived_name}”.")
    picture, caption = None, "Its picture would show raw shots, which this link comes without."
    if pattern := phase.pattern:
        values = np.array(pattern.values, float)
        picture = _pattern(sweep.lattice, values, pattern.scale, f"The pattern of {name}")
        where = geometry.extent(sweep.parameters, sweep.theta[[phase.point]])
        caption = f"Pictured at {where}. {pattern.about}" if where else pattern.about
    if phase.order is None or phase.latex is None:
        body = [w.box("row", picture, w.note(phase.about, "grow")), w.note(caption)]
    else:
        order = w.box("stack tight grow", w.note("Order parameter"), w.math(phase.latex))
        inside = await _points(context, job.id, phase.number)
        tile = await _map_tile(context, job, f"order{phase.number}", inside)
        body = [
            w.box("row", picture, order, tile),
            w.note(phase.about),
            w.note(caption),
            _as_text(phase.order),
        ]
    return w.box("card stack phase", heading, found_as, *body)


async def _constraint(context: Context, job: Job, constraint: ConstraintFacts) -> Node:
    lattice = (await context.sweep()).lattice
    own = np.isin(np.arange(lattice.sites), constraint.sites).astype(float)
    picture = _pattern(lattice, own, "magnitude", "One copy of its sites")
    about = w.note((await context.layer(job.id, constraint.key)).about, "grow")
    return w.box(
        "card stack",
        html.H3(constraint.name),
        w.math(constraint.latex),
        w.box("row", picture, about, await _map_tile(context, job, constraint.key)),
        _as_text(constraint.text),
    )


def _border(border: Border) -> Node:
    if len(border.crossings) == 1:
        evidence = w.note(border.crossings[0][1])
    else:
        items = [html.Li([html.B(place), f" {why}"]) for place, why in border.crossings]
        more = border.unlisted and w.note(f"{border.unlisted:,} more are in the CSV file.")
        evidence = html.Details(w.present([html.Summary("Evidence"), html.Ul(items), more]))
    return w.box("card stack", html.H3(border.title), html.P(border.statement), evidence)


@viewing
async def select_phase(context: Context, arg: str, _: Fields) -> Outcome:
    job, number = arg.split(":")
    inside = await _points(context, job, int(number))
    return await reveal(context, Selection.of((await context.sweep()).points, inside))


@action
async def ask_phase_name(context: Context, arg: str, _: Fields) -> Outcome:
    job, number = arg.split(":")
    name = (await context.job(job)).brief(PhasesBrief).names[int(number) - 1]
    derived = (await context.facts(job, PhasesFacts)).phases[int(number) - 1].derived_name
    form = Form(context, rename_phase, arg)
    about = f"Links, exports and the report use it. Leave it empty for “{derived}”."
    return Outcome(
        dialog=(f"Name phase {number}", form("Save", form.text("name", "Name", name, about)))
    )


@action
async def rename_phase(context: Context, arg: str, fields: Fields) -> Outcome:
    job, number = arg.split(":")
    await context.api.label(job, schemas.Labels(phases={int(number): fields["name"]}))
    return Outcome()

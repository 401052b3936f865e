"""What a model adds to the phases: what nothing named explains, and a card for each regime."""

from collections.abc import Sequence

import numpy as np
from dash import html

from phasescope.data import Layer
from phasescope.phases.regimes.cards import Card
from phasescope_server import orders
from phasescope_server.briefs import PhasesBrief
from phasescope_server.facts import CardsFacts, RunFacts, SeedsFacts
from phasescope_server.schemas import Job
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, change, viewing
from phasescope_ui.context import Context
from phasescope_ui.figures.plane import Plane
from phasescope_ui.figures.sites import is_wide
from phasescope_ui.figures.thumbs import map_thumb, site_thumb
from phasescope_ui.pages.records import status
from phasescope_ui.panels import Node
from phasescope_ui.text import NO_STRUCTURE, REGIMES, count
from phasescope_ui.workspace import current, formula
from phasescope_ui.workspace.selecting import reveal
from phasescope_ui.workspace.selection import Selection
from phasescope_ui.workspace.vae import model

_PART = "part of"


async def cards(context: Context) -> Node:
    run = await current.trained(context)
    if run is None:
        return await model.untrained(context, "A trained model shows what the phases leave out.")
    if not current.latent_keys(run):
        return [w.box("empty", html.H2("No structure found"), html.P(NO_STRUCTURE))]
    job = await current.newest(context, "cards", run=run.id)
    if job is None or job.state != "done":
        return [
            w.section("Regime cards", status(context, job) if job else w.unshared(context, "cards"))
        ]
    found, plane = await _cards(context, job.id), await current.plane(context)
    places = await _places(context, found)
    drawn = [await _card(context, job.id, plane, card, places.get(card.regime)) for card in found]
    about = REGIMES
    if places and not any(place.startswith(_PART) for place in places.values()):
        about = "The model finds no finer structure: each regime is a whole phase."
    return [
        await _unexplained(context, run),
        w.section(count(len(found), "regime"), about=about),
        *drawn,
        *await _trust(context, run),
    ]


async def _unexplained(context: Context, run: Job) -> Node:
    """Nothing for a run of release 0.1.0, which was not set against named observables."""
    if "unexplained" not in current.map_keys(run):
        return None
    points = (await context.facts(run.id, RunFacts)).unexplained
    finding = "Named observables explain the latents: the model sees nothing beyond them."
    if points:
        where = (await current.plane(context)).describe(np.array(points))
        finding = (
            f"At {count(len(points), 'point')} ({where}) the model sees something that no named "
            "observable explains."
        )
    titles = [info.title for info in run.maps if info.key in current.latent_keys(run)]
    search = points and w.button(context, explain_rest, "Find their formula", run.id, "filled")
    return w.section(
        "What the model sees",
        html.Ul([html.Li(title) for title in titles]),
        html.P(finding, className="finding" if points else ""),
        w.box("row", search, w.go("Show the map", layer=f"{run.id}:unexplained", low="", high="")),
    )


@action
async def explain_rest(context: Context, run: str, _: Fields) -> Outcome:
    points = (await context.facts(run, RunFacts)).unexplained
    selected = await reveal(context, Selection.of((await context.sweep()).points, points))
    found = await formula.start(context, orders.Fit(dataset=context.get("data"), inside=points))
    return Outcome(f"{selected.change}&{found.change}")


async def _places(context: Context, regimes: Sequence[Card]) -> dict[int, str]:
    """Which phase each regime is, or is a part of. Those of release 0.1.0 may span several."""
    diagram = await current.diagram(context)
    if diagram is None:
        return {}
    labels = (await context.layer(diagram.id, "phase")).values.astype(int)
    places = {}
    for card in regimes:
        phase, *others = np.unique(labels[card.points]).tolist()
        name = "several phases" if others else diagram.brief(PhasesBrief).names[phase - 1]
        whole = not others and len(card.points) == np.count_nonzero(labels == phase)
        places[card.regime] = f"all of {name}" if whole else f"{_PART} {name}"
    return places


async def _cards(context: Context, job: str) -> list[Card]:
    return (await context.facts(job, CardsFacts)).cards


def _tile(name: str, source: str) -> Node:
    return w.box("tile", w.picture(source, ""), html.Span(name))


async def _card(context: Context, job: str, plane: Plane, card: Card, place: str | None) -> Node:
    sweep = await context.sweep()
    values = np.zeros(sweep.points)
    values[card.points] = card.regime
    regime = Layer("", "", "", values, scale="category")
    where = _tile("Where", map_thumb(plane.showing(card.points), regime))
    images = [
        _tile(name, site_thumb(sweep.lattice, np.array(image, float)))
        for name, image in (card.mean_image | card.conditionals).items()
    ]
    strips = w.box("strips", *images)
    tiles = [where, strips] if is_wide(sweep.lattice) else [where, *images]
    pick = w.button(context, select_regime, "Select", f"{job}:{card.regime}", "subtle")
    found = card.formula
    return w.box(
        "card stack",
        w.box(
            "row",
            html.H3(f"{card.title}: {place}" if place else card.title, className="grow"),
            pick,
        ),
        w.note(card.where),
        w.box("tiles", *tiles),
        found and found.latex and w.note("Best classifier against its neighbours"),
        found and found.latex and w.math(found.latex),
        found and w.note(found.verdict),
        *(w.note(text, "finding") for text in card.notes),
        found and found.latex and html.Details([html.Summary("Symbols"), w.note(found.coding)]),
        card.boundaries and html.Ul([html.Li(boundary.text) for boundary in card.boundaries]),
    )


@viewing
async def select_regime(context: Context, name: str, _: Fields) -> Outcome:
    job, regime = name.split(":")
    points = next(card.points for card in await _cards(context, job) if str(card.regime) == regime)
    return await reveal(context, Selection.of((await context.sweep()).points, points))


async def _trust(context: Context, run: Job) -> list[Node]:
    job = await current.newest(context, "seeds", run=run.id)
    found: list[Node] = [job and status(context, job)]
    if job and job.state == "done":
        boundaries = (await context.facts(job.id, SeedsFacts)).boundaries
        found = [html.Ul([html.Li(boundary.text) for boundary in boundaries])]
    retrain = job is None and w.button(context, reseed, "Retrain on other seeds", run.id)
    persist = "A boundary that other seeds find again lies in the data, and not in one training."
    return [
        (job or retrain)
        and w.section("Which boundaries persist?", *found, w.box("row", retrain), about=persist),
        w.section(
            "Where to measure next",
            w.box("row", w.download(context, "Suggested points (CSV)", f"/runs/{run.id}/next.csv")),
            about="Points that narrow the boundaries or, in one phase, fill in the model's maps.",
        ),
    ]


@action
async def reseed(context: Context, run: str, _: Fields) -> Outcome:
    job = await context.api.submit(orders.Seeds(dataset=context.get("data"), run=run))
    return Outcome(change(layer=job.id))

"""The decoder as an instrument: conditionals at any z, new shots, and a check of those."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from dash import html

from phasescope.errors import PhasescopeError
from phasescope_server import orders
from phasescope_server.schemas import Job, Picture, Probe
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, address, change, viewing
from phasescope_ui.context import Context
from phasescope_ui.figures.sites import Shade
from phasescope_ui.figures.style import AUTOMATIC
from phasescope_ui.forms import Form
from phasescope_ui.pages.records import start, status, title
from phasescope_ui.panels import Node, panel, slot
from phasescope_ui.text import CONDITIONALS
from phasescope_ui.workspace import current, formula, maps, pictures, selecting
from phasescope_ui.workspace.vae import model

_SOURCES = {"all": "At every θ point", "selection": "At the selected points", "z": "At this z"}


async def _position(context: Context, run: Job) -> dict[str, float]:
    """Each active latent: where it was dragged, or else the clicked point's."""
    point = await current.point(context)
    # Clicking a point clears `z`, and with it what was dragged.
    dragged = bool(context.get("z"))
    position = {}
    for key in current.latent_keys(run):
        start = 0 if point is None else (await context.layer(run.id, key)).values[point]
        value = context.number(key) if dragged else None
        position[key] = round(float(start if value is None else value), 3)
    return position


async def instrument(context: Context) -> Node:
    run = await current.trained(context)
    if run is None:
        return await model.untrained(context, "The decoder belongs to a trained model.")
    position, sliders = await _position(context, run), []
    for key, value in position.items():
        bound = float(np.ceil(np.nanmax(np.abs((await context.layer(run.id, key)).values)) + 0.5))
        others = change(z=1, **{other: at for other, at in position.items() if other != key})
        sliders.append(w.slider(f"{key} = {value:.2f}", key, value, -bound, bound, 0.05, others))
    about = "Drag the latents, or click the map to start from a point."
    return [
        w.section("The decoder at any z", *sliders, about=about),
        await slot(context, probe, className="stack"),
        w.box("row", w.button(context, ask_sample, "Draw new shots…", run.id)),
    ]


@panel
async def probe(context: Context) -> Node:
    run = await current.trained(context)
    return run and await conditionals(
        context, run, Probe(z=list((await _position(context, run)).values()))
    )


async def conditionals(
    context: Context, run: Job, where: Probe, beside: Sequence[Picture] = ()
) -> Node:
    """The decoder's pictures. Those who may probe it can click a site to hold it fixed."""
    sweep = await context.sweep()
    coding = sweep.info.channels[0].coding if context.sees_shots else []
    site = context.index("fix", sweep.lattice.sites) if coding else None
    if site is None:
        fixing = coding and w.note("Click a site to hold it fixed, which breaks a symmetry.")
    else:
        levels = {str(i): f"{number:g}" for i, number in enumerate(coding)}
        level = context.choice("level", levels, str(np.argmax(coding)))
        where = where.model_copy(update={"fix": (site, int(level))})
        held = html.Span(f"Site {site} is held at"), w.switch("Level", "level", levels, level)
        fixing = w.box("row", *held, w.go("Release", "link", fix=""))
    try:
        found = await context.api.conditionals(run.id, where)
    except PhasescopeError as error:
        if site is None:
            raise
        return w.box("stack tight", w.note(str(error), "problem"), fixing)
    shown, ringed = ([*found, *beside], []) if site is None else (found, [site])
    caption = "Conditional probabilities"
    if len(shown) > len(found):
        caption += " and the shots' mean"
    shade: Shade = "spin" if sweep.info.channels[0].kind == "angle" else "magnitude"
    drawn = pictures.pictures(sweep, caption, shown, shade, fix_site if coding else None, ringed)
    return w.box("stack tight", drawn, fixing, *model.caveats(run), w.note(CONDITIONALS))


@viewing
async def fix_site(context: Context, _: str, event: Fields) -> Outcome:
    site = pictures.clicked_site(event)
    return Outcome(change(fix="" if context.index("fix") == site else site))


@action
async def ask_sample(context: Context, run: str, _: Fields) -> Outcome:
    form = Form(context, sample, run)
    source = form.select("source", "Where", _SOURCES, "all", "The shots become a new data set.")
    numbers = w.box(
        "fields", form.text("shots", "Shots per point", 200), form.text("seed", "Seed", 0)
    )
    return Outcome(dialog=("Draw shots from the decoder", form("Draw", source, numbers)))


@action
async def sample(context: Context, run: str, fields: Fields) -> Outcome:
    job = await context.job(run)
    source, selected = fields["source"], (await current.selection(context)).inside
    if source == "selection" and not selected:
        raise PhasescopeError("No point is selected. Lasso some, or draw at every point.")
    order = orders.Sample(
        dataset=job.dataset,
        run=run,
        name=f"Shots drawn from {title(job)}"[:200],
        points=selected if source == "selection" else None,
        z=list((await _position(context, job)).values()) if source == "z" else None,
        shots=fields["shots"],
        seed=fields["seed"],
    )
    return Outcome(address(data=(await start(context, order)).id))


async def check(context: Context) -> Node:
    run = await current.trained(context)
    if run is None:
        return await model.untrained(context, "The check draws shots from a trained model.")
    about = w.note("A model that has learned the state gives shots with the data's observables.")
    job, later = await current.attempts(context, "check", run.id)
    newest, form = later or job, Form(context, start_check, run.id)
    last = "\n".join((await context.job(newest.id)).order["observables"] or ()) if newest else ""
    typed = form.lines(
        "observables", "Observables, one a line", last, "Empty checks the first look."
    )
    words = context.member and await formula.vocabulary(context)
    again = form("Check the model", typed, words, look="default" if job else "filled")
    if job is None:
        return [about, status(context, later) if later else w.unshared(context, "check"), again]
    return [about, *await _side_by_side(context, job), later and status(context, later), again]


async def _side_by_side(context: Context, job: Job) -> list[Node]:
    """One observable of the data and of generated shots, on one scale."""
    pairs = {a.key: (a, b) for a, b in zip(job.maps[::2], job.maps[1::2], strict=True)}
    chosen = context.choice("observable", pairs)
    layers = [await context.layer(job.id, info.key) for info in pairs[chosen]]
    both = replace(layers[0], values=np.concatenate([layer.values for layer in layers]))
    colours = AUTOMATIC.settled(both)
    figures = [
        await maps.draw(context, current.Shown(job, layer), colours, 230) for layer in layers
    ]
    graphs = [
        w.graph(figure, layer.title, layer.key, selecting.on_map)
        for figure, layer in zip(figures, layers, strict=True)
    ]
    names = {key: pair[0].title for key, pair in pairs.items()}
    return [w.select("Observable", "observable", names, chosen), *graphs]


@action
async def start_check(context: Context, run: str, fields: Fields) -> Outcome:
    lines = [line for line in fields.get("observables", "").splitlines() if line.strip()]
    order = orders.Check(dataset=context.get("data"), run=run, observables=lines or None)
    await start(context, order)
    return Outcome()

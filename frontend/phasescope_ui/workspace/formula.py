"""Order parameters: searching for one, reading its evidence, and putting it to use."""

import re

import numpy as np
from dash import html

from phasescope.errors import PhasescopeError
from phasescope.symbolic.settings import FitSettings
from phasescope.symbolic.summary import Summary
from phasescope_server import orders
from phasescope_server.schemas import Job, Picture
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, address, change, viewing
from phasescope_ui.figures.charts import ladder_figure
from phasescope_ui.figures.sites import bond_figure
from phasescope_ui.forms import Form, parse
from phasescope_ui.pages import records
from phasescope_ui.panels import Node, panel, slot
from phasescope_ui.text import AUC, count, evidence, measured
from phasescope_ui.visit import Visit
from phasescope_ui.workspace import pictures, scene
from phasescope_ui.workspace.selecting import select
from phasescope_ui.workspace.selection import Selection

_MOST_TERMS = 20
_EXPORTS = {"tex": "LaTeX", "py": "NumPy", "json": "JSON"}


async def search(visit: Visit) -> Node:
    form = Form(visit, fit)
    first = ["objective", "terms", "genetic", "order"]
    fields = form.settings(FitSettings, first, without=["sites"])
    return [form("Search", fields), await slot(visit, site_picker, className="stack")]


def _picked(visit: Visit, sites: int) -> list[int]:
    return sorted(
        {site for site in map(int, re.findall(r"\d{1,9}", visit.get("sites"))) if site < sites}
    )


@panel
async def site_picker(visit: Visit) -> Node:
    sweep = await visit.sweep()
    picked = _picked(visit, sweep.lattice.sites)
    inside = (await scene.selection(visit)).inside or None
    mean: list[Picture] = (await visit.api.means(sweep.id, inside))[:1]
    form = Form(visit, type_sites)
    typed = form(
        "Set",
        form.text("sites", "Picked sites", picked, hint="all"),
        look="default",
        kind="form inline",
    )
    about = "Click sites to build terms from those alone, pooled with their symmetric copies."
    shade = pictures.mean_shade(sweep)
    drawn = pictures.pictures(sweep, "Mean of the selection", mean, shade, pick_site, picked)
    return w.section("Sites", drawn, typed, about=about)


@viewing
async def pick_site(visit: Visit, _: str, event: Fields) -> Outcome:
    sweep = await visit.sweep()
    picked = set(_picked(visit, sweep.lattice.sites)) ^ {pictures.clicked_site(event)}
    return Outcome(change(sites=".".join(map(str, sorted(picked)))))


@viewing
async def type_sites(_: Visit, __: str, fields: Fields) -> Outcome:
    return Outcome(change(sites=".".join(re.findall(r"\d+", fields["sites"]))))


async def _name(visit: Visit) -> str:
    return records.next_name("f", await visit.jobs(*scene.FORMULAS))


async def _start(visit: Visit, order: orders.Fit | orders.Edit) -> Outcome:
    job = await records.start(visit, order)
    return Outcome(change(formula=job.id, layer=job.id, low="", high="", tab="formula", part=""))


@action
async def fit(visit: Visit, _: str, fields: Fields) -> Outcome:
    sweep, selection = await visit.sweep(), await scene.selection(visit)
    if not selection.inside:
        raise PhasescopeError("Lasso a region on the map first.")
    # The one-click search ignores sites that were picked in a form which is not in sight.
    sites = _picked(visit, sweep.lattice.sites) if "objective" in fields else []
    settings = parse(FitSettings, {**fields, "sites": sites})
    run = await scene.trained(visit) if settings.objective != "sr1" else None
    order = orders.Fit(
        dataset=sweep.id,
        name=await _name(visit),
        inside=selection.inside,
        outside=selection.outside,
        run=run.id if run else None,
        settings=settings,
    )
    return await _start(visit, order)


async def result(visit: Visit) -> Node:
    job = await scene.formula(visit)
    if job is None:
        how = "Lasso a region on the map, then press Find a formula."
        return [w.box("empty", w.note(how if visit.member else "No formula was shared."))]
    heading = w.box(
        "row", html.H2(records.title(job), className="grow"), *records.controls(visit, job)
    )
    if job.state != "done":
        return [heading, records.status(visit, job)]
    facts = (await visit.result(job.id)).facts
    found = Summary.model_validate(facts)
    region = (await visit.job(job.id)).order.get("inside")
    again = region and w.button(visit, show_region, "Show its region", job.id, "subtle")
    if scene.found_nothing(job):
        return [heading, html.H3("No order parameter"), html.P(found.verdict), w.box("row", again)]
    exports = [
        w.download(visit, name, f"/jobs/{job.id}/formula.{kind}") for kind, name in _EXPORTS.items()
    ]
    edit = w.button(visit, ask_edit, "Edit or combine…", job.id)
    apply = w.button(visit, ask_apply, "Apply to…", job.id)
    return [
        heading,
        job.notes and html.P(job.notes, className="notes"),
        w.box(
            "formula",
            w.math(found.latex)
            if len(found.terms) <= _MOST_TERMS
            else w.note(f"A sum of {len(found.terms):,} terms."),
        ),
        w.note(found.coding),
        not found.converged and w.note("The fit did not converge.", "problem"),
        html.P(found.verdict),
        found.auc_points is not None
        and w.section("Held-out scores", w.facts(evidence(found)), w.note(AUC)),
        w.box("row", edit, apply, *exports, again),
        _terms(found),
        await _drawing(visit, facts.get("drawing")),
        _ladder(visit, job, found),
    ]


def _terms(found: Summary) -> Node:
    rows = [
        [[html.Code(term.name), w.note(term.about)], measured(term.weight, term.error)]
        for term in found.terms[:_MOST_TERMS]
    ]
    more = len(found.terms) - len(rows)
    rest = more and w.note(f"{count(more, 'smaller term')} are in the JSON file.")
    return rows and w.section("Terms", w.table(["Term", "Weight"], rows), rest)


async def _drawing(visit: Visit, drawing: Fields | None) -> Node:
    if not drawing or not any([*drawing["sites"], *drawing["weights"]]):
        return None
    sites, weights = np.array(drawing["sites"], float), np.array(drawing["weights"], float)
    pairs = np.array(drawing["bonds"], int).reshape(-1, 2)
    figure = bond_figure((await visit.sweep()).lattice, sites, pairs, weights)
    return w.graph(figure, "Weights on the lattice")


def _ladder(visit: Visit, job: Job, found: Summary) -> Node:
    rows = [
        [
            html.Code(rung.text, className="clamp", title=rung.text),
            measured(rung.auc_shots, rung.auc_shots_error),
            w.badge("chosen", "done")
            if rung.chosen
            else w.button(visit, use_rung, "Use", f"{job.id}:{i}", "subtle"),
        ]
        for i, rung in enumerate(found.ladder)
    ]
    if len(rows) < 2:
        return None
    about = (
        "From one term to many. The shortest that is as good as the best, within error, is chosen."
    )
    graph = w.graph(ladder_figure(found.ladder), "Score against size")
    return w.section("Ladder", graph, w.table(["Formula", "AUC per shot", ""], rows), about=about)


@viewing
async def show_region(visit: Visit, job: str, _: Fields) -> Outcome:
    order, points = (await visit.job(job)).order, (await visit.sweep()).points
    return select(visit, Selection.of(points, order["inside"], order["outside"]))


@action
async def use_rung(visit: Visit, name: str, _: Fields) -> Outcome:
    job, rung = name.split(":")
    return await edit(visit, job, (await visit.result(job)).facts["ladder"][int(rung)])


async def _usable(visit: Visit) -> list[Job]:
    found = await visit.jobs(*scene.FORMULAS)
    return [job for job in found if job.name.isidentifier() and scene.map_keys(job)]


@action
async def ask_edit(visit: Visit, job: str, _: Fields) -> Outcome:
    form = Form(visit, edit, job)
    about = "Numbers, + − * /, brackets, the terms below, and other formulas by name: f1 - 2 f2."
    typed = form.lines("text", "Formula", (await visit.result(job)).facts["text"], about)
    known = {other.name: other.summary["text"] for other in await _usable(visit)}
    known |= await visit.api.vocabulary(visit.get("data"))
    rows = [[html.Code(name), meaning] for name, meaning in known.items()]
    words = html.Details([html.Summary("What can be typed"), w.table(["Name", "Meaning"], rows)])
    return Outcome(dialog=("Edit or combine formulas", form("Map it", typed, words)))


@action
async def edit(visit: Visit, job: str, fields: Fields) -> Outcome:
    words, source = re.findall(r"[^\W\d]\w*", fields["text"]), await visit.job(job)
    named = {other.name: other.id for other in await _usable(visit) if other.name in words}
    order = orders.Edit(
        dataset=source.dataset,
        name=await _name(visit),
        text=fields["text"],
        formulas={"f": job} | named,
        inside=source.order.get("inside"),
        outside=source.order.get("outside"),
    )
    return await _start(visit, order)


@action
async def ask_apply(visit: Visit, job: str, _: Fields) -> Outcome:
    ready = [data for data in await visit.api.datasets(100) if data.state == "done"]
    names = {data.id: records.title(data) for data in ready if data.id != visit.get("data")}
    if not names:
        raise PhasescopeError("There is no other data set to apply it to.")
    form = Form(visit, apply, job)
    about = "A formula of pooled terms works on a lattice of another size too."
    choice = form.select("dataset", "Data set", names, next(iter(names)), about)
    return Outcome(dialog=("Apply the formula", form("Apply", choice)))


@action
async def apply(visit: Visit, job: str, fields: Fields) -> Outcome:
    name = f"{records.title(await visit.job(job))}_applied"[:200]
    made = await records.start(
        visit, orders.Apply(dataset=fields["dataset"], name=name, formula=job)
    )
    return Outcome(address(data=made.dataset, formula=made.id, layer=made.id, tab="formula"))

"""Formulas: reading one's evidence, and putting it to use."""

import re
from collections.abc import Mapping

import numpy as np
from dash import html

from phasescope.errors import PhasescopeError
from phasescope.symbolic.settings import FitSettings
from phasescope.symbolic.summary import Summary
from phasescope_server import orders
from phasescope_server.briefs import FormulaBrief
from phasescope_server.facts import FormulaFacts, Weights
from phasescope_server.schemas import Job
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, address, change, viewing
from phasescope_ui.context import Context
from phasescope_ui.figures.charts import ladder_figure
from phasescope_ui.figures.sites import bond_figure, captioned
from phasescope_ui.forms import Form
from phasescope_ui.pages import records
from phasescope_ui.panels import Node
from phasescope_ui.text import (
    AUC,
    CLASSIFIER,
    MOST_TERMS,
    NO_ORDER,
    ORDER,
    PAULI_SUMS,
    count,
    evidence,
    measured,
    search,
    selected,
)
from phasescope_ui.workspace import current
from phasescope_ui.workspace.selecting import reveal
from phasescope_ui.workspace.selection import Selection

_EXPORTS = {"tex": "LaTeX", "py": "NumPy", "json": "JSON"}


async def start(context: Context, order: orders.Fit | orders.Edit, **also: str) -> Outcome:
    """Make a formula and show it. The server numbers it."""
    job = await records.start(context, order)
    return Outcome(change(formula=job.id, layer=job.id, tab="formula", part="", **also))


async def result(context: Context) -> Node:
    job = await current.formula(context)
    if job is None:
        how = "Lasso a region on the map, then press Find a formula."
        return [w.box("empty", w.note(how if context.member else "No formula was shared."))]
    heading = w.box(
        "row", html.H2(records.title(job), className="grow"), *records.controls(context, job)
    )
    order = (await context.job(job.id)).order
    origin = _origin(job, order)
    if job.state != "done":
        return [heading, origin, records.status(context, job)]
    found = await context.facts(job.id, FormulaFacts)
    again = order.get("inside") and w.button(
        context, show_region, "Show its region", job.id, "subtle"
    )
    if current.found_nothing(job):
        nothing = html.H3("No formula"), html.P(found.verdict)
        return [heading, *nothing, origin, w.box("row", again)]
    exports = [
        w.download(context, name, f"/jobs/{job.id}/formula.{kind}")
        for kind, name in _EXPORTS.items()
    ]
    edit = w.button(context, ask_edit, "Edit or combine…", job.id)
    apply = w.button(context, ask_apply, "Apply to…", job.id)
    return [
        heading,
        job.notes and html.P(job.notes, className="notes"),
        job.kind == "fit" and _order(job, found),
        job.kind == "fit" and w.section("Best classifier", about=CLASSIFIER),
        w.box(
            "formula",
            w.math(found.latex)
            if len(found.terms) <= MOST_TERMS
            else w.note(f"A sum of {len(found.terms):,} terms."),
        ),
        w.note(found.coding),
        not found.converged and w.note("The fit did not converge.", "problem"),
        html.P(found.verdict),
        origin,
        found.run and w.note(f"It follows {found.run}."),
        found.auc_points is not None
        and w.section("Held-out scores", w.facts(evidence(found)), w.note(AUC)),
        w.box("row", edit, apply, *exports, again),
        _terms(found),
        await _drawing(context, found.drawing),
        _ladder(context, job, found),
    ]


def _order(job: Job, found: Summary) -> Node:
    if found.order_latex is None:
        # Release 0.1.0 did not look for one.
        return "order" in found.model_fields_set and w.section("Order parameter", about=NO_ORDER)
    on_map = w.go("Show its map", "link", layer=f"{job.id}:order", low="", high="")
    typeset = w.box("formula row", w.box("grow", w.math(found.order_latex)), on_map)
    return w.section("Order parameter", typeset, about=ORDER)


def _origin(job: Job, order: Fields) -> Node:
    """What was asked for. An applied formula's verdict says where it is from."""
    if job.kind == "edit":
        return w.note(["Typed as ", html.Code(order["text"])], "clamp")
    if job.kind == "fit":
        settings = search(FitSettings.model_validate(order["settings"]))
        others = f"{len(order['outside']):,}" if order["outside"] else "all the others"
        region = f"{count(len(order['inside']), 'point')} against {others}"
        return w.note(f"Search: {settings} · {region}.")
    return None


def _terms(found: Summary) -> Node:
    rows = [
        [
            [html.Code(term.name), w.note(term.about)],
            [measured(term.weight, term.error), w.note(selected(term))],
        ]
        for term in found.terms[:MOST_TERMS]
    ]
    more = len(found.terms) - len(rows)
    rest = more and w.note(f"{count(more, 'smaller term')} are in the JSON file.")
    return rows and w.section("Terms", w.table(["Term", "Weight"], rows), rest)


async def _drawing(context: Context, drawing: Weights | None) -> Node:
    if drawing is None or not any([*drawing.sites, *drawing.weights]):
        return None
    sites, weights = np.array(drawing.sites), np.array(drawing.weights)
    pairs = np.array(drawing.bonds, int).reshape(-1, 2)
    lattice = (await context.sweep()).lattice
    figure = bond_figure(lattice, sites, pairs, weights)
    return w.graph(figure, captioned(lattice, "Weights on the lattice"))


def _ladder(context: Context, job: Job, found: Summary) -> Node:
    rows = [
        [
            html.Code(rung.text, className="clamp", title=rung.text),
            measured(rung.auc_shots, rung.auc_shots_error),
            w.badge("chosen", "done")
            if rung.chosen
            else w.button(context, use_rung, "Use", f"{job.id}:{i}", "subtle"),
        ]
        for i, rung in enumerate(found.ladder)
    ]
    if len(rows) < 2:
        return None
    about = (
        "From one term to many. The chosen one is the shortest whose validation loss is within one "
        "error of the best."
    )
    graph = w.graph(ladder_figure(found.ladder), "Score against size")
    return w.section("Ladder", graph, w.table(["Formula", "AUC per shot", ""], rows), about=about)


@viewing
async def show_region(context: Context, job: str, _: Fields) -> Outcome:
    order, points = (await context.job(job)).order, (await context.sweep()).points
    return await reveal(context, Selection.of(points, order["inside"], order["outside"]))


@action
async def use_rung(context: Context, name: str, _: Fields) -> Outcome:
    job, rung = name.split(":")
    ladder = (await context.facts(job, FormulaFacts)).ladder
    return await edit(context, job, {"text": ladder[int(rung)].text})


async def _usable(context: Context) -> list[Job]:
    found = await context.jobs(*orders.MAKE_FORMULAS)
    return [job for job in found if job.name.isidentifier() and current.map_keys(job)]


@action
async def ask_edit(context: Context, job: str, _: Fields) -> Outcome:
    form = Form(context, edit, job)
    about = "Numbers, + − * /, brackets, the terms below, and other formulas by name: f1 - 2 f2."
    typed = form.lines("text", "Formula", (await context.facts(job, FormulaFacts)).text, about)
    known = {other.name: other.brief(FormulaBrief).text for other in await _usable(context)}
    words = await vocabulary(context, known)
    return Outcome(dialog=("Edit or combine formulas", form("Map it", typed, words)))


async def vocabulary(context: Context, formulas: Mapping[str, str] | None = None) -> Node:
    """What can be typed on this data, after the names of some formulas."""
    sweep = await context.sweep()
    terms = await context.kept(("words", sweep.id), lambda: context.api.vocabulary(sweep.id))
    rows = [[html.Code(name), meaning] for name, meaning in {**(formulas or {}), **terms}.items()]
    strings = any(c.kind == "pauli" for c in sweep.info.channels) and w.note(PAULI_SUMS)
    table = w.table(["Name", "Meaning"], rows)
    return html.Details(
        w.present([html.Summary("What can be typed"), strings, table]), className="words"
    )


@action
async def edit(context: Context, job: str, fields: Fields) -> Outcome:
    words, source = re.findall(r"[^\W\d]\w*", fields["text"]), await context.job(job)
    named = {other.name: other.id for other in await _usable(context) if other.name in words}
    order = orders.Edit(
        dataset=source.dataset,
        text=fields["text"],
        formulas={"f": job} | named,
        inside=source.order.get("inside"),
        outside=source.order.get("outside"),
    )
    return await start(context, order)


@action
async def ask_apply(context: Context, job: str, _: Fields) -> Outcome:
    ready = [data for data in await context.api.datasets(100) if data.state == "done"]
    names = {data.id: records.title(data) for data in ready if data.id != context.get("data")}
    if not names:
        raise PhasescopeError("There is no other data set to apply it to.")
    form = Form(context, apply, job)
    about = "A formula of pooled terms works on a lattice of another size too."
    choice = form.select("dataset", "Data set", names, next(iter(names)), about)
    return Outcome(dialog=("Apply the formula", form("Apply", choice)))


@action
async def apply(context: Context, job: str, fields: Fields) -> Outcome:
    name = f"{records.title(await context.job(job))}_applied"[:200]
    made = await records.start(
        context, orders.Apply(dataset=fields["dataset"], name=name, formula=job)
    )
    return Outcome(address(data=made.dataset, formula=made.id, layer=made.id, tab="formula"))

"""Analyses that need no model: PCA, hidden gauges, typed observables and bubbles."""

from dataclasses import dataclass

from dash import html

from phasescope_server import orders, schemas
from phasescope_server.facts import GaugeFacts
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, address, change
from phasescope_ui.context import Context
from phasescope_ui.forms import Form, parse
from phasescope_ui.pages import records
from phasescope_ui.panels import Node, Panel
from phasescope_ui.workspace import current, formula, pictures

_ONLY_FOR = {"part": "angle", "basis": "pauli"}


@dataclass(frozen=True)
class Tool:
    label: str
    order: type[orders.Pca | orders.FindGauge | orders.Measure | orders.Bubbles]
    verb: str
    about: str
    channels: tuple[str, ...]
    """The kinds of measurement that it can take."""
    fields: tuple[str, ...] = ()

    async def draw(self, context: Context) -> Node:
        kind, sweep = self.order.model_fields["kind"].default, await context.sweep()
        job, later = await current.attempts(context, kind)
        measured = sweep.info.channels[0].kind
        names = [name for name in self.fields if _ONLY_FOR.get(name, measured) == measured]
        form = Form(context, analyse, kind)
        newest = later or job
        last = (await context.job(newest.id)).order if newest else None
        fields = form.settings(self.order, names, last, without=self.order.model_fields)
        words = kind == "measure" and context.member and await formula.vocabulary(context)
        look = "default" if job else "filled"
        content = [w.note(self.about), form(self.verb, fields, words, look=look)]
        content.append(later and records.status(context, later))
        if job is None:
            return [*content, not later and w.unshared(context, "such result")]
        found = await context.result(job.id)
        verdict = kind == "gauge" and html.P(
            (await context.facts(job.id, GaugeFacts)).verdict, className="finding"
        )
        gauge = kind == "gauge" and w.box(
            "row",
            w.button(context, remove_gauge, "Remove the gauge", job.id, "filled"),
            w.download(context, "Gauge (CSV)", f"/jobs/{job.id}/gauge.csv"),
        )
        return [
            *content,
            verdict,
            gauge,
            *pictures.result(sweep, found, "Components" if kind == "pca" else ""),
        ]


ANALYSES = {
    "pca": Tool(
        "PCA",
        orders.Pca,
        "Run PCA",
        "Principal components are the patterns along which the shots vary most.",
        ("levels", "real", "angle", "pauli"),
        ("components", "part"),
    ),
    "gauge": Tool(
        "Gauge",
        orders.FindGauge,
        "Look for a gauge",
        "A gauge is a fixed flip or rotation of each site that hides a plain ferromagnet.",
        ("levels", "angle"),
    ),
    "measure": Tool(
        "Measure",
        orders.Measure,
        "Map it",
        "Map any observable: numbers, parameters' names and the terms below.",
        ("levels", "real", "angle", "pauli"),
        ("observable", "method"),
    ),
    "bubbles": Tool(
        "Bubbles",
        orders.Bubbles,
        "Count bubbles",
        "A bubble is a run of aligned spins. Their sizes at the selected points, or else at the "
        "clicked one, are fitted with a power law and an exponential.",
        ("levels", "pauli"),
        ("basis",),
    ),
}


def parts(info: schemas.Dataset) -> dict[str, tuple[str, Panel]]:
    kind = info.channels[0].kind
    return {key: (tool.label, tool.draw) for key, tool in ANALYSES.items() if kind in tool.channels}


@action
async def analyse(context: Context, kind: str, fields: Fields) -> Outcome:
    points = (await current.selection(context)).inside or [await current.point(context) or 0]
    given = {**fields, "dataset": context.get("data"), "points": points}
    job = await records.start(context, parse(ANALYSES[kind].order, given))
    # The mean of a projection vanishes where order changes sign from shot to shot.
    return Outcome(change(layer=f"{job.id}:abs_pc1" if kind == "pca" else job.id))


@action
async def remove_gauge(context: Context, gauge: str, _: Fields) -> Outcome:
    data = await context.job(context.get("data"))
    name = f"{records.title(data)[:180]}, gauge removed"
    job = await records.start(context, orders.RemoveGauge(dataset=data.id, gauge=gauge, name=name))
    return Outcome(address(data=job.id))

"""What each kind of job does: open its inputs, call the science, and say what to keep.

The science is imported where it is used, so that a worker loads only what its queue needs.
"""

from dataclasses import dataclass, replace
from functools import singledispatch
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from phasescope import symbolic, systems
from phasescope.data import Dataset
from phasescope.phases.diagram import PhaseDiagram
from phasescope.progress import Progress
from phasescope.vae.run import Run
from phasescope_server import orders, reading
from phasescope_server.briefs import RunBrief
from phasescope_server.declaration import Named, OnDataset, OnRun
from phasescope_server.facts import CardsFacts, RunFacts, SeedsFacts
from phasescope_server.points import masks
from phasescope_server.storage import diagrams, results
from phasescope_server.storage.results import Outcome
from phasescope_server.storage.store import Store
from phasescope_worker import exhibits

if TYPE_CHECKING:
    from phasescope.symbolic.formula import Formula


@dataclass(frozen=True)
class Task:
    store: Store
    work: Path
    """A folder that outlives an interrupted attempt."""
    progress: Progress

    def object(self, job: str) -> Path:
        return results.object_of(self.store.results / job)

    def dataset(self, order: OnDataset) -> Dataset:
        return Dataset.open(self.object(order.dataset))

    def diagram(self, order: OnDataset) -> PhaseDiagram | None:
        """None leaves the science to find the phases itself."""
        return diagrams.of_dataset(self.store, order.dataset)

    def run(self, order: OnRun) -> Run:
        return Run.open(self.object(order.run), self.dataset(order))

    def formula(self, job: str) -> "Formula":
        return results.open_formula(self.store.results / job)


@singledispatch
def perform(order: Named, task: Task) -> Outcome:
    raise TypeError(f"No worker knows {type(order).__name__}.")


@perform.register
def _read(order: orders.Read, task: Task) -> Outcome:
    return reading.read_upload(task.store.settings.home, order, task.progress)


@perform.register
def _simulate(order: orders.Simulate, task: Task) -> Outcome:
    made = systems.simulation(order.system, order.settings, progress=task.progress)
    return replace(Outcome.of_dataset(made.data), layers=made.layers)


@perform.register
def _sample(order: orders.Sample, task: Task) -> Outcome:
    decoder = task.run(order).instrument()
    shots = decoder.sample(order.points, order.z, order.shots, order.seed, task.progress)
    return Outcome.of_dataset(shots)


@perform.register
def _remove_gauge(order: orders.RemoveGauge, task: Task) -> Outcome:
    from phasescope.analysis.gauge import Gauge

    return Outcome.of_dataset(Gauge.open(task.object(order.gauge)).remove(task.dataset(order)))


@perform.register
def _look(order: orders.Look, task: Task) -> Outcome:
    from phasescope.analysis.look import first_look

    data = task.dataset(order)
    return Outcome(data, first_look(data))


@perform.register
def _find_phases(order: orders.FindPhases, task: Task) -> Outcome:
    from phasescope.phases.finding import find_phases

    data = task.dataset(order)
    diagram = find_phases(data, progress=task.progress)
    names = diagrams.inherited_names(task.store, order.dataset, [p.name for p in diagram.phases])
    return exhibits.of_diagram(data, diagram, names)


@perform.register
def _train(order: orders.Train, task: Task) -> Outcome:
    from phasescope.training import train

    data, checkpoint = task.dataset(order), task.work / "checkpoint.safetensors"
    run = train(
        data,
        order.settings,
        progress=task.progress,
        checkpoint=checkpoint,
        diagram=task.diagram(order),
    )
    facts = RunFacts(
        history=dict(run.history),
        settings=run.plan.model_dump(),
        active=run.active.tolist(),
        unexplained=np.flatnonzero(run.unexplained).tolist(),
    )
    return Outcome(data, run.layers, RunBrief(**run.summary()), facts, store=run.store)


@perform.register
def _cards(order: orders.Cards, task: Task) -> Outcome:
    from phasescope.phases.regimes.cards import discover

    run = task.run(order)
    cards = discover(run, diagram=task.diagram(order), progress=task.progress)
    return Outcome(run.data, facts=CardsFacts(cards=cards))


@perform.register
def _seeds(order: orders.Seeds, task: Task) -> Outcome:
    from phasescope.phases.regimes.stability import stability

    run = task.run(order)
    found = stability(run, order.count, progress=task.progress)
    return Outcome(run.data, [found.layer], facts=SeedsFacts(boundaries=found.boundaries))


@perform.register
def _check(order: orders.Check, task: Task) -> Outcome:
    run = task.run(order)
    pairs = run.instrument().check(order.observables, task.progress)
    return Outcome(run.data, [layer for pair in pairs for layer in pair])


@perform.register
def _fit(order: orders.Fit, task: Task) -> Outcome:
    from phasescope.phases.api import explain

    data = task.dataset(order)
    run = Run.open(task.object(order.run), data) if order.run else None
    inside, outside = masks(data, order.inside, order.outside)
    formula = explain(
        data,
        inside,
        outside,
        run=run,
        settings=order.settings,
        diagram=task.diagram(order),
        progress=task.progress,
    )
    return exhibits.of_formula(data, formula)


@perform.register
def _edit(order: orders.Edit, task: Task) -> Outcome:
    data = task.dataset(order)
    formulas = {name: task.formula(job) for name, job in order.formulas.items()}
    region = masks(data, order.inside, order.outside) if order.inside else ()
    return exhibits.of_formula(data, symbolic.evaluate(order.text, data, formulas, *region))


@perform.register
def _apply(order: orders.Apply, task: Task) -> Outcome:
    data = task.dataset(order)
    return exhibits.of_formula(data, task.formula(order.formula).on(data, task.progress))


@perform.register
def _pca(order: orders.Pca, task: Task) -> Outcome:
    from phasescope.analysis.pca import pca

    data = task.dataset(order)
    return exhibits.of_pca(data, pca(data, order.part, order.components, progress=task.progress))


@perform.register
def _find_gauge(order: orders.FindGauge, task: Task) -> Outcome:
    from phasescope.analysis.gauge import find_gauge

    data = task.dataset(order)
    gauge = find_gauge(data, progress=task.progress)
    found = exhibits.of_gauge(data, gauge)
    # Only for our own simulations is the Hamiltonian known.
    if data.simulated and data.names == ["T"]:
        return replace(found, layers=[*found.layers, *systems.thermodynamics(data, gauge.gauge)])
    return found


@perform.register
def _measure(order: orders.Measure, task: Task) -> Outcome:
    from phasescope.observables.measuring import measure

    data = task.dataset(order)
    return Outcome(data, [measure(data, order.observable, order.method)])


@perform.register
def _bubbles(order: orders.Bubbles, task: Task) -> Outcome:
    from phasescope.analysis.bubbles import bubbles

    data = task.dataset(order)
    return exhibits.of_bubbles(data, bubbles(data, order.basis), order.points)

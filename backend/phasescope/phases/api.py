"""What users call: the phase diagram, and a region's classifier with its order parameter."""

from dataclasses import replace
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.errors import PhasescopeError
from phasescope.option_types import with_fields
from phasescope.phases import finding
from phasescope.phases.diagram import Phase, PhaseDiagram
from phasescope.phases.region_order import order_of
from phasescope.progress import Progress, reporting, within
from phasescope.symbolic.api import check, find
from phasescope.symbolic.contrast import Contrast
from phasescope.symbolic.formula import Formula
from phasescope.symbolic.settings import FitSettings, Objective
from phasescope.symbolic.summary import Summary
from phasescope.vae.run import Run

Described = TypeVar("Described", bound=Summary)

_DIAGRAMS = WeakKeyDictionary[Dataset, PhaseDiagram]()
"""Training, cards and suggestions all start from a data set's phases."""


def find_phases(
    data: Dataset, run: Run | None = None, *, progress: Progress | None = None
) -> PhaseDiagram:
    """The phases of a sweep, their order parameters, and the boundaries between them.

    It needs no training and no seed. A phase is a region with one set of long-range orders, or one
    that a collective transition bounds; a sweep may have only one.

    Args:
        data: shots of any kind, at any number of θ points.
        run: a training on these shots. It changes no phase, and adds the maps of its latents, its
            regimes and what it sees beyond the named observables.
        progress: called as the search goes on.

    Example:
        >>> diagram = find_phases(data)
        >>> print(diagram.summary)
        >>> diagram.maps().to_csv("maps.csv")
    """
    if run is not None and run.data is not data and run.data.checksum != data.checksum:
        raise PhasescopeError("The run was trained on other shots.")
    if data not in _DIAGRAMS:
        with reporting(progress) as report:
            _DIAGRAMS[data] = finding.find_phases(data, report)
    diagram = _DIAGRAMS[data]
    if run is None:
        return diagram
    notes = [f"{layer.title}." for layer in run.layers[: len(run.active)]]
    if found := int(run.unexplained.sum()):
        notes.append(f"At {found:,} points the model sees something that none of this explains.")
    return replace(diagram, extras=(*diagram.extras, *run.layers), notes=(*diagram.notes, *notes))


def explain(
    data: Dataset,
    inside: Array,
    outside: Array | None = None,
    objective: Objective | None = None,
    run: Run | None = None,
    *,
    settings: FitSettings | None = None,
    diagram: PhaseDiagram | None = None,
    progress: Progress | None = None,
    **fields: Any,
) -> Formula:
    """The short formula that best tells a region of θ from the rest, and the region's order.

    Args:
        data: the shots.
        inside: a boolean for each row of `data.theta`.
        outside: likewise; by default all other points.
        objective: `sr1` classifies shots. `sr2` and `sr3` follow the gradients of `run`.
        run: a training on these shots.
        diagram: the phases of these shots, if they are at hand.
        fields: the other fields of `FitSettings`.

    Returns:
        The classifier f, which is positive inside. Its `order` is the one observable that is
        present inside and vanishes outside, if there is one.

    Example:
        >>> formula = explain(data, inside=find_phases(data).labels == 2)
        >>> print(formula.text, formula.order)
    """
    if objective:
        fields["objective"] = objective
    settings = with_fields(FitSettings, settings, fields)
    check(data, inside, outside, settings, run)
    contrast = Contrast.of(data, inside, outside)
    with reporting(progress) as report:
        found = find(data, inside, outside, settings, run, within(report, 0, 0.8))
        formula = Formula.of(*found, data, within(report, 0.8, 0.9))
        diagram = diagram or find_phases(data, progress=within(report, 0.9, 1))
    phase = order_of(diagram, contrast.inside, contrast.outside)
    if phase is None or phase.layer is None:
        return formula
    about = f"{phase.order}: present inside the region, and vanishing outside it."
    layer = replace(phase.layer, key="order", title="Order parameter", about=about)
    return with_order(formula, phase).model_copy(update={"order_layer": layer})


def with_order(summary: Described, phase: Phase | None) -> Described:
    if phase is None:
        return summary
    return summary.model_copy(update={"order": phase.order, "order_latex": phase.latex})

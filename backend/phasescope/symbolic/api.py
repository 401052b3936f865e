"""From a region to an order parameter, with its evidence."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from phasescope.arrays import Array
from phasescope.choosing import with_fields
from phasescope.data import Dataset
from phasescope.errors import PhasescopeError
from phasescope.progress import Progress, Update, reporting, silent, within
from phasescope.symbolic import library
from phasescope.symbolic.evidence import choose, describe, judge
from phasescope.symbolic.formula import Formula
from phasescope.symbolic.genetic import genetic_search
from phasescope.symbolic.grammar import parse
from phasescope.symbolic.model import Model
from phasescope.symbolic.objectives import boundary
from phasescope.symbolic.sampling import Contrast
from phasescope.symbolic.search import Candidate, Ladder, sparse_search
from phasescope.symbolic.settings import MOST_SITES, FitSettings, Objective
from phasescope.symbolic.summary import Summary
from phasescope.symbolic.variables import variables_of

if TYPE_CHECKING:
    from phasescope.vae.run import Run

_FAINT = 12
"""Standard errors. A smaller difference is searched for again, on four times the shots."""


def explain(
    data: Dataset,
    inside: Array,
    outside: Array | None = None,
    objective: Objective | None = None,
    run: "Run | None" = None,
    *,
    settings: FitSettings | None = None,
    progress: Progress | None = None,
    **fields: Any,
) -> Formula:
    """A short formula that is positive on the points `inside` and negative on those `outside`.

    Both are masks over `data.theta`; `outside` defaults to all other points. Keywords are the
    fields of `FitSettings`. The objectives sr2 and sr3 need a `run` on the same data.
    """
    settings = with_fields(
        FitSettings, settings, fields | ({"objective": objective} if objective else {})
    )
    check(data, inside, outside, settings, run)
    contrast = Contrast.of(data, inside, outside, settings.seed)
    with reporting(progress) as report:
        summary, model, rungs = find(contrast, settings, run, within(report, 0, 0.85))
        return Formula.of(summary, model, rungs, data, within(report, 0.85, 1))


def find(
    contrast: Contrast,
    settings: FitSettings,
    run: "Run | None" = None,
    progress: Progress = silent,
    effort: float = 1,
) -> tuple[Summary, Model, Sequence[Model]]:
    """What `explain` says, without the map: the summary, the chosen model and the ladder's."""
    if settings.genetic:
        ladder = genetic_search(contrast, settings, run, within(progress, 0, 0.9))
    else:
        ladder = sparse_search(contrast, settings, run, within(progress, 0, 0.4), effort)
    chosen, clarity = choose(ladder, contrast, effort)
    if clarity < _FAINT and settings.l1 and not settings.genetic and ladder.thinned:
        ladder = sparse_search(contrast, settings, run, within(progress, 0.4, 0.9), 4 * effort)
        chosen, clarity = choose(ladder, contrast, 4 * effort)
    progress(Update(0.9, "Scoring on held-out shots"))
    summary, model = judge(ladder, chosen, contrast, effort, promising=clarity > 0)
    rungs = [candidate.model for candidate in ladder.candidates]
    return summary.model_copy(update={"settings": settings}), model, rungs


def evaluate(
    text: str,
    data: Dataset,
    formulas: Mapping[str, Formula] | None = None,
    inside: Array | None = None,
    outside: Array | None = None,
    *,
    progress: Progress | None = None,
) -> Formula:
    """A typed formula, such as `f1 - 2 <n_i n_j>_{nn,bulk}`, scored too if a region is given.

    It may use the terms of `vocabulary(data)`, the names of `formulas`, and their terms.
    """
    model = parse(text, data, formulas or {})
    candidate = Candidate(model, len(model.terms))
    if inside is None:
        summary = describe(candidate, data, "This formula was typed. Select a region to score it.")
    else:
        summary = judge(Ladder([candidate]), 0, Contrast.of(data, inside, outside), typed=True)[0]
    with reporting(progress) as report:
        formula = Formula.of(summary, model, [], data, report)
    if np.isnan(formula.layer.values).all():
        raise PhasescopeError("This formula is undefined, or not measurable, at every point.")
    return formula


def check(
    data: Dataset, inside: Array, outside: Array | None, settings: FitSettings, run: "Run | None"
) -> None:
    """Refuse at once what cannot work."""
    contrast = Contrast.of(data, inside, outside)
    if any(site >= data.sites for site in settings.sites):
        raise PhasescopeError(f"The sites are numbered from 0 to {data.sites - 1}.")
    if "pairs" in settings.terms and set(settings.terms) != {"pairs"}:
        raise PhasescopeError("Every pair on its own cannot be mixed with pooled terms.")
    if "pairs" in settings.terms or settings.genetic == "distance":
        library.require_few_pairs(variables_of(data), len(set(settings.sites)) or data.sites)
    if settings.genetic == "distance" and (len(data.channels) > 1 or settings.sites):
        raise PhasescopeError("g(r) is fitted on all the sites of one channel.")
    if settings.genetic == "sites" and (len(set(settings.sites)) or data.sites) > MOST_SITES:
        raise PhasescopeError(
            f"PySR can search at most {MOST_SITES} raw sites. Pick some, or search pooled terms."
        )
    if settings.genetic and all(name.isalpha() for name in settings.operators):
        raise PhasescopeError("PySR needs at least one of the operators +, -, * and /.")
    if settings.objective == "sr1":
        return
    name = settings.objective
    if settings.genetic in ("pooled", "sites"):
        raise PhasescopeError(f"PySR searches with the logistic loss of sr1, not with {name}.")
    if run is None:
        raise PhasescopeError(f"{name} follows a trained model: give a run, or use sr1.")
    if run.data is not data and not (
        np.array_equal(run.data.held, data.held) and run.data.checksum == data.checksum
    ):
        raise PhasescopeError("The run was trained on other shots, or with others held out.")
    if (settings.latent or 1) > len(run.active):
        raise PhasescopeError(
            f"The run has no active latent z{settings.latent or 1} for {name} to follow. "
            "sr1 needs none."
        )
    if name == "sr2" and run.plan.group != 1:
        raise PhasescopeError("sr2 needs a latent vector per shot: train a run with group 1.")
    if (name == "sr2" or settings.projector == "conditional") and not (
        len(data.channels) == 1 and data.channel().binary
    ):
        raise PhasescopeError(
            "Gradients in the shot need one channel with two levels. Use sr1, or sr3 with the "
            "difference projector."
        )
    boundary(contrast)

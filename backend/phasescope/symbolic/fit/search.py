"""The search for a ladder of formulas, on training shots alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from phasescope.analysis.hidden_terms import hidden_terms
from phasescope.arrays import WORK_CELLS, Array
from phasescope.data import Dataset
from phasescope.errors import PhasescopeError
from phasescope.observables import families
from phasescope.observables.observable import Observable, rounded, values_of
from phasescope.observables.pairs import are_many_pairs
from phasescope.observables.table import TermTable
from phasescope.observables.terms import Term
from phasescope.observables.variables import Variables
from phasescope.progress import Progress, Update, within
from phasescope.symbolic.contrast import Contrast, filled
from phasescope.symbolic.fit import objectives, proposals
from phasescope.symbolic.fit.costs import description_lengths
from phasescope.symbolic.fit.designs import Design, Quadratic, Tabulated
from phasescope.symbolic.fit.ladder import climb, lasso
from phasescope.symbolic.fit.solver import EMPTY, Fit, Problem
from phasescope.symbolic.settings import FitSettings
from phasescope.vae.run import Run

_ROWS = 24_000
"""That a search looks at with an effort of 1; fewer if the terms are many."""
_PROPOSERS = (
    ("structure", proposals.peaks, 2_000),
    ("structure", proposals.patterns, 10_000),
    ("symmetry", proposals.far_pairs, 5_000),
)
"""For a family of terms, who proposes some, and from how many rows."""
_MOST_FOR_NEWTON = 1000


@dataclass(frozen=True, eq=False)
class Candidate:
    model: Observable
    size: int
    converged: bool = True
    errors: Sequence[float] | None = None
    frequencies: Mapping[Term, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Ladder:
    candidates: Sequence[Candidate]
    followed: str | None = None
    """The run and the map that gave the gradients."""
    thinned: bool = False
    """Whether many training shots were not looked at."""
    searched: int = 0
    """The terms that there were to choose from."""
    scope: str = ""
    """What they were, in words."""
    group: int = 1
    """Shots that were averaged before they were classified."""


def sparse_search(
    contrast: Contrast,
    settings: FitSettings,
    run: Run | None,
    progress: Progress,
    effort: float,
    terms: Sequence[Term] = (),
) -> Ladder:
    """Sums of `terms`, or of the settings' own. `effort` scales the shots that are looked at."""
    progress(Update(0, "Computing terms"))
    terms = terms or terms_for(contrast, settings, effort)
    problem = pose(terms, contrast, settings, run, effort)
    progress = within(progress, 0.3, 1)
    if settings.l1 and "pairs" in settings.terms:
        fits = lasso(problem, settings.max_terms or 256, progress)
    elif settings.l1:
        nats = description_lengths(terms, contrast.data.sites)
        fits = climb(problem, nats, settings.max_terms or 10, settings.seed, progress)
    elif len(terms) <= _MOST_FOR_NEWTON:
        fits = [problem.newton(EMPTY.on(np.flatnonzero(problem.design.gain)))]
    else:
        fits = [problem.quasi_newton(progress)]
    scales = _scales(fits, terms, problem, contrast, settings)
    found = [
        _candidate(fit, terms, problem, *scale) for fit, scale in zip(fits, scales, strict=True)
    ]
    trained = contrast.data.shots("train")[contrast.inside | contrast.outside].sum()
    thinned = bool(problem.task.shots.weights.sum() < trained / 2)
    found = found or [Candidate(Observable(), 0)]
    return Ladder(
        found, problem.task.followed, thinned, len(terms), settings.scope, problem.task.group
    )


def weigh(
    terms: Sequence[Term], contrast: Contrast, settings: FitSettings, run: Run | None
) -> Candidate:
    """The best weights of these very terms."""
    problem = pose(terms, contrast, settings, run, 1)
    fit = problem.newton(EMPTY.on(np.flatnonzero(problem.design.gain)))
    (scale,) = _scales([fit], terms, problem, contrast, settings)
    return _candidate(fit, terms, problem, *scale)


def terms_for(contrast: Contrast, settings: FitSettings, effort: float) -> list[Term]:
    data = contrast.data
    variables, sites = Variables.of(data, settings.coding), sorted(set(settings.sites))
    if "pairs" in settings.terms:
        terms = list(families.every_pair(variables, sites or range(data.sites)))
    elif sites:
        terms = list(families.among(variables, sites, settings.order, settings.symmetric))
    else:
        terms = families.candidates(variables, settings.terms, settings.order)
        for family, propose, rows in _PROPOSERS:
            if family in settings.terms and settings.order > 1 and data.sites > 1:
                shots = contrast.shots(
                    "fit", int(effort * max(rows * min(100 / data.sites, 1), 100))
                )
                for spin in variables.spins():
                    terms += propose(spin, shots, contrast.balanced(shots))
        terms += _hidden(data, settings)
    terms = list(dict.fromkeys(terms))
    if not terms:
        raise PhasescopeError("These settings leave no term on this lattice. Allow more kinds.")
    return terms


def _hidden(data: Dataset, settings: FitSettings) -> list[Term]:
    """The data's constraints and its orders of bonds and strings, which are all of many sites."""
    if settings.order < 3:
        return []
    hidden, terms = hidden_terms(data), []
    if "distance" in settings.terms:
        # Products of three sites are searched anyway.
        terms += [t for one in hidden.constraints for t in one.terms if len(t.variables) > 3]
    if "structure" in settings.terms:
        # Patterns with no period have a proposer of their own, which knows the region.
        terms += [term for term in hidden.orders if term.field and term.field.kind != "gauged"]
    return terms


def pose(
    terms: Sequence[Term],
    contrast: Contrast,
    settings: FitSettings,
    run: Run | None,
    effort: float,
) -> Problem:
    table, group = None, 1
    if are_many_pairs(terms):
        rows = 60 * WORK_CELLS // len(terms)
    else:
        table = TermTable(terms, contrast.data.lattice)
        rows = 10 * WORK_CELLS // max(table.cost, 4 * len(terms))
        group = settings.group or _group(table, contrast)
    # Groups are few, and so cheap to fit.
    most = int(effort * np.clip(rows, 600, _ROWS * min(group, 4)))
    constant = settings.constant and settings.objective == "sr1"
    if run is None or settings.objective == "sr1":
        task = objectives.classification(contrast, group, most)
    else:
        task = objectives.alignment(contrast, settings, run, most)
    design: Design = Tabulated(table, task, constant) if table else Quadratic(terms, task, constant)
    return Problem(design, task, constant)


def _group(table: TermTable, contrast: Contrast) -> int:
    """The shots that measure every term as often as one complete shot would.

    One shot of a classical shadow measures a string of three Paulis once in 27 places, and that
    noise says nothing of the state.
    """
    shares = table.shares(contrast.shots("fit", 256, single=True)).mean(axis=1)
    rarest = shares[shares > 0].min(initial=1)
    shots = min(
        contrast.data.shots("train")[side].sum() for side in (contrast.inside, contrast.outside)
    )
    return int(np.clip(shots // 100, 1, 1 / rarest)) if rarest < 0.25 else 1


def _scales(
    fits: Sequence[Fit],
    terms: Sequence[Term],
    problem: Problem,
    contrast: Contrast,
    settings: FitSettings,
) -> list[tuple[float, float]]:
    """A factor and a constant for each fit.

    Gradients fix neither, so f is made to average +1 inside and −1 outside.
    """
    if settings.objective == "sr1":
        return [(1.0, 0.0)] * len(fits)
    shots = contrast.shots("fit", len(problem.task.shots))
    signed = contrast.balanced(shots)
    models = [_candidate(fit, terms, problem, errors=False).model for fit in fits]
    scales = []
    for values in map(filled, values_of(models, shots)):
        factor = 1 / (float(signed @ values) or 1)
        scales.append((factor, -factor * (np.abs(signed) @ values) * settings.constant))
    return scales


def _candidate(
    fit: Fit,
    terms: Sequence[Term],
    problem: Problem,
    factor: float = 1,
    shift: float = 0,
    errors: bool = True,
) -> Candidate:
    """In the terms' own units, with those first that do most to separate the regions."""
    design = problem.design
    gains = design.gain[fit.terms] * factor
    weights: Array = np.array([rounded(weight) for weight in fit.weights[1:] * gains])
    constant = round(float(fit.weights[0] + shift - weights @ design.mean[fit.terms]), 2)
    order = np.argsort(problem.slopes(EMPTY)[fit.terms] * fit.weights[1:], kind="stable")
    order = order[weights[order] != 0]
    model = Observable(
        tuple(terms[index] for index in fit.terms[order]),
        tuple(weights[order].tolist()),
        constant,
    )
    known = errors and len(fit.terms) <= _MOST_FOR_NEWTON
    spread = [rounded(e) for e in (problem.errors(fit) * np.abs(gains))[order]] if known else None
    frequencies = {terms[index]: share for index, share in fit.frequencies.items()}
    return Candidate(model, len(order), fit.converged, spread, frequencies)

"""The search for a ladder of formulas, on training shots alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.progress import Progress, Update, within
from phasescope.symbolic import library, objectives, scouting
from phasescope.symbolic.designs import Design, Quadratic, Tabulated
from phasescope.symbolic.ladder import climb, lasso, pruned
from phasescope.symbolic.model import Model, rounded, values_of
from phasescope.symbolic.pairs import are_many_pairs
from phasescope.symbolic.sampling import Contrast
from phasescope.symbolic.scores import filled
from phasescope.symbolic.settings import FitSettings
from phasescope.symbolic.solver import EMPTY, Fit, Problem
from phasescope.symbolic.table import Table
from phasescope.symbolic.terms import Term
from phasescope.symbolic.variables import mixes_bases, variables_of

if TYPE_CHECKING:
    from phasescope.vae.run import Run

# What one search may spend at an effort of 1.
_ROWS = 24_000
_PRODUCTS = 4e7
_TABLE_CELLS = 1e7
_PAIR_OPERATIONS = 5e8

# For a family of terms, who proposes some, and from how many site values.
_SCOUTS = (
    ("structure", scouting.peaks, 2e5),
    ("structure", scouting.patterns, 1e6),
    ("symmetry", scouting.far_pairs, 5e5),
)

_MOST_FOR_NEWTON = 1000
_MOST_PRUNED = 16


@dataclass(frozen=True, eq=False)
class Candidate:
    model: Model
    size: int
    converged: bool = True
    errors: Sequence[float] | None = None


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


def sparse_search(
    contrast: Contrast,
    settings: FitSettings,
    run: "Run | None",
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
        shadows, most = mixes_bases(contrast.data), settings.max_terms or 10
        fits = climb(problem, np.array([library.cost(t, shadows) for t in terms]), most, progress)
        # The best single string of shadows is not given up for others that are measured oftener.
        fits = pruned(problem, fits, keep_first=shadows) if most <= _MOST_PRUNED else fits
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
    found = found or [Candidate(Model(), 0)]
    return Ladder(found, problem.task.followed, thinned, len(terms), settings.scope)


def weigh(
    terms: Sequence[Term], contrast: Contrast, settings: FitSettings, run: "Run | None"
) -> Candidate:
    """The best weights of these very terms."""
    problem = pose(terms, contrast, settings, run, 1)
    fit = problem.newton(EMPTY.on(np.flatnonzero(problem.design.gain)))
    (scale,) = _scales([fit], terms, problem, contrast, settings)
    return _candidate(fit, terms, problem, *scale)


def terms_for(contrast: Contrast, settings: FitSettings, effort: float) -> list[Term]:
    data = contrast.data
    variables = variables_of(data, settings.coding)
    terms = library.candidates(data, variables, settings)
    scouts = [scout for scout in _SCOUTS if scout[0] in settings.terms]
    if settings.order > 1 and data.sites > 1 and not settings.sites:
        for _, scout, cells in scouts:
            rows = int(np.clip(effort * cells / data.sites, 100, effort * cells / 100))
            shots = contrast.shots("fit", rows)
            terms += scout(variables, shots, contrast.balanced(shots))
    terms = list(dict.fromkeys(terms))
    if not terms:
        raise PhasescopeError("These settings leave no term on this lattice. Allow more kinds.")
    return terms


def pose(
    terms: Sequence[Term],
    contrast: Contrast,
    settings: FitSettings,
    run: "Run | None",
    effort: float,
) -> Problem:
    data, table = contrast.data, None
    if are_many_pairs(terms):
        rows = _PAIR_OPERATIONS / (2 * len(terms))
        settings = settings.model_copy(update={"group": 1})
    else:
        table = Table(terms, data.lattice)
        rows = min(_PRODUCTS / table.cost, _TABLE_CELLS / len(terms))
    # One shot of a shadow says little, and they are fitted in groups, which is cheap.
    limit = _ROWS * (4 if mixes_bases(data) else 1)
    most = int(effort * np.clip(rows, 600, limit))
    constant = settings.constant and settings.objective == "sr1"
    if run is None or settings.objective == "sr1":
        task = objectives.classification(contrast, settings, most)
    else:
        task = objectives.alignment(contrast, settings, run, most)
    design: Design = Tabulated(table, task, constant) if table else Quadratic(terms, task, constant)
    return Problem(design, task, constant)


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
    model = Model(
        tuple(terms[index] for index in fit.terms[order]),
        tuple(weights[order].tolist()),
        constant,
    )
    known = errors and len(fit.terms) <= _MOST_FOR_NEWTON
    spread = [rounded(e) for e in (problem.errors(fit) * np.abs(gains))[order]] if known else None
    return Candidate(model, len(order), fit.converged, spread)

"""What the held-out shots say of a formula, in figures and in words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phasescope.data import Dataset
from phasescope.observables.observable import Observable, rounded, values_of
from phasescope.observables.pools import geometry_of
from phasescope.observables.table import Shots, TermTable
from phasescope.symbolic.contrast import Contrast, filled
from phasescope.symbolic.evidence.scores import score
from phasescope.symbolic.evidence.significance import LEVEL, shuffle
from phasescope.symbolic.fit.search import Candidate, Ladder
from phasescope.symbolic.summary import Rung, Summary, WeightedTerm

_SCORED_ROWS = 250_000
_SLOPE_ROWS = 1000


def judge(
    ladder: Ladder,
    chosen: int,
    contrast: Contrast,
    effort: float = 1,
    typed: bool = False,
) -> tuple[Summary, Observable]:
    """The summary, and the model on offer: an empty one if a search found only noise."""
    data, candidate = contrast.data, ladder.candidates[chosen]
    shots = contrast.shots("score", contrast.rows(effort * _SCORED_ROWS))
    values = values_of([c.model for c in ladder.candidates], shots)
    scores = [score(own, shots, contrast.inside) for own in values]
    fitted = 0 if typed else len(candidate.model.terms) * np.log(ladder.searched + 1)
    control = shuffle(values[chosen], shots, contrast, fitted)
    significant = control.p_value <= LEVEL
    own = scores[chosen]
    figures = (
        f"On held-out shots the AUC is {own.auc_points:.3f} per point and {own.auc_shots:.3f} per "
        f"shot (p {'≤' if control.p_value <= 0.001 else '='} {control.p_value:.2g} against "
        "shuffled labels, allowing for a region that was drawn on noise)."
    )
    if significant:
        verdict = f"f is larger inside the region by more than shot noise. {figures}"
    elif typed:
        verdict = f"The shots do not show f to be larger inside the region. {figures}"
    elif ladder.followed:
        candidate = Candidate(Observable(), 0, candidate.converged)
        verdict = (
            "No formula that follows this run's gradients was shown to be larger inside the "
            f"region. {figures} The objective sr1 searches without them."
        )
    else:
        candidate = Candidate(Observable(), 0, candidate.converged)
        verdict = (
            f"No order parameter was found. Of {ladder.searched:,} terms ({ladder.scope}), the "
            f"best formula shows no more than shot noise could. {figures} The regions may still "
            "differ in a way that these terms cannot express."
        )
    if not significant and (own.auc_points or 0) > 0.9:
        verdict += (
            " So high an AUC can come about by chance with so few points and shots: select more "
            "points, or hold out more shots."
        )
    if not candidate.converged:
        verdict += " The fit did not converge, so its weights may be off."
    rungs = [
        Rung(
            text="f = " + c.model.written("text"),
            latex="f = " + c.model.written("latex"),
            size=c.size,
            chosen=significant and index == chosen,
            **scores[index].model_dump(),
        )
        for index, c in enumerate(() if typed else ladder.candidates)
    ]
    found = {"significant": significant, "ladder": tuple(rungs), "run": ladder.followed}
    found |= vars(control) | own.model_dump()
    if not (significant or typed):
        found |= {"text": "no order parameter", "latex": ""}
    return describe(candidate, data, verdict).model_copy(update=found), candidate.model


def describe(candidate: Candidate, data: Dataset, verdict: str) -> Summary:
    """The formula in words and symbols, with no scores."""
    model, geometry = candidate.model, geometry_of(data.lattice)
    weights = model.weights if model.tree is None else _slopes(model, data)
    errors: Sequence[float | None] = candidate.errors or [None] * len(weights)
    return Summary(
        text="f = " + model.written("text"),
        latex="f = " + model.written("latex"),
        coding=model.coding(data),
        verdict=verdict,
        terms=tuple(
            WeightedTerm(
                name=term.name,
                latex=term.latex,
                about=term.about(geometry),
                weight=weight,
                error=error,
                frequency=candidate.frequencies.get(term),
            )
            for term, weight, error in zip(model.terms, weights, errors, strict=True)
        ),
        constant=model.constant,
        converged=candidate.converged,
    )


def _slopes(model: Observable, data: Dataset) -> tuple[float, ...]:
    """The mean of ∂f/∂term, over training shots from all of θ."""
    rows = data.rows_of("train")
    rows = rows[:: len(rows) // _SLOPE_ROWS + 1]
    shots = replace(Shots.of(data, rows), batches=np.zeros(len(rows), int))
    columns = TermTable(model.terms, data.lattice)(shots).astype(float)
    steps = 1e-4 * np.eye(len(columns))[:, :, None]
    rises = (
        model.combine(columns + step, shots) - model.combine(columns - step, shots)
        for step in steps
    )
    return tuple(rounded(shots.means(filled(rise))[0] / 2e-4) for rise in rises)

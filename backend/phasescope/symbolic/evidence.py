"""Choosing a rung on training shots, and then what the held-out shots say of it."""

from collections.abc import Sequence

import numpy as np

from phasescope.data import Dataset
from phasescope.symbolic.model import Model, rounded, values_of
from phasescope.symbolic.pools import geometry_of
from phasescope.symbolic.sampling import Contrast
from phasescope.symbolic.scores import filled, score, shortest_as_good
from phasescope.symbolic.search import Candidate, Ladder
from phasescope.symbolic.significance import LEVEL, shuffle
from phasescope.symbolic.summary import Rung, Summary, WeightedTerm
from phasescope.symbolic.table import Shots, Table
from phasescope.symbolic.variables import mixes_bases

# Rows, and site values, that are looked at for an effort of 1.
_CHOOSING = 50_000, 2e6
_SCORING = 250_000, 1e7
_SLOPE_ROWS = 1000
_SHADOW_GROUP = 9


def choose(ladder: Ladder, contrast: Contrast, effort: float) -> tuple[int, float]:
    """The rung, and by how many standard errors it separates shots that it was not fitted on."""
    shots = contrast.shots("choose", _rows(contrast.data, effort, *_CHOOSING))
    values = values_of([candidate.model for candidate in ladder.candidates], shots)
    if mixes_bases(contrast.data):
        # One shot measures so few of the strings that its f is mostly a tie.
        groups = shots.grouped(_SHADOW_GROUP)
        values, shots = groups.means(values), shots.merged(groups)
    chosen = shortest_as_good([score(own, shots, contrast.inside) for own in values])
    signed, own = contrast.balanced(shots), filled(values[chosen])
    times = contrast.data.correlation.times[shots.batches]
    noise = np.sqrt(np.sum((signed * (own - np.abs(signed) @ own)) ** 2 * times / shots.weights))
    return chosen, float(signed @ own / noise) if noise else 0.0


def judge(
    ladder: Ladder,
    chosen: int,
    contrast: Contrast,
    effort: float = 1,
    typed: bool = False,
) -> tuple[Summary, Model]:
    """The summary, and the model on offer: an empty one if a search found only noise."""
    data, candidate = contrast.data, ladder.candidates[chosen]
    shots = contrast.shots("score", _rows(data, effort, *_SCORING))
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
        candidate = Candidate(Model(), 0, candidate.converged)
        verdict = (
            "No formula that follows this run's gradients was shown to be larger inside the "
            f"region. {figures} The objective sr1 searches without them."
        )
    else:
        candidate = Candidate(Model(), 0, candidate.converged)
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
            text=c.model.written("text"),
            latex=c.model.written("latex"),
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
    variables = dict.fromkeys(variable for term in model.terms for variable in term.variables)
    meanings = list(dict.fromkeys(v.meaning(data.channels[v.channel]) for v in variables))
    if any("⟨" in term.name for term in model.terms):
        meanings.append("⟨ ⟩ is a mean over sites within one shot")
    return Summary(
        text=model.written("text"),
        latex=model.written("latex"),
        coding="; ".join(meanings) + "." * bool(meanings),
        verdict=verdict,
        terms=tuple(
            WeightedTerm(name=t.name, latex=t.latex, about=t.about(geometry), weight=w, error=error)
            for t, w, error in zip(model.terms, weights, errors, strict=True)
        ),
        constant=model.constant,
        converged=candidate.converged,
    )


def _rows(data: Dataset, effort: float, rows: int, cells: float) -> int:
    return int(effort * np.clip(cells / data.sites, 1000, rows))


def _slopes(model: Model, data: Dataset) -> tuple[float, ...]:
    """The mean of ∂f/∂term, over training shots from all of θ."""
    rows = data.rows_of("train")
    rows = rows[:: len(rows) // _SLOPE_ROWS + 1]
    shots = Shots(data, rows, data.weights("train", rows), np.zeros(len(rows), int))
    columns = Table(model.terms, data.lattice)(shots).astype(float)
    steps = 1e-4 * np.eye(len(columns))[:, :, None]
    rises = (model.combine(columns + step) - model.combine(columns - step) for step in steps)
    return tuple(rounded(shots.means(filled(rise))[0] / 2e-4) for rise in rises)

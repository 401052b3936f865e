"""Choosing a rung by its log-loss on training shots that it was not fitted on."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from phasescope.arrays import Array
from phasescope.observables.observable import values_of
from phasescope.symbolic.contrast import Contrast, filled
from phasescope.symbolic.fit.search import Ladder

_ROWS = 50_000


@dataclass(frozen=True)
class Choice:
    rung: int
    clarity: float
    """By how many standard errors it separates the validation shots."""


def choose(ladder: Ladder, contrast: Contrast, effort: float) -> Choice:
    """The shortest rung whose loss is within one error of the lowest.

    That error is the scatter between blocks of shots, which are whole points if there are many.
    """
    shots = contrast.shots("choose", contrast.rows(effort * _ROWS), single=ladder.group > 1)
    values = values_of([candidate.model for candidate in ladder.candidates], shots)
    if ladder.group > 1:
        groups = shots.grouped(ladder.group)
        values, shots = groups.means(values), shots.merged(groups)
    signed = contrast.balanced(shots)
    losses = np.array([_losses(filled(own), signed) for own in values])
    totals = losses.sum(axis=1)
    blocks = contrast.blocks(shots)
    scatter = np.linalg.norm(blocks.residuals(losses[totals.argmin(), None]))
    # Where the regions separate fully nothing scatters, yet the next block could be a coin toss.
    error = np.hypot(scatter, np.log(2) / (2 * np.bincount(blocks.inside).min()))
    rung = int(np.argmax(totals <= totals.min() + error))

    own = filled(values[rung])
    times = contrast.data.correlation.times[shots.batches]
    noise = np.sqrt(np.sum((signed * (own - np.abs(signed) @ own)) ** 2 * times / shots.weights))
    return Choice(rung, float(signed @ own / noise) if noise else 0.0)


def _losses(values: Array, signed: Array) -> Array:
    """(rows,) each one's part of the logistic loss, at the best scale and constant for f.

    Those are free, since gradients do not fix them.
    """
    weights, inside = np.abs(signed), signed > 0
    columns = np.array([np.ones(len(values)), (values - values.mean()) / (values.std() or 1)])
    fit, ridge = np.zeros(2), 1 / len(values)
    for _ in range(8):
        chance = expit(fit @ columns)
        hessian = columns * (weights * chance * (1 - chance)) @ columns.T + ridge * np.eye(2)
        fit -= np.linalg.solve(hessian, columns @ (weights * (chance - inside)) + ridge * fit)
    return np.asarray(weights * np.logaddexp(0, -np.sign(signed) * (fit @ columns)))

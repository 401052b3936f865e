"""How well values of f rank the inside above the outside (Eq. 13), and which rung to choose."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phasescope.arrays import Array
from phasescope.symbolic.summary import Scores
from phasescope.symbolic.table import Shots

_NEGLIGIBLE = 0.005
"""An AUC that is this much higher is not worth another term, however precisely it is known."""


def score(values: Array, shots: Shots, inside: Array) -> Scores:
    """`inside` is a mask over θ. Shots where f is undefined count as ties."""
    values = filled(values)
    points, each = shots.batches[shots.starts], np.arange(len(shots.starts))
    as_shots = replace(shots, rows=each, weights=np.ones(len(each)), batches=points)
    per_point, point_error = _auc(shots.means(values), as_shots, inside)
    per_shot, shot_error = _auc(values, shots, inside)
    return Scores(
        auc_points=per_point,
        auc_points_error=point_error,
        auc_shots=per_shot,
        auc_shots_error=shot_error,
    )


def shortest_as_good(scores: Sequence[Scores]) -> int:
    """The first whose AUCs, per shot and per point, are within an error of the best one's."""
    table = np.array([list(s.model_dump().values()) for s in scores], float)
    aucs, errors = table[:, ::2], table[:, 1::2]
    best = int(aucs.sum(axis=1).argmax())
    allowed = np.maximum(errors[best], _NEGLIGIBLE)
    return int(np.argmax(np.all(aucs >= aucs[best] - allowed, axis=1)))


def filled(values: Array) -> Array:
    """With the mean in place of NaN, which says nothing either way."""
    known = ~np.isnan(values)
    return (
        values
        if known.all()
        else np.where(known, values, values[known].sum() / max(known.sum(), 1))
    )


def below(values: Array, masses: Array) -> Array:
    """(sets, values) the share of each row of `masses` that lies below each value; ties count half."""
    rank = np.unique(values, return_inverse=True)[1]
    shares = np.array([np.bincount(rank, mass) / mass.sum() for mass in masses])
    return np.asarray((np.cumsum(shares, axis=1) - shares / 2)[:, rank])


def _auc(values: Array, shots: Shots, inside: Array) -> tuple[float, float]:
    """With DeLong's error, over shots or over whole points, whichever is larger."""
    own = inside[shots.batches]
    masses = np.array([own, ~own]) * shots.weights.astype(float)
    below_inside, below_outside = below(values, masses)
    shares = masses / masses.sum(axis=1, keepdims=True)
    auc = float(shares[0] @ below_outside)
    misses = shares * (np.where(own, below_outside, 1 - below_inside) - auc)
    of_shots = (misses**2 / shots.weights).sum(axis=1)
    of_points = (np.add.reduceat(misses, shots.starts, axis=1) ** 2).sum(axis=1)
    return round(auc, 6), round(float(np.sqrt(np.maximum(of_shots, of_points).sum())), 6)

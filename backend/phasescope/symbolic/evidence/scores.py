"""How well values of f rank the inside above the outside (Eq. 13)."""

import numpy as np

from phasescope.arrays import Array
from phasescope.observables.table import Shots
from phasescope.symbolic.contrast import filled
from phasescope.symbolic.summary import Scores


def score(values: Array, shots: Shots, inside: Array) -> Scores:
    """`inside` is a mask over θ. Shots where f is undefined count as ties."""
    values = filled(values)
    per_point, point_error = _auc(shots.means(values), shots.merged(), inside)
    per_shot, shot_error = _auc(values, shots, inside)
    return Scores(
        auc_points=per_point,
        auc_points_error=point_error,
        auc_shots=per_shot,
        auc_shots_error=shot_error,
    )


def below(values: Array, masses: Array) -> Array:
    """(sets, values) the share of each row of `masses` below each value; ties count half."""
    # Rounding errors must not break ties.
    low, high = np.quantile(values, [0.1, 0.9])
    rank = np.unique(
        np.round((values - low) / (high - low or values.std() or 1), 5), return_inverse=True
    )[1]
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

"""A permutation test of whether some blocks of shots have larger means than the others."""

import numpy as np

from phasescope.arrays import Array

SHUFFLES = 999


def shuffled_p_value(means: Array, precision: Array, chosen: Array, seed: int) -> float:
    """One-sided. The blocks must be independent, each with a variance of 1/`precision` or a common
    multiple of that. Scaled by its root, they are alike and may change places."""
    roots = np.sqrt(precision)
    misses = roots * (means - np.average(means, weights=precision))
    labels = roots * (chosen - np.average(chosen, weights=precision))
    # Rounding errors must not break ties.
    seen = labels @ misses - 1e-9 * np.abs(labels).sum() * np.abs(roots * means).max()
    rng = np.random.default_rng(seed)
    as_good = sum(labels @ rng.permutation(misses) >= seen for _ in range(SHUFFLES))
    return float(1 + as_good) / (1 + SHUFFLES)

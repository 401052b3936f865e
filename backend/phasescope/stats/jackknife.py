"""Errors of any function of a point's means, by leaving out one block of shots at a time."""

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset


def leave_one_out(sums: Array) -> Array:
    """(points, 1 + blocks, …) the total of (points, blocks, …) sums, then that less each block."""
    whole = sums.sum(axis=1, keepdims=True)
    return np.concatenate([whole, whole - sums], axis=1)


def jackknife_errors(values: Array, data: Dataset) -> Array:
    """(points, …) from a function's `values` on `leave_one_out` of equal, consecutive blocks.

    Blocks that are shorter than the shots' correlation scatter too little, by a known factor.
    """
    blocks = values.shape[1] - 1
    shots = np.maximum(data.shots(), blocks)
    whole, block = data.correlation.variance(shots), data.correlation.variance(shots / blocks)
    factor = (blocks - 1) * np.sqrt(whole / (block - whole))
    return np.asarray((factor * values[:, 1:].std(axis=1).T).T)

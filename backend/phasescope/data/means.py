"""Means over the shots of each θ point, with standard errors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from phasescope.arrays import Array
from phasescope.data.dataset import Dataset, Part

BLOCKS = 16
_CELLS = 2**20
_STRONGEST_TIE = 0.7

Observable = Callable[[Array], Array]
"""From row indices to (rows, columns) values; NaN where a shot says nothing of a column."""


@dataclass(frozen=True, eq=False)
class Estimate:
    mean: Array
    """(points, columns); NaN with no shot."""
    error: Array
    """(points, columns) standard error; NaN with fewer than two shots."""
    count: Array
    """(points, columns) shots that entered."""

    def __getitem__(self, index: Any) -> "Estimate":
        return Estimate(self.mean[index], self.error[index], self.count[index])

    def pooled(self) -> "Estimate":
        """(1, columns) the plain average of the points that have a value."""
        known = np.count_nonzero(self.count, axis=0, keepdims=True)
        with np.errstate(invalid="ignore"):
            mean = np.nansum(self.mean, axis=0) / known
            error = np.sqrt(np.where(self.count > 0, self.error**2, 0).sum(axis=0)) / known
        return Estimate(mean, error, self.count.sum(axis=0, keepdims=True))


def point_means(
    data: Dataset, observable: Observable, part: Part = "train", points: Array | None = None
) -> Estimate:
    """The weighted mean of an observable at every point, or at `points`, in bounded memory.

    Where blocks of consecutive shots scatter more than independent shots would, the error is that
    of the blocks' means, widened by the correlation of neighbouring blocks.
    """
    points = np.arange(data.points) if points is None else np.asarray(points)
    width = observable(np.zeros(1, np.int64)).shape[1]
    step = max(_CELLS // max(width, data.sites), 16)
    parts = [
        _estimate(_block_sums(data, observable, part, batch, width, step), data.counts is None)
        for batch in _batches(data, points, step)
    ]
    return Estimate(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _batches(data: Dataset, points: Array, step: int) -> Iterator[Array]:
    cost = np.cumsum(np.maximum(np.diff(data.offsets)[points], BLOCKS)) // step
    yield from np.split(points, np.flatnonzero(np.diff(cost)) + 1)


def _block_sums(
    data: Dataset, observable: Observable, part: Part, points: Array, width: int, step: int
) -> Array:
    """(3, points, BLOCKS, columns) sums of 1, x and x²."""
    members = [data.rows_at(point, part) for point in points]
    rows = np.concatenate(members)
    block = np.concatenate(
        [i * BLOCKS + np.arange(len(m)) * BLOCKS // max(len(m), 1) for i, m in enumerate(members)]
    )
    sums = np.zeros((3, len(points) * BLOCKS, width))
    for start in range(0, len(rows), step):
        chunk = rows[start : start + step]
        starts = np.searchsorted(block[start : start + step], np.arange(sums.shape[1] + 1))
        pool = csr_array((data.weights(part, chunk).astype(float), np.arange(len(chunk)), starts))
        values = np.array(observable(chunk), float)
        missing = np.isnan(values)
        if missing.any():
            values[missing] = 0
            sums[0] += pool @ ~missing
        else:
            sums[0] += pool.sum(axis=1)[:, None]
        sums[1] += pool @ values
        sums[2] += pool @ np.square(values, out=values)
    return sums.reshape(3, len(points), BLOCKS, width)


def _estimate(sums: Array, ordered: bool) -> tuple[Array, Array, Array]:
    count, total, squares = sums.sum(axis=2)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = total / count
        variance = np.where(count > 1, np.maximum(squares - total * mean, 0) / (count - 1), np.nan)
        if ordered:
            freedom = np.count_nonzero(sums[0], axis=1) - 1
            residuals = sums[1] - sums[0] * mean[:, None]
            between = np.nansum(residuals**2 / sums[0], axis=1) / freedom
            # Independent shots exceed this bound about 3% of the time.
            correlated = between > variance * (1 + 2.2 * np.sqrt(2 / freedom))
            # Slow correlations also tie each block to the next, as in a first-order chain.
            tie = (residuals[:, 1:] * residuals[:, :-1]).sum(axis=1) / (residuals**2).sum(axis=1)
            tie = np.clip(tie, 0, _STRONGEST_TIE)
            variance = np.where(correlated, between * (1 + tie) / (1 - tie), variance)
        return mean, np.sqrt(variance / count), count

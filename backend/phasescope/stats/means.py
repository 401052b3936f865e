"""Means over the shots of each θ point, with standard errors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from phasescope.arrays import WORK_CELLS, Array, runs_of, whole_runs
from phasescope.data.correlation import Correlation
from phasescope.data.dataset import Dataset, Part

PerShot = Callable[[Array], Array]
"""From row indices to (rows, columns) values; NaN where a shot says nothing of a column.
It is given whole points, one after the other, or large parts of one."""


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
    data: Dataset, per_shot: PerShot, part: Part = "all", points: Array | None = None
) -> Estimate:
    """The mean over the shots of every point, or of `points`, in bounded memory."""
    points = np.arange(data.points) if points is None else np.asarray(points)
    correlation, shots = data.correlation[points], data.shots(part)[points]
    blocks = np.where(correlation.share > 0, correlation.blocks(shots), 1)
    # Squares about a typical value keep their digits, however far from zero that lies.
    origin = np.nan_to_num(np.asarray(per_shot(np.zeros(1, np.int64)), float))
    step = max(WORK_CELLS // 4 // max(origin.size, data.sites), 16)
    cost = np.cumsum(np.maximum(np.diff(data.offsets)[points], blocks)) // step
    batches = np.split(np.arange(len(points)), np.flatnonzero(np.diff(cost)) + 1)
    sums = [_sums(data, per_shot, part, points[b], blocks[b], origin, step) for b in batches]
    count, total, squares, between, filled = np.concatenate(sums, axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = total / count
        scatter = np.where(count > 1, np.maximum(squares - total * mean, 0) / (count - 1), np.nan)
        variance = scatter / count
        if correlation.share.any():
            excess = between - total * mean - (filled - 1) * scatter
            variance = _correlated(variance, scatter, excess, correlation, shots)
    return Estimate(mean + origin, np.sqrt(variance), count)


def _sums(
    data: Dataset,
    per_shot: PerShot,
    part: Part,
    points: Array,
    blocks: Array,
    origin: Array,
    step: int,
) -> Array:
    """(5, points, columns) sums over shots of 1, x and x², then over blocks of n·mean² and 1."""
    members = [data.rows_at(point, part) for point in points]
    firsts = np.cumsum(blocks) - blocks
    rows = np.concatenate(members)
    lengths = np.array([len(own) for own in members])
    point, place = runs_of(lengths)
    block = firsts[point] + place * blocks[point] // lengths[point]
    count, total, squares = sums = np.zeros((3, blocks.sum(), origin.size))
    for piece in whole_runs(lengths, step):
        chunk, starts = rows[piece], np.searchsorted(block[piece], np.arange(len(count) + 1))
        pool = csr_array((data.weights(part, chunk).astype(float), np.arange(len(chunk)), starts))
        values = per_shot(chunk) - origin
        missing = np.isnan(values)
        if missing.any():
            values[missing] = 0
            count += pool @ ~missing
        else:
            count += pool.sum(axis=1)[:, None]
        total += pool @ values
        squares += pool @ np.square(values, out=values)
    of_blocks = np.array([total**2 / np.maximum(count, 1), count > 0])
    return np.add.reduceat(np.concatenate([sums, of_blocks]), firsts, axis=1)


def _correlated(
    variance: Array, scatter: Array, excess: Array, correlation: Correlation, shots: Array
) -> Array:
    """The squared errors of correlated shots, from those that independent shots would have.

    The data set's correlation is that of its slowest probe. How much of it a column has shows in
    the `excess` scatter of its blocks, over all points; where that is unclear, it has all of it.
    """
    from scipy.special import ndtr, stdtrit

    shots, slow = np.maximum(shots, 2), correlation.share > 0
    blocks, whole = correlation.blocks(shots), correlation.variance(shots)
    between = (shots - 1) * (correlation.variance(shots / blocks) - whole) / (1 - whole)
    weights = np.nan_to_num(scatter) * slow[:, None]
    expected = (between - (blocks - 1)) @ weights
    ratio = np.nansum(excess[slow], axis=0) / expected
    noise = np.sqrt(2 * between**2 / (blocks - 1) @ weights**2) / expected
    trust = np.clip(np.abs(ratio - 1) / noise - 1, 0, 1)
    strength = np.maximum(1 + np.nan_to_num((ratio - 1) * trust), 0)
    extra = ((correlation.inflation(shots) - 1) / shots)[:, None] * scatter * strength
    # Few independent shots give a noisy scatter. Student's t keeps two errors at 95%.
    freedom = shots / (1 + correlation.share**2 * correlation.decay) + 2
    student = np.where(slow, stdtrit(freedom, ndtr(2)) / 2, 1)
    return np.asarray(variance + extra * student[:, None] ** 2)

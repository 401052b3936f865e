"""The correlation of f between consecutive shots, as drift or a Markov chain leaves it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phasescope.arrays import Array
from phasescope.symbolic.model import Model, values_of
from phasescope.symbolic.sampling import Contrast
from phasescope.symbolic.scores import filled
from phasescope.symbolic.table import Shots

_LONGEST = 2048
_CELLS = 2**22
_MOST_ROWS = 40_000
_MARGIN = 1.25
"""The echo is overestimated by this factor, since slow correlations are hard to see in full."""


@dataclass(frozen=True, eq=False)
class Memory:
    covariance: Array
    """Of f between shots 0, 1, 2, … apart."""

    @property
    def span(self) -> int:
        """Shots that are worth one independent shot."""
        return max(round(2 * float(self.covariance.sum() / self.covariance[0]) - 1), 1)

    def echo(self, scored: Shots) -> tuple[Array, Array]:
        """For each point: the share of the noise of its training mean that the mean of its
        `scored` shots repeats, and the size of that noise."""
        data, reach = scored.data, len(self.covariance) - 1
        kernel = np.r_[self.covariance[:0:-1], self.covariance]
        shared, variances = [], []
        for rows, point in zip(
            np.split(scored.rows, scored.starts[1:]), scored.batches[scored.starts], strict=True
        ):
            start, stop = data.offsets[point : point + 2]
            trained = data.weights("train", slice(start, stop))
            trained = trained / trained.sum()
            with_mean = np.convolve(trained, kernel)[reach : reach + len(trained)]
            shared.append(with_mean[rows - start].mean())
            variances.append(with_mean @ trained)
        return np.minimum(_MARGIN * np.divide(shared, variances), 1), np.sqrt(variances)


def memory_of(model: Model, contrast: Contrast, effort: float) -> Memory | None:
    """None if the shots have no order, or show no correlation."""
    data, sizes = contrast.data, np.diff(contrast.data.offsets)
    points = np.flatnonzero(contrast.inside | contrast.outside)
    length = min(int(np.median(sizes[points])), _LONGEST)
    if data.counts is not None or length < 6:
        return None
    points = points[sizes[points] >= length]
    most = max(int(effort * min(_MOST_ROWS, _CELLS // data.sites)) // length, 4)
    points = points[:: -(-len(points) // most)]
    rows = (data.offsets[points, None] + np.arange(length)).ravel()
    shots = Shots(data, rows, np.ones(len(rows)), np.repeat(points, length))
    series = filled(values_of([model], shots)[0]).reshape(len(points), length)
    # Less the first shot, a series that never changes is exactly zero.
    series = series - series[:, :1]
    series = series - series.mean(axis=1, keepdims=True)
    if not series.any():
        return None

    # Subtracting each point's mean lowers all lags alike; the longest lags show by how much.
    power = np.abs(np.fft.rfft(series, 2 * length)) ** 2
    lags = np.arange(length)
    sums, pairs = np.fft.irfft(power.mean(axis=0))[:length], length - lags
    floor = min(sums[length // 3 :].sum() / pairs[length // 3 :].sum(), 0)
    covariance = sums / pairs - floor
    # Bands of lags are kept for as long as they stand out from the noise of independent shots.
    kept = 1
    for start, stop in pairwise(np.unique(np.geomspace(1, length // 3 + 1, 16).astype(int))):
        noise = covariance[0] / np.sqrt(len(points) * pairs[start:stop].sum())
        if covariance[start:stop].mean() > noise and covariance[1:stop].mean() > 2.5 * covariance[
            0
        ] / np.sqrt(len(rows) * (stop - 1)):
            kept = stop
        elif stop > 2 * kept + 8:
            break
    return Memory(np.maximum(covariance[:kept], 0)) if kept > 1 else None

"""The correlation between consecutive shots, as drift or a Markov chain leaves it.

It is estimated once for a data set, by a blocking analysis. The scatter of neighbouring blocks of
1, 2, 4, … shots is fitted by maximum likelihood with the autocorrelation
ρ(k) = share · e^(−k/decay). The fit reaches beyond the longest block, where a plain sum over lags
would fall short.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasescope.arrays import WORK_CELLS, Array, slices
from phasescope.data.channel import Channel

MOST_BLOCKS = 16
_LEVEL = 1e-3
"""The chance that independent shots are taken for correlated ones."""
_SHARES = np.r_[1 / (1 + 2.0 ** np.arange(9, -7, -1)), 1]
_PROBED_SITES = 8


@dataclass(frozen=True, eq=False)
class Correlation:
    share: Array
    """(points,) the part of the variance that consecutive shots share; 0 for independent shots."""
    decay: Array
    """(points,) the number of shots after which that part has fallen to 1/e."""
    timed: bool = True
    """False if the order of the rows is not that of time: they are counted, sorted or grouped."""

    @classmethod
    def independent(cls, points: int, timed: bool = True) -> "Correlation":
        return cls(np.zeros(points), np.ones(points), timed)

    def __repr__(self) -> str:
        return f"<Correlation: {self.text}>"

    def __getitem__(self, points: Array) -> "Correlation":
        return Correlation(self.share[points], self.decay[points], self.timed)

    @property
    def times(self) -> Array:
        """(points,) τ = 1 + 2 Σ ρ(k): so many consecutive shots are worth one independent shot."""
        return np.asarray(1 + 2 * self.share / np.expm1(1 / self.decay))

    @property
    def time(self) -> float:
        """The largest of `times`."""
        return float(self.times.max())

    @property
    def text(self) -> str:
        if not self.timed:
            return "The rows are not in the order of time, so the shots count as independent."
        times = self.times[self.share > 0]
        if not len(times):
            return "Consecutive shots show no correlation."
        span = " to ".join(dict.fromkeys(f"{t:,.{int(t < 10)}f}" for t in np.sort(times)[[0, -1]]))
        return (
            f"Consecutive shots are correlated at {len(times):,} of {len(self.share):,} points: "
            f"{span} shots are worth one independent shot. Every error allows for that."
        )

    def variance(self, shots: Array | int) -> Array:
        """(points,) the variance of a mean of consecutive shots, if that of one shot is 1."""
        shots, tie = np.maximum(shots, 1), 1 / np.expm1(1 / self.decay)
        lost = -np.expm1(-shots / self.decay) * (1 + tie) / shots
        return np.asarray((1 + 2 * self.share * tie * (1 - lost)) / shots)

    def inflation(self, shots: Array) -> Array:
        """(points,) the factor by which s²/n, the squared error of independent shots, is short."""
        shots = np.maximum(shots, 2)
        variance = self.variance(shots)
        return np.asarray((shots - 1) * variance / (1 - variance))

    def blocks(self, shots: Array) -> Array:
        """(points,) into how many nearly independent blocks the shots divide; at least two."""
        length = np.where(self.share > 0, np.maximum(4 * self.decay, 2), 2)
        return np.asarray(np.clip(shots // length, 2, MOST_BLOCKS), np.int64)

    def thinned(self, stride: Array) -> "Correlation":
        """Of every `stride`-th shot of each point."""
        return Correlation(self.share, np.maximum(self.decay / stride, 0.01), self.timed)


def estimate_correlation(channels: Sequence[Channel], offsets: Array) -> Correlation:
    """From the probe that shows it most clearly. Rows must be single shots, in the order taken.

    Of very large data, the first shots of evenly spread points speak for the rest.
    """
    points, sites = len(offsets) - 1, channels[0].values.shape[1]
    rows_allowed = 16 * WORK_CELLS // sites
    lengths = np.minimum(np.diff(offsets), rows_allowed // min(points, 4))
    lengths *= np.arange(points) % -(-lengths.sum() // rows_allowed) == 0
    if lengths.max() < 8:
        return Correlation.independent(points)
    starts = np.cumsum(lengths) - lengths
    rows = np.arange(lengths.sum()) + np.repeat(offsets[:-1] - starts, lengths)
    probes = [probe for channel in channels for probe in _probes(channel, rows)]
    fits = [_fit(*_block_scatter(probe, lengths), len(probes)) for probe in probes]
    return max(fits, key=lambda fit: fit[0])[1]


def _probes(channel: Channel, rows: Array) -> list[Array]:
    """(rows, series) each: the mean of the sites, that of their products, and single sites."""
    origin = None
    parts = []
    for piece in slices(len(rows), channel.values.shape[1]):
        values = channel.measurement.features(rows[piece])
        measured = channel.measurement.present(rows[piece])
        # With the mean removed, a change of basis or a lost site is no step in the series.
        if origin is None:
            origin = values.sum(axis=(0, 2)) / np.maximum(measured.sum(axis=(0, 2)), 1)
        values -= origin[:, None].astype(values.dtype) * measured
        bonds = np.einsum("rfs,rfs->r", values[..., 1:], values[..., :-1], dtype=float)
        single = values[..., :: -(-values.shape[2] // _PROBED_SITES)].copy()
        parts.append((values.sum(axis=2), bonds[:, None], single.reshape(len(values), -1)))
    return [np.concatenate(probe).astype(float) for probe in zip(*parts, strict=True)]


def _block_scatter(series: Array, lengths: Array) -> tuple[Array, Array]:
    """(points, levels) the summed squared differences of pairs of blocks, and the pairs' number."""
    squares, pairs = [], []
    while (halves := lengths // 2).any():
        point = np.repeat(np.arange(len(lengths)), halves)
        skipped = np.cumsum(lengths % 2) - lengths % 2
        first = 2 * np.arange(len(point)) + skipped[point]
        left, right = series[first], series[first + 1]
        squares.append(np.bincount(point, np.square(left - right).sum(axis=1), len(lengths)))
        pairs.append(halves)
        series, lengths = (left + right) / 2, halves
    return np.transpose(squares), np.transpose(pairs)


def _fit(squares: Array, pairs: Array, trials: int) -> tuple[float, Correlation]:
    """The evidence against independence, and the fit.

    All points share one ρ, but for those that reject it.
    """
    levels = squares.shape[1]
    decays = 2 ** np.arange(-2, levels - 0.4, 0.25)
    grid = Correlation(
        np.r_[0, np.tile(_SHARES, len(decays))], np.r_[1, np.repeat(decays, len(_SHARES))]
    )
    expected = -np.diff([grid.variance(2**level) for level in range(levels + 1)], axis=0)
    pairs = pairs * squares.any(axis=1, keepdims=True)

    def gain_of(squares: Array, pairs: Array) -> Array:
        """Twice the log of each fit's likelihood over that of independent shots."""
        deviance = pairs @ np.log(expected)
        deviance += pairs.sum(axis=-1, keepdims=True) * np.log(squares @ (1 / expected) + 1e-300)
        return np.asarray(deviance[..., :1] - deviance)

    # With two parameters, the gain of independent shots exceeds x with the chance e^(−x/2).
    gain, bar = gain_of(squares, pairs), -2 * np.log(_LEVEL / trials)
    common = 0
    if gain.sum(axis=0).max() > bar:
        common = int(gain_of(squares.sum(axis=0), pairs.sum(axis=0)).argmax())
    choices = np.array([np.full(len(gain), common), np.zeros(len(gain), int), gain.argmax(axis=1)])
    bars = np.array([0, bar / 2, bar + 2 * np.log(len(gain))])[:, None]
    worth = np.take_along_axis(gain.T, choices, axis=0) - bars
    if not common:
        # Two rare events that happen to be neighbours look like τ = 2 at their point.
        worth[2, grid.times[choices[2]] < 3] = 0
    return float(worth.max(axis=0).sum()), grid[np.choose(worth.argmax(axis=0), choices)]

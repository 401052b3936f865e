"""The order in which a point's shots are split and sampled.

Correlated shots keep the order in which they were taken. All others get a random order that depends
only on what they show, so that sorting a file, or expanding its counts, changes no result.
"""

from collections.abc import Sequence

import numpy as np

from phasescope.arrays import CACHE_CELLS, Array, slices
from phasescope.data.channel import Channel
from phasescope.data.correlation import Correlation, estimate_correlation

_SURPRISE = 7
"""Nats. Rows in the order of time look as sorted, or as grouped, about once in a thousand."""
_ONE_WAY = 0.9
"""The share of steps that rise, or that fall, in a sorted file; files may have been joined."""


def arrange(channels: Sequence[Channel], offsets: Array) -> tuple[Correlation, Array]:
    """The correlation of single shots, and the (rows,) order in which to take them."""
    points = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    halves = _hashes(channels)
    content = halves.sum(axis=0)
    # One sort of a combined key is several times as quick as one by two keys.
    by_content = np.argsort(points.astype(np.uint64) << 44 | content >> 20)
    if _is_sorted(channels[0].values, points) or _is_grouped(halves, points):
        correlation = Correlation.independent(len(offsets) - 1, timed=False)
    else:
        correlation = estimate_correlation(channels, offsets)
    shuffled = by_content[np.argsort(points + np.random.default_rng(0).random(len(points)))]
    return correlation, np.where(correlation.share[points] > 0, np.arange(len(points)), shuffled)


def _hashes(channels: Sequence[Channel]) -> Array:
    """(2, rows) uint64 that stand for the first and for the second half of each row's sites."""
    rows, sites = channels[0].values.shape
    rng, hashes = np.random.default_rng(0), np.zeros((2, rows), np.uint64)
    for array in (a for c in channels for a in (c.values, c.bases) if a is not None):
        for total, half in zip(hashes, np.array_split(array, 2, axis=1), strict=True):
            words = -(-half.shape[1] * half.itemsize // 8)
            factors = rng.integers(2**63, size=words, dtype=np.uint64) * 2 + 1
            for piece in slices(rows, sites):
                block = np.zeros((len(half[piece]), words), np.uint64)
                block.view(half.dtype)[:, : half.shape[1]] = half[piece]
                block *= factors
                total[piece] += (block ^ (block >> 32)) @ factors
    return hashes


def _is_sorted(values: Array, points: Array) -> bool:
    """Whether rows run one way, as text from either end, by an end site or by their total."""
    first = np.flatnonzero(np.diff(points) == 0)
    first = first[:: len(first) * values.shape[1] // CACHE_CELLS + 1]
    steps = np.nan_to_num(values[first + 1].astype(float) - values[first])
    keys = [steps[:, 0], steps[:, -1], steps.sum(axis=1)]
    for ordered in (steps, steps[:, ::-1]):
        keys.append(ordered[np.arange(len(steps)), (ordered != 0).argmax(axis=1)])
    return any(_runs_one_way(key) for key in keys)


def _runs_one_way(steps: Array) -> bool:
    more, total = max(np.sum(steps > 0), np.sum(steps < 0)), np.count_nonzero(steps)
    return bool(more >= _ONE_WAY * total and (2 * more - total) * np.log(2) > 2 * _SURPRISE)


def _is_grouped(halves: Array, points: Array) -> bool:
    """Whether equal rows stand together, where in time some would have come back later.

    How often they would follows from how often the halves of different rows agree.
    """
    content = halves.sum(axis=0)
    starts = np.flatnonzero(np.r_[True, (np.diff(content) != 0) | (np.diff(points) != 0)])
    owners = points[starts]
    if len(starts) == len(points) or _equal_pairs(content[starts], owners).any():
        return False
    if _runs_one_way(np.diff(np.diff(starts, append=len(points)))[np.diff(owners) == 0]):
        return True
    runs = np.bincount(owners)
    left, right = (_equal_pairs(half[starts], owners) for half in halves)
    return bool(np.sum(left * right / np.maximum(runs * (runs - 1) / 2, 1)) > _SURPRISE)


def _equal_pairs(hashes: Array, points: Array) -> Array:
    """(points,) the pairs of equal entries at each."""
    salted = hashes + points.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    _, first, counts = np.unique(salted, return_index=True, return_counts=True)
    return np.bincount(points[first], counts * (counts - 1) / 2)

"""Which shots are held out: they score models and formulas, and enter no training and no fit."""

import numpy as np

from phasescope.arrays import Array

HOLDOUT = 0.1
_MOST_BLOCKS = 5
_SHORTEST_BLOCK = 10


def held_blocks(held: Array | int) -> Array:
    """The number of blocks in which so many shots of a point are held out."""
    return np.asarray(np.clip(held // _SHORTEST_BLOCK, 1, _MOST_BLOCKS))


def hold_out(
    offsets: Array, counts: Array | None, fraction: float, sequence: Array | None = None
) -> Array:
    """(rows,) int64 number of each row's shots that are held out.

    Consecutive shots are often correlated, so they are held out in a few blocks of `sequence`.
    Counted shots have no order and are thinned at random. Every point keeps a training shot.
    """
    rng = np.random.default_rng(0)
    if counts is not None:
        thinned = rng.binomial(counts, fraction).astype(np.int64)
        emptied = np.add.reduceat(counts - thinned, offsets[:-1]) == 0
        thinned[offsets[:-1][emptied]] -= 1
        return thinned
    held = np.zeros(offsets[-1], np.int64)
    for start, size in zip(offsets[:-1].tolist(), np.diff(offsets).tolist(), strict=True):
        total = min(max(round(size * fraction), 1), size - 1)
        blocks = int(held_blocks(total))
        lengths = [(total + block) // blocks for block in range(blocks)]
        gaps = [(size - total + block) // blocks for block in range(blocks)]
        for length, gap in zip(lengths, gaps, strict=True):
            first = start + int(rng.integers(gap + 1))
            held[first : first + length] = 1
            start += length + gap
    if sequence is not None:
        held[sequence] = held.copy()
    return held

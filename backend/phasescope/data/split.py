"""Which shots are held out: they score models and formulas, and enter no training and no map."""

import numpy as np

from phasescope.arrays import Array

HOLDOUT = 0.1
_MOST_BLOCKS = 5
_SHORTEST_BLOCK = 10


def hold_out(offsets: Array, counts: Array | None, fraction: float) -> Array:
    """(rows,) int64 number of each row's shots that are held out.

    Consecutive shots are often correlated, so they are held out in a few blocks. Counted shots
    have no order and are thinned at random. Every point keeps at least one training shot.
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
        blocks = min(max(total // _SHORTEST_BLOCK, 1), _MOST_BLOCKS)
        lengths = [(total + block) // blocks for block in range(blocks)]
        gaps = [(size - total + block) // blocks for block in range(blocks)]
        for length, gap in zip(lengths, gaps, strict=True):
            first = start + int(rng.integers(gap + 1))
            held[first : first + length] = 1
            start += length + gap
    return held

"""Arrays, whose shape and dtype are stated where they are defined, and work on them in pieces."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CACHE_CELLS = 2**18
"""The values of one piece of a computation, which should stay in the processor's cache."""
WORK_CELLS = 2**22
"""The values that one step may hold in memory. Bounded samples are multiples of it."""


def slices(rows: int, width: int, cells: int = CACHE_CELLS) -> Iterator[slice]:
    """Consecutive slices that cover `rows` rows of `width` values, about `cells` values each."""
    step = max(cells // max(width, 1), 32)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def whole_runs(lengths: Array, step: int) -> Iterator[slice]:
    """Slices of about `step` entries that cover runs of these lengths, laid end to end.

    Only a run that is longer than that is divided, into equal parts.
    """
    parts = np.maximum(np.round(lengths / step).astype(int), 1)
    run, place = runs_of(parts)
    starts = (np.cumsum(lengths) - lengths)[run] + place * lengths[run] // parts[run]
    cuts = starts[np.flatnonzero(np.diff(starts // step, prepend=-1))]
    return (slice(a, b) for a, b in pairwise([*cuts.tolist(), int(lengths.sum())]) if b > a)


def runs_of(lengths: Array) -> tuple[Array, Array]:
    """For runs of these lengths laid end to end, each entry's run and its place in that run."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - (np.cumsum(lengths) - lengths)[run]


def distinct_rows(table: Array) -> tuple[Array, Array]:
    """The distinct rows of a table in ascending order, and each row's place among them."""
    order = np.lexsort(table.T[::-1])
    first = np.r_[True, np.diff(table[order], axis=0).any(axis=1)]
    places = np.empty(len(table), np.int64)
    places[order] = np.cumsum(first) - 1
    return table[order[first]], places

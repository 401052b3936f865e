"""Arrays, whose shape and dtype are stated where they are defined, and work on them in pieces."""

from collections.abc import Iterator
from typing import Any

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

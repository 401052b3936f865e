"""Small questions about arrays of numbers, and their smallest exact types."""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from phasescope.arrays import Array

SAMPLE = 20_000
"""The first rows, which show what a column or an array is like."""


def runs(values: Array) -> int:
    """The number of stretches of one value."""
    return int(np.count_nonzero(values[1:] != values[:-1])) + 1


def in_blocks(values: Array) -> bool:
    """Whether it keeps its value for several rows at a time, as a setting does."""
    return 4 * runs(values) <= len(values)


def filled_shape(indices: Collection[Sequence[object]]) -> tuple[int, ...] | None:
    """The shape of sites that are named like (row, column), if they fill it."""
    shape = tuple(len(set(map(str, axis))) for axis in zip(*indices, strict=False))
    return shape if math.prod(shape) == len(indices) else None


def is_bit_like(values: Array) -> bool:
    """Whether the first rows hold nothing but 0, ±1 and NaN."""
    seen = values[:SAMPLE]
    return bool(np.isin(seen[seen == seen], (-1, 0, 1)).all())


def compact(numbers: Array) -> Array:
    """The same numbers in a small type, if they are small integers or NaN."""
    if numbers.dtype.itemsize == 1 and (numbers.dtype != np.uint8 or numbers.max(initial=0) < 128):
        return numbers.view(np.int8)
    with np.errstate(invalid="ignore"):
        small = numbers.astype(np.int8)
    exact = small == numbers
    if exact.all():
        return small
    return numbers.astype(np.float16) if (exact | np.isnan(numbers)).all() else numbers


def exact(array: Array) -> Array:
    """As float64, with single precision's 0.1 still 0.1."""
    if array.dtype.kind != "f" or array.dtype.itemsize >= 8:
        return array.ravel().astype(float)
    values, index = np.unique(array.ravel(), return_inverse=True)
    return values.astype(str).astype(float)[index]


def point_numbers(columns: Iterable[Array], rows: int) -> Array:
    """(rows,) each row's rank among the distinct rows. A missing value is one value."""
    ranks = np.zeros(rows, np.int64)
    # Ranking one column at a time is several times as fast as np.unique along an axis.
    for column in columns:
        values, index = np.unique(column, return_inverse=True)
        ranks = np.unique(ranks * len(values) + index, return_inverse=True)[1]
    return ranks


def count_points(columns: Iterable[Array]) -> int:
    """The distinct rows of equally long columns; 1 if there are none."""
    columns = list(columns)
    return int(point_numbers(columns, len(columns[0])).max(initial=0)) + 1 if columns else 1

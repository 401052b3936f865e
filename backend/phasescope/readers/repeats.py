"""Which of some added rows a sweep has already, as when a folder that has grown is sent again.

The rows themselves are compared, so a file may have been renamed, zipped or written to since.
Equal rows alone prove nothing, since in a frozen phase new shots equal the old ones. The proof is
a stretch of rows that changes too often to have been measured twice.
"""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset

_PROOF = 24
"""Bits. New shots follow old ones through a change from row to row at most half of the time."""


@dataclass(frozen=True)
class _Overlap:
    """New rows that equal a stretch of the known rows at their point."""

    start: int
    rows: int
    whole: bool
    """Whether they are a whole file, or all the new or all the known rows of the point."""
    bits: float


def repeated_rows(
    known: Dataset, new: Dataset, shared: Iterable[tuple[int, int]], files: Array
) -> Array:
    """(new.rows,) whether a row is one of `known`'s. Both have the same coding.

    `shared` pairs their points of equal θ. `files` is (new.rows,), and numbers each row's file.
    """
    # Real values are compared at the precision at which they were stored.
    rounded = (
        replace(channel, values=channel.values.astype(old.values.dtype, copy=False))
        for channel, old in zip(new.channels, known.channels, strict=True)
    )
    new = replace(new, channels=tuple(rounded))
    points = [_overlaps(known, own, new, point, files) for own, point in shared]
    everything = [overlap for _, overlaps in points for overlap in overlaps]
    proven = any(overlap.bits >= _PROOF for overlap in everything)
    # With few shots a point, the proof is that every point starts with all its known rows.
    restated = [found[0] for rows, found in points if found and found[0].rows == rows]
    proven |= len(restated) == known.points and sum(o.bits for o in restated) >= _PROOF
    repeated = np.zeros(new.rows, bool)
    for left, overlaps in points:
        for overlap in sorted(overlaps, key=lambda overlap: -overlap.bits):
            if overlap.bits >= _PROOF or (proven and overlap.whole and overlap.rows <= left):
                repeated[overlap.start : overlap.start + overlap.rows] = True
                left -= overlap.rows
    return repeated


def _overlaps(
    known: Dataset, own: int, new: Dataset, point: int, files: Array
) -> tuple[int, list[_Overlap]]:
    """The number of known rows at a point, and where the new rows there repeat them."""
    old = _keys(known, *known.offsets[own : own + 2])
    first, last = new.offsets[point : point + 2].tolist()
    keys, text = _keys(new, first, last), old.tobytes()

    def overlap(start: int, stop: int) -> _Overlap:
        stretch = keys[start - first : stop - first]
        lengths = range(1, min(len(stretch), len(old)) + 1)
        rows = bisect_left(lengths, True, key=lambda n: stretch[:n].tobytes() not in text)
        changes = start + 1 + np.flatnonzero(np.diff(stretch[:rows]))
        # A counted row must agree in its count too.
        bits = float(np.log2(2 * new.weights(rows=changes)).sum())
        return _Overlap(start, rows, rows in (len(stretch), len(old)), bits)

    if (together := overlap(first, last)).whole:
        return len(old), [together]
    edges = [first, *(first + 1 + np.flatnonzero(np.diff(files[first:last]))).tolist(), last]
    return len(old), [overlap(start, stop) for start, stop in pairwise(edges)]


def _keys(data: Dataset, start: int, stop: int) -> Array:
    """(stop − start,) int64 hash of each row's values, bases and count."""
    rows = slice(start, stop)
    arrays = [a[rows] for c in data.channels for a in (c.values, c.bases) if a is not None]
    hashes = (
        hash((count, *(row.tobytes() for row in parts)))
        for count, *parts in zip(data.weights(rows=rows).tolist(), *arrays, strict=True)
    )
    return np.fromiter(hashes, np.int64, stop - start)

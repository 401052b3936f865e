"""Which file became which θ, for the user to check."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasescope.arrays import Array
from phasescope.readers.records import Record
from phasescope.readers.theta.sweep import Sweep


@dataclass(frozen=True)
class FileTheta:
    file: str
    """With the group, sheet or circuit, where a file has several."""
    shots: int
    points: int
    theta: dict[str, tuple[float, float]]
    """The lowest and the highest value of each parameter."""


def pairing(
    records: Sequence[Record], sweep: Sweep, points: Array, shots: Array
) -> tuple[FileTheta, ...]:
    """In the order of θ, from the point of each block and the shots kept of each row."""
    starts = np.cumsum(sweep.sizes) - sweep.sizes
    block_shots = np.add.reduceat(shots, starts, dtype=np.int64)
    record_of_block = np.searchsorted(np.cumsum([r.rows for r in records]), starts, side="right")
    own = np.split(np.arange(len(starts)), np.flatnonzero(np.diff(record_of_block)) + 1)
    parts: dict[str, list[Array]] = {}
    for record, blocks in zip(records, own, strict=True):
        parts.setdefault(record.source, []).append(blocks)
    files = []
    for source, pieces in parts.items():
        blocks = np.concatenate(pieces)
        spans = {
            parameter.name: (float(column.min()), float(column.max()))
            for parameter, column in zip(sweep.parameters, sweep.theta[blocks].T, strict=True)
        }
        files.append(
            FileTheta(source, int(block_shots[blocks].sum()), len(np.unique(points[blocks])), spans)
        )
    return tuple(sorted(files, key=lambda file: list(file.theta.values())))


def theta_text(theta: Mapping[str, Sequence[float]]) -> str:
    """`FileTheta.theta` as "Δ = -4, h = 0 to 1"."""
    return ", ".join(
        f"{name} = {low:.10g}" if low == high else f"{name} = {low:.10g} to {high:.10g}"
        for name, (low, high) in theta.items()
    )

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
    blocks: dict[str, list[int]] = {}
    for block, record in enumerate(record_of_block.tolist()):
        blocks.setdefault(records[record].source, []).append(block)
    files = []
    for source, own in blocks.items():
        columns = zip(sweep.parameters, sweep.theta[own].T, strict=True)
        spans = {p.name: (float(column.min()), float(column.max())) for p, column in columns}
        count = len(np.unique(points[own]))
        files.append(FileTheta(source, int(block_shots[own].sum()), count, spans))
    return tuple(sorted(files, key=lambda file: list(file.theta.values())))


def theta_text(theta: Mapping[str, Sequence[float]]) -> str:
    """`FileTheta.theta` as "Δ = -4, h = 0 to 1"."""
    return ", ".join(
        f"{name} = {low:.10g}" if low == high else f"{name} = {low:.10g} to {high:.10g}"
        for name, (low, high) in theta.items()
    )

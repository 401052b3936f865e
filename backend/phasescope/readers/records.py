"""What every reader yields."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from phasescope.arrays import Array
from phasescope.readers.errors import ReadError


@dataclass(frozen=True, eq=False)
class Record:
    """Rows of shots from one file or task, as the file has them."""

    channels: Mapping[str, Array]
    """(rows, sites) numbers of any type, NaN where missing. Empty for a file of bases alone."""
    theta: Mapping[str, Array] = field(default_factory=dict)
    """One value for each block of rows."""
    sizes: Array | None = None
    """(blocks,) rows in each block, if the blocks are not all equal."""
    counts: Array | None = None
    bases: Array | None = None
    """(rows, sites) index into `PAULIS`."""
    bit_order: Literal["left", "right", "unstated"] = "left"
    """Where the format has site 0. Channels and bases are in the order written."""
    numbered: bool = False
    """Whether `theta` only numbers the points, because the file does not keep their values."""
    levels: bool = False
    """Whether the format says that every value is a level, and none marks a missing site."""
    atoms: bool = False
    """Whether NaN is a trap that was not filled, for which shots are dropped by custom."""
    machine_named: bool = False
    """Whether a program numbered the file, so that the numbers in its name are no θ."""
    shape: tuple[int, ...] | None = None
    positions: Array | None = None
    metadata: Mapping[str, float] = field(default_factory=dict)
    """Numbers that may be θ or constants."""
    program: Mapping[str, float] = field(default_factory=dict)
    """The same from the pulse or circuit, used only where nothing else tells points apart."""
    units: Mapping[str, str] = field(default_factory=dict)
    dropped: Mapping[str, int] = field(default_factory=dict)
    lines: Array | None = None
    """(rows,) each row's number in its file."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What one of our own files says of itself."""
    file: str = ""
    source: str = ""
    """The file, followed by the group, sheet or key within it."""

    @property
    def matrix(self) -> Array:
        return np.asarray(next(iter(self.channels.values()), self.bases))

    @property
    def rows(self) -> int:
        return len(self.matrix)

    @property
    def sites(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def blocks(self) -> Array:
        """(blocks,) rows in each block of one θ."""
        count = len(next(iter(self.theta.values()), [0]))
        return np.full(count, self.rows // max(count, 1)) if self.sizes is None else self.sizes

    def within(self, part: str) -> Self:
        """With the name of the file, group or key that holds it put before its source."""
        return replace(self, source="/".join(filter(None, [part, self.source])))

    def with_bases(self, bases: Array) -> Self:
        """From bases for each shot or for all, and for each site or for all."""
        if bases.shape[1] not in (1, self.sites) or len(bases) not in (1, self.rows):
            raise ReadError(
                f"{len(bases):,} rows of {bases.shape[1]} bases do not fit {self.rows:,} shots of "
                f"{self.sites} sites."
            )
        return replace(self, bases=np.broadcast_to(bases, self.matrix.shape))

    def error(self, cause: str) -> ReadError:
        error = ReadError(f"{self.source}: {cause}")
        error.file = self.file or None
        return error

    def place(self, row: int) -> str:
        return f"shot {row + 1}" if self.lines is None else f"row {self.lines[row]}"

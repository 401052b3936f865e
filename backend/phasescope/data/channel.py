"""One quantity, measured on every site of every shot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phasescope.arrays import Array
from phasescope.data.measurements import KINDS, Kind, Measurement, Rows


@dataclass(frozen=True, eq=False)
class Channel:
    name: str
    kind: Kind
    values: Array
    """(rows, sites). Levels and Pauli outcomes: int8 level index. Angles: float32 radians.
    Real values: float32, or float64 where that would lose their variation."""
    coding: tuple[float, ...] = ()
    """The number that each level stands for: (0, 1), (-1, 1), (0, …, K-1), or (1, -1) for Pauli."""
    bases: Array | None = None
    """(rows, sites) int8 index into `PAULIS`, for Pauli outcomes only."""

    @classmethod
    def empty(cls, name: str, kind: Kind, coding: Sequence[float]) -> "Channel":
        """With no shots: only what kind of data there was."""
        nothing = np.zeros((0, 0))
        return cls(name, kind, nothing, tuple(map(float, coding)), nothing)

    @cached_property
    def measurement(self) -> Measurement:
        return KINDS[self.kind](self)

    @property
    def discrete(self) -> bool:
        return self.measurement.discrete

    @property
    def binary(self) -> bool:
        """Two levels, in one basis."""
        return self.kind == "levels" and len(self.coding) == 2

    def numbers(self, rows: Rows = slice(None)) -> Array:
        """(rows, sites) float32 in the data's own coding, NaN where missing."""
        return self._decoded(self.coding, rows) if self.discrete else self.values[rows]

    def spins(self, rows: Rows = slice(None)) -> Array:
        """(rows, sites) float32 of two levels: +1 for the larger number, NaN if missing."""
        return self._decoded((-1, 1) if self.coding[0] < self.coding[1] else (1, -1), rows)

    def take(self, rows: Rows) -> "Channel":
        bases = None if self.bases is None else self.bases[rows]
        return replace(self, values=self.values[rows], bases=bases)

    def transposed(self) -> "Channel":
        """With sites in place of rows, and rows in place of sites."""
        bases = None if self.bases is None else self.bases.T.copy()
        return replace(self, values=self.values.T.copy(), bases=bases)

    def _decoded(self, numbers: tuple[float, ...], rows: Rows) -> Array:
        # MISSING indexes the last entry.
        return np.array([*numbers, np.nan], np.float32).take(self.values[rows])

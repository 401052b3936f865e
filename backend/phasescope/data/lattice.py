"""Sites with coordinates. Every notion of neighbourhood follows from these."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from phasescope.arrays import Array

SHELL_TOLERANCE = 0.03
"""Distances that differ by less than this fraction are the same: traps are placed imperfectly."""


@dataclass(frozen=True, eq=False)
class Lattice:
    positions: Array
    """(sites, 2) float64 x and y. On a rectangle x is the column and y the row."""
    shape: tuple[int, ...] | None = None
    """(N,) or (rows, columns) if the sites fill a chain or a rectangle in row-major order."""
    periods: tuple[float, float] = (0.0, 0.0)
    """The length after which x and y wrap around; 0 for an open boundary."""

    @classmethod
    def regular(cls, shape: tuple[int, ...], periodic: bool = False) -> "Lattice":
        """A chain (N,) or a rectangle (rows, columns) of unit spacing."""
        rows, columns = (1, *shape)[-2:]
        y, x = np.divmod(np.arange(rows * columns), columns)
        # Two sites that wrap around would be joined twice.
        width, height = (float(n) if periodic and n > 2 else 0.0 for n in (columns, rows))
        return cls(np.column_stack([x, y]).astype(float), tuple(shape), (width, height))

    @property
    def sites(self) -> int:
        return len(self.positions)

    @property
    def periodic(self) -> bool:
        return any(self.periods)

    @cached_property
    def spacing(self) -> float:
        """The typical distance to a site's nearest neighbour."""
        if self.sites < 2:
            return 1.0
        return float(np.median(self.tree.query(self.tree.data, k=2)[0][:, 1])) or 1.0

    @cached_property
    def tree(self) -> Any:
        """A SciPy k-d tree of the sites that respects the boundaries."""
        from scipy.spatial import KDTree

        return KDTree(self.positions - self.positions.min(axis=0), boxsize=self.periods)

    def displacement(self, start: Array, end: Array) -> Array:
        """(..., 2) shortest vector from sites `start` to sites `end`."""
        delta: Array = self.positions[end] - self.positions[start]
        for axis, period in enumerate(self.periods):
            if period:
                delta[..., axis] = (delta[..., axis] + period / 2) % period - period / 2
        return delta

    def nearest(self, count: int) -> Array:
        """(sites, ≤ count) each site's nearest sites by distance, itself first."""
        ranks = np.arange(min(count, self.sites)) + 1
        return np.asarray(self.tree.query(self.tree.data, k=ranks)[1])

    def shells(self, count: int) -> list[tuple[float, Array]]:
        """The `count` shortest distances, in spacings, each with its (pairs, 2) sites i < j.

        Where sites have no regular pattern, a shell is a band of distances.
        """
        if self.sites < 2:
            return []
        pairs = self.tree.query_pairs((count + 0.5) * self.spacing, output_type="ndarray")
        pairs = pairs[np.lexsort(pairs.T[::-1])]
        lengths = np.linalg.norm(self.displacement(*pairs.T), axis=-1) / self.spacing
        shells = self._bands(pairs, lengths, SHELL_TOLERANCE, count)
        if len(shells[0][1]) < self.sites / 4:
            return self._bands(pairs, np.maximum(lengths, 1), 0.3, count)
        return shells

    @staticmethod
    def _bands(pairs: Array, lengths: Array, width: float, count: int) -> list[tuple[float, Array]]:
        bands: list[tuple[float, Array]] = []
        while len(pairs) and len(bands) < count:
            inside = lengths <= lengths.min() * (1 + width)
            bands.append((float(lengths[inside].mean()), pairs[inside]))
            pairs, lengths = pairs[~inside], lengths[~inside]
        return bands

    def order(self, kind: Literal["snake", "row"]) -> Array:
        """(sites,) row after row; a snake runs through every second row backwards."""
        x, y = (self.positions - self.positions.min(axis=0)).T / self.spacing
        row = np.unique(np.round(y * 2), return_inverse=True)[1]
        return np.lexsort((np.where(row % 2, -x, x) if kind == "snake" else x, row))

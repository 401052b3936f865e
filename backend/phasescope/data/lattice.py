"""Sites with coordinates. Every notion of neighbourhood follows from these."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from phasescope.arrays import Array

SHELL_TOLERANCE = 0.03
"""Distances that differ by less than this fraction are the same: traps are placed imperfectly."""
_LAYERS_IN_A_ROW = 4


@dataclass(frozen=True, eq=False)
class Lattice:
    positions: Array
    """(sites, 2 or 3) float64 x, y and z. On a grid they are the column, the row and the layer."""
    shape: tuple[int, ...] | None = None
    """(N,), (rows, columns) or (layers, rows, columns) if the sites fill that, in C order."""
    periods: tuple[float, ...] = ()
    """The length after which each coordinate wraps around; 0 for an open boundary, the default."""

    def __post_init__(self) -> None:
        periods = tuple(map(float, self.periods)) or (0.0,) * self.dimensions
        object.__setattr__(self, "periods", periods)

    @classmethod
    def regular(cls, shape: tuple[int, ...], periodic: bool = False) -> "Lattice":
        """A chain (N,), a rectangle (rows, columns) or a box (layers, rows, columns)."""
        extents = (1, *shape) if len(shape) == 1 else tuple(shape)
        positions = np.indices(extents, float).reshape(len(extents), -1)[::-1].T
        # Two sites that wrap around would be joined twice.
        periods = tuple(n if periodic and n > 2 else 0 for n in extents[::-1])
        return cls(np.ascontiguousarray(positions), tuple(shape), periods)

    @property
    def dimensions(self) -> int:
        """The number of coordinates: 2, also for a chain, or 3."""
        return int(self.positions.shape[1])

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
    def flat_positions(self) -> Array:
        """(sites, 2) where to draw each site. The layers of a 3D lattice lie side by side."""
        if self.dimensions == 2:
            return self.positions
        plane, layer = self.positions[:, :2], self._ranks(2)
        across = max(int(np.ceil(np.sqrt(layer.max() + 1))), _LAYERS_IN_A_ROW)
        row, column = np.divmod(layer, across)
        pitch = np.ptp(plane, axis=0) + 2 * self.spacing
        return np.asarray(plane + np.column_stack([column, row]) * pitch)

    @cached_property
    def tree(self) -> Any:
        """A SciPy k-d tree of the sites that respects the boundaries."""
        from scipy.spatial import KDTree

        return KDTree(self.positions - self.positions.min(axis=0), boxsize=self.periods)

    def displacement(self, start: Array, end: Array) -> Array:
        """(..., dimensions) shortest vector from sites `start` to sites `end`."""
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
        """(sites,) row after row, layer after layer; a snake reverses every second row."""
        x, row = self.positions[:, 0], self._ranks(1)
        if self.dimensions == 3:
            row = row + self._ranks(2) * (row.max() + 1)
        return np.lexsort((np.where(row % 2, -x, x) if kind == "snake" else x, row))

    def _ranks(self, axis: int) -> Array:
        """(sites,) the number of each site's row (axis 1) or layer (axis 2)."""
        along = self.positions[:, axis]
        return np.unique(np.round((along - along.min()) / self.spacing * 2), return_inverse=True)[1]

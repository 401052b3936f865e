"""The sites as cells of the simplest Bravais lattice that holds them all.

A honeycomb or kagome lattice is a triangular one with holes, and the links of a square lattice are
another square lattice. Shifts, clusters and Fourier transforms then work alike on all of them.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, depth_first_order

from phasescope.arrays import Array
from phasescope.data import Lattice

_TOLERANCE = 0.2
"""In spacings: a site this near to a cell's place lies in that cell."""
_FINE_CELL = 1 / 3
"""In spacings: the cell of the grid that takes sites with no regular pattern."""
_MOST_CELLS_A_SITE = 64


@dataclass(frozen=True, eq=False)
class Embedding:
    cells: Array
    """(sites, rank) int64 from 0, in units of the basis. A chain or a ring has rank 1."""
    basis: Array
    """(rank, 3) vectors in spacings."""
    wraps: tuple[bool, ...]
    regular: bool = True
    """False if the sites are only rounded to a fine grid."""

    @property
    def rank(self) -> int:
        return len(self.basis)

    @property
    def dimensions(self) -> int:
        """The number of x, y and z that the basis uses."""
        return int(np.flatnonzero(np.abs(self.basis).max(axis=0) > 0.01).max()) + 1

    @cached_property
    def extent(self) -> Array:
        return np.asarray(self.cells.max(axis=0) + 1)

    @cached_property
    def positions(self) -> Array:
        """(sites, 3) in spacings, free of the errors with which the sites were placed."""
        return np.asarray(self.cells @ self.basis)

    @cached_property
    def reciprocal(self) -> Array:
        """(rank, 3) the reciprocal basis, in units of π."""
        return np.asarray(2 * np.linalg.pinv(self.basis).T)

    @cached_property
    def odd(self) -> Array:
        """(sites,) whether a site has the other colour than site 0, as on a chessboard."""
        return np.asarray((self.cells - self.cells[0]).sum(axis=1) % 2 == 1)

    @cached_property
    def bonds(self) -> Array:
        """(directions, rank) the shifts to nearest neighbours, one of each opposite pair."""
        if not self.regular:
            return np.zeros((0, self.rank), np.int64)
        shifts = np.array(
            [s for s in product((1, 0, -1), repeat=self.rank) if s > (0,) * self.rank]
        )
        short = np.linalg.norm(shifts @ self.basis, axis=1) < 1 + _TOLERANCE / 2
        return np.asarray(shifts[short | (np.abs(shifts).sum(axis=1) == 1)])

    def shifted(self, shifts: Array, sites: Array | slice = slice(None)) -> Array:
        """(sites, shifts) the site at each shift from each site; −1 where there is none."""
        cells = self.cells[sites, None] + shifts
        cells = np.where(self.wraps, cells % self.extent, cells)
        inside = np.asarray(((cells >= 0) & (cells < self.extent)).all(axis=2))
        return np.where(
            inside, self._sites[tuple(np.moveaxis(cells * inside[..., None], 2, 0))], -1
        )

    def copies(self, shifts: Array) -> Array:
        """(copies, shifts) the sites of a cluster, wherever it fits."""
        found = self.shifted(shifts)
        distinct = np.diff(np.sort(found, axis=1), axis=1).all(axis=1)
        return np.asarray(found[(found >= 0).all(axis=1) & distinct])

    def vectors(self, shifts: Array) -> tuple[float, ...]:
        """x, y and z of each shift in turn, as a term holds them."""
        return tuple(((shifts @ self.basis).round(2) + 0.0).ravel().tolist())

    def shifts(self, vectors: tuple[float, ...]) -> Array | None:
        """The reverse of `vectors`, or None if one of them leads to no cell."""
        wanted = np.reshape(vectors, (-1, 3))
        shifts = (wanted @ self.reciprocal.T / 2).round().astype(np.int64)
        return shifts if np.abs(shifts @ self.basis - wanted).max() < _TOLERANCE else None

    @cached_property
    def _sites(self) -> Array:
        sites = np.full(self.extent, -1)
        sites[tuple(self.cells.T)] = np.arange(len(self.cells))
        return sites


@lru_cache(maxsize=4)
def embedding_of(lattice: Lattice) -> Embedding:
    positions = np.zeros((lattice.sites, 3))
    positions[:, : lattice.dimensions] = lattice.positions - lattice.positions[0]
    positions /= lattice.spacing
    if chain := _as_chain(lattice, positions):
        return chain
    basis = _shortest_basis(lattice, positions)
    cells = (positions @ np.linalg.pinv(basis)).round()
    # A fit to all sites evens out the errors of placing them.
    fit = np.linalg.lstsq(np.column_stack([cells, np.ones(len(cells))]), positions)[0]
    misfit = np.abs(cells @ fit[:-1] + fit[-1] - positions).max()
    sparse = np.prod(np.ptp(cells, axis=0) + 1) > _MOST_CELLS_A_SITE * lattice.sites
    if misfit > _TOLERANCE or sparse or len(np.unique(cells, axis=0)) < lattice.sites:
        return _on_fine_grid(positions)
    basis = fit[:-1] / np.linalg.norm(fit[0])
    cells = (cells - cells.min(axis=0)).astype(np.int64)
    periods = np.zeros(3)
    periods[: lattice.dimensions] = np.array(lattice.periods) / lattice.spacing
    spans = np.abs(basis) * (cells.max(axis=0) + 1)[:, None]
    wraps = np.abs(spans[:, None] - np.diag(periods)).max(axis=2).min(axis=1) < _TOLERANCE
    return Embedding(cells, basis.round(9), tuple(wraps.tolist()))


def _as_chain(lattice: Lattice, positions: Array) -> Embedding | None:
    """Sites on a line, however spaced, or on one path or ring of nearest neighbours."""
    centred, sites = positions - positions.mean(axis=0), lattice.sites
    along = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    along *= np.sign(along[np.abs(along).argmax()])
    if np.abs(centred - np.outer(centred @ along, along)).max() < _TOLERANCE:
        order, closed = np.argsort(centred @ along), lattice.periodic
    else:
        pairs = lattice.tree.query_pairs((1 + _TOLERANCE) * lattice.spacing, output_type="ndarray")
        degree = np.bincount(pairs.ravel(), minlength=sites)
        graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(sites, sites)).tocsr()
        square = sites == 4 and len(pairs) == 4
        if degree.max() > 2 or square or connected_components(graph, directed=False)[0] > 1:
            return None
        order, closed = depth_first_order(graph, degree.argmin(), False)[0], len(pairs) == sites
    return Embedding(np.argsort(order)[:, None], np.eye(1, 3), (closed,))


def _shortest_basis(lattice: Lattice, positions: Array) -> Array:
    """The shortest independent vectors between sites, those along x first."""
    probes = np.linalg.norm(positions - positions.mean(axis=0), axis=1).argsort()[:64]
    near = lattice.tree.query(lattice.tree.data[probes], k=min(40, lattice.sites))[1][:, 1:]
    steps = np.zeros((near.size, 3))
    found = lattice.displacement(np.repeat(probes, near.shape[1]), near.ravel())
    steps[:, : lattice.dimensions] = found / lattice.spacing
    steps = np.concatenate([steps, -steps])
    basis = np.zeros((0, 3))
    for _ in range(lattice.dimensions):
        beyond = np.linalg.norm(steps - steps @ np.linalg.pinv(basis) @ basis, axis=1) > 0.4
        if not beyond.any():
            break
        lengths = np.where(beyond, np.linalg.norm(steps, axis=1), np.inf)
        shortest = steps[lengths < lengths.min() + _TOLERANCE]
        chosen = shortest[(shortest @ [1, 0.5, 0.25]).argmax()]
        alike = np.abs(steps - chosen).max(axis=1) < 1.5 * _TOLERANCE
        basis = np.vstack([basis, steps[alike].mean(axis=0)])
    return basis


def _on_fine_grid(positions: Array) -> Embedding:
    spans = np.ptp(positions, axis=0)
    used = spans > _TOLERANCE
    roomy = (spans[used].prod() / _MOST_CELLS_A_SITE / len(positions)) ** (1 / used.sum())
    size = max(_FINE_CELL, roomy)
    cells = ((positions - positions.min(axis=0))[:, used] / size).round().astype(np.int64)
    return Embedding(cells, np.eye(3)[used] * size, (False,) * int(used.sum()), regular=False)

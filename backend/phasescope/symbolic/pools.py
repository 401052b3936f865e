"""The sites that a term is averaged over, described so that they can be found on any lattice."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Lattice
from phasescope.errors import PhasescopeError

Shape = Literal[
    "site",
    "shell",
    "step",
    "path",
    "pairs",
    "copies",
    "sites",
    "wave",
    "structure",
    "star",
    "pattern",
]
Zone = Literal["", "corner", "edge", "bulk"]

SHELLS = 5
_TOLERANCE = 0.2
"""In spacings: sites this near are the same site."""


@dataclass(frozen=True)
class Pool:
    """What `numbers` holds:

    - `site` (every site) and `pairs` (every pair): nothing;
    - `shell`: the rank of a distance, from 0; `step`: that and a direction in degrees;
    - `path` (a site between two nearest neighbours): the angle at it in degrees;
    - `sites`: their indices; `copies` (with their symmetric images): x and y of each;
    - `wave` (sites weighted by cos q·r), `structure` and `star` (over q's images): q/π;
    - `pattern` (a structure factor with no period): the sign of each site.
    """

    shape: Shape
    numbers: tuple[float, ...] = ()
    zone: Zone = ""


@dataclass(frozen=True, eq=False)
class Geometry:
    lattice: Lattice

    @cached_property
    def coordinates(self) -> Array:
        """(sites, 2) in spacings from the lower corner; whole numbers where they nearly are.

        A straight chain lies along x, however it lay in the lab.
        """
        exact: Array = self.lattice.positions / self.lattice.spacing
        along, across = np.linalg.eigh(np.cov(exact.T, bias=True))[1].T[::-1]
        if np.ptp(exact @ across) < _TOLERANCE:
            exact = np.outer(exact @ along * np.sign(along[np.abs(along).argmax()]), [1, 0])
        exact -= exact.min(axis=0)
        return exact.round() if np.abs(exact - exact.round()).max() < _TOLERANCE else exact

    @cached_property
    def chain(self) -> bool:
        return not self.coordinates[:, 1].any()

    @cached_property
    def shells(self) -> list[tuple[float, Array]]:
        """Each distance with its pairs, in reading order also across a periodic boundary."""
        return [(r, self._forward(pairs)) for r, pairs in self.lattice.shells(SHELLS)]

    @cached_property
    def zones(self) -> Array:
        """(sites,) corners have the fewest neighbours and the bulk the most; a chain has edges."""
        bonds = self.tuples(Pool("shell", (0,)))
        degree = np.bincount(bonds.ravel(), minlength=self.lattice.sites)
        zones = np.where(degree == degree.max(), "bulk", "edge").astype("U6")
        if len(np.unique(degree)) > 2:
            zones[degree == degree.min()] = "corner"
        return zones

    @cached_property
    def paths(self) -> dict[float, Array]:
        """By the angle at the middle one, (paths, 3) sites joined by two shortest bonds."""
        bonds = self.tuples(Pool("shell", (0,)))
        both = np.concatenate([bonds, bonds[:, ::-1]])
        middle, end = both[np.argsort(both[:, 0], kind="stable")].T
        found = [np.zeros((0, 3), np.int64)]
        for gap in range(1, np.bincount(middle, minlength=1).max()):
            same = middle[gap:] == middle[:-gap]
            found.append(np.column_stack([end[:-gap], middle[gap:], end[gap:]])[same])
        paths = np.concatenate(found)
        back, on = (self.lattice.displacement(paths[:, 1], paths[:, i]) @ [1, 1j] for i in (0, 2))
        paths = np.where(self._is_backward(on - back)[:, None], paths[:, ::-1], paths)
        angles = np.round(np.abs(np.angle(on * back.conj(), deg=True)) / 30) * 30
        return {float(angle): paths[angles == angle] for angle in np.unique(angles)[::-1]}

    @cached_property
    def symmetries(self) -> tuple[Array, Array]:
        """(images, 2, 2) rotations and mirrors that keep the lattice, and (images, sites) where
        they send each site."""
        from scipy.spatial import KDTree

        centred = self.coordinates - self.coordinates.mean(axis=0)
        cos, sin = np.cos(np.arange(12) * np.pi / 6), np.sin(np.arange(12) * np.pi / 6)
        turns = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
        matrices, tree = np.concatenate([turns, turns * [1, -1]]), KDTree(centred)
        # A few sites rule out most candidates.
        for sites in (centred[:: len(centred) // 8 + 1], centred):
            distances, images = tree.query(sites @ matrices.transpose(0, 2, 1))
            kept = distances.max(axis=1) < _TOLERANCE
            matrices, images = matrices[kept], images[kept]
        return matrices, images

    def directions(self, shell: int) -> Array:
        """The direction of each pair of a shell, in degrees from the x axis."""
        steps = self.lattice.displacement(*self.shells[shell][1].T) @ [1, 1j]
        return np.asarray(np.round(np.angle(steps, deg=True) / 15) * 15 % 180)

    def copies(self, sites: Array) -> Pool:
        """The pool of these sites and their images."""
        return Pool("copies", tuple(self.coordinates[sites].ravel().round(2).tolist()))

    def lengths(self, pairs: Array) -> Array:
        """(pairs,) distances in spacings."""
        steps = self.lattice.displacement(*pairs.T)
        return np.asarray(np.linalg.norm(steps, axis=1) / self.lattice.spacing)

    def tuples(self, pool: Pool) -> Array:
        """(tuples, sites in one) indices; none where this lattice has no such sites."""
        tuples = self._tuples(pool.shape, pool.numbers)
        if not pool.zone:
            return tuples
        zones = self.zones[tuples]
        if pool.zone == "corner":
            return np.asarray(tuples[(zones == "corner").any(axis=1)])
        return np.asarray(tuples[((zones == "bulk") == (pool.zone == "bulk")).all(axis=1)])

    def waves(self, pool: Pool) -> Array:
        """(wave vectors, sites) exp(i q·r)."""
        if pool.shape == "pattern":
            return np.array([pool.numbers], complex)
        q = np.pi * np.array([pool.numbers])
        if pool.shape == "star":
            q = np.unique((self.symmetries[0] @ q[0]).round(9), axis=0)
            q = q[~self._is_backward(q @ [1, 1j])]
        return np.asarray(np.exp(1j * q @ self.coordinates.T))

    def _tuples(self, shape: Shape, numbers: tuple[float, ...]) -> Array:
        if shape in ("shell", "step"):
            shell = int(numbers[0])
            if shell >= len(self.shells):
                return np.zeros((0, 2), np.int64)
            pairs = self.shells[shell][1]
            return pairs if shape == "shell" else pairs[self.directions(shell) == numbers[1]]
        if shape == "path":
            return self.paths.get(numbers[0], np.zeros((0, 3), np.int64))
        if shape == "pairs":
            return np.column_stack(np.triu_indices(self.lattice.sites, 1))
        if shape == "sites":
            return np.array([numbers], np.int64)
        if shape == "copies":
            gaps = np.abs(np.reshape(numbers, (-1, 1, 2)) - self.coordinates).max(axis=2)
            if gaps.min(axis=1).max() > _TOLERANCE:
                raise PhasescopeError("This lattice lacks a site that the formula needs.")
            return np.array(sorted(set(map(tuple, self.symmetries[1][:, gaps.argmin(axis=1)]))))
        return np.arange(self.lattice.sites)[:, None]

    def _forward(self, pairs: Array) -> Array:
        backward = self._is_backward(self.lattice.displacement(*pairs.T) @ [1, 1j])
        return np.where(backward[:, None], pairs[:, ::-1], pairs)

    @staticmethod
    def _is_backward(steps: Array) -> Array:
        level = np.abs(steps.imag) <= 0.1 * np.abs(steps)
        return np.where(level, steps.real < 0, steps.imag < 0)


@lru_cache(maxsize=4)
def geometry_of(lattice: Lattice) -> Geometry:
    return Geometry(lattice)

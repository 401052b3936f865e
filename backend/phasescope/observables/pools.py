"""The sites that a term is averaged over, described so that they can be found on any lattice."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import permutations, product
from typing import Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Lattice
from phasescope.errors import PhasescopeError
from phasescope.observables.embedding import embedding_of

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
    "cluster",
]
Zone = Literal["", "corner", "edge", "bulk", "even", "odd"]

SHELLS = 5
_TOLERANCE = 0.2
"""In spacings: sites this near are the same site."""


@dataclass(frozen=True)
class Pool:
    """What `numbers` holds:

    - `site` (every site) and `pairs` (every pair): nothing;
    - `shell`: the rank of a distance, from 0; `step`: that and a direction: its angle from the x
      axis in degrees and, if it leaves the plane, its angle from that;
    - `path` (a site between two nearest neighbours): the angle at it in degrees;
    - `sites`: their indices; `copies` (with their symmetric images): the coordinates of each;
    - `wave` (sites weighted by cos q·r), `structure` and `star` (over q's images): q/π;
    - `pattern` (a structure factor with no period): the sign of each site;
    - `cluster` (wherever it fits): x, y and z of each site from the first. Its zones are the two
      colours of a chessboard, of which `even` has site 0.
    """

    shape: Shape
    numbers: tuple[float, ...] = ()
    zone: Zone = ""


@dataclass(frozen=True, eq=False)
class Geometry:
    lattice: Lattice

    @cached_property
    def coordinates(self) -> Array:
        """(sites, 2 or 3) in spacings from the lower corner; whole numbers where they nearly are.

        A straight chain lies along x, however it lay in the lab.
        """
        exact: Array = self.lattice.positions / self.lattice.spacing
        axes = np.linalg.eigh(np.cov(exact.T, bias=True))[1]
        if np.ptp(exact @ axes[:, :-1], axis=0).max() < _TOLERANCE:
            along = axes[:, -1] * np.sign(axes[np.abs(axes[:, -1]).argmax(), -1])
            exact = np.outer(exact @ along, np.eye(len(along))[0])
        exact -= exact.min(axis=0)
        return exact.round() if np.abs(exact - exact.round()).max() < _TOLERANCE else exact

    @cached_property
    def extends(self) -> list[bool]:
        """Whether the sites differ in each coordinate."""
        return [bool(column.any()) for column in self.coordinates.T]

    @cached_property
    def chain(self) -> bool:
        return not any(self.extends[1:])

    @cached_property
    def periods(self) -> Array:
        """The length in spacings after which each of `coordinates` wraps around, or 0."""
        periods = np.array(self.lattice.periods) / self.lattice.spacing
        return np.sort(periods)[::-1] if self.chain else periods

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
        back, on = (self.lattice.displacement(paths[:, 1], paths[:, i]) for i in (0, 2))
        paths = np.where(self.is_backward(on - back)[:, None], paths[:, ::-1], paths)
        cosines = (on * back).sum(axis=1) / np.prod(np.linalg.norm([on, back], axis=2), axis=0)
        angles = np.round(np.degrees(np.arccos(cosines.clip(-1, 1))) / 30) * 30
        return {float(angle): paths[angles == angle] for angle in np.unique(angles)[::-1]}

    @cached_property
    def symmetries(self) -> tuple[Array, Array]:
        """(images, D, D) rotations and mirrors that keep the lattice, and (images, sites) where
        they send each site."""
        from scipy.spatial import KDTree

        centred = self.coordinates - self.coordinates.mean(axis=0)
        cos, sin = np.cos(np.arange(12) * np.pi / 6), np.sin(np.arange(12) * np.pi / 6)
        turns = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
        matrices, tree = np.concatenate([turns, turns * [1, -1]]), KDTree(centred)
        if self.lattice.dimensions == 3:
            flat = np.pad(matrices, ((0, 0), (0, 1), (0, 1)))
            cubic = product(permutations(np.eye(3)), product([1, -1], repeat=3))
            found = [flat + np.diag([0, 0, up]) for up in (1, -1)]
            found.append(np.array([np.multiply(axes, signs) for axes, signs in cubic]))
            matrices = np.unique(np.concatenate(found).round(12) + 0.0, axis=0)
        # A few sites rule out most candidates.
        for sites in (centred[:: len(centred) // 8 + 1], centred):
            distances, images = tree.query(sites @ matrices.transpose(0, 2, 1))
            kept = distances.max(axis=1) < _TOLERANCE
            matrices, images = matrices[kept], images[kept]
        return matrices, images

    def directions(self, shell: int) -> Array:
        """(pairs, 2) the angles of a shell's pairs in degrees: from the x axis and the plane."""
        steps = self.lattice.displacement(*self.shells[shell][1].T)
        flat, up = steps[:, :2] @ [1, 1j], steps[:, 2:].sum(axis=1)
        angles = np.degrees([np.angle(flat), np.arctan2(up, np.abs(flat))])
        around, above = np.round(angles / 15) * 15
        around = np.where(above == 90, 0, around % np.where(above, 360, 180))
        return np.asarray(np.column_stack([around, above]) + 0.0)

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
        if pool.zone in ("even", "odd"):
            return np.asarray(
                tuples[embedding_of(self.lattice).odd[tuples[:, 0]] == (pool.zone == "odd")]
            )
        zones = self.zones[tuples]
        if pool.zone == "corner":
            return np.asarray(tuples[(zones == "corner").any(axis=1)])
        return np.asarray(tuples[((zones == "bulk") == (pool.zone == "bulk")).all(axis=1)])

    def waves(self, pool: Pool) -> Array:
        """(wave vectors, sites) exp(i q·r)."""
        if pool.shape == "pattern":
            return np.array([pool.numbers], complex)
        q = np.pi * np.array([(*pool.numbers, 0.0, 0.0)[: self.lattice.dimensions]])
        if pool.shape == "star":
            q = np.unique((self.symmetries[0] @ q[0]).round(9), axis=0)
            q = q[~self.is_backward(q)]
        return np.asarray(np.exp(1j * q @ self.coordinates.T))

    def _tuples(self, shape: Shape, numbers: tuple[float, ...]) -> Array:
        if shape in ("shell", "step"):
            shell = int(numbers[0])
            if shell >= len(self.shells):
                return np.zeros((0, 2), np.int64)
            pairs = self.shells[shell][1]
            if shape == "shell":
                return pairs
            return np.asarray(pairs[(self.directions(shell) == (*numbers[1:], 0)[:2]).all(axis=1)])
        if shape == "path":
            return self.paths.get(numbers[0], np.zeros((0, 3), np.int64))
        if shape == "cluster":
            embedding = embedding_of(self.lattice)
            shifts = embedding.shifts(numbers)
            return np.zeros((0, 1), np.int64) if shifts is None else embedding.copies(shifts)
        if shape == "pairs":
            return np.column_stack(np.triu_indices(self.lattice.sites, 1))
        if shape == "sites":
            return np.array([numbers], np.int64)
        if shape == "copies":
            gaps = np.abs(
                np.reshape(numbers, (-1, 1, self.lattice.dimensions)) - self.coordinates
            ).max(axis=2)
            if gaps.min(axis=1).max() > _TOLERANCE:
                raise PhasescopeError("This lattice lacks a site that the formula needs.")
            return np.array(sorted(set(map(tuple, self.symmetries[1][:, gaps.argmin(axis=1)]))))
        return np.arange(self.lattice.sites)[:, None]

    def _forward(self, pairs: Array) -> Array:
        backward = self.is_backward(self.lattice.displacement(*pairs.T))
        return np.where(backward[:, None], pairs[:, ::-1], pairs)

    @staticmethod
    def is_backward(steps: Array) -> Array:
        """(steps,) whether the last clear component of each of (steps, D) vectors is negative."""
        clear = np.abs(steps) > 0.1 * np.linalg.norm(steps, axis=1, keepdims=True)
        last = steps.shape[1] - 1 - clear[:, ::-1].argmax(axis=1)
        return np.asarray(steps[np.arange(len(steps)), last] < 0)


@lru_cache(maxsize=4)
def geometry_of(lattice: Lattice) -> Geometry:
    return Geometry(lattice)

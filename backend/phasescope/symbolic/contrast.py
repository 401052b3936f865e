"""Bounded samples of a region's shots. Training shots fit and choose; held-out shots only score."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from phasescope.arrays import Array, runs_of
from phasescope.data import Dataset
from phasescope.data.dataset import Part
from phasescope.errors import PhasescopeError
from phasescope.observables.table import Shots

Role = Literal["fit", "choose", "score"]

CHOOSING = 0.3
"""The share of training shots that choose among fitted formulas."""
_USUAL_SITES = 40
_FEWEST_BLOCKS = 32


@dataclass(frozen=True, eq=False)
class Blocks:
    """Stretches of rows that count as independent draws from their side of a contrast."""

    starts: Array
    inside: Array
    counts: Array
    """(rows,) shots that each row stands for."""

    def __len__(self) -> int:
        return len(self.starts)

    def residuals(self, parts: Array) -> Array:
        """(blocks, columns) what each block adds to the sums of (columns, rows) `parts`, less its
        share of its side's. Their squares add up to the variance of those sums."""
        sums = np.add.reduceat(parts, self.starts, axis=1).T.astype(float)
        sizes = np.add.reduceat(self.counts, self.starts).astype(float)
        for side in (self.inside, ~self.inside):
            share = sizes[side] / max(sizes[side].sum(), 1)
            sums[side] -= np.outer(share, sums[side].sum(axis=0))
        return sums


@dataclass(frozen=True, eq=False)
class Contrast:
    """Two regions to tell apart, as masks over θ."""

    data: Dataset
    inside: Array
    outside: Array
    seed: int = 0
    """Of resamples and shuffles. Which shots fit, choose and score belongs to the data set."""

    @classmethod
    def of(cls, data: Dataset, inside: Array, outside: Array | None, seed: int = 0) -> "Contrast":
        """With no `outside`, against all other points."""
        inside = _mask(data, inside, "inside")
        outside = ~inside if outside is None else _mask(data, outside, "outside")
        if np.any(inside & outside):
            raise PhasescopeError("A point cannot be both inside and outside the region.")
        if not inside.any():
            raise PhasescopeError("The region is empty: select at least one point.")
        if not outside.any():
            raise PhasescopeError("No point is left outside the region to compare it with.")
        held = data.shots("heldout")
        if not (held[inside].any() and held[outside].any()):
            raise PhasescopeError(
                "A formula is tested on held-out shots, and one of the regions has none. It "
                "needs points with at least two shots."
            )
        return cls(data, inside, outside, seed)

    def shots(self, role: Role, most: int, single: bool = False) -> Shots:
        """About `most` rows, half of them on each side. `single` expands counted shots."""
        quota = np.zeros(self.data.points, np.int64)
        for side in (self.inside, self.outside):
            quota[side] = -(-most // (2 * side.sum()))
        return self.shots_at(role, quota, single)

    def shots_at(self, role: Role, quota: Array, single: bool = False) -> Shots:
        """Up to about `quota` rows of each point."""
        if self.data.counts is None:
            return self._ordered(role, quota)
        points = np.flatnonzero(quota)
        drawn = (self._counted(point, role, quota[point], single) for point in points.tolist())
        rows, weights = zip(*drawn, strict=True)
        batches = np.repeat(points, [len(own) for own in rows])
        return Shots(self.data, np.concatenate(rows), np.concatenate(weights), batches)

    def rows(self, most: float) -> int:
        """`most` rows, or fewer of a large lattice."""
        return int(most * np.clip(_USUAL_SITES / self.data.sites, 0.02, 1))

    def blocks(self, shots: Shots) -> "Blocks":
        """To resample: whole points or, on a side with few of them, stretches of their shots."""
        points = self.data.point_of(shots.rows[shots.starts])
        inside = self.inside[points]
        parts = -(-_FEWEST_BLOCKS // np.bincount(inside, minlength=2)[inside.astype(int)])
        times = self.data.correlation.times[points]
        parts = np.minimum(parts, np.maximum(self.data.shots()[points] // (4 * times), 1))
        batch, place = runs_of(shots.lengths)
        part = place * parts[batch] // shots.lengths[batch]
        starts = np.flatnonzero((place == 0) | (np.diff(part, prepend=-1) != 0))
        return Blocks(starts, inside[batch[starts]], shots.weights)

    def balanced(self, shots: Shots) -> Array:
        """(rows,) weights that sum to ½ inside and to −½ outside."""
        inside = self.inside[shots.batches]
        totals = np.bincount(inside, shots.weights)
        return np.asarray(shots.weights * np.where(inside, 0.5 / totals[1], -0.5 / totals[0]))

    @cached_property
    def _parts(self) -> tuple[Array, Array]:
        """The training rows and the held-out rows."""
        return self.data.rows_of("train"), self.data.rows_of("heldout")

    def _ordered(self, role: Role, quota: Array) -> Shots:
        """Evenly spread. Those that choose are one stretch, so correlated shots share a role."""
        part = self._parts[role == "score"]
        sizes = self.data.shots("heldout" if role == "score" else "train")
        bounds = np.cumsum(sizes) - sizes
        stretch = np.maximum(np.round(CHOOSING * sizes).astype(int), 1)
        start = np.arange(len(sizes)) * 7919 % np.maximum(sizes - stretch + 1, 1)
        skipped = np.where(sizes > 1, stretch, 0)
        available = {"fit": sizes - skipped, "choose": stretch, "score": sizes}[role]
        taken = np.minimum(quota, available)
        points, place = runs_of(taken)
        place = place * available[points] // taken[points]
        if role == "choose":
            place += start[points]
        elif role == "fit":
            place += skipped[points] * (place >= start[points])
        return Shots(self.data, part[bounds[points] + place], np.ones_like(place), points)

    def _counted(self, point: int, role: Role, quota: int, single: bool) -> tuple[Array, Array]:
        part: Part = "heldout" if role == "score" else "train"
        rows = self.data.rows_at(point, part)
        weights = self.data.weights(part, rows)
        rng = np.random.default_rng(point)
        choosing = rng.binomial(weights, CHOOSING)
        if role != "score" and 0 < choosing.sum() < weights.sum():
            weights = choosing if role == "choose" else weights - choosing
        if (weights.sum() if single else len(rows)) > (quota := max(quota, 16)):
            weights = rng.binomial(weights, min(quota / weights.sum(), 1))
        if single:
            return rng.permutation(np.repeat(rows, weights)), np.ones(weights.sum(), np.int64)
        return rows[weights > 0], weights[weights > 0]


def filled(values: Array) -> Array:
    """With the mean in place of NaN, which says nothing either way."""
    known = ~np.isnan(values)
    return np.where(known, values, values[known].sum() / max(known.sum(), 1))


def _mask(data: Dataset, mask: Array, name: str) -> Array:
    mask = np.asarray(mask)
    if mask.dtype != bool or mask.size != data.points:
        raise PhasescopeError(f"`{name}` must be {data.points} booleans, one for each θ point.")
    return mask.ravel()

"""Where a map changes fastest, on any sweep of θ.

A map is cut at the level at which it is steepest: the mean of its levels, weighted by a power of
its slope there. Flat stretches have no weight, so it does not matter how much of them a sweep has.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array, csr_array, eye_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from phasescope.arrays import Array
from phasescope.data import Layer, sweep

_DRAWS = 200
_SLOPE_POWER = 3
_CLEAR_STEP = 8.0
"""A map is smoothed until its steep steps are this many errors high."""
_ZERO = 0.025
"""The share of its range below which a map has not yet set in."""
_UNDERSTATED = 1.1
"""Noise favours a steep step at the level, so repeats scatter this much more than the draws."""
_ABRUPT = 5.0
"""A jump is this many times as steep as the steps beside it."""


class SweepGraph:
    """The θ points, joined to their neighbours."""

    def __init__(self, theta: Array, shots: Array) -> None:
        self.theta, self.shots, self.points = theta, shots, len(theta)
        self.on_grid = sweep.is_grid(theta)
        self.dimensions = int(np.count_nonzero(np.ptp(theta, axis=0)))
        self.places = sweep.scaled(
            np.array([_evened(column) for column in theta.T]).reshape(-1, len(theta)).T
        )
        if self.on_grid:
            self.places = self.places * [len(axis) - 1 for axis in sweep.axes(theta)]
        self.edges = sweep.edges(theta)
        if not self.on_grid and self.points > 1:
            self.edges = self._connected(self.edges)
        self.adjacent = self.matrix(self.edges)

    def beside(self, inside: Array) -> Array:
        """(points,) whether a point has a neighbour among those `inside`."""
        return np.asarray(self.adjacent @ inside.astype(float) > 0)

    def interior(self, inside: Array) -> Array:
        return inside & ~self.beside(~inside)

    def patches(self, labels: Array) -> Array:
        """(points,) a number for each connected piece of one label."""
        within = self.edges[labels[self.edges[:, 0]] == labels[self.edges[:, 1]]]
        return np.asarray(connected_components(self.matrix(within), directed=False)[1])

    def deepest(self, inside: Array) -> int:
        """The point of a region that is farthest from its border, or else the middle one."""
        if inside.all():
            return self.points // 2
        while (inner := self.interior(inside)).any() and (inner != inside).any():
            inside = inner
        return int(np.flatnonzero(inside)[np.count_nonzero(inside) // 2])

    def crossing(self, inside: Array) -> Array:
        """(edges,) whether an edge leads out of a region."""
        return np.asarray(inside[self.edges[:, 0]] != inside[self.edges[:, 1]])

    def matrix(self, edges: Array) -> csr_array:
        ends = np.concatenate([edges, edges[:, ::-1]]).T.astype(np.int32)
        return coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(self.points,) * 2).tocsr()

    def _connected(self, edges: Array) -> Array:
        """With the shortest links that join clumps of points, which are each other's nearest."""
        if connected_components(self.matrix(edges), directed=False)[0] == 1:
            return edges
        from scipy.spatial.distance import cdist

        links = np.column_stack(minimum_spanning_tree(cdist(self.places, self.places)).nonzero())
        return np.unique(np.concatenate([edges, np.sort(links, axis=1)]), axis=0)


def _evened(values: Array) -> Array:
    """A parameter, or its logarithm if that is what was swept in even steps."""
    axis = np.unique(values)
    if len(axis) < 4 or axis[0] <= 0:
        return values
    linear, logarithmic = (np.diff(x).std() / np.diff(x).mean() for x in (axis, np.log(axis)))
    return np.log(values) if logarithmic < 0.5 * linear else values


@dataclass(frozen=True, eq=False)
class Contour:
    graph: SweepGraph
    layer: Layer
    edges: Array
    """(edges, 2) those of the graph on which the map is considered."""
    maps: Array
    """(points, 1 + draws) the smoothed map, then copies of it with fresh noise of its errors."""
    slopes: Array
    """(edges, 1 + draws)"""
    levels: Array
    """(1 + draws,) the steepest level of each."""
    kinked: bool = False

    @property
    def values(self) -> Array:
        return self.maps[:, 0]

    @property
    def level(self) -> float:
        return float(self.levels[0])

    @property
    def above(self) -> Array:
        return np.asarray(self.values > self.level)

    @cached_property
    def height(self) -> Array:
        """(points,) 0 at the level, 1 at the map's highest point and −1 at its lowest."""
        used = self.values[np.unique(self.edges)]
        span = np.where(self.above, used.max() - self.level, self.level - used.min())
        return np.asarray((self.values - self.level) / np.maximum(span, 1e-30))

    def flattens(self, side: int) -> bool:
        """Whether the map has passed its steepest part on its high (1) or low (−1) side."""
        reached = side * self.height[self.edges]
        beyond = (reached.min(axis=1) > 0) & (reached.max(axis=1) > 0.7)
        across = (reached.min(axis=1) < 0.25) & (reached.max(axis=1) > -0.25) & ~beyond
        if not beyond.any() or not across.any():
            return False
        ratio = self.slopes[beyond].mean(axis=0) / (self.slopes[across].mean(axis=0) + 1e-30)
        return bool(np.mean(ratio < 0.85) > 0.9)

    def at_onset(self) -> "Contour | None":
        """Cut at its foot instead, if it leaves a flat zero at nearly its full slope.

        An order parameter's square does so where fluctuations do not round it off. Its steepest
        level is then ill defined, and the kink is the transition.
        """
        used = self.maps[np.unique(self.edges)]
        low, span = np.quantile(used, 0.1, axis=0), np.ptp(used, axis=0)
        bottom, top = np.sort((self.values[self.edges] - low[0]) / span[0], axis=1).T
        foot, body = (bottom > _ZERO) & (top < 0.25), (top >= 0.35) & (bottom < 0.7)
        flat = np.count_nonzero(top < 2 * _ZERO)
        if flat < max(3, 0.7 * (foot | body).sum()) or not foot.any() or not body.any():
            return None
        ratio = self.slopes[foot].mean(axis=0) / self.slopes[body].mean(axis=0)
        if np.mean(ratio > 0.7) < 0.7:
            return None
        return replace(self, levels=low + 2 * _ZERO * span, kinked=True)

    def spread_above(self, within: Array) -> Array:
        """`above`, with each point `within` that the map leaves out on its neighbours' side."""
        known = np.isin(np.arange(self.graph.points), self.edges)
        above = self.above & known
        while (rim := self.graph.beside(known) & within & ~known).any():
            above |= rim & self.graph.beside(above)
            known |= rim
        return above

    def crossed(self, edge: Array) -> tuple[float, float] | None:
        """How far along an edge the level lies, with the error; None if it is not on that edge."""
        start, end = self.maps[edge]
        step = end[0] - start[0]
        share = (self.level - start[0]) / step if step else -1.0
        if not 0 <= share <= 1:
            return None
        misses = start + share * (end - start) - self.levels
        # Where one step holds most of the change, the boundary may lie anywhere within it.
        unresolved = (abs(step) / np.ptp(self.values[np.unique(self.edges)])) ** 2 / np.sqrt(12)
        return float(share), float(np.hypot(_UNDERSTATED * misses[1:].std() / step, unresolved))


def contour(graph: SweepGraph, layer: Layer, within: Array | None = None) -> Contour | None:
    """Of the points `within`; None if the map does not change between any two of them."""
    known = np.isfinite(layer.values) & (True if within is None else within)
    edges = graph.edges[known[graph.edges].all(axis=1)]
    values, errors = _measured(layer, known, graph.shots)
    if not len(edges) or not np.ptp(values[edges], axis=1).any():
        return None
    # The same draws every time: they only carry the errors through the steps below.
    noise = np.random.default_rng(0).standard_normal((graph.points, _DRAWS))
    maps = values[:, None] + np.column_stack([0 * errors, errors[:, None] * noise])
    links = graph.matrix(edges)
    degree = links.sum(axis=1)
    blur = eye_array(graph.points) + (links - eye_array(graph.points) * degree) / (2 * degree.max())
    places, passes = graph.places, 0
    most = (graph.points ** (1 / graph.dimensions) / 8) ** 2 // 1
    while True:
        start, end = maps[edges.T]
        steps = np.abs(end - start)
        lengths = np.linalg.norm(np.diff(places[edges], axis=1)[:, 0], axis=1)
        slopes = steps / np.maximum(lengths, 1e-3 * np.median(lengths) + 1e-12)[:, None]
        weights = steps * (slopes / slopes.max()) ** _SLOPE_POWER
        scatter = (end - start)[:, 1:].std(axis=1)
        if weights[:, 0] @ (steps[:, 0] - _CLEAR_STEP * scatter) > 0 or passes >= most:
            levels = (weights * (start + end) / 2).sum(axis=0) / weights.sum(axis=0)
            return Contour(graph, layer, edges, maps, slopes, levels)
        for _ in range(max(passes, 1)):
            maps, places, passes = blur @ maps, blur @ places, passes + 1


def jumps(graph: SweepGraph, layer: Layer, above: Array, within: Array | None = None) -> Array:
    """(edges,) whether an edge out of `above` is one abrupt step, between two gentle slopes."""
    known = np.isfinite(layer.values) & (True if within is None else within)
    values, errors = _measured(layer, known, graph.shots)
    edges, usable = graph.edges, known[graph.edges].all(axis=1)
    steps, noise = np.ptp(values[edges], axis=1), np.linalg.norm(errors[edges], axis=1)
    lengths = np.linalg.norm(np.diff(graph.places[edges], axis=1)[:, 0], axis=1)
    crossing = graph.crossing(above)
    gentle = np.full(graph.points, -1.0)
    for end in edges[usable & ~crossing].T:
        np.maximum.at(gentle, end, (np.maximum(steps - noise, 0) / lengths)[usable & ~crossing])
    beside = gentle[edges]
    # With one side unseen, the step might only be the start of a fast decay.
    factor = _ABRUPT * np.where(beside.min(axis=1) < 0, 2, 1)
    abrupt = (beside.max(axis=1) >= 0) & (steps / lengths > factor * beside.max(axis=1))
    # Metastable shots give the point beside a jump a wide error, which must not hide the jump.
    own = np.where(graph.shots[edges].min(axis=1) < 10, 2 * factor, 1) * noise
    clear = steps > np.maximum(2 * factor * np.median(noise[usable]), own)
    large = clear & (steps > 0.3 * np.ptp(values[known]))
    return np.asarray(usable & crossing & abrupt & large)


def _measured(layer: Layer, known: Array, shots: Array) -> tuple[Array, Array]:
    """Values and errors with no gaps. A few shots say little of their own scatter, so a point
    of few has at least that of the others."""
    assert layer.errors is not None
    errors = np.nan_to_num(layer.errors)
    typical = np.sqrt(np.mean(errors**2 * shots) / shots)
    errors = np.where(shots < 10, np.maximum(errors, typical), errors)
    return np.where(known, layer.values, 0), np.where(known, errors, 0)

"""Where regimes meet, and whether the `change` map has a ridge there."""

from typing import Literal

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from phasescope.arrays import Array
from phasescope.data import Layer, sweep

Kind = Literal["ridge", "jump", "slope", "crossover", "unclear"]

_SIGNIFICANT = 3.0
_PROMINENT = 1.5
"""A ridge is this many times as high as the ground on both of its sides."""
_ABRUPT = 10
"""With no ground on one side, `change` must fall by this factor within a step on the other."""


class Borders:
    """The regimes on the graph of neighbouring θ points."""

    def __init__(self, theta: Array, regimes: Array) -> None:
        self.regimes, self.edges = regimes, sweep.edges(theta)
        varying = max(int(np.count_nonzero(np.ptp(theta, axis=0))), 1)
        self._reach = max(round(len(theta) ** (1 / varying) / 2), 3)
        ends = np.sort(regimes[self.edges], axis=1)
        self.crossing: Array = ends[:, 0] != ends[:, 1]
        """(edges,) whether an edge leads into another regime."""
        self.crossings: dict[tuple[int, int], Array] = {
            (a, b): self.edges[np.all(ends == (a, b), axis=1)]
            for a, b in np.unique(ends, axis=0).tolist()
            if a != b
        }
        """For two regimes, the lower first, the (edges, 2) that lead from one to the other."""

    def around(self, regime: int) -> dict[int, tuple[int, int]]:
        """Each neighbouring regime, and its key in `crossings`."""
        return {sum(pair) - regime: pair for pair in self.crossings if regime in pair}

    def touched(self) -> Array:
        """(points,) whether a point has a neighbour in another regime."""
        return np.isin(np.arange(len(self.regimes)), self.edges[self.crossing])

    def patches(self, regime: int) -> int:
        """The number of separate pieces of a regime."""
        within = self.edges[np.all(self.regimes[self.edges] == regime, axis=1)]
        labels = connected_components(self._graph_of(within), directed=False)[1]
        return len(np.unique(labels[self.regimes == regime]))

    def kind(self, pair: tuple[int, int], change: Layer) -> Kind:
        """From the profile of `change` across a boundary, taken along all of it.

        A mixture often draws its line not on a ridge's crest but on its slope.
        """
        ends = np.unique(self.crossings[pair])
        distance, _, source = dijkstra(
            self._graph_of(self.edges), False, ends, return_predecessors=True, min_only=True
        )
        assert change.errors is not None
        used = (distance <= self._reach) & np.isfinite(change.values + change.errors)
        upper = self.regimes[source[used]] == pair[1]
        shells, shell = np.unique((distance[used] + 0.5) * (2 * upper - 1), return_inverse=True)
        close = np.flatnonzero(np.abs(shells) < self._reach / 2)
        if len(shells) < 3 or not len(close):
            return "unclear"
        # Medians, so that one sharp end does not speak for the whole boundary.
        height, error = (
            np.array(ndimage.median(one[used], shell, np.arange(len(shells))))
            for one in (change.values, change.errors)
        )
        # Neighbouring points share their edges, so about three count as one.
        error /= np.sqrt(np.maximum(np.bincount(shell) / 3, 1))
        # Uphill from the boundary, so as not to borrow the ridge of another one.
        crest = int(np.abs(shells).argmin())
        for _ in close:
            nearby = close[np.abs(close - crest) <= 2]
            crest = nearby[height[nearby].argmax()]
        if not height[crest] > _SIGNIFICANT * error[crest]:
            return "unclear"
        prominent = height[crest] > _PROMINENT * height
        noise = np.hypot(error, error[crest])
        certain = prominent & (height[crest] - height > _SIGNIFICANT * noise)
        if certain[:crest].any() and certain[crest:].any():
            return "ridge" if abs(shells[crest]) < 2 else "slope"
        # A step lifts `change` on both of its sides, so the ground lies two steps away or more.
        for own, other in ((shells < 0, shells > 0), (shells > 0, shells < 0)):
            if np.abs(shells[own]).max(initial=0) < 2 and abs(shells[crest]) < 2:
                abrupt = certain & other & (np.abs(shells) < 2) & (height[crest] > _ABRUPT * height)
                return "jump" if abrupt.any() else "unclear"
        return "unclear" if prominent[:crest].any() and prominent[crest:].any() else "crossover"

    def _graph_of(self, edges: Array) -> coo_array:
        ends = tuple(edges.T.astype(np.int32))
        return coo_array((np.ones(len(edges)), ends), shape=(len(self.regimes),) * 2)

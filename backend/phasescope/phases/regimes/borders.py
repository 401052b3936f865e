"""Where regimes meet on the graph of neighbouring θ points."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from phasescope.arrays import Array
from phasescope.data import sweep


class Borders:
    def __init__(self, theta: Array, regimes: Array) -> None:
        self.regimes, self.edges = regimes, sweep.edges(theta)
        ends = np.sort(regimes[self.edges], axis=1)
        self.crossing: Array = ends[:, 0] != ends[:, 1]
        """(edges,) whether an edge leads into another regime."""
        self.crossings: dict[tuple[int, int], Array] = {
            (a, b): self.edges[np.all(ends == (a, b), axis=1)]
            for a, b in np.unique(ends, axis=0).tolist()
            if a != b
        }
        """For two regimes, the lower first, the (edges, 2) that lead from one to the other."""

    def around(self, regime: int) -> dict[int, Array]:
        """Each neighbouring regime, and the edges that lead to it."""
        return {sum(pair) - regime: own for pair, own in self.crossings.items() if regime in pair}

    def touched(self) -> Array:
        """(points,) whether a point has a neighbour in another regime."""
        return np.isin(np.arange(len(self.regimes)), self.edges[self.crossing])

    def patches(self, regime: int) -> int:
        """The number of separate pieces of a regime."""
        within = self.edges[np.all(self.regimes[self.edges] == regime, axis=1)]
        graph = coo_array((np.ones(len(within)), tuple(within.T)), shape=(len(self.regimes),) * 2)
        labels = connected_components(graph, directed=False)[1]
        return len(np.unique(labels[self.regimes == regime]))

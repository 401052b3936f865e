"""Boundaries as lines, for drawing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasescope.arrays import Array
from phasescope.data import sweep
from phasescope.phases.boundaries import Boundary, Kind


@dataclass(frozen=True, eq=False)
class Curve:
    """A stretch of boundary, in the order of drawing."""

    between: tuple[int, int]
    kind: Kind
    theta: Array
    """(crossings, parameters), as is `error`."""
    error: Array


def curves(theta: Array, boundaries: Sequence[Boundary]) -> list[Curve]:
    """Crossings, strung into lines that have no gaps. `theta` has all points of the data set."""
    ranks = [np.unique(column, return_inverse=True)[1] for column in theta.T]
    places = np.transpose(ranks) if sweep.is_grid(theta) else sweep.scaled(theta)
    found = []
    for between, kind in dict.fromkeys((one.between, one.kind) for one in boundaries):
        own = [one for one in boundaries if (one.between, one.kind) == (between, kind)]
        ends = places[[one.edge for one in own]]
        step = np.median(np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1))
        at, error = np.array([(one.theta, one.error) for one in own]).swapaxes(0, 1)
        for path in _paths(ends.mean(axis=1), 1.5 * step):
            found.append(Curve(between, kind, at[path], error[path]))
    return found


def _paths(places: Array, reach: float) -> list[list[int]]:
    """Indices, each path from an end to the nearest place that is left, while within reach."""
    gaps = np.linalg.norm(places[:, None] - places, axis=2)
    left, paths = np.ones(len(places), bool), []
    while left.any():
        crowding = np.where(left, (gaps[:, left] <= reach).sum(axis=1), np.inf)
        path, nearest = list[int](), int(crowding.argmin())
        while not path or (left.any() and gaps[path[-1], nearest] <= reach):
            path.append(nearest)
            left[nearest] = False
            nearest = int(np.where(left, gaps[nearest], np.inf).argmin())
        paths.append(path)
    return paths

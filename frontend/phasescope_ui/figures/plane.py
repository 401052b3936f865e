"""The part of θ that a map shows: up to two axes, and a slice through the other parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Parameter, sweep

BANDS = 5
"""Scattered points share no value to slice at, so a slice is one of this many bands."""


@dataclass(frozen=True, eq=False)
class Plane:
    parameters: Sequence[Parameter]
    theta: Array
    """(points, parameters) of the whole data set."""
    axes: tuple[int, ...]
    """The parameters along x and y: none, one or two."""
    cuts: Mapping[int, int]
    """For every other parameter that varies, which of its `levels` is shown."""

    @classmethod
    def of(
        cls,
        parameters: Sequence[Parameter],
        theta: Array,
        axes: Sequence[int] = (),
        cuts: Mapping[int, int] | None = None,
    ) -> "Plane":
        """Fill in what was not chosen, and ignore choices that these parameters do not allow."""
        sizes = [len(values) for values in sweep.axes(theta)]
        varied = [i for i, size in enumerate(sizes) if size > 1]
        finest = sorted(sorted(varied, key=lambda i: -sizes[i])[:2])
        shown = tuple(dict.fromkeys(i for i in (*axes, *finest) if i in varied))[:2]
        plane = cls(parameters, theta, shown, {})
        levels = {i: len(plane.levels(i)) for i in varied if i not in shown}
        chosen = {i: (cuts or {}).get(i, (count - 1) // 2) % count for i, count in levels.items()}
        return cls(parameters, theta, shown, chosen)

    def levels(self, parameter: int) -> list[tuple[float, float]]:
        """The lowest and highest value in each slice that can be taken of a parameter."""
        values = np.unique(self.theta[:, parameter])
        few = sweep.is_grid(self.theta) or len(values) <= 2 * BANDS
        return [
            (part[0], part[-1]) for part in np.array_split(values, len(values) if few else BANDS)
        ]

    @cached_property
    def points(self) -> Array:
        """(shown,) indices of the points in the slice."""
        kept = np.ones(len(self.theta), bool)
        for parameter, level in self.cuts.items():
            low, high = self.levels(parameter)[level]
            kept &= (self.theta[:, parameter] >= low) & (self.theta[:, parameter] <= high)
        return np.flatnonzero(kept)

    @cached_property
    def places(self) -> Array:
        """(shown, axes) θ of the points in the slice."""
        return np.asarray(self.theta[self.points][:, list(self.axes)])

    @cached_property
    def kind(self) -> Literal["curve", "grid", "scatter"]:
        if len(self.axes) < 2:
            return "curve"
        ticks = [len(values) for values in self.ticks]
        distinct = len(np.unique(self.cells[0] * ticks[0] + self.cells[1])) == len(self.points)
        return "grid" if min(ticks) > 1 and distinct and sweep.is_grid(self.places) else "scatter"

    @cached_property
    def ticks(self) -> list[Array]:
        return sweep.axes(self.places)

    @cached_property
    def cells(self) -> tuple[Array, Array]:
        """The row and the column of each shown point on the grid of `ticks`."""
        column, row = (np.searchsorted(self.ticks[i], self.places[:, i]) for i in (0, 1))
        return row, column

    @property
    def labels(self) -> list[str]:
        return [self.parameters[i].label for i in self.axes]

    def raster(self, values: Array, empty: float = np.nan) -> Array:
        """(rows, columns) image of (points,) values, with y running upward."""
        image = np.full([len(values) for values in self.ticks[::-1]], empty, float)
        image[self.cells] = values[self.points]
        return image

    def xy(self, values: Array) -> Array:
        """(shown, 2) where the points of a map of `values` are drawn."""
        if len(self.axes) == 2:
            return self.places
        x = self.places[:, 0] if self.axes else np.zeros(len(self.points))
        return np.column_stack([x, values[self.points]])

    def describe_level(self, parameter: int, level: int) -> str:
        return sweep.span(self.parameters[parameter], *self.levels(parameter)[level])

    def describe(self, points: Array) -> str:
        return sweep.extent(self.parameters, self.theta[points])


def borders(ticks: Array) -> Array:
    """(ticks + 1,) edges of the cells around unevenly spaced ticks."""
    middles = (ticks[1:] + ticks[:-1]) / 2
    return np.asarray(np.r_[2 * ticks[0] - middles[0], middles, 2 * ticks[-1] - middles[-1]])


def enclosed(xy: Array, polygon: Array) -> Array:
    """(points,) which of the (points, 2) lie in a (corners, 2) polygon, by the even-odd rule."""
    x, y = xy.T
    inside = np.zeros(len(xy), bool)
    for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside

"""The part of θ that a map shows: up to two axes, and a slice through the other parameters.

Points that are scattered over many parameters would leave every slice nearly empty. They are all
shown at once, projected on a model's latents or on the principal axes of θ.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Parameter, sweep
from phasescope_ui.figures.axes import Axis, natural_spacing, spacings

BANDS = 5
"""Scattered points share no value to slice at, so a slice is one of this many bands."""
_MOST_SLICED = 3
"""Parameters over which scattered points are still sliced."""
_PRINCIPAL_AXES = 3
_MOST_COLUMNS = 100
"""Of θ in a figure's table, which travels with every redraw. A job's own CSV has them all."""


@dataclass(frozen=True, eq=False)
class Plane:
    parameters: Sequence[Parameter]
    theta: Array
    """(points, parameters) of the whole data set."""
    axes: tuple[Axis, ...]
    """Along x and y: none, one or two."""
    cuts: Mapping[int, int]
    """For every other parameter that varies, which of its `levels` is shown."""
    choices: tuple[Axis, ...]
    """All that could be its axes."""

    @classmethod
    def of(
        cls,
        parameters: Sequence[Parameter],
        theta: Array,
        keys: Sequence[str] = (),
        cuts: Mapping[int, int] | None = None,
        spaced: Mapping[int, str] | None = None,
        latents: Sequence[Axis] = (),
    ) -> "Plane":
        """Fill in what was not chosen, and ignore choices that these parameters do not allow.

        `keys` name the axes, `spaced` gives parameters' spacings, and `latents` serve a projection.
        """
        sizes = [len(values) for values in sweep.axes(theta)]
        varied = {
            i: _parameter_axis(i, parameters[i], theta[:, i], (spaced or {}).get(i))
            for i in _varied(theta)
        }
        if is_projected(theta):
            choices = (*latents, *_principal_axes(theta[:, list(varied)]), *varied.values())
            return cls(parameters, theta, _first_two(choices, keys), {}, choices)
        finest = sorted(sorted(varied, key=lambda i: -sizes[i])[:2])
        choices = tuple(varied.values())
        axes = _first_two(choices, [*keys, *map(str, finest)])
        whole = cls(parameters, theta, axes, {}, choices)
        levels = {i: len(whole.levels(i)) for i, axis in varied.items() if axis not in axes}
        chosen = {i: (cuts or {}).get(i, (count - 1) // 2) % count for i, count in levels.items()}
        return replace(whole, cuts=chosen)

    def levels(self, parameter: int) -> list[tuple[float, float]]:
        """The lowest and highest value in each slice that can be taken of a parameter."""
        values = np.unique(self.theta[:, parameter])
        few = sweep.is_grid(self.theta) or len(values) <= 2 * BANDS
        return [
            (part[0], part[-1]) for part in np.array_split(values, len(values) if few else BANDS)
        ]

    @cached_property
    def _slices(self) -> Array:
        """(points, cuts) the level at which each point lies."""
        slices = np.zeros((len(self.theta), len(self.cuts)), int)
        for column, parameter in enumerate(self.cuts):
            highest = [high for _, high in self.levels(parameter)]
            slices[:, column] = np.searchsorted(highest, self.theta[:, parameter])
        return slices

    @cached_property
    def points(self) -> Array:
        """(shown,) indices of the points in the slice."""
        return np.flatnonzero((self._slices == list(self.cuts.values())).all(axis=1))

    def showing(self, points: Sequence[int] | Array) -> "Plane":
        """This slice if it holds any of the points, or else the one that holds the most."""
        if not len(points) or np.isin(points, self.points).any():
            return self
        slices, counts = np.unique(self._slices[points], axis=0, return_counts=True)
        fullest = slices[counts.argmax()].tolist()
        return replace(self, cuts=dict(zip(self.cuts, fullest, strict=True)))

    @cached_property
    def places(self) -> Array:
        """(shown, axes) the `coordinates` of the points in the slice."""
        columns = [axis.coordinates[self.points] for axis in self.axes]
        return np.reshape(columns, (len(self.axes), len(self.points))).T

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
    def borders(self) -> list[Array]:
        """On a grid, the coordinates of the cells' edges along each axis."""
        return [axis.borders(ticks) for axis, ticks in zip(self.axes, self.ticks, strict=True)]

    @cached_property
    def cells(self) -> tuple[Array, Array]:
        """The row and the column of each shown point on the grid of `ticks`."""
        column, row = (np.searchsorted(self.ticks[i], self.places[:, i]) for i in (0, 1))
        return row, column

    @property
    def labels(self) -> list[str]:
        return [axis.label for axis in self.axes]

    @property
    def listed(self) -> list[Axis]:
        """The columns that say where each point lies, in a figure's table."""
        return list(dict.fromkeys(self.axes + self.choices[:_MOST_COLUMNS]))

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

    def on_screen(self, xy: Array) -> Array:
        """`Axis.on_screen` of (n, 2) coordinates."""
        screen = np.array(xy, float)
        for column, axis in enumerate(self.axes):
            screen[:, column] = axis.on_screen(screen[:, column])
        return screen

    def within(self, polygon: Array) -> Array:
        """Indices of the shown points that a lasso of (corners, 2) coordinates encloses."""
        return np.asarray(
            self.points[enclosed(self.on_screen(self.places), self.on_screen(polygon))]
        )

    def nearest(self, x: float, y: float) -> int:
        """The shown point that is closest to these coordinates on the screen."""
        return int(self.points[closest(self.on_screen(np.vstack([self.places, [x, y]])))])

    def describe_level(self, parameter: int, level: int) -> str:
        return sweep.span(self.parameters[parameter], *self.levels(parameter)[level])

    def describe(self, points: Array) -> str:
        return sweep.extent(self.parameters, self.theta[points])


def is_latent(key: str) -> bool:
    """Whether a run's map of this key is one of its latents."""
    return bool(re.fullmatch(r"z\d+", key))


def is_projected(theta: Array) -> bool:
    return len(_varied(theta)) > _MOST_SLICED and not sweep.is_grid(theta)


def _varied(theta: Array) -> list[int]:
    return [int(i) for i in np.flatnonzero(np.ptp(theta, axis=0))]


def _parameter_axis(index: int, parameter: Parameter, values: Array, wanted: str | None) -> Axis:
    spacing = next((one for one in spacings(values) if one == wanted), natural_spacing(values))
    return Axis(str(index), parameter.label, values, spacing)


def _first_two(choices: Sequence[Axis], keys: Sequence[str]) -> tuple[Axis, ...]:
    named = [axis for key in keys for axis in choices if axis.key == key]
    return tuple(dict.fromkeys([*named, *choices]))[:2]


def _principal_axes(theta: Array) -> list[Axis]:
    """The directions of most spread, with each parameter in units of its standard deviation."""
    standard = (theta - theta.mean(axis=0)) / theta.std(axis=0)
    axes = []
    directions = np.linalg.svd(standard, full_matrices=False)[2][:_PRINCIPAL_AXES]
    for number, direction in enumerate(directions, 1):
        # The SVD leaves the sign open, and a shared view must not flip from machine to machine.
        sign = np.sign(direction[np.abs(direction).argmax()])
        label = f"Principal axis {number} of θ"
        axes.append(Axis(f"pc{number}", label, standard @ direction * sign))
    return axes


def closest(places: Array) -> int:
    """Which of the (n + 1, dimensions) places is nearest to the last, whatever their units."""
    unit = sweep.scaled(places)
    return int(np.linalg.norm(unit[:-1] - unit[-1], axis=1).argmin())


def enclosed(xy: Array, polygon: Array) -> Array:
    """(points,) which of the (points, 2) lie in a (corners, 2) polygon, by the even-odd rule."""
    x, y = xy.T
    inside = np.zeros(len(xy), bool)
    for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside

"""An axis of a map: what it shows, and whether its values are spaced linearly, by log or evenly."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from phasescope.arrays import Array
from phasescope_ui.figures import style

Spacing = Literal["linear", "log", "even"]

_EVEN_ENOUGH = 0.5
"""Values drawn uniformly at random have an `_evenness` of about 0.7."""
_CROWDED = 0.1
_MOST_TICKS = 8


@dataclass(frozen=True, eq=False)
class Axis:
    key: str
    """Its name in the address. For a parameter, that is the parameter's index."""
    label: str
    values: Array
    """(points,) for the whole data set."""
    spacing: Spacing = "linear"

    @property
    def is_parameter(self) -> bool:
        return self.key.isdigit()

    @cached_property
    def coordinates(self) -> Array:
        """(points,) as Plotly is given them: the values or, on an even axis, their ranks."""
        if self.spacing == "even":
            return np.unique(self.values, return_inverse=True)[1].astype(float)
        return self.values

    def place(self, values: Array) -> Array:
        """The `coordinates` of any values, also between those of the points."""
        if self.spacing == "even":
            levels = np.unique(self.values)
            return np.asarray(np.interp(values, levels, np.arange(len(levels))))
        # An error bar may reach below zero.
        return values.clip(self.values.min() / 10) if self.spacing == "log" else values

    def on_screen(self, coordinates: Array) -> Array:
        """In units that are linear in pixels, which Plotly takes for ranges and annotations."""
        return np.log10(coordinates) if self.spacing == "log" else coordinates

    def borders(self, ticks: Array) -> Array:
        """(ticks + 1,) coordinates of the edges of cells, which meet halfway on the screen."""
        at = self.on_screen(ticks)
        middles = (at[1:] + at[:-1]) / 2
        edges = np.r_[2 * at[0] - middles[0], middles, 2 * at[-1] - middles[-1]]
        return np.asarray(10**edges if self.spacing == "log" else edges)

    def layout(self) -> dict[str, Any]:
        if self.spacing != "even":
            digits = style.hover_format(self.values)
            return style.axis(self.label, type=self.spacing, hoverformat=digits)
        levels = np.unique(self.values)
        return style.axis(
            f"{self.label}, values evenly spaced",
            type="linear",
            labelalias={str(rank): f"{level:.4g}" for rank, level in enumerate(levels)},
            tickformat="d",
            hoverformat="d",
            dtick=-(-len(levels) // _MOST_TICKS),
        )


def spacings(values: Array) -> list[Spacing]:
    """Those that an axis of these values can have."""
    return ["linear", "log", "even"] if values.min() > 0 else ["linear", "even"]


def natural_spacing(values: Array) -> Spacing:
    """Linear, unless that crowds most of the distinct values into a small part of the axis."""
    levels = np.unique(values)
    if len(levels) < 3 or _evenness(levels) >= _EVEN_ENOUGH:
        return "linear"
    if "log" in spacings(levels) and _evenness(np.log(levels)) >= _EVEN_ENOUGH:
        return "log"
    return "even" if _evenness(levels) < _CROWDED else "linear"


def _evenness(levels: Array) -> float:
    """The median step between ascending values over the mean step: 1 if all are equal."""
    steps = np.diff(levels)
    return float(np.quantile(steps, 0.5, method="lower") / steps.mean())

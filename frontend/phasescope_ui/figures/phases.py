"""A phase diagram on a map: its boundaries with their errors, and its phases' names."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Layer
from phasescope.phases.boundaries import Boundary
from phasescope.phases.curves import curves
from phasescope_ui.figures import style
from phasescope_ui.figures.plane import Plane, is_projected
from phasescope_ui.figures.style import INK, Trace, plain
from phasescope_ui.text import measured

_DASHES = {"transition": "solid", "crossover": "6px,4px"}
_LETTERS = 48
"""That fit across a map as it is exported."""
_MOST_LISTED = 3
"""Boundaries whose places a curve's legend gives."""


@dataclass(frozen=True, eq=False)
class Phases:
    """What maps show of a phase diagram."""

    names: Sequence[str] = ()
    """Of phases 1, 2, …"""
    boundaries: Sequence[Boundary] = ()

    def titled(self, layer: Layer) -> Layer:
        """One of the diagram's own maps, under the present name of its phase."""
        titles = {f"order{k}": f"Order parameter: {name}" for k, name in enumerate(self.names, 1)}
        return replace(layer, title=titles.get(layer.key, layer.title))

    def crossing(self, plane: Plane) -> list[Boundary]:
        """The boundaries between two points of the slice. A projection would scatter them."""
        shown = set() if is_projected(plane.theta) else set(plane.points.tolist())
        return [boundary for boundary in self.boundaries if shown.issuperset(boundary.edge)]


NO_PHASES = Phases()


def placed(plane: Plane, theta: Array) -> Array:
    """(n, axes) the coordinates of (n, parameters) values of θ."""
    return np.column_stack([axis.place(theta[:, int(axis.key)]) for axis in plane.axes])


def boundary_curves(plane: Plane, phases: Phases) -> list[Trace]:
    """On two axes: a dot with error bars for each crossing, on a line that is solid or dashed."""
    crossings = phases.crossing(plane)
    if not crossings:
        return []
    # A line goes on where its kind changes.
    lines = curves(plane.theta, [replace(one, kind="transition") for one in crossings])
    gap = np.full((1, len(plane.parameters)), np.nan)
    theta = np.vstack([part for line in lines for part in (line.theta, gap)])
    error = np.vstack([part for line in lines for part in (line.error, gap)])
    kind_at = {one.theta: one.kind for one in crossings}
    kinds = np.array([kind_at.get(tuple(place), "") for place in theta.tolist()])
    xy, low, high = (placed(plane, theta + side * error) for side in (0, -1, 1))
    size = float(np.clip(160 / np.sqrt(len(plane.points)), 2, 5.5))

    def drawn(on_line: Array, dotted: Array, colour: str, wider: float = 0) -> Trace:
        x, y = np.where(on_line[:, None], xy, np.nan).T
        trace = style.overlay(x, y, mode="lines+markers", legendgroup="boundaries")
        for axis, name in enumerate(("error_x", "error_y")):
            above, below = np.where(dotted, [(high - xy)[:, axis], (xy - low)[:, axis]], 0)
            trace[name] = style.error_bars(above, colour)
            trace[name] |= {"arrayminus": below, "width": 0, "thickness": 1.2 + wider}
        trace["line"] = {"color": colour, "width": 1.4 + wider}
        trace["marker"] = {"color": colour, "size": size + 1.5 * wider, "line": {"color": colour}}
        return trace

    # The white edge keeps them visible on the darkest colours.
    traces = [drawn(kinds != "", kinds != "", "white", 1.6) | {"showlegend": False}]
    if (gradual := kinds == "crossover").any():
        reached = gradual | np.roll(gradual, 1) | np.roll(gradual, -1)
        dashed = drawn(reached, gradual, INK)
        dashed["line"]["dash"] = _DASHES["crossover"]
        dashed["marker"] |= {"color": "white", "line": {"color": INK, "width": 1}}
        traces.append(dashed | {"name": "crossover"})
    if (sharp := kinds == "transition").any():
        traces.append(drawn(sharp, sharp, INK) | {"name": "transition"})
    return traces


def boundary_lines(plane: Plane, phases: Phases) -> list[dict[str, Any]]:
    """On one axis: an upright line for each boundary, in a band that is its error."""
    boundaries, shapes, listed = phases.crossing(plane), [], set()
    for boundary in boundaries:
        (axis,) = plane.axes
        index = int(axis.key)
        value, error = boundary.theta[index], boundary.error[index]
        low, middle, high = axis.place(value + error * np.array([-1, 0, 1])).tolist()
        name: str = boundary.kind
        if len(boundaries) <= _MOST_LISTED:
            name += plain(f" at {plane.parameters[index].name} = {measured(value, error)}")
        line = {"color": INK, "width": 1.2, "dash": _DASHES[boundary.kind]}
        shapes.append(_band(low, high, INK, 0.16))
        shapes.append(
            _upright("line", middle, middle, line=line, name=name, showlegend=name not in listed)
        )
        listed.add(name)
    return shapes


def _upright(kind: str, left: float, right: float, **more: Any) -> dict[str, Any]:
    height = {"yref": "paper", "y0": 0, "y1": 1}
    return {"type": kind, "x0": left, "x1": right, "layer": "below", **height, **more}


def _band(left: float, right: float, colour: str, opacity: float) -> dict[str, Any]:
    return _upright("rect", left, right, fillcolor=colour, opacity=opacity, line={"width": 0})


@dataclass(frozen=True, eq=False)
class Stretches:
    """Parts of a figure's layout."""

    bands: list[dict[str, Any]]
    names: list[dict[str, Any]]
    range: Array


def stretches(plane: Plane, labels: Array, phases: Phases) -> Stretches:
    """On one axis: each stretch of one phase, shaded from boundary to boundary and named."""
    x, own = plane.xy(labels)[:, 0], labels[plane.points]
    edges = plane.borders[0].copy() if plane.axes else np.array([-0.5, 0.5])
    for boundary in phases.crossing(plane):
        after = np.searchsorted(x, plane.axes[0].coordinates[list(boundary.edge)].max())
        edges[after] = placed(plane, np.array([boundary.theta])).item()
    starts = np.r_[0, np.flatnonzero(np.diff(own)) + 1]
    ends = edges[np.r_[starts, len(own)]]
    seen = plane.on_screen(ends[:, None])[:, 0]
    shapes, names = [], []
    for i, number in enumerate(own[starts].astype(int).tolist()):
        shapes.append(_band(ends[i], ends[i + 1], style.tint(number), 0.7))
        share = (seen[i + 1] - seen[i]) / (seen[-1] - seen[0])
        top = {"x": (seen[i] + seen[i + 1]) / 2, "y": 1, "yref": "paper", "yanchor": "top"}
        names.append(_label(number, phases.names[number - 1], share) | top)
    return Stretches(shapes, names, seen[[0, -1]])


def _label(number: int, name: str, share: float) -> dict[str, Any]:
    """For a region with this share of the map's width. If it is too narrow, the number alone."""
    letters = max(min(int(share * _LETTERS), 24), 1)
    lines = textwrap.wrap(
        f"{number} {name}", letters, break_long_words=False, break_on_hyphens=False
    )
    fits = len(lines) <= 4 and max(map(len, lines)) <= 1.6 * letters
    words = plain("\n".join(lines).removeprefix(str(number))) if fits else ""
    return {"text": f"<b>{number}</b>{words}", "showarrow": False, "borderpad": 3}


def labels_on_map(plane: Plane, labels: Array, names: Sequence[str] = ()) -> list[dict[str, Any]]:
    """On two axes: each category's number and name, where it has the most room."""
    from scipy.spatial import KDTree

    own, places = labels[plane.points], plane.on_screen(plane.places)
    unit = (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-300)
    # A label is wider than it is tall.
    stretched, shape = unit * [0.7, 1], np.array([0.7, 1])
    to_edge = (np.minimum(unit, 1 - unit) * shape).min(axis=1) + 0.03
    notes = []
    for number in np.unique(own[np.isfinite(own)]).astype(int).tolist():
        inside = np.flatnonzero(own == number)
        to_others = KDTree(stretched[own != number]).query(stretched[inside])[0]
        off_centre = np.abs(unit[inside] - np.median(unit[inside], axis=0)).sum(axis=1)
        best = inside[(np.minimum(to_others, to_edge[inside]) - 0.01 * off_centre).argmax()]
        beside = unit[(own != number) & (np.abs(unit[:, 1] - unit[best, 1]) < 0.05), 0]
        left = beside[beside < unit[best, 0]].max(initial=0)
        right = beside[beside > unit[best, 0]].min(initial=1)
        label = _label(number, names[number - 1] if names else "", right - left)
        anchor = ("left", "center", "right")[np.searchsorted([0.1, 0.9], unit[best, 0])]
        where = {"x": places[best, 0], "y": places[best, 1], "xanchor": anchor}
        # Only the pale colours of named regions can be written on.
        box = {} if names and plane.kind == "grid" else {"bgcolor": "rgba(255,255,255,0.8)"}
        notes.append(label | where | box)
    return notes

"""Values on the lattice: mean images, single shots, and weights on bonds."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Lattice
from phasescope_ui.figures import style
from phasescope_ui.figures.style import AUTOMATIC, Figure, Trace, plain

Shade = Literal["magnitude", "signed", "angle"]

_ROOM = np.array([300, 200])
"""Pixels that a lattice may fill. Plotly sizes markers in pixels, so they follow from this."""
_MOST_DISCS = 700
_MOST_BONDS = 400


def shading(values: Array, shade: Shade = "magnitude") -> tuple[list[str], tuple[float, float]]:
    """Colours and their range. Probabilities always run from 0 to 1, so that images compare."""
    if shade == "angle":
        return style.PHASES, (-np.pi, np.pi)
    if shade == "signed" or (values < 0).any():
        bound = AUTOMATIC.limits(values, True)[1]
        bound = bound if shade == "signed" else max(bound, 1)
        return AUTOMATIC.stops(True), (-bound, bound)
    return style.OCCUPATION, (0, max(float(np.nanmax(values, initial=0)), 1))


def wrapped(angles: Array) -> Array:
    return np.asarray((angles + np.pi) % (2 * np.pi) - np.pi)


def places(lattice: Lattice) -> Array:
    """(sites, 2) positions in spacings, from zero."""
    return np.asarray((lattice.positions - lattice.positions.min(axis=0)) / lattice.spacing)


def site_figure(
    lattice: Lattice,
    values: Array,
    title: str,
    errors: Array | None = None,
    shade: Shade = "magnitude",
    ringed: Sequence[int] = (),
) -> Figure:
    """One value a site. Each site carries its index as `customdata`."""
    values = wrapped(values) if shade == "angle" else values
    xy = places(lattice)
    trace, pitch = _sites(xy, values, np.arange(lattice.sites), lattice.shape is not None, errors)
    ring = {
        "symbol": "circle-open",
        "size": pitch + 3,
        "color": style.POSITIVE,
        "line": {"width": 3},
    }
    x, y = xy[list(ringed)].T
    rings = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": ring}
    scale = style.colour_axis(*shading(values, shade), title)
    return _canvas(
        [trace | {"name": plain(title)}, rings | {"hoverinfo": "skip"}], xy, pitch, scale
    )


def shots_figure(
    lattice: Lattice,
    shots: Array,
    title: str,
    levels: Sequence[str] = (),
    shade: Shade = "magnitude",
) -> Figure:
    """(shots, sites) side by side, or one above another for a chain.

    With `levels`, the values are indices into those names. A missing site is NaN and left blank.
    """
    xy = places(lattice)
    size = xy.max(axis=0) + 1
    columns = 1 if size[0] > 3 * size[1] else 3
    shots = shots[: 6 if size[1] > 1 else 12]
    row, column = np.divmod(np.arange(len(shots)), columns)
    step = size + np.ceil(size / 8) * [1, size[1] > 1]
    tiled = (xy + (np.column_stack([column, row]) * step)[:, None]).reshape(-1, 2)
    values = wrapped(shots.ravel()) if shade == "angle" else shots.ravel()
    sites = np.tile(np.arange(lattice.sites), len(shots))
    trace, pitch = _sites(tiled, values, sites, lattice.shape is not None)
    if levels:
        two = [style.OCCUPATION[0], style.OCCUPATION[-1]]
        stops = two if len(levels) == 2 else [style.category(i + 1) for i in range(len(levels))]
        scale = style.steps_axis([plain(level) for level in levels], stops, 0, title)
    else:
        scale = style.colour_axis(*shading(values, shade), title)
    return _canvas([trace | {"name": plain(title)}], tiled, pitch, scale)


def bond_figure(lattice: Lattice, on_sites: Array, pairs: Array, on_pairs: Array) -> Figure:
    """Weights on (sites,) and on (pairs, 2): orange positive, purple negative, wider for larger."""
    xy = places(lattice)
    bound = float(np.abs(np.r_[on_sites, on_pairs]).max()) or 1.0
    trace, pitch = _sites(xy, on_sites, np.arange(lattice.sites), False)
    trace["marker"]["size"] = max(pitch * 0.45, 3)
    strongest = np.argsort(-np.abs(on_pairs), kind="stable")[: max(_MOST_BONDS, 4 * lattice.sites)]
    grades = np.round(on_pairs[strongest] / bound * 6)
    links = []
    for grade in sorted(set(grades) - {0}, key=abs):
        x, y = _arcs(xy[pairs[strongest[grades == grade]]])
        colour = style.POSITIVE if grade > 0 else style.NEGATIVE
        line = {
            "color": colour,
            "width": abs(grade) * min(pitch / 36, 0.9) + 0.3,
            "shape": "spline",
        }
        links.append({"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line})
    scale = style.colour_axis(AUTOMATIC.stops(True), (-bound, bound), "weight")
    traces = [*(link | {"hoverinfo": "skip"} for link in links), trace | {"name": "weight"}]
    drawn = _canvas(traces, xy, pitch, scale)
    first, second = np.r_[np.column_stack([np.arange(lattice.sites)] * 2), pairs].T
    numbers = {"site": first, "other site": second, "weight": np.r_[on_sites, on_pairs]}
    drawn["layout"]["meta"] = {"numbers": numbers}
    return drawn


def _arcs(ends: Array) -> tuple[Array, Array]:
    """x and y of (links, 2, 2) ends. Long links bend, to pass the sites between their ends."""
    start, stop = ends[:, 0], ends[:, 1]
    along = stop - start
    length = np.linalg.norm(along, axis=1, keepdims=True)
    bend = np.where(length > 1.5, np.minimum(0.2, 1.2 / np.maximum(length, 1)), 0)
    middle = (start + stop) / 2 + along[:, ::-1] * [1, -1] * bend
    x, y = np.stack([start, middle, stop, start * np.nan], axis=1).reshape(-1, 2).T
    return x, y


def _sites(
    xy: Array, values: Array, sites: Array, regular: bool, errors: Array | None = None
) -> tuple[Trace, float]:
    """Discs, or squares where a regular lattice has too many; and the pixels from site to site."""
    size = xy.max(axis=0) + 1
    pitch = float(min(*(_ROOM / size), max(120 / size.min(), 15), 40))
    error = "" if errors is None else " ± %{text:.2~g}"
    if regular and (len(xy) > _MOST_DISCS or pitch < 6):
        column, row = np.round(xy).astype(int).T
        images = np.full((3, row.max() + 1, column.max() + 1), np.nan, np.float32)
        images[:, row, column] = values, sites, values * np.nan if errors is None else errors
        return {
            "type": "heatmap",
            "z": images[0],
            "customdata": images[1],
            "text": None if errors is None else images[2],
            "coloraxis": "coloraxis",
            "hoverongaps": False,
            "hovertemplate": f"site %{{customdata}}: %{{z:.3~g}}{error}<extra></extra>",
        }, pitch
    seen = np.isfinite(values)
    marker = {"color": values[seen], "coloraxis": "coloraxis", "size": max(pitch * 0.86, 2)}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": xy[seen, 0],
        "y": xy[seen, 1],
        "customdata": sites[seen],
        "text": None if errors is None else errors[seen],
        "marker": marker | {"line": {"color": "#9aa3b2", "width": 0.5}},
        "cliponaxis": False,
        "hovertemplate": f"site %{{customdata}}: %{{marker.color:.3~g}}{error}<extra></extra>",
    }, pitch


def _canvas(traces: list[Trace], xy: Array, pitch: float, scale: dict[str, Any]) -> Figure:
    """Row 0 is on top, as in an image."""
    width, height = xy.max(axis=0)
    pixels = max((height + 1) * pitch, 96)
    # Squares of a long chain may be taller than wide.
    stretch = traces[0]["type"] == "heatmap" and (height + 1) * pitch < 60
    spare = 0 if stretch else (pixels / pitch - height - 1) / 2
    x = {"visible": False, "range": [-0.5, width + 0.5], "constrain": "domain"}
    y = {"visible": False, "range": [height + 0.5 + spare, -0.5 - spare], "constrain": "domain"}
    y |= {} if stretch else {"scaleanchor": "x"}
    margin = {"l": 4, "r": 4, "t": 8, "b": 8}
    layout = {"xaxis": x, "yaxis": y, "coloraxis": scale, "margin": margin}
    return style.figure(traces, int(pixels) + 16, width=int((width + 1) * pitch) + 72, **layout)

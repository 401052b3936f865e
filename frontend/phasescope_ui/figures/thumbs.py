"""Small pictures of maps and lattices as SVG addresses, cheap enough to show by the dozen."""

from typing import Literal
from urllib.parse import quote

import numpy as np
from plotly.colors import convert_colors_to_same_type

from phasescope.arrays import Array
from phasescope.data import Lattice, Layer, Parameter, sweep
from phasescope_ui.figures import sites, style
from phasescope_ui.figures.maps import colouring
from phasescope_ui.figures.plane import Plane

_SHADES = 24


def map_thumb(plane: Plane, layer: Layer, cells: int = 32) -> str:
    """A large grid is thinned to at most `cells` along each axis."""
    if layer.scale == "category":
        numbers = np.nan_to_num(layer.values).astype(int)
        fills = np.array(["#e9ecf2", *map(style.category, range(1, numbers.max() + 1))])[numbers]
    else:
        fills = _fills(layer.values, *colouring(layer))
    if plane.kind != "grid":
        xy = plane.on_screen(plane.xy(layer.values))
        seen = np.flatnonzero(np.isfinite(xy).all(axis=1))[:: len(xy) // cells**2 + 1]
        unit = sweep.scaled(xy[seen]) if len(seen) else xy[seen]
        plain = plane.kind == "curve" and layer.scale != "category"
        fills = np.full(len(seen), style.ACCENT) if plain else fills[plane.points[seen]]
        return _dots(([0, 1] + unit * [1, -1]) * [0.56 * cells, 0.4 * cells], fills, "round")
    index = plane.raster(np.arange(len(plane.theta)), -1).astype(int)[::-1]
    index = index[:: -(-len(index) // cells), :: -(-index.shape[1] // cells)]
    row, column = np.nonzero(index >= 0)
    return _dots(np.column_stack([column, row]), fills[index[row, column]], "square", "none")


def image_thumb(image: Array, scale: Literal["signed", "magnitude", "category"]) -> str:
    """Of (rows, columns) values with y running upward. A single row is drawn as a curve."""
    theta = np.argwhere(np.ones(image.shape))[:, ::-1].astype(float)
    layer = Layer("", "", "", image.ravel(), scale=scale)
    return map_thumb(Plane.of([Parameter("x"), Parameter("y")], theta), layer)


def site_thumb(lattice: Lattice, values: Array, shade: sites.Shade = "magnitude") -> str:
    if shade == "angle":
        values = sites.wrapped(values)
    fills = _fills(values, *sites.shading(values, shade))
    return _dots(sites.places(lattice), fills, "round", rim=lattice.sites < 100)


def _fills(values: Array, stops: list[str], limits: tuple[float, float], root: int = 1) -> Array:
    rgb = np.array(convert_colors_to_same_type(stops, "tuple")[0]) * 255
    at = np.linspace(0, len(stops) - 1, _SHADES)
    mixed = np.column_stack([np.interp(at, np.arange(len(stops)), part) for part in rgb.T])
    palette = np.array([*(f"#{bytes(shade).hex()}" for shade in mixed.astype(np.uint8)), "none"])
    shade = np.clip((values - limits[0]) / (limits[1] - limits[0]), 0, 1) ** (1 / root)
    shade *= _SHADES - 1
    return np.asarray(palette[np.nan_to_num(shade.round(), nan=-1).astype(int)])


def _dots(xy: Array, fills: Array, cap: str, fit: str = "xMidYMid", rim: bool = False) -> str:
    """A stroke of no length is a dot, so one path draws all that share a colour."""
    width, height = xy.max(axis=0, initial=0) + 1
    dots = np.array([f"M{x:.4g} {y:.4g}h0" for x, y in xy.tolist()])
    paths = "".join(
        f"<path stroke='{fill}' d='{''.join(dots[fills == fill])}'/>" for fill in np.unique(fills)
    )
    if rim:
        paths = f"<path stroke='#c9cfd9' stroke-width='.97' d='{''.join(dots)}'/>{paths}"
    edges = "stroke-width='.88'" if cap == "round" else "shape-rendering='crispEdges'"
    return "data:image/svg+xml," + quote(
        f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='-.5 -.5 {width:g} {height:g}' "
        f"preserveAspectRatio='{fit}' stroke-linecap='{cap}' {edges}>{paths}</svg>",
        safe=" '=/:",
    )

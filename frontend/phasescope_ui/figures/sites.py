"""Values on the lattice: mean images, single shots, and weights on bonds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Lattice
from phasescope_ui.figures import style
from phasescope_ui.figures.style import AUTOMATIC, Figure, Trace, plain

Shade = Literal["magnitude", "spin", "signed", "angle", "category"]
"""`spin` runs from −1 to 1 at least, and `signed` only as far as the values do."""

_WIDTH, _HEIGHT = 330, 230
"""Pixels across a figure, and up one lattice. Plotly sizes markers in pixels, which follow."""
_PITCH = 34
_TITLE, _GAP = 22, 18
_MOST_DISCS = 260
"""Plotly draws squares many times faster."""
_MOST_BONDS = 400


@dataclass(frozen=True, eq=False)
class Image:
    title: str
    values: Array
    """(sites,), NaN where a site is left blank."""
    errors: Array | None = None


def shading(values: Array, shade: Shade = "magnitude") -> tuple[list[str], tuple[float, float]]:
    """Colours and their range. Probabilities always run from 0 to 1, so that images compare."""
    if shade == "angle":
        return style.PHASES, (-np.pi, np.pi)
    if shade == "category":
        low, high = AUTOMATIC.limits(values, False)
        return [style.category(level + 1) for level in np.arange(low, high + 1)], (low, high)
    if shade != "magnitude" or (values < 0).any():
        bound = AUTOMATIC.limits(values, True)[1]
        bound = bound if shade == "signed" else max(bound, 1)
        return AUTOMATIC.stops(True), (-bound, bound)
    if np.nanmin(values, initial=np.inf) > 1:
        return style.OCCUPATION, AUTOMATIC.limits(values, False)
    return style.OCCUPATION, (0, max(float(np.nanmax(values, initial=0)), 1))


def wrapped(angles: Array) -> Array:
    """Into the range that `shading` colours."""
    return np.asarray((angles + np.pi) % (2 * np.pi) - np.pi)


def places(lattice: Lattice) -> Array:
    """(sites, 2) positions in spacings, from zero. An upright chain or ladder is laid flat."""
    flat = lattice.flat_positions
    x, y = ((flat - flat.min(axis=0)) / lattice.spacing).T
    turned = np.column_stack([y, x.max() - x])
    return turned if is_chain(turned) and lattice.dimensions == 2 else np.column_stack([x, y])


def captioned(lattice: Lattice, caption: str) -> str:
    """A picture's caption, which says how a 3D lattice is laid out."""
    return f"{caption} (layers side by side)" if lattice.dimensions == 3 else caption


def is_chain(xy: Array) -> bool:
    """Whether `places` are far wider than they are tall."""
    width, height = xy.max(axis=0) + 1
    return bool(width > 3 * height)


def is_wide(lattice: Lattice) -> bool:
    """Whether its picture needs a row to itself."""
    return is_chain(places(lattice)) or lattice.dimensions == 3


def site_figure(
    lattice: Lattice,
    images: Sequence[Image],
    shade: Shade = "magnitude",
    ringed: Sequence[int] = (),
) -> Figure:
    """Images under their titles, on one colour scale. Each site has its index as `customdata`."""
    xy = places(lattice)
    tiles = _Tiles.of(lattice, len(images), 2 if xy[:, 0].max() < 20 else 1, _TITLE)
    traces = tiles.traces(lattice, images, shade)
    x, y = (xy[list(ringed)] + tiles.corners[:, None]).reshape(-1, 2).T
    ring = {"symbol": "circle-open", "color": style.POSITIVE, "line": {"width": 3}}
    marker = ring | {"size": max(tiles.pitch + 2, 9)}
    rings = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker}
    if len(x):
        traces.append(rings | {"hoverinfo": "skip", "cliponaxis": False})
    scale = shading(np.concatenate([image.values for image in images]), shade)
    return tiles.figure(traces, style.colour_axis(*scale, ""), images)


def shots_figure(
    lattice: Lattice, shots: Array, levels: Sequence[str] = (), shade: Shade = "magnitude"
) -> Figure:
    """Of (shots, sites) values. With `levels`, these are indices into those names."""
    # Without titles, one shot's layers could not be told from the next shot.
    tiles = _Tiles.of(lattice, len(shots), 3, _TITLE if lattice.dimensions == 3 else 0, _PITCH / 2)
    images = [Image(f"shot {number}", shot) for number, shot in enumerate(shots, 1)]
    if levels:
        two = [style.OCCUPATION[0], style.OCCUPATION[-1]]
        many = [style.category(i + 1) for i in range(len(levels))]
        stops = {2: two, 6: style.PAIRED}.get(len(levels), many)
        scale = style.steps_axis([plain(level) for level in levels], stops, 0, "")
    else:
        scale = style.colour_axis(*shading(shots, shade), "")
    return tiles.figure(tiles.traces(lattice, images, shade), scale, images)


def bond_figure(lattice: Lattice, on_sites: Array, pairs: Array, on_pairs: Array) -> Figure:
    """Weights on (sites,) and on (pairs, 2): orange positive, purple negative, wider for larger."""
    xy = places(lattice)
    tiles = _Tiles.of(lattice, 1, 1, 0, 1.5 * _PITCH)
    bound = float(np.abs(np.r_[on_sites, on_pairs]).max()) or 1.0
    strongest = np.argsort(-np.abs(on_pairs), kind="stable")[: max(_MOST_BONDS, 4 * lattice.sites)]
    grades = np.round(on_pairs[strongest] / bound * 6)
    # Bonds between layers pass over all the others, so they are faint and drawn first.
    rise = np.ptp(lattice.positions[pairs[strongest], 2:], axis=1).sum(axis=1)
    between = rise > lattice.spacing / 2
    traces = []
    for group, opacity in ((between, 0.12), (~between, 1)):
        for grade in sorted(set(grades[group]) - {0}, key=abs):
            x, y = _arcs(xy[pairs[strongest[group & (grades == grade)]]])
            colour = style.POSITIVE if grade > 0 else style.NEGATIVE
            width = abs(grade) * min(tiles.pitch / 36, 0.9) + 0.3
            line = {"color": colour, "width": width, "shape": "spline"}
            look = {"mode": "lines", "line": line, "opacity": opacity, "hoverinfo": "skip"}
            traces.append({"x": x, "y": y, **look})
    traces.append(_discs(xy, Image("weight", on_sites), max(tiles.pitch * 0.45, 3)))
    scale = style.colour_axis(AUTOMATIC.stops(True), (-bound, bound), "")
    drawn = tiles.figure(traces, scale)
    first, second = np.r_[np.column_stack([np.arange(lattice.sites)] * 2), pairs].T
    numbers = {"site": first, "other site": second, "weight": np.r_[on_sites, on_pairs]}
    drawn["layout"]["meta"] = {"numbers": list(numbers.items())}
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


@dataclass(frozen=True, eq=False)
class _Tiles:
    """Copies of one lattice, side by side or, for chains and rows of layers, one above another."""

    xy: Array
    corners: Array
    """(copies, 2) where each copy starts, in spacings."""
    pitch: float
    """Pixels from site to site."""
    rise: float
    """Pixels from row to row: the squares of a long chain are taller than wide."""
    title: int
    """Pixels above each copy."""

    @classmethod
    def of(
        cls, lattice: Lattice, copies: int, columns: int, title: int, pitch: float = _PITCH
    ) -> "_Tiles":
        xy = places(lattice)
        size = xy.max(axis=0) + 1
        columns = 1 if is_chain(xy) or lattice.dimensions == 3 else min(columns, copies)
        column = _WIDTH / columns
        pitch = float(min((column - _GAP) / size[0], _HEIGHT / size[1], pitch))
        column = column if title else size[0] * pitch + _GAP
        rise, gap = (max(pitch, 12), 4) if size[1] == 1 else (pitch, 6 if title else _GAP)
        step = column / pitch, size[1] + (title + gap) / rise
        row, place = np.divmod(np.arange(copies), columns)
        return cls(xy, np.column_stack([place, row]) * step, pitch, rise, title)

    def traces(self, lattice: Lattice, images: Sequence[Image], shade: Shade) -> list[Trace]:
        """Discs, or squares where a regular lattice has too many."""
        if shade == "angle":
            images = [replace(image, values=wrapped(image.values)) for image in images]
        placed = zip(self.corners, images, strict=True)
        if lattice.shape and (lattice.sites * len(images) > _MOST_DISCS or self.pitch < 6):
            gaps = dict.fromkeys(("xgap", "ygap"), int(self.pitch >= 8))
            return [_squares(self.xy, corner, image) | gaps for corner, image in placed]
        return [_discs(self.xy + corner, image, self.pitch * 0.86) for corner, image in placed]

    def figure(
        self, traces: list[Trace], scale: dict[str, Any], images: Sequence[Image] = ()
    ) -> Figure:
        """Row 0 is on top, as in an image."""
        right, bottom = self.xy.max(axis=0) + self.corners.max(axis=0) + 0.5
        top = -0.5 - self.title / self.rise
        pixels = max((bottom - top) * self.rise, 90)
        spare = (pixels / self.rise - bottom + top) / 2
        # A title may be wider than its lattice.
        right = max(right, self.corners[:, 0].max() + 7 * self.title / self.pitch - 0.5)
        hidden = {"visible": False, "constrain": "domain"}
        x = hidden | {"range": [-0.5, right], "constraintoward": "left"}
        y = hidden | {"range": [bottom + spare, top - spare]}
        y |= {"scaleanchor": "x"} if self.pitch == self.rise else {}
        scale["colorbar"] |= {"x": 1, "xpad": 12, "lenmode": "pixels", "len": min(pixels, 150)}
        # With a margin that is known, Plotly draws once and not twice.
        margin = {"l": 2, "r": 72, "t": 8, "b": 8, "autoexpand": False}
        layout: dict[str, Any] = {"xaxis": x, "yaxis": y, "coloraxis": scale, "margin": margin}
        layout["annotations"] = self._titles(images) if self.title else []
        width = int((right + 0.5) * self.pitch) + 74
        return style.figure(traces, int(pixels) + 16, width=width, **layout)

    def _titles(self, images: Sequence[Image]) -> list[dict[str, Any]]:
        above = {"showarrow": False, "xanchor": "left", "yanchor": "bottom", "yshift": 2}
        above["font"] = {"size": 11}
        return [
            {"x": left - 0.5, "y": top - 0.5, "text": plain(image.title), **above}
            for image, (left, top) in zip(images, self.corners.tolist(), strict=True)
        ]


def _described(image: Image, value: str) -> Trace:
    error = "" if image.errors is None else " ± %{text:.2~g}"
    digits = style.hover_format(image.values)
    hover = f"site %{{customdata}}: %{{{value}:{digits}}}{error}<extra></extra>"
    return {"name": plain(image.title), "hovertemplate": hover}


def _discs(xy: Array, image: Image, size: float) -> Trace:
    seen = np.flatnonzero(np.isfinite(image.values))
    marker = {"color": image.values[seen], "coloraxis": "coloraxis", "size": max(size, 2)}
    return _described(image, "marker.color") | {
        "type": "scatter",
        "mode": "markers",
        "x": xy[seen, 0].astype(np.float32),
        "y": xy[seen, 1].astype(np.float32),
        "customdata": seen,
        "text": None if image.errors is None else image.errors[seen],
        "marker": marker | {"line": {"color": "#9aa3b2", "width": 0.5}},
        "cliponaxis": False,
    }


def _squares(xy: Array, corner: Array, image: Image) -> Trace:
    column, row = np.round(xy).astype(int).T

    def raster(values: Array) -> Array:
        cells = np.full((row.max() + 1, column.max() + 1), np.nan)
        cells[row, column] = values
        return cells

    return _described(image, "z") | {
        "type": "heatmap",
        "x0": corner[0],
        "y0": corner[1],
        "z": raster(image.values),
        "customdata": raster(np.arange(len(xy))),
        "text": None if image.errors is None else raster(image.errors),
        "coloraxis": "coloraxis",
        "hoverongaps": False,
    }

"""A layer over θ: a heat map on true axes, a curve with error bars, or scattered points."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Layer
from phasescope_ui.figures import style
from phasescope_ui.figures.phases import (
    NO_PHASES,
    Phases,
    boundary_curves,
    boundary_lines,
    labels_on_map,
)
from phasescope_ui.figures.plane import Plane
from phasescope_ui.figures.style import AUTOMATIC, INK, Colours, Figure, Trace, axis, plain


@dataclass(frozen=True, eq=False)
class Mark:
    """Points to outline."""

    name: str
    mask: Array
    dash: str = "solid"
    colour: str = style.SELECTED


_AXES = ("xaxis", "yaxis")
_RINGS = {"solid": "circle-open", "dash": "square-open", "dot": "diamond-open"}


def map_figure(
    plane: Plane,
    layer: Layer,
    colours: Colours = AUTOMATIC,
    marks: Sequence[Mark] = (),
    point: int | None = None,
    height: int | None = None,
    phases: Phases = NO_PHASES,
) -> Figure:
    """Markers carry their point's index as `customdata`. `point` is crossed."""
    # The title stands upright, beside the colours or the curve, and must fit the figure's height.
    letters = (height or 380) // 10
    layout: dict[str, Any] = {"meta": _hidden_numbers(plane, layer)}
    layer = replace(layer, title=textwrap.fill(layer.title, letters, max_lines=3, placeholder=" …"))
    xy = plane.xy(layer.values)
    titles = [*(plane.labels or [""]), layer.title][:2]
    layout |= {"xaxis": axis(""), "yaxis": _layer_axis(layer)}
    layout |= {name: along.layout() for name, along in zip(_AXES, plane.axes, strict=False)}
    if plane.kind == "grid":
        traces = [_heat(plane, layer)]
        for name, along, edges in zip(_AXES, plane.axes, plane.borders, strict=True):
            layout[name]["range"] = along.on_screen(edges[[0, -1]])
        traces += [line for mark in marks for line in _outline(plane, mark)]
    else:
        traces = [_dots(xy, plane.points, layer, titles, plane.kind == "curve")]
        traces += _rings(xy, plane.points, marks)
    if plane.kind == "curve":
        layout["shapes"] = boundary_lines(plane, phases)
    else:
        traces += boundary_curves(plane, phases)
    if not plane.axes:
        layout["xaxis"]["showticklabels"] = False
    if plane.kind != "curve" or layer.scale == "category":
        layout["coloraxis"] = _colour_axis(layer, colours)
    elif colours.low is not None or colours.high is not None:
        layout["yaxis"]["range"] = colours.limits(layer.values, False)
    if layer.scale == "category" and plane.kind == "curve":
        layout["yaxis"] |= {"dtick": 1}
    elif layer.scale == "category":
        layout["annotations"] = labels_on_map(plane, layer.values)
    where = ", ".join(plane.describe_level(*cut) for cut in plane.cuts.items())
    layout["title"] = {"text": plain(where), "font": {"size": 12}, "x": 0.98, "y": 0.99}
    return _finish([*traces, _cursor(xy[plane.points == point])], height, layout)


def latent_figure(
    x: Layer, y: Layer, shade: Layer, marks: Sequence[Mark] = (), point: int | None = None
) -> Figure:
    """Every θ point at the values of two layers, in the colour of a third."""
    xy, points = np.column_stack([x.values, y.values]), np.arange(len(x.values))
    dots = _dots(xy, points, shade, [x.title, y.title], False)
    layout = {
        "xaxis": _layer_axis(x),
        "yaxis": _layer_axis(y),
        "coloraxis": _colour_axis(shade, AUTOMATIC),
    }
    traces = [dots, *_rings(xy, points, marks), _cursor(xy[points == point])]
    return _finish(traces, 360, layout)


def _layer_axis(layer: Layer) -> dict[str, Any]:
    return axis(layer.title, hoverformat=style.hover_format(layer.values))


def _hidden_numbers(plane: Plane, layer: Layer) -> dict[str, Any]:
    """The table to export, where the drawing alone does not give each point's θ."""
    if len(plane.choices) <= 2 and all(along.spacing != "even" for along in plane.axes):
        return {}
    listed = plane.listed
    columns = [(along.label, along.values) for along in listed]
    # A map of a latent may have that latent as an axis already.
    if layer.title not in (along.label for along in listed if not along.is_parameter):
        columns.append((layer.title, layer.values))
    if layer.errors is not None:
        columns.append(("standard error", layer.errors))
    return {"numbers": [(name, values[plane.points]) for name, values in columns]}


def _finish(traces: list[Trace], height: int | None, layout: dict[str, Any]) -> Figure:
    margin = {"l": 10, "r": 10, "t": 28, "b": 10}
    return style.figure(traces, height, margin=margin, showlegend=True, **layout)


def _colour_axis(layer: Layer, colours: Colours) -> dict[str, Any]:
    if layer.scale == "category":
        numbers = range(1, int(np.nanmax(layer.values, initial=1)) + 1)
        stops = [style.category(number) for number in numbers]
        return style.steps_axis([str(number) for number in numbers], stops, 1, layer.title)
    stops, limits, power = colouring(layer, colours)
    return style.colour_axis(stops, limits, layer.title, power)


def colouring(
    layer: Layer, colours: Colours = AUTOMATIC
) -> tuple[list[str], tuple[float, float], int]:
    """Colours, their range, and the root of the values that they follow."""
    settled = colours.settled(layer)
    stops = style.SCALES[settled.name]
    if layer.key == "change" and colours.low is None and colours.high is None:
        # One first-order spike would hide every other ridge: cut it off, and colour by the root.
        top = float(np.percentile(np.nan_to_num(layer.values), 98))
        noise = 0 if layer.errors is None else 5 * np.median(np.nan_to_num(layer.errors))
        return stops, (0, max(top, noise) or 1), 2
    return stops, settled.limits(layer.values, False), 1


def _hover(titles: Sequence[str], value: str, layer: Layer) -> str:
    """The axes format x and y, since an even one must turn a rank into its value."""
    fields = "x", "y", f"{value}:{style.hover_format(layer.values)}"
    lines = [f"{plain(title)} = %{{{field}}}" for title, field in zip(titles, fields, strict=False)]
    error = "" if layer.errors is None else " ± %{text:.2~g}"
    return "<br>".join(lines) + error + "<extra></extra>"


def _heat(plane: Plane, layer: Layer) -> Trace:
    errors = None if layer.errors is None else plane.raster(layer.errors).astype(np.float32)
    return {
        "type": "heatmap",
        "name": plain(layer.title),
        "x": plane.ticks[0],
        "y": plane.ticks[1],
        "z": plane.raster(layer.values),
        "text": errors,
        "coloraxis": "coloraxis",
        "hoverongaps": False,
        "hovertemplate": _hover([*plane.labels, layer.title], "z", layer),
    }


def _dots(xy: Array, points: Array, layer: Layer, titles: Sequence[str], curve: bool) -> Trace:
    errors = None if layer.errors is None else layer.errors[points]
    size = float(np.clip(230 / np.sqrt(len(points) or 1), 4, 8 if curve else 12))
    shaded = {"color": layer.values[points], "coloraxis": "coloraxis"}
    marker = {"color": style.ACCENT} if curve and layer.scale != "category" else shaded
    return {
        "type": "scatter",
        "name": plain(layer.title),
        "mode": "lines+markers" if curve else "markers",
        "x": xy[:, 0],
        "y": xy[:, 1],
        "text": errors,
        "customdata": points,
        "error_y": style.error_bars(errors if curve else None, style.ACCENT),
        "line": {"color": "#aab1e3", "width": 1.5},
        "marker": marker | {"size": size, "line": {"color": style.MUTED, "width": 0.4}},
        "unselected": {"marker": {"opacity": 1}},
        "showlegend": False,
        "hovertemplate": _hover(titles if curve else [*titles, layer.title], "marker.color", layer),
    }


def _cursor(xy: Array) -> Trace:
    """Present even with no point: Plotly lassoes only where there is a trace with markers."""
    marker = {"symbol": "x", "size": 12, "color": INK, "line": {"color": "white", "width": 1.5}}
    x, y = xy.T if len(xy) else ([None], [None])
    return style.overlay(x, y, mode="markers", marker=marker, showlegend=False)


def _rings(xy: Array, points: Array, marks: Sequence[Mark]) -> list[Trace]:
    return [
        style.overlay(
            *xy[mark.mask[points]].T,
            mode="markers",
            name=plain(mark.name),
            marker={
                "symbol": _RINGS[mark.dash],
                "size": 15,
                "color": mark.colour,
                "line": {"width": 1.3},
            },
        )
        for mark in marks
    ]


def outline(plane: Plane, mask: Array) -> tuple[Array, Array]:
    """x and y of the cell edges around `mask`, as straight runs with NaN between them."""
    image = np.pad(plane.raster(mask, 0), 1) > 0
    across, up = plane.borders
    x0, y0 = _runs(image[1:, 1:-1] != image[:-1, 1:-1], across, up)
    y1, x1 = _runs((image[1:-1, 1:] != image[1:-1, :-1]).T, up, across)
    return np.r_[x0, x1], np.r_[y0, y1]


def _runs(edges: Array, along: Array, level: Array) -> tuple[Array, Array]:
    line, end = np.nonzero(np.diff(np.pad(edges, [(0, 0), (1, 1)]), axis=1))
    gaps = np.full((len(line) // 2, 1), np.nan)
    first, second = (np.hstack([v.reshape(-1, 2), gaps]).ravel() for v in (along[end], level[line]))
    return first, second


def _outline(plane: Plane, mark: Mark) -> list[Trace]:
    x, y = outline(plane, mark.mask)
    dash = {"dash": "5px,3px", "dot": "2px,2px"}.get(mark.dash, "solid")
    line = {"color": mark.colour, "width": 2, "dash": dash}
    # The white edge keeps the line visible on the darkest colours.
    return [
        style.overlay(x, y, mode="lines", line={"color": "white", "width": 4.5}, showlegend=False),
        style.overlay(x, y, mode="lines", line=line, name=plain(mark.name)),
    ]

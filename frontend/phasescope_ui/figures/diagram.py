"""The phase diagram as one figure: named regions or, along one parameter, the order parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Layer
from phasescope_ui.figures import style
from phasescope_ui.figures.maps import Mark, map_figure
from phasescope_ui.figures.phases import Phases, labels_on_map, stretches
from phasescope_ui.figures.plane import Plane
from phasescope_ui.figures.regions import patches
from phasescope_ui.figures.style import INK, Figure, plain

_LONGEST_ENTRY = 40
_SWATCH = {"symbol": "square", "size": 13}


@dataclass(frozen=True)
class _Curve:
    name: str
    colour: str
    layer: Layer


def diagram_figure(
    plane: Plane,
    layers: Mapping[str, Layer],
    phases: Phases,
    marks: Sequence[Mark] = (),
    point: int | None = None,
    height: int | None = None,
) -> Figure:
    """`layers` are the diagram's maps by key, and after them any others.

    Along one parameter and with no order to follow, it draws the first of those other than `phase`.
    """
    labels = layers["phase"]
    numbers = range(1, len(phases.names) + 1)
    orders = {k: layers[f"order{k}"] for k in numbers if f"order{k}" in layers}
    if plane.kind == "curve":
        curves = [_Curve(_entry(k, phases), style.category(k), orders[k]) for k in orders]
        title = "Order parameter"
        if not curves and (others := [one for one in layers.values() if one is not labels]):
            curves, title = [_Curve("", INK, others[0])], others[0].title
        top = _highest(labels, curves, title)
        figure = map_figure(plane, top, marks=marks, point=point, height=height, phases=phases)
        _add_curves(figure, plane, top, curves)
        layout, shaded = figure["layout"], stretches(plane, labels.values, phases)
        layout["shapes"] = shaded.bands + layout["shapes"]
        layout["annotations"], layout["xaxis"]["range"] = shaded.names, shaded.range
    else:
        figure = map_figure(plane, labels, marks=marks, point=point, height=height, phases=phases)
        _add_regions(figure, plane, labels, phases)
    figure["layout"]["meta"]["numbers"] = _numbers(plane, labels, phases, list(orders.values()))
    return figure


def _add_regions(figure: Figure, plane: Plane, labels: Layer, phases: Phases) -> None:
    numbers, grid = range(1, len(phases.names) + 1), plane.kind == "grid"
    # Scattered dots need the full colours.
    colours = [style.tint(k) if grid else style.category(k) for k in numbers]
    swatches = [
        style.overlay(
            [None],
            [None],
            mode="markers",
            name=_entry(k, phases),
            marker=_SWATCH | {"color": colours[k - 1]},
        )
        for k in np.unique(labels.values[plane.points]).astype(int).tolist()
    ]
    figure["data"][1:1] = [*(patches(plane, labels.values, phases) if grid else ()), *swatches]
    scale = style.steps_axis([str(k) for k in numbers], colours, 1, "")
    figure["layout"]["coloraxis"] = scale | {"showscale": False}
    figure["layout"]["annotations"] = labels_on_map(plane, labels.values, phases.names)


def _highest(labels: Layer, curves: Sequence[_Curve], title: str) -> Layer:
    """Where selected points are ringed: on the highest curve or, with none, in a row."""
    values = [curve.layer.values for curve in curves] or [np.zeros(len(labels.values))]
    return Layer(labels.key, title, "", np.nan_to_num(np.fmax.reduce(values)))


def _add_curves(figure: Figure, plane: Plane, top: Layer, curves: Sequence[_Curve]) -> None:
    """In place of the trace of `top`."""
    if not top.values.any():
        row = {"mode": "markers", "hovertemplate": "%{x}<extra></extra>"}
        figure["data"][0] |= row | {"name": "measured points", "showlegend": True}
        figure["layout"]["yaxis"] |= {"title": None, "tickvals": []}
        return
    traces = []
    for curve in curves:
        trace = map_figure(plane, replace(curve.layer, title=top.title))["data"][0]
        trace["marker"] |= {"color": curve.colour, "line": {"color": INK, "width": 1}}
        trace["error_y"] |= {"color": INK}
        line = {"color": INK, "width": 1}
        traces.append(trace | {"name": curve.name, "showlegend": bool(curve.name), "line": line})
    figure["data"][:1] = traces
    values = np.nan_to_num([curve.layer.values for curve in curves])
    low, high = values.min(initial=0), values.max(initial=0)
    # The phases' names stand above the curves.
    figure["layout"]["yaxis"]["range"] = low + (high - low) * np.array([-0.06, 1.25])


def _entry(number: int, phases: Phases) -> str:
    """A phase as the legend has it."""
    name = phases.names[number - 1]
    short = name if len(name) <= _LONGEST_ENTRY else f"{name[: _LONGEST_ENTRY - 1]}…"
    return plain(f"{number} {short}")


def _numbers(
    plane: Plane, labels: Layer, phases: Phases, orders: Sequence[Layer]
) -> list[tuple[str, Array | list[str]]]:
    """The table to export, with the columns of `maps.csv` and each point's phase by name."""
    numbers = labels.values[plane.points].astype(int)
    measured = [(axis.label, axis.values) for axis in plane.listed]
    measured.append(("phase", labels.values.astype(int)))
    for order in orders:
        measured += [(order.key, order.values), (f"{order.key}_err", np.asarray(order.errors))]
    names = [phases.names[number - 1] for number in numbers.tolist()]
    return [*((name, values[plane.points]) for name, values in measured), ("name", names)]

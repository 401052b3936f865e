"""Figures with ordinary axes: training curves, structure factors, and the plots of analyses."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from phasescope.arrays import Array
from phasescope_ui.figures import style
from phasescope_ui.figures.style import AUTOMATIC, LINES, Figure, Trace, axis, plain

if TYPE_CHECKING:
    from phasescope.symbolic.summary import Rung
    from phasescope_server.schemas import Plot, Series

_HEIGHT = 220
_MOST_MARKERS = 4_000


def _chart(traces: list[Trace], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> Figure:
    legend = layout.setdefault("showlegend", len(traces) > 1)
    # Long names each take a line of the legend.
    lines = len(traces) if any(len(trace["name"]) > 12 for trace in traces) else 1
    height = _HEIGHT + 22 * lines if legend else _HEIGHT
    return style.figure(traces, height, xaxis=x, yaxis=y, **layout)


def _line(name: str, x: Any, y: Any, **trace: Any) -> Trace:
    line = {"type": "scatter", "mode": "lines" if len(x) > 1 else "markers", "line": {"width": 1.6}}
    return {**line, "name": plain(name), "x": x, "y": np.array(y, float), **trace}


def loss_figure(history: Mapping[str, Any]) -> Figure:
    curve = _line("loss", history["step"], history["loss"])
    return _chart([curve], axis("step"), axis("loss (nats per shot)"))


def variance_figure(history: Mapping[str, Any], active: Sequence[int] | None = None) -> Figure:
    """`active` lists the model's latents that became z1, z2, …, once the training has ended."""
    curves = np.array(history["log_variance"], float).T
    traces = [_line(f"latent {i + 1}", history["step"], curve) for i, curve in enumerate(curves)]
    if active is not None:
        idle = {"line": {"color": style.RULE, "width": 1.2}, "showlegend": False}
        named = [traces[i] | {"name": f"z{rank + 1}"} for rank, i in enumerate(active)]
        traces = named + [trace | idle for i, trace in enumerate(traces) if i not in active]
    return _chart(traces, axis("step"), axis("log σ²"), showlegend=bool(active))


def ladder_figure(ladder: Sequence["Rung"]) -> Figure:
    sizes = [rung.size for rung in ladder]
    marker = {"size": [11 if rung.chosen else 6 for rung in ladder]}
    traces = []
    for colour, level in zip(LINES, ("point", "shot"), strict=False):
        auc, errors = (
            np.array([getattr(rung, f"auc_{level}s{part}") for rung in ladder], float)
            for part in ("", "_error")
        )
        bars = style.error_bars(errors, colour)
        traces.append(
            _line(f"per {level}", sizes, auc, mode="lines+markers", marker=marker, error_y=bars)
        )
    # Left to itself, an axis of perfect scores would run from 0 to 2.
    up = axis("held-out AUC", autorangeoptions={"clipmax": 1.08})
    whole = {"dtick": 1} if max(sizes) < 12 else {}
    return _chart(traces, axis("size of the formula", **whole), up)


def structure_figure(qx: Array, qy: Array, values: Array, errors: Array) -> Figure:
    """S(q) of shape (qy, qx), with q in units of π over the lattice spacing."""
    across = axis("qx (π/a)")
    if min(values.shape) == 1:
        q = (qx if len(qx) > 1 else qy) / np.pi
        bars = style.error_bars(errors.ravel(), LINES[0])
        curve = _line("S(q)", q, values.ravel(), mode="lines+markers", error_y=bars)
        return _chart([curve], axis("q (π/a)"), axis("S(q)"))
    heat = {"type": "heatmap", "x": qx / np.pi, "y": qy / np.pi, "z": values, "text": errors}
    heat |= {"coloraxis": "coloraxis", "hovertemplate": "%{z:.3~g} ± %{text:.2~g}<extra></extra>"}
    scale = style.colour_axis(AUTOMATIC.stops(False), AUTOMATIC.limits(values, False), "S(q)")
    up = axis("qy (π/a)", scaleanchor="x", constrain="domain")
    return style.figure(
        [heat], 300, xaxis=across | {"constrain": "domain"}, yaxis=up, coloraxis=scale
    )


def plot_figure(plot: "Plot", shades: Array | None = None, shade_title: str = "") -> Figure:
    """Markers that stand for shots take the colour of their point's value in `shades`."""
    traces = [
        _series(series, LINES[i % len(LINES)], shades) for i, series in enumerate(plot.series)
    ]
    kind = {"type": "log"} if plot.log else {}
    layout: dict[str, Any] = {"bargap": 0.08}
    if shades is not None and any(series.points for series in plot.series):
        limits = AUTOMATIC.limits(shades, False)
        layout["coloraxis"] = style.colour_axis(AUTOMATIC.stops(False), limits, shade_title)
    return _chart(traces, axis(plot.x_label, **kind), axis(plot.y_label, **kind), **layout)


def _series(series: "Series", colour: str, shades: Array | None) -> Trace:
    some = slice(None, None, len(series.x) // _MOST_MARKERS + 1)
    errors = None if series.errors is None else np.array(series.errors[some], float)
    trace = _line(series.name, series.x[some], series.y[some], marker={"color": colour, "size": 6})
    trace["error_y"] = style.error_bars(errors, colour)
    if series.points and shades is not None:
        trace["marker"] = {
            "color": shades[series.points[some]],
            "coloraxis": "coloraxis",
            "size": 4,
        }
    if series.style == "bars":
        return {key: trace[key] for key in ("name", "x", "y")} | {"type": "bar"}
    return trace | ({"mode": "markers"} if series.style == "markers" else {})

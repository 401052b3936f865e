"""What every figure shares: type, axes, colours, and users' text kept as text."""

import html
from dataclasses import dataclass
from typing import Any

import numpy as np
from plotly import colors

from phasescope.arrays import Array
from phasescope.data import Layer

Figure = dict[str, Any]
Trace = dict[str, Any]

INK = "#1b2330"
MUTED = "#566173"
RULE = "#c9cfd9"
ACCENT = "#3b49b8"
SELECTED = "#d81b60"
"""Of a selection's outline, which must not be taken for a boundary."""
POSITIVE, NEGATIVE = "#d9720b", "#5e3c99"

# Paul Tol's "muted" scheme, which stays distinct under every common colour blindness.
CATEGORIES = "#88ccee #ddcc77 #cc6677 #44aa99 #332288 #aa4499 #117733 #999933 #882255 #bbbbbb"
LINES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")

SCALES: dict[str, list[str]] = {
    "viridis": colors.sequential.Viridis,
    "cividis": colors.sequential.Cividis,
    "magma": colors.sequential.Magma,
    "greys": colors.sequential.Greys,
    "purple-orange": colors.diverging.PuOr[::-1][1:-1],
    "blue-red": colors.diverging.RdBu[::-1][1:-1],
}
PHASES = ["#e2d9e2", "#6785be", "#2f1436", "#b25652", "#e2d9e2"]
PAIRED = ["#0b5394", "#a6cee3", "#b35806", "#fdd0a2", "#252525", "#d9d9d9"]
OCCUPATION = ["#eceff6", "#a9b4e0", "#5563c1", "#1f2660"]

CONFIG = {
    "displaylogo": False,
    "displayModeBar": False,
    "showSendToCloud": False,
    "showTips": False,
    "doubleClick": "autosize",
    "responsive": True,
}


@dataclass(frozen=True)
class Colours:
    """A choice of colour map and range. What is left open follows from the values."""

    name: str = ""
    low: float | None = None
    high: float | None = None

    def stops(self, signed: bool) -> list[str]:
        return SCALES[self._named(signed)]

    def limits(self, values: Array, signed: bool) -> tuple[float, float]:
        """The range to colour, symmetric about zero where the sign matters."""
        finite = values[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        if signed:
            high = max(-low, high) or 1.0
            low = -high
        low = low if self.low is None else self.low
        high = high if self.high is None else self.high
        return (low, high) if high > low else (low, low + 1)

    def settled(self, layer: Layer) -> "Colours":
        """With nothing left open. A map that keeps one sign would use half of a diverging scale."""
        signed = layer.scale == "signed" and (layer.values < 0).any() and (layer.values > 0).any()
        return Colours(self._named(bool(signed)), *self.limits(layer.values, bool(signed)))

    def _named(self, signed: bool) -> str:
        return self.name if self.name in SCALES else "purple-orange" if signed else "viridis"


AUTOMATIC = Colours()


def category(number: float) -> str:
    """The colour of a phase, a regime or a level, counted from 1."""
    palette = CATEGORIES.split()
    return palette[(int(number) - 1) % len(palette)]


def tint(number: float) -> str:
    """A `category` colour that is pale enough to draw and write on."""
    rgb = np.array(colors.hex_to_rgb(category(number)))
    return f"#{bytes((255 - 0.55 * (255 - rgb)).astype(np.uint8)).hex()}"


def plain(text: str) -> str:
    """Text that Plotly shows as it is: no tag, entity, template field or TeX in it is read."""
    escaped = html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")
    return escaped.replace("\n", "<br>")


def axis(title: str, **more: Any) -> dict[str, Any]:
    line = {"showline": True, "linecolor": INK, "mirror": True, "ticks": "outside", "ticklen": 4}
    bare = {"showgrid": False, "zeroline": False, "automargin": True, "exponentformat": "power"}
    return {"title": {"text": plain(title), "standoff": 8}, **line, **bare, **more}


def hover_format(values: Array) -> str:
    """Four digits, and as many more as all the values have in common."""
    finite = values[np.isfinite(values)]
    spread = np.ptp(finite) if finite.size else 0
    common = int(np.log10(np.abs(finite).max() / spread)) if spread else 0
    return f".{min(4 + common, 15)}~g"


def colour_axis(
    stops: list[str], limits: tuple[float, float], title: str, power: int = 1
) -> dict[str, Any]:
    bar = {"thickness": 11, "outlinewidth": 0, "ticks": "outside", "ticklen": 3, "ypad": 0}
    return {
        "colorscale": [[(i / (len(stops) - 1)) ** power, stop] for i, stop in enumerate(stops)],
        "cmin": limits[0],
        "cmax": limits[1],
        "colorbar": {"title": {"text": plain(title), "side": "right"}, **bar},
    }


def steps_axis(names: list[str], stops: list[str], first: int, title: str) -> dict[str, Any]:
    """A colour axis with one flat colour for each of the integers from `first` on."""
    count = len(names)
    scale = colour_axis(stops * 2, (first - 0.5, first + count - 0.5), title)
    scale["colorscale"] = [[(i + end) / count, stops[i]] for i in range(count) for end in (0, 1)]
    scale["colorbar"] |= {"tickvals": list(range(first, first + count)), "ticktext": names}
    return scale


def error_bars(errors: Array | None, colour: str = INK) -> dict[str, Any]:
    if errors is None:
        return {"visible": False}
    return {"type": "data", "array": errors, "color": colour, "thickness": 1, "width": 2}


def overlay(x: Any, y: Any, **trace: Any) -> Trace:
    """A trace that is drawn over the data, and is neither hovered, selected nor exported."""
    unfaded = {"unselected": {"marker": {"opacity": 1}}, "cliponaxis": False}
    return {"type": "scatter", "x": x, "y": y, "hoverinfo": "skip", **unfaded, **trace}


def figure(traces: list[Trace], height: int | None = None, **layout: Any) -> Figure:
    """With no height, the figure fills its container."""
    above = {"x": 0, "y": 1, "yanchor": "bottom"}
    base = {
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": RULE, "font": {"color": INK}},
        "dragmode": False,
        "showlegend": False,
        "legend": {"orientation": "h", "traceorder": "normal", "bgcolor": "#fff0", **above},
        "colorway": LINES,
    }
    return {"data": traces, "layout": base | ({"height": height} if height else {}) | layout}

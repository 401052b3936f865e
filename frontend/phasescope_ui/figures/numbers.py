"""The numbers behind any of our figures, read back from what it draws."""

import html
from typing import Any

import numpy as np
import pandas as pd

from phasescope_ui.figures.style import Figure, Trace


def numbers(figure: Figure) -> pd.DataFrame:
    """A row for each point drawn, under the axes' titles. Outlines are left out.

    A figure that draws less than its table holds lists the (name, column) pairs in `meta.numbers`.
    """
    layout = figure["layout"]
    if "numbers" in layout.get("meta", {}):
        named = layout["meta"]["numbers"]
        return pd.concat([pd.Series(values, name=name) for name, values in named], axis=1)
    titles = [_title(layout.get(f"{name}axis", {})) or name for name in "xy"]
    titles.append(_title(layout.get("coloraxis", {}).get("colorbar", {})) or "value")
    traces = [trace for trace in figure["data"] if trace.get("hoverinfo") != "skip"]
    tables = [_table(trace, titles, layout["xaxis"].get("visible") is False) for trace in traces]
    if len(tables) == 1:
        return tables[0]
    names = [html.unescape(trace.get("name", "")) for trace in traces]
    return pd.concat(tables, keys=names, names=["series"]).reset_index(level=0)


def _title(owner: dict[str, Any]) -> str:
    return html.unescape(owner.get("title", {}).get("text", "").replace("<br>", " "))


def _table(trace: Trace, titles: list[str], on_lattice: bool) -> pd.DataFrame:
    values: Any
    if trace["type"] == "heatmap":
        values = np.array(trace["z"], float)
        x, y = np.meshgrid(trace.get("x", 0), trace.get("y", 0))
    else:
        x, y, values = trace["x"], trace["y"], trace.get("marker", {}).get("color")
    errors = trace.get("error_y", {}).get("array", trace.get("text"))
    values = None if np.array_equal(values, y) and titles[1] == titles[2] else values
    where = [("site", trace["customdata"])] if on_lattice else [(titles[0], x), (titles[1], y)]
    named = [*where, (titles[2], values), ("standard error", errors)]
    series = [pd.Series(np.ravel(cells), name=name) for name, cells in named if np.ndim(cells)]
    table = pd.concat(series, axis=1)
    table = table[np.isfinite(values).ravel()] if trace["type"] == "heatmap" else table
    return table.astype({"site": int}).sort_values("site") if on_lattice else table

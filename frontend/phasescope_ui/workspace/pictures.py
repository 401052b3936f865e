"""The API's pictures and plots as figures."""

from collections.abc import Sequence

import numpy as np

from phasescope.arrays import Array
from phasescope.data import PAULIS
from phasescope_server.schemas import ChannelInfo, Picture, Result
from phasescope_ui import widgets as w
from phasescope_ui.actions import Action, Fields
from phasescope_ui.context import Context, Sweep
from phasescope_ui.figures.charts import plot_figure
from phasescope_ui.figures.sites import Image, Shade, captioned, shots_figure, site_figure
from phasescope_ui.panels import Node


def pictures(
    sweep: Sweep,
    caption: str,
    found: Sequence[Picture],
    shade: Shade = "magnitude",
    on: Action | None = None,
    ringed: Sequence[int] = (),
) -> Node:
    """One figure, but for pictures whose values would dwarf the others' on a shared scale."""
    groups: dict[str, list[Image]] = {}
    for picture in found:
        errors = None if picture.errors is None else np.array(picture.errors, float)
        image = Image(picture.title, np.array(picture.values, float), errors)
        alone = len(found) > 1 and (np.abs(image.values) > 1.5).any()
        if np.isfinite(image.values).any():
            groups.setdefault(picture.title if alone else caption, []).append(image)
    figures = {name: site_figure(sweep.lattice, g, shade, ringed) for name, g in groups.items()}
    graphs = (w.graph(f, captioned(sweep.lattice, name), on=on) for name, f in figures.items())
    return w.box("stack", *graphs)


def mean_shade(sweep: Sweep) -> Shade:
    """Means that can be negative diverge around zero, at every point alike."""
    signed = (c.kind == "angle" or min(c.coding, default=0) < 0 for c in sweep.info.channels)
    return "spin" if any(signed) else "magnitude"


async def shots(context: Context, sweep: Sweep, point: int, where: str = "") -> Node:
    if not context.sees_shots:
        return w.note("Raw shots were not shared with this link.")
    found = await context.api.shots(sweep.id, point, 6)
    each, graphs = len(found) // len(sweep.info.channels), []
    for i, channel in enumerate(sweep.info.channels):
        values, levels = _levels(channel, found[i * each : (i + 1) * each])
        shade: Shade = "angle" if channel.kind == "angle" else "magnitude"
        figure = shots_figure(sweep.lattice, values, levels, shade)
        of = f" of {channel.name}" if len(sweep.info.channels) > 1 else ""
        at = f" at {where}" if where else ""
        graphs.append(w.graph(figure, captioned(sweep.lattice, f"Single shots{of}{at}")))
    return w.box("stack", *graphs)


def _levels(channel: ChannelInfo, found: Sequence[Picture]) -> tuple[Array, list[str]]:
    """(shots, sites) indices into the names of the levels, or else the real values."""
    values = np.array([picture.values for picture in found], float)
    if channel.kind == "pauli":
        bases = np.array([[PAULIS.find(basis) for basis in p.labels or ()] for p in found])
        return 2 * bases + (1 - values) / 2, [f"{p} {sign}1" for p in PAULIS for sign in "+−"]
    if channel.kind != "levels":
        return values, []
    levels = sorted(channel.coding)
    index = np.abs(values[..., None] - levels).argmin(axis=-1)
    return np.where(np.isnan(values), np.nan, index), [f"{level:g}" for level in levels]


def result(sweep: Sweep, found: Result, caption: str = "") -> list[Node]:
    """With a caption, the pictures share a figure. Plotted shots take the colour of their θ."""
    shades, label = None, ""
    if sweep.parameters:
        finest = int(np.argmax([len(np.unique(column)) for column in sweep.theta.T]))
        shades, label = sweep.theta[:, finest], sweep.parameters[finest].label
    plots = [w.graph(plot_figure(plot, shades, label), plot.title) for plot in found.plots]
    groups = {caption: found.pictures} if caption else {p.title: [p] for p in found.pictures}
    drawn = [pictures(sweep, name, some, some[0].scale) for name, some in groups.items() if some]
    return [*drawn, *plots]


def clicked_site(event: Fields) -> int:
    return int(event["points"][0]["customdata"])

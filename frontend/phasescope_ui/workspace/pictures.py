"""The API's pictures and plots as figures."""

from collections.abc import Sequence

import numpy as np

from phasescope.arrays import Array
from phasescope.data.channel import PAULIS
from phasescope_server.schemas import ChannelInfo, Picture, Result
from phasescope_ui import widgets as w
from phasescope_ui.actions import Action, Fields
from phasescope_ui.figures.charts import plot_figure
from phasescope_ui.figures.sites import Shade, places, shots_figure, site_figure
from phasescope_ui.panels import Node
from phasescope_ui.visit import Sweep, Visit


def pictures(
    sweep: Sweep, found: Sequence[Picture], on: Action | None = None, ringed: Sequence[int] = ()
) -> Node:
    graphs = []
    for picture in found:
        errors = None if picture.errors is None else np.array(picture.errors, float)
        values = np.array(picture.values, float)
        figure = site_figure(sweep.lattice, values, picture.title, errors, picture.scale, ringed)
        graphs.append(w.graph(figure, picture.title, on=on))
    return w.box("gallery", *graphs)


async def shots(visit: Visit, sweep: Sweep, point: int) -> Node:
    if not visit.sees_shots:
        return w.note("Raw shots were not shared with this link.")
    found = await visit.api.shots(sweep.id, point, 6)
    each, graphs = len(found) // len(sweep.info.channels), []
    for i, channel in enumerate(sweep.info.channels):
        values, levels = _levels(channel, found[i * each : (i + 1) * each])
        shade: Shade = "angle" if channel.kind == "angle" else "magnitude"
        figure = shots_figure(sweep.lattice, values, channel.name, levels, shade)
        graphs.append(w.graph(figure, f"Single shots of {channel.name}"))
    return w.box("gallery", *graphs)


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


def result(sweep: Sweep, found: Result) -> list[Node]:
    """Shots in a plot take their colour from the parameter with the most values."""
    shades, label = None, ""
    if sweep.parameters:
        finest = int(np.argmax([len(np.unique(column)) for column in sweep.theta.T]))
        shades, label = sweep.theta[:, finest], sweep.parameters[finest].label
    plots = [w.graph(plot_figure(plot, shades, label), plot.title) for plot in found.plots]
    return [pictures(sweep, found.pictures), w.box("gallery", *plots)]


def clicked_site(sweep: Sweep, event: Fields) -> int:
    click = [event["points"][0][axis] for axis in "xy"]
    return int(np.linalg.norm(places(sweep.lattice) - click, axis=1).argmin())

"""What a data set holds: shown before it is confirmed, and in the workspace afterwards."""

import numpy as np
from dash import html

from phasescope.data import sweep as geometry
from phasescope_server.client import ApiError
from phasescope_server.schemas import ChannelInfo
from phasescope_ui import widgets as w
from phasescope_ui.context import Context, Sweep
from phasescope_ui.panels import Node
from phasescope_ui.text import count
from phasescope_ui.workspace import pictures

_LISTED = 100
_UNFOLDED = 6


def facts(sweep: Sweep) -> Node:
    info = sweep.info
    axes = [
        html.Div(f"{geometry.span(parameter, *ticks[[0, -1]])} ({count(len(ticks), 'value')})")
        for parameter, ticks in zip(sweep.parameters, geometry.axes(sweep.theta), strict=True)
    ]
    folded = html.Details([html.Summary(count(len(axes), "parameter")), *axes])
    shape = " × ".join(map(str, info.shape or ()))
    form = "at given positions" if not shape else shape if "×" in shape else "a chain"
    ends = "periodic" if info.periodic else "open"
    return w.facts(
        {
            "Parameters θ": folded if len(axes) > _UNFOLDED else axes or "none",
            "Constants": ", ".join(f"{name} = {value:g}" for name, value in info.constants.items()),
            "Points": f"{sweep.points:,}" + ("" if info.grid else ", scattered"),
            "Shots kept": _shots(sweep),
            "Shots dropped": [html.Div(f"{n:,}: {why}") for why, n in info.dropped.items()]
            or "none",
            "Shot to shot": info.correlation,
            "Lattice": f"{count(sweep.lattice.sites, 'site')}, {form}, {ends}",
            "Measured": [html.Div(_channel(channel)) for channel in info.channels],
        }
    )


def _shots(sweep: Sweep) -> Node:
    shots = sweep.info.shots
    total, fewest, most = sum(shots), min(shots), max(shots)
    if fewest == most:
        return f"{total:,} ({most:,} per point)" if sweep.points > 1 else f"{total:,}"
    lines = (
        f"{geometry.extent(sweep.parameters, sweep.theta[[point]])}: {shots[point]:,}"
        for point in sorted(np.argsort(shots)[:_LISTED])
    )
    which = "Each point" if sweep.points <= _LISTED else f"The {_LISTED} points with the fewest"
    listing = html.Details([html.Summary(which), w.note("\n".join(lines), "notes")])
    return [f"{total:,} ({fewest:,} to {most:,} per point)", listing]


def _channel(channel: ChannelInfo) -> str:
    kinds = {"real": "real values", "angle": "angles in radians", "pauli": "Pauli outcomes ±1"}
    coding = "levels " + ", ".join(f"{level:g}" for level in channel.coding)
    return f"{channel.name}: {kinds.get(channel.kind, coding)}"


async def images(context: Context, sweep: Sweep) -> list[Node]:
    try:
        means = await context.api.means(sweep.id)
    except ApiError as refusal:
        # A link without raw shots gets no mean of very few.
        return [w.note(str(refusal))]
    middle = sweep.points // 2
    where = geometry.extent(sweep.parameters, sweep.theta[[middle]])
    return [
        pictures.pictures(sweep, "Mean over all points", means, pictures.mean_shade(sweep)),
        await pictures.shots(context, sweep, middle, where),
    ]

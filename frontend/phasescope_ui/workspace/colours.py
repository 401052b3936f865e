"""The colour map, which holds for every map, and the colour range, which suits only one."""

import numpy as np
from pydantic import BaseModel, Field

from phasescope.errors import PhasescopeError
from phasescope_ui.actions import Fields, Outcome, change, viewing
from phasescope_ui.context import Context
from phasescope_ui.figures.style import SCALES, Colours
from phasescope_ui.forms import Form, parse
from phasescope_ui.workspace import current


class Range(BaseModel):
    low: float | None = Field(None, allow_inf_nan=False)
    high: float | None = Field(None, allow_inf_nan=False)


def chosen(context: Context, shown: current.Shown) -> Colours:
    """The range is dropped on any map but the one that it was set for."""
    if context.get("range_of") not in ("", shown.name):
        return Colours(context.get("colours"))
    return Colours(context.get("colours"), context.number("low"), context.number("high"))


async def _shown(context: Context) -> current.Shown:
    if shown := await current.shown(context):
        return shown
    raise PhasescopeError("There is no map to colour.")


@viewing
async def ask_colours(context: Context, _: str, __: Fields) -> Outcome:
    form, now = Form(context, set_colours), chosen(context, await _shown(context))
    about = "All suit colour-blind readers. The last two diverge around the middle of the range."
    names = ["automatic", *SCALES]
    scale = form.select("colours", "Colour map", names, now.name or "automatic", about)
    limits = form.settings(Range, ["low", "high"], {"low": now.low, "high": now.high})
    return Outcome(dialog=("Colours", form("Apply", scale, limits)))


@viewing
async def set_colours(context: Context, _: str, fields: Fields) -> Outcome:
    shown, ends = await _shown(context), parse(Range, fields)
    _require_ascending(ends, shown)
    name = fields["colours"] if fields["colours"] in SCALES else ""
    owner = "" if ends == Range() else shown.name
    return Outcome(change(colours=name, low=ends.low, high=ends.high, range_of=owner))


def _require_ascending(ends: Range, shown: current.Shown) -> None:
    """An end that is left open is the map's own."""
    values = shown.layer.values[np.isfinite(shown.layer.values)]
    low = values.min(initial=np.inf) if ends.low is None else ends.low
    high = values.max(initial=-np.inf) if ends.high is None else ends.high
    if ends != Range() and low >= high:
        raise PhasescopeError(
            f"Low must be less than High, and this range would run from {low:.4g} to {high:.4g}."
        )

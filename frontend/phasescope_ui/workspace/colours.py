"""The colour map, which holds for every map, and the colour range, which suits only one."""

import numpy as np
from pydantic import BaseModel, Field

from phasescope.errors import PhasescopeError
from phasescope_ui.actions import Fields, Outcome, change, viewing
from phasescope_ui.figures.style import SCALES, Colours
from phasescope_ui.forms import Form, parse
from phasescope_ui.visit import Visit
from phasescope_ui.workspace import scene


class Range(BaseModel):
    low: float | None = Field(None, allow_inf_nan=False)
    high: float | None = Field(None, allow_inf_nan=False)


def chosen(visit: Visit, shown: scene.Shown) -> Colours:
    """The range is dropped on any map but the one that it was set for."""
    if visit.get("range_of") not in ("", shown.name):
        return Colours(visit.get("colours"))
    return Colours(visit.get("colours"), visit.number("low"), visit.number("high"))


async def _shown(visit: Visit) -> scene.Shown:
    if shown := await scene.shown(visit):
        return shown
    raise PhasescopeError("There is no map to colour.")


@viewing
async def ask_colours(visit: Visit, _: str, __: Fields) -> Outcome:
    form, now = Form(visit, set_colours), chosen(visit, await _shown(visit))
    about = "All suit colour-blind readers. The last two diverge around the middle of the range."
    names = ["automatic", *SCALES]
    scale = form.select("colours", "Colour map", names, now.name or "automatic", about)
    limits = form.settings(Range, ["low", "high"], {"low": now.low, "high": now.high})
    return Outcome(dialog=("Colours", form("Apply", scale, limits)))


@viewing
async def set_colours(visit: Visit, _: str, fields: Fields) -> Outcome:
    shown, ends = await _shown(visit), parse(Range, fields)
    _require_ascending(ends, shown)
    name = fields["colours"] if fields["colours"] in SCALES else ""
    owner = "" if ends == Range() else shown.name
    return Outcome(change(colours=name, low=ends.low, high=ends.high, range_of=owner))


def _require_ascending(ends: Range, shown: scene.Shown) -> None:
    """An end that is left open is the map's own."""
    values = shown.layer.values[np.isfinite(shown.layer.values)]
    low = values.min(initial=np.inf) if ends.low is None else ends.low
    high = values.max(initial=-np.inf) if ends.high is None else ends.high
    if ends != Range() and low >= high:
        raise PhasescopeError(
            f"Low must be less than High, and this range would run from {low:.4g} to {high:.4g}."
        )

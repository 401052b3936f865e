"""Searching for an order parameter: the options, the picked sites, and the button that starts it.

The last search's options stay in the view: `search` holds as JSON those that are not defaults, and
`sites` the picked sites.
"""

import re
from contextlib import suppress

from pydantic import ValidationError

from phasescope.errors import PhasescopeError
from phasescope.symbolic.settings import FitSettings
from phasescope_server import orders
from phasescope_ui import text
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, change, viewing
from phasescope_ui.forms import Form, parse
from phasescope_ui.panels import Node, panel, slot
from phasescope_ui.visit import Visit
from phasescope_ui.workspace import formula, pictures, scene

_FORM = "search-options"


def _options(visit: Visit) -> FitSettings:
    """Without the sites. A damaged address gives the defaults."""
    with suppress(ValidationError):
        return FitSettings.model_validate_json(visit.get("search") or "{}")
    return FitSettings()


async def _picked(visit: Visit) -> list[int]:
    sites = (await visit.sweep()).lattice.sites
    named = map(int, re.findall(r"\d{1,9}", visit.get("sites")))
    return sorted({site for site in named if site < sites})


async def _kept(visit: Visit) -> FitSettings:
    return _options(visit).model_copy(update={"sites": tuple(await _picked(visit))})


async def _typed_sites(visit: Visit, fields: Fields) -> list[int]:
    return text.parse_sites(fields["sites"], (await visit.sweep()).lattice.sites)


def _in_address(sites: set[int]) -> str:
    return ".".join(map(str, sorted(sites)))


async def options(visit: Visit) -> Node:
    form = Form(visit, fit)
    first = ["objective", "terms", "genetic", "order"]
    fields = form.settings(FitSettings, first, _options(visit).model_dump(), without=["sites"])
    # Two panels, so that a new lasso redraws the picture and leaves what is being typed.
    sites = w.section(
        "Sites",
        await slot(visit, site_field),
        await slot(visit, site_picker),
        about="Type or click sites to build terms from those alone, with their symmetric copies.",
    )
    return [form("Search", fields, sites, id=_FORM)]


@panel
async def site_field(visit: Visit) -> Node:
    picked = text.site_ranges(await _picked(visit))
    field = Form(visit, fit).text("sites", "Picked sites", picked, hint="all, or such as 0-4, 9")
    return w.box("form inline", field, w.button(visit, type_sites, "Set"))


@panel
async def site_picker(visit: Visit) -> Node:
    sweep, inside = await visit.sweep(), (await scene.selection(visit)).inside
    mean = (await visit.api.means(sweep.id, inside or None))[:1]
    caption = "Mean of the selection" if inside else "Mean over all points"
    shade = pictures.mean_shade(sweep)
    return pictures.pictures(sweep, caption, mean, shade, pick_site, await _picked(visit))


@viewing
async def pick_site(visit: Visit, _: str, event: Fields) -> Outcome:
    picked = set(await _picked(visit)) ^ {pictures.clicked_site(event)}
    return Outcome(change(sites=_in_address(picked)))


@viewing
async def type_sites(visit: Visit, _: str, fields: Fields) -> Outcome:
    return Outcome(change(sites=_in_address(set(await _typed_sites(visit, fields)))))


def find_button(visit: Visit) -> Node:
    """While the options are on the page, it sends them as they stand."""
    return w.button(visit, fit, "Find a formula", look="filled", form=_FORM)


async def reminder(visit: Visit) -> Node:
    """The options that the button would use, if they are out of sight and not the defaults."""
    kept = await _kept(visit)
    if not visit.member or kept == FitSettings() or visit.get("part") == "search":
        return None
    reset = w.go("Reset options", "link", search="", sites="")
    return w.box("row reminder", w.note(f"Options: {text.search(kept)}"), reset)


@action
async def fit(visit: Visit, _: str, fields: Fields) -> Outcome:
    selection = await scene.selection(visit)
    if not selection.inside:
        raise PhasescopeError("Lasso a region on the map first.")
    if "objective" in fields:
        settings = parse(FitSettings, {**fields, "sites": await _typed_sites(visit, fields)})
    else:
        settings = await _kept(visit)
    run = await scene.trained(visit) if settings.objective != "sr1" else None
    order = orders.Fit(
        dataset=visit.get("data"),
        inside=selection.inside,
        outside=selection.outside,
        run=run.id if run else None,
        settings=settings,
    )
    changed = settings.model_dump_json(exclude={"sites"}, exclude_defaults=True)
    search = "" if changed == "{}" else changed
    return await formula.start(visit, order, search=search, sites=_in_address(set(settings.sites)))

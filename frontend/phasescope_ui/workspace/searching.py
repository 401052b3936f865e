"""Searching for a formula: the options, the picked sites, and the button that starts it.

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
from phasescope_ui.context import Context
from phasescope_ui.forms import Form, parse
from phasescope_ui.panels import Node, panel, slot
from phasescope_ui.workspace import current, formula, pictures

_FORM = "search-options"


def _options(context: Context) -> FitSettings:
    """Without the sites. A damaged address gives the defaults."""
    with suppress(ValidationError):
        return FitSettings.model_validate_json(context.get("search") or "{}")
    return FitSettings()


async def _picked(context: Context) -> list[int]:
    sites = (await context.sweep()).lattice.sites
    named = map(int, re.findall(r"\d{1,9}", context.get("sites")))
    return sorted({site for site in named if site < sites})


async def _kept(context: Context) -> FitSettings:
    return _options(context).model_copy(update={"sites": tuple(await _picked(context))})


async def _typed_sites(context: Context, fields: Fields) -> list[int]:
    return text.parse_sites(fields["sites"], (await context.sweep()).lattice.sites)


def _in_address(sites: set[int]) -> str:
    return ".".join(map(str, sorted(sites)))


async def options(context: Context) -> Node:
    form = Form(context, fit)
    first = ["objective", "terms", "genetic", "order"]
    fields = form.settings(FitSettings, first, _options(context).model_dump(), without=["sites"])
    # Two panels, so that a new lasso redraws the picture and leaves what is being typed.
    sites = w.section(
        "Sites",
        await slot(context, site_field),
        await slot(context, site_picker),
        about="Type or click sites to build terms from those alone, with their symmetric copies.",
    )
    return [form("Search", fields, sites, id=_FORM)]


@panel
async def site_field(context: Context) -> Node:
    picked = text.site_ranges(await _picked(context))
    field = Form(context, fit).text("sites", "Picked sites", picked, hint="all, or such as 0-4, 9")
    return w.box("form inline", field, w.button(context, type_sites, "Set"))


@panel
async def site_picker(context: Context) -> Node:
    sweep, inside = await context.sweep(), (await current.selection(context)).inside
    mean = (await context.api.means(sweep.id, inside or None))[:1]
    caption = "Mean of the selection" if inside else "Mean over all points"
    shade = pictures.mean_shade(sweep)
    return pictures.pictures(sweep, caption, mean, shade, pick_site, await _picked(context))


@viewing
async def pick_site(context: Context, _: str, event: Fields) -> Outcome:
    picked = set(await _picked(context)) ^ {pictures.clicked_site(event)}
    return Outcome(change(sites=_in_address(picked)))


@viewing
async def type_sites(context: Context, _: str, fields: Fields) -> Outcome:
    return Outcome(change(sites=_in_address(set(await _typed_sites(context, fields)))))


def find_button(context: Context) -> Node:
    """While the options are on the page, it sends them as they stand."""
    return w.button(context, fit, "Find a formula", look="filled", form=_FORM)


async def reminder(context: Context) -> Node:
    """The options that the button would use, if they are out of sight and not the defaults."""
    kept = await _kept(context)
    if not context.member or kept == FitSettings() or context.get("part") == "search":
        return None
    reset = w.go("Reset options", "link", search="", sites="")
    return w.box("row reminder", w.note(f"Options: {text.search(kept)}"), reset)


@action
async def fit(context: Context, _: str, fields: Fields) -> Outcome:
    selection = await current.selection(context)
    if not selection.inside:
        raise PhasescopeError("Lasso a region on the map first.")
    if "objective" in fields:
        settings = parse(FitSettings, {**fields, "sites": await _typed_sites(context, fields)})
    else:
        settings = await _kept(context)
    run = await current.trained(context) if settings.objective != "sr1" else None
    order = orders.Fit(
        dataset=context.get("data"),
        inside=selection.inside,
        outside=selection.outside,
        run=run.id if run else None,
        settings=settings,
    )
    changed = settings.model_dump_json(exclude={"sites"}, exclude_defaults=True)
    search = "" if changed == "{}" else changed
    return await formula.start(
        context, order, search=search, sites=_in_address(set(settings.sites))
    )

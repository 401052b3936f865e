"""Selections that are kept with a data set: saving, loading, exchanging and deleting them."""

from typing import Any

from dash import html

from phasescope.errors import PhasescopeError
from phasescope_server import schemas
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, viewing
from phasescope_ui.context import Context
from phasescope_ui.forms import Form
from phasescope_ui.pages import records
from phasescope_ui.pages.upload import uploaded
from phasescope_ui.panels import Node, panel
from phasescope_ui.text import count
from phasescope_ui.workspace import current
from phasescope_ui.workspace.selecting import reveal
from phasescope_ui.workspace.selection import Selection


@panel
async def saved_list(context: Context) -> Node:
    saved = await context.api.selections(context.get("data"))
    context.watch()
    items = [w.button(context, load_selection, s.name, s.id, "item") for s in saved]
    on = bool(context.get("saved"))
    show = saved and w.go("Outline all", "link", w.pressed(on), saved="" if on else "1")
    manage = w.button(context, manage_selections, "Manage…", look="subtle")
    return (saved or manage) and w.section("Selections", *items, w.box("row", show, manage))


async def _find(context: Context, chosen: str) -> schemas.Selection:
    for saved in await context.api.selections(context.get("data")):
        if saved.id == chosen:
            return saved
    raise PhasescopeError("That selection has been deleted.")


@viewing
async def load_selection(context: Context, chosen: str, _: Fields) -> Outcome:
    saved, points = await _find(context, chosen), (await context.sweep()).points
    return await reveal(context, Selection.of(points, saved.inside, saved.outside))


@action
async def ask_name(context: Context, _: str, __: Fields) -> Outcome:
    form = Form(context, save_selection)
    about = "It is kept with the data set, for every run. One of the same name is replaced."
    return Outcome(
        dialog=("Save the selection", form("Save", form.text("name", "Name", "", about)))
    )


@action
async def save_selection(context: Context, _: str, fields: Fields) -> Outcome:
    if not (name := fields["name"].strip()):
        raise PhasescopeError("Give the selection a name.")
    now = await current.selection(context)
    region = schemas.Region(name=name, inside=now.inside, outside=now.outside)
    await context.api.save_selection(context.get("data"), region)
    return Outcome(notice=f"Saved as “{name}”.")


@action
async def manage_selections(context: Context, _: str, __: Fields) -> Outcome:
    path = f"/datasets/{context.get('data')}/selections"
    rows: list[list[Any]] = [
        [
            saved.name,
            count(len(saved.inside), "point"),
            w.download(context, "Region file", f"{path}/{saved.id}/region.csv"),
            w.button(context, ask_delete_selection, "Delete…", saved.id, "subtle"),
        ]
        for saved in await context.api.selections(context.get("data"))
    ]
    about = "A region file is a CSV with the θ columns and a label, in or out."
    content = [
        w.table(["Name", "In", "", ""], rows) if rows else html.P("No selection is saved yet."),
        w.note(about),
        w.uploading(w.upload(context, "Import a region file", f"{path}/import", imported)),
    ]
    return Outcome(dialog=("Saved selections", w.box("stack", *content)))


@action
async def ask_delete_selection(context: Context, chosen: str, _: Fields) -> Outcome:
    saved = await _find(context, chosen)
    text = "This cannot be undone. Formulas that were found with it stay."
    return records.confirmation(
        context, f"Delete “{saved.name}”?", text, delete_selection, "Delete for good", chosen
    )


@action
async def delete_selection(context: Context, chosen: str, _: Fields) -> Outcome:
    await context.api.delete("selections", chosen)
    return await manage_selections(context, "", {})


@action
async def imported(context: Context, _: str, answer: Fields) -> Outcome:
    return await load_selection(context, uploaded(schemas.Selection, answer).id, {})

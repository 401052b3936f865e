"""The form that corrects how an upload is read, and reading it again."""

from typing import Any

from dash import html

from phasescope.errors import PhasescopeError
from phasescope.readers.options import ReadOptions
from phasescope_server import orders, schemas
from phasescope_server.facts import DatasetFacts
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, address
from phasescope_ui.context import Context
from phasescope_ui.forms import Form, typed
from phasescope_ui.pages.records import spelled
from phasescope_ui.panels import Node
from phasescope_ui.text import label_of

KEEP = "Keep this data set"


async def read(context: Context, order: orders.Read) -> schemas.Job:
    """Most files are read within a moment, which spares the user a page of progress."""
    return await context.api.wait((await context.api.submit(order)).id, 3)


async def read_again(
    context: Context, draft: schemas.JobDetail, changes: Fields, keep: bool = False
) -> schemas.Job:
    order = draft.order | {"options": draft.order["options"] | dict(changes), "keep": keep}
    return await read(context, orders.Read.model_validate(order))


async def facts_of(context: Context, draft: schemas.Job) -> DatasetFacts:
    return DatasetFacts.model_validate((await context.result(draft.id)).facts)


async def shown_options(context: Context, draft: schemas.JobDetail) -> dict[str, Any]:
    """The options as the form first shows them: what was given, or else what was understood."""
    given = {name: value for name, value in draft.order["options"].items() if value is not None}
    if draft.state != "done":
        return given
    choices = (await facts_of(context, draft)).choices
    axes = (await context.sweep(draft.id)).info.parameters
    units = [axis.unit for axis in axes]
    labels = {"names": [axis.name for axis in axes], "units": units if any(units) else None}
    chosen = {choice.option: choice.value for choice in choices}
    return chosen | labels | given | {"name": draft.name}


def choice_field(form: Form, option: str, offered: list[Any], value: Any, reason: str) -> Node:
    """A list if there is something to choose between, and else free text."""
    answers = list(dict.fromkeys(filter(None, map(typed, offered))))
    if len(answers) < 2:
        return form.text(option, label_of(option), value, spelled(reason), "".join(answers))
    current = typed(value) if typed(value) in answers else None
    return form.select(option, label_of(option), answers, current, spelled(reason), "choose")


async def addition(context: Context, draft: schemas.JobDetail) -> tuple[schemas.Job | None, Node]:
    """The data set that a draft adds files to, and a note which says so."""
    if not draft.order["extends"]:
        return None, None
    earlier = await context.job(draft.order["extends"])
    name = html.A(earlier.name or "a data set", href=address(data=earlier.id))
    rest = ". The result is a new data set; that one stays as it is, with its runs and formulas."
    return earlier, w.note(["You are adding files to ", name, rest], "finding")


@action
async def correct(context: Context, draft: str, fields: Fields) -> Outcome:
    job, keep = await context.api.job(draft), fields["pressed"] == KEEP
    if kept := (await context.api.uploaded(job.order["upload"])).kept:
        return Outcome(address(data=kept[0]), notice="These files were kept already.")
    before = await shown_options(context, job)
    given = {name: fields[name] or "" for name in ReadOptions.model_fields if name in fields}
    changed = {name: value for name, value in given.items() if value != typed(before.get(name))}
    if job.state == "done" and not changed:
        if not keep:
            return Outcome(notice="Nothing was changed.")
        await context.api.confirm(draft)
        return Outcome(address(data=draft))
    result = await read_again(context, job, changed, keep)
    if job.state == "done" and result.error and not result.error.question:
        # The form stays, with all that was typed into it.
        await context.api.delete("jobs", result.id)
        raise PhasescopeError(spelled(result.error.detail))
    return Outcome(address(data=result.id))


@action
async def discard(context: Context, draft: str, _: Fields) -> Outcome:
    order = (await context.api.job(draft)).order
    await context.api.delete("uploads", order["upload"])
    back = address(data=order["extends"], tab="data") if order["extends"] else address()
    return Outcome(back if context.get("data") else "", notice="The upload was discarded.")

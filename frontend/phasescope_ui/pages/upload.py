"""From dropped files to a confirmed data set: what was understood, and how to correct it."""

from typing import Any, TypeVar

from dash import html
from pydantic import BaseModel

from phasescope.errors import PhasescopeError
from phasescope.readers.options import ReadOptions
from phasescope_server import orders, schemas
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, address
from phasescope_ui.forms import Form, typed
from phasescope_ui.pages import records
from phasescope_ui.panels import Node
from phasescope_ui.text import label_of
from phasescope_ui.visit import Visit
from phasescope_ui.workspace import preview

M = TypeVar("M", bound=BaseModel)

_KEEP = "Keep this data set"


def uploaded(model: type[M], answer: Fields) -> M:
    """What the API answered to the browser's upload."""
    if 200 <= answer["status"] < 300:
        return model.model_validate_json(answer["body"])
    try:
        detail = schemas.Problem.model_validate_json(answer["body"]).detail
    except ValueError:
        detail = "The upload broke off. Check the connection and the files' size, and try again."
    raise PhasescopeError(detail)


def drop_zone(visit: Visit) -> Node:
    formats = "NumPy, HDF5, MATLAB, CSV, Excel, Parquet, Bloqade, Braket, counts, shadows or a zip"
    label = [html.B("Drop your snapshots here, or choose files"), html.Span(formats)]
    return w.uploading(
        w.upload(visit, label, "/uploads", read_upload, kind="drop"),
        w.upload(
            visit, "Choose a folder instead", "/uploads", read_upload, kind="link", folder=True
        ),
    )


@action
async def read_upload(visit: Visit, extends: str, answer: Fields) -> Outcome:
    order = orders.Read(upload=uploaded(schemas.Upload, answer).id, extends=extends or None)
    return Outcome(address(data=(await _read(visit, order)).id))


async def _read(visit: Visit, order: orders.Read) -> schemas.Job:
    return await visit.api.wait((await visit.api.submit(order)).id, 3)


async def _understood(visit: Visit, job: schemas.JobDetail) -> tuple[dict[str, Any], Fields]:
    """The options as the form first shows them, and the reader's facts."""
    facts = (await visit.result(job.id)).facts if job.state == "done" else {}
    values = {choice["option"]: choice["value"] for choice in facts.get("choices", ())}
    if job.state == "done":
        axes = (await visit.sweep(job.id)).info.parameters
        values |= {"name": job.name, "names": [axis.name for axis in axes]}
        values["units"] = [axis.unit for axis in axes] if any(a.unit for a in axes) else None
    return values | {name: v for name, v in job.order["options"].items() if v is not None}, facts


def _chosen(form: Form, choices: Fields, values: Fields) -> list[Node]:
    """A field for each choice that the reader made or could not make, with its reason."""
    fields = []
    for option, choice in choices.items():
        label, value = label_of(option), typed(values.get(option))
        options = list(dict.fromkeys(filter(None, [*map(typed, choice["alternatives"]), value])))
        if len(options) > 1:
            fields.append(form.select(option, label, options, value, choice["reason"], "choose"))
        else:
            fields.append(form.text(option, label, value, choice["reason"]))
    return fields


async def _refusal(visit: Visit, job: schemas.JobDetail) -> Node:
    values, form = job.order["options"], Form(visit, correct, job.id)
    question = job.error and job.error.question
    asked = (
        {question.option: {"alternatives": question.alternatives, "reason": ""}} if question else {}
    )
    why = job.error.detail if job.error else "Reading was cancelled."
    # The form stands in for the advice on the command line's flag.
    why = why.partition(" Set the option --")[0]
    fields = *_chosen(form, asked, values), form.settings(ReadOptions, [], values, without=asked)
    back = html.A("Choose other files", href="?", className="button")
    return w.box(
        "sheet narrow stack",
        html.H1("One question" if asked else "These files could not be read"),
        w.box(
            "card stack",
            w.note(why, "finding" if asked else "problem"),
            form("Read again", *fields, beside=back),
        ),
    )


async def _review(visit: Visit, job: schemas.JobDetail) -> Node:
    (values, facts), sweep = await _understood(visit, job), await visit.sweep(job.id)
    form = Form(visit, correct, job.id)
    choices = {choice["option"]: choice for choice in facts["choices"]}
    usual = ("name", "lattice", "names", "units")[: 4 if sweep.parameters else 2]
    first = [name for name in usual if name not in choices]
    fields = (
        w.box("fields", *_chosen(form, choices, values)),
        form.settings(ReadOptions, first, values, without=choices),
    )
    again = w.button(visit, correct, "Preview changes", job.id)
    skipped = [html.Li(f"{item['source']}: {item['reason']}") for item in facts["skipped"]]
    listing = [html.Summary(f"Skipped: {len(skipped):,}"), html.Ul(skipped[:200])]
    understood = w.box(
        "card stack",
        w.section("What was understood", preview.facts(sweep)),
        skipped and html.Details(listing, open=len(skipped) < 4),
        *await preview.images(visit, sweep),
    )
    corrections = w.box("card", w.section("Correct it", form(_KEEP, *fields, beside=again)))
    return w.box(
        "sheet stack",
        html.H1("Is this your data?"),
        w.note(
            "Nothing is kept until you confirm. A flipped bit or a wrong lattice still gives a "
            "plausible map, so look at the pictures."
        ),
        w.box("columns", understood, corrections),
    )


@action
async def correct(visit: Visit, draft: str, fields: Fields) -> Outcome:
    job = await visit.job(draft)
    before, _ = await _understood(visit, job)
    given = {name: fields[name] or "" for name in ReadOptions.model_fields if name in fields}
    changed = {name: value for name, value in given.items() if value != typed(before.get(name))}
    result: schemas.Job = job
    if changed or job.state != "done":
        order = job.order | {"options": job.order["options"] | changed}
        result = await _read(visit, orders.Read.model_validate(order))
    if fields["pressed"] == _KEEP and result.state == "done":
        await visit.api.confirm(result.id)
    return Outcome(address(data=result.id))


async def pending(visit: Visit, job: schemas.JobDetail) -> Node:
    """A data set that cannot be worked on yet."""
    if job.kind == "read" and job.ended:
        return await (_review if job.state == "done" else _refusal)(visit, job)
    heading = html.H1(job.name or "Reading your files")
    return w.box("sheet narrow stack", heading, w.box("card", records.status(visit, job)))

"""From dropped files to a draft data set, and what to do about files that cannot be read."""

from typing import TypeVar

from dash import html
from pydantic import BaseModel

from phasescope.errors import PhasescopeError
from phasescope.readers.options import ReadOptions
from phasescope_server import orders, schemas
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, address
from phasescope_ui.context import Context
from phasescope_ui.forms import Form
from phasescope_ui.pages import corrections, records
from phasescope_ui.pages.review import review
from phasescope_ui.panels import Node

M = TypeVar("M", bound=BaseModel)


def uploaded(model: type[M], answer: Fields) -> M:
    """What the API answered to the browser's upload, or the browser's reason for sending none."""
    if "problem" in answer:
        raise PhasescopeError(answer["problem"])
    if 200 <= answer["status"] < 300:
        return model.model_validate_json(answer["body"])
    try:
        detail = schemas.Problem.model_validate_json(answer["body"]).detail
    except ValueError:
        detail = "The upload broke off. Check the connection and the files' size, and try again."
    raise PhasescopeError(detail)


def drop_zone(context: Context) -> Node:
    formats = "NumPy, HDF5, MATLAB, CSV, Excel, Parquet, Bloqade, Braket, counts, shadows or a zip"
    label = [html.B("Drop your snapshots here, or choose files"), html.Span(formats)]
    return w.uploading(
        w.upload(context, label, "/uploads", read_upload, kind="drop"),
        w.upload(
            context, "Choose a folder instead", "/uploads", read_upload, kind="link", folder=True
        ),
    )


@action
async def read_upload(context: Context, extends: str, answer: Fields) -> Outcome:
    order = orders.Read(upload=uploaded(schemas.Upload, answer).id, extends=extends or None)
    return Outcome(address(data=(await corrections.read(context, order)).id))


async def pending(context: Context, job: schemas.JobDetail) -> Node:
    """A data set that cannot be worked on yet."""
    if job.kind != "read":
        return _sheet(records.title(job), None, records.status(context, job))
    _, adding = await corrections.addition(context, job)
    if job.ended is None:
        return _sheet("Reading your files", adding, records.status(context, job))
    upload = await context.api.uploaded(job.order["upload"])
    if upload.kept:
        kept = await context.job(upload.kept[0])
        link = html.A(records.title(kept), href=address(data=kept.id))
        return _sheet("These files are kept already", None, html.P(["They became ", link, "."]))
    if job.state == "done":
        return await review(context, job)
    heading = f"These files could not be {'added' if job.order['extends'] else 'read'}"
    if job.error and job.error.question:
        heading = "One question"
    return _sheet(heading, adding, *await _refusal(context, job, upload))


def _sheet(heading: str, above: Node, *content: Node) -> Node:
    return w.box("sheet narrow stack", html.H1(heading), above, w.box("card stack", *content))


async def _refusal(context: Context, job: schemas.JobDetail, upload: schemas.Upload) -> list[Node]:
    error = job.error or schemas.Problem(detail="Reading was cancelled.")
    values = await corrections.shown_options(context, job)
    form, asked, answer = Form(context, corrections.correct, job.id), [], None
    why = w.note(records.spelled(error.detail), "problem")
    if question := error.question:
        asked, value = [question.option], values.get(question.option)
        answer = corrections.choice_field(form, question.option, question.alternatives, value, "")
        # The field stands in for the advice to set an option.
        why = w.note(records.spelled(question.text or error.detail), "finding")
    # What was set stays in sight, since it may be the cause.
    given = [name for name in values if name not in (*asked, "name")]
    settings = form.settings(ReadOptions, given, values, without=asked)
    other = w.uploading(
        w.box(
            "row",
            w.button(context, corrections.discard, "Discard", job.id, "subtle"),
            w.upload(context, "Choose other files", "/uploads", read_other_files, job.id),
            w.upload(context, "Choose a folder", "/uploads", read_other_files, job.id, folder=True),
        )
    )
    return [
        why,
        error.file and _remedies(context, job.id, error.file, upload),
        form("Read again", answer, settings, beside=other),
    ]


def _remedies(context: Context, draft: str, file: str, upload: schemas.Upload) -> Node:
    """For one bad file among several. One inside a zip can only be left out."""
    stored = _stored_name(upload, file)
    if upload.files == [stored]:
        return None
    leave = w.button(context, leave_out, "Leave it out", draft)
    swap = stored and w.upload(context, "Replace it…", "/uploads", replace_file, draft)
    return w.uploading(w.box("row", html.Code(file), leave, swap))


def _stored_name(upload: schemas.Upload, file: str) -> str | None:
    """The readers name a file without the folder that holds the whole upload."""
    return next((n for n in upload.files if file in (n, n.partition("/")[2])), None)


def _bad_file(draft: schemas.Job) -> str:
    if not (draft.error and draft.error.file):
        raise PhasescopeError("These files have been read again meanwhile. Reload the page.")
    return draft.error.file


@action
async def leave_out(context: Context, draft: str, _: Fields) -> Outcome:
    job = await context.api.job(draft)
    exclude = ";".join(filter(None, [job.order["options"].get("exclude"), _bad_file(job)]))
    return Outcome(
        address(data=(await corrections.read_again(context, job, {"exclude": exclude})).id)
    )


@action
async def replace_file(context: Context, draft: str, answer: Fields) -> Outcome:
    job, new = await context.api.job(draft), uploaded(schemas.Upload, answer)
    upload = await context.api.uploaded(job.order["upload"])
    old = _stored_name(upload, _bad_file(job)) or _bad_file(job)
    await context.api.replace_file(upload.id, schemas.Replacement(file=old, by=new.id))
    return Outcome(address(data=(await corrections.read_again(context, job, {})).id))


@action
async def read_other_files(context: Context, draft: str, answer: Fields) -> Outcome:
    """In place of a draft's, and for the same data set if those were being added to one."""
    order = (await context.api.job(draft)).order
    outcome = await read_upload(context, order["extends"] or "", answer)
    await context.api.delete("uploads", order["upload"])
    return outcome

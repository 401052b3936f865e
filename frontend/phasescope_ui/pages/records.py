"""Jobs as the pages show them: names, states, and renaming, cancelling and deleting."""

import re
from collections.abc import Sequence

import numpy as np
from dash import html

from phasescope.errors import PhasescopeError
from phasescope.option_help import spell_options
from phasescope_server import orders, schemas
from phasescope_server.briefs import RunBrief
from phasescope_server.schemas import Job
from phasescope_ui import widgets as w
from phasescope_ui.actions import Action, Fields, Outcome, action, address
from phasescope_ui.context import Context
from phasescope_ui.figures.thumbs import image_thumb
from phasescope_ui.forms import Form
from phasescope_ui.panels import Node
from phasescope_ui.text import count, label_of, measured


def title(job: Job) -> str:
    """A run that a script started has no name, and must still be told from the next."""
    return job.name or (
        f"Run {job.id[:4]}" if job.kind == "train" else orders.KINDS[job.kind].label
    )


def next_name(stem: str, jobs: Sequence[Job]) -> str:
    taken = (re.fullmatch(rf"{stem}(\d+)", job.name) for job in jobs)
    return f"{stem}{max([len(jobs), *(int(name[1]) for name in taken if name)]) + 1}"


async def start(context: Context, order: orders.Order) -> Job:
    """Most jobs end within a moment. Waiting for that keeps the form open if one fails."""
    job = await context.api.wait((await context.api.submit(order)).id, 1.5)
    if job.error:
        # The form says why and can be sent again, so the failed job would only hide good ones.
        await context.api.delete("jobs", job.id)
        raise PhasescopeError(job.error.detail)
    return job


def spelled(message: str) -> str:
    """A reader's message, with each option that it names called as the form calls it."""
    return spell_options(message, lambda option: f"“{label_of(option)}”")


def state(job: Job) -> Node:
    return w.badge(job.state, job.state)


def status(context: Context, job: Job) -> Node:
    """The progress of a job that has not ended, or why it gave no result."""
    if job.ended is None:
        return w.box("row grow", w.progress(job), w.button(context, cancel, "Cancel", job.id))
    why = f"failed: {spelled(job.error.detail)}" if job.error else "was cancelled."
    again = w.button(context, retry, "Retry", job.id)
    return job.state != "done" and w.box(
        "row grow", w.note(f"{title(job)} {why}", "problem grow"), again
    )


def scores(run: Job) -> dict[str, str]:
    brief = run.brief(RunBrief)
    return {
        "Active latents": str(brief.active_latents),
        "Regimes": str(brief.regimes),
        "Held-out loss": measured(brief.heldout_loss, brief.heldout_loss_err),
    }


def thumbnail(job: Job | None) -> Node:
    if job is None or not job.thumbnail:
        return html.Div(className="thumb")
    source = image_thumb(np.array(job.thumbnail, float), job.maps[0].scale)
    return w.picture(source, f"Map of {job.maps[0].title}")


def controls(context: Context, job: Job) -> list[Node]:
    return [
        w.button(context, ask_labels, "Rename…", job.id, "subtle"),
        w.button(context, ask_delete, "Delete…", job.id, "subtle"),
    ]


def confirmation(
    context: Context, title: str, text: Node, act: Action, label: str, arg: str
) -> Outcome:
    """A dialog that asks before `act` does something for good."""
    button = w.box("submit", w.button(context, act, label, arg, "danger"))
    return Outcome(dialog=(title, w.box("form", html.Div(text, className="stack"), button)))


@action
async def cancel(context: Context, job: str, _: Fields) -> Outcome:
    await context.api.act(job, "cancel")
    return Outcome()


@action
async def retry(context: Context, job: str, _: Fields) -> Outcome:
    await context.api.act(job, "retry")
    return Outcome()


@action
async def ask_labels(context: Context, job: str, _: Fields) -> Outcome:
    found, form = await context.job(job), Form(context, relabel, job)
    fields = form.text("name", "Name", found.name), form.lines("notes", "Notes", found.notes)
    return Outcome(dialog=("Name and notes", form("Save", *fields)))


@action
async def relabel(context: Context, job: str, fields: Fields) -> Outcome:
    await context.api.label(job, schemas.Labels(name=fields["name"], notes=fields["notes"]))
    return Outcome()


@action
async def ask_delete(context: Context, job: str, _: Fields) -> Outcome:
    found, removal = await context.job(job), await context.api.removal(job)
    lost = [f"{orders.KINDS[kind].label} × {number}" for kind, number in removal.jobs.items()]
    if removal.selections:
        lost.append(count(removal.selections, "saved selection"))
    if removal.shares:
        lost.append(count(removal.shares, "share link"))
    text = [
        html.P(f"This cannot be undone. It frees {removal.bytes / 1e6:,.1f} MB and deletes:"),
        html.Ul([html.Li(item) for item in lost]),
    ]
    return confirmation(context, f"Delete “{title(found)}”?", text, delete, "Delete for good", job)


@action
async def delete(context: Context, job: str, _: Fields) -> Outcome:
    await context.api.delete("jobs", job)
    return Outcome(address() if job == context.get("data") else "", notice="Deleted.")

"""The list of jobs."""

from dash import html

from phasescope_server.orders import MAKE_FORMULAS
from phasescope_server.schemas import Job
from phasescope_ui import widgets as w
from phasescope_ui.actions import address
from phasescope_ui.context import Context
from phasescope_ui.pages import records
from phasescope_ui.panels import Node
from phasescope_ui.text import count

_PER_PAGE = 30


async def jobs(context: Context) -> Node:
    skip = context.index("skip", 2**31) or 0
    found = await context.api.jobs(limit=_PER_PAGE + 1, offset=skip)
    context.watch(*found)
    workers = (await context.api.health()).workers
    alive = ", ".join(f"{count(number, 'worker')} for {queue}" for queue, number in workers.items())
    rows = [await _row(context, job) for job in found[:_PER_PAGE]]
    listing = w.table(["Job", "Data set", "Started", "State", "Progress"], rows)
    return w.box(
        "sheet stack",
        html.H1("Jobs"),
        w.note(f"Queues: {alive}."),
        w.box(
            "card listing jobs",
            listing if rows else w.note("No job yet. Upload data or try an example."),
        ),
        w.pager(skip, _PER_PAGE, len(found) > _PER_PAGE),
    )


async def _row(context: Context, job: Job) -> list[Node]:
    view = {"run": job.id if job.kind == "train" else job.run, "layer": job.id if job.maps else ""}
    if job.kind in MAKE_FORMULAS:
        view |= {"formula": job.id, "tab": "formula"}
    name = "Reading" if job.kind == "read" else "Simulation" if job.kind == "simulate" else ""
    link = html.A(name or records.title(job), href=address(data=job.dataset, **view))
    when = " by ".join(filter(None, [w.ago(job.created), job.author]))
    data = records.title(await context.job(job.dataset))
    return [link, data, when, records.state(job), records.status(context, job) or None]

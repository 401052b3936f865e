"""The home page: bring data, try an example, or go back to earlier work."""

from dash import html

from phasescope.systems.settings import SimulateSettings
from phasescope_server import orders
from phasescope_server.briefs import DatasetBrief, PhasesBrief
from phasescope_server.schemas import Job
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, address
from phasescope_ui.context import Context
from phasescope_ui.forms import Form, parse
from phasescope_ui.pages import corrections, records, upload
from phasescope_ui.panels import Node, panel, slot
from phasescope_ui.text import count

_PER_PAGE = 12
_RUNS_SHOWN = 3
_NAMES_SHOWN = 5


async def home(context: Context) -> Node:
    examples = [
        w.box(
            "example",
            w.box(
                "row",
                w.button(context, simulate, system.title, system.name, "subtle"),
                w.button(context, ask_options, "Options…", system.name, "link quiet"),
            ),
            w.note(system.description),
        )
        for system in await context.api.systems()
    ]
    start = w.box(
        "stack",
        html.H1("From snapshots to a phase diagram"),
        w.note("See where in θ your system changes, and get a short formula for each region."),
        upload.drop_zone(context),
        await slot(context, drafts),
        await slot(context, datasets),
    )
    about = "Systems of the two papers, simulated on the spot."
    return w.box(
        "sheet home", start, w.box("card", w.section("Or try an example", *examples, about=about))
    )


@action
async def ask_options(context: Context, system: str, _: Fields) -> Outcome:
    found = next(known for known in await context.api.systems() if known.name == system)
    form = Form(context, simulate, system)
    fields = form.settings(SimulateSettings, ["size", "shots", "grid", "paper"])
    return Outcome(dialog=(found.title, form("Simulate", w.note(found.description), fields)))


@action
async def simulate(context: Context, system: str, fields: Fields) -> Outcome:
    order = orders.Simulate(system=system, settings=parse(SimulateSettings, fields))
    return Outcome(address(data=(await context.api.submit(order)).id))


@panel
async def drafts(context: Context) -> Node:
    found = await context.api.drafts()
    context.watch(*found)
    rows = [await _draft(context, draft) for draft in found[:_PER_PAGE]]
    about = "Uploads that wait for you. They are deleted after a day."
    return rows and w.section("Not kept yet", w.box("card stack tight", *rows), about=about)


async def _draft(context: Context, draft: Job) -> Node:
    order = (await context.job(draft.id)).order
    name = draft.name
    if order["extends"]:
        name = f"Files for {records.title(await context.job(order['extends']))}"
    elif not name:
        files = (await context.api.uploaded(order["upload"])).files
        name = files[0].partition("/")[0] if files else "Upload"
    if draft.ended is None:
        state = w.badge("being read", "running")
    elif draft.state == "done":
        state = w.badge("to be checked")
    else:
        state = w.badge("not read", "failed")
    return w.box(
        "row draft",
        html.A(name, href=address(data=draft.id)),
        state,
        w.note(f"{w.ago(draft.created)} by {draft.author}", "grow"),
        w.button(context, corrections.discard, "Discard", draft.id, "subtle"),
    )


@panel
async def datasets(context: Context) -> Node:
    skip = context.index("skip", 2**31) or 0
    found = await context.api.datasets(_PER_PAGE + 1, skip)
    context.watch(*found)
    if not found and not skip:
        return w.section("Your data sets", about="None yet. Drop a file above, or try an example.")
    cards = [await _card(context, job) for job in found[:_PER_PAGE]]
    return w.section("Your data sets", *cards, w.pager(skip, _PER_PAGE, len(found) > _PER_PAGE))


async def _card(context: Context, data: Job) -> Node:
    runs = await context.api.jobs(data.id, kind=["train"], limit=_RUNS_SHOWN)
    maps = await context.api.jobs(data.id, kind=["phases", "look"])
    context.watch(*runs, *maps)
    brief = data.brief(DatasetBrief) if data.state == "done" else None
    diagram = next((job for job in maps if (job.kind, job.state) == ("phases", "done")), None)
    name = html.H3(html.A(records.title(data), href=address(data=data.id)))
    label = (brief.simulated and w.badge("simulated")) if brief else records.state(data)
    text = w.box(
        "stack tight grow",
        w.box("row", name, label, w.box("row end", *records.controls(context, data))),
        w.note(f"{_size(brief)} · {w.ago(data.created)}" if brief else w.ago(data.created)),
        diagram and w.note(f"Phases: {', '.join(diagram.brief(PhasesBrief).names)}", "clamp"),
        data.notes and html.P(data.notes, className="notes clamp"),
        records.status(context, data),
        *map(_run, runs),
    )
    # A row of phases says less than a curve, and phases cannot be averaged over a third parameter.
    pictured = diagram if brief and len(brief.theta) == 2 else None
    look = next((job for job in maps if job.kind == "look"), None)
    return w.box("card dataset", records.thumbnail(pictured or look), text)


def _size(data: DatasetBrief) -> str:
    size = [count(data.points, "point"), count(data.shots, "shot"), count(data.sites, "site")]
    names = data.theta
    swept = ", ".join(names) if len(names) <= _NAMES_SHOWN else count(len(names), "parameter")
    return ", ".join(size) + (f" over {swept}" if names else "")


def _run(run: Job) -> Node:
    link = html.A(records.title(run), href=address(data=run.dataset, run=run.id))
    scores = records.scores(run) if run.state == "done" else {}
    summary = " · ".join(
        [*(f"{name.lower()} {value}" for name, value in scores.items()), run.notes]
    )
    state = run.state != "done" and records.state(run)
    return w.box("run", records.thumbnail(run), link, state, w.note(summary.strip(" ·"), "clamp"))

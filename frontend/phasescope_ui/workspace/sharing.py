"""Sending a view to a colleague, and exporting results."""

import dash_mantine_components as dmc
from dash import html

from phasescope_server import orders, schemas
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, change, viewing
from phasescope_ui.context import Context
from phasescope_ui.forms import Form
from phasescope_ui.pages import access, records
from phasescope_ui.workspace import current, phases, tools

_EXPIRY = {
    "never": "Never",
    "1": "After a day",
    "7": "After a week",
    "30": "After 30 days",
    "365": "After a year",
}
_SHOTS = {"no": "Keep them private", "yes": "Include them"}


@action
async def ask_share(context: Context, _: str, __: Fields) -> Outcome:
    form = Form(context, share)
    about = (
        "Anyone with the link can explore this view, with no key: the phases, the first look, this "
        "run and its regimes, and this formula. They can change nothing and open nothing else."
    )
    fields = w.box(
        "fields",
        form.select("shots", "Raw shots", _SHOTS, "no"),
        form.select("days", "Expires", _EXPIRY, "never"),
    )
    name = form.text("name", "Label", about="To tell your links apart, such as who it is for.")
    return Outcome(dialog=("Share this view", form("Create link", w.note(about), fields, name)))


@action
async def share(context: Context, _: str, fields: Fields) -> Outcome:
    run, shown = await current.run(context), await current.shown(context)
    wanted = context.get("formula") or context.get("tab") == "formula"
    formula = await current.formula(context) if wanted else None
    jobs = [run, formula, shown.job if shown else None, await current.newest(context, "look")]
    jobs += await current.attempts(context, "phases")
    for kind in ("cards", "seeds", "check") if run else ():
        jobs += await current.attempts(context, kind, run.id if run else None)
    if context.get("tab") == "tools":
        jobs += await current.attempts(context, context.choice("part", tools.ANALYSES))
    saved = await context.api.selections(context.get("data")) if context.get("saved") else []
    view = {name: value for name, value in context.view.items() if value and name[0] != "_"}
    new = schemas.NewShare(
        dataset=context.get("data"),
        jobs=list({job.id for job in jobs if job}),
        selections=[selection.id for selection in saved],
        name=fields["name"],
        view=change(**view),
        shots=fields["shots"] == "yes",
        days=None if fields["days"] == "never" else fields["days"],
    )
    link = context.origin + (await context.api.share(new)).path
    address = dmc.TextInput(label="Link", value=link, readOnly=True, size="xs", className="grow")
    where = ["Revoke it at any time under ", html.A("Links", href="?page=links"), "."]
    content = w.box("stack", w.box("form inline", address, access.copy(link)), w.note(where))
    return Outcome(dialog=("Your link is ready", content))


@viewing
async def ask_export(context: Context, _: str, __: Fields) -> Outcome:
    run, shown = await current.trained(context), await current.shown(context)
    diagram, look = await current.diagram(context), await current.newest(context, "look")
    of = f"/runs/{run.id}" if run else f"/datasets/{context.get('data')}"
    holds = "the phase diagram, the model's maps and regimes" if run else "the phase diagram"
    about = f"One HTML page with {holds}, your formulas and the methods. It needs no network."
    files = {"Report": (f"{of}/report.html", about)}
    if diagram:
        files |= {
            name: (f"/jobs/{diagram.id}/{file}", about)
            for name, (file, about) in phases.FILES.items()
        }
    for job in filter(None, [diagram, run, shown.job if shown else None, look]):
        if job.state == "done":
            about = f"The maps of “{records.title(job)}”: one row per θ point, with errors."
            files[f"{orders.KINDS[job.kind].label} (CSV)"] = f"/jobs/{job.id}/maps.csv", about
    rows = [[w.download(context, name, path), about] for name, (path, about) in files.items()]
    figures = w.note("Each figure has its own SVG, PNG and CSV buttons.")
    return Outcome(dialog=("Export", w.box("stack", w.table(["File", "Content"], rows), figures)))

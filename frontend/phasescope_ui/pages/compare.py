"""Two runs side by side, with only the settings that differ."""

from contextlib import suppress
from itertools import zip_longest

from dash import html

from phasescope_server.client import ApiError
from phasescope_server.facts import RunFacts
from phasescope_server.schemas import Job
from phasescope_ui import widgets as w
from phasescope_ui.actions import address
from phasescope_ui.context import Context
from phasescope_ui.figures.maps import map_figure
from phasescope_ui.pages import records
from phasescope_ui.panels import Node
from phasescope_ui.text import setting
from phasescope_ui.workspace import axes, current
from phasescope_ui.workspace.vae import model

_LISTED = 30
_OTHER_DATA = "These runs are of different data, so their held-out losses cannot be compared."


async def compare(context: Context) -> Node:
    context.watch()
    runs = await _offered(context)
    own = [run for run in runs.values() if context.get("data") in ("", run.dataset)]
    left = runs.get(context.get("run")) or next(iter(own), None)
    if left is None:
        return _sheet(context, w.box("card", w.note("There is no finished run to compare yet.")))
    # Runs of other data can be chosen, but never stand there unasked.
    rivals = {key: run for key, run in runs.items() if key != left.id}
    siblings = (run for run in rivals.values() if run.dataset == left.dataset)
    right = rivals.get(context.get("other")) or next(siblings, None)
    names = {
        run.id: f"{records.title(run)} of {records.title(await context.job(run.dataset))}"
        for run in runs.values()
    }
    others = {key: names[key] for key in rivals}
    pickers = [
        w.select("Left", "run", names, left.id),
        others and w.select("Right", "other", others, right.id if right else ""),
    ]
    if right is None:
        alone = "This data set has one finished run. Train a second, with another seed or model."
        return _sheet(context, w.box("card columns", *pickers), w.note(alone))
    tables = await _settings(context, left, right), await _scores(context, left, right)
    maps = zip_longest(await _maps(context, left, "left"), await _maps(context, right, "right"))
    graphs = w.box("columns", *(graph or html.Div() for pair in maps for graph in pair))
    return _sheet(
        context,
        w.box("card columns", *pickers, *tables),
        w.box("card stack", axes.controls(await current.plane(context, left)), graphs),
    )


def _sheet(context: Context, *content: Node) -> Node:
    workspace = address(data=context.get("data"), run=context.get("run"))
    back = context.get("data") and html.A("Back to the data set", href=workspace, className="end")
    return w.box("sheet stack", w.box("row", html.H1("Compare runs"), back), *content)


async def _offered(context: Context) -> dict[str, Job]:
    """Finished runs by id: the chosen data set's, the newest of all, and the two in the address."""
    named: list[Job] = []
    for job in filter(current.JOB_ID.fullmatch, map(context.get, ("run", "other"))):
        with suppress(ApiError):
            named.append(await context.job(job))
    datasets = [
        *filter(current.JOB_ID.fullmatch, [context.get("data")]),
        *(j.dataset for j in named),
    ]
    found = []
    for dataset in dict.fromkeys([*datasets, None]):
        found += await context.api.jobs(dataset, kind=["train"], state=["done"], limit=_LISTED)
    return {job.id: job for job in found + named if (job.kind, job.state) == ("train", "done")}


async def _settings(context: Context, left: Job, right: Job) -> Node:
    a, b = [(await context.facts(run.id, RunFacts)).settings for run in (left, right)]
    rows = [
        [name.replace("_", " "), setting(a[name]), setting(b.get(name))]
        for name in a
        if a[name] != b.get(name) and name != "seconds"
    ]
    differing = w.table(["Setting", "Left", "Right"], rows) if rows else w.note("None.")
    return w.section("Settings that differ", differing)


async def _scores(context: Context, left: Job, right: Job) -> Node:
    a, b = records.scores(left), records.scores(right)
    same_data = (
        len({(await context.sweep(run.dataset)).info.checksum for run in (left, right)}) == 1
    )
    rows = [[name, a[name], b[name]] for name in a if same_data or name != "Held-out loss"]
    table = w.table(["Result", "Left", "Right"], rows)
    caveats = [*model.caveats(left, "Left: "), *model.caveats(right, "Right: ")]
    return w.section("Results", table, not same_data and w.note(_OTHER_DATA), *caveats)


async def _maps(context: Context, run: Job, side: str) -> list[Node]:
    plane = await current.plane(context, run)
    layers = [await context.layer(run.id, key) for key in ["regime", *current.latent_keys(run)]]
    phases = await current.phases(context, run)
    return [
        w.graph(map_figure(plane, layer, height=320, phases=phases), f"{layer.title}, {side}")
        for layer in layers
    ]

"""Two runs side by side, with only the settings that differ."""

from contextlib import suppress
from itertools import zip_longest

from dash import html

from phasescope_server.client import ApiError
from phasescope_server.schemas import Job
from phasescope_ui import widgets as w
from phasescope_ui.actions import address
from phasescope_ui.figures.maps import map_figure
from phasescope_ui.pages import records
from phasescope_ui.panels import Node
from phasescope_ui.text import setting
from phasescope_ui.visit import Visit
from phasescope_ui.workspace import axes, scene

_LISTED = 30
_OTHER_DATA = "These runs are of different data, so their held-out losses cannot be compared."


async def compare(visit: Visit) -> Node:
    visit.watch()
    runs = await _offered(visit)
    own = [run for run in runs.values() if visit.get("data") in ("", run.dataset)]
    left = runs.get(visit.get("run")) or next(iter(own), None)
    if left is None:
        return _sheet(visit, w.box("card", w.note("There is no finished run to compare yet.")))
    # Runs of other data can be chosen, but never stand there unasked.
    rivals = {key: run for key, run in runs.items() if key != left.id}
    siblings = (run for run in rivals.values() if run.dataset == left.dataset)
    right = rivals.get(visit.get("other")) or next(siblings, None)
    names = {
        run.id: f"{records.title(run)} of {records.title(await visit.job(run.dataset))}"
        for run in runs.values()
    }
    others = {key: names[key] for key in rivals}
    pickers = [
        w.select("Left", "run", names, left.id),
        others and w.select("Right", "other", others, right.id if right else ""),
    ]
    if right is None:
        alone = "This data set has one finished run. Train a second, with another seed or model."
        return _sheet(visit, w.box("card columns", *pickers), w.note(alone))
    tables = await _settings(visit, left, right), await _scores(visit, left, right)
    maps = zip_longest(await _maps(visit, left, "left"), await _maps(visit, right, "right"))
    graphs = w.box("columns", *(graph or html.Div() for pair in maps for graph in pair))
    return _sheet(
        visit,
        w.box("card columns", *pickers, *tables),
        w.box("card stack", axes.controls(await scene.plane(visit, left)), graphs),
    )


def _sheet(visit: Visit, *content: Node) -> Node:
    workspace = address(data=visit.get("data"), run=visit.get("run"))
    back = visit.get("data") and html.A("Back to the data set", href=workspace, className="end")
    return w.box("sheet stack", w.box("row", html.H1("Compare runs"), back), *content)


async def _offered(visit: Visit) -> dict[str, Job]:
    """Finished runs by id: the chosen data set's, the newest of all, and the two in the address."""
    named: list[Job] = []
    for job in filter(scene.JOB_ID.fullmatch, map(visit.get, ("run", "other"))):
        with suppress(ApiError):
            named.append(await visit.job(job))
    datasets = [*filter(scene.JOB_ID.fullmatch, [visit.get("data")]), *(j.dataset for j in named)]
    found = []
    for dataset in dict.fromkeys([*datasets, None]):
        found += await visit.api.jobs(dataset, kind=["train"], state=["done"], limit=_LISTED)
    return {job.id: job for job in found + named if (job.kind, job.state) == ("train", "done")}


async def _settings(visit: Visit, left: Job, right: Job) -> Node:
    a, b = [(await visit.result(run.id)).facts["settings"] for run in (left, right)]
    rows = [
        [name.replace("_", " "), setting(a[name]), setting(b.get(name))]
        for name in a
        if a[name] != b.get(name) and name != "seconds"
    ]
    differing = w.table(["Setting", "Left", "Right"], rows) if rows else w.note("None.")
    return w.section("Settings that differ", differing)


async def _scores(visit: Visit, left: Job, right: Job) -> Node:
    a, b = records.scores(left), records.scores(right)
    same_data = len({(await visit.sweep(run.dataset)).info.checksum for run in (left, right)}) == 1
    rows = [[name, a[name], b[name]] for name in a if same_data or name != "Held-out loss"]
    table = w.table(["Result", "Left", "Right"], rows)
    return w.section("Results", table, not same_data and w.note(_OTHER_DATA))


async def _maps(visit: Visit, run: Job, side: str) -> list[Node]:
    plane = await scene.plane(visit, run)
    layers = [await visit.layer(run.id, key) for key in ["regime", *scene.latent_keys(run)]]
    return [
        w.graph(map_figure(plane, layer, height=320), f"{layer.title}, {side}") for layer in layers
    ]

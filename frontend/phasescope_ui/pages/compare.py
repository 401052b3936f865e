"""Two runs side by side, with only the settings that differ."""

from itertools import zip_longest

from dash import html

from phasescope_server.schemas import Job
from phasescope_ui import widgets as w
from phasescope_ui.figures.maps import map_figure
from phasescope_ui.figures.plane import Plane
from phasescope_ui.pages import records
from phasescope_ui.panels import Node
from phasescope_ui.text import setting
from phasescope_ui.visit import Visit
from phasescope_ui.workspace.scene import latent_keys, named


async def compare(visit: Visit) -> Node:
    visit.watch()
    runs = {job.id: job for job in await visit.api.jobs(kind=["train"], state=["done"], limit=30)}
    for chosen in [await named(visit, visit.get(field), "train") for field in ("run", "other")]:
        runs |= {chosen.id: chosen} if chosen and chosen.state == "done" else {}
    if len(runs) < 2:
        how = w.note(
            "There is nothing to compare yet. Train a second run, with another seed or model."
        )
        return w.box("sheet narrow stack", html.H1("Compare runs"), w.box("card", how))
    left = runs[visit.choice("run", runs)]
    rivals = sorted(runs.values(), key=lambda run: (run is left, run.dataset != left.dataset))
    right = runs[visit.choice("other", runs, rivals[0].id)]
    names = {
        run.id: f"{records.title(run)} of {records.title(await visit.job(run.dataset))}"
        for run in runs.values()
    }
    pickers = w.select("Left", "run", names, left.id), w.select("Right", "other", names, right.id)
    a, b = [(await visit.result(run.id)).facts["settings"] for run in (left, right)]
    rows = [
        [name.replace("_", " "), setting(a[name]), setting(b.get(name))]
        for name in a
        if a[name] != b.get(name) and name != "seconds"
    ]
    differing = w.table(["Setting", "Left", "Right"], rows) if rows else w.note("None.")
    scores = [
        [name, value, records.scores(right)[name]] for name, value in records.scores(left).items()
    ]
    maps = zip_longest(await _maps(visit, left, "left"), await _maps(visit, right, "right"))
    return w.box(
        "sheet stack",
        html.H1("Compare runs"),
        w.box(
            "card columns",
            *pickers,
            w.section("Settings that differ", differing),
            w.section("Results", w.table(["Result", "Left", "Right"], scores)),
        ),
        w.box("card columns", *(graph or html.Div() for pair in maps for graph in pair)),
    )


async def _maps(visit: Visit, run: Job, side: str) -> list[Node]:
    sweep = await visit.sweep(run.dataset)
    plane = Plane.of(sweep.parameters, sweep.theta)
    layers = [await visit.layer(run.id, key) for key in ["regime", *latent_keys(run)]]
    return [
        w.graph(map_figure(plane, layer, height=320), f"{layer.title}, {side}") for layer in layers
    ]

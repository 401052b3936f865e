"""The right of the workspace: tabs of details, and the one on the data set itself."""

from collections.abc import Mapping

from dash import html

from phasescope.errors import PhasescopeError
from phasescope_server import schemas
from phasescope_ui import widgets as w
from phasescope_ui.context import Context
from phasescope_ui.pages import records, upload
from phasescope_ui.panels import Node, Panel, panel
from phasescope_ui.workspace import current, formula, phases, point, preview, searching, tools
from phasescope_ui.workspace.vae import decoder, model, regimes

Parts = Mapping[str, tuple[str, Panel]]


async def data(context: Context) -> Node:
    sweep, job = await context.sweep(), await context.job(context.get("data"))
    add = [
        w.upload(context, label, "/uploads", upload.read_upload, sweep.id, folder=folder)
        for label, folder in (("Add files", False), ("Add a folder", True))
        if context.member
    ]
    raw = context.sees_shots and w.download(
        context, "Download", f"/datasets/{sweep.id}/data.npz", large=True
    )
    notes = [w.note(records.spelled(text)) for text in sweep.info.notes]
    return [
        job.notes and html.P(job.notes, className="notes"),
        preview.facts(sweep),
        notes and html.Details([html.Summary("How it was read or made"), *notes]),
        w.uploading(w.box("row", *add, raw)),
        w.box("row", *records.controls(context, job)),
        *await preview.images(context, sweep),
    ]


def _tabs(context: Context, info: schemas.Dataset) -> dict[str, tuple[str, Parts]]:
    search: Parts = {"search": ("New search", searching.options)} if context.member else {}
    return {
        "phases": ("Phases", {"": ("", phases.cards)}),
        "data": ("Data", {"": ("", data)}),
        "regimes": ("Regimes", {"": ("", regimes.cards)}),
        "point": (
            "Point",
            {
                "sites": ("Sites", point.sites),
                "region": ("Selection's mean", point.region),
                "structure": ("S(q)", point.structure),
            },
        ),
        "formula": ("Formula", {"result": ("Result", formula.result), **search}),
        "model": (
            "Model",
            {
                "training": ("Training", model.training),
                "space": ("Latent space", model.latent_space),
                "decoder": ("Decoder", decoder.instrument),
                "check": ("Check", decoder.check),
            },
        ),
        "tools": ("Tools", tools.parts(info)),
    }


async def _first_tab(context: Context) -> str:
    """That of the map which the workspace shows if none is chosen."""
    if run := await current.named(context, context.get("run"), "train"):
        return "regimes" if run.state == "done" else "model"
    return "phases" if await context.jobs("phases") else "data"


@panel
async def details(context: Context) -> Node:
    tabs = _tabs(context, (await context.sweep()).info)
    tab = context.get("tab")
    if tab not in tabs:
        tab = await _first_tab(context)
    parts = tabs[tab][1]
    part = context.choice("part", parts)
    try:
        content = await parts[part][1](context)
    except PhasescopeError as error:
        content = [w.note(str(error), "problem")]
    names = {key: name for key, (name, _) in parts.items()}
    switch = len(parts) > 1 and w.switch("Part", "part", names, part, tab=tab)
    return [
        w.switch(
            "Details", "tab", {key: name for key, (name, _) in tabs.items()}, tab, "tabs", part=""
        ),
        # With its own id, each part starts scrolled to the top.
        w.box("scroll stack", switch, *content, tabIndex=0, id=f"details-{tab}-{part}"),
    ]

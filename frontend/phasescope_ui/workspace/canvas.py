"""The centre of the workspace: the map, and the next step to take."""

import numpy as np
from dash import html

from phasescope_ui import widgets as w
from phasescope_ui.figures.style import Colours
from phasescope_ui.pages.records import status, title
from phasescope_ui.panels import Node, panel
from phasescope_ui.text import NO_STRUCTURE, count
from phasescope_ui.visit import Visit
from phasescope_ui.workspace import axes, colours, model, saved, scene, searching, selecting
from phasescope_ui.workspace.selection import Selection

_ONE_POINT = (
    "These shots are all from one setting, so there is nothing to map yet. Files of other settings "
    "can be added under Data, and Point looks into this one."
)


@panel
async def canvas(visit: Visit) -> Node:
    if visit.get("layer") == "all":
        return await _all_maps(visit)
    shown = await scene.shown(visit)
    if shown is None:
        look = await scene.newest(visit, "look")
        return w.box("empty", status(visit, look) if look else w.note("There is no map yet."))
    figure = await scene.draw(visit, shown, colours.chosen(visit, shown))
    about = w.box(
        "row",
        w.note(shown.layer.about, "grow"),
        *await axes.buttons(visit),
        w.button(visit, colours.ask_colours, "Colours…", look="subtle"),
        **{"data-map": shown.name},
    )
    caption = shown.layer.title
    if shown.job.kind in scene.FORMULAS:
        caption += f": {title(shown.job)}"
    return [w.graph(figure, caption, "map", selecting.on_map), about]


async def _all_maps(visit: Visit) -> Node:
    graphs: list[Node] = []
    for job in filter(None, [await scene.run(visit), await scene.newest(visit, "look")]):
        for key in scene.map_keys(job):
            if key == "change" and job.kind == "train":
                continue
            shown = scene.Shown(job, await visit.layer(job.id, key))
            figure = await scene.draw(visit, shown, Colours(visit.get("colours")), 260)
            figure["layout"]["showlegend"] = not graphs
            graph = w.graph(figure, shown.layer.title, shown.name, selecting.on_map)
            # A map's description says why points are blank.
            blank = np.isnan(shown.layer.values).any()
            graphs.append(w.box("stack tight", graph, blank and w.note(shown.layer.about)))
    return w.box("gallery scroll", *graphs, tabIndex=0, **{"data-map": "all"})


async def _selected(visit: Visit, selection: Selection) -> Node:
    others = f"{len(selection.outside):,} out" if selection.outside else "all the others"
    plane = await scene.plane(visit)
    in_slice = np.isin(selection.inside, plane.points).sum()
    size = html.B(f"{count(len(selection.inside), 'point')} in")
    here = f" This slice shows {in_slice:,} of the {len(selection.inside):,}." if plane.cuts else ""
    return w.box(
        "step",
        html.P([size, f", against {others}.{here}"]),
        w.button(visit, selecting.widen_margin, "Leave a margin", look="subtle"),
        w.button(visit, saved.ask_name, "Save…", look="subtle"),
        visit.member and w.go("Options", "link", tab="formula", part="search"),
        searching.find_button(visit),
        await searching.reminder(visit),
    )


@panel
async def next_step(visit: Visit) -> Node:
    run, selection = await scene.run(visit), await scene.selection(visit)
    training = run and run.state != "done" and status(visit, run)
    if selection.inside:
        selected = await _selected(visit, selection)
        return w.present([run and not run.ended and w.box("step", training), selected])
    if training:
        return w.box("step", training)
    if (await visit.sweep()).points == 1:
        return w.box("step", html.P(_ONE_POINT))
    if run is None and visit.member:
        text = "Next, train a model to find the regimes in these shots."
        settings = w.button(visit, model.ask_training, "Settings…", look="subtle")
        return w.box(
            "step", html.P(text), settings, w.button(visit, model.train, "Train", look="filled")
        )
    if run and not scene.latent_keys(run):
        return w.box("step", html.P(NO_STRUCTURE))
    purpose = "to find its order parameter" if visit.member else "to follow it across the maps"
    return w.box("step", html.P(f"Click a point to look into it, or lasso a region {purpose}."))

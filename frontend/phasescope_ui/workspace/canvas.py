"""The centre of the workspace: the map, and the next step to take."""

import numpy as np
from dash import html

from phasescope_server.orders import MAKE_FORMULAS
from phasescope_ui import boundary_text
from phasescope_ui import widgets as w
from phasescope_ui.context import Context
from phasescope_ui.figures.style import Colours
from phasescope_ui.pages.records import status, title
from phasescope_ui.panels import Node, panel
from phasescope_ui.text import NO_STRUCTURE, count
from phasescope_ui.workspace import axes, colours, current, maps, saved, searching, selecting
from phasescope_ui.workspace.selection import Selection
from phasescope_ui.workspace.vae import model

_ONE_POINT = (
    "These shots are all from one setting, so there is nothing to map yet. Files of other settings "
    "can be added under Data, and Point looks into this one."
)


@panel
async def canvas(context: Context) -> Node:
    if context.get("layer") == "all":
        return await _all_maps(context)
    shown = await current.shown(context)
    if shown is None:
        look = await current.newest(context, "look")
        return w.box("empty", status(context, look) if look else w.note("There is no map yet."))
    figure = await maps.draw(context, shown, colours.chosen(context, shown))
    description = shown.layer.about
    if shown.is_diagram:
        description = boundary_text.caption(
            (await context.sweep()).theta, await current.phases(context, shown.job)
        )
    about = w.box(
        "row",
        w.note(description, "grow"),
        *await axes.buttons(context),
        not shown.is_diagram and w.button(context, colours.ask_colours, "Colours…", look="subtle"),
        **{"data-map": shown.name},
    )
    caption = "Phase diagram" if shown.is_diagram else shown.layer.title
    if shown.job.kind in MAKE_FORMULAS:
        caption = f"{title(shown.job)}: {caption}"
    return [w.graph(figure, caption, "map", selecting.on_map), about]


async def _all_maps(context: Context) -> Node:
    graphs: list[Node] = []
    jobs = (
        await current.diagram(context),
        await current.run(context),
        await current.newest(context, "look"),
    )
    for job in filter(None, jobs):
        for key in current.map_keys(job):
            if key == "change" and job.kind == "train":
                continue
            shown = await current.map_of(context, job, key)
            figure = await maps.draw(context, shown, Colours(context.get("colours")), 260)
            figure["layout"]["showlegend"] = not graphs
            graph = w.graph(figure, shown.layer.title, shown.name, selecting.on_map)
            # A map's description says why points are blank.
            blank = np.isnan(shown.layer.values).any()
            graphs.append(w.box("stack tight", graph, blank and w.note(shown.layer.about)))
    return w.box("gallery scroll", *graphs, tabIndex=0, **{"data-map": "all"})


async def _selected(context: Context, selection: Selection) -> Node:
    others = f"{len(selection.outside):,} out" if selection.outside else "all the others"
    plane = await current.plane(context)
    in_slice = np.isin(selection.inside, plane.points).sum()
    size = html.B(f"{count(len(selection.inside), 'point')} in")
    here = f" This slice shows {in_slice:,} of the {len(selection.inside):,}." if plane.cuts else ""
    return w.box(
        "step",
        html.P([size, f", against {others}.{here}"]),
        w.button(context, selecting.widen_margin, "Leave a margin", look="subtle"),
        w.button(context, saved.ask_name, "Save…", look="subtle"),
        context.member and w.go("Options", "link", tab="formula", part="search"),
        searching.find_button(context),
        await searching.reminder(context),
    )


@panel
async def next_step(context: Context) -> Node:
    run, selection = await current.run(context), await current.selection(context)
    training = run and run.state != "done" and status(context, run)
    if selection.inside:
        selected = await _selected(context, selection)
        return w.present([run and not run.ended and w.box("step", training), selected])
    if training:
        return w.box("step", training)
    if (await context.sweep()).points == 1:
        return w.box("step", html.P(_ONE_POINT))
    if run is None and context.member:
        text = "Lasso a region for its formula, or train a model to see what the phases leave out."
        settings = w.button(context, model.ask_training, "Settings…", look="subtle")
        return w.box(
            "step", html.P(text), settings, w.button(context, model.train, "Train", look="filled")
        )
    if run and not current.latent_keys(run):
        return w.box("step", html.P(NO_STRUCTURE))
    purpose = "to find its formula" if context.member else "to follow it across the maps"
    return w.box("step", html.P(f"Click a point to look into it, or lasso a region {purpose}."))

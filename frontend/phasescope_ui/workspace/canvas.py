"""The centre of the workspace: the map, its slice and colours, and the next step to take."""

from dash import html
from pydantic import BaseModel, Field

from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, change, viewing
from phasescope_ui.figures.style import SCALES, Colours
from phasescope_ui.forms import Form, parse
from phasescope_ui.pages.records import status
from phasescope_ui.panels import Node, panel
from phasescope_ui.text import NO_STRUCTURE, count
from phasescope_ui.visit import Visit
from phasescope_ui.workspace import formula, model, scene, selecting

_ONE_POINT = (
    "These shots are all from one setting, so there is nothing to map yet. Files of other settings "
    "can be added under Data, and Point looks into this one."
)


class Range(BaseModel):
    low: float | None = Field(None, allow_inf_nan=False)
    high: float | None = Field(None, allow_inf_nan=False)


@panel
async def canvas(visit: Visit) -> Node:
    if visit.get("layer") == "all":
        return await _all_maps(visit)
    shown = await scene.shown(visit)
    if shown is None:
        look = await scene.newest(visit, "look")
        return w.box("empty", status(visit, look) if look else w.note("There is no map yet."))
    # A range suits one map only, so choosing another map clears it.
    colours = Colours(visit.get("colours"), visit.number("low"), visit.number("high"))
    figure = await scene.draw(visit, shown.layer, colours)
    choose = w.button(visit, ask_colours, "Colours…", look="subtle")
    about = w.box("row", w.note(shown.layer.about), choose, **{"data-map": shown.name})
    return [w.graph(figure, shown.layer.title, "map", selecting.on_map), about]


async def _all_maps(visit: Visit) -> Node:
    graphs: list[Node] = []
    for job in filter(None, [await scene.run(visit), await scene.newest(visit, "look")]):
        for key in scene.map_keys(job):
            if key == "change" and job.kind == "train":
                continue
            layer = await visit.layer(job.id, key)
            figure = await scene.draw(visit, layer, Colours(visit.get("colours")), 260)
            figure["layout"]["showlegend"] = not graphs
            graphs.append(w.graph(figure, layer.title, f"{job.id}:{key}", selecting.on_map))
    return w.box("gallery scroll", *graphs, tabIndex=0, **{"data-map": "all"})


@viewing
async def ask_colours(visit: Visit, _: str, __: Fields) -> Outcome:
    form = Form(visit, set_colours)
    about = "All suit colour-blind readers. The last two diverge around the middle of the range."
    names = form.select(
        "colours", "Colour map", ["automatic", *SCALES], visit.get("colours") or "automatic", about
    )
    limits = form.settings(Range, ["low", "high"], {end: visit.get(end) for end in ("low", "high")})
    return Outcome(dialog=("Colours", form("Apply", names, limits)))


@viewing
async def set_colours(_: Visit, __: str, fields: Fields) -> Outcome:
    name = fields["colours"] if fields["colours"] in SCALES else ""
    return Outcome(change(colours=name, **parse(Range, fields).model_dump()))


@panel
async def slices(visit: Visit) -> Node:
    """The choice of axes, and a slider for each parameter that is left."""
    plane = await scene.plane(visit)
    if not plane.cuts:
        return None
    names = {str(i): plane.parameters[i].label for i in sorted([*plane.axes, *plane.cuts])}
    x, y = map(str, plane.axes)
    controls = [w.select("Across", "x", names, x, y=y), w.select("Up", "y", names, y, x=x)]
    for parameter, level in plane.cuts.items():
        label, last = plane.describe_level(parameter, level), len(plane.levels(parameter)) - 1
        controls.append(
            w.slider(label, f"cut{parameter}", level, 0, last, 1, showLabelOnHover=False)
        )
    return w.box("slices", *controls)


@panel
async def next_step(visit: Visit) -> Node:
    run, selection = await scene.run(visit), await scene.selection(visit)
    training = run and run.state != "done" and status(visit, run)
    if selection.inside:
        others = f"{len(selection.outside):,} out" if selection.outside else "all the others"
        selected = w.box(
            "step",
            html.P([html.B(f"{count(len(selection.inside), 'point')} in"), f", against {others}."]),
            w.button(visit, selecting.widen_margin, "Leave a margin", look="subtle"),
            w.button(visit, selecting.ask_name, "Save…", look="subtle"),
            visit.member and w.go("Options", "link", tab="formula", part="search"),
            w.button(visit, formula.fit, "Find a formula", look="filled"),
        )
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

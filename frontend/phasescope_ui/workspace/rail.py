"""The left of the workspace: every map that can be shown, by where it comes from."""

from phasescope_server.orders import KINDS, MAKE_FORMULAS
from phasescope_server.schemas import Job
from phasescope_ui import widgets as w
from phasescope_ui.context import Context
from phasescope_ui.figures.plane import Plane
from phasescope_ui.figures.thumbs import map_thumb
from phasescope_ui.pages.records import title
from phasescope_ui.panels import Node, panel, slot
from phasescope_ui.workspace import current
from phasescope_ui.workspace.saved import saved_list
from phasescope_ui.workspace.tools import ANALYSES
from phasescope_ui.workspace.vae import model

_THUMB_CELLS = 16


async def _item(
    context: Context, plane: Plane, job: Job, key: str, label: str = "", **also: str
) -> Node:
    shown = await current.map_of(context, job, key)
    name, label = shown.name, label or shown.layer.title

    async def draw() -> str:
        return map_thumb(plane, shown.layer, _THUMB_CELLS)

    drawn = "thumb", name, *(axis.key for axis in plane.axes)
    thumb = "" if current.found_nothing(job) else await context.kept(drawn, draw)
    return _link([w.picture(thumb, "") if thumb else w.box("thumb"), label], name, **also)


def _run_name(run: Job) -> str:
    return title(run) if run.state == "done" else f"{title(run)} ({run.state})"


def _link(label: Node, layer: str, **also: str) -> Node:
    """`view.js` marks the one that the canvas shows, so that choosing redraws nothing here."""
    return w.go(label, "item", {"data-map": layer}, layer=layer, low="", high="", **also)


@panel
async def rail(context: Context) -> Node:
    sweep = await context.sweep()
    plane = Plane.of(
        sweep.parameters, sweep.theta, latents=await current.latent_axes(context, sweep)
    )

    async def items(*jobs: Job | None, without: str = "") -> list[Node]:
        maps = [(job, info) for job in jobs if job for info in job.maps if info.key != without]
        return [await _item(context, plane, job, info.key) for job, info in maps]

    runs, run = await context.jobs("train"), await current.run(context)
    others = await context.jobs(*MAKE_FORMULAS, "seeds", *ANALYSES)

    def done(*kinds: str) -> list[Job]:
        return [job for job in others if job.kind in kinds and job.state == "done"]

    seeds = [job for job in done("seeds") if run and job.run == run.id]
    names = {job.id: _run_name(job) for job in [*runs, *filter(None, [run])]}
    afresh = dict.fromkeys(("layer", "z", "low", "high"), "")
    picker = run and len(names) > 1 and w.select("Run", "run", names, run.id, **afresh)
    more = w.button(context, model.ask_training, "New run…", look="subtle")
    live = run and run.ended is None and _link([w.box("thumb"), current.LIVE], f"{run.id}:z1")
    formulas = [
        await _item(context, plane, job, key, label, formula=job.id, tab="formula", part="")
        for job in done(*MAKE_FORMULAS)
        for key, label in {"f": title(job), "order": f"Order parameter of {title(job)}"}.items()
        if key in (info.key for info in job.maps)
    ]
    made = {
        "Phase diagram": await items(await current.diagram(context)),
        # The change map needs no model, and is listed under the first look.
        "Model": [picker, live, *await items(run, *seeds[:1], without="change"), more],
        "Formulas": formulas,
        KINDS["measure"].label: await items(*done("measure")),
        **{KINDS[kind].label: await items(*done(kind)[:1]) for kind in ("pca", "gauge", "bubbles")},
    }
    given = {
        "First look": await items(await current.newest(context, "look")),
        "From the simulator": await items(await context.job(context.get("data"))),
    }
    saved = await slot(context, saved_list)
    return [_link("All maps at once", "all"), *_sections(made), saved, *_sections(given)]


def _sections(groups: dict[str, list[Node]]) -> list[Node]:
    return [w.section(name, *group) for name, group in groups.items() if any(group)]

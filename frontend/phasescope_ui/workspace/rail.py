"""The left of the workspace: every map that can be shown, by where it comes from."""

from phasescope_server.schemas import Job
from phasescope_ui import widgets as w
from phasescope_ui.pages.records import KINDS, title
from phasescope_ui.panels import Node, panel, slot
from phasescope_ui.visit import Visit
from phasescope_ui.workspace import model, scene
from phasescope_ui.workspace.selecting import saved_list


@panel
async def rail(visit: Visit) -> Node:
    everything = visit.get("layer") == "all"
    shown = None if everything else await scene.shown(visit)
    current = shown.name if shown else ""

    def item(label: str, job: Job, key: str, **also: str) -> Node:
        name = f"{job.id}:{key}"
        return w.go(label, "item", name == current, layer=name, low="", high="", **also)

    def items(*jobs: Job | None) -> list[Node]:
        return [item(info.title, job, info.key) for job in jobs if job for info in job.maps]

    runs, run = await visit.jobs("train"), await scene.run(visit)
    others = await visit.jobs(*scene.FORMULAS, "seeds", "pca", "gauge", "measure", "bubbles")

    def done(*kinds: str) -> list[Job]:
        return [job for job in others if job.kind in kinds and job.state == "done"]

    seeds = [job for job in done("seeds") if run and job.run == run.id]
    names = {job.id: title(job) for job in [*runs, *filter(None, [run])]}
    picker = run and len(names) > 1 and w.select("Run", "run", names, run.id, layer="", z="")
    more = run and w.button(visit, model.ask_training, "New run…", look="subtle")
    formulas = [
        item(title(job), job, "f", formula=job.id, tab="formula", part="")
        for job in done(*scene.FORMULAS)
    ]
    groups = {
        "Model": [picker, *items(run, *seeds[:1]), more],
        "Formulas": formulas,
        "First look": items(await scene.newest(visit, "look")),
        "From the simulator": items(await visit.job(visit.get("data"))),
        KINDS["measure"]: items(*done("measure")),
        **{KINDS[kind]: items(*done(kind)[:1]) for kind in ("pca", "gauge", "bubbles")},
    }
    sections = [w.section(name, *group) for name, group in groups.items() if any(group)]
    return [
        w.go("All maps at once", "item", everything, layer="all"),
        *sections,
        await slot(visit, saved_list),
    ]

"""What the view's fields stand for: the run, the map, the plane of θ, the selection."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from phasescope.data import Layer
from phasescope_server.client import ApiError
from phasescope_server.schemas import Job
from phasescope_ui.figures.axes import Axis
from phasescope_ui.figures.maps import Mark, map_figure
from phasescope_ui.figures.plane import Plane, is_latent, is_projected
from phasescope_ui.figures.style import AUTOMATIC, LINES, Colours, Figure
from phasescope_ui.visit import Sweep, Visit
from phasescope_ui.workspace.selection import IN, Selection

JOB_ID = re.compile(r"[0-9a-f]+")
LIVE = "z1, in training"
FORMULAS = ("fit", "edit", "apply")
TOOLS = {"lasso": "Lasso", "select": "Box", "regime": "Regime", "zoom": "Zoom"}


@dataclass(frozen=True, eq=False)
class Shown:
    job: Job
    layer: Layer

    @property
    def name(self) -> str:
        """As the field `layer` has it."""
        return f"{self.job.id}:{self.layer.key}"


async def named(visit: Visit, job: str, *kinds: str) -> Job | None:
    """The job of this data set with that id. An old address may name one that is gone."""
    if not JOB_ID.fullmatch(job):
        return None
    try:
        found = await visit.job(job)
    except ApiError:
        return None
    fits = visit.get("data") in ("", found.dataset) and found.kind in (kinds or [found.kind])
    return found if fits else None


async def newest(visit: Visit, *kinds: str, run: str | None = None) -> Job | None:
    return next(iter(await visit.jobs(*kinds, run=run, limit=1)), None)


async def attempts(
    visit: Visit, kind: str, run: str | None = None
) -> tuple[Job | None, Job | None]:
    """The newest job of a kind that has a result, and a later one that has none or none yet."""
    jobs = await visit.jobs(kind, run=run)
    finished = next((job for job in jobs if job.state == "done"), None)
    return finished, jobs[0] if jobs and jobs[0] is not finished else None


async def _chosen(visit: Visit, field: str, *kinds: str) -> Job | None:
    """The job that a field names, or else the newest, passing over those that came to nothing."""
    if job := await named(visit, visit.get(field), *kinds):
        return job
    jobs = await visit.jobs(*kinds)
    return min(jobs, key=lambda job: job.state in ("failed", "cancelled"), default=None)


async def run(visit: Visit) -> Job | None:
    return await _chosen(visit, "run", "train")


async def trained(visit: Visit) -> Job | None:
    found = await run(visit)
    return found if found and found.state == "done" else None


async def formula(visit: Visit) -> Job | None:
    return await _chosen(visit, "formula", *FORMULAS)


def latent_keys(job: Job) -> list[str]:
    return [info.key for info in job.maps if is_latent(info.key)]


def map_keys(job: Job) -> list[str]:
    return [] if found_nothing(job) else [info.key for info in job.maps]


def found_nothing(job: Job) -> bool:
    """Whether a search found no order parameter. A typed formula is shown whatever its scores."""
    return job.kind == "fit" and job.summary.get("significant") is False


async def shown(visit: Visit) -> Shown | None:
    """The chosen map or, until it exists, the run's first or else the first look's."""
    job, _, key = visit.get("layer").partition(":")
    return (
        await _first_map(visit, await named(visit, job), key)
        or await _first_map(visit, await run(visit))
        or await _first_map(visit, await newest(visit, "look"))
    )


async def _first_map(visit: Visit, job: Job | None, key: str = "") -> Shown | None:
    if job and (keys := map_keys(job)):
        return Shown(job, await visit.layer(job.id, key if key in keys else keys[0]))
    training = job and job.kind == "train" and job.state == "running"
    if job and training and (latents := (await visit.api.live(job.id)).latents):
        about = "The strongest latent so far. It sharpens as the training goes on."
        values = np.array(latents[0], float)
        return Shown(job, Layer("z1", LIVE, about, values, scale="signed"))
    return None


async def plane(visit: Visit, of: Job | None = None) -> Plane:
    """The chosen axes and slice, for the data set in view or for that of the run `of`."""
    sweep = await visit.sweep(of.dataset if of else "")
    indices = range(len(sweep.parameters))
    return Plane.of(
        sweep.parameters,
        sweep.theta,
        [visit.get("x"), visit.get("y")],
        {i: level for i in indices if (level := visit.index(f"cut{i}")) is not None},
        {i: visit.get(f"spacing{i}") for i in indices},
        await latent_axes(visit, sweep, of),
    )


async def latent_axes(visit: Visit, sweep: Sweep, of: Job | None = None) -> list[Axis]:
    """Those of the run `of` or of the run in view, if the sweep is one that is drawn on them."""
    # Looking at the run makes a panel depend on it, so other sweeps do not.
    job = (of or await trained(visit)) if is_projected(sweep.theta) else None
    if job is None:
        return []
    layers = [await visit.layer(job.id, key) for key in latent_keys(job)]
    return [Axis(Shown(job, layer).name, layer.title, layer.values) for layer in layers]


async def slice_showing(visit: Visit, points: Sequence[int]) -> dict[str, int]:
    """The fields that move the slice, if need be, to where some of these points lie."""
    cuts = (await plane(visit)).showing(points).cuts
    return {f"cut{parameter}": level for parameter, level in cuts.items()}


async def selection(visit: Visit) -> Selection:
    return Selection.decode(visit.get("sel"), (await visit.sweep()).points)


async def point(visit: Visit) -> int | None:
    points = (await visit.sweep()).points
    return 0 if points == 1 else visit.index("point", points)


async def marks(visit: Visit) -> list[Mark]:
    """The selection and, on request, every saved one."""
    found = (await selection(visit)).marks()
    if visit.get("saved"):
        visit.watch()
        sweep = await visit.sweep()
        for saved, colour in zip(await visit.api.selections(sweep.id), cycle(LINES)):
            mask = Selection.of(sweep.points, saved.inside).labels == IN
            found.append(Mark(saved.name, mask, "dot", colour))
    return found


async def draw(
    visit: Visit, shown: Shown, colours: Colours = AUTOMATIC, height: int | None = None
) -> Figure:
    """A map with the selection on it, zoomed and ready for the chosen tool."""
    where = await plane(visit)
    figure = map_figure(where, shown.layer, colours, await marks(visit), await point(visit), height)
    # A curve's second axis is the map's own values.
    contents = dict(zip("xy", [*(axis.key for axis in where.axes), shown.name], strict=False))
    figure["layout"]["meta"]["zoomable"] = contents
    for name, content in contents.items():
        if ends := _zoom(visit.get(f"{name}zoom"), content):
            figure["layout"][f"{name}axis"]["range"] = ends
    return armed(visit, figure)


def _zoom(field: str, content: str) -> list[float] | None:
    """`view.js` writes a zoom as `CONTENT~LOW~HIGH`. It lasts while the axis shows that content."""
    zoomed, *ends = field.split("~")
    try:
        low, high = map(float, ends)
    except ValueError:
        return None
    return [low, high] if zoomed == content and np.isfinite([low, high]).all() else None


def armed(visit: Visit, figure: Figure) -> Figure:
    tool = visit.choice("tool", TOOLS)
    figure["layout"] |= {"dragmode": "lasso" if tool == "regime" else tool, "selectdirection": "d"}
    return figure

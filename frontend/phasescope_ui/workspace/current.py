"""What is in view, from the address's fields: the run, the map, the plane of θ, the selection."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasescope.data import Layer
from phasescope_server.briefs import FormulaBrief, PhasesBrief
from phasescope_server.client import ApiError
from phasescope_server.facts import PhasesFacts
from phasescope_server.orders import MAKE_FORMULAS
from phasescope_server.schemas import Job
from phasescope_ui.context import Context, Sweep
from phasescope_ui.figures.axes import Axis
from phasescope_ui.figures.phases import NO_PHASES, Phases
from phasescope_ui.figures.plane import Plane, is_latent, is_projected
from phasescope_ui.workspace.selection import Selection

JOB_ID = re.compile(r"[0-9a-f]+")
LIVE = "z1, in training"


@dataclass(frozen=True, eq=False)
class Shown:
    job: Job
    layer: Layer

    @property
    def name(self) -> str:
        """As the field `layer` has it."""
        return f"{self.job.id}:{self.layer.key}"

    @property
    def is_diagram(self) -> bool:
        return (self.job.kind, self.layer.key) == ("phases", "phase")


async def named(context: Context, job: str, *kinds: str) -> Job | None:
    """The job of this data set with that id. An old address may name one that is gone."""
    if not JOB_ID.fullmatch(job):
        return None
    try:
        found = await context.job(job)
    except ApiError:
        return None
    fits = context.get("data") in ("", found.dataset) and found.kind in (kinds or [found.kind])
    return found if fits else None


async def newest(context: Context, *kinds: str, run: str | None = None) -> Job | None:
    return next(iter(await context.jobs(*kinds, run=run, limit=1)), None)


async def attempts(
    context: Context, kind: str, run: str | None = None
) -> tuple[Job | None, Job | None]:
    """The newest job of a kind that has a result, and a later one that has none or none yet."""
    jobs = await context.jobs(kind, run=run)
    finished = next((job for job in jobs if job.state == "done"), None)
    return finished, jobs[0] if jobs and jobs[0] is not finished else None


async def _chosen(context: Context, field: str, *kinds: str) -> Job | None:
    """The job that a field names, or else the newest, passing over those that came to nothing."""
    if job := await named(context, context.get(field), *kinds):
        return job
    jobs = await context.jobs(*kinds)
    return min(jobs, key=lambda job: job.state in ("failed", "cancelled"), default=None)


async def run(context: Context) -> Job | None:
    return await _chosen(context, "run", "train")


async def trained(context: Context) -> Job | None:
    found = await run(context)
    return found if found and found.state == "done" else None


async def formula(context: Context) -> Job | None:
    return await _chosen(context, "formula", *MAKE_FORMULAS)


async def diagram(context: Context, dataset: str = "") -> Job | None:
    """The newest finished phase diagram of a data set, by default the one in view."""
    jobs = await context.jobs("phases", dataset=dataset)
    return next((job for job in jobs if job.state == "done"), None)


async def phases(context: Context, of: Job) -> Phases:
    """The names and boundaries that go with a job's maps."""
    job = of if of.kind == "phases" else await diagram(context, of.dataset)
    if job is None:
        return NO_PHASES
    return Phases(
        job.brief(PhasesBrief).names, (await context.facts(job.id, PhasesFacts)).boundaries
    )


def latent_keys(job: Job) -> list[str]:
    return [info.key for info in job.maps if is_latent(info.key)]


def map_keys(job: Job) -> list[str]:
    return [] if found_nothing(job) else [info.key for info in job.maps]


def found_nothing(job: Job) -> bool:
    """Whether a search found no formula. A typed formula is shown whatever its scores."""
    return (job.kind, job.state) == ("fit", "done") and job.brief(FormulaBrief).significant is False


async def shown(context: Context) -> Shown | None:
    """The chosen map or, until it exists, the chosen run's first, the phases or the first look."""
    job, _, key = context.get("layer").partition(":")
    return (
        await first_map(context, await named(context, job), key)
        or await first_map(context, await named(context, context.get("run"), "train"))
        or await first_map(context, await diagram(context))
        or await first_map(context, await newest(context, "look"))
    )


async def map_of(context: Context, job: Job, key: str) -> Shown:
    layer = await context.layer(job.id, key)
    return Shown(job, (await phases(context, job)).titled(layer) if job.kind == "phases" else layer)


async def first_map(context: Context, job: Job | None, key: str = "") -> Shown | None:
    if job and (keys := map_keys(job)):
        return await map_of(context, job, key if key in keys else keys[0])
    training = job and job.kind == "train" and job.state == "running"
    if job and training and (latents := (await context.api.live(job.id)).latents):
        about = "The strongest latent so far. It sharpens as the training goes on."
        values = np.array(latents[0], float)
        return Shown(job, Layer("z1", LIVE, about, values, scale="signed"))
    return None


async def plane(context: Context, of: Job | None = None) -> Plane:
    """The chosen axes and slice, for the data set in view or for that of the run `of`."""
    sweep = await context.sweep(of.dataset if of else "")
    indices = range(len(sweep.parameters))
    return Plane.of(
        sweep.parameters,
        sweep.theta,
        [context.get("x"), context.get("y")],
        {i: level for i in indices if (level := context.index(f"cut{i}")) is not None},
        {i: context.get(f"spacing{i}") for i in indices},
        await latent_axes(context, sweep, of),
    )


async def latent_axes(context: Context, sweep: Sweep, of: Job | None = None) -> list[Axis]:
    """Those of the run `of` or of the run in view, if the sweep is one that is drawn on them."""
    # Looking at the run makes a panel depend on it, so other sweeps do not.
    job = (of or await trained(context)) if is_projected(sweep.theta) else None
    if job is None:
        return []
    layers = [await context.layer(job.id, key) for key in latent_keys(job)]
    return [Axis(Shown(job, layer).name, layer.title, layer.values) for layer in layers]


async def slice_showing(context: Context, points: Sequence[int]) -> dict[str, int]:
    """The fields that move the slice, if need be, to where some of these points lie."""
    cuts = (await plane(context)).showing(points).cuts
    return {f"cut{parameter}": level for parameter, level in cuts.items()}


async def selection(context: Context) -> Selection:
    return Selection.decode(context.get("sel"), (await context.sweep()).points)


async def point(context: Context) -> int | None:
    points = (await context.sweep()).points
    return 0 if points == 1 else context.index("point", points)

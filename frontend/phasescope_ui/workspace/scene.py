"""What the view's fields stand for: the run, the map, the plane of θ, the selection."""

import re
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from phasescope.data import Layer
from phasescope_server.client import ApiError
from phasescope_server.schemas import Job
from phasescope_ui.figures.maps import Mark, map_figure
from phasescope_ui.figures.plane import Plane
from phasescope_ui.figures.style import AUTOMATIC, LINES, Colours, Figure
from phasescope_ui.visit import Visit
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


async def run(visit: Visit) -> Job | None:
    return await named(visit, visit.get("run"), "train") or await newest(visit, "train")


async def trained(visit: Visit) -> Job | None:
    found = await run(visit)
    return found if found and found.state == "done" else None


async def formula(visit: Visit) -> Job | None:
    return await named(visit, visit.get("formula"), *FORMULAS) or await newest(visit, *FORMULAS)


def latent_keys(job: Job) -> list[str]:
    return [info.key for info in job.maps if re.fullmatch(r"z\d+", info.key)]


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


async def plane(visit: Visit) -> Plane:
    sweep = await visit.sweep()
    count = len(sweep.parameters)
    axes = [i for i in (visit.index("x", count), visit.index("y", count)) if i is not None]
    cuts = {i: level for i in range(count) if (level := visit.index(f"cut{i}")) is not None}
    return Plane.of(sweep.parameters, sweep.theta, axes, cuts)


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
    visit: Visit, layer: Layer, colours: Colours = AUTOMATIC, height: int | None = None
) -> Figure:
    """A map with the selection on it, ready for the chosen tool."""
    where = await plane(visit)
    figure = map_figure(where, layer, colours, await marks(visit), await point(visit), height)
    # A zoom lasts while the axes are the same.
    figure["layout"]["xaxis"]["uirevision"] = str(where.axes)
    figure["layout"]["yaxis"]["uirevision"] = (
        layer.key if where.kind == "curve" else str(where.axes)
    )
    return armed(visit, figure)


def armed(visit: Visit, figure: Figure) -> Figure:
    tool = visit.choice("tool", TOOLS)
    figure["layout"] |= {"dragmode": "lasso" if tool == "regime" else tool, "selectdirection": "d"}
    return figure

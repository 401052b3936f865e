"""Which boundaries between regimes come back when the model is trained on other seeds."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from phasescope.data import Layer
from phasescope.phases.api import find_phases
from phasescope.phases.regimes.basins import find_regimes
from phasescope.phases.regimes.borders import Borders
from phasescope.progress import Progress, reporting, within
from phasescope.vae.run import Run

_REPEATED = 0.6
"""A seed repeats a boundary if it has one within a step of this share of it."""


class Persistence(BaseModel):
    regimes: tuple[int, int]
    repeats: int
    text: str


@dataclass(frozen=True, eq=False)
class Stability:
    layer: Layer
    boundaries: list[Persistence]


def stability(run: Run, seeds: int = 3, *, progress: Progress | None = None) -> Stability:
    """Train again with the run's settings, on the next `seeds` seeds."""
    from phasescope.vae.fitting import fit

    theta, phases, others = run.data.theta, find_phases(run.data).labels, []
    with reporting(progress) as report:
        for index in range(seeds):
            settings = run.settings.model_copy(update={"seed": (run.plan.seed + 1 + index) % 2**32})
            stage = within(report, index / seeds, (index + 1) / seeds)
            latents = fit(run.data, settings, None, stage)[0].layers
            others.append(Borders(theta, find_regimes(run.data, latents, phases)))
    own, near = Borders(theta, run.regimes), [other.touched() for other in others]
    boundaries = []
    for (a, b), edges in own.crossings.items():
        repeats = sum(bool(touched[edges].any(axis=1).mean() >= _REPEATED) for touched in near)
        text = f"Between regimes {a} and {b}: found again by {repeats} of {seeds} other seeds."
        boundaries.append(Persistence(regimes=(a, b), repeats=repeats, text=text))
    share = np.mean([own.touched(), *near], axis=0)
    about = f"The share of {seeds + 1} trainings that put a boundary of regimes beside the point."
    errors = np.sqrt(share * (1 - share) / seeds)
    return Stability(Layer("persistence", "Boundary persistence", about, share, errors), boundaries)

"""Training the VAE, and reading its maps."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from phasescope.arrays import WORK_CELLS
from phasescope.data import Dataset, Layer
from phasescope.errors import PhasescopeError
from phasescope.progress import Progress, Update, within
from phasescope.vae import conditionals
from phasescope.vae.latents import latent_maps, preview
from phasescope.vae.model import VAE
from phasescope.vae.plan import make_plan
from phasescope.vae.run import Run
from phasescope.vae.scoring import heldout_loss
from phasescope.vae.settings import TrainSettings
from phasescope.vae.threads import on_free_cores, restoring_threads
from phasescope.vae.training import Trainer

_PREVIEW_SECONDS = 0.7
_ALWAYS_FAIR = 256
"""Shots of one point, however few the others have."""


def fit(
    data: Dataset, settings: TrainSettings, checkpoint: Path | None, report: Progress
) -> tuple[Run, list[Layer]]:
    """A run whose layers are the latent maps, and the maps that derive from its decoder."""
    plan = make_plan(data, settings)
    with _enough_memory(), restoring_threads():
        report(Update(0, plan.warning or "Preparing the shots"))
        # A few heavily sampled points must not crowd out the others.
        typical = int(np.median(data.shots("train")))
        wanted = max(2 * plan.shots // data.points, 4 * plan.group)
        fair = max(4 * typical + plan.group, _ALWAYS_FAIR)
        shots = data.thinned(min(data.share(16 * WORK_CELLS), fair, wanted), "train")
        model = VAE(data, plan).to(_device(settings.device))
        trainer = Trainer(model, shots)
        seconds = _steps(trainer, checkpoint, within(report, 0.02, 0.85))

        maps = latent_maps(trainer, data, within(report, 0.85, 0.92))
        report(Update(0.92, "Scoring held-out shots"))
        loss, error, independent = heldout_loss(
            model, data, maps.posteriors, maps.owners, within(report, 0.92, 0.95)
        )
        report(Update(0.95, "Averaging conditionals"))
        probes = data.thinned(min(data.share(WORK_CELLS, 8), 256), "train")
        found = conditionals.on_shots(model, probes, maps.centres if plan.group > 1 else None)
        means = conditionals.averaged(model, probes, found)
        means |= conditionals.with_a_site_fixed(model, probes, found, means)
        derived = conditionals.derived_maps(model, probes, found)
    run = Run(
        data=data,
        settings=settings,
        plan=plan,
        weights={name: t.cpu().numpy().copy() for name, t in model.state_dict().items()},
        history=trainer.curves(),
        active=maps.active,
        signs=maps.signs,
        centres=maps.centres,
        layers=maps.layers,
        conditionals={title: m.mean.astype(np.float32) for title, m in means.items()},
        conditional_errors={title: m.error.astype(np.float32) for title, m in means.items()},
        heldout_loss=loss if math.isfinite(loss) else None,
        heldout_error=error if math.isfinite(loss) else None,
        independent_loss=independent if math.isfinite(loss) else None,
        trust=model.trust,
        seconds=seconds,
        device=model.device.type,
    )
    return run, derived


def _steps(trainer: Trainer, checkpoint: Path | None, progress: Progress) -> float:
    """Run the trainer with live results, and return the seconds that its steps took."""
    began = time.perf_counter()
    due, aside = began, 0.0
    detail: dict[str, Any] = {}
    for done in on_free_cores(trainer.run(checkpoint)):
        now = time.perf_counter()
        if now >= due:
            detail = {"history": trainer.curves(), "latents": preview(trainer)}
            due = now + max(_PREVIEW_SECONDS, 20 * (time.perf_counter() - now))
        message = " ".join(filter(None, ["Training.", trainer.plan.warning])).removesuffix(".")
        progress(Update(done / trainer.plan.steps, message, detail))
        aside += time.perf_counter() - now
    return time.perf_counter() - began - aside


def _device(name: str) -> str:
    if name == "cuda" and not torch.cuda.is_available():
        raise PhasescopeError("This machine has no CUDA device. Leave the device at `auto`.")
    return "cuda" if name != "cpu" and torch.cuda.is_available() else "cpu"


@contextmanager
def _enough_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        on_gpu = isinstance(error, torch.OutOfMemoryError)
        # PyTorch's CPU allocator raises a plain RuntimeError.
        if not (on_gpu or isinstance(error, MemoryError) or "allocate memory" in str(error)):
            raise
        raise PhasescopeError(
            f"The {'GPU' if on_gpu else 'machine'} ran out of memory. Lower the batch, or stop "
            "other work that uses it."
        ) from error

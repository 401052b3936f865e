"""Default trainings on a CUDA device, and how far their maps lie from the CPU's."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import phasescope as ps
from benchmarks.clock import Row, seconds, timed
from benchmarks.inputs import reference

COLUMNS = ("Data", "All of `train`", "Shots/s", "Held-out loss: GPU, CPU", "Maps: least R²")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for system in ("rydberg", "j1j2", "cluster", "fkm"):
            data = ps.load(reference(system, Path(scratch)))
            # The first training also loads CUDA's libraries.
            cpu, _, gpu = (ps.train(data, device=name) for name in ("cpu", "cuda", "cuda"))
            # Latents are defined up to a rotation, so each of the CPU's is regressed on the GPU's.
            design = np.column_stack([gpu.latents, np.ones(data.points)])
            residuals = cpu.latents - design @ np.linalg.lstsq(design, cpu.latents)[0]
            yield (
                f"`{system}.npz`",
                seconds(timed(ps.train, data, device="cuda")),
                f"{gpu.plan.shots / gpu.seconds:,.0f}",
                f"{gpu.heldout_loss:.3f}, {cpu.heldout_loss:.3f}",
                f"{(1 - residuals.var(axis=0) / cpu.latents.var(axis=0)).min():.3f}",
            )

"""The default model against the paper's recipe in our own code, on the 13×13 Rydberg array."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch

import phasescope as ps
from benchmarks.clock import Row, command, seconds
from benchmarks.inputs import reference
from phasescope.vae.plan import PAPER_EPOCHS

COLUMNS = ("What", "The paper's transformer", "The default model", "Ratio")
BASELINE_SECONDS = 600
_STEPS = (25, 35, 50, 70, 100, 140, 200, 280, 400, 560, 800, 1100, 1600)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        path = reference("rydberg", Path(scratch))
        analysis = command("analyze", path, "--out", scratch).seconds
        data = ps.load(path)
    cores = torch.get_num_threads()
    for threads in (1, cores):
        torch.set_num_threads(threads)
        paper, ours = (
            ps.train(data, preset="paper", steps=100, device="cpu"),
            ps.train(data, device="cpu"),
        )
        slow, fast = (run.plan.shots / run.seconds for run in (paper, ours))
        yield (
            f"Shots/s on {threads} of {cores} cores",
            f"{slow:,.0f}",
            f"{fast:,.0f}",
            f"{fast / slow:,.0f}",
        )

    steps = round(BASELINE_SECONDS * paper.plan.steps / paper.seconds)
    paper = ps.train(data, preset="paper", steps=steps, device="cpu")
    losses = (f"{run.heldout_loss:.2f} after {seconds(run.seconds)}" for run in (paper, ours))
    yield "Held-out loss", *losses, ""
    # Each is a whole training with its own schedule. The first that is as good counts.
    runs = (ps.train(data, steps=steps, device="cpu") for steps in _STEPS)
    equal = next(run for run in runs if run.heldout_loss <= paper.heldout_loss)
    yield (
        "Time to the transformer's loss",
        seconds(paper.seconds),
        f"{seconds(equal.seconds)} ({equal.plan.steps} steps)",
        f"{paper.seconds / equal.seconds:,.0f}",
    )
    whole = PAPER_EPOCHS * data.shots("train").sum() * paper.seconds / paper.plan.shots
    yield (
        f"{PAPER_EPOCHS} epochs (extrapolated), against all of `analyze`",
        f"{whole / 3600:.1f} h",
        seconds(analysis),
        f"{whole / analysis:,.0f}",
    )

"""Running PySR in a process of its own: Julia does not get on with PyTorch, or with a fork."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import entr

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.observables.expression import Node, named
from phasescope.observables.observable import rounded
from phasescope.observables.syntax import read
from phasescope.progress import Progress, Update
from phasescope.symbolic.settings import FitSettings

SQUARES = "loss(f, y, w) = w * (f - y)^2"

_LONGEST_START = 1800
"""Seconds. On first use PySR downloads Julia and compiles its packages."""
_ADVICE = (
    "Install it with pip install 'pysr>=2,<3', on a machine that can download Julia, or "
    "set PHASESCOPE_PYSR_PYTHON to a Python that has it. Every other search works without it."
)


def logistic(shares: Array, weights: Array) -> str:
    """Eq. 9, for samples with these `shares` of their weight inside the region.

    PySR ranks expressions by the ratios of their losses, so nearly all of the loss that no
    expression can avoid is left out.
    """
    floor = 0.99 * np.average(entr(shares) + entr(1 - shares), weights=weights)
    excess = f"max(f, zero(f)) + log1p(exp(-abs(f))) - y * f - {floor:.6f}f0"
    return f"loss(f, y, w) = w * ({excess})"


def options_of(settings: FitSettings, loss: str) -> dict[str, object]:
    operators = list(dict.fromkeys(settings.operators))
    return {
        "loss": loss,
        "binary_operators": [name for name in operators if not name.isalpha()],
        "unary_operators": [name for name in operators if name.isalpha()],
        "maxsize": settings.max_size,
        "niterations": settings.iterations or 10**6,
        "timeout_in_seconds": settings.time_limit + _LONGEST_START,
        "random_state": settings.seed,
    }


def evolve(
    names: Sequence[str],
    columns: Array,
    target: Array,
    weights: Array,
    loss: str,
    settings: FitSettings,
    progress: Progress,
) -> list[tuple[int, Node]]:
    """The best expression of each size, of the (names, samples) `columns`."""
    with TemporaryDirectory(prefix="phasescope-pysr-") as scratch:
        folder = Path(scratch)
        weights = weights / weights.mean()
        np.savez(folder / "samples.npz", columns=columns, target=target, weights=weights)
        (folder / "options.json").write_text(json.dumps(options_of(settings, loss)))
        _run(folder, settings.time_limit, progress)
        # The file is written twice over, so one copy is whole however the search ended.
        best = max(map(_hall_of_fame, folder.glob("hall_of_fame.csv*")), key=len)
    variables = {f"x{index}": named(name) for index, name in enumerate(names)}
    found = []
    for size, text in best:
        # An infinite constant is printed as a name.
        with suppress(KeyError, PhasescopeError):
            found.append((size, _rounded(read(text, variables.__getitem__))))
    return found


def _run(folder: Path, limit: float, progress: Progress) -> None:
    # A copy, since beside the original our modules would shadow others.
    script = shutil.copy(Path(__file__).with_name("script.py"), folder)
    command = [os.environ.get("PHASESCOPE_PYSR_PYTHON") or sys.executable, script, str(folder)]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PHASESCOPE_")}
    try:
        with (folder / "log").open("wb") as log:
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment
            )
    except OSError as error:
        raise PhasescopeError(f"PySR could not be started ({error.strerror}). {_ADVICE}") from None
    try:
        _watch(child, folder, limit, progress)
        failed = child.poll()
    finally:
        child.kill()
        child.wait()
    if failed or not (folder / "hall_of_fame.csv").exists():
        lines = (folder / "log").read_text(errors="replace").splitlines()
        cause = next((line for line in lines[::-1] if "error" in line.lower()), "it gave no result")
        raise PhasescopeError(f"PySR did not run ({cause.strip()[:200]}). {_ADVICE}")


def _watch(
    child: "subprocess.Popen[bytes]", folder: Path, limit: float, progress: Progress
) -> None:
    """Until the child ends or its time is up. Its clock starts with its first result."""
    deadline, searching = time.monotonic() + _LONGEST_START, False
    while child.poll() is None and (left := deadline - time.monotonic()) > 0:
        if searching:
            progress(Update(1 - left / limit, "Searching with PySR"))
        elif searching := (folder / "hall_of_fame.csv").exists():
            deadline = time.monotonic() + limit
        else:
            progress(Update(0, "Starting Julia, which takes minutes the first time"))
        (folder / "options.json").touch()
        time.sleep(0.2)


def _hall_of_fame(path: Path) -> list[tuple[int, str]]:
    whole_lines = path.read_text(encoding="utf-8").split("\n")[:-1]
    return [(int(row["Complexity"]), row["Equation"]) for row in csv.DictReader(whole_lines)]


def _rounded(node: Node) -> Node:
    """To one digit more than a weight shows: constants of a tree often nearly cancel."""
    return Node(node.op, tuple(map(_rounded, node.args)), rounded(node.number, 4), node.name)

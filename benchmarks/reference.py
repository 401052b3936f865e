"""Start-up, the reference sets and the simulators."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import phasescope as ps
from benchmarks.clock import Row, command, seconds, timed
from benchmarks.inputs import planted, reference, region_file
from phasescope.systems import SYSTEMS
from tests.live import serving

COLUMNS = ("What", "Measured")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for part in (_start_up, _reference_sets, _simulators):
            yield from part(Path(scratch))


def _start_up(folder: Path) -> Iterator[Row]:
    small = planted(folder / "small.npz", (8, 7), 200, (6, 6), "binary")
    for name, arguments in {"--help": [], "inspect": [small]}.items():
        costs = sorted((command(name, *arguments) for _ in range(5)), key=lambda c: c.seconds)
        yield f"`phasescope {name}`, median of 5", str(costs[2])
    with ExitStack() as stack:
        ready = timed(lambda: stack.enter_context(serving()).api.call("GET", "/health"))
    yield "`phasescope serve`, until it answers", seconds(ready)


def _reference_sets(folder: Path) -> Iterator[Row]:
    for system in ("j1j2", "cluster", "fkm", "rydberg"):
        path = reference(system, folder)
        yield f"`{path.name}`: `analyze`", str(command("analyze", path, "--out", folder / system))
        yield f"`{path.name}`: `phases`", str(command("phases", path, "--out", folder / "phases"))
        data = ps.load(path)
        run = ps.Run.open(folder / system / "run", data)
        inside = run.regimes == run.regimes.max()
        # The first calls import their libraries, and find the phases.
        look, fit = (
            min(timed(*call) for _ in range(2))
            for call in ([ps.first_look, data], [ps.explain, data, inside])
        )
        yield (
            f"`{path.name}`: training; first look; formula",
            f"{seconds(run.seconds)} at {run.plan.shots / run.seconds:,.0f} shots/s; "
            f"{seconds(look)}; {seconds(fit)}",
        )
    region = region_file(folder / "region.csv", data, inside)
    pairs = command(
        "explain",
        path,
        "--region",
        region,
        "--set",
        "terms=pairs",
        "--set",
        "l1=false",
        "--out",
        folder,
    )
    yield (
        f"`{path.name}`: `explain` with all {data.sites * (data.sites - 1) // 2:,} pairs",
        str(pairs),
    )


def _simulators(folder: Path) -> Iterator[Row]:
    out = folder / "simulated.npz"
    times = {system: command("simulate", system, "--out", out).seconds for system in SYSTEMS}
    slowest = max(times, key=times.__getitem__)
    yield (
        f"`simulate`, the {len(times)} examples",
        f"median {seconds(np.median([*times.values()]))}, at most {seconds(times[slowest])} "
        f"({slowest})",
    )
    for system in ("mattis-xy", "mattis-ising"):
        yield (
            f"`simulate {system} --paper`",
            str(command("simulate", system, "--paper", "--out", out)),
        )
    for name in ("pca", "gauge", "analyze"):
        cost = command(name, out, "--out", folder / name)
        yield f"`{name}` on those 50,000 shots of 2,500 sites", str(cost)

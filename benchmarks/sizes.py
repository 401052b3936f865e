"""How time and memory grow with the input."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.clock import Cost, Row, command
from benchmarks.inputs import planted

COLUMNS = ("Command", "Input", "Time, peak memory", "Against the first row")
SWEEPS = (
    ((12, 10), 800, (13, 13)),
    ((12, 10), 8000, (13, 13)),
    ((12, 10), 800, (41, 41)),
    ((40, 30), 800, (13, 13)),
    ((25, 16), 25_000, (13, 13)),
)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for name, series in (("analyze", _sweeps), ("inspect", _tables)):
            first = None
            for what, cost in series(Path(scratch)):
                first = first or cost
                ratios = cost.seconds / first.seconds, cost.gigabytes / first.gigabytes
                yield f"`{name}`", what, str(cost), "×{:.1f}, ×{:.1f}".format(*ratios)


def _sweeps(folder: Path) -> Iterator[tuple[str, Cost]]:
    for grid, shots, shape in SWEEPS:
        path = planted(folder / "sweep.npz", grid, shots, shape, "binary")
        what = f"{np.prod(grid):,} points × {shots:,} shots × {np.prod(shape):,} sites"
        yield what, command("analyze", path, "--out", folder / "out")


def _tables(folder: Path) -> Iterator[tuple[str, Cost]]:
    rng, path = np.random.default_rng(0), folder / "shots.csv"
    header = ",".join(["t", *(f"n{site}" for site in range(100))]) + "\n"
    for shots in (10**5, 10**6):
        text = np.full((shots, 202), ord(","), np.uint8)
        text[:, ::2] = rng.integers(2, size=(shots, 101), dtype=np.uint8) + ord("0")
        text[:, 0], text[:, -1] = np.arange(shots) * 10 // shots + ord("0"), ord("\n")
        path.write_bytes(header.encode() + text.tobytes())
        yield f"CSV, {shots:,} shots × 100 sites", command("inspect", path)

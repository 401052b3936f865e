"""Sweeps of any size and kind, which no default was tuned to, and the reference files."""

import os
from pathlib import Path

import numpy as np

import phasescope as ps
from phasescope.arrays import Array
from phasescope.data import Dataset

KINDS = ("binary", "levels", "real", "angles", "shadows", "hybrid")


def planted(
    path: Path, grid: tuple[int, int], shots: int, shape: tuple[int, int], kind: str
) -> Path:
    """Write a sweep of a Gaussian field, read out as `kind`.

    `a` correlates neighbours. Beyond b = 0.5 a checkerboard grows, with a random sign in each shot.
    """
    rng = np.random.default_rng(2027)
    a, b = (np.linspace(0, 1, count) for count in grid)
    stagger = (-1.0) ** np.indices(shape).sum(axis=0, dtype=np.float32)
    arrays: dict[str, Array] = {}
    for point in np.ndindex(grid):
        noise = rng.standard_normal((shots, *shape), np.float32)
        order = 3 * max(b[point[1]] - 0.5, 0) * rng.choice([-1, 1], (shots, 1, 1))
        field = noise + np.float32(a[point[0]]) * (np.roll(noise, 1, 1) + np.roll(noise, 1, 2))
        field += order.astype(np.float32) * stagger
        for name, values in _read_out(field, kind, rng).items():
            if name not in arrays:
                arrays[name] = np.empty((*grid, *values.shape), values.dtype)
            arrays[name][point] = values
    np.savez(path, allow_pickle=False, a=a, b=b, **arrays)
    return path


def _read_out(field: Array, kind: str, rng: np.random.Generator) -> dict[str, Array]:
    bits = (field > 0).view(np.int8)
    match kind:
        case "binary":
            return {"snapshots": bits}
        case "levels":
            return {"snapshots": np.digitize(field, [-0.5, 0.5]).astype(np.int8)}
        case "real":
            return {"snapshots": field}
        case "angles":
            return {"angles": field % np.float32(2 * np.pi)}
        case "shadows":
            return {"bits": bits, "recipes": rng.integers(3, size=bits.shape, dtype=np.int8)}
    return {"f": bits, "d": np.tanh(rng.standard_normal(bits.shape, np.float32) - field)}


def region_file(path: Path, data: Dataset, inside: Array) -> Path:
    lines = [",".join([*data.names, "label"])]
    for theta, label in zip(data.theta.tolist(), np.where(inside, "in", "out"), strict=True):
        lines.append(",".join([*map(repr, theta), label]))
    path.write_text("\n".join(lines))
    return path


def reference(system: str, folder: Path) -> Path:
    """The file in `PHASESCOPE_TEST_DATA` or, without that, our simulation of the same system."""
    if "PHASESCOPE_TEST_DATA" in os.environ:
        return Path(os.environ["PHASESCOPE_TEST_DATA"], "reference", f"{system}.npz")
    path = folder / f"{system}.npz"
    if not path.exists():
        ps.save(ps.simulate(system, paper=system == "rydberg"), path)
    return path

"""Region files: the θ columns and a `label`, `in` or `out`. Points not listed are left out."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset, Layer
from phasescope.data.layer import table
from phasescope.readers.errors import ReadError, naming
from phasescope.readers.tables.cells import RawTable
from phasescope.readers.tables.columns import find
from phasescope.readers.tables.text import read_table

if TYPE_CHECKING:
    import pandas as pd

_LABELS = {"in": 1, "inside": 1, "out": -1, "outside": -1, "": 0}


def region_table(data: Dataset, inside: Array, outside: Array | None = None) -> "pd.DataFrame":
    """With no `outside`, every other point is out."""
    labels = Layer("label", "", "", np.where(inside, "in", "out"))
    frame = table(data, [labels]).drop(columns="shots")
    return frame if outside is None else frame[inside | outside]


def read_region(
    source: str | os.PathLike[str] | bytes, data: Dataset
) -> tuple[Array, Array | None]:
    """The masks of the points that are in and out. The second is None if no row says out."""
    file = source if isinstance(source, bytes) else Path(source)
    with naming(file.name if isinstance(file, Path) else "The region file"):
        rows = read_table(file)
        *parameters, label = (_column(rows, name, data) for name in (*data.names, "label"))
        words = [str(cell, errors="replace").lower() for cell in rows.columns[label].astype("S")]
        points, signs = _points(rows, parameters, data), np.zeros(data.points, int)
        for row, (point, word) in enumerate(zip(points, words, strict=True)):
            if word not in _LABELS:
                raise rows.error(row, label, f"{word[:40]!r} is neither in nor out.")
            if signs[point] * _LABELS[word] < 0:
                raise rows.error(row, label, "this point is both in and out.")
            signs[point] = signs[point] or _LABELS[word]
        if signs.max() < 1:
            raise ReadError("No row is labelled in.")
    return signs > 0, signs < 0 if signs.min() < 0 else None


def _column(rows: RawTable, name: str, data: Dataset) -> int:
    # Our own tables rename a parameter that is called like a map, and quote one like a formula.
    renamed = [f"theta_{name}"] * (name != "label")
    if found := find(rows, [*renamed, name, f"'{name}"]):
        return found[0]
    raise ReadError(f"It has no column {name}. It needs {', '.join(data.names)} and label.")


def _points(rows: RawTable, columns: list[int], data: Dataset) -> Array:
    """The point that each row names exactly or, failing that, the one that it rounds."""
    from scipy.spatial import KDTree

    theta = np.column_stack([rows.numbers(column) for column in columns]).astype(float)
    for row, index in np.argwhere(~np.isfinite(theta))[:1]:
        raise rows.error(row, columns[index], "the value is missing.")
    slack = np.array([_rounding(column) for column in theta.T])
    distances, nearest = KDTree(data.theta / slack).query(theta / slack, k=2, p=np.inf)
    points = nearest[:, 0]
    exact = np.isclose(data.theta[points], theta, rtol=1e-9, atol=slack * 1e-6).all(axis=1)
    for row in np.flatnonzero(~exact & ((distances[:, 0] > 1.001) | (distances[:, 1] < 0.999)))[:1]:
        near = data.theta[points[row]]
        given, near = (", ".join(f"{x:.8g}" for x in at) for at in (theta[row], near))
        raise ReadError(
            f"Row {rows.lines[row]} names θ = ({given}), which is no point of the data. "
            f"The nearest is ({near})."
        )
    return np.asarray(points)


def _rounding(values: Array) -> float:
    """Half a unit of the last digit, for the most digits that a column shows."""
    magnitude = np.floor(np.log10(np.abs(values) + (values == 0)))
    for digits in range(1, 8):
        unit = 10.0 ** (magnitude - digits + 1)
        if np.allclose(np.round(values / unit) * unit, values, rtol=1e-12, atol=0):
            break
    return float(min(unit.max(), 1) / 2)

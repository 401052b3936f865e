"""Tables whose cells have types: DataFrames, Parquet files and arrays with fields."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.readers.errors import NotShots, ReadError
from phasescope.readers.numbers import compact
from phasescope.readers.tables.cells import NARROW, RawTable


def data_frame(frame: Any) -> RawTable:
    """A named index counts as columns."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    if not frame.columns.is_unique:
        raise ReadError("Two columns have the same name.")
    return from_columns({name: frame[name].to_numpy(na_value=np.nan) for name in frame.columns})


def from_columns(given: Mapping[Any, Array]) -> RawTable:
    """A column of equally long lists becomes one numbered column for each item."""
    names, columns = [], []
    for name, cells in given.items():
        if not len(cells):
            raise NotShots("It has no rows.")
        if cells.ndim > 1 or isinstance(cells[0], list | tuple | np.ndarray):
            for row, cell in enumerate(cells, 1):
                if np.shape(cell) != np.shape(cells[0]):
                    raise ReadError(f"In row {row}, {name} is not as long as in row 1.")
            block = np.array([np.array(list(cell)) for cell in cells])
            for index in np.ndindex(block.shape[1:]):
                names.append(f"{name}{list(index)}")
                columns.append(_typed(block[:, *index]))
        else:
            names.append(str(name).strip())
            columns.append(_typed(cells))
    if len(columns) <= NARROW and all(cells.dtype.kind != "S" for cells in columns):
        # As in text, one of a few whole numbers may stand for a shot's bits.
        columns = [c.astype("S") if c.dtype.kind in "iu" and c.max() > 2 else c for c in columns]
    rows = len(columns[0]) if columns else 0
    if names == [str(index) for index in range(len(names))]:
        names = [""] * len(names)
    return RawTable(names, columns, np.arange(1, rows + 1))


def _typed(cells: Array) -> Array:
    if cells.dtype.kind in "biuf":
        # Whole numbers of several digits 0 and 1 may be bit strings that lost their zeros.
        spelled = cells.dtype.kind in "iu" and cells.max() > 9
        digits = spelled and all(set(str(cell)) <= set("01") for cell in cells[:200])
        return cells.astype("S") if digits else compact(cells)
    return np.array([c if isinstance(c, bytes) else str(c).strip().encode() for c in cells])

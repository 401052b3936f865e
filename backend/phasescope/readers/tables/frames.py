"""Tables whose cells have types: spreadsheets, Parquet files and DataFrames."""

import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.readers import limits
from phasescope.readers.errors import NotShots, naming
from phasescope.readers.log import Log
from phasescope.readers.numbers import compact
from phasescope.readers.tables.cells import Table
from phasescope.readers.tables.text import parse

_MOST_CELLS = 2 * 10**8


def sheets(path: Path, log: Log) -> Iterator[tuple[str, Table]]:
    """Each sheet that holds a table, with its name if there are several."""
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            limits.check(size, limits.JSON_BYTES, "unpacked bytes in this workbook")
            for name in filter(re.compile(r"xl/worksheets/\w+.xml").match, archive.namelist()):
                with archive.open(name) as sheet:
                    _check_extent(sheet.read(4096))
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    for name in book.sheet_names:
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
        lines = ("\t".join(map(_spelled, row)) for row in rows)
        part = name if len(book.sheet_names) > 1 else ""
        try:
            with naming(part):
                yield part, parse(lines, lambda: log.advance(0.5), separator="\t")
        except NotShots as error:
            log.skip(f"sheet {name}", str(error).removeprefix(f"{name}: "))


def _check_extent(start: bytes) -> None:
    """A sheet is read as a full rectangle, so one stray far cell would fill the memory."""
    if corner := re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', start):
        columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
        limits.check(columns * int(corner[2]), _MOST_CELLS, "cells in a sheet")


def _spelled(cell: Any) -> str:
    # Spreadsheets keep 15 digits, so longer bit strings keep their exponent and are refused.
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.15g}"
    return " ".join(str(cell).split()) if isinstance(cell, str) else str(cell)


def parquet(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(path)
    limits.check(file.metadata.num_rows, limits.ROWS, "rows")
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    size = sum(max(chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)
    limits.check(size, limits.UNPACKED_BYTES, "unpacked bytes")
    columns = {}
    for name in file.schema_arrow.names:
        column = file.read([name]).column(0)
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        values = column.to_numpy()
        columns[name] = compact(values) if values.dtype.kind in "biuf" else values
    return from_columns(columns)


def data_frame(frame: Any) -> Table:
    """A named index counts as columns."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    if not frame.columns.is_unique:
        raise PhasescopeError("Two columns have the same name.")
    return from_columns({name: frame[name].to_numpy(na_value=np.nan) for name in frame.columns})


def from_columns(given: Mapping[Any, Array]) -> Table:
    """A column of equally long lists becomes one numbered column for each item."""
    names, columns = [], []
    for name, cells in given.items():
        if not len(cells):
            raise NotShots("It has no rows.")
        if cells.ndim > 1 or isinstance(cells[0], list | tuple | np.ndarray):
            for row, cell in enumerate(cells, 1):
                if np.shape(cell) != np.shape(cells[0]):
                    raise PhasescopeError(f"In row {row}, {name} is not as long as in row 1.")
            block = np.array([np.array(list(cell)) for cell in cells])
            for index in np.ndindex(block.shape[1:]):
                names.append(f"{name}{list(index)}")
                columns.append(_typed(block[:, *index]))
        else:
            names.append(str(name).strip())
            columns.append(_typed(cells))
    rows = len(columns[0]) if columns else 0
    if names == [str(index) for index in range(len(names))]:
        names = [""] * len(names)
    return Table(names, columns, np.arange(1, rows + 1))


def _typed(cells: Array) -> Array:
    if cells.dtype.kind in "biuf":
        # Whole numbers of several digits 0 and 1 may be bit strings that lost their zeros.
        spelled = cells.dtype.kind in "iu" and cells.max() > 9
        digits = spelled and all(set(str(cell)) <= set("01") for cell in cells[:200])
        return cells.astype("S") if digits else compact(cells)
    return np.array([c if isinstance(c, bytes) else str(c).strip().encode() for c in cells])

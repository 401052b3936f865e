"""Spreadsheets: Excel and OpenDocument."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from phasescope.readers import limits
from phasescope.readers.errors import NotShots, naming
from phasescope.readers.files import File
from phasescope.readers.formats.tabular import table_items
from phasescope.readers.log import Log
from phasescope.readers.tables.text import parse
from phasescope.readers.theta.sidecars import Item

_MOST_CELLS = 2 * 10**8
_DECLARED_CORNER = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^<>]*(?<!/)><(?!/c>)')


def claims(file: File) -> bool:
    named = file.suffix in (".xlsx", ".xlsm", ".xls", ".ods")
    return named and file.start.startswith((b"PK", b"\xd0\xcf"))


def read(file: File, log: Log) -> Iterator[Item]:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(file.path):
        _check_size(file.path)
    with file.path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        lines = ("\t".join(map(_spelled, row)) for row in sheet.to_python(skip_empty_area=False))
        part = name if len(book.sheet_names) > 1 else ""
        try:
            with naming(part):
                table = parse(lines, lambda: log.advance(0.5), separator="\t")
                items = table_items(table, part or file.stem, log)
            yield from (replace(item, source=part) for item in items)
        except NotShots as error:
            if not part:
                raise
            log.skip(f"sheet {part}", str(error).removeprefix(f"{part}: "))


def _check_size(path: Path) -> None:
    """A sheet is read as the rectangle around its values, so one far value fills the memory."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check(size, limits.JSON_BYTES, "unpacked bytes in this workbook")
        for name in filter(re.compile(r"xl/worksheets/\w+.xml").match, archive.namelist()):
            with archive.open(name) as sheet:
                start = sheet.read(4096)
                # The declared corner also counts cells that are only formatted.
                if _area(_DECLARED_CORNER.finditer(start)) > _MOST_CELLS:
                    filled = _FILLED_CELL.finditer(start + sheet.read())
                    limits.check(_area(filled), _MOST_CELLS, "cells up to a sheet's last value")


def _area(cells: Iterable[re.Match[bytes]]) -> int:
    """Of the rectangle from A1 that holds the cells."""
    rows = columns = 0
    for cell in cells:
        column = sum((letter - 64) * 26**place for place, letter in enumerate(cell[1][::-1]))
        rows, columns = max(rows, int(cell[2])), max(columns, column)
    return rows * columns


def _spelled(cell: Any) -> str:
    # Spreadsheets keep 15 digits, so longer bit strings keep their exponent and are refused.
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.15g}"
    return " ".join(str(cell).split()) if isinstance(cell, str) else str(cell)

"""Delimited text as a RawTable, read in pieces so that memory follows the values, not the text."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np

from phasescope.arrays import Array
from phasescope.readers import limits
from phasescope.readers.errors import NotShots, ReadError
from phasescope.readers.numbers import compact
from phasescope.readers.tables.cells import RawTable, sort
from phasescope.readers.tables.heading import COMMENT, find_heading, is_comment

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_HEAD_LINES = 200
_HEAD_LETTERS = 2**19
_PIECE_LETTERS = 2**22
_LONGEST_LINE = 2**25
_BLANK = ' \t\r\n,;|"\x1a\u00a0\ufeff'

Line = tuple[int, str]


def open_text(source: Path | bytes) -> TextIO:
    file = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
    encoding = chardet.detect(file.read(2**17), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        file.close()
        raise NotShots("It is neither text nor in a format that Phasescope reads.")
    file.seek(0)
    return io.TextIOWrapper(file, encoding, errors="replace")


def read_table(source: Path | bytes, advance: Callable[[float], None] = lambda _: None) -> RawTable:
    size = len(source) if isinstance(source, bytes) else source.stat().st_size
    with open_text(source) as file:
        texts = iter(lambda: file.readline(_LONGEST_LINE), "")
        return parse(texts, lambda: advance(file.buffer.tell() / size))


def parse(
    texts: Iterable[str], tick: Callable[[], None] = lambda: None, separator: str = ""
) -> RawTable:
    """From lines, whose separator is found if it is not given. Blank rows are left out."""
    lines = _lines(texts)
    head = _take(lines, _HEAD_LETTERS, fewest=4, most=_HEAD_LINES)
    separator = separator or _separator([text for _, text in head if not is_comment(text)])
    rows = list(_split([text for _, text in head], separator))
    if rows:
        limits.check(len(rows[-1]), 10 * limits.SITES, "columns")
    heading = find_heading(rows)
    remarks = [line for index, line in enumerate(head[: heading.start]) if index != heading.header]
    header = None if heading.header is None else head[heading.header][1]
    lines = itertools.chain(head[heading.start :], lines)
    pieces, numbers, total = [], [], 0
    while piece := _take(lines, _PIECE_LETTERS, fewest=64):
        tick()
        marked = (line for line in piece if line[1][0] in "#%/" or "=" in line[1])
        odd = {n: text for n, text in marked if is_comment(text)}
        remarks += odd.items()
        # Files that were joined end to end repeat their header.
        if piece := [line for line in piece if line[0] not in odd and line[1] != header]:
            limits.check(total := total + len(piece), limits.ROWS, "rows")
            pieces.append(_columns(piece, separator, heading.names, heading.textual))
            numbers.append(np.array([n for n, _ in piece], np.int32))
    if not pieces:
        raise NotShots("It has no rows of numbers or bit strings.")
    for parts in ([piece[column] for piece in pieces] for column in heading.textual):
        limits.check(total * max(p.itemsize for p in parts), limits.UNPACKED_BYTES, "bytes of text")
    columns = [np.concatenate(parts) for parts in zip(*pieces, strict=True)]
    grouping = ",." if separator == ";" else ","
    return RawTable(heading.names, columns, np.concatenate(numbers), remarks, grouping)


def _lines(texts: Iterable[str]) -> Iterator[Line]:
    for row, text in enumerate(texts, 1):
        if len(text) >= _LONGEST_LINE:
            raise ReadError(f"Row {row} is longer than {_LONGEST_LINE:,} characters.")
        if text.strip(_BLANK):
            text = text.strip(" \r\n\x1a\ufeff")
            printed = text[0] == "[" and text.endswith(("]", "],"))
            yield row, (text.strip("[], ") or text) if printed else text


def _take(lines: Iterator[Line], letters: int, fewest: int, most: int = 2**16) -> list[Line]:
    taken = []
    for line in lines:
        taken.append(line)
        letters -= len(line[1])
        if len(taken) >= most or (letters < 0 and len(taken) >= fewest):
            break
    return taken


def _separator(texts: Sequence[str]) -> str:
    """The first mark that most rows have outside quotes, or a space for any white space."""
    later = [re.sub(r'"[^"]*"', "0", text[:10_000]).strip() for text in texts[len(texts) // 2 :]]
    for mark in "\t;,|":
        if 2 * sum(mark in text.lstrip("|") for text in later) > len(later):
            spaced = [word for text in later for word in text.split()]
            decimal = all(re.fullmatch(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?", w) for w in spaced)
            # "0,5 1 0 1" has a decimal comma, unless a header is divided by commas too.
            headed = "," in texts[0] and sort(texts[0].split(",")[0]) == "word"
            if mark == "," and decimal and len(spaced) > len(later) and not headed:
                break
            return mark
    return " "


def _split(texts: Sequence[str], separator: str) -> Iterator[list[str]]:
    for text in texts:
        if '"' in text and not text.startswith(COMMENT):
            text = text.replace("\t", " ") if separator == " " else text
            yield next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        else:
            yield text.split(None if separator == " " else separator)


def _columns(
    piece: Sequence[Line], separator: str, names: Sequence[str], textual: Sequence[int]
) -> list[Array]:
    texts = [text for _, text in piece]
    if plain := _plain_columns(texts, separator, len(names), textual):
        return plain
    rows = list(_split(texts, separator))
    for (line, _), row in zip(piece, rows, strict=True):
        if len(row) < len(names) or (len(row) > len(names) and "".join(row[len(names) :]).strip()):
            raise ReadError(f"Row {line} has {len(row)} values, but others have {len(names)}.")
    columns = [_encoded(cells) for cells in itertools.islice(zip(*rows, strict=False), len(names))]
    table, as_text = RawTable(names, columns, np.array([line for line, _ in piece])), set(textual)
    return [cells if c in as_text else table.numbers(c) for c, cells in enumerate(columns)]


def _plain_columns(
    texts: list[str], separator: str, width: int, textual: Sequence[int]
) -> list[Array] | None:
    """The quick way, for rows of ordinary numbers with a few unquoted columns of text."""
    numeric = sorted(set(range(width)) - set(textual))
    if textual and (
        separator == " "
        or len(textual) > len(numeric)
        or any(text.count(separator) != width - 1 or '"' in text for text in texts)
    ):
        return None
    filled = texts if separator == "," else [text.replace(",", ".") for text in texts]
    if separator != " ":
        gap, nan = 2 * separator, f"{separator}nan{separator}"
        padded = (f"{separator}{text}{separator}" for text in filled)
        filled = [text.replace(gap, nan).replace(gap, nan)[1:-1] for text in padded]
    load = partial(np.loadtxt, delimiter=separator.strip(" ") or None, quotechar='"', comments=None)
    try:
        block = load(filled, usecols=numeric if textual else None, ndmin=2)
    except ValueError:
        return None
    if block.shape[1] != len(numeric):
        return None
    columns = [compact(column) for column in np.ascontiguousarray(compact(block).T)]
    for index in textual:
        columns.insert(index, _encoded([text.split(separator, index + 1)[index] for text in texts]))
    return columns


def _encoded(cells: Sequence[str]) -> Array:
    # Every cell takes the room of the longest.
    limits.check(max(map(len, cells)) * len(cells), 2**30, "bytes in a column's cells")
    return np.array([cell.strip().encode() for cell in cells])

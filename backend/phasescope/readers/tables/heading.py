"""The top of a table: its titles, its header and where its rows of values begin."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from phasescope.readers.errors import NotShots, ReadError
from phasescope.readers.tables.cells import NARROW, sort
from phasescope.readers.theta.labels import UNIT

COMMENT = ("#", "%", "//")


@dataclass(frozen=True)
class Heading:
    start: int
    """The index of the first row of values."""
    header: int | None
    names: list[str]
    textual: list[int]
    """The columns to keep as text, because they are words or may be bit strings."""


def is_comment(text: str) -> bool:
    """A line such as `h = 0.5` is one, and a spreadsheet's error, such as #DIV/0!, is none."""
    if re.match(r"[^\W\d]\w* ?= ?[-+−.\d]", text):
        return True
    return text.startswith(COMMENT) and not re.match(r"#N/A|#[A-Z/0]+[!?]|###+[,;\t]", text)


def find_heading(rows: Sequence[Sequence[str]]) -> Heading:
    """From the first rows that are not blank. Their later half shows what the values look like."""
    plain = [row for row in rows if not is_comment(row[0].lstrip())]
    if not plain:
        raise NotShots("It has no rows.")
    width = max(statistics.multimode(len(row) for row in plain[len(plain) // 2 :]))
    body = [row for row in plain[len(plain) // 2 :] if len(row) == width]
    sorts = {cell: sort(cell) for cell in {cell for row in rows for cell in row}}
    usual = [
        statistics.mode([sorts[cell] for cell in column if sorts[cell] != "empty"] or ["empty"])
        for column in zip(*body, strict=True)
    ]
    used = [column for column, kind in enumerate(usual) if kind != "empty"]

    def is_values(row: Sequence[str]) -> bool:
        found = [sorts[cell] for cell in row]
        if is_comment(row[0].lstrip()) or len(found) - found.count("empty") < min(2, len(used)):
            return False
        pairs = [(a, b) for a, b in zip(found, usual, strict=False) if "empty" not in (a, b)]
        expected = [a == b for a, b in pairs if b != "word"]
        if all(expected) and expected and (len(row) >= width or "word" not in found):
            return not _is_numbering(row, body) or row is body[0]
        # A row with a typing error is no title: it must be reported.
        mostly = len(row) >= width > 2 and 2 * sum(expected) > len(used)
        return mostly and not _is_numbering(row, [])

    start = next((index for index, row in enumerate(rows) if is_values(row)), len(rows))
    if start == len(rows) or not {"value", "bases"} & set(usual):
        raise NotShots("It has no rows of numbers or bit strings.")
    while start and _is_flawed(rows[:start], body):
        start -= 1
    header, names = _header(rows[:start], width, used)
    seen = [row for row in rows[start:] if len(row) >= width]
    textual = [
        column
        for column in range(width)
        if width <= NARROW
        or usual[column] in ("word", "bases")
        or any(map(_needs_spelling, {row[column] for row in seen}))
    ]
    return Heading(start, header, names, textual)


def _is_flawed(above: Sequence[Sequence[str]], body: Sequence[Sequence[str]]) -> bool:
    """Whether the last row above the values is one of them, with a gap or a typing error."""
    row, width = above[-1], len(body[0])
    if len(row) != width or is_comment(row[0].lstrip()) or _is_numbering(row, []):
        return False
    values = [column for column, cell in enumerate(row) if sort(cell) == "value"]
    headed = any(len(r) == width and {*map(sort, r)} == {"word"} for r in above[-2:-1])
    shot = any(_needs_spelling(row[c]) and len(row[c]) == len(body[0][c]) > 4 for c in values)
    return bool(values) and (headed or shot)


def _needs_spelling(cell: str) -> bool:
    """Whether it may be a bit string: as a number, it would lose zeros or digits."""
    cell = cell.strip()
    if cell.isdigit():
        return len(cell) > 1 and (cell[0] == "0" or (len(cell) > 3 and max(cell) < "3"))
    signs = len(cell) > 1 and not cell.strip("+0-")
    wrapped = sort(cell) == "value" and bool(set(cell) & set(" [(|'rg="))
    return signs or wrapped or cell[:2] in ("0x", "0b")


def _is_numbering(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether its numbers count 0, 1, 2, … or 1, 2, 3, …, as a header's do and the body's don't."""
    cells = [cell.strip() for cell in row]
    numbered = [cell for cell in cells if sort(cell) == "value"]
    worded = sort(cells[-1]) == "word" and not any(sort(other[-1]) == "word" for other in body)
    if worded and len(numbered) > 2 and all(map(str.isdigit, numbered)):
        return all(int(a) < int(b) for a, b in pairwise(numbered))  # A chip's qubits have gaps.
    if len(numbered) < 2 or numbered[0] not in ("0", "1"):
        return False
    first, at = int(numbered[0]), cells.index(numbered[0])
    if cells[at : at + len(numbered)] != [str(first + step) for step in range(len(numbered))]:
        return False
    return not any(numbered[-1] in map(str.strip, other[at:]) for other in body)


def _states_a_value(name: str) -> bool:
    """Like `h = 0.5` in a title, and unlike a name that starts as a formula does."""
    return bool(re.search(r"=\s*([-+−.\d]|$)", name)) and not name.startswith(("'", "="))


def _header(
    rows: Sequence[Sequence[str]], width: int, used: list[int]
) -> tuple[int | None, list[str]]:
    """The last row that names each column, but perhaps the first, once.

    Comments come second, and a row of units last.
    """

    def rank(index: int) -> tuple[bool, bool, int]:
        units = all(re.fullmatch(rf"[\s(\[]*({UNIT}|-|a\.?u\.?)?[)\]\s]*", c) for c in rows[index])
        return units, is_comment(rows[index][0]), -index

    repeated = ""
    for index in sorted(range(len(rows)), key=rank):
        names = [cell.strip() for cell in rows[index]]
        if is_comment(names[0]) and (names[0] != "#" or len(names) > width):
            names[0] = names[0].lstrip("#%/ ")
            names = names[1:] if not names[0] and len(names) > width else names
        if len(names) == width - 1 > 2 and used[-1] == width - 1:  # R leaves out row names' header.
            names.insert(0, "")
        names += [""] * (width - len(names))
        given = [name for name in names if name]
        complete = given and all(names[column] for column in used[len(used) > 2 :] or used)
        complete = complete or (len(given) == len(used) - 1 > 0 and not names[used[0]])
        if complete and not any(names[width:]) and not any(map(_states_a_value, given)):
            if len(set(given)) == len(given):
                return index, names[:width]
            repeated = next(name for name in given if given.count(name) > 1)
    if repeated:
        raise ReadError(f"Its header names two columns {repeated!r}.")
    return None, [""] * width

"""What one cell of a table holds, and tables of them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.readers.errors import ReadError
from phasescope.readers.numbers import compact

NARROW = 6
"""In a table of so few columns, any may hold the shots, so all keep their spelling."""

Numbers = dict[int, Array]
"""Some columns of a table as numbers, by their indices."""

_WORDS = dict.fromkeys(["", "na", "n/a", "#n/a", "null", "none", "-", "?"], math.nan)
_WORDS |= {"true": 1.0, "false": 0.0, "up": 1.0, "down": -1.0, "↑": 1.0, "↓": -1.0}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.'’ \u00a0\u202f])\d{3}(\1\d{3})*(?!\1)([.,]\d+)?")
_DOUBTFUL = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_FRACTION = re.compile(r"\d*[.,]\d+")
_BASES = re.compile(r"[\[(' ]*[XYZ]([ ,']*[XYZ])*[\])' ]*", re.I)
_STRING = re.compile(
    r"""[=\[(|'" ]*(0x[0-9a-f]+|0b[01]+|-?\d(?:(?:[ ,]+-|[ ,_]*)\d)*,?"""
    r"""|[rge]{2,}|[-+0]{2,})[\])>⟩'": ]*""",
    re.I,
)


def number(text: str) -> float:
    """A number as people and spreadsheets write it; NaN if it is missing. Raises ValueError."""
    text = text.strip().lower().replace("−", "-")
    if text in _WORDS:
        return _WORDS[text]
    grouped = _GROUPED.fullmatch(text)
    if grouped and (grouped[1] not in ",." or grouped[2] or grouped[3]):
        text = text.replace(grouped[1], "")
    return float(text.replace(",", ".").replace("_", "!"))


def sort(text: str) -> Literal["empty", "value", "bases", "word"]:
    """A value is a number or a bit string."""
    try:
        return "empty" if math.isnan(number(text)) else "value"
    except ValueError:
        text = text.strip()
        return "bases" if _BASES.fullmatch(text) else "value" if is_string(text) else "word"


def is_string(text: str) -> bool:
    """Whether it could be one shot's digits, however they are wrapped."""
    return bool(_STRING.fullmatch(text))


@dataclass(frozen=True, eq=False)
class RawTable:
    names: Sequence[str]
    """Blank where a column has none."""
    columns: Sequence[Array]
    """Numbers, or UTF-8 bytes where the spelling may matter."""
    lines: Array
    """(rows,) each row's number in its file."""
    remarks: Sequence[tuple[int, str]] = field(default_factory=list)
    """Titles and comments, with their row numbers."""
    grouping: str = ","
    """The marks that may group thousands as well as start decimals."""

    def title(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def error(self, row: int, column: int, cause: str) -> ReadError:
        return ReadError(f"In row {self.lines[row]}, {self.title(column)}: {cause}")

    def sample(self, column: int) -> list[str]:
        """Some cells of a column of text, from all over it; none for a column of numbers."""
        cells = self.columns[column]
        chosen = cells[:: len(cells) // 200 + 1] if cells.dtype.kind == "S" else cells[:0]
        return [cell.decode(errors="replace").strip() for cell in chosen]

    def mostly(self, column: int, kind: str) -> bool:
        """Whether most cells of a column of text are of this `sort`."""
        kinds: list[str] = [found for found in map(sort, self.sample(column)) if found != "empty"]
        return 2 * kinds.count(kind) > len(kinds)

    def numbers(self, column: int, unit: str = "", whole: bool = False) -> Array:
        """A column as numbers, each perhaps followed by `unit`. `whole` ones have no decimals."""
        cells = self.columns[column]
        if cells.dtype.kind != "S":
            return cells
        starts = np.flatnonzero(np.r_[True, cells[1:] != cells[:-1]])
        distinct, first, index = np.unique(cells[starts], return_index=True, return_inverse=True)
        texts = [cell.decode(errors="replace").strip().removesuffix(unit) for cell in distinct]
        rows = starts[first]
        doubtful = [i for i, t in enumerate(texts) if _DOUBTFUL.fullmatch(t)]
        # A mark groups thousands only where the file uses it so, and other numbers have none.
        others = [text for text in texts if not _DOUBTFUL.fullmatch(text)]
        marks = {texts[i][-4] for i in doubtful}
        fractions = any(map(_FRACTION.fullmatch, others))
        if whole and others and marks <= set(self.grouping) and not fractions:
            for i in doubtful:
                texts[i] = re.sub("[.,]", "", texts[i])
        elif any(re.fullmatch(r"[1-9]\d\d", text) for text in texts) or (whole and not others):
            for i in (i for i in doubtful if texts[i][-4] in self.grouping):
                cause = f"{texts[i]} may be thousands or a decimal. Save numbers without grouping."
                raise self.error(rows[i], column, cause)
        values = np.empty(len(texts))
        for i in np.argsort(rows):
            try:
                values[i] = number(texts[i])
            except ValueError:
                raise self.error(rows[i], column, f"{texts[i][:40]!r} is not a number.") from None
        return np.repeat(compact(values)[index], np.diff(np.r_[starts, len(cells)]))

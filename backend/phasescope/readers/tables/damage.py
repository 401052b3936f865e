"""Damage that leaves a table readable: a last row that is cut short, and digits that were lost."""

import re

import numpy as np

from phasescope.arrays import Array
from phasescope.readers.log import Log
from phasescope.readers.tables.cells import RawTable

_KEPT_DIGITS = 15
"""Of a number in a spreadsheet."""
_NEAR = 5
"""The digits before the cut that show how common ones are there."""
_MANY_ONES = 10
"""So many ones before a cut, and none after it, are no chance."""


def check_last_string(table: RawTable, column: int) -> None:
    """A file that ends within a bit string seems to have lost leading zeros in that row alone."""
    cells = table.columns[column]
    sizes = np.strings.str_len(cells)
    last_is_short = sizes[0] > sizes[-1] and np.all(sizes[:-1] == sizes[0])
    if last_is_short and re.fullmatch(rb"[01]+", cells[0] + cells[-1]):
        cause = f"the bit string has {sizes[-1]} digits, but others have {sizes[0]}."
        raise table.error(len(cells) - 1, column, f"{cause} Is the file cut short?")


def check_last_cell(table: RawTable, channels: dict[str, Array], log: Log) -> None:
    """A file that ends after a separator seems to lack one site of its last shot, and no other."""
    last = list(channels.values())[-1]
    if len(last) > 2 and np.isnan(last[-1, -1]) and np.count_nonzero(np.isnan(last)) == 1:
        question = (
            f"Row {table.lines[-1]} ends without its last site. Was the file cut short there?"
        )
        log.ask("empty_sites", ["drop", "missing"], question)


def check_last_theta(table: RawTable, theta: dict[int, Array]) -> None:
    """A file that ends within a value of θ seems to have one more point, with one shot."""
    column = len(table.columns) - 1
    if column not in theta or len(table.lines) < 3:
        return
    before, last = theta[column][-2:].tolist()
    if before != last and str(before).startswith(str(last).removesuffix(".0")):
        values, times = np.unique(theta[column], return_counts=True)
        if values[times == 1].tolist() == [last]:
            cause = f"{last:g} follows {before:g}, and is in no other row. Is the file cut short?"
            raise table.error(len(table.lines) - 1, column, cause)


def check_digits_kept(table: RawTable, column: int) -> None:
    """A spreadsheet that takes a bit string for a number ends it in zeros."""
    cells = table.columns[column][:2000].tolist()
    numbers = {row: cell.lstrip(b"0") for row, cell in enumerate(cells) if cell.isdigit()}
    long = {row: number for row, number in numbers.items() if len(number) > _KEPT_DIGITS}
    lost = [number[_KEPT_DIGITS:] for number in long.values()]
    before = [
        number[_KEPT_DIGITS - _NEAR : _KEPT_DIGITS][-len(end) :]
        for number, end in zip(long.values(), lost, strict=True)
    ]
    if b"".join(before).count(b"1") >= _MANY_ONES and not b"".join(lost).strip(b"0"):
        raise table.error(
            min(long),
            column,
            f"every digit after the first {_KEPT_DIGITS} is 0, as when a spreadsheet takes bit "
            "strings for numbers. Save them as text. If those sites are empty, write the strings "
            "as |0101>.",
        )

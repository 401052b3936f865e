"""Delimited text, and lines such as `h = 0.5` in a file named for settings."""

from collections.abc import Sequence

from phasescope.readers import named_for
from phasescope.readers.files import File
from phasescope.readers.formats.tabular import table_items
from phasescope.readers.log import Log
from phasescope.readers.tables.text import read_table
from phasescope.readers.theta.sidecars import Item, Settings, assignments

_OTHER = {".png", ".jpg", ".jpeg", ".pdf", ".svg", ".py", ".ipynb", ".md", ".html", ".zip", ".log"}


def claims(file: File) -> bool:
    return file.suffix not in _OTHER


def read(file: File, log: Log) -> Sequence[Item]:
    if log.files and named_for.settings(file.stem) and (numbers := assignments(file.path)):
        return [Settings.stated(numbers)]
    return table_items(read_table(file.path, log.advance), file.stem, log)

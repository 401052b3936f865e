"""Sidecar files, which hold θ for the shots in other files."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, Self

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import named_for
from phasescope.readers.errors import ReadError
from phasescope.readers.files import stem
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables import columns, text
from phasescope.readers.tables.cells import RawTable
from phasescope.readers.theta.labels import labels, path_labels
from phasescope.readers.theta.typed import in_equal_blocks

_COUPLINGS = re.compile(r"couplings$", re.I)


@dataclass(frozen=True, eq=False)
class Settings:
    """A side table: θ for other files, or for blocks of their shots."""

    theta: dict[str, Array]
    units: dict[str, str]
    files: list[str] | None = None
    """The file of each row, if a column names them."""
    beside: bool = False
    """Whether only its name says that it holds settings, and for which files."""
    source: str = ""

    @classmethod
    def stated(cls, numbers: Mapping[str, Any]) -> Self:
        """From numbers, and from lists of numbers."""
        return cls({k: np.array(v, float, ndmin=1) for k, v in numbers.items()}, {}, beside=True)


Item = Record | Settings
"""What a file holds."""


def side_table(table: RawTable, log: Log, name: str) -> Settings | None:
    """The table as settings, if a column names or numbers files, or if its name says that it is."""
    headers = {header.casefold() for header in table.names}
    numbering = not re.search(r"\d", name) and _numbered(log.files) & headers
    by_name = bool(log.files and (named_for.settings(name) or numbering))
    for column in range(min(len(table.columns), 50)):
        sample = table.sample(column)
        if sample and 2 * sum(cell.casefold() in log.files for cell in sample) >= len(sample):
            files = [cell.decode(errors="replace") for cell in table.columns[column]]
            break
    else:
        # A wide table of real numbers may be shots, unless its name or its header says otherwise.
        headed = all(table.names[1:]) and not re.search(r"\d", name)
        wide = len(table.columns) > 6 and not (headed or _COUPLINGS.search(name))
        if not by_name or wide or _holds_bits(table):
            return None
        column, files = -1, None
        if table.names == [""] and not re.search(r"theta|param|label|value", name, re.I):
            table = replace(table, names=[name])
    others = (c for c in range(len(table.columns)) if c != column)
    return Settings(*columns.named(table, *columns.numeric(table, others, log)), files)


@lru_cache(maxsize=1)
def _numbered(files: frozenset[str]) -> set[str]:
    """The word of names such as `run_3`."""
    return {re.sub(r"[\W\d_]", "", name) for name in files if re.search(r"\d", name)} - {""}


def _holds_bits(table: RawTable) -> bool:
    samples = [table.sample(column) for column in range(len(table.columns))]
    if any(re.fullmatch(r"0[01]+|[01]{7,}", cell) for sample in samples for cell in sample):
        return True
    return len(table.lines) > 9 and sum(set(sample) <= {"0", "1", "-1"} for sample in samples) > 2


def assignments(path: Path) -> dict[str, float]:
    """The numbers of a short file whose lines mostly read `h = 0.5` or `h: 0.5`."""
    with text.open_text(path) as file:
        lines = [line for line in file.read(2**14).splitlines() if line.strip()]
    stated = [line for line in lines if re.match(r"\s*\w+ *[=:]", line)]
    found = labels("\n".join(stated), loose=False) if 2 * len(stated) > len(lines) else []
    return {label.name: label.value for label in found if not named_for.tally(label.name)}


def spellings(source: str) -> list[str]:
    """Ways to refer to a file: its path or name, with or without extension, or its folder."""
    path = PurePosixPath(source.casefold())
    tails = ["/".join(path.parts[start:]) for start in range(len(path.parts))]
    bare = [tail.removesuffix(path.suffix) for tail in tails]
    return [*tails, *bare, *path.parts[-2::-1]]


def with_settings(records: Sequence[Record], tables: Sequence[Settings], log: Log) -> list[Record]:
    """A table goes with the files that its name ties it to or, failing that, with all."""
    records, paths = list(records), [stem(record.source) for record in records]
    for table in tables if records else ():
        own = [index for index, tied in enumerate(map(_scope(table).match, paths)) if tied]
        if table.beside and not own:
            log.skip(table.source, "It holds no shots, and its name ties it to none.")
            continue
        own = own if own and table.files is None else [*range(len(records))]
        for index, record in zip(own, _applied([records[i] for i in own], table, log), strict=True):
            records[index] = record
    return records


def _scope(table: Settings) -> re.Pattern[str]:
    """`run_3.json` and `run_3_params.csv` go with `run_3.txt`, `params.csv` with its folder."""
    path = PurePosixPath(stem(table.source))
    if named_for.settings(path.name) or not table.beside:
        prefix = re.match(r"(.*\d)[_ -]", path.name)
        path = path.parent / (prefix[1] if prefix else "")
    return re.compile(rf"{re.escape(str(path))}(?![^\W_]|\.\d)" if path.parts else "")


def _applied(records: list[Record], table: Settings, log: Log) -> list[Record]:
    """Rows are matched by the file that they name, by a number in its name, or in order."""
    path = stem(table.source)
    if len(records) == 1 and _COUPLINGS.search(path) and re.search(r"\d", path):
        couplings = np.column_stack(list(table.theta.values())).reshape(-1, 1)
        table = replace(table, theta={f"coupling_{n}": v for n, v in enumerate(couplings, 1)})
    if table.beside or (table.files is None and all(v.size == 1 for v in table.theta.values())):
        single = replace(table, theta={k: v for k, v in table.theta.items() if v.size == 1})
        records = [_with_row(record, single, 0, None) for record in records]
        # Among stated settings, a list is θ only if it has a value for each file.
        each = {k: v for k, v in table.theta.items() if v.size == len(records) > 1}
        if not each:
            return records
        table = replace(table, theta=each)
    found = path_labels([record.source for record in records])
    numbered = [{label.name.casefold(): label.value for label in named} for named in found]
    key = next((k for k in table.theta if all(k.casefold() in n for n in numbered)), None)
    wanted: Sequence[Sequence[object]]
    if table.files is not None:
        keys: Sequence[object] = [name.casefold().replace("\\", "/") for name in table.files]
        wanted = [spellings(record.source) for record in records]
    elif key is not None:
        keys, wanted = table.theta[key].tolist(), [[n[key.casefold()]] for n in numbered]
    elif (
        log.options.theta is not None
        or any(record.theta for record in records)
        or (len(records) > 1 and any(x.kind != "counter" for named in found for x in named))
    ):
        log.skip(table.source, "No column of it names the files, which have θ already.")
        return records
    else:
        shared = in_equal_blocks(records, table.theta)
        return [replace(record, units={**record.units, **table.units}) for record in shared]
    rows = {name: row for row, name in enumerate(keys)}
    times = Counter(keys)
    matched = []
    for index, record in enumerate(records):
        own = next((name for name in wanted[index] if name in rows), None)
        if times[own] != 1:
            raise ReadError(f"{table.source}: It has {times[own]} rows for {record.source}.")
        matched.append(_with_row(record, table, rows[own], key))
    return matched


def _with_row(record: Record, table: Settings, row: int, key: str | None) -> Record:
    values = {name: float(column[row]) for name, column in table.theta.items() if name != key}
    units = {**record.units, **table.units}
    return replace(record, metadata={**record.metadata, **values}, units=units)

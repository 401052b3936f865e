"""Columns of a table that are no sites: finding them by name, parameters, counters and counts."""

import re
from collections.abc import Iterable

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import named_for
from phasescope.readers.log import Log
from phasescope.readers.numbers import SAMPLE, count_points, exact, in_blocks
from phasescope.readers.records import Record
from phasescope.readers.tables.cells import Numbers, RawTable
from phasescope.readers.theta.labels import NUMBER, split_unit


def listed(table: RawTable, option: str, log: Log) -> list[int]:
    """The columns that an option lists."""
    found = {item: find(table, [item]) for item in getattr(log.options, option) or ()}
    log.apply(option, *(item for item, columns in found.items() if columns))
    return [column for columns in found.values() for column in columns]


def find(table: RawTable, wanted: Iterable[str]) -> list[int]:
    """The columns with these names, in any case, or else with these numbers from 1."""
    index = {str(column + 1): column for column in range(len(table.names))}
    for spell in (str.casefold, str):
        index |= {spell(split_unit(name)[0]): c for c, name in enumerate(table.names) if name}
    found = (index.get(n, index.get(n.casefold())) for n, _ in map(split_unit, wanted))
    return [column for column in found if column is not None]


def numeric(table: RawTable, columns: Iterable[int], log: Log) -> tuple[Numbers, dict[int, str]]:
    """The columns that hold numbers, and the units that their cells end with."""
    numbers: Numbers = {}
    units = {}
    for column in columns:
        if table.mostly(column, "word"):
            quantity = re.fullmatch(rf"{NUMBER}\s*([^\W\d]{{1,4}}|%|°C?)", table.sample(column)[0])
            if not quantity:
                log.skip(table.title(column), "It holds text.")
                continue
            units[column] = quantity[1]
        name, inner = table.names[column], numbers and column < len(table.names) - 1
        counts = named_for.counts(name)
        unit = units.get(column, "")
        values = counts_in(table, column) if counts else table.numbers(column, unit)
        # An empty column matters if it is a site that was never measured, or should hold values.
        site = re.search(r"\d", name) or (inner and not any(table.names))
        needed = site or counts or named_for.quantity(name)
        if needed or values[0] == values[0] or not np.isnan(values).all():
            numbers[column] = values
        elif name:
            log.skip(name, "It is empty.")
    return numbers, units


def counts_in(table: RawTable, column: int) -> Array:
    """Unlike a count, a weight of 1.959 is no 1,959."""
    weight = table.names[column].lower().startswith("weight")
    return table.numbers(column, whole=not weight).astype(float)


def named(
    table: RawTable, numbers: Numbers, units: dict[int, str]
) -> tuple[dict[str, Array], dict[str, str]]:
    theta, named_units = {}, {}
    for order, (column, values) in enumerate(numbers.items(), 1):
        name, unit = split_unit(table.names[column])
        name = name or ("theta" if len(numbers) == 1 else f"theta{order}")
        name = table.names[column] if name in theta else name
        theta[name], named_units[name] = exact(values), units.get(column, unit)
    return theta, named_units


def is_counter(table: RawTable, column: int, numbers: Numbers) -> bool:
    """Whether it goes up by one in every row, starting anew only where another column changes."""
    steps = np.diff(numbers[column].astype(float)) != 1
    if named_for.swept(table.names[column]) or len(steps) < 3 or steps.mean() > 0.25:
        return False
    for other in (values for index, values in numbers.items() if index != column):
        changes = other[1:] != other[:-1]
        steps &= ~changes if changes.mean() <= 0.25 else True
    return not steps.any()


def unnamed_counts(
    table: RawTable, numbers: Numbers, record: Record, strings: bool, log: Log
) -> list[int]:
    """A column not named for it is the count if no shot repeats and its values are no blocks."""
    totals = [column for column in numbers if named_for.total(table.names[column])]
    for column in dict.fromkeys([*totals, *list(numbers)[-1:], *list(numbers)[:1]]):
        name, values = table.names[column], numbers[column].astype(float)
        suggestive = column in totals or re.fullmatch(r"|n|p|freq.*|prob.*", name, re.I)
        if not (strings or suggestive) or not np.all(values >= 0):
            continue
        if np.any(values % 1):
            others = [v for c, v in numbers.items() if c != column]
            points = count_points(others)
            grouped = np.all(table.numbers(column, whole=True) % 1 == 0)
            if not grouped and (not suggestive or abs(values.sum() / points - 1) > 0.02):
                continue
        rest = [v[:SAMPLE, None] for c, v in numbers.items() if c != column]
        rest += [a[:SAMPLE, :200] for a in (record.matrix, record.bases) if a is not None]
        keys = np.nan_to_num(np.hstack(rest, dtype=np.float32), nan=-9)
        _, times = np.unique(values, return_counts=True)
        blocks = times.min() >= 5 and np.mean(values == 1) < 0.8
        scanned = column not in totals and np.mean(values == 1) < 0.6
        blocks &= scanned or in_blocks(values)
        if not blocks and len({key.tobytes() for key in keys}) == len(keys):
            reason = "No shot is repeated, and this column is unlike a parameter."
            log.choose("counts", name or str(column + 1), ["none"], reason)
            return [column]
        if not blocks and strings and suggestive and np.all(values % 1 == 0) and values.min() > 0:
            question = f"Does {table.title(column)} count each row's shots? Some rows repeat."
            log.ask("counts", [name or str(column + 1), "none"], question)
    return []

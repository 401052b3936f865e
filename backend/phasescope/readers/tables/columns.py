"""A table as a record: what each of its columns is."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.readers import limits
from phasescope.readers.errors import NotShots, Question
from phasescope.readers.log import Log
from phasescope.readers.numbers import exact, runs
from phasescope.readers.records import Record
from phasescope.readers.tables import sites, strings
from phasescope.readers.tables.cells import Table, sort
from phasescope.readers.tables.strings import basis_indices
from phasescope.readers.theta.labels import NUMBER, labels, split_unit
from phasescope.readers.vocabulary import (
    ANGLE_NAME,
    BASES_NAME,
    BOOKKEEPING_NAME,
    COUNT_NAME,
    PARAMETER_NAME,
    SIZE_NAME,
    TIME_NAME,
    TOTAL_NAME,
    may_be_parameter,
)

_SAMPLE = 20_000


def from_table(table: Table, log: Log) -> Record:
    options = log.options
    table = _upright(table, log)
    if options.layout == "list":
        log.apply("layout")
    ignored, asked = _listed(table, "ignore", log), _listed(table, "parameters", log)
    counted = find_columns(table, log.apply("counts") and [str(options.counts)])
    if options.counts not in (None, "none") and not counted:
        raise Question(f"There is no column {options.counts!r}.", "counts", table.names[:9])
    free = [c for c in range(len(table.columns)) if c not in {*ignored, *asked, *counted}]
    named = [
        c for c in free if BASES_NAME.fullmatch(table.names[c]) and _mostly(table.sample(c), "word")
    ]
    lettered = [c for c in free if c in named or _mostly(table.sample(c), "bases")]
    free = [c for c in free if c not in lettered]
    parts = [strings.bases(table.columns[c], _blame(table, c)) for c in lettered]
    bases = np.concatenate(parts, axis=1) if parts else None
    metadata, blocks = _remarked(table)
    spelled_out = sites.string_columns(table, free, log)
    free = [c for c in free if c not in spelled_out and not _is_bookkeeping(table, c)]
    numbers, units = numeric_columns(table, free, log)
    if options.counts is None:
        counted = [c for c in numbers if COUNT_NAME.fullmatch(split_unit(table.names[c])[0])][:1]
    numbers = {c: values for c, values in numbers.items() if c not in counted}
    if spelled_out:
        stated = [int(v) for name, v in metadata.items() if SIZE_NAME.fullmatch(name)]
        width = next(iter(stated), None) if bases is None or bases.shape[1] == 1 else bases.shape[1]
        record = _string_columns(table, spelled_out, width, log)
        # Bases in columns of their own start with site 0, whichever way the strings are written.
        backwards = len(parts) > 1 and (options.bit_order or record.bit_order) == "right"
        record = replace(record, bases=bases[:, ::-1] if backwards and bases is not None else bases)
    elif numbers:
        record = _site_columns(table, numbers, bases, log)
    elif bases is not None:
        return Record({}, bases=bases)
    else:
        raise NotShots("It has no columns of sites and none of bit strings.")
    if record.bases is not None and record.bases.shape[1] == 1:
        record = replace(record, bases=np.broadcast_to(record.bases, record.matrix.shape))
    if record.bases is not None and record.bases.shape != record.matrix.shape:
        raise PhasescopeError(f"It has {record.bases.shape[1]} bases for {record.sites} sites.")
    for column in [c for c in numbers if _is_counter(table, c, numbers)]:
        log.skip(table.title(column), "It numbers the shots.")
        del numbers[column]
    if options.counts is None and not counted:
        counted = _count_column(table, numbers, record, bool(spelled_out), log)
    numbers = {c: v for c, v in numbers.items() if c not in counted and options.parameters is None}
    given, given_units = numeric_columns(table, asked, log)
    theta, named_units = named_columns(table, numbers | given, units | given_units)
    if not any(table.names) and (numbers or asked):
        spelled = ",".join(str(column + 1) for column in numbers)
        log.choose("parameters", spelled, ["none"], "These columns are unlike the sites.")
    counts = (
        table.numbers(counted[0], whole=not _is_weight(table, counted[0])).astype(float)
        if counted
        else None
    )
    return replace(
        record,
        theta=blocks | theta,
        counts=counts,
        metadata=metadata,
        units=named_units,
        lines=table.lines,
    )


def _listed(table: Table, option: str, log: Log) -> list[int]:
    """The columns that an option lists."""
    found = {item: find_columns(table, [item]) for item in getattr(log.options, option) or ()}
    log.apply(option, *(item for item, columns in found.items() if columns))
    return [column for columns in found.values() for column in columns]


def _string_columns(table: Table, columns: Sequence[int], width: int | None, log: Log) -> Record:
    channels = {}
    for column in columns:
        strings.check_uncut(table.columns[column], _blame(table, column))
        record = strings.outcomes(table.columns[column], log, _blame(table, column), width)
        channels[table.names[column] if len(columns) > 1 else "snapshots"] = record.matrix
    if len({values.shape for values in channels.values()}) > 1:
        raise PhasescopeError(f"The bit strings of {' and '.join(channels)} differ in length.")
    return replace(record, channels=channels)


def _blame(table: Table, column: int) -> strings.Blame:
    return lambda row, cause: table.error(row, column, cause)


def _mostly(sample: Sequence[str], kind: str) -> bool:
    kinds: list[str] = [found for found in map(sort, sample) if found != "empty"]
    return 2 * kinds.count(kind) > len(kinds)


def find_columns(table: Table, wanted: Iterable[str] | None) -> list[int]:
    """The columns with these names, in any case, or else with these numbers from 1."""
    if not wanted:
        return []
    index = {str(column + 1): column for column in range(len(table.names))}
    for spell in (str.casefold, str):
        index |= {spell(split_unit(name)[0]): c for c, name in enumerate(table.names) if name}
    found = (index.get(n, index.get(n.casefold())) for n, _ in map(split_unit, wanted))
    return [column for column in found if column is not None]


def _is_bookkeeping(table: Table, column: int) -> bool:
    name = table.names[column]
    return bool(BOOKKEEPING_NAME.fullmatch(name)) and (bool(name) or any(table.names))


def numeric_columns(
    table: Table, columns: Iterable[int], log: Log
) -> tuple[dict[int, Array], dict[int, str]]:
    """The columns that hold numbers, and the units that their cells end with."""
    numbers: dict[int, Array] = {}
    units = {}
    for column in columns:
        sample = table.sample(column)
        if _mostly(sample, "word"):
            quantity = re.fullmatch(rf"{NUMBER}\s*([^\W\d]{{1,4}}|%|°C?)", sample[0])
            if not quantity:
                log.skip(table.title(column), "It holds text.")
                continue
            units[column] = quantity[1]
        values = table.numbers(
            column,
            units.get(column, ""),
            _is_count(table, column) and not _is_weight(table, column),
        )
        name, inner = table.names[column], numbers and column < len(table.names) - 1
        # An empty column counts if it is a site that was never measured, or should hold counts.
        needed = (
            re.search(r"\d", name) or _is_count(table, column) or (inner and not any(table.names))
        )
        if needed or values[0] == values[0] or not np.isnan(values).all():
            numbers[column] = values
        elif name:
            log.skip(name, "It is empty.")
    return numbers, units


def _is_count(table: Table, column: int) -> bool:
    return bool(COUNT_NAME.fullmatch(table.names[column]))


def _is_weight(table: Table, column: int) -> bool:
    """Unlike a count, a weight of 1.959 is no 1,959."""
    return table.names[column].lower().startswith("weight")


def named_columns(
    table: Table, numbers: dict[int, Array], units: dict[int, str]
) -> tuple[dict[str, Array], dict[str, str]]:
    theta, named_units = {}, {}
    for order, (column, values) in enumerate(numbers.items(), 1):
        name, unit = split_unit(table.names[column])
        name = name or ("theta" if len(numbers) == 1 else f"theta{order}")
        name = table.names[column] if name in theta else name
        theta[name], named_units[name] = exact(values), units.get(column, unit)
    return theta, named_units


def _remarked(table: Table) -> tuple[dict[str, float], dict[str, Array]]:
    """`NAME = VALUE` in titles and comments: once for the whole table, or above each block."""
    found: dict[str, list[tuple[int, float]]] = {}
    for line, text in table.remarks:
        for label in labels(text[:1000], loose=False):
            if may_be_parameter(label.name):
                found.setdefault(label.name, []).append((line, label.value))
    metadata, blocks = {}, {}
    for name, remarks in found.items():
        lines, values = np.array(remarks).T
        if np.ptp(values) == 0:
            metadata[name] = float(values[0])
        else:
            blocks[name] = np.r_[np.nan, values][np.searchsorted(lines, table.lines)]
    return metadata, blocks


def _upright(table: Table, log: Log) -> Table:
    """With one shot in each row."""
    rows, width = len(table.lines), len(table.columns)
    by_shot = re.match(r"(shot|sample|snapshot|rep)\D*\d+$", table.names[-1], re.I)
    unnamed = by_shot or not table.names[-1] or table.names[-1].isdigit()
    question = f"Are its {rows:,} rows sites, and its {width:,} columns shots?"
    if unnamed and width >= 100 and width > 4 * rows and not by_shot:
        log.ask("transpose", ["false", "true"], question)
    turn = log.apply("transpose")
    if unnamed and (by_shot or width > max(rows, 8)):
        reason = f"It has {rows:,} rows and {width:,} columns."
        turn = (
            log.choose("transpose", str(bool(by_shot)).lower(), ["false", "true"], reason) == "true"
        )
    if not turn:
        return table
    labelled = _mostly(table.sample(0), "word")
    names = (
        [cell.decode(errors="replace") for cell in table.columns[0]] if labelled else [""] * rows
    )
    labelled |= rows > 2 and bool(np.all(np.diff(table.numbers(0)) == 1)) if not labelled else False
    block = np.stack([table.numbers(column) for column in range(labelled, width)], axis=1)
    return Table(names, list(block), np.arange(labelled, width) + 1, table.remarks)


def _site_columns(table: Table, numbers: dict[int, Array], bases: Array | None, log: Log) -> Record:
    """Take the sites out of `numbers`."""
    if any(table.names[column].casefold() in ("site", "qubit", "atom") for column in numbers):
        raise PhasescopeError("It has a row for each site. Pivot it so that each row is one shot.")
    families, shape = sites.families(table, numbers), None
    groups = {word: list(family.values()) for word, family in families.items()}
    if families:
        spans = [len(set(axis)) for axis in zip(*next(iter(families.values())), strict=False)]
        shape = tuple(spans) if math.prod(spans) == len(next(iter(groups.values()))) else None
    if asked := log.listed("channels", groups):
        for word in groups.keys() - {*asked, *filter(BASES_NAME.fullmatch, groups)}:
            for column in groups.pop(word):
                del numbers[column]
    groups = groups or {"": sites.run_of_sites(table, numbers, log)}
    channels = {}
    for word, columns in groups.items():
        limits.check(len(columns), limits.SITES, "sites")
        block = np.stack([numbers.pop(column) for column in columns]).T
        if BASES_NAME.fullmatch(word) and len(groups) > 1:
            bases = basis_indices(block, "recipes" if word[0] == "r" else word, log)
        else:
            channels[word or "snapshots"] = block
    if len(channels) == 1 and not any(map(ANGLE_NAME.fullmatch, channels)):
        channels = {"snapshots": channels.popitem()[1]}
    _check_last_cell(table, channels, log)
    return Record(channels, bases=bases, shape=shape)


def _check_last_cell(table: Table, channels: dict[str, Array], log: Log) -> None:
    """A file that ends after a separator seems to lack one site of its last shot, and no other."""
    last = list(channels.values())[-1]
    if len(last) > 2 and np.isnan(last[-1, -1]) and np.count_nonzero(np.isnan(last)) == 1:
        question = (
            f"Row {table.lines[-1]} ends without its last site. Was the file cut short there?"
        )
        log.ask("empty_sites", ["drop", "missing"], question)


def _is_counter(table: Table, column: int, numbers: dict[int, Array]) -> bool:
    """Whether it goes up by one in every row, starting anew only where another column changes."""
    steps = np.diff(numbers[column].astype(float)) != 1
    name = table.names[column]
    symbol = PARAMETER_NAME.fullmatch(name) and not TIME_NAME.fullmatch(name)
    if symbol or len(steps) < 3 or steps.mean() > 0.25:
        return False
    for other in (values for index, values in numbers.items() if index != column):
        changes = other[1:] != other[:-1]
        steps &= ~changes if changes.mean() <= 0.25 else True
    return not steps.any()


def _count_column(
    table: Table, numbers: dict[int, Array], record: Record, strings: bool, log: Log
) -> list[int]:
    """A column not named for it is the count if no shot repeats and its values are no blocks."""
    totals = [column for column in numbers if TOTAL_NAME.fullmatch(table.names[column])]
    for column in dict.fromkeys([*totals, *list(numbers)[-1:], *list(numbers)[:1]]):
        name, values = table.names[column], numbers[column].astype(float)
        suggestive = re.fullmatch(rf"|n|p|freq.*|prob.*|{TOTAL_NAME.pattern}", name, re.I)
        if not (strings or suggestive) or not np.all(values >= 0):
            continue
        if np.any(values % 1):
            others = [v for c, v in numbers.items() if c != column]
            points = len(np.unique(np.column_stack(others), axis=0)) if others else 1
            grouped = np.all(table.numbers(column, whole=True) % 1 == 0)
            if not grouped and (not suggestive or abs(values.sum() / points - 1) > 0.02):
                continue
        rest = [v[:_SAMPLE, None] for c, v in numbers.items() if c != column]
        rest += [a[:_SAMPLE, :200] for a in (record.matrix, record.bases) if a is not None]
        keys = np.nan_to_num(np.hstack(rest, dtype=np.float32), nan=-9)
        _, times = np.unique(values, return_counts=True)
        blocks = times.min() >= 5 and np.mean(values == 1) < 0.8
        blocks &= column not in totals or 4 * runs(values) <= len(values)
        if not blocks and len({key.tobytes() for key in keys}) == len(keys):
            reason = "No shot is repeated, and this column is unlike a parameter."
            log.choose("counts", name or str(column + 1), ["none"], reason)
            return [column]
        if not blocks and strings and suggestive and np.all(values % 1 == 0) and values.min() > 0:
            question = f"Does {table.title(column)} count each row's shots? Some rows repeat."
            log.ask("counts", [name or str(column + 1), "none"], question)
    return []

"""A table as a record: which of its columns are sites, bases, counts and θ."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.readers import limits
from phasescope.readers.errors import NotShots, Question
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables import damage, sites, strings
from phasescope.readers.tables.cells import RawTable
from phasescope.readers.tables.columns import (
    count_column,
    counts_in,
    find_columns,
    is_counter,
    listed_columns,
    mostly,
    named_columns,
    numeric_columns,
)
from phasescope.readers.tables.strings import basis_indices
from phasescope.readers.theta.labels import labels, split_unit
from phasescope.readers.vocabulary import (
    ANGLE_NAME,
    BASES_NAME,
    BOOKKEEPING_NAME,
    COUNT_NAME,
    SIZE_NAME,
    may_be_parameter,
)


def from_table(table: RawTable, log: Log) -> Record:
    options = log.options
    table = _upright(table, log)
    log.apply("counts")
    if options.layout == "list":
        log.apply("layout")
    ignored, asked = listed_columns(table, "ignore", log), listed_columns(table, "parameters", log)
    counted = find_columns(table, [options.counts] if options.counts else [])
    if options.counts not in (None, "none") and not counted:
        raise Question(f"There is no column {options.counts!r}.", "counts", table.names[:9])
    free = [c for c in range(len(table.columns)) if c not in {*ignored, *asked, *counted}]
    lettered = [c for c in free if _holds_bases(table, c)]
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
    for column in [c for c in numbers if is_counter(table, c, numbers)]:
        log.skip(table.title(column), "It numbers the shots.")
        del numbers[column]
    if options.counts is None and not counted:
        counted = count_column(table, numbers, record, bool(spelled_out), log)
    numbers = {c: v for c, v in numbers.items() if c not in counted and options.parameters is None}
    given, given_units = numeric_columns(table, asked, log)
    damage.check_last_theta(table, numbers | given)
    theta, named_units = named_columns(table, numbers | given, units | given_units)
    if not any(table.names) and (numbers or asked):
        spelled = ",".join(str(column + 1) for column in numbers)
        log.choose("parameters", spelled, ["none"], "These columns are unlike the sites.")
    return replace(
        record,
        theta=blocks | theta,
        counts=counts_in(table, counted[0]) if counted else None,
        metadata=metadata,
        units=named_units,
        lines=table.lines,
    )


def _holds_bases(table: RawTable, column: int) -> bool:
    sample = table.sample(column)
    named = BASES_NAME.fullmatch(table.names[column]) and mostly(sample, "word")
    return bool(named) or mostly(sample, "bases")


def _string_columns(table: RawTable, columns: Sequence[int], width: int | None, log: Log) -> Record:
    channels = {}
    for column in columns:
        damage.check_last_string(table, column)
        damage.check_digits_kept(table, column)
        record = strings.outcomes(table.columns[column], log, _blame(table, column), width)
        channels[table.names[column] if len(columns) > 1 else "snapshots"] = record.matrix
    if len({values.shape for values in channels.values()}) > 1:
        raise PhasescopeError(f"The bit strings of {' and '.join(channels)} differ in length.")
    return replace(record, channels=channels)


def _blame(table: RawTable, column: int) -> strings.Blame:
    return lambda row, cause: table.error(row, column, cause)


def _is_bookkeeping(table: RawTable, column: int) -> bool:
    name = table.names[column]
    if name in ("energy", "chain_break_fraction") and "num_occurrences" in table.names:
        return True  # dimod's frame, which may be sorted by them.
    return bool(BOOKKEEPING_NAME.fullmatch(name)) and (bool(name) or any(table.names))


def _remarked(table: RawTable) -> tuple[dict[str, float], dict[str, Array]]:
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


def _upright(table: RawTable, log: Log) -> RawTable:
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
    labelled = mostly(table.sample(0), "word")
    names = (
        [cell.decode(errors="replace") for cell in table.columns[0]] if labelled else [""] * rows
    )
    labelled = labelled or (rows > 2 and bool(np.all(np.diff(table.numbers(0)) == 1)))
    block = np.stack([table.numbers(column) for column in range(labelled, width)], axis=1)
    return RawTable(names, list(block), np.arange(labelled, width) + 1, table.remarks)


def _site_columns(
    table: RawTable, numbers: dict[int, Array], bases: Array | None, log: Log
) -> Record:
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
    damage.check_last_cell(table, channels, log)
    return Record(channels, bases=bases, shape=shape)

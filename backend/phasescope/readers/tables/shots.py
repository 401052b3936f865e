"""A table as a record: which of its columns are sites, bases, counts and θ."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import limits, named_for
from phasescope.readers.errors import NotShots, Question, ReadError
from phasescope.readers.log import Log
from phasescope.readers.numbers import filled_shape
from phasescope.readers.records import Record
from phasescope.readers.tables import columns, damage, sites, strings
from phasescope.readers.tables.cells import Numbers, RawTable
from phasescope.readers.theta.labels import labels, split_unit


def from_table(table: RawTable, log: Log) -> Record:
    options, table = log.options, _upright(table, log)
    if options.layout == "list":
        log.apply("layout")
    ignored, asked = (columns.listed(table, option, log) for option in ("ignore", "parameters"))
    counted = columns.find(table, filter(None, [log.apply("counts")]))
    if options.counts not in (None, "none") and not counted:
        raise Question(f"There is no column {options.counts!r}.", "counts", table.names[:9])
    free = [c for c in range(len(table.columns)) if c not in {*ignored, *asked, *counted}]
    lettered = {
        c: strings.bases(table.columns[c], _blame(table, c)) for c in free if _holds_bases(table, c)
    }
    bases = np.hstack(list(lettered.values())) if lettered else None
    free = [c for c in free if c not in lettered]
    metadata, blocks = _remarked(table)
    spelled = sites.string_columns(table, free, log)
    free = [c for c in free if c not in spelled and not _is_bookkeeping(table, c)]
    numbers, units = columns.numeric(table, free, log)
    if options.counts is None:
        counted = [c for c in numbers if named_for.counts(split_unit(table.names[c])[0])][:1]
    numbers = {c: values for c, values in numbers.items() if c not in counted}
    if spelled:
        stated = next((int(v) for name, v in metadata.items() if named_for.size(name)), None)
        width = stated if bases is None or bases.shape[1] == 1 else bases.shape[1]
        record = _string_columns(table, spelled, width, log)
        # Bases in columns of their own start with site 0, whichever way the strings are written.
        backwards = len(lettered) > 1 and (options.bit_order or record.bit_order) == "right"
        record = replace(record, bases=bases[:, ::-1] if backwards and bases is not None else bases)
    elif numbers:
        record = _site_columns(table, numbers, bases, log)
    elif bases is not None:
        return Record({}, bases=bases)
    else:
        raise NotShots("It has no columns of sites and none of bit strings.")
    if record.bases is not None:
        record = record.with_bases(record.bases)
    for column in [c for c in numbers if columns.is_counter(table, c, numbers)]:
        log.skip(table.title(column), "It numbers the shots.")
        del numbers[column]
    if options.counts is None and not counted:
        counted = columns.unnamed_counts(table, numbers, record, bool(spelled), log)
    numbers = {c: values for c, values in numbers.items() if c not in counted}
    if options.parameters is not None:
        numbers, units = columns.numeric(table, asked, log)
    damage.check_last_theta(table, numbers)
    theta, named_units = columns.named(table, numbers, units)
    if not any(table.names) and numbers:
        chosen = ",".join(str(column + 1) for column in numbers)
        log.choose("parameters", chosen, ["none"], "These columns are unlike the sites.")
    return replace(
        record,
        theta=blocks | theta,
        counts=columns.counts_in(table, counted[0]) if counted else None,
        metadata=metadata,
        units=named_units,
        lines=table.lines,
    )


def _holds_bases(table: RawTable, column: int) -> bool:
    named = named_for.bases(table.names[column]) and table.mostly(column, "word")
    return named or table.mostly(column, "bases")


def _string_columns(table: RawTable, spelled: Sequence[int], width: int | None, log: Log) -> Record:
    channels = {}
    for column in spelled:
        damage.check_last_string(table, column)
        damage.check_digits_kept(table, column)
        record = strings.outcomes(table.columns[column], log, _blame(table, column), width)
        channels[table.names[column] if len(spelled) > 1 else "snapshots"] = record.matrix
    if len({values.shape for values in channels.values()}) > 1:
        raise ReadError(f"The bit strings of {' and '.join(channels)} differ in length.")
    return replace(record, channels=channels)


def _blame(table: RawTable, column: int) -> strings.Blame:
    return lambda row, cause: table.error(row, column, cause)


def _is_bookkeeping(table: RawTable, column: int) -> bool:
    name = table.names[column]
    if name in ("energy", "chain_break_fraction") and "num_occurrences" in table.names:
        return True  # dimod's frame, which may be sorted by them.
    return named_for.bookkeeping(name) and (bool(name) or any(table.names))


def _remarked(table: RawTable) -> tuple[dict[str, float], dict[str, Array]]:
    """`NAME = VALUE` in titles and comments: once for the whole table, or above each block."""
    found: dict[str, list[tuple[int, float]]] = {}
    for line, text in table.remarks:
        for label in labels(text[:1000], loose=False):
            if not named_for.tally(label.name):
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
        default = "true" if by_shot else "false"
        turn = log.choose("transpose", default, ["false", "true"], reason) == "true"
    if not turn:
        return table
    labelled = table.mostly(0, "word")
    names = [cell.decode(errors="replace") for cell in table.columns[0]] if labelled else []
    labelled = labelled or (rows > 2 and bool(np.all(np.diff(table.numbers(0)) == 1)))
    block = np.stack([table.numbers(column) for column in range(labelled, width)], axis=1)
    lines = np.arange(labelled, width) + 1
    return RawTable(names or [""] * rows, list(block), lines, table.remarks)


def _site_columns(table: RawTable, numbers: Numbers, bases: Array | None, log: Log) -> Record:
    """Take the sites out of `numbers`."""
    if any(table.names[column].casefold() in ("site", "qubit", "atom") for column in numbers):
        raise ReadError("It has a row for each site. Pivot it so that each row is one shot.")
    families = sites.families(table, numbers)
    groups = {word: list(family.values()) for word, family in families.items()}
    shape = filled_shape(next(iter(families.values()))) if families else None
    if asked := log.listed("channels", groups):
        for word in groups.keys() - {*asked, *filter(named_for.bases, groups)}:
            for column in groups.pop(word):
                del numbers[column]
    groups = groups or {"": sites.run_of_sites(table, numbers, log)}
    channels = {}
    for word, own in groups.items():
        limits.check(len(own), limits.SITES, "sites")
        block = np.stack([numbers.pop(column) for column in own]).T
        if named_for.bases(word) and len(groups) > 1:
            bases = strings.basis_indices(block, "recipes" if word[0] == "r" else word, log)
        else:
            channels[word or "snapshots"] = block
    if len(channels) == 1 and not any(map(named_for.angles, channels)):
        channels = {"snapshots": channels.popitem()[1]}
    damage.check_last_cell(table, channels, log)
    return Record(channels, bases=bases, shape=shape)

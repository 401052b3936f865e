"""Files that complete others: twin files of bases, and side tables of θ."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from phasescope.data.channel import PAULIS
from phasescope.errors import PhasescopeError
from phasescope.readers.formats import Item
from phasescope.readers.labels import NUMBER, path_labels
from phasescope.readers.records import Log, Record
from phasescope.readers.tables import Settings
from phasescope.readers.theta import in_equal_blocks


def pair(items: Sequence[Item], log: Log) -> list[Record]:
    records = [item for item in items if isinstance(item, Record) and item.channels]
    twins = [item for item in items if isinstance(item, Record) and not item.channels]
    if twins:
        records = [_with_bases(record, twins, len(records) == 1) for record in records]
    elif len(records) > 1:
        records = _with_named_bases(records)
    for table in (item for item in items if isinstance(item, Settings)):
        records = _with_settings(records, table, log)
    return records


def spellings(source: str) -> list[str]:
    """Ways to refer to a file: its path or name, with or without extension, or its folder."""
    path = PurePosixPath(source.casefold())
    tails = ["/".join(path.parts[start:]) for start in range(len(path.parts))]
    bare = [tail.removesuffix(path.suffix) for tail in tails]
    return [*tails, *bare, *path.parts[-2::-1]]


def _with_bases(record: Record, twins: Sequence[Record], alone: bool) -> Record:
    """The twin has the same numbers in its name, and the most words in common."""
    if record.bases is not None:
        return record

    def likeness(twin: Record) -> tuple[bool, bool, int]:
        ours, theirs = (set(re.split(r"[\W_]+", r.source.casefold())) for r in (record, twin))
        numbered = re.findall(NUMBER, twin.source) == re.findall(NUMBER, record.source)
        return numbered, twin.rows == record.rows, len(ours & theirs)

    ranked = sorted(twins, key=likeness, reverse=True)
    twin, tied = ranked[0], len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1])
    if tied or not (likeness(twin)[0] or alone or not re.search(r"\d", twin.source)):
        raise PhasescopeError(f"{record.source}: No one file of bases has a name that matches it.")
    if twin.sites != record.sites or twin.rows not in (1, record.rows):
        raise PhasescopeError(
            f"{twin.source}: It has {twin.rows:,} rows of {twin.sites} bases, but "
            f"{record.source} has {record.rows:,} shots of {record.sites} sites."
        )
    bases = twin.matrix[:, ::-1] if record.reversed else twin.matrix
    return replace(record, bases=np.broadcast_to(bases, record.matrix.shape))


def _with_named_bases(records: list[Record]) -> list[Record]:
    """One file for each string of bases, such as `counts_XXZ.json`, or for X, Y and Z."""
    words = [re.findall(r"(?<![^\W_])[XYZxyz]+(?![^\W_]|=|_-?\d)", r.source) for r in records]
    found = [
        next((word.upper() for word in own[::-1] if len(word) in (1, record.sites)), "")
        for own, record in zip(words, records, strict=True)
    ]
    if not all(found) or len(set(found)) < 2 or any(r.bases is not None for r in records):
        return records
    indices = [np.array([PAULIS.index(letter) for letter in word], np.int8) for word in found]
    return [
        replace(r, bases=np.broadcast_to(index[:: -1 if r.reversed else 1], r.matrix.shape))
        for r, index in zip(records, indices, strict=True)
    ]


def _with_settings(records: list[Record], table: Settings, log: Log) -> list[Record]:
    """Rows are matched by the file that they name, by a number in its name, or in order."""
    found = path_labels([record.source for record in records])
    numbered = [{label.name.casefold(): label.value for label in labels} for labels in found]
    key = next((k for k in table.theta if all(k.casefold() in n for n in numbered)), None)
    wanted: Sequence[Sequence[object]]
    if table.files is not None:
        keys: Sequence[object] = [name.casefold().replace("\\", "/") for name in table.files]
        wanted = [spellings(record.source) for record in records]
    elif key is not None:
        keys, wanted = table.theta[key].tolist(), [[n[key.casefold()]] for n in numbered]
    elif any(label.kind != "counter" for labels in found for label in labels) and len(records) > 1:
        log.skip(table.source, "No column of it names the files, whose names give θ already.")
        return records
    elif any(record.theta for record in records) or log.options.theta is not None:
        log.skip(table.source, "No column of it names the files, which have θ already.")
        return records
    else:
        shared = in_equal_blocks(records, table.theta)
        return [replace(record, units={**record.units, **table.units}) for record in shared]
    rows: dict[object, list[int]] = {}
    for row, name in enumerate(keys):
        rows.setdefault(name, []).append(row)
    matched = []
    for record, spelled in zip(records, wanted, strict=True):
        own = next((rows[name] for name in spelled if name in rows), [])
        if len(own) != 1:
            raise PhasescopeError(f"{table.source}: It has {len(own)} rows for {record.source}.")
        values = {k: float(v[own[0]]) for k, v in table.theta.items() if k != key}
        units = {**record.units, **table.units}
        matched.append(replace(record, metadata={**record.metadata, **values}, units=units))
    return matched

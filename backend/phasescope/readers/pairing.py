"""Files that complete others: twin files of bases, and side tables of θ."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from phasescope.data.channel import PAULIS
from phasescope.errors import PhasescopeError
from phasescope.readers.files import stem
from phasescope.readers.formats import Item
from phasescope.readers.labels import NUMBER, labels, path_labels
from phasescope.readers.records import Log, Record
from phasescope.readers.tables import Settings
from phasescope.readers.theta import in_equal_blocks
from phasescope.readers.vocabulary import SETTINGS_NAME


def pair(items: Sequence[Item], log: Log) -> list[Record]:
    records = [item for item in items if isinstance(item, Record) and item.channels]
    twins = [item for item in items if isinstance(item, Record) and not item.channels]
    if twins:
        records = [_with_bases(record, twins, len(records) == 1) for record in records]
    elif len(records) > 1:
        records = _with_named_bases(records)
    for table in (item for item in items if isinstance(item, Settings)):
        scope = _scope(table)
        own = [index for index, record in enumerate(records) if scope.match(record.source)]
        if table.beside and not own:
            log.skip(table.source, "It holds no shots, and its name ties it to none.")
            continue
        own = own if own and table.files is None else [*range(len(records))]
        completed = _with_settings([records[index] for index in own], table, log) if records else []
        for index, record in zip(own, completed, strict=True):
            records[index] = record
    return _without_copies(records, log)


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


def _without_copies(records: list[Record], log: Log) -> list[Record]:
    """A file that lies there twice, say zipped and unzipped, must not count twice."""
    kept, namesakes = [], dict[object, list[Record]]()
    for record in records:
        path = stem(record.source)
        key = PurePosixPath(path).name, frozenset(labels(path)), tuple(record.metadata.items())
        earlier = namesakes.setdefault(key, [])
        if original := next(
            (r for r in earlier if r.source != record.source and _same(r, record)), None
        ):
            log.skip(record.source, f"It holds the same shots as {original.source}.")
        else:
            earlier.append(record)
            kept.append(record)
    return kept


def _same(one: Record, other: Record) -> bool:
    parts = [[r.matrix, r.counts, r.bases, *r.theta.values()] for r in (one, other)]
    return len(parts[0]) == len(parts[1]) and all(map(np.array_equal, *parts))


def _scope(table: Settings) -> re.Pattern[str]:
    """`run_3.json` and `run_3_params.csv` go with `run_3.txt`, `params.csv` with its folder."""
    path = PurePosixPath(stem(table.source))
    if SETTINGS_NAME.fullmatch(path.name) or not table.beside:
        prefix = re.match(r"(.*\d)[_ -]", path.name)
        path = path.parent / (prefix[1] if prefix else "")
    return re.compile(rf"{re.escape(str(path))}(?![^\W_]|\.\d)" if path.parts else "")


def _with_settings(records: list[Record], table: Settings, log: Log) -> list[Record]:
    """Rows are matched by the file that they name, by a number in its name, or in order."""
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
    elif any(label.kind != "counter" for named in found for label in named) and len(records) > 1:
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
    for index, record in enumerate(records):
        own = next((rows[name] for name in wanted[index] if name in rows), [])
        if len(own) != 1:
            raise PhasescopeError(f"{table.source}: It has {len(own)} rows for {record.source}.")
        matched.append(_with_row(record, table, own[0], key))
    return matched


def _with_row(record: Record, table: Settings, row: int, key: str | None) -> Record:
    values = {name: float(column[row]) for name, column in table.theta.items() if name != key}
    return replace(
        record, metadata={**record.metadata, **values}, units={**record.units, **table.units}
    )

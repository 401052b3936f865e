"""Which reader takes a file, or an object in Python."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.readers.errors import NotShots, naming
from phasescope.readers.files import File, blaming_the_file
from phasescope.readers.formats import binary, documents
from phasescope.readers.formats.layouts import from_arrays
from phasescope.readers.log import Log
from phasescope.readers.numbers import exact, is_bit_like, runs
from phasescope.readers.records import Record
from phasescope.readers.tables import frames, text
from phasescope.readers.tables.cells import Table
from phasescope.readers.tables.columns import from_table
from phasescope.readers.tables.strings import basis_indices
from phasescope.readers.theta import sidecars
from phasescope.readers.theta.labels import labels
from phasescope.readers.theta.sidecars import Settings
from phasescope.readers.vocabulary import BASES_NAME, SETTINGS_NAME

Item = Record | Settings

BINARY = (".npz", ".npy", ".h5", ".hdf5", ".hdf", ".mat", ".parquet", ".pq")

_SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_OTHER = {".png", ".jpg", ".jpeg", ".pdf", ".svg", ".py", ".ipynb", ".md", ".html", ".zip", ".log"}


def read_file(file: File, log: Log) -> list[Item]:
    try:
        with blaming_the_file():
            items = list(_items(file, log))
    except PhasescopeError:
        # If `advance` raised it, it was a cancellation and no fault of the file.
        log.advance(1)
        raise
    if not items:
        raise NotShots("It holds no shots.")
    return [
        replace(i.within(file.name), file=file.name)
        if isinstance(i, Record)
        else replace(i, source=file.name)
        for i in items
    ]


def _items(file: File, log: Log) -> Iterable[Item]:
    name, path = PurePosixPath(file.name), file.path
    suffix = name.suffix.lower()
    with path.open("rb") as stream:
        start = stream.read(520)
    if not start:
        raise NotShots("It is empty.")
    if suffix in (".pkl", ".pickle", ".pt") or re.match(rb"\x80[\x02-\x05]", start):
        raise NotShots(binary.PICKLE)
    if b"\x89HDF" in (start[:4], start[512:516]) or suffix in (".h5", ".hdf5"):
        from phasescope.readers.formats.hdf5 import read_hdf5

        return read_hdf5(path, log)
    if start.startswith(b"MATLAB") or suffix == ".mat":
        return binary.matlab(path, log)
    if start.startswith(b"\x93NUMPY") or suffix == ".npy":
        return [_lone_array(file, log)]
    if start.startswith(b"PAR1") or suffix in (".parquet", ".pq"):
        return [_table(frames.parquet(path), name.stem, log)]
    if suffix in _SHEETS and start.startswith((b"PK", b"\xd0\xcf")):
        return _sheets(file, log)
    if suffix == ".npz" or (start.startswith(b"PK") and b".npy" in start):
        return binary.npz(path, log)
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(rb"\s*(Counter\()?\{", start):
        return documents.read_json(path, log)
    if suffix in _OTHER:
        raise NotShots("It is in no format that Phasescope reads.")
    if log.files and SETTINGS_NAME.fullmatch(name.stem) and (numbers := sidecars.assignments(path)):
        return [Settings.stated(numbers)]
    return [_table(text.read_table(path, log.advance), name.stem, log)]


def _sheets(file: File, log: Log) -> Iterable[Item]:
    for part, table in frames.sheets(file.path, log):
        try:
            with naming(part):
                item = _table(table, part or PurePosixPath(file.name).stem, log)
            yield replace(item, source=part)
        except NotShots as error:
            if not part:
                raise
            log.skip(f"sheet {part}", str(error).removeprefix(f"{part}: "))


def _table(table: Table, stem: str, log: Log) -> Item:
    if log.files and BASES_NAME.search(stem) and set("".join(table.sample(0))) <= set("0123.e+"):
        block = np.stack([table.numbers(column) for column in range(len(table.columns))], axis=1)
        if twin := _twin(block, stem, log):
            return twin
    return sidecars.side_table(table, log, stem) or from_table(table, log)


def _twin(numbers: Array, stem: str, log: Log) -> Record | None:
    """Numbers in a file named for bases, among other files, are bases."""
    named = BASES_NAME.search(stem)
    if not (named and log.files and numbers.ndim == 2 and np.isin((2, 3), numbers).any()):
        return None
    name = "recipes" if named[0].lower().startswith("recipe") else "bases"
    return Record({}, bases=basis_indices(numbers, name, log))


def _lone_array(file: File, log: Log) -> Item:
    stem, array = PurePosixPath(file.name).stem, binary.npy(file.path)
    if array.ndim < 2 and array.dtype.kind in "iuf" and log.files:
        if re.search(r"\d", stem) and array.size > 1 and is_bit_like(array):
            return from_arrays({"snapshots": array[None]}, log)
        if labels(stem, loose=False) and not SETTINGS_NAME.fullmatch(stem):
            raise NotShots("It holds one list of numbers.")
        return Settings({stem: exact(array)}, {})
    beside = {PurePosixPath(other.name).stem: binary.npy(other.path) for other in file.beside}
    if beside:
        return from_arrays({stem: array, **beside}, log, ordered=False)
    return _twin(array, stem, log) or _from_array(array, log)


def _from_array(array: Array, log: Log) -> Record:
    if array.dtype.names:
        columns = {field: array[field] for field in array.dtype.names}
        return from_table(frames.from_columns(columns), log)
    if array.dtype.kind in "SU" and array.ndim == 1:
        return from_table(frames.from_columns({"bits": array}), log)
    if array.ndim == 2 and array.shape[1] > 3 and array.dtype.kind in "iuf" and _has_theta(array):
        return from_table(frames.from_columns(dict(enumerate(array.T))), log)
    stacked = array.ndim == 3 and len(array) == 2 and array.dtype.kind in "iuf" and array.size
    if stacked and log.options.theta is None and array[0].max() <= 1 < array[1].max() == 2:
        reason = "Two arrays of bits and of 0, 1 and 2 are how PennyLane returns a shadow."
        if log.choose("channels", "bits", ["snapshots"], reason) == "bits":
            return from_arrays({"bits": array[0], "recipes": array[1]}, log)
    return from_arrays({"snapshots": array}, log)


def _has_theta(array: Array) -> bool:
    """Whether a column at an end stays the same for blocks of shots, at values of its own."""
    inner = array[:2000, 1:-1][:, -8:]
    return any(
        4 * runs(column) <= len(column)
        and not np.isin(column[column == column], [-1, 0, 1, *np.unique(inner)]).all()
        for column in (array[:, 0], array[:, -1])
    )


def read_object(source: Any, log: Log) -> list[Record]:
    """A DataFrame, an array, several arrays, or anything that a JSON file could hold."""
    try:
        if hasattr(source, "columns"):
            return [from_table(frames.data_frame(source), log)]
        if isinstance(source, Mapping) and any(hasattr(v, "shape") for v in source.values()):
            return binary.records({str(k): _copy(v) for k, v in source.items()}, log)
        if isinstance(source, Mapping):
            return documents.from_document(dict(source), log)
        if isinstance(source, list) and isinstance(source[0], Mapping):
            return documents.from_document(source, log)
        if isinstance(source, list) and len({*map(np.shape, source)}) > 1 < np.ndim(source[0]):
            return binary.records({f"entry {n}": _copy(v) for n, v in enumerate(source, 1)}, log)
        return [_from_array(_copy(source), log)]
    except PhasescopeError:
        raise
    except (ValueError, TypeError, KeyError, IndexError) as error:
        raise PhasescopeError(f"This {type(source).__name__} holds no shots ({error}).") from error


def _copy(values: Any) -> Array:
    """A data set must not change when the caller's array does. Masked sites are missing."""
    if np.ma.is_masked(values):
        return np.asarray(values.astype(float).filled(np.nan))
    return np.array(values)

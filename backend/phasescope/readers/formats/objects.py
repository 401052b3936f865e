"""Shots that are already in Python: arrays, frames, counts, vendors' results, or lists of these."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.readers.arrays.groups import from_groups, from_series, nested
from phasescope.readers.errors import ReadError
from phasescope.readers.formats import vendors
from phasescope.readers.formats.documents import from_document
from phasescope.readers.formats.npy import from_array
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables.frames import data_frame
from phasescope.readers.tables.shots import from_table


def read_object(source: Any, log: Log) -> list[Record]:
    try:
        return _records(source, log)
    except PhasescopeError:
        raise
    except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
        raise ReadError(f"This {type(source).__name__} holds no shots ({error}).") from error


def _records(source: Any, log: Log) -> list[Record]:
    if (records := vendors.read(source, log)) is not None:
        return records
    if hasattr(source, "columns"):
        table = data_frame(source)
        return vendors.read(table, log) or [from_table(table, log)]
    if isinstance(source, np.ndarray) and source.dtype == object:
        return _records(source.tolist(), log)
    if isinstance(source, Mapping):
        if any(map(_is_array, source.values())) and all(map(_is_numbers, source.values())):
            arrays = {str(name): _copy(values) for name, values in source.items()}
            return list(from_groups(nested(arrays), log, ordered=True))
        return from_document(_document(source), log)
    if isinstance(source, list | tuple) and not _is_regular(source):
        if all(_is_regular(item) and np.ndim(item) > 1 for item in source):
            return from_series({f"entry {n}": _copy(v) for n, v in enumerate(source, 1)}, log)
        return from_document(_document(source), log)
    return [from_array(_copy(source), log)]


def _is_array(value: Any) -> bool:
    return hasattr(value, "__array__") and not vendors.is_result(value)


def _is_numbers(value: Any) -> bool:
    """Whether it is no mapping and no result, and holds none."""
    if isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        return all(map(_is_numbers, np.ravel(value)[:1] if _is_array(value) else value[:1]))
    return not isinstance(value, Mapping) and not vendors.is_result(value)


def _is_regular(value: Any) -> bool:
    """Whether NumPy makes one array of numbers or strings of it."""
    try:
        return _is_numbers(value) and np.ndim(value) > 0
    except ValueError:
        return False


def _document(value: Any) -> Any:
    """As JSON would hold it, but for vendors' results, which stay what they are."""
    if vendors.is_result(value):
        return value
    if isinstance(value, Mapping):
        return {key: _document(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_document(item) for item in value]
    if _is_array(value):
        array = np.asarray(value)
        return _document(array.tolist()) if array.dtype == object else array.tolist()
    return value


def _copy(values: Any) -> Array:
    """A data set must not change when the caller's array does. Masked sites are missing."""
    if np.ma.is_masked(values):
        return np.asarray(values.astype(float).filled(np.nan))
    if isinstance(values, list | tuple) and not _is_regular(values):
        return np.fromiter(map(np.array, values), object)
    return np.array(values)

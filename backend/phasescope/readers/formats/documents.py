"""Nested objects and lists, with vendors' results, counts or shots anywhere in them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from phasescope.data import PAULIS
from phasescope.readers import named_for
from phasescope.readers.arrays.named import from_arrays
from phasescope.readers.errors import NotShots, ReadError, naming
from phasescope.readers.formats import vendors
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables.cells import is_string, sort
from phasescope.readers.tables.frames import from_columns
from phasescope.readers.tables.shots import from_table
from phasescope.readers.tables.strings import counted
from phasescope.readers.theta.labels import NUMBER, numbers_in, parameters_in
from phasescope.readers.theta.sidecars import Settings

_HOLDERS = ("metadata", "params", "parameters", "theta", "settings")
_REPEATS = re.compile(r"memory|.*prob.*|quasi.*|.*dist(ribution)?s?|frequencies", re.I)
"""Beside counts, these tell of the same shots again."""


def document_items(document: Any, log: Log) -> Sequence[Record | Settings]:
    """An object with numbers but no shots may hold the settings of the files beside it."""
    try:
        return from_document(document, log)
    except NotShots:
        if not (log.files and (settings := _settings(document, log))):
            raise
        return [settings]


def _settings(document: Any, log: Log) -> Settings | None:
    """Numbers under the names of files, or for the files beside it."""
    if not isinstance(document, dict):
        return None
    named = ((key, value) for key, value in document.items() if key.casefold() in log.files)
    rows = {key: _metadata(value) for key, value in named if isinstance(value, dict)}
    if rows:
        names = dict.fromkeys(name for row in rows.values() for name in row)
        theta = {name: np.array([row.get(name, np.nan) for row in rows.values()]) for name in names}
        return Settings(theta, {}, list(rows))
    numbers = _metadata(document) | _axes(document)
    return Settings.stated(numbers) if numbers else None


def from_document(document: Any, log: Log) -> list[Record]:
    document = {"snapshots": document} if _is_matrix(document) else document
    if not (records := list(_search(document, log, ""))):
        raise NotShots("It holds no counts, no shots and no result that Phasescope knows.")
    return records


def _search(node: Any, log: Log, basis: str) -> Iterable[Record]:
    if (records := vendors.read(node, log)) is not None:
        return records
    if isinstance(node, dict):
        return _object(node, log, basis)
    if not isinstance(node, list) or not node:
        return ()
    if all(isinstance(item, str) for item in node):
        strings = is_string(node[0]) and len(node[0]) > 1
        return [counted(node, log, basis)] if strings else ()
    if all(isinstance(item, list) and len(item) == 2 and isinstance(item[0], str) for item in node):
        return _object(dict(node), log, basis) if len(dict(node)) == len(node) else ()
    if _is_pairs(node):
        node = [{"theta": theta, "snapshots": shots} for theta, shots in node]
    if _is_rows(node):
        columns = {key: np.fromiter((row.get(key) for row in node), object) for key in node[0]}
        return [from_table(from_columns(columns), log)]
    return _children(((f"entry {n}", item) for n, item in enumerate(node, 1)), log, basis)


def _object(node: dict[str, Any], log: Log, basis: str) -> Iterator[Record]:
    spelled = [(is_string(key) and set(key) != {"g"}) or key == "" for key in map(str, node)]
    plain = all(map(_is_scalar, node.values()))
    if node and plain and 2 * sum(spelled) > len(node):
        yield counted(node, log, basis)
        return
    fields = {str(key).casefold(): value for key, value in node.items()}
    stated = fields.get("basis", fields.get("bases"))
    basis = stated if isinstance(stated, str) and sort(stated) == "bases" else basis
    metadata = _metadata(node)
    for name in filter(named_for.size, metadata):
        log = replace(log, sites=int(metadata[name]))
    lists = {k: v for k, v in node.items() if isinstance(v, list) and v}
    axes = _axes(node)
    if any(_is_array_of_shots(str(key), items, axes) for key, items in lists.items()):
        found = iter([from_arrays({k: _array(k, v) for k, v in lists.items()}, log)])
    else:
        repeats = {key for key in node if "counts" in fields and _REPEATS.fullmatch(str(key))}
        inner = ((k, _with_axes(v, axes)) for k, v in node.items() if k not in {*repeats, *axes})
        found = _children(inner, log, basis)
        parallel = {len(items) for key, items in lists.items() if key not in axes}
        couplings = {k: v for k, v in axes.items() if named_for.couplings(str(k))}
        metadata |= numbers_in({k: v for k, v in couplings.items() if len(v) not in parallel})
    for record in found:
        yield replace(record, metadata={**metadata, **record.metadata})


def _is_array_of_shots(key: str, items: list[Any], axes: dict[str, list[Any]]) -> bool:
    """Nested lists of numbers, or bit strings with their θ or bases in a list beside them."""
    parallel = isinstance(items[0], str) and len(items) in map(len, axes.values())
    return (named_for.shots(key) or key == "data") and (parallel or _is_matrix(items))


def _metadata(node: dict[str, Any]) -> dict[str, float]:
    beside = {k: v for k, v in node.items() if not isinstance(v, list | dict | bool)}
    for key, holder in node.items():
        beside |= holder if str(key).casefold() in _HOLDERS and isinstance(holder, dict) else {}
    return parameters_in(beside)


def _axes(node: dict[str, Any]) -> dict[str, list[Any]]:
    """The lists of numbers, and of strings of bases."""
    lists = ((key, value) for key, value in node.items() if isinstance(value, list) and value)
    return {
        key: items
        for key, items in lists
        if all(isinstance(x, str if named_for.bases(str(key)) else int | float) for x in items)
    }


def _with_axes(child: Any, axes: dict[str, list[Any]]) -> Any:
    """Each item of a list, together with its entry in every list of numbers that is as long."""
    if not isinstance(child, list) or any(map(_is_scalar, child)):
        return child
    own = {name: values for name, values in axes.items() if len(values) == len(child)}
    if not own or _is_rows(child):
        return child
    return [{"item": item} | {k: v[i] for k, v in own.items()} for i, item in enumerate(child)]


def _children(items: Iterable[tuple[str, Any]], log: Log, basis: str) -> Iterator[Record]:
    for key, child in items:
        if not _is_scalar(child):
            key = str(key)
            lettered = key.isupper() and sort(key) == "bases"
            # Keys such as "delta=0.5" give θ, as the names of folders do.
            part = key if re.search(r"\d", key) and not lettered else ""
            if re.fullmatch(rf"(.*=)?{NUMBER}", key) and _is_matrix(child):
                child = {"snapshots": child}
            with naming(key[:100]):
                found = list(_search(child, log, key if lettered else basis))
            yield from (record.within(part) for record in found)


def _is_rows(items: list[Any]) -> bool:
    """Whether each item is a flat object with one shot in it."""
    if not all(isinstance(item, dict) for item in items):
        return False
    values = list(items[0].values())
    inner = [item for value in values if isinstance(value, list) for item in value]
    flat = all(_is_scalar(value) or isinstance(value, list) for value in values)
    if not flat or not all(isinstance(x, int | float | None) or x in [*PAULIS] for x in inner):
        return False
    sites = [k for k, v in items[0].items() if re.fullmatch(r"\D+\d+", str(k)) and v in (0, 1, -1)]
    strings = [v for v in values if isinstance(v, str) and is_string(v) and len(v) > 1]
    return bool(inner or strings) or len(sites) > 2


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | int | float | None)


def _is_pairs(items: list[Any]) -> bool:
    """Whether each item is a value of θ and the shots that were taken there."""
    pairs = all(isinstance(item, list) and len(item) == 2 for item in items)
    return pairs and all(isinstance(at, int | float) and not _is_scalar(x) for at, x in items)


def _is_matrix(value: Any) -> bool:
    """Whether it is a list of lists that starts with a number."""
    if isinstance(value, list) and _is_pairs(value):
        return False
    depth = 0
    while isinstance(value, list) and value:
        value, depth = value[0], depth + 1
    return depth > 1 and isinstance(value, int | float | None)


def _array(name: str, value: Any) -> Any:
    try:
        array = np.array(value)
    except ValueError:
        raise ReadError(f"The rows of {name} differ in length.") from None
    return array.astype(float) if array.dtype == object and array.ndim > 1 else array

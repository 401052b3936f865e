"""JSON: a vendor's result, or counts and shots anywhere in nested objects and lists."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from phasescope.errors import PhasescopeError
from phasescope.readers import atoms, gates, limits
from phasescope.readers.cells import is_string, sort
from phasescope.readers.frames import from_columns
from phasescope.readers.labels import numbers_in
from phasescope.readers.layouts import SHOTS, from_arrays
from phasescope.readers.records import BOOKKEEPING_NAME, COUNT_NAME, Log, NotShots, Record, naming
from phasescope.readers.tables import from_table
from phasescope.readers.text import open_text

_HOLDERS = ("metadata", "params", "parameters", "theta", "settings")


def read_json(path: Path, log: Log) -> list[Record]:
    limits.check(path.stat().st_size, limits.JSON_BYTES, "bytes of JSON")
    with open_text(path) as file:
        text = file.read()
    if re.match(r"\s*\{.*\}\s*\n\s*\{", text):  # One document in each row.
        text = "[" + re.sub(r"(?<=\S)(?=[ \t]*\n\s*\S)", ",", text) + "]"
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise PhasescopeError(
            f"It is cut short or not valid JSON: {error.msg}, in row {error.lineno}."
        ) from None
    return from_document(document, log)


def from_document(document: Any, log: Log) -> list[Record]:
    if not (records := list(_search(document, log, ""))):
        raise NotShots("It holds no counts, no shots and no result that Phasescope knows.")
    return records


def _search(node: Any, log: Log, basis: str) -> Iterable[Record]:
    if isinstance(node, dict):
        return _vendor(node, log) or _object(node, log, basis)
    if not isinstance(node, list) or not node:
        return ()
    if all(isinstance(item, str) for item in node):
        strings = is_string(node[0]) and len(node[0]) > 1
        return [gates.counted(node, log, basis)] if strings else ()
    if _is_rows(node):
        columns = {key: np.fromiter((row.get(key) for row in node), object) for key in node[0]}
        return [from_table(from_columns(columns), log)]
    return _children(((f"entry {n}", item) for n, item in enumerate(node, 1)), log, basis)


def _vendor(node: dict[str, Any], log: Log) -> Iterable[Record] | None:
    key, first = next(iter(node.items()), ("", None))
    if "batch" in str(key).lower() and isinstance(first, dict) and "tasks" in first:
        return atoms.bloqade(first, log)
    if "shot_outputs" in node:
        return [atoms.quera(node)]
    if "measuredQubits" in node:
        return [gates.braket(node)]
    if "taskMetadata" in node:
        return [atoms.braket(node)]
    if node.get("__type__") in ("SamplerPubResult", "PubResult"):
        return [gates.qiskit_runtime(node["__value__"])]
    if "backend_name" in node and "results" in node:
        return gates.qiskit(node, log)
    if "qubits" in node and "bits" in node and node.keys() & {"shots", "counts"}:
        return [gates.pytket(node)]
    return None


def _object(node: dict[str, Any], log: Log, basis: str) -> Iterator[Record]:
    spelled = [(is_string(key) and set(key) != {"g"}) or key == "" for key in map(str, node)]
    plain = all(not isinstance(value, dict | list) for value in node.values())
    if node and plain and 2 * sum(spelled) > len(node):
        yield gates.counted(node, log, basis)
        return
    fields = {str(key).casefold(): value for key, value in node.items()}
    if any(_is_matrix(fields.get(key)) for key in SHOTS):
        arrays = {k: _array(k, v) for k, v in node.items() if isinstance(v, list | int | float)}
        yield from_arrays(arrays, log)
        return
    stated = fields.get("basis", fields.get("bases"))
    basis = stated if isinstance(stated, str) and sort(stated) == "bases" else basis
    beside = {k: v for k, v in node.items() if not isinstance(v, list | dict | bool)}
    for holder in (fields[key] for key in _HOLDERS if isinstance(fields.get(key), dict)):
        beside |= holder
    metadata = {
        name: value
        for name, value in numbers_in(beside).items()
        if not (BOOKKEEPING_NAME.fullmatch(name) or COUNT_NAME.fullmatch(name) or name in SHOTS)
    }
    for record in _children(node.items(), log, basis):
        yield replace(record, metadata={**metadata, **record.metadata})


def _children(items: Iterable[tuple[str, Any]], log: Log, basis: str) -> Iterator[Record]:
    for key, child in items:
        if isinstance(child, dict | list):
            key = str(key)
            lettered = key.isupper() and sort(key) == "bases"
            with naming(key[:100]):
                found = list(_search(child, log, key if lettered else basis))
            for record in found:
                # Keys such as "delta=0.5" give θ, as the names of folders do.
                part = key if re.search(r"\d", key) and not lettered else ""
                yield record.within(part)


def _is_rows(items: list[Any]) -> bool:
    """Whether each item is a flat object with one shot in it."""
    if not all(isinstance(item, dict) for item in items):
        return False
    values = list(items[0].values())
    lists = [value for value in values if isinstance(value, list)]
    if any(isinstance(v, dict) for v in values) or any(
        isinstance(x, dict | list | str) for v in lists for x in v
    ):
        return False
    return bool(lists) or any(isinstance(v, str) and is_string(v) and len(v) > 1 for v in values)


def _is_matrix(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def _array(name: str, value: Any) -> Any:
    try:
        array = np.array(value)
    except ValueError:
        raise PhasescopeError(f"The rows of {name} differ in length.") from None
    return array.astype(float) if array.dtype == object and array.ndim > 1 else array

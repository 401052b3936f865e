"""Several records from arrays in a series, or in the groups of a tree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import named_for
from phasescope.readers.arrays.named import from_arrays
from phasescope.readers.errors import NotShots, naming
from phasescope.readers.files import natural
from phasescope.readers.log import Log
from phasescope.readers.numbers import is_bit_like
from phasescope.readers.records import Record
from phasescope.readers.tables.frames import from_columns
from phasescope.readers.tables.shots import from_table
from phasescope.readers.theta.labels import pattern, signed_order


@dataclass
class Group:
    arrays: dict[str, Any] = field(default_factory=dict)
    """Arrays, or data sets that load when NumPy asks for their values."""
    attributes: dict[str, Array] = field(default_factory=dict)
    attached: dict[str, dict[str, Array]] = field(default_factory=dict)
    """The attributes of each array."""


Groups = dict[str, Group]
"""By their paths, from "/"."""


def from_groups(groups: Groups, log: Log, ordered: bool = False) -> Iterator[Record]:
    """The arrays and attributes of other groups go with the shots that are nearest in the tree."""
    holders = _holders(groups, log) if len(groups) > 1 else list(groups)
    beside: dict[str, dict[str, Array]] = {holder: {} for holder in holders}
    for path, group in groups.items():
        arrays = dict(group.attributes)
        if path not in beside:
            arrays |= {k: np.asarray(v) for k, v in group.arrays.items() if not holds_shots(k, v)}
        owners = _nearest(path, holders)
        for index, owner in enumerate(owners):
            beside[owner] |= _nth(arrays, index, len(owners))
    for done, path in enumerate(holders):
        log.advance(done / len(holders))
        own = {key: np.asarray(array) for key, array in groups[path].arrays.items()}
        part = path.lstrip("/") if len(holders) > 1 else ""
        with naming(part):
            found = from_series(beside[path] | own, log, ordered, groups[path].attached)
        yield from (record.within(part) for record in found)


def nested(variables: Mapping[str, Any], path: str = "/") -> Groups:
    """The tree of variables that are arrays, mappings (structs) or arrays of objects (cells)."""
    groups = {path: Group()}
    pending = list(variables.items())
    for name, value in pending:
        if isinstance(value, Mapping):
            groups |= nested(value, f"{path.rstrip('/')}/{name}")
        elif value.dtype == object and not all(isinstance(cell, str) for cell in value.flat):
            pending += _cells(name, list(value.ravel(order="F")))
        elif value.size or value.shape[1:] > (1,):
            groups[path].arrays[name] = value
    return groups


def _cells(name: str, cells: list[Any]) -> list[tuple[str, Any]]:
    """Numbers as one array, and anything else as a series. An empty cell keeps its place."""
    cells = [cell if isinstance(cell, Mapping) else np.asarray(cell) for cell in cells]
    if len(cells) == 1:
        return [(name, cells[0])]
    if not any(isinstance(cell, Mapping) for cell in cells):
        filled = [cell for cell in cells if cell.size]
        if all(cell.size == 1 and cell.dtype.kind in "biuf" for cell in filled):
            return [(name, np.array([cell.item() if cell.size else np.nan for cell in cells]))]
        cells = [cell if cell.size else filled[0][:0] for cell in cells]
    return [(f"{name} entry {number}", cell) for number, cell in enumerate(cells, 1)]


def from_series(
    arrays: dict[str, Array],
    log: Log,
    ordered: bool = True,
    attached: Mapping[str, dict[str, Array]] | None = None,
) -> list[Record]:
    """One record, or one for each array if they are named like `delta=0.5` and `delta=1.0`.

    `attached` has the attributes of each array.
    """
    attached = attached or {}
    ignored = log.listed("ignore", arrays)
    arrays = {key: array for key, array in arrays.items() if key not in ignored}
    keys = sorted((k for k, array in arrays.items() if holds_shots(k, array)), key=natural)
    if len(keys) == 1 and (fields := arrays[keys[0]].dtype.names):
        return [from_table(from_columns({f: arrays[keys[0]][f] for f in fields}), log)]
    if not keys and _is_one_array_a_site(arrays):
        return [from_table(from_columns({k: v.ravel() for k, v in arrays.items()}), log)]
    if len(keys) < 2 or len({pattern(key) for key in keys}) > 1 or log.options.channels:
        attributes = {name: v for key in keys for name, v in attached.get(key, {}).items()}
        return [from_arrays(attributes | arrays, log, ordered)]
    keys = [keys[index] for index in signed_order(keys)]
    found, others = [], {name: array for name, array in arrays.items() if name not in keys}
    for index, key in enumerate(keys):
        own = _nth(others, index, len(keys)) | attached.get(key, {}) | {"snapshots": arrays[key]}
        with naming(key):
            found.append(from_arrays(own, log, ordered).within(key))
    return found


def _is_one_array_a_site(arrays: Mapping[str, Array]) -> bool:
    """Whether they are the columns of a table, like `q(0)` and `q(1)` in Cirq's `measurements`."""
    sites = [pattern(name) for name, array in arrays.items() if is_bit_like(array.ravel())]
    return len({array.size for array in arrays.values()}) == 1 and len(set(sites)) < len(sites)


def _nth(arrays: Mapping[str, Array], index: int, count: int) -> dict[str, Array]:
    """What one of `count` points gets: its own value of every array that has one for each."""
    own = dict(arrays)
    for name, array in arrays.items():
        if array.size == count > 1:
            own[name] = np.asarray(array.flat[index])
        elif named_for.couplings(name) and array.shape[:1] == (count,):
            own[name] = array[index]
    return own


def holds_shots(name: str, array: Any) -> bool:
    """Whether it could: it is a matrix, a table, or bit strings by its name."""
    if array.dtype.kind not in "biuf":
        return bool(array.ndim and (array.dtype.names or named_for.shots(name)))
    matrix = array.ndim > 1 and (array.size > max(array.shape) or array.shape[0] == 0)
    return bool(matrix) and not (named_for.positions(name) or named_for.couplings(name))


def _holders(groups: Groups, log: Log) -> list[str]:
    """The groups with an array that is named for shots or, failing that, shaped like them."""
    shaped = {
        path: [name for name, node in group.arrays.items() if holds_shots(name, node)]
        for path, group in groups.items()
    }
    wanted = log.options.channels
    is_named = named_for.shots if wanted is None else wanted.__contains__
    found = [name for name, keys in shaped.items() if keys]
    holders = [name for name in found if any(map(is_named, shaped[name]))] or found
    if not holders:
        raise NotShots("No array in it has the shape (…, shots, sites).")
    for name in sorted(set(found) - set(holders)):
        log.skip(f"group {name}", "Its arrays are not named for shots, as others are.")
    holders.sort(key=natural)
    return [holders[index] for index in signed_order(holders)]


def _nearest(group: str, holders: Sequence[str]) -> list[str]:
    """The holders below the group or, if there are none, below its nearest ancestor with any."""
    while not (below := [h for h in holders if f"{h}/".startswith(f"{group.rstrip('/')}/")]):
        group = group.rpartition("/")[0]
    return below

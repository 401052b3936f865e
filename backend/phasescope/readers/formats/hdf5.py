"""HDF5 files, MATLAB's v7.3 among them: one record for each group that holds shots."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.readers import limits
from phasescope.readers.errors import NotShots, naming
from phasescope.readers.files import natural
from phasescope.readers.formats.binary import holds_shots, nth, records
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.theta.labels import numbers_in
from phasescope.readers.vocabulary import SHOTS_NAME

Groups = dict[str, dict[str, Any]]
"""The data sets in each group, by its path."""


def read_hdf5(path: Path, log: Log) -> Iterator[Record]:
    """The arrays and attributes of other groups go with the shots that are nearest in the tree."""
    with path.open("rb") as start:
        matlab = start.read(6) == b"MATLAB"

    def load(nodes: Mapping[str, Any]) -> dict[str, Array]:
        return {
            key: np.asarray(n[()]).T if matlab else np.asarray(n[()]) for key, n in nodes.items()
        }

    with h5py.File(path, "r") as file:
        groups = _groups(file, log)
        holders = _holders(groups, log)
        beside: dict[str, dict[str, Array]] = {holder: {} for holder in holders}
        for name, nodes in groups.items():
            owners = _nearest(name, holders)
            small = {k: n for k, n in nodes.items() if not holds_shots(k, n) and name not in beside}
            arrays = _attributes(file[name]) | load(small)
            for index, owner in enumerate(owners):
                beside[owner] |= nth(arrays, index, len(owners))
        for done, name in enumerate(holders):
            log.advance(done / len(holders))
            attached = {key: _attributes(node) for key, node in groups[name].items()}
            part = name.lstrip("/") if len(holders) > 1 else ""
            with naming(part):
                found = records(beside[name] | load(groups[name]), log, False, attached)
            yield from (record.within(part) for record in found)


def _groups(file: Any, log: Log) -> Groups:
    groups: Groups = {"/": {}}

    def collect(name: str, node: Any) -> None:
        if "pandas_type" in node.attrs:
            raise PhasescopeError("It is in pandas' own layout. Save the frame as Parquet or CSV.")
        if name.startswith("#") or node.attrs.get("MATLAB_class") == b"char":
            return
        if isinstance(node, h5py.Group):
            groups[f"/{name}"] = {}
        elif not isinstance(node, h5py.Dataset) or node.shape is None:
            return
        elif node.external or node.is_virtual:
            log.skip(name, "Its values lie in another file.")
        elif node.dtype.kind in "biuf" or node.dtype.names or h5py.check_string_dtype(node.dtype):
            group, _, key = name.rpartition("/")
            groups[f"/{group}"][key] = node

    # Visiting follows neither soft links nor links to other files.
    file.visititems(collect)
    nodes = [node for group in groups.values() for node in group.values()]
    limits.check(sum(node.nbytes for node in nodes), limits.UNPACKED_BYTES, "unpacked bytes")
    for node in nodes:
        if node.nbytes > 2**24 and not node.id.get_storage_size():
            raise PhasescopeError(f"{node.name} was created, but never written.")
    return groups


def _holders(groups: Groups, log: Log) -> list[str]:
    """The groups with an array that is named for shots or, failing that, shaped like them."""
    shaped = {
        g: [k for k, node in held.items() if holds_shots(k, node)] for g, held in groups.items()
    }
    wanted = log.options.channels
    is_named = SHOTS_NAME.fullmatch if wanted is None else wanted.__contains__
    found = [name for name, keys in shaped.items() if keys]
    holders = [name for name in found if any(map(is_named, shaped[name]))] or found
    if not holders:
        raise NotShots("No array in it has the shape (…, shots, sites).")
    for name in sorted(set(found) - set(holders)):
        log.skip(f"group {name}", "Its arrays are not named for shots, as others are.")
    return sorted(holders, key=natural)


def _nearest(group: str, holders: Sequence[str]) -> list[str]:
    """The holders below the group or, if there are none, below its nearest ancestor with any."""
    while not (below := [h for h in holders if f"{h}/".startswith(f"{group.rstrip('/')}/")]):
        group = group.rpartition("/")[0]
    return below


def _attributes(node: Any) -> dict[str, Array]:
    """Numbers, also those written as text."""
    given = {key: value for key, value in node.attrs.items() if not key.startswith("MATLAB_")}
    texts = numbers_in({k: v for k, v in given.items() if isinstance(v, str | bytes)})
    arrays = {key: np.asarray(value) for key, value in (given | texts).items()}
    return {key: array for key, array in arrays.items() if array.dtype.kind in "biuf"}

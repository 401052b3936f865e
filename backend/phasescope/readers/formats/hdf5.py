"""HDF5 files: one record for each group that holds shots."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import limits
from phasescope.readers.arrays.groups import Group, from_groups
from phasescope.readers.errors import ReadError
from phasescope.readers.files import File
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.theta.labels import numbers_in


def claims(file: File) -> bool:
    return b"\x89HDF" in (file.start[:4], file.start[512:516]) or file.suffix in (".h5", ".hdf5")


def read(file: File, log: Log) -> Iterator[Record]:
    with opened(file) as root:
        groups = {}
        for path, arrays in data_sets(root, log).items():
            attached = {name: _attributes(node) for name, node in arrays.items()}
            groups[path] = Group(arrays, _attributes(root[path]), attached)
        yield from from_groups(groups, log)


def opened(file: File) -> Any:
    import h5py

    return h5py.File(file.path, "r")


def is_own(group: Any, name: str) -> bool:
    """Whether the group has this member, and not just a link that may lead to another file."""
    import h5py

    return isinstance(group.get(name, getlink=True), h5py.HardLink)


def is_external(node: Any) -> bool:
    """Whether it is a data set whose values lie in another file."""
    return hasattr(node, "dtype") and bool(node.external or node.is_virtual)


def data_sets(root: Any, log: Log) -> dict[str, dict[str, Any]]:
    """Those of numbers, fields or text in each group, by its path. None is loaded yet."""
    import h5py

    groups: dict[str, dict[str, Any]] = {"/": {}}

    def collect(name: str, node: Any) -> None:
        if "pandas_type" in node.attrs:
            raise ReadError("It is in pandas' own layout. Save the frame as Parquet or CSV.")
        if isinstance(node, h5py.Group):
            groups[f"/{name}"] = {}
        elif not isinstance(node, h5py.Dataset) or node.shape is None:
            return
        elif is_external(node):
            log.skip(name, "Its values lie in another file.")
        elif node.dtype.kind in "biuf" or node.dtype.names or h5py.check_string_dtype(node.dtype):
            group, _, key = name.rpartition("/")
            groups[f"/{group}"][key] = node

    # Visiting follows neither soft links nor links to other files.
    root.visititems(collect)
    nodes = [node for group in groups.values() for node in group.values()]
    limits.check(sum(node.nbytes for node in nodes), limits.UNPACKED_BYTES, "unpacked bytes")
    for node in nodes:
        if node.nbytes > 2**24 and not node.id.get_storage_size():
            raise ReadError(f"{node.name} was created, but never written.")
    return groups


def _attributes(node: Any) -> dict[str, Array]:
    """Numbers, also those written as text."""
    given = dict(node.attrs)
    texts = numbers_in({k: v for k, v in given.items() if isinstance(v, str | bytes)})
    arrays = {key: np.asarray(value) for key, value in (given | texts).items()}
    return {key: array for key, array in arrays.items() if array.dtype.kind in "biuf"}

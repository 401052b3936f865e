"""MATLAB files. Structs are groups, and the cells of an array are a series."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from phasescope.readers import limits
from phasescope.readers.arrays.groups import from_groups, nested
from phasescope.readers.files import File
from phasescope.readers.formats import hdf5
from phasescope.readers.log import Log
from phasescope.readers.records import Record


def claims(file: File) -> bool:
    return file.start.startswith(b"MATLAB") or (file.suffix == ".mat" and not hdf5.claims(file))


def read(file: File, log: Log) -> Iterator[Record]:
    variables = _version_7_3(file, log) if hdf5.claims(file) else _version_5(file.path)
    return from_groups(nested(variables), log)


_NOTHING = np.zeros((0, 0))
"""Stands for an empty variable, and for text."""


def _version_5(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat

    def converted(value: Any) -> Any:
        if not isinstance(value, np.ndarray) or not value.size:
            return _NOTHING
        if value.dtype.names:
            return {name: converted(value[name]) for name in value.dtype.names}
        if value.dtype == object:
            return np.fromiter(map(converted, value.ravel(order="F")), object)
        return value if value.dtype.kind in "biuf" else _NOTHING

    limits.check(_inflated_size(path), limits.UNPACKED_BYTES, "unpacked bytes")
    return {name: converted(value) for name, value in loadmat(path).items()}


def _version_7_3(file: File, log: Log) -> dict[str, Any]:
    """HDF5, with each array's dimensions reversed and its cells behind references."""
    with hdf5.opened(file) as root:
        groups = hdf5.data_sets(root, log)
        arrays = {node.id for group in groups.values() for node in group.values()}
        # Cells may share a value, which is then loaded once.
        loaded: dict[Any, Any] = {}

        def converted(node: Any) -> Any:
            if node.id not in loaded:
                loaded[node.id] = content(node)
            return loaded[node.id]

        def content(node: Any) -> Any:
            if node.attrs.get("MATLAB_empty") or node.attrs.get("MATLAB_class") == b"char":
                return _NOTHING
            if node.id in arrays:
                return node[()].T if node.dtype.kind in "biuf" else _NOTHING
            if hasattr(node, "keys"):
                own = (name for name in node if hdf5.is_own(node, name) and name[0] != "#")
                return {name: converted(node[name]) for name in own}
            if node.dtype != object or node.external or node.is_virtual:
                return _NOTHING
            return np.fromiter((converted(root[cell]) for cell in node[()].flat), object)

        return dict(converted(root))


def _inflated_size(path: Path) -> int:
    """The bytes that the variables of a MATLAB file declare, read from their tags alone."""
    total = 0
    with path.open("rb") as file:
        tag = struct.Struct("<II" if file.read(128)[126:] == b"IM" else ">II")
        while len(start := file.read(8)) == 8:
            kind, size = tag.unpack(start)
            end = file.tell() + size
            if kind == 15:  # Compressed.
                size = tag.unpack(zlib.decompressobj().decompress(file.read(1024), 8))[1]
            total += size
            file.seek(end)
    return total

"""MATLAB files. Structs are groups, and the cells of an array are a series."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from phasescope.readers import limits
from phasescope.readers.arrays.groups import from_groups, nested
from phasescope.readers.errors import ReadError
from phasescope.readers.files import File
from phasescope.readers.formats import hdf5
from phasescope.readers.log import Log
from phasescope.readers.records import Record


def claims(file: File) -> bool:
    return file.start.startswith(b"MATLAB") or (file.suffix == ".mat" and not hdf5.claims(file))


def read(file: File, log: Log) -> Iterator[Record]:
    variables = _version_7_3(file, log) if hdf5.claims(file) else _version_5(file.path)
    return from_groups(nested(variables), log)


# The codes of version 5: types of elements, classes of arrays, and a flag.
_ARRAY, _COMPRESSED = 14, 15
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CONTAINERS, _SPARSE = {1, 2, 3, 16, 17}, 5
_COMPLEX = 0x800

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

    _check_elements(path)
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
            if node.dtype != object or hdf5.is_external(node):
                return _NOTHING
            return np.fromiter((converted(root[cell]) for cell in node[()].flat), object)

        return dict(converted(root))


def _check_elements(path: Path) -> None:
    """Check the size and the parts of each variable. SciPy can crash on one that lacks a part."""
    total = 0
    with path.open("rb") as file:
        header = file.read(128)
        if header[126:] not in (b"IM", b"MI"):  # Version 4 has no tags.
            return
        tag = struct.Struct("<II" if header[126:] == b"IM" else ">II")
        while len(start := file.read(8)) == 8:
            kind, size = tag.unpack(start)
            content = file.read(min(size, path.stat().st_size))
            inflating = zlib.decompressobj()
            if kind == _COMPRESSED:
                size = tag.unpack(inflating.decompress(content, 8))[1]
            limits.check(total := total + size, limits.UNPACKED_BYTES, "unpacked bytes")
            if kind == _COMPRESSED and size:
                content = inflating.decompress(inflating.unconsumed_tail, size)
            _check_array(memoryview(content)[:size], tag)


def _check_array(content: memoryview, tag: struct.Struct) -> None:
    """An array is flags, dimensions, a name, and then the data or arrays that its flags promise."""
    kinds, place = [], 0
    while place + 8 <= len(content):
        kind, size = tag.unpack_from(content, place)
        if kind >> 16:  # A small element, whose data lies within the tag.
            kind, size = kind & 0xFFFF, 0
        if kind == _ARRAY:
            _check_array(content[place + 8 : place + 8 + size], tag)
        kinds.append(kind)
        place += 8 + -(-size // 8) * 8
    if not kinds:
        return
    flags = tag.unpack_from(content, 8)[0]
    if flags & 0xFF in _CONTAINERS:
        whole = set(kinds) <= {*_DATA_TYPES, _ARRAY}
    else:
        parts = (6 if flags & 0xFF == _SPARSE else 4) + bool(flags & _COMPLEX)
        whole = set(kinds) <= _DATA_TYPES and len(kinds) >= parts
    if not whole:
        raise ReadError("It is damaged: a variable lacks some of its parts.")

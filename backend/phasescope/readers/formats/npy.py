"""NumPy's `.npz` and `.npy`."""

import math
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import limits, named_for
from phasescope.readers.arrays.groups import from_series
from phasescope.readers.arrays.named import from_arrays
from phasescope.readers.assembly.basis_files import numbered_bases
from phasescope.readers.errors import NotShots, ReadError, naming
from phasescope.readers.files import File
from phasescope.readers.formats import pickles
from phasescope.readers.log import Log
from phasescope.readers.numbers import exact, in_blocks, is_bit_like
from phasescope.readers.records import Record
from phasescope.readers.tables.frames import from_columns
from phasescope.readers.tables.shots import from_table
from phasescope.readers.theta.labels import labels
from phasescope.readers.theta.sidecars import Item, Settings


def claims(file: File) -> bool:
    zipped = file.start.startswith(b"PK") and b".npy" in file.start
    return zipped or file.start.startswith(b"\x93NUMPY") or file.suffix in (".npz", ".npy")


def read(file: File, log: Log) -> Sequence[Item]:
    if file.start.startswith(b"PK") or (file.suffix == ".npz" and b"NUMPY" not in file.start):
        return from_series(_members(file.path, log), log)
    return [_lone_array(file, log)]


def read_array(file: IO[bytes], size: int) -> Array:
    """An `.npy` stream of `size` bytes, whose header is checked before anything is allocated."""
    first = np.lib.format.read_magic(file) == (1, 0)
    header = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
    shape, _, dtype = header(file)
    if dtype.hasobject:
        raise ReadError(pickles.REFUSAL)
    if math.prod(shape) * dtype.itemsize > size:
        raise ReadError(f"It is cut short: an array of shape {shape} needs more bytes.")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def _members(path: Path, log: Log) -> dict[str, Array]:
    with zipfile.ZipFile(path) as archive:
        members = {m.filename[:-4]: m for m in archive.infolist() if m.filename.endswith(".npy")}
        size = sum(member.file_size for member in members.values())
        limits.check(size, limits.UNPACKED_BYTES, "unpacked bytes")
        arrays, ignored = {}, log.listed("ignore", members)
        for done, (name, member) in enumerate(members.items()):
            log.advance(done / len(members))
            if name not in ignored:
                with archive.open(member) as file, naming(f"array {name}"):
                    arrays[name] = read_array(file, member.file_size)
    return arrays


def _loaded(file: File) -> Array:
    with file.path.open("rb") as stream:
        return read_array(stream, file.path.stat().st_size)


def _lone_array(file: File, log: Log) -> Item:
    stem, array = file.stem, _loaded(file)
    if array.ndim < 2 and array.dtype.kind in "iuf" and log.files:
        if re.search(r"\d", stem) and array.size > 1 and is_bit_like(array):
            return from_arrays({"snapshots": array[None]}, log)
        if labels(stem, loose=False) and not named_for.settings(stem):
            raise NotShots("It holds one list of numbers.")
        return Settings({stem: exact(array)}, {})
    if beside := {other.stem: _loaded(other) for other in file.beside}:
        return from_arrays({stem: array, **beside}, log, ordered=False)
    return numbered_bases(array, stem, log) or from_array(array, log)


def from_array(array: Array, log: Log) -> Record:
    """One array with no name: a table if it has fields, text or a column of θ, and else shots."""
    if array.dtype.names:
        return from_series({"snapshots": array}, log)[0]
    if array.dtype.kind in "SU" and array.ndim == 1:
        return from_table(from_columns({"bits": array}), log)
    if array.ndim == 2 and array.shape[1] > 3 and array.dtype.kind in "iuf" and _has_theta(array):
        return from_table(from_columns(dict(enumerate(array.T))), log)
    return from_arrays({"snapshots": array}, log)


def _has_theta(array: Array) -> bool:
    """Whether a column at an end stays the same for blocks of shots, at values of its own."""
    inner = array[:2000, 1:-1][:, -8:]
    return any(
        in_blocks(column)
        and not np.isin(column[column == column], [-1, 0, 1, *np.unique(inner)]).all()
        for column in (array[:, 0], array[:, -1])
    )

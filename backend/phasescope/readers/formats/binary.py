"""Files of arrays: NumPy's `.npz` and `.npy`, and MATLAB's before v7.3."""

import math
import struct
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.readers import limits
from phasescope.readers.errors import naming
from phasescope.readers.files import natural
from phasescope.readers.formats.layouts import from_arrays
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables.columns import from_table
from phasescope.readers.tables.frames import from_columns
from phasescope.readers.theta.labels import pattern
from phasescope.readers.vocabulary import POSITIONS_NAME, SHOTS_NAME

PICKLE = (
    "It is pickled, and loading a pickle can run code. If you trust it, convert it:\n"
    "    import numpy as np\n"
    "    data = np.load(FILE, allow_pickle=True)  # add .item() for a dict in an .npy\n"
    '    np.savez("shots.npz", **{k: np.array(list(v), float) for k, v in data.items()})'
)


def records(
    arrays: dict[str, Array],
    log: Log,
    ordered: bool = True,
    attached: Mapping[str, dict[str, Array]] | None = None,
) -> list[Record]:
    """One record, or one for each array if they are named like `delta=0.5` and `delta=1.0`.

    `attached` has the attributes of each array.
    """
    attached = attached or {}
    keys = sorted((key for key, array in arrays.items() if holds_shots(key, array)), key=natural)
    if len(keys) == 1 and (fields := arrays[keys[0]].dtype.names):
        return [from_table(from_columns({f: arrays[keys[0]][f] for f in fields}), log)]
    if len(keys) < 2 or len({pattern(key) for key in keys}) > 1 or log.options.channels:
        attributes = {name: v for key in keys for name, v in attached.get(key, {}).items()}
        return [from_arrays(attributes | arrays, log, ordered)]
    found, others = [], {name: array for name, array in arrays.items() if name not in keys}
    for index, key in enumerate(keys):
        own = nth(others, index, len(keys)) | attached.get(key, {}) | {"snapshots": arrays[key]}
        with naming(key):
            found.append(from_arrays(own, log, ordered).within(key))
    return found


def nth(arrays: Mapping[str, Array], index: int, count: int) -> dict[str, Array]:
    """What one of `count` points gets: its own value of every array that has one for each."""
    return {k: np.asarray(v.flat[index]) if v.size == count > 1 else v for k, v in arrays.items()}


def holds_shots(name: str, array: Any) -> bool:
    """Whether it could: it is a matrix, a table, or bit strings by its name."""
    if array.dtype.kind not in "biuf":
        return bool(array.ndim and (array.dtype.names or SHOTS_NAME.fullmatch(name)))
    matrix = array.ndim > 1 and array.size > max(array.shape)
    return bool(matrix and not POSITIONS_NAME.fullmatch(name))


def read_array(file: IO[bytes], size: int) -> Array:
    """An `.npy` stream of `size` bytes, whose header is checked before anything is allocated."""
    first = np.lib.format.read_magic(file) == (1, 0)
    header = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
    shape, _, dtype = header(file)
    if dtype.hasobject:
        raise PhasescopeError(PICKLE)
    if math.prod(shape) * dtype.itemsize > size:
        raise PhasescopeError(f"It is cut short: an array of shape {shape} needs more bytes.")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def npz(path: Path, log: Log) -> Iterator[Record]:
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        limits.check(sum(m.file_size for m in members), limits.UNPACKED_BYTES, "unpacked bytes")
        arrays = {}
        for done, member in enumerate(members):
            log.advance(done / len(members))
            if (name := member.filename[:-4]) not in (log.options.ignore or ()):
                with archive.open(member) as file, naming(f"array {name}"):
                    arrays[name] = read_array(file, member.file_size)
    yield from records(arrays, log)


def npy(path: Path) -> Array:
    with path.open("rb") as file:
        return read_array(file, path.stat().st_size)


def matlab(path: Path, log: Log) -> Iterator[Record]:
    """Versions before 7.3, with the fields of structs and the cells of arrays as variables."""
    from scipy.io import loadmat

    limits.check(_inflated_size(path), limits.UNPACKED_BYTES, "unpacked bytes")
    pending = [(k, v) for k, v in loadmat(path).items() if isinstance(v, np.ndarray)]
    arrays = {}
    for name, array in pending:
        if array.dtype.names:
            pending += [(field, array[field]) for field in array.dtype.names]
        elif array.dtype == object:
            cells = [np.asarray(cell) for cell in array.ravel(order="F")]
            if len(cells) == 1:
                pending.append((name, cells[0]))
            elif all(cell.size == 1 and cell.dtype.kind in "biuf" for cell in cells):
                pending.append((name, np.array([cell.item() for cell in cells])))
            else:
                pending += [(f"{name}_{number}", cell) for number, cell in enumerate(cells, 1)]
        elif array.dtype.kind in "biuf":
            arrays[name] = array
    yield from records(arrays, log, ordered=False)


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

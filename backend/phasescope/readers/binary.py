"""Files of arrays: NumPy's `.npz` and `.npy`, HDF5 and MATLAB."""

import math
import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.readers import limits
from phasescope.readers.files import natural
from phasescope.readers.labels import pattern
from phasescope.readers.layouts import from_arrays
from phasescope.readers.records import Log, NotShots, Record, naming

PICKLE = (
    "It is pickled, and loading a pickle can run code. If you trust it, convert it:\n"
    "    import numpy as np\n"
    "    data = np.load(FILE, allow_pickle=True)  # add .item() for a dict in an .npy\n"
    '    np.savez("shots.npz", **{k: np.array(list(v), float) for k, v in data.items()})'
)


def records(arrays: dict[str, Array], log: Log, ordered: bool = True) -> list[Record]:
    """One record, or one for each array if they are named like `delta=0.5` and `delta=1.0`."""
    keys = sorted((key for key, array in arrays.items() if _is_matrix(key, array)), key=natural)
    if len(keys) < 2 or len({pattern(key) for key in keys}) > 1 or log.options.channels:
        return [from_arrays(arrays, log, ordered)]
    found = []
    for index, key in enumerate(keys):
        own = {
            name: array.ravel()[index] if array.size == len(keys) else array
            for name, array in arrays.items()
            if name not in keys
        }
        with naming(key):
            found.append(from_arrays({"snapshots": arrays[key], **own}, log, ordered).within(key))
    return found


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
                with archive.open(member) as file:
                    arrays[name] = read_array(file, member.file_size)
    yield from records(arrays, log)


def npy(path: Path) -> Array:
    with path.open("rb") as file:
        return read_array(file, path.stat().st_size)


def hdf5(path: Path, log: Log) -> Iterator[Record]:
    """One record for each group that holds shots. Attributes are metadata."""
    import h5py

    with path.open("rb") as start:
        matlab = start.read(6) == b"MATLAB"
    with h5py.File(path, "r") as file:
        groups: dict[str, dict[str, Any]] = {}

        # Visiting follows neither soft links nor links to other files.
        def collect(name: str, node: Any) -> None:
            if isinstance(node, h5py.Dataset) and node.dtype.kind in "biufS" and name[0] != "#":
                if node.external or node.is_virtual:
                    log.skip(name, "Its values lie in another file.")
                elif node.shape is not None and node.attrs.get("MATLAB_class") != b"char":
                    group, _, key = name.rpartition("/")
                    groups.setdefault(group, {})[key] = node

        file.visititems(collect)
        nodes = [node for group in groups.values() for node in group.values()]
        limits.check(sum(node.nbytes for node in nodes), limits.UNPACKED_BYTES, "unpacked bytes")
        for node in nodes:
            if node.nbytes > 2**24 and not node.id.get_storage_size():
                raise PhasescopeError(f"{node.name} was created, but never written.")
        holders = [g for g, held in groups.items() if any(map(_is_matrix, held, held.values()))]
        if not holders:
            raise NotShots("No array in it has the shape (…, shots, sites).")
        shared = {
            k: node for g, held in groups.items() if g not in holders for k, node in held.items()
        }
        for done, name in enumerate(holders):
            log.advance(done / len(holders))
            members = {**(shared if len(holders) == 1 else {}), **groups[name]}
            members |= {k: node for k, node in shared.items() if k.lower() == "positions"}
            arrays = {key: np.asarray(node[()]) for key, node in members.items()}
            arrays = {key: array.T if matlab else array for key, array in arrays.items()}
            if not matlab:
                for node in (file, file[name or "/"], *groups[name].values()):
                    attributes = ((key, np.asarray(value)) for key, value in node.attrs.items())
                    arrays |= {k: v for k, v in attributes if k not in members and _is_numeric(v)}
            part = name if len(holders) > 1 else ""
            with naming(part):
                found = records(arrays, log, ordered=False)
            yield from (record.within(part) for record in found)


def _is_numeric(array: Array) -> bool:
    return array.dtype.kind in "biuf"


def _is_matrix(name: str, array: Any) -> bool:
    return bool(array.ndim > 1 and array.size > max(array.shape) and name.lower() != "positions")


def matlab(path: Path, log: Log) -> Iterator[Record]:
    """Versions before 7.3, with the fields of structs taken as variables."""
    from scipy.io import loadmat

    limits.check(_inflated_size(path), limits.UNPACKED_BYTES, "unpacked bytes")
    pending = [(k, v) for k, v in loadmat(path).items() if isinstance(v, np.ndarray)]
    arrays = {}
    for name, array in pending:
        if array.dtype.names and array.size == 1:
            pending += [(field, np.asarray(array[field].item())) for field in array.dtype.names]
        elif _is_numeric(array):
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

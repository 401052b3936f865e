"""netCDF 3 and 4, as xarray writes them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.readers.arrays.dimensions import Variable, from_variables
from phasescope.readers.errors import naming
from phasescope.readers.files import File
from phasescope.readers.formats import hdf5
from phasescope.readers.log import Log
from phasescope.readers.records import Record

_NO_VARIABLE = "This is a netCDF dimension but not a netCDF variable"


def claims(file: File) -> bool:
    if not hdf5.claims(file):
        return file.start[:4] in (b"CDF\x01", b"CDF\x02") or file.suffix == ".nc"
    with hdf5.opened(file) as root:
        return "_NCProperties" in root.attrs or file.suffix == ".nc"


def read(file: File, log: Log) -> Iterable[Record]:
    return _version_4(file, log) if hdf5.claims(file) else [_version_3(file, log)]


def _version_3(file: File, log: Log) -> Record:
    from scipy.io import netcdf_file

    # SciPy offers no public list of a file's or a variable's attributes.
    with netcdf_file(file.path, mmap=False) as root:
        variables = {
            _utf8(name): _variable(map(_utf8, own.dimensions), own.data, own._attributes)
            for name, own in root.variables.items()
        }
        return from_variables(variables, _plain(root._attributes), log)


def _utf8(name: str) -> str:
    """SciPy decodes names as Latin-1, but the format has them in UTF-8."""
    return name.encode("latin-1").decode(errors="replace")


def _version_4(file: File, log: Log) -> Iterator[Record]:
    """One record for each group with shots."""
    with hdf5.opened(file) as root:
        groups = hdf5.data_sets(root, log)
        holders = [path for path, own in groups.items() if any(n.ndim > 1 for n in own.values())]
        for path in holders:
            # A group also sees the coordinates of the file.
            nodes = {k: n for k, n in groups["/"].items() if n.ndim < 2} | groups[path]
            variables = {
                name: _variable(_dimensions(node), np.asarray(node), node.attrs)
                for name, node in nodes.items()
                if _NO_VARIABLE not in str(node.attrs.get("NAME"))
            }
            part = path.lstrip("/") if len(holders) > 1 else ""
            with naming(part):
                record = from_variables(variables, _plain({**root.attrs, **root[path].attrs}), log)
            yield record.within(part)


def _dimensions(node: Any) -> Iterator[str]:
    for number, scales in enumerate(node.dims):
        path = scales[0].name if len(scales) else node.name if node.is_scale else f"dim_{number}"
        yield path.rpartition("/")[2]


def _variable(dimensions: Iterable[str], values: Array, attributes: Mapping[str, Any]) -> Variable:
    names, values = tuple(dimensions), values.astype(values.dtype.newbyteorder("="))
    if values.dtype == "S1" and names:  # Text, whose last dimension runs through its letters.
        names, values = (
            names[:-1],
            np.ascontiguousarray(values).view(f"S{values.shape[-1]}")[..., 0],
        )
    return Variable(names, values, _plain(attributes))


def _plain(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """With text as strings, and lone numbers as numbers."""
    plain = {}
    for name, value in attributes.items():
        value = value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
        plain[name] = value.decode(errors="replace") if isinstance(value, bytes) else value
    return plain

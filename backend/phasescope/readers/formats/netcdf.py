"""netCDF 3 and 4, read by xarray."""

from collections.abc import Iterator

from phasescope.readers.arrays.dimensions import from_dataset, from_tree
from phasescope.readers.errors import ReadError
from phasescope.readers.files import File
from phasescope.readers.formats import hdf5
from phasescope.readers.log import Log
from phasescope.readers.records import Record


def claims(file: File) -> bool:
    if not hdf5.claims(file):
        return file.start[:4] in (b"CDF\x01", b"CDF\x02") or file.suffix == ".nc"
    with hdf5.opened(file) as root:
        return "_NCProperties" in root.attrs or file.suffix == ".nc"


def read(file: File, log: Log) -> Iterator[Record]:
    import xarray as xr

    if not hdf5.claims(file):
        dataset = xr.load_dataset(file.path, engine="scipy", mmap=False, decode_cf=False)
        # SciPy decodes names as Latin-1, but the format has them in UTF-8.
        names = {name: name.encode("latin-1").decode(errors="replace") for name in dataset.coords}
        yield from_dataset(dataset.rename(names), log)
        return
    _check_members(file, log)
    with xr.open_datatree(file.path, engine="h5netcdf", phony_dims="sort", decode_cf=False) as tree:
        yield from from_tree(tree, log)


def _check_members(file: File, log: Log) -> None:
    """xarray would load arrays of any size, and follow links to other files."""
    with hdf5.opened(file) as root:
        hdf5.data_sets(root, log)
        linked = root.visit_links(lambda name: None if hdf5.is_own(root, name) else name)
        if linked or root.visititems(lambda name, node: name if hdf5.is_external(node) else None):
            raise ReadError("It has links, or values in other files, which are not followed.")

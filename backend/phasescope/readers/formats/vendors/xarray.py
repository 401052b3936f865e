"""xarray's `Dataset`, `DataArray` and `DataTree`."""

from typing import Any

from phasescope.readers.arrays.dimensions import from_dataset, from_tree
from phasescope.readers.log import Log
from phasescope.readers.records import Record

PACKAGES = ("xarray",)


def read(node: dict[str, Any], log: Log) -> list[Record] | None:
    """As `to_dict()` gives either."""
    if not {"dims", "coords", "attrs"} <= node.keys():
        return None
    import xarray as xr

    return read_object((xr.Dataset if "data_vars" in node else xr.DataArray).from_dict(node), log)


def read_object(result: Any, log: Log) -> list[Record]:
    if hasattr(result, "subtree"):
        return list(from_tree(result.copy(deep=True), log))
    if not hasattr(result, "data_vars"):
        result = result.to_dataset(name=result.name or "snapshots", promote_attrs=True)
    return [from_dataset(result.copy(deep=True), log)]

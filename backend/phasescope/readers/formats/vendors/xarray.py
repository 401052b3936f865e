"""xarray's `Dataset` and `DataArray`."""

from typing import Any

import numpy as np

from phasescope.readers.arrays.dimensions import Variable, from_variables
from phasescope.readers.log import Log
from phasescope.readers.records import Record

PACKAGES = ("xarray",)


def read(node: dict[str, Any], log: Log) -> list[Record] | None:
    """As `to_dict()` gives either."""
    if not {"dims", "coords", "attrs"} <= node.keys():
        return None
    own = node["data_vars"] if "data_vars" in node else {node.get("name") or "snapshots": node}
    variables = {
        name: Variable(tuple(entry["dims"]), np.array(entry["data"]), entry["attrs"])
        for name, entry in (node["coords"] | own).items()
    }
    return [from_variables(variables, node["attrs"], log)]


def read_object(result: Any, log: Log) -> list[Record]:
    return read(result.to_dict(data="array"), log) or []

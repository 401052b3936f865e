"""pytket's `BackendResult`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from phasescope.readers.log import Log
from phasescope.readers.records import Record

PACKAGES = ("pytket",)


def read(node: dict[str, Any], log: Log) -> list[Record] | None:
    held = isinstance(node.get("shots", node.get("counts")), dict | list)
    return [_record(node)] if held and {"qubits", "bits"} <= node.keys() else None


def read_object(result: Any, log: Log) -> list[Record]:
    return [_record(result.to_dict())]


def _record(result: Mapping[str, Any]) -> Record:
    """With the bits in increasing order."""
    entries = None if "shots" in result else result["counts"]
    outcomes = [result["shots"]] if entries is None else [entry["outcome"] for entry in entries]
    packed = np.concatenate([outcome["array"] for outcome in outcomes]).astype(np.uint8)
    order = sorted(range(outcomes[0]["width"]), key=result["bits"].__getitem__)
    counts = None if entries is None else np.array([entry["count"] for entry in entries], float)
    return Record({"snapshots": np.unpackbits(packed, axis=1)[:, order]}, counts=counts)

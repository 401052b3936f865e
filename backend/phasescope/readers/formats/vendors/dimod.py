"""dimod's `SampleSet`, as D-Wave's annealers return it."""

from typing import Any

import numpy as np

from phasescope.readers.files import natural
from phasescope.readers.log import Log
from phasescope.readers.numbers import compact, filled_shape
from phasescope.readers.records import Record
from phasescope.readers.theta.labels import parameters_in

PACKAGES = ("dimod",)


def read(node: dict[str, Any], log: Log) -> list[Record] | None:
    if node.get("type") != "SampleSet" or "sample_data" not in node:
        return None
    samples = np.array(node["sample_data"]["data"]).reshape(node["sample_data"]["shape"])
    if node.get("sample_packed", True):
        # Variable i is bit i of a row of little-endian 32-bit words.
        bits = np.unpackbits(samples.astype("<u4").view(np.uint8), axis=1, bitorder="little")
        samples = bits[:, : node["num_variables"]].view(np.int8)
        samples = 2 * samples - 1 if node["variable_type"] == "SPIN" else samples
    # A sampler returns its variables in any order.
    labels = node["variable_labels"]
    order = sorted(range(len(labels)), key=lambda index: natural(str(labels[index])))
    info = {k: v for k, v in (node.get("info") or {}).items() if isinstance(v, int | float)}
    gridded = all(isinstance(x, list | tuple) and len(x) in (2, 3) for x in labels)
    record = Record(
        {"snapshots": compact(samples[:, order])},
        counts=np.array(node["vectors"]["num_occurrences"]["data"], float),
        shape=filled_shape(labels) if gridded else None,
        metadata=parameters_in(info),
        levels=node["variable_type"] != "REAL",
    )
    return [record]


def read_object(result: Any, log: Log) -> list[Record]:
    return read(result.to_serializable(pack_samples=False), log) or []

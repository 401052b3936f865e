"""dimod's `SampleSet`, as D-Wave's annealers return it."""

import math
from typing import Any

import numpy as np

from phasescope.readers.files import natural
from phasescope.readers.log import Log
from phasescope.readers.numbers import compact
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
    names = [natural(str(label)) for label in node["variable_labels"]]
    order = sorted(range(len(names)), key=names.__getitem__)
    info = {k: v for k, v in (node.get("info") or {}).items() if isinstance(v, int | float)}
    record = Record(
        {"snapshots": compact(samples[:, order])},
        counts=np.array(node["vectors"]["num_occurrences"]["data"], float),
        shape=_grid([node["variable_labels"][index] for index in order]),
        metadata=parameters_in(info),
        levels=node["variable_type"] != "REAL",
    )
    return [record]


def read_object(result: Any, log: Log) -> list[Record]:
    return read(result.to_serializable(pack_samples=False), log) or []


def _grid(names: list[Any]) -> tuple[int, ...] | None:
    """The shape of variables that are named (row, column) or (layer, row, column), and fill it."""
    if not all(isinstance(name, list | tuple) and len(name) in (2, 3) for name in names):
        return None
    shape = tuple(len(set(map(str, axis))) for axis in zip(*names, strict=False))
    return shape if math.prod(shape) == len(names) else None

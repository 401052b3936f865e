"""Qiskit's `Result`, and the results of its samplers. Qubit 0 is written on the right."""

import base64
import io
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import limits
from phasescope.readers.errors import NotShots
from phasescope.readers.formats.npy import read_array
from phasescope.readers.formats.vendors import circuits
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables import strings

PACKAGES = ("qiskit", "qiskit_aer", "qiskit_ibm_runtime")

_Pub = tuple[Record, Mapping[str, Any]]
"""The shots of one circuit, and its metadata."""

_SAMPLED = ("PrimitiveResult", "SamplerPubResult", "PubResult", "DataBin", "BitArray")


def read(node: dict[str, Any], log: Log) -> list[Record] | None:
    if "backend_name" in node and "results" in node:
        return _result(node, log)
    kind = node.get("__type__")
    if kind not in _SAMPLED:
        return None
    pubs = node["__value__"]["pub_results"] if kind == "PrimitiveResult" else [node]
    return circuits.described([(n, *_saved_pub(pub, log)) for n, pub in enumerate(pubs, 1)])


def read_object(result: Any, log: Log) -> list[Record]:
    if isinstance(result, dict):  # Counts
        return [replace(strings.counted(result, log), bit_order="right")]
    if hasattr(result, "backend_name"):
        return _result(result.to_dict(), log)
    pubs = result if type(result).__name__ == "PrimitiveResult" else [result]
    return circuits.described([(n, *_live_pub(pub, log)) for n, pub in enumerate(pubs, 1)])


def _result(result: Mapping[str, Any], log: Log) -> list[Record]:
    """`Result.to_dict()`, whose keys are hexadecimal."""
    found = []
    for number, experiment in enumerate(result["results"], 1):
        header, data = experiment.get("header") or {}, experiment.get("data") or {}
        if not (shots := data.get("memory") or data.get("counts")):
            log.skip(f"circuit {number}", "It has no counts.")
            continue
        record = strings.counted(shots, log, width=header.get("memory_slots"))
        found.append((number, replace(record, bit_order="right"), header.get("metadata") or {}))
    return circuits.described(found)


def _saved_pub(node: Mapping[str, Any], log: Log) -> _Pub:
    """As `RuntimeEncoder` writes a circuit's result, its `DataBin` or one `BitArray`."""
    metadata = node["__value__"].get("metadata") or {}
    node = node["__value__"].get("data", node)
    data = node["__value__"]
    # Keys may have been sorted since, so only `field_names` has the registers' order.
    fields = {n: data["fields"][n] for n in data["field_names"]} if "fields" in data else {"": node}
    registers = {}
    for name, entry in fields.items():
        if isinstance(entry, dict) and entry.get("__type__") == "BitArray":
            packed = base64.b64decode(entry["__value__"]["array"]["__value__"])
            plain = zlib.decompressobj().decompress(packed, limits.JSON_BYTES)
            array = read_array(io.BytesIO(plain), len(plain))
            registers[name] = _bits(array, entry["__value__"]["num_bits"])
    return _pub(registers, metadata, log)


def _live_pub(pub: Any, log: Log) -> _Pub:
    data = getattr(pub, "data", pub)
    fields = data.items() if hasattr(data, "items") else [("", data)]
    registers = {n: _bits(f.array, f.num_bits) for n, f in fields if hasattr(f, "num_bits")}
    return _pub(registers, getattr(pub, "metadata", {}), log)


def _bits(packed: Array, count: int) -> Array:
    """(..., shots, bits) as Qiskit prints them."""
    return np.unpackbits(packed, axis=-1)[..., -count:]


def _pub(registers: Mapping[str, Array], metadata: Mapping[str, Any], log: Log) -> _Pub:
    if not registers:
        raise NotShots("It holds expectation values, not a sampler's shots.")
    bits = np.concatenate(circuits.joined(registers, log)[::-1], axis=-1)
    # A result does not keep the values that its circuit's parameters were bound to.
    sweep = [length for length in bits.shape[:-2] if length > 1]
    names = ["binding"] if len(sweep) == 1 else [f"binding_{n + 1}" for n in range(len(sweep))]
    record = Record(
        {"snapshots": bits.reshape(-1, bits.shape[-1])},
        theta={name: index.ravel() for name, index in zip(names, np.indices(sweep), strict=True)},
        numbered=bool(sweep),
        bit_order="right",
    )
    return record, metadata.get("circuit_metadata") or {}

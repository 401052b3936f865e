"""Results of gate-based machines in their vendors' JSON: Qiskit, pytket and Braket."""

import base64
import io
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.readers import limits
from phasescope.readers.formats.binary import read_array
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables import strings
from phasescope.readers.theta.labels import numbers_in


def counted(shots: Any, log: Log, basis: str = "", width: int | None = None) -> Record:
    """From `{bit string: count}`, or from a list of bit strings."""
    blame = strings.in_entry
    cells = np.array([key.encode() for key in shots])
    letters = strings.bases(np.array([basis.encode()]), blame) if basis else None
    values, right = strings.outcomes(cells, log, blame, width if letters is None else letters.size)
    bases = None
    if letters is not None:
        if letters.size not in (1, values.shape[1]):
            raise PhasescopeError(f"The basis {basis} does not fit {values.shape[1]} sites.")
        bases = np.broadcast_to(letters[:, ::-1] if right else letters, values.shape)
    counts = np.array(list(shots.values()), float) if isinstance(shots, dict) else None
    return Record({"snapshots": values}, counts=counts, bases=bases, reversed=right)


def qiskit(result: Mapping[str, Any], log: Log) -> Iterator[Record]:
    """`Result.to_dict()`, whose keys are hexadecimal with bit 0 lowest."""
    for number, experiment in enumerate(result["results"], 1):
        header, data = experiment.get("header") or {}, experiment.get("data") or {}
        if not (shots := data.get("memory") or data.get("counts")):
            log.skip(f"circuit {number}", "It has no counts.")
            continue
        log.choose("bit_order", "right", ["left"], "Qiskit puts qubit 0 on the right.")
        record = counted(shots, log, width=header.get("memory_slots"))
        metadata = numbers_in(header.get("metadata") or {})
        yield replace(record, metadata=metadata, source=f"circuit {number}")


def qiskit_runtime(result: Mapping[str, Any]) -> Record:
    """A sampler's result for one circuit. Its registers are joined in their order."""
    fields = result["data"]["__value__"]["fields"].values()
    registers = [
        _bit_array(field["__value__"]) for field in fields if field["__type__"] == "BitArray"
    ]
    bits = np.concatenate(registers, axis=-1)
    points = bits.size // (bits.shape[-2] * bits.shape[-1])
    return Record(
        {"snapshots": bits.reshape(-1, bits.shape[-1])},
        # The file does not keep the values that a circuit's parameters were bound to.
        theta={"binding": np.arange(points)} if points > 1 else {},
        metadata=numbers_in((result.get("metadata") or {}).get("circuit_metadata") or {}),
    )


def _bit_array(value: Mapping[str, Any]) -> Array:
    """(..., shots, bits) with bit 0 first."""
    packed = base64.b64decode(value["array"]["__value__"])
    plain = zlib.decompressobj().decompress(packed, limits.JSON_BYTES)
    bits = np.unpackbits(read_array(io.BytesIO(plain), len(plain)), axis=-1)
    return bits[..., ::-1][..., : value["num_bits"]]


def pytket(result: Mapping[str, Any]) -> Record:
    """`BackendResult.to_dict()`, with the bits in increasing order."""
    entries = None if "shots" in result else result["counts"]
    outcomes = [result["shots"]] if entries is None else [entry["outcome"] for entry in entries]
    packed = np.concatenate([outcome["array"] for outcome in outcomes]).astype(np.uint8)
    order = sorted(range(outcomes[0]["width"]), key=result["bits"].__getitem__)
    counts = None if entries is None else np.array([entry["count"] for entry in entries], float)
    return Record({"snapshots": np.unpackbits(packed, axis=1)[:, order]}, counts=counts)


def braket(result: Mapping[str, Any]) -> Record:
    if not result.get("measurements"):
        raise PhasescopeError("It holds no shots. Probabilities alone carry no error bars.")
    shots = np.array(result["measurements"], np.int8)
    action = (result.get("additionalMetadata") or {}).get("action") or {}
    return Record(
        {"snapshots": shots[:, np.argsort(result["measuredQubits"])]},
        metadata=numbers_in(action.get("inputs") or {}),
    )

"""Cirq's `Result`, alone or in the list that `run_sweep` returns."""

import io
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.readers.errors import Question
from phasescope.readers.files import natural
from phasescope.readers.formats.npy import read_array
from phasescope.readers.formats.vendors import circuits
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.theta.labels import numbers_in, pattern

PACKAGES = ("cirq", "cirq_google")


def read(node: dict[str, Any], log: Log) -> list[Record] | None:
    if "cirq_type" not in node:
        return None
    packed = node.get("records", node.get("measurements"))
    if not isinstance(packed, dict):
        return []
    measured = {key: _digits(value) for key, value in packed.items()}
    bound = {
        name["name"] if isinstance(name, dict) else name: value  # A string, or a SymPy symbol.
        for name, value in node["params"]["param_dict"]
    }
    return [_record(measured, bound, log)]


def read_object(result: Any, log: Log) -> list[Record]:
    bound = {str(name): value for name, value in result.params.param_dict.items()}
    return [_record(result.records, bound, log)]


def _digits(packed: Mapping[str, Any]) -> Array:
    raw = bytes.fromhex(packed["packed_digits"])
    if not packed["binary"]:
        return read_array(io.BytesIO(raw), len(raw))
    bits = np.unpackbits(np.frombuffer(raw, np.uint8))
    return bits[: math.prod(packed["shape"])].reshape(packed["shape"])


def _record(measured: Mapping[str, Array], bound: Mapping[str, Any], log: Log) -> Record:
    """From (shots, times measured, qubits) for each key; older files lack the second dimension."""
    keys = list(measured)
    if len({pattern(key) for key in keys}) == 1:  # One key a qubit, such as q(0) and q(1).
        keys.sort(key=natural)
    registers = circuits.joined({key: measured[key] for key in keys}, log)
    if any(register.ndim == 3 and register.shape[1] > 1 for register in registers):
        question = "A key was measured several times in a shot. Which hold the sites?"
        raise Question(question, "channels", keys)
    shots = np.hstack([own.reshape(len(own), own.shape[-1]) for own in registers])
    return Record({"snapshots": shots}, metadata=numbers_in(bound), levels=True)

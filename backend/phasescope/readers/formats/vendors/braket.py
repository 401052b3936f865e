"""Amazon Braket's results of circuits and of analog programs."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from phasescope.readers.errors import ReadError
from phasescope.readers.formats.vendors.atoms import MICROMETRES, Shot, atom_record
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables import strings
from phasescope.readers.theta.labels import numbers_in

PACKAGES = ("braket",)


def read(node: dict[str, Any], log: Log) -> list[Record] | None:
    if "measuredQubits" not in node and "taskMetadata" not in node:
        return None
    program = (node.get("additionalMetadata") or {}).get("action") or {}
    if "measuredQubits" not in node:
        return [_analog([_shot(shot) for shot in node["measurements"]], program)]
    if node.get("measurements"):
        record = Record({"snapshots": np.array(node["measurements"], np.int8)})
    else:
        record = strings.counted(_counts(node), log)
    return [_circuit(record, node["measuredQubits"], program)]


def read_object(result: Any, log: Log) -> list[Record]:
    if hasattr(result, "json"):  # The schema's own classes.
        return read(json.loads(result.json()), log) or []
    action = result.additional_metadata and result.additional_metadata.action
    program = json.loads(action.json()) if action else {}
    if hasattr(result, "measured_qubits"):
        record = Record({"snapshots": np.array(result.measurements, np.int8)})
        return [_circuit(record, result.measured_qubits, program)]
    shots = [(s.status.value, s.pre_sequence, s.post_sequence) for s in result.measurements]
    return [_analog(shots, program)]


def _shot(saved: Mapping[str, Any]) -> Shot:
    images = saved.get("shotResult") or {}
    status = saved["shotMetadata"]["shotStatus"]
    return status, images.get("preSequence"), images.get("postSequence")


def _counts(result: Mapping[str, Any]) -> dict[str, int]:
    """From probabilities and the number of shots, rounded as Braket's SDK does."""
    shots = (result.get("taskMetadata") or {}).get("shots")
    probabilities = result.get("measurementProbabilities")
    if not shots or not probabilities:
        raise ReadError("It holds no shots. Probabilities alone carry no error bars.")
    return {bits: round(probability * shots) for bits, probability in probabilities.items()}


def _circuit(record: Record, qubits: Sequence[int], program: Mapping[str, Any]) -> Record:
    """With the sites in the order of the qubits' numbers."""
    shots, inputs = record.matrix[:, np.argsort(qubits)], numbers_in(program.get("inputs") or {})
    return Record({"snapshots": shots}, counts=record.counts, metadata=inputs)


def _analog(shots: Sequence[Shot], program: Mapping[str, Any]) -> Record:
    register = program.get("setup", {}).get("ahs_register", {})
    sites = np.array(register["sites"], float) * MICROMETRES if register else None
    return atom_record(shots, sites, register.get("filling"), program=program)

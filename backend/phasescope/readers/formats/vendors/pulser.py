"""Pulser's `Results`, in which 1 is the Rydberg state and atom 0 is written on the left."""

import json
from dataclasses import replace
from typing import Any

from phasescope.readers.errors import NotShots, Question
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables import strings

PACKAGES = ("pulser", "pulser_simulation")


def read(node: dict[str, Any], log: Log) -> list[Record] | None:
    if not {"atom_order", "tagmap", "results", "times"} <= node.keys():
        return None
    sampled = {tag: key for tag, key in node["tagmap"].items() if _is_counts(node["results"][key])}
    if not sampled:
        raise NotShots("It holds no bit strings. Add the observable BitStrings to the emulation.")
    asked = log.listed("channels", sampled)
    if len(asked or sampled) > 1:
        raise Question("Which of these observables holds the shots?", "channels", sampled)
    key = sampled[next(iter(asked or sampled))]
    # Times are fractions of the sequence. Results of hardware have no duration.
    duration = node.get("total_duration") or 1
    units = {"time": "ns"} if node.get("total_duration") else {}
    return [
        replace(_counted(counts, log), metadata={"time": time * duration}, units=units)
        for time, counts in zip(node["times"][key], node["results"][key], strict=True)
    ]


def read_object(result: Any, log: Log) -> list[Record]:
    if "bitstring_counts" in vars(result):  # A SampledResult, which has no times.
        return [_counted(result.bitstring_counts, log)]
    if not hasattr(result, "to_abstract_repr"):
        raise NotShots("It holds states, not shots. Give what sample_final_state() returns.")
    return read(json.loads(result.to_abstract_repr()), log) or []


def _is_counts(values: list[Any]) -> bool:
    return all(isinstance(value, dict) and all(map(str.isdigit, value)) for value in values)


def _counted(counts: dict[str, int], log: Log) -> Record:
    return replace(strings.counted(counts, log), bit_order="left")

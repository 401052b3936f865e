"""What the results of circuits share: registers, and the metadata that users attach."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from phasescope.arrays import Array
from phasescope.readers import named_for
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables import strings
from phasescope.readers.tables.cells import sort
from phasescope.readers.theta.labels import parameters_in

Circuit = tuple[int, Record, Mapping[str, Any]]
"""Its number in the job, its shots, and the metadata that its author attached."""


def joined(registers: Mapping[str, Array], log: Log) -> list[Array]:
    """The registers that hold the sites, in order: all of them, or those that were asked for."""
    names = log.listed("channels", registers) or list(registers)
    if len(registers) > 1:
        reason = "The registers are joined in this order."
        log.choose("channels", ",".join(names), registers, reason)
    return [registers[name] for name in names]


def described(circuits: Sequence[Circuit]) -> list[Record]:
    """With what their metadata says. Circuits whose words differ are different variants."""
    variants: dict[str, int] = {}
    records = []
    for number, record, metadata in circuits:
        flat = dict(metadata)
        for inner in metadata.values():
            flat |= inner if isinstance(inner, dict) else {}
        numbers, words = parameters_in(flat), {}
        for name, value in flat.items():
            text = "".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
            if re.search("bas[ei]s|pauli", name, re.I) and sort(text) == "bases":
                record = strings.in_basis(record, text)  # Written like the outcomes.
            elif isinstance(value, str) and name not in numbers and not named_for.tally(name):
                words[name] = value
        variant = variants.setdefault(str(sorted(words.items())), len(variants) + 1)
        part = f"circuit {number}" if len(circuits) > 1 else ""
        records.append(replace(record, metadata=numbers, program={"variant": variant}, source=part))
    return records

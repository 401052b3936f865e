"""What the results of circuits share: registers, and the metadata that users attach."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from phasescope.arrays import Array
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables import strings
from phasescope.readers.tables.cells import sort
from phasescope.readers.theta.labels import numbers_in
from phasescope.readers.vocabulary import (
    may_be_parameter,
)


def joined(registers: Mapping[str, Array], log: Log) -> list[Array]:
    """The registers that hold the sites, in order: all of them, or those that were asked for."""
    names = log.listed("channels", registers) or list(registers)
    if len(registers) > 1:
        reason = "The registers are joined in this order."
        log.choose("channels", ",".join(names), registers, reason)
    return [registers[name] for name in names]


def with_metadata(record: Record, metadata: Mapping[str, Any]) -> Record:
    """Numbers may be θ. Letters under a name such as `basis` are written like the outcomes."""
    for name, value in metadata.items():
        letters = "".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        if re.search("bas[ei]s|pauli", name, re.I) and sort(letters) == "bases":
            record = strings.in_basis(record, letters)
    numbers = numbers_in(metadata)
    return replace(record, metadata={k: v for k, v in numbers.items() if may_be_parameter(k)})


def numbered(records: Sequence[Record]) -> list[Record]:
    """Named for their circuits, if there are several."""
    if len(records) == 1:
        return list(records)
    return [record.within(f"circuit {number}") for number, record in enumerate(records, 1)]

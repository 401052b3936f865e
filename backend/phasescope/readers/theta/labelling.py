"""θ from what labels whole records: metadata, names, pulse programs and file numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from phasescope.readers import named_for
from phasescope.readers.errors import Question
from phasescope.readers.log import Log
from phasescope.readers.numbers import count_points
from phasescope.readers.records import Record
from phasescope.readers.theta.columns import Columns, is_clock, measured
from phasescope.readers.theta.labels import path_labels

_FEW_CONSTANTS = 3
"""A single point with no more constants than this has them as its θ."""


@dataclass(frozen=True, eq=False)
class Source:
    origin: str
    trust: Literal["stated", "loose", "measured", "program", "counter"]
    """Loose labels are read into names. Counters and results are θ only where nothing else is."""
    columns: Columns
    """NaN where a record lacks the label."""


class Labelling:
    """The labels of records, of which those are added that tell more points apart."""

    def __init__(self, records: Sequence[Record], own: Columns, log: Log) -> None:
        self.records, self.log = records, log
        self.blocks = [len(record.blocks) for record in records]
        metadata = self._columns([record.metadata for record in records])
        programs = self._columns([record.program for record in records])
        results = {
            name: metadata.pop(name)
            for name, values in list(metadata.items())
            if named_for.auxiliary(name) or is_clock(name, values)
        }
        doubtful = {k: metadata.pop(k) for k in list(metadata) if named_for.measured(k)}
        # How names are spelled is worth a question only if they are needed.
        given = [*own.values(), *metadata.values()]
        index = np.repeat(np.arange(len(records)), self.blocks)
        told_apart = given and count_points([*given, index]) == count_points(given)
        needed = len(records) == 1 or not told_apart
        by_hand = not records[0].machine_named
        ask = by_hand and (needed or log.options.hyphens or log.options.underscores)
        named = path_labels([record.source for record in records], log if ask else None)
        self.units = {label.name: label.unit for found in named for label in found if label.unit}
        stated, loose, counters = (
            self._columns([{x.name: x.value for x in found if x.kind == kind} for found in named])
            for kind in ("stated", "loose", "counter")
        )
        # A file's name rounds what its metadata gives in full.
        stated |= {k: v for k, v in metadata.items() if k in stated and np.isfinite(v).all()}
        # Files that are each in one basis are numbered for their bases.
        fixed = (r.bases for r in records if r.bases is not None)
        per_basis = len({rows[0].tobytes() for rows in fixed if np.all(rows[:50] == rows[0])}) > 1
        counters = counters if by_hand and not per_basis else {}
        self.sources = [
            Source("the files' names", "stated", stated),
            Source("the metadata", "stated", metadata),
            Source("words and numbers in the files' names", "loose", loose if by_hand else {}),
            Source("the metadata", "measured", doubtful),
            Source("the programs that were run", "program", programs),
            Source("the numbers of files and circuits", "counter", counters),
            Source("the metadata", "counter", results),
        ]
        self.certain = {*stated, *programs, *counters, *(own if records[0].numbered else ())}
        """Names that are not to be taken for counters of repetitions."""

    def _columns(self, found: Sequence[Mapping[str, float]]) -> Columns:
        names = dict.fromkeys(name for row in found for name in row)
        ignored = self.log.listed("ignore", names)
        return {
            name: np.repeat([row.get(name, np.nan) for row in found], self.blocks)
            for name in names
            if name not in ignored
        }

    def varying(self) -> list[str]:
        """The labels that vary in the most trusted source that has any."""
        found = ([*_varying(s.columns)] for s in self.sources if s.trust != "counter")
        return next(filter(None, found), [])

    def added_to(
        self, own: Columns, fixed: Mapping[str, float], known: Sequence[str]
    ) -> tuple[Columns, dict[str, float]]:
        """All parameters and constants. `known` are the records' own, also those left out."""
        log, records = self.log, self.records
        columns, offered, origins, constants = dict(own), dict(own), [], dict(fixed)
        for source in self.sources:
            taken = {name.casefold() for name in [*offered, *fixed]}
            new = {k: v for k, v in source.columns.items() if k.casefold() not in taken}
            varying = _varying(new)
            if source.trust in ("stated", "measured"):
                same = (k for k, v in new.items() if k not in varying and np.isfinite(v).all())
                constants |= {name: float(new[name][0]) for name in same}
                offered |= new
            else:
                varying = {k: v for k, v in varying.items() if np.isfinite(v).mean() >= 0.5}
                named = source.trust == "loose" and (not own or log.joined is not None)
                offered |= new if named else varying
            if source.trust == "measured":
                followers = measured(columns | varying, columns, log)
                varying = {k: v for k, v in varying.items() if k not in followers}
            elif source.trust == "program":  # Numbers that change together are one parameter.
                varying = dict({v.tobytes(): (k, v) for k, v in varying.items()}.values())
            elif source.trust == "counter":
                if not columns and log.options.parameters is None:
                    self._check_complete(self._lone_labels())
                told = [v for k, v in columns.items() if k not in own or not records[0].numbered]
                varying = varying if count_points(told) == 1 else {}
            both = columns | varying
            if varying and count_points(both.values()) > count_points(columns.values()):
                columns = both
                origins.append(source.origin)
        if not columns and len(records) > 1 and len({r.source for r in records}) == len(records):
            offered["file"] = np.repeat(np.arange(len(records)) + 1.0, self.blocks)
        wanted = log.options.parameters
        if wanted is not None:
            columns = self._wanted(wanted, own, offered, known)
        elif log.joined is not None:
            columns = _like(log.joined.names, columns, offered, constants, log)
        elif not columns:
            few = constants if len(constants) <= _FEW_CONSTANTS else ()
            columns = {name: offered[name] for name in few if name in offered}
        if origins or (offered.keys() - own.keys() and (wanted or len(records) > 1)):
            reason = f"From {' and '.join(origins)}." if origins else "No label adds points."
            log.choose("parameters", ",".join(columns) or "none", [*offered, "none"][:20], reason)
        self._check_complete(columns)
        return columns, {name: value for name, value in constants.items() if name not in columns}

    def _lone_labels(self) -> Columns:
        """Stated labels with one value, which are θ all the same if others give none or NaN."""
        stated, metadata = (source.columns for source in self.sources[:2])
        nan = {k for record in self.records for k, v in record.metadata.items() if math.isnan(v)}
        return stated | {k: v for k, v in metadata.items() if k in nan and np.isfinite(v).any()}

    def _wanted(
        self, wanted: Sequence[str], own: Columns, offered: Columns, known: Sequence[str]
    ) -> Columns:
        columns = {name: offered[name] for name in self.log.listed("parameters", offered)}
        for name in wanted:
            if name != "none" and ("parameters", name) not in self.log.applied:
                question = f"{self.records[0].source}: There is no parameter {name!r}."
                raise Question(question, "parameters", dict.fromkeys([*known, *offered, "none"]))
        # A table's columns may have been asked for by their numbers.
        return columns | own

    def _check_complete(self, columns: Columns) -> None:
        for name, column in columns.items():
            if not (known := np.isfinite(column)).all():
                index = int(np.searchsorted(np.cumsum(self.blocks), known.argmin(), "right"))
                raise self.records[index].error(
                    f"It gives no number for {name}, as the others do. Correct it, or leave it out "
                    "with the option `exclude`."
                )


def _varying(columns: Columns) -> Columns:
    return {k: v for k, v in columns.items() if len(np.unique(v[v == v].round(12))) > 1}


def _like(
    names: list[str], columns: Columns, offered: Columns, constants: dict[str, float], log: Log
) -> Columns:
    """The parameters of the data set that is being added to, which may have renamed them."""
    columns = {name: offered[name] for name in names if name in offered} | columns
    lacking = [name for name in names if name not in columns and name not in constants]
    spare = [name for name in columns if name not in names]
    spare = spare or [name for name in offered if name not in names]
    if not lacking or len(lacking) != len(spare):
        return columns
    columns |= {name: offered[name] for name in spare}
    if log.options.names is not None:
        return columns
    renamed = dict(zip(spare, lacking, strict=True))
    reason = f"The new files have {', '.join(spare)} in place of {', '.join(lacking)}."
    log.choose("names", ",".join(renamed.get(name, name) for name in columns), [], reason)
    return {renamed.get(name, name): values for name, values in columns.items()}

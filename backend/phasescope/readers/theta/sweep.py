"""θ of all records: their own columns, what was typed, and the labels that tell them apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Parameter
from phasescope.option_types import typed_axes
from phasescope.readers import limits
from phasescope.readers.errors import Question
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.theta.columns import check_complete, check_counters, own_columns, sifted
from phasescope.readers.theta.labelling import Labelling
from phasescope.readers.theta.rounding import check_steps, rounded
from phasescope.readers.theta.typed import with_typed


@dataclass(frozen=True, eq=False)
class Sweep:
    parameters: list[Parameter]
    theta: Array
    """(blocks, parameters)."""
    sizes: Array
    """(blocks,) rows, running through the records in order."""
    constants: dict[str, float]


def find_sweep(records: Sequence[Record], log: Log) -> Sweep:
    known = list(dict.fromkeys(name for record in records for name in record.theta))
    records = [_in_runs(_selected(record, log)) for record in records]
    if log.options.theta is not None:
        records = [_in_runs(record) for record in with_typed(records, log)]
    sizes = np.concatenate([record.blocks for record in records])
    units = {name: unit for record in records for name, unit in record.units.items()}
    columns = own_columns(records)
    # Typed values, and those in our own files, are taken as they are.
    certain = set(columns if records[0].facts else typed_axes(log.options.theta or ""))
    columns = rounded(columns, certain, sizes, log)
    # Typed values replace the labels, unless each record's sweep got the same ones.
    labelled = log.options.theta is None or records[0].numbered
    labelling = Labelling(records, columns, log) if labelled else None
    constants: dict[str, float] = {}
    if log.options.parameters is None:
        varying = labelling.varying() if labelling else []
        columns, constants = sifted(records, columns, certain, varying, log)
    check_complete(records, columns)
    if labelling:
        own = set(columns)
        columns, constants = labelling.added_to(columns, constants, known)
        columns = rounded(columns, own, sizes, log)
        units |= labelling.units
        certain |= labelling.certain
    limits.check(len(columns), limits.PARAMETERS, f"parameters in {records[0].source}")
    check_steps(columns, log)
    if log.options.parameters is None:
        check_counters(columns, certain | {name for name in units if units[name]}, log)
    theta = np.column_stack([np.zeros((len(sizes), 0)), *columns.values()])
    named = _renamed(list(columns), [units.get(name, "") for name in columns], log)
    return Sweep(named, theta, sizes, constants)


def _selected(record: Record, log: Log) -> Record:
    """Without what the options `ignore` and `parameters` leave out."""
    ignored = log.listed("ignore", [*record.theta, *record.metadata, *record.program])
    wanted = log.listed("parameters", record.theta)
    # A table has picked its columns already, also by their numbers and with their units.
    picked = log.options.parameters is None or (
        record.lines is not None and log.options.parameters != ("none",)
    )
    theta = {k: v for k, v in record.theta.items() if k not in ignored and (picked or k in wanted)}
    return replace(record, theta=theta, sizes=record.sizes if theta else None)


def _in_runs(record: Record) -> Record:
    """Consecutive blocks at one θ become one, which keeps sorting cheap."""
    changes = np.zeros(len(record.blocks), bool)
    for values in record.theta.values():
        changes[1:] |= values[1:] != values[:-1]
    starts = np.r_[0, np.flatnonzero(changes)]
    theta = {name: values[starts] for name, values in record.theta.items()}
    return replace(record, theta=theta, sizes=np.add.reduceat(record.blocks, starts))


def _renamed(names: list[str], units: list[str], log: Log) -> list[Parameter]:
    for option, current in (("names", names), ("units", units)):
        given = log.apply(option)
        if given is not None and len(given) != len(names):
            known = ", ".join(names) or "none"
            question = f"Give as many {option} as there are parameters ({known})."
            # One unit may be meant for all parameters, or for the first.
            fills = (given[0], "") if option == "units" and len(given) < len(names) else ()
            answers = [",".join([*given, *[fill] * (len(names) - len(given))]) for fill in fills]
            raise Question(question, option, answers)
        for index, text in enumerate(given or ()):
            current[index] = text if text or option == "units" else current[index]
    if len(set(names)) < len(names):
        raise Question("Two parameters have the same name.", "names")
    return [Parameter(name, unit) for name, unit in zip(names, units, strict=True)]

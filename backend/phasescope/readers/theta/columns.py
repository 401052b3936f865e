"""The parameters that records bring themselves, without what only looks like one."""

from collections.abc import Sequence

import numpy as np

from phasescope.arrays import Array
from phasescope.readers.log import Log
from phasescope.readers.numbers import runs
from phasescope.readers.records import Record
from phasescope.readers.vocabulary import AUXILIARY_NAME

Columns = dict[str, Array]
"""One value for each block of rows, running through the records in order."""


def own_columns(records: Sequence[Record]) -> Columns:
    """Files may differ in the case of a name, unless one has both `T` and `t`."""
    names = {name.casefold(): name for record in records[::-1] for name in record.theta}
    order = list(dict.fromkeys(name.casefold() for record in records for name in record.theta))
    exact = len(order) < len(records[0].theta)
    columns = {}
    for name in records[0].theta if exact else map(names.__getitem__, order):
        parts = [_values(record, name) for record in records]
        columns[name] = np.concatenate(parts, dtype=float)
        spelled = {record.units.get(name): record for record in records if record.units.get(name)}
        if len(spelled) > 1:
            (unit, record), (other, _) = list(spelled.items())[:2]
            raise record.error(f"{name} is in {unit}, but elsewhere in {other}.")
    return columns


def _values(record: Record, name: str) -> Array:
    folded = {key.casefold(): values for key, values in record.theta.items()}
    values = record.theta.get(name, folded.get(name.casefold()))
    if values is None:
        raise record.error(f"It has no {name}, as other files do.")
    return values


def check_complete(records: Sequence[Record], columns: Columns) -> None:
    for name in (name for name, column in columns.items() if not np.isfinite(column).all()):
        for record in records:
            if not (known := np.isfinite(_values(record, name))).all():
                row = int(record.blocks[: known.argmin()].sum())
                raise record.error(f"{name} is missing in {record.place(row)}.")


def sifted(
    records: Sequence[Record], columns: Columns, labelled: Sequence[str], log: Log
) -> tuple[Columns, dict[str, float]]:
    """The columns that were set by the experimenter, and a table's constants.

    `labelled` are the parameters that the files' names or metadata add.
    """
    if log.options.parameters is not None or records[0].facts:
        return columns, {}
    sizes = np.concatenate([record.blocks for record in records])
    rows = int(sizes.sum())
    distinct = {name: len(np.unique(values)) for name, values in columns.items()}
    restless = {name for name, values in columns.items() if 4 * runs(values) > rows >= 20}
    results = {n for n in columns if AUXILIARY_NAME.fullmatch(n)}
    results |= {name for name in restless if 2 * distinct[name] > rows}
    swept = [name for name in columns if name not in results and distinct[name] > 1]
    if not swept and not labelled:
        return columns, {}
    tabular = records[0].lines is not None
    fixed = {n: float(v[0]) for n, v in columns.items() if distinct[n] == 1 and tabular}
    for name in (name for name in columns if name in results):
        log.skip(name, "It looks like a result or a counter. The option `parameters` can keep it.")
    # A parameter that is scanned shot by shot takes each of its values about equally often.
    for name in (name for name in swept if name in restless):
        times = np.bincount(np.unique(columns[name], return_inverse=True)[1], sizes)
        steady = [other for other in swept if other not in restless]
        if (steady or labelled) and 5 * times.min() < times.max():
            question = f"{records[0].source}: Is {name} a parameter? It changes with most shots."
            log.ask("parameters", [",".join([*n, *labelled]) for n in (steady, swept)], question)
    kept = {n: v for n, v in columns.items() if n not in results and n not in fixed}
    return kept, {n: value for n, value in fixed.items() if n not in results and value == value}

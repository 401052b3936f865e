"""The parameters that records bring themselves, without what only looks like one."""

import math
from collections.abc import Container, Sequence

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import named_for
from phasescope.readers.errors import Question
from phasescope.readers.log import Log, Skipped
from phasescope.readers.numbers import count_points, runs
from phasescope.readers.records import Record

_RESULT = "It looks like a result or a counter."
_UNIX_TIME = 1e9
"""Passed in 2001."""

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


def is_restless(values: Array, sizes: Array) -> bool:
    """Whether it changes every few shots, in enough shots to tell."""
    return bool(4 * runs(values) > sizes.sum() >= 20)


def is_clock(name: str, values: Array) -> bool:
    """Whether it is named for time and counts seconds, or parts of them, since 1970."""
    return named_for.time(name.lower()) and bool(np.all(values > _UNIX_TIME))


def measured(columns: Columns, certain: Container[str], log: Log) -> list[str]:
    """Those named like a density that tell no points apart. A scan of one crosses the others."""
    doubtful = [name for name in columns if named_for.measured(name) and name not in certain]
    others = {name: values for name, values in columns.items() if name not in doubtful}
    points, found = count_points(others.values()), []
    for name in doubtful if points > 1 else ():
        own, both = count_points([columns[name]]), count_points([*others.values(), columns[name]])
        if both == points and own > 1:
            found.append(name)
        elif both == own and log.options.parameters is None:
            question = f"Was {name} set, or measured in each repetition?"
            raise Question(question, "parameters", [",".join(others), ",".join([*others, name])])
    return found


def sifted(
    records: Sequence[Record],
    columns: Columns,
    certain: Container[str],
    labelled: Sequence[str],
    log: Log,
) -> tuple[Columns, dict[str, float]]:
    """The columns that were set by the experimenter, and a table's constants.

    `certain` ones are kept. `labelled` are the parameters that the files' names or metadata add.
    """
    sizes = np.concatenate([record.blocks for record in records])
    labelled = [*labelled, *(n for n in columns if n in certain and runs(columns[n]) > 1)]
    clocks = [n for n in columns if n not in certain and is_clock(n, columns[n])]
    columns = _without(columns, clocks, "It holds time stamps.", log)
    distinct = {name: len(np.unique(v)) for name, v in columns.items() if name not in certain}
    restless = [name for name in distinct if is_restless(columns[name], sizes)]
    noisy = [name for name in restless if 2 * distinct[name] > sizes.sum()]
    named = [n for n in distinct if named_for.auxiliary(n) or named_for.bookkeeping(n)]
    rest = {name: values for name, values in columns.items() if name not in noisy + named}
    results = list(dict.fromkeys(noisy + named + measured(rest, certain, log)))
    swept = [name for name in distinct if name not in results and distinct[name] > 1]
    if not swept and not labelled:
        # A result may be θ where nothing else is, but not one that changes from shot to shot.
        columns = _without(columns, list(filter(named_for.auxiliary, restless)), _RESULT, log)
        _check_noise(records[0], {name: columns[name] for name in noisy if name in columns}, log)
        return columns, {}
    steady = [name for name in swept if name not in restless]
    for name in restless if steady or labelled else ():
        # A parameter that is scanned shot by shot takes each of its values about equally often.
        times = np.bincount(np.unique(columns[name], return_inverse=True)[1], sizes)
        uneven = name in swept and 5 * times.min() < times.max()
        # A setting that is read back with noise goes up and down, and a clock does not.
        read_back = name in noisy and named_for.swept(name) and np.any(np.diff(columns[name]) < 0)
        if uneven or (read_back and not named_for.auxiliary(name)):
            question = f"{records[0].source}: Is {name} a parameter? It changes with most shots."
            answers = steady, dict.fromkeys([*swept, name])
            log.ask("parameters", [",".join([*names, *labelled]) for names in answers], question)
    columns = _without(columns, results, _RESULT, log)
    tabular = records[0].lines is not None
    fixed = {n: float(v[0]) for n, v in columns.items() if tabular and distinct.get(n) == 1}
    log.skipped += [Skipped(name, "It is empty.") for name in fixed if math.isnan(fixed[name])]
    constants = {name: value for name, value in fixed.items() if not math.isnan(value)}
    return {name: values for name, values in columns.items() if name not in fixed}, constants


def _without(columns: Columns, names: Sequence[str], reason: str, log: Log) -> Columns:
    for name in names:
        log.skip(name, f"{reason} The option `parameters` can keep it.")
    return {name: values for name, values in columns.items() if name not in names}


def _check_noise(record: Record, noisy: Columns, log: Log) -> None:
    """Where only values that differ in every shot are left, each shot would be a point."""
    for name, values in noisy.items():
        steps = np.diff(np.unique(values))
        scanned = np.allclose(steps, steps[0], rtol=1e-3, atol=0)
        if not scanned and log.options.rounding in (None, "groups"):
            question = (
                f"{record.source}: {name} differs in nearly every shot. Is it to be rounded to a "
                f"step, as in {name}=0.01, or is each value a point (none)?"
            )
            raise Question(question, "rounding")


def check_counters(columns: Columns, certain: Container[str], log: Log) -> None:
    """Ask about a column that is swept beside others, but may just count or time the shots."""
    for name, values in columns.items():
        if name in certain or named_for.swept(name):
            continue
        distinct, others = np.unique(values), [other for other in columns if other != name]
        counting = not named_for.time(name) and np.all(np.diff(distinct) == 1)
        rising = np.all(np.diff(values) >= 0)
        if len(distinct) < 2 or not (counting or rising):
            continue
        points = count_points(columns[other] for other in others)
        # A clock gives each point several values of its own, or counts from 1970.
        splits = points < len(distinct) == count_points(columns.values())
        if points > 1 and (counting or splits or distinct[0] > _UNIX_TIME):
            question = f"Is {name} a parameter, or does it only count or time the repetitions?"
            log.ask("parameters", [",".join(others), ",".join(columns)], question)

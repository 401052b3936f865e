"""Joining new shots to a sweep."""

from collections import Counter
from dataclasses import replace

import numpy as np

from phasescope.arrays import Array
from phasescope.data import MISSING, Channel, Dataset, Parameter
from phasescope.errors import PhasescopeError
from phasescope.readers import limits
from phasescope.readers.errors import Question
from phasescope.readers.repeats import repeated_rows

_NOTHING_NEW = "These are shots that the sweep already has."


def extend(data: Dataset, more: Dataset, files: Array | None = None) -> Dataset:
    """A new data set with the shots of both. Shots of `more` that `data` has already count once.

    The names, units and lattice are those of `data`, and shots that were held out stay so. A
    constant that differs becomes a parameter. `files` numbers the file of each row of `more`.
    """
    _check(data, more)
    more = replace(more, channels=tuple(map(_recoded, more.channels, data.channels)))
    parameters, theta = _joint_sweep(data, more)
    points = np.unique(theta + 0.0, axis=0, return_inverse=True)[1].ravel()
    _, own, new = np.intersect1d(points[: data.points], points[data.points :], return_indices=True)
    files = np.zeros(more.rows, int) if files is None else files
    repeated = repeated_rows(data, more, zip(own.tolist(), new.tolist(), strict=True), files)
    fresh = np.flatnonzero(~repeated)
    if not len(fresh):
        raise PhasescopeError(_NOTHING_NEW)
    limits.check(data.rows + len(fresh), limits.ROWS, "rows")
    sizes = np.r_[np.diff(data.offsets), np.diff(np.searchsorted(fresh, more.offsets))]
    joined = Dataset.build(
        parameters,
        theta,
        sizes,
        [_joined(a, b.take(fresh)) for a, b in zip(data.channels, more.channels, strict=True)],
        data.lattice,
        np.r_[data.weights(), more.weights(rows=fresh)],
    )
    order = np.argsort(np.repeat(points, sizes), kind="stable")
    constants = {**more.constants, **data.constants}
    notes = list(dict.fromkeys(data.notes + more.notes))
    dropped = Counter(data.dropped) + Counter(more.dropped)
    if known := int(more.weights()[repeated].sum()):
        notes.append(f"{known:,} of the added shots were known already, and count once.")
        # What was dropped from the files that came again is in both tallies.
        dropped = Counter(data.dropped) | Counter(more.dropped)
    return replace(
        joined,
        held=np.r_[data.held, more.held[fresh]][order],
        name=data.name,
        simulated=data.simulated or more.simulated,
        dropped=dict(dropped),
        constants={name: value for name, value in constants.items() if name not in joined.names},
        notes=tuple(notes),
    )


def _check(data: Dataset, more: Dataset) -> None:
    if data.sites != more.sites:
        raise PhasescopeError(f"The new shots have {more.sites} sites, not {data.sites}.")
    kinds = [", ".join(c.kind for c in part.channels) for part in (data, more)]
    if kinds[0] != kinds[1]:
        raise PhasescopeError(f"The new shots hold {kinds[1]}, but the sweep holds {kinds[0]}.")
    if data.checksum == more.checksum and data.constants == more.constants:
        raise PhasescopeError(_NOTHING_NEW)


def _joint_sweep(data: Dataset, more: Dataset) -> tuple[list[Parameter], Array]:
    """The parameters of both, and their values at the points of `data` and then of `more`."""
    own, new = _coordinates(data), _coordinates(more)
    differing = [k for k in own if k in new and np.ptp(np.r_[own[k], _snapped(new[k], own[k])]) > 0]
    swept = [k for k, column in zip(more.names, more.theta.T, strict=True) if np.ptp(column) > 0]
    names = list(dict.fromkeys([*data.names, *differing, *swept]))
    if any(name not in own or name not in new for name in names):
        theirs, ours = (", ".join(part.names) or "none" for part in (more, data))
        raise Question(
            f"The new shots have the parameters ({theirs}), but the sweep has ({ours}).",
            "names" if len(more.names) == len(data.names) else "theta",
        )
    units = {p.name: p.unit for p in (*more.parameters, *data.parameters)}
    for parameter in more.parameters:
        if parameter.unit and units[parameter.name] not in ("", parameter.unit):
            raise Question(
                f"The new shots give {parameter.label}, but the sweep is in "
                f"{units[parameter.name]}. If that is one unit, say what to call it.",
                "units",
            )
    theta = np.zeros((data.points + more.points, len(names)))
    for column, name in zip(theta.T, names, strict=True):
        column[:] = np.r_[own[name], _snapped(new[name], own[name])]
    return [Parameter(name, units.get(name, "")) for name in names], theta


def _coordinates(data: Dataset) -> dict[str, Array]:
    """Each parameter and each constant, at every point."""
    constants = {name: np.full(data.points, value) for name, value in data.constants.items()}
    return constants | dict(zip(data.names, data.theta.T, strict=True))


def _snapped(values: Array, known: Array) -> Array:
    """Values that differ from a known one only by rounding become that one."""
    known = np.unique(known)
    slack = 1e-11 * np.abs(known).max()
    nearest = known[np.searchsorted(known, values - slack).clip(max=len(known) - 1)]
    return np.where(np.abs(nearest - values) <= slack, nearest, values)


def _recoded(new: Channel, old: Channel) -> Channel:
    """The same numbers, as levels of the old channel."""
    if not old.discrete:
        return new
    used = np.flatnonzero([np.any(new.values == level) for level in range(len(new.coding))])
    if not {new.coding[level] for level in used} <= set(old.coding):
        raise Question(
            f"The new shots have the values {new.coding}, but the sweep has {old.coding}. "
            "What do theirs stand for?",
            "coding",
        )
    levels = [old.coding.index(n) if n in old.coding else MISSING for n in new.coding]
    return replace(new, values=np.array([*levels, MISSING], np.int8)[new.values], coding=old.coding)


def _joined(old: Channel, new: Channel) -> Channel:
    bases = None if old.bases is None or new.bases is None else np.r_[old.bases, new.bases]
    return replace(old, values=np.concatenate([old.values, new.values]), bases=bases)

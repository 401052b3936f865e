"""Adding shots to a sweep as they come in."""

from collections import Counter
from dataclasses import replace

import numpy as np

from phasescope.arrays import Array
from phasescope.data import MISSING, Channel, Dataset, Parameter
from phasescope.errors import PhasescopeError
from phasescope.readers import limits
from phasescope.readers.assemble import CONSTANT


def extend(data: Dataset, more: Dataset) -> Dataset:
    """A new data set with the shots of both. Shots that were held out stay so.

    The names, units and lattice are those of `data`. A constant that differs becomes a parameter.
    """
    _check(data, more)
    own, new = _coordinates(data), _coordinates(more)
    differing = [k for k in own if k in new and np.ptp(np.r_[own[k], new[k]]) > 0]
    swept = [k for k, column in zip(more.names, more.theta.T, strict=True) if np.ptp(column) > 0]
    names = list(dict.fromkeys([*data.names, *differing, *swept]))
    if any(name not in own or name not in new for name in names):
        raise PhasescopeError(
            f"The new shots have the parameters ({', '.join(more.names)}), but the sweep has "
            f"({', '.join(data.names)}). Name theirs with the option --names or --theta."
        )
    units = {p.name: p.unit for p in (*more.parameters, *data.parameters)}
    for parameter in more.parameters:
        if parameter.unit and units[parameter.name] not in ("", parameter.unit):
            raise PhasescopeError(f"{parameter.label} is not in the sweep's unit.")
    theta = np.zeros((data.points + more.points, len(names)))
    for column, name in zip(theta.T, names, strict=True):
        column[:] = np.r_[own[name], _snapped(new[name], np.unique(own[name]))]
    sizes = np.r_[np.diff(data.offsets), np.diff(more.offsets)]
    joined = Dataset.build(
        [Parameter(name, units.get(name, "")) for name in names],
        theta,
        sizes,
        [_joined(*pair) for pair in zip(data.channels, more.channels, strict=True)],
        data.lattice,
        np.r_[data.weights(), more.weights()],
    )
    points = np.unique(theta + 0.0, axis=0, return_inverse=True)[1].ravel()
    order = np.argsort(np.repeat(points, sizes), kind="stable")
    stale = tuple(f"{CONSTANT}{name} = " for name in names)
    return replace(
        joined,
        held=np.r_[data.held, more.held][order],
        name=data.name,
        simulated=data.simulated or more.simulated,
        dropped=dict(Counter(data.dropped) + Counter(more.dropped)),
        notes=tuple(n for n in dict.fromkeys(data.notes + more.notes) if not n.startswith(stale)),
    )


def _check(data: Dataset, more: Dataset) -> None:
    limits.check(data.rows + more.rows, limits.ROWS, "rows")
    if data.sites != more.sites:
        raise PhasescopeError(f"The new shots have {more.sites} sites, not {data.sites}.")
    kinds = [", ".join(c.kind for c in part.channels) for part in (data, more)]
    if kinds[0] != kinds[1]:
        raise PhasescopeError(f"The new shots hold {kinds[1]}, but the sweep holds {kinds[0]}.")
    if data.checksum == more.checksum:
        raise PhasescopeError("These are the shots that the sweep already has.")


def _coordinates(data: Dataset) -> dict[str, Array]:
    """Each parameter and each noted constant, at every point."""
    noted = (
        n.removeprefix(CONSTANT).rpartition(" = ") for n in data.notes if n.startswith(CONSTANT)
    )
    constants = {name: np.full(data.points, float(value)) for name, _, value in noted}
    return constants | dict(zip(data.names, data.theta.T, strict=True))


def _snapped(values: Array, known: Array) -> Array:
    """Values that differ from a known one only by rounding become that one."""
    slack = 1e-11 * np.abs(known).max()
    nearest = known[np.searchsorted(known, values - slack).clip(max=len(known) - 1)]
    return np.where(np.abs(nearest - values) <= slack, nearest, values)


def _joined(old: Channel, new: Channel) -> Channel:
    values = new.values
    if old.discrete:
        used = np.flatnonzero([np.any(values == level) for level in range(len(new.coding))])
        if not {new.coding[level] for level in used} <= set(old.coding):
            raise PhasescopeError(
                f"The new shots have the values {new.coding}, but the sweep has {old.coding}. "
                "Say what theirs stand for with the option --coding."
            )
        levels = [old.coding.index(n) if n in old.coding else MISSING for n in new.coding]
        values = np.array([*levels, MISSING], np.int8)[values]
    bases = None if old.bases is None or new.bases is None else np.r_[old.bases, new.bases]
    return replace(old, values=np.concatenate([old.values, values]), bases=bases)

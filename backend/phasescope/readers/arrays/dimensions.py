"""Arrays whose dimensions have names, as in netCDF and xarray."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import limits, named_for
from phasescope.readers.arrays.named import (
    basis_array,
    from_arrays,
    shot_arrays,
    spell_out,
    take_counts,
)
from phasescope.readers.errors import Question, naming
from phasescope.readers.log import Log
from phasescope.readers.numbers import compact, exact
from phasescope.readers.records import Record
from phasescope.readers.theta.labels import parameters_in

_COORDINATES = ("x", "y", "z")
_UNNAMED = "__xarray_dataarray_variable__"


Variables = dict[str, Any]
"""xarray's `Variable`s by their names."""


def from_tree(tree: Any, log: Log) -> Iterator[Record]:
    """One record for each group with shots, which also sees what the root says of itself."""
    shared = {name: own for name, own in tree.variables.items() if not own.ndim}
    holders = [g for g in tree.subtree if any(v.ndim > 1 for v in g.data_vars.values())]
    for group in holders:
        own = group.to_dataset()
        dataset = type(own)(shared | dict(own.variables), attrs=tree.attrs | own.attrs)
        part = group.path.lstrip("/") if len(holders) > 1 else ""
        with naming(part):
            record = from_dataset(dataset, log)
        yield record.within(part)


def from_dataset(dataset: Any, log: Log) -> Record:
    """The names of the dimensions say which are θ, shots and sites, in whatever order they come."""
    variables = _decoded(dataset, log)
    spelling = _spell_out(variables, log)
    size = {d: n for variable in variables.values() for d, n in variable.sizes.items()}
    names = _channels(variables, log)
    # Counts may sweep θ over one list of outcomes.
    counted = [d for n in filter(named_for.counts, variables) for d in variables[n].dims]
    dimensions = variables[names[0]].dims
    roles = _roles([*(d for d in counted if d not in dimensions), *dimensions], variables, log)
    if roles is None:
        return from_arrays({name: v.values for name, v in variables.items()}, log, ordered=False)
    swept, repeated, lattice = roles
    leading = {dimension: size[dimension] for dimension in (*swept, *repeated)}
    whole = leading | {dimension: size[dimension] for dimension in lattice}
    rows = math.prod(leading.values())
    limits.check(rows, limits.ROWS, "rows")
    shots = {n: compact(variables.pop(n).set_dims(whole).values).reshape(rows, -1) for n in names}
    bases, positions = _take_bases(variables, whole, lattice, log), _positions(variables, lattice)
    variables = _with_couplings(variables, whole)
    per_row = {
        name: exact(v.set_dims(leading).values)
        for name, v in variables.items()
        if v.dtype.kind in "biuf" and v.dims and set(v.dims) <= leading.keys()
    }
    counts = take_counts(per_row, log)
    theta = _theta(per_row, variables, swept, log)
    described = {d for name in theta for d in variables[name].dims}
    described |= set(() if bases is None else bases.dims)
    indices = dict(zip(leading, np.indices(tuple(leading.values())), strict=True))
    numbered = {name: indices[name].ravel() for name in swept if name not in described}
    scalars = {name: v.values.item() for name, v in variables.items() if not v.dims}
    stated = {k: v for k, v in dataset.attrs.items() if not k.startswith("_")} | scalars
    return replace(
        spelling,
        channels=shots,
        theta=theta | numbered,
        numbered=bool(numbered) and not theta,
        counts=counts,
        bases=None if bases is None else bases.set_dims(whole).values.reshape(rows, -1),
        shape=tuple(size[dimension] for dimension in lattice),
        positions=positions,
        metadata=parameters_in(stated),
        units={n: str(v.attrs["units"]) for n, v in variables.items() if "units" in v.attrs},
    )


def _decoded(dataset: Any, log: Log) -> Variables:
    """With fill values as NaN, packed numbers unpacked, and durations in nanoseconds."""
    import xarray as xr

    dataset = dataset.drop_vars(log.listed("ignore", dataset.variables))
    dataset = xr.decode_cf(dataset, decode_times=False, decode_timedelta=False).load()
    variables = {}
    for name, own in dataset.variables.items():
        if own.dtype.kind == "m":
            own = xr.Variable(own.dims, own.values / np.timedelta64(1, "ns"), {"units": "ns"})
        variables["snapshots" if name == _UNNAMED else name] = own.to_base_variable()
    return variables


def _spell_out(variables: Variables, log: Log) -> Record:
    """Give bit strings a dimension of sites. Returns what their spelling says."""
    arrays = {name: variable.values for name, variable in variables.items()}
    spelling = spell_out(arrays, log)
    for name, own in variables.items():
        if arrays[name].ndim > own.ndim:
            variables[name] = type(own)((*own.dims, "site"), arrays[name])
    return spelling


def _channels(variables: Variables, log: Log) -> list[str]:
    """Among the variables with a dimension of shots, if any has one."""
    others = (named_for.bases, named_for.positions, named_for.counts)
    found = {n: v for n, v in variables.items() if not any(kind(n) for kind in others)}
    tensors = {name: own for name, own in found.items() if own.ndim > 1}
    with_shots = {n: v for n, v in tensors.items() if any(map(named_for.repeats, v.dims))}
    found = found if log.options.channels or not with_shots else with_shots
    # Channels have the same dimensions, though perhaps in another order.
    aligned = {name: own.transpose(*sorted(own.dims)).values for name, own in found.items()}
    return list(shot_arrays(aligned, log))


def _roles(
    dimensions: Sequence[str], variables: Variables, log: Log
) -> tuple[list[str], list[str], list[str]] | None:
    """The dimensions of θ, of the shots and of the lattice; None if their names do not tell."""
    lattice = [d for d in dimensions if named_for.sites(d)]
    # Beside a dimension of sites, x is a parameter.
    lattice = [d for d in lattice if d not in _COORDINATES] or lattice
    repeated = list(filter(named_for.repeats, dimensions))
    others = [d for d in dimensions if d not in lattice + repeated]
    swept = [d for d in others if _is_swept(d, variables, not lattice and d == dimensions[-1])]
    if log.options.axes:
        swept = list(log.apply("axes"))
        if not set(swept) < set(dimensions):
            raise Question(f"Its dimensions are {', '.join(dimensions)}.", "axes", others)
        lattice, repeated = ([d for d in own if d not in swept] for own in (lattice, repeated))
    unknown = [d for d in dimensions if d not in swept + lattice + repeated]
    if not lattice:
        # As in an array without names, the sites come after the shots.
        shots = repeated[-1:] or unknown[:-1]
        if len(shots) > 1:
            return None
        after = dimensions[dimensions.index(shots[0]) + 1 :] if shots else dimensions
        lattice = [d for d in unknown if d in after]
        unknown = [d for d in unknown if d not in lattice]
    if not 1 <= len(lattice) <= 3:
        question = f"Which of the dimensions {', '.join(dimensions)} are θ, not shots or sites?"
        raise Question(question, "axes", others)
    if unknown and not repeated:
        repeated = [unknown.pop()]
    return swept + unknown, repeated, lattice


def _counts_up(values: Array) -> bool:
    """Whether the distinct values are 0, 1, 2, … or 1, 2, 3, …"""
    distinct = np.unique(values)
    return distinct[0] in (0, 1) and bool(np.all(np.diff(distinct) == 1))


def _is_swept(dimension: str, variables: Variables, may_be_sites: bool) -> bool:
    """Whether some values lie along it. 0, 1, 2 count only under the name of a quantity."""
    along = [v.values for v in variables.values() if v.dims == (dimension,)]
    labelled = any(not np.array_equal(values, np.arange(len(values))) for values in along)
    quantity = bool(along) and named_for.quantity(dimension)
    return labelled and quantity if may_be_sites else labelled or quantity


def _take_bases(
    variables: Variables, sizes: Mapping[str, int], lattice: Sequence[str], log: Log
) -> Any:
    """Remove the variable of bases, if there is one, and return it as indices into `PAULIS`."""
    for name in filter(named_for.bases, variables):
        own = variables.pop(name)
        index = basis_array(name, own.values, log)
        dims = own.dims if index.ndim == own.ndim else (*own.dims, *lattice)
        return type(own)(dims, index.reshape([sizes[dimension] for dimension in dims]))
    return None


def _with_couplings(variables: Variables, dimensions: Container[str]) -> Variables:
    """With a variable of couplings as one variable for each."""
    plain = dict(variables)
    for name in filter(named_for.couplings, variables):
        for bonds in variables[name].dims[-1:]:
            if bonds not in dimensions or named_for.sites(bonds):
                own = plain.pop(name)
                plain |= {f"{name}_{n + 1}": own[..., n] for n in range(own.shape[-1])}
    return plain


def _theta(
    per_row: Mapping[str, Array], variables: Variables, swept: Sequence[str], log: Log
) -> dict[str, Array]:
    """The axes' coordinates, and the variables along dimensions that have none."""
    along = {name: set(variables[name].dims) for name in per_row}
    described = {dimension for name in along if along[name] != {name} for dimension in along[name]}
    # A dimension such as `point` only counts what other variables describe.
    counters = {d for d in described if d in per_row and _counts_up(per_row[d])}
    axes = [d for d in swept if d in per_row and (d not in counters or named_for.quantity(d))]
    others = [name for name in per_row if along[name] != {name} and not named_for.tally(name)]
    wanted = log.listed("parameters", per_row)
    for name in others:
        if along[name] <= set(axes) and name not in wanted:
            log.skip(name, "It looks like a result. The option `parameters` can keep it.")
    free = [name for name in others if along[name] - set(axes)]
    return {name: per_row[name] for name in (*axes, *free, *wanted)}


def _positions(variables: Variables, lattice: Sequence[str]) -> Array | None:
    for name in filter(named_for.positions, variables):
        own = variables[name]
        return np.asarray(own if own.dims[0] in lattice else own.T)
    found = [variables[n] for n in _COORDINATES if n in variables and n not in lattice]
    columns = [own.values.ravel() for own in found if list(own.dims) == lattice]
    return np.column_stack(columns) if columns else None

"""Arrays whose dimensions have names, as in netCDF and xarray."""

import math
import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import limits
from phasescope.readers.arrays.named import (
    basis_array,
    from_arrays,
    shot_arrays,
    spell_out,
    take_counts,
)
from phasescope.readers.errors import Question
from phasescope.readers.log import Log
from phasescope.readers.numbers import compact, counts_up, exact
from phasescope.readers.records import Record
from phasescope.readers.theta.labels import numbers_in
from phasescope.readers.vocabulary import (
    BASES_NAME,
    BOOKKEEPING_NAME,
    COUNT_NAME,
    COUPLINGS_NAME,
    PARAMETER_NAME,
    POSITIONS_NAME,
    SITE_NAME,
    TOTAL_NAME,
    may_be_parameter,
)

_REPEATS = re.compile(
    r"(rep|repetition|repeat|run|trial|snapshot|measurement|read|outcome|bit.?string)s?", re.I
)
_COORDINATES = ("x", "y", "z")
_UNNAMED = "__xarray_dataarray_variable__"


@dataclass(frozen=True, eq=False)
class Variable:
    dimensions: tuple[str, ...]
    values: Array
    attributes: Mapping[str, Any] = field(default_factory=dict)

    @property
    def numeric(self) -> bool:
        return self.values.dtype.kind in "biuf"

    def decoded(self) -> "Variable":
        """With fill values as NaN and packed numbers unpacked, by the CF conventions."""
        values, stated = self.values, self.attributes
        if values.dtype.kind == "m":
            return Variable(self.dimensions, values / np.timedelta64(1, "ns"), {"units": "ns"})
        if not self.numeric:
            return self
        fills = [np.ravel(stated[key]) for key in ("_FillValue", "missing_value") if key in stated]
        if fills and (unfilled := np.isin(values, np.concatenate(fills))).any():
            values = compact(np.where(unfilled, np.nan, values))
        if stated.keys() & {"scale_factor", "add_offset"}:
            values = values.astype(float) * stated.get("scale_factor", 1)
            values += stated.get("add_offset", 0)
        return replace(self, values=values)

    def over(self, sizes: Mapping[str, int]) -> Array:
        """The values with these dimensions in this order, repeated along those that it lacks."""
        own = self.dimensions
        ordered = self.values.transpose([own.index(name) for name in sizes if name in own])
        aligned = ordered.reshape([size if name in own else 1 for name, size in sizes.items()])
        return np.broadcast_to(aligned, list(sizes.values()))


Variables = dict[str, Variable]


def from_variables(
    given: Mapping[str, Variable], attributes: Mapping[str, Any], log: Log
) -> Record:
    """The names of the dimensions say which are θ, shots and sites, in whatever order they come."""
    ignored = log.listed("ignore", given)
    variables = {
        "snapshots" if name == _UNNAMED else name: variable.decoded()
        for name, variable in given.items()
        if name not in ignored
    }
    spelling = _spell_out(variables, log)
    size = {
        d: n for v in variables.values() for d, n in zip(v.dimensions, v.values.shape, strict=True)
    }
    names = _channels(variables, log)
    # Counts may sweep θ over one list of outcomes.
    counted = [d for n in filter(COUNT_NAME.fullmatch, variables) for d in variables[n].dimensions]
    dimensions = variables[names[0]].dimensions
    roles = _roles([*(d for d in counted if d not in dimensions), *dimensions], variables, log)
    if roles is None:
        return from_arrays({name: v.values for name, v in variables.items()}, log, ordered=False)
    swept, repeated, lattice = roles
    leading = {dimension: size[dimension] for dimension in (*swept, *repeated)}
    whole = leading | {dimension: size[dimension] for dimension in lattice}
    rows = math.prod(leading.values())
    limits.check(rows, limits.ROWS, "rows")
    shots = {name: variables.pop(name).over(whole).reshape(rows, -1) for name in names}
    bases, positions = _take_bases(variables, whole, lattice, log), _positions(variables, lattice)
    variables = _with_couplings(variables, whole)
    per_row = {
        name: replace(v, values=exact(v.values).reshape(v.values.shape)).over(leading).ravel()
        for name, v in variables.items()
        if v.numeric and v.dimensions and set(v.dimensions) <= leading.keys()
    }
    counts = take_counts(per_row, log)
    theta = _theta(per_row, variables, swept, log)
    described = [*(variables[name] for name in theta), *([bases] if bases else [])]
    numbered = {
        name: Variable((name,), np.arange(size[name])).over(leading).ravel()
        for name in swept
        if not any(name in variable.dimensions for variable in described)
    }
    scalars = {name: v.values.item() for name, v in variables.items() if not v.dimensions}
    stated = {k: v for k, v in attributes.items() if not k.startswith("_")} | scalars
    return replace(
        spelling,
        channels=shots,
        theta=theta | numbered,
        numbered=bool(numbered) and not theta,
        counts=counts,
        bases=bases.over(whole).reshape(rows, -1) if bases else None,
        shape=tuple(size[dimension] for dimension in lattice),
        positions=positions,
        metadata={k: v for k, v in numbers_in(stated).items() if may_be_parameter(k)},
        units={
            n: str(v.attributes["units"]) for n, v in variables.items() if "units" in v.attributes
        },
    )


def _spell_out(variables: Variables, log: Log) -> Record:
    """Give bit strings a dimension of sites. Returns what their spelling says."""
    arrays = {name: variable.values for name, variable in variables.items()}
    spelling = spell_out(arrays, log)
    for name, variable in variables.items():
        if arrays[name] is not variable.values:
            variables[name] = Variable((*variable.dimensions, "site"), arrays[name])
    return spelling


def _repeats(dimension: str) -> bool:
    """Whether it is named for shots."""
    return any(kind.fullmatch(dimension) for kind in (_REPEATS, BOOKKEEPING_NAME, TOTAL_NAME))


def _channels(variables: Variables, log: Log) -> list[str]:
    """Among the variables with a dimension of shots, if any has one."""
    others = (BASES_NAME, POSITIONS_NAME, COUNT_NAME)
    found = {n: v for n, v in variables.items() if not any(kind.fullmatch(n) for kind in others)}
    with_shots = {
        n: v for n, v in found.items() if v.values.ndim > 1 and any(map(_repeats, v.dimensions))
    }
    found = found if log.options.channels or not with_shots else with_shots
    # Channels have the same dimensions, though perhaps in another order.
    return list(
        shot_arrays(
            {n: v.values.transpose(np.argsort(v.dimensions).tolist()) for n, v in found.items()},
            log,
        )
    )


def _roles(
    dimensions: Sequence[str], variables: Variables, log: Log
) -> tuple[list[str], list[str], list[str]] | None:
    """The dimensions of θ, of the shots and of the lattice; None if their names do not tell."""
    lattice = [d for d in dimensions if SITE_NAME.fullmatch(d)]
    # Beside a dimension of sites, x is a parameter.
    lattice = [d for d in lattice if d not in _COORDINATES] or lattice
    repeated = list(filter(_repeats, dimensions))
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
        lattice = [
            d for d in unknown if not shots or dimensions.index(d) > dimensions.index(shots[0])
        ]
        unknown = [d for d in unknown if d not in lattice]
    if not 1 <= len(lattice) <= 3:
        question = f"Which of the dimensions {', '.join(dimensions)} are θ, not shots or sites?"
        raise Question(question, "axes", others)
    if unknown and not repeated:
        repeated = [unknown.pop()]
    return swept + unknown, repeated, lattice


def _is_swept(dimension: str, variables: Variables, may_be_sites: bool) -> bool:
    """Whether some values lie along it. 0, 1, 2 count only under the name of a quantity."""
    along = [v.values for v in variables.values() if v.dimensions == (dimension,)]
    labelled = any(not np.array_equal(values, np.arange(len(values))) for values in along)
    quantity = bool(along and PARAMETER_NAME.fullmatch(dimension))
    return labelled and quantity if may_be_sites else labelled or quantity


def _take_bases(
    variables: Variables, sizes: Mapping[str, int], lattice: Sequence[str], log: Log
) -> Variable | None:
    for name in filter(BASES_NAME.fullmatch, variables):
        own = variables.pop(name)
        index = basis_array(name, own.values, log)
        if index.ndim == own.values.ndim:
            return Variable(own.dimensions, index)
        shape = *own.values.shape, *(sizes[dimension] for dimension in lattice)
        return Variable((*own.dimensions, *lattice), index.reshape(shape))
    return None


def _with_couplings(variables: Variables, dimensions: Container[str]) -> Variables:
    """With a variable of couplings as one variable for each."""
    plain = dict(variables)
    for name in filter(COUPLINGS_NAME.fullmatch, variables):
        *points, bonds = variables[name].dimensions or ("",)
        if bonds and (bonds not in dimensions or SITE_NAME.fullmatch(bonds)):
            columns = np.moveaxis(plain.pop(name).values, -1, 0)
            plain |= {
                f"{name}_{n}": Variable(tuple(points), np.asarray(v))
                for n, v in enumerate(columns, 1)
            }
    return plain


def _theta(
    per_row: Mapping[str, Array], variables: Variables, swept: Sequence[str], log: Log
) -> dict[str, Array]:
    """The axes' coordinates, and the variables along dimensions that have none."""
    along = {name: set(variables[name].dimensions) for name in per_row}
    described = {dimension for name in along if along[name] != {name} for dimension in along[name]}
    axes = [
        name
        for name in swept
        if name in per_row
        # A dimension such as `point` only counts what other variables describe.
        and (
            name not in described or PARAMETER_NAME.fullmatch(name) or not counts_up(per_row[name])
        )
    ]
    others = [name for name in per_row if along[name] != {name} and may_be_parameter(name)]
    wanted = log.listed("parameters", per_row)
    for name in (name for name in others if along[name] <= set(axes) and name not in wanted):
        log.skip(
            name, "It has one value a point, like a result. The option `parameters` can keep it."
        )
    free = [name for name in others if along[name] - set(axes)]
    return {name: per_row[name] for name in (*axes, *free, *wanted)}


def _positions(variables: Variables, lattice: Sequence[str]) -> Array | None:
    for name in filter(POSITIONS_NAME.fullmatch, variables):
        own = variables[name]
        return own.values if own.dimensions[0] in lattice else own.values.T
    found = [variables[n] for n in _COORDINATES if n in variables and n not in lattice]
    columns = [own.values.ravel() for own in found if list(own.dimensions) == lattice]
    return np.column_stack(columns) if columns else None

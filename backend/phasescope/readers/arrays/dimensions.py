"""Arrays whose dimensions have names, as in netCDF and xarray."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import limits
from phasescope.readers.arrays.named import basis_array, from_arrays, shot_arrays, take_counts
from phasescope.readers.errors import Question
from phasescope.readers.log import Log
from phasescope.readers.numbers import compact, counts_up, exact
from phasescope.readers.records import Record
from phasescope.readers.theta.labels import numbers_in
from phasescope.readers.vocabulary import (
    BASES_NAME,
    BOOKKEEPING_NAME,
    PARAMETER_NAME,
    POSITIONS_NAME,
    SITE_NAME,
    TOTAL_NAME,
    may_be_parameter,
)

_REPEATS = re.compile(r"(rep|repetition|repeat|run|trial|snapshot|measurement|read)s?", re.I)
_COORDINATES = ("x", "y", "z")


@dataclass(frozen=True, eq=False)
class Variable:
    dimensions: tuple[str, ...]
    values: Array
    attributes: Mapping[str, Any]

    def decoded(self) -> Array:
        """With fill values as NaN and packed numbers unpacked, by the CF conventions."""
        values, stated = self.values, self.attributes
        if values.dtype.kind not in "biuf":
            return values
        fills = [np.ravel(stated[key]) for key in ("_FillValue", "missing_value") if key in stated]
        if fills and (unfilled := np.isin(values, np.concatenate(fills))).any():
            values = compact(np.where(unfilled, np.nan, values))
        if stated.keys() & {"scale_factor", "add_offset"}:
            values = values.astype(float) * stated.get("scale_factor", 1) + stated.get(
                "add_offset", 0
            )
        return values


def from_variables(
    variables: Mapping[str, Variable], attributes: Mapping[str, Any], log: Log
) -> Record:
    """The names of the dimensions say which are θ, shots and sites, in whatever order they come."""
    ignored = log.listed("ignore", variables)
    arrays = {name: v.decoded() for name, v in variables.items() if name not in ignored}
    along = {name: variables[name].dimensions for name in arrays}
    beside = [n for n in arrays if BASES_NAME.fullmatch(n) or POSITIONS_NAME.fullmatch(n)]
    channels = shot_arrays({n: v for n, v in arrays.items() if n not in beside}, log)
    main = next(iter(channels))
    sizes = dict(zip(along[main], channels[main].shape, strict=True))
    roles = _roles(along[main], {n: v for n, v in arrays.items() if len(along[n]) == 1}, along, log)
    if roles is None:
        return from_arrays(arrays, log, ordered=False)
    swept, repeated, lattice = roles
    leading = [*swept, *repeated]
    rows = math.prod(sizes[dimension] for dimension in leading)
    limits.check(rows, limits.ROWS, "rows")

    def spread(values: Array, own: Sequence[str], onto: Sequence[str]) -> Array:
        """(rows, -1), from values over some of the dimensions `onto`."""
        ordered = values.transpose([own.index(name) for name in onto if name in own])
        aligned = ordered.reshape([sizes[name] if name in own else 1 for name in onto])
        return np.broadcast_to(aligned, [sizes[name] for name in onto]).reshape(rows, -1)

    shots = {n: spread(v, along[n], leading + lattice) for n, v in channels.items()}
    bases = None
    for name in filter(BASES_NAME.fullmatch, beside):
        index, own = basis_array(name, arrays[name], log), along[name]
        if index.ndim > len(own):
            index, own = (
                index.reshape(*arrays[name].shape, *map(sizes.__getitem__, lattice)),
                (*own, *lattice),
            )
        bases = spread(index, own, leading + lattice)
    numeric = {n: v for n, v in arrays.items() if v.dtype.kind in "biuf" and n not in beside}
    per_row = {
        name: spread(exact(values).reshape(values.shape), along[name], leading).ravel()
        for name, values in numeric.items()
        if along[name] and set(along[name]) <= set(leading)
    }
    counts = take_counts(per_row, log)
    theta = _theta(per_row, along, swept, log)
    covered = {dimension for name in (*theta, *beside) for dimension in along[name]}
    numbered = {
        d: spread(np.arange(sizes[d]), [d], leading).ravel() for d in swept if d not in covered
    }
    scalars = {name: values.item() for name, values in numeric.items() if not along[name]}
    stated = {k: v for k, v in attributes.items() if not k.startswith("_")} | scalars
    return Record(
        shots,
        theta=theta | numbered,
        numbered=bool(numbered) and not theta,
        counts=counts,
        bases=bases,
        shape=tuple(sizes[dimension] for dimension in lattice),
        positions=_positions(arrays, along, lattice),
        metadata={k: v for k, v in numbers_in(stated).items() if may_be_parameter(k)},
        units={
            n: str(v.attributes["units"]) for n, v in variables.items() if "units" in v.attributes
        },
    )


def _roles(
    dimensions: Sequence[str],
    vectors: Mapping[str, Array],
    along: Mapping[str, Sequence[str]],
    log: Log,
) -> tuple[list[str], list[str], list[str]] | None:
    """The dimensions of θ, of the shots and of the lattice; None if their names do not tell."""
    lattice = [d for d in dimensions if SITE_NAME.fullmatch(d)]
    # Beside a dimension of sites, x is a parameter.
    lattice = [d for d in lattice if d not in _COORDINATES] or lattice
    kinds = (_REPEATS, BOOKKEEPING_NAME, TOTAL_NAME)
    repeated = [d for d in dimensions if any(kind.fullmatch(d) for kind in kinds)]
    labelled = {
        along[name][0]
        for name, values in vectors.items()
        if not np.array_equal(values, np.arange(len(values)))
    }
    others = [d for d in dimensions if d not in lattice + repeated]
    # Coordinates 0, 1, 2 are those of a parameter only by its name, and if the sites are elsewhere.
    named = [d for d in others if d in vectors and (lattice or d != dimensions[-1])]
    swept = [d for d in others if d in labelled or (d in named and PARAMETER_NAME.fullmatch(d))]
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


def _theta(
    per_row: Mapping[str, Array], along: Mapping[str, Sequence[str]], swept: Sequence[str], log: Log
) -> dict[str, Array]:
    """The axes' coordinates, and the variables along dimensions that have none."""
    others = {d for name in per_row if along[name] != (name,) for d in along[name]}
    axes = [
        name
        for name in swept
        if name in per_row
        # A dimension such as `point` only counts what other variables describe.
        and (name not in others or PARAMETER_NAME.fullmatch(name) or not counts_up(per_row[name]))
    ]
    wanted = log.listed("parameters", per_row)
    free = [
        n for n in per_row if along[n] != (n,) and may_be_parameter(n) and set(along[n]) - set(axes)
    ]
    return {name: per_row[name] for name in (*axes, *free, *wanted)}


def _positions(
    arrays: Mapping[str, Array], along: Mapping[str, Sequence[str]], lattice: Sequence[str]
) -> Array | None:
    for name in filter(POSITIONS_NAME.fullmatch, arrays):
        return arrays[name] if along[name][0] in lattice else arrays[name].T
    own = [n for n in _COORDINATES if n not in lattice and list(along.get(n, ())) == lattice]
    return np.column_stack([arrays[name].ravel() for name in own]) if own else None

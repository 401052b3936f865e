"""Named arrays as a record: the grid layout or the list layout."""

import itertools
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.choosing import grid_points, typed_axes
from phasescope.data.channel import PAULIS
from phasescope.errors import PhasescopeError
from phasescope.readers import limits
from phasescope.readers.errors import NotShots, Question
from phasescope.readers.log import Log
from phasescope.readers.numbers import exact, runs
from phasescope.readers.records import Record
from phasescope.readers.tables import strings
from phasescope.readers.vocabulary import (
    BASES_NAME,
    BOOKKEEPING_NAME,
    COUNT_NAME,
    POSITIONS_NAME,
    SETTINGS_NAME,
    SHOTS_NAME,
    may_be_parameter,
)

FORMAT = 1
FACTS = "phasescope"
"""The JSON text in which our own files keep what arrays cannot say."""

_COORDINATES = ("x", "y", "rows", "columns")
_FEW_SHOTS = 20


def from_arrays(arrays: Mapping[str, Array], log: Log, ordered: bool = True) -> Record:
    """`ordered` says whether the order of the arrays is their author's."""
    rest = {k: v for k, v in arrays.items() if k not in (log.options.ignore or ())}
    facts = _facts(rest)
    positions = _take(rest, next(filter(POSITIONS_NAME.fullmatch, rest), "positions"))
    rest = rest if facts else _spelled_out(rest, log)
    recipes = next(filter(BASES_NAME.fullmatch, rest), "")
    bases = rest.pop(recipes, None)
    shots = _shot_arrays(rest, facts, log)
    if not facts and _is_reversed(next(iter(shots.values())).shape, rest, log):
        shots = {key: array.T for key, array in shots.items()}
        bases = None if bases is None else bases.T
    shape = next(iter(shots.values())).shape
    counts = _take(rest, log.options.counts or next(filter(COUNT_NAME.fullmatch, rest), "counts"))
    numeric = {k: exact(v) for k, v in rest.items() if _is_vector(v)}
    if "leading" in facts:
        depth = int(facts["leading"])
        names = list(facts["parameters"])
    else:
        vectors = {
            k: v for k, v in numeric.items() if v.size > 1 or (len(shape) > 2 and 1 in shape)
        }
        depth, names = _layout(shape, vectors, ordered, log)
    if not 1 <= len(shape) - depth <= 2:
        raise PhasescopeError(f"Shape {shape} leaves no lattice of one or two dimensions.")
    rows, sites = math.prod(shape[:depth]), math.prod(shape[depth:])
    limits.check(sites, limits.SITES, "sites")
    limits.check(rows, limits.ROWS, "rows")
    theta = {name: numeric.pop(name) for name in names}
    if len(theta) == depth - 1 > 0:
        theta = dict(zip(theta, grid_points(theta).T, strict=True))
    scalars = {k: float(v[0]) for k, v in numeric.items() if v.size == 1}
    for key in rest:
        if key not in theta and key not in scalars:
            log.skip(f"array {key}", "It is neither shots nor one of their axes.")
    if counts is not None and counts.size != rows:
        raise PhasescopeError(f"There are {counts.size:,} counts for {rows:,} rows of shots.")
    if bases is not None and bases.shape != shape:
        raise PhasescopeError(f"{recipes} has shape {bases.shape}, but the outcomes have {shape}.")
    if positions is not None and positions.shape in ((sites,), (sites, 1)):
        positions = np.column_stack([positions, np.zeros(sites)])
    if positions is not None and positions.shape == (sites, 3) and not np.ptp(positions[:, 2]):
        positions = positions[:, :2]
    labelled = facts.get("parameters", {})
    return Record(
        {key: array.reshape(rows, sites) for key, array in shots.items()},
        theta={str(labelled[k][0]) if k in labelled else k: v for k, v in theta.items()},
        counts=None if counts is None else counts.ravel(),
        bases=None
        if bases is None
        else strings.basis_indices(bases, recipes, log).reshape(rows, sites),
        shape=shape[depth:],
        positions=positions,
        metadata={k: v for k, v in scalars.items() if may_be_parameter(k)},
        units={str(name): str(unit) for name, unit in labelled.values()},
        dropped={str(why): int(count) for why, count in facts.get("dropped", {}).items()},
        facts=facts,
    )


def _facts(arrays: dict[str, Array]) -> dict[str, Any]:
    if FACTS not in arrays:
        return {}
    facts: dict[str, Any] = json.loads(str(arrays.pop(FACTS)))
    if facts["format"] > FORMAT:
        raise PhasescopeError("It was written by a newer Phasescope. Upgrade to open it.")
    return facts | {"held": _take(arrays, "held")}


def _take(arrays: dict[str, Array], name: str) -> Array | None:
    key = next((key for key in arrays if key.lower() == name.lower()), None)
    if key is not None and arrays[key].dtype.kind not in "biuf":
        raise PhasescopeError(f"{key} must hold numbers, not {arrays[key].dtype}.")
    return None if key is None else arrays.pop(key)


def _is_vector(array: Array) -> bool:
    return array.dtype.kind in "biuf" and array.size == max(array.shape, default=1) > 0


def _spelled_out(arrays: dict[str, Array], log: Log) -> dict[str, Array]:
    """With strings as arrays of sites, and a matrix of settings as one array for each column."""
    plain: dict[str, Array] = {}
    right = False
    for key in sorted(arrays, key=lambda key: bool(BASES_NAME.fullmatch(key))):
        array = arrays[key]
        textual = array.dtype.kind in "SUO" and array.size
        if array.ndim == 2 and SETTINGS_NAME.fullmatch(key) and 1 < array.shape[1] <= 6:
            plain |= {f"theta{number}": column for number, column in enumerate(array.T, 1)}
        elif textual and SHOTS_NAME.fullmatch(key):
            values, right = strings.outcomes(array.ravel().astype("S"), log, strings.in_entry)
            plain[key] = values.reshape(*array.shape, -1)
        elif textual and BASES_NAME.fullmatch(key):
            index = strings.bases(array.ravel().astype("S"), strings.in_entry)
            shape = array.shape + (-1,) * (index.shape[1] > 1)
            # Numbered as the option says, so that reading the numbers gives these letters back.
            numbers = np.array([*map((log.options.bases or PAULIS).index, PAULIS)], np.int8)
            plain["recipes"] = numbers[index[:, :: -1 if right else 1]].reshape(shape)
        else:
            plain[key] = array
    # A narrow matrix with such a name holds the shots, if nothing else can.
    return plain if any(array.ndim > 1 for array in plain.values()) else arrays


def _is_reversed(shape: tuple[int, ...], arrays: Mapping[str, Array], log: Log) -> bool:
    """Whether the sites come first and θ last, as is usual in MATLAB and Julia."""
    vectors = {k: v.ravel() for k, v in arrays.items() if _is_vector(v) and v.size > 1}
    if all(len(vector) != shape[0] for vector in vectors.values()):
        for key, vector in vectors.items():
            blocky = 1 < runs(vector) < len(vector) / 4
            like_theta = key not in _COORDINATES if len(shape) > 2 else blocky
            if len(vector) == shape[-1] and like_theta and key not in (log.options.axes or ()):
                question = f"{key} fits the last dimension of {shape}. Do the sites come first?"
                log.ask("transpose", ["true", "false"], question)
        if len(shape) == 2 and shape[1] > max(shape[0], 8):
            reason = f"Read as {shape[0]:,} shots of {shape[1]:,} sites."
            log.choose("transpose", "false", ["true"], reason)
    return bool(log.options.transpose)


def _shot_arrays(arrays: dict[str, Array], facts: Mapping[str, Any], log: Log) -> dict[str, Array]:
    """Remove and return the channels: the array named for shots, or the largest, and its like."""
    keys = list(log.options.channels or facts.get("channels", ()))
    tensors = [key for key, array in arrays.items() if array.ndim > 1]
    if unknown := [key for key in keys if key not in arrays]:
        raise Question(f"There is no array {unknown[0]!r}.", "channels", tensors)
    if not keys:
        named = [key for key in tensors if SHOTS_NAME.fullmatch(key)]
        if not tensors:
            found = ", ".join(f"{key} {array.shape}" for key, array in list(arrays.items())[:8])
            raise NotShots(f"No array has the shape (…, shots, sites). Found: {found or 'none'}.")
        main = max(named or tensors, key=lambda key: arrays[key].size)
        keys = [key for key in tensors if arrays[key].shape == arrays[main].shape]
        keys.sort(key=lambda key: key not in named)
        if (len(tensors) > len(keys) and not named) or len(keys) > 1:
            others = [key for key in tensors if not _is_vector(arrays[key])]
            log.choose("channels", ",".join(keys), others, "The largest arrays of one shape.")
    for key in keys:
        if arrays[key].dtype.kind not in "biuf":
            raise PhasescopeError(f"{key} must hold real numbers, not {arrays[key].dtype}.")
        if arrays[key].shape != arrays[keys[0]].shape:
            raise PhasescopeError(f"The channels {keys[0]} and {key} differ in shape.")
    return {key: arrays.pop(key) for key in keys}


def _layout(
    shape: tuple[int, ...], vectors: dict[str, Array], ordered: bool, log: Log
) -> tuple[int, list[str]]:
    """The number of dimensions before the lattice, and the names of the parameters."""
    options = log.options
    vectors = {k: v for k, v in vectors.items() if not BOOKKEEPING_NAME.fullmatch(k)}
    if options.parameters is not None:
        vectors = {k: v for k, v in vectors.items() if k in options.parameters}
    listed = [key for key, vector in vectors.items() if len(vector) == shape[0]]
    grids = _grids(shape, vectors)
    if options.axes is not None:
        sizes = tuple(len(vectors.get(key, ())) for key in options.axes)
        if sizes != shape[: len(sizes)] or len(set(options.axes)) < len(sizes):
            question = f"The axes {', '.join(options.axes)} do not fit the shape {shape}."
            raise Question(question, "axes", map(",".join, grids))
        log.choose("axes", ",".join(options.axes), map(",".join, grids), "")
        return len(sizes) + 1, list(options.axes)
    if not listed and not grids:
        return _unlabelled(shape, vectors, log), []
    if len(shape) == 3 and len(listed) > 1:
        points = np.unique(np.column_stack([vectors[key] for key in listed]), axis=0)
        return 1 + (len(points) == shape[0] and _is_grid(shape, log)), listed
    if len(shape) < 3 or (len(shape) == 3 and not (grids and _is_grid(shape, log))):
        return 1, listed
    if not grids:
        raise _mismatch(shape, vectors)
    spelled = [",".join(names) for names in grids]
    if len(grids) > 1 and not ordered:
        log.ask("axes", spelled, "Several arrays have the length of one axis. Which are the axes?")
    if len(grids) > 1:
        log.choose("axes", spelled[0], spelled, "Arrays of equal length go by their order.")
    unused = [k for k, v in vectors.items() if k not in grids[0] and len(v) not in (*shape, 1)]
    if unused and len(shape) - len(grids[0]) == 3 and shape[-2] >= 10 * shape[-1]:
        raise _mismatch(shape, vectors)
    return len(grids[0]) + 1, list(grids[0])


def _grids(shape: tuple[int, ...], vectors: dict[str, Array]) -> list[tuple[str, ...]]:
    """The ways in which the most leading dimensions each get an axis of their length."""
    distinct = {k for k, v in vectors.items() if len(shape) > 3 or len(np.unique(v)) == len(v)}
    for count in (len(shape) - 2, len(shape) - 3):
        fitting = [[k for k in vectors if k in distinct and len(vectors[k]) == n] for n in shape]
        ways = itertools.islice(itertools.product(*fitting[: max(count, 0)]), 5000)
        if count > 0 and (grids := [names for names in ways if len(set(names)) == count]):
            return grids[:24]
    return []


def _is_grid(shape: tuple[int, ...], log: Log) -> bool:
    """Whether three dimensions are (points, shots, sites) and not (shots, rows, columns)."""
    first, second, third = shape
    if not second:
        raise PhasescopeError("There are no shots.")
    grid = f"{first:,} points with {second:,} shots of {third:,} sites"
    flat = f"{first:,} shots of a {second}×{third} lattice"
    if second < _FEW_SHOTS or second == third:
        return log.ask("layout", ["grid", "list"], f"Is it {grid} (grid), or {flat}?") == "grid"
    return log.choose("layout", "grid", ["list"], f"Read as {grid}, not as {flat}.") == "grid"


def _unlabelled(shape: tuple[int, ...], vectors: dict[str, Array], log: Log) -> int:
    """The number of dimensions before the lattice, where no array is an axis."""
    typed = [len(axis) for axis in typed_axes(log.options.theta or "").values()]
    if len(shape) > 2 and typed and tuple(typed) == shape[: len(typed)]:
        return len(typed) + 1 if len(shape) > 3 or _is_grid(shape, log) else 1
    lengths = {len(vector) for key, vector in vectors.items() if key not in _COORDINATES}
    if not typed and not lengths <= {1, math.prod(shape[1:])}:
        raise _mismatch(shape, vectors)
    if len(shape) < 3:
        return 1
    if len(shape) == 3 and log.options.layout != "grid":
        like_grid = shape[1] >= _FEW_SHOTS and shape[1] > max(shape[0], shape[2])
        if not like_grid or log.options.layout == "list":
            return 1
    example = ";".join(f"{name}=0:1:{n}" for name, n in zip("abcdef", shape[:-3] or shape[:1]))  # noqa: B905
    raise Question(
        f"Shape {shape} looks like a grid, but no arrays give its axes. They can be typed, as in "
        f"{example}. For shots of a rectangle, set `layout` to list instead.",
        "theta",
    )


def _mismatch(shape: tuple[int, ...], vectors: dict[str, Array]) -> PhasescopeError:
    found = ", ".join(f"{key} ({len(vector):,})" for key, vector in list(vectors.items())[:8])
    return PhasescopeError(
        f"The shape {shape} of the shots does not fit the lengths of {found}. A grid is (θ₁, …, "
        "shots, lattice) with an array for each axis; a list is (shots, lattice) with arrays as "
        "long as the shots. The option `ignore` leaves arrays out."
    )

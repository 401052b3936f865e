"""Named arrays as a record: the shots, and what lies beside them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.data.dataset import lift_constants
from phasescope.option_types import grid_points
from phasescope.readers import limits, named_for
from phasescope.readers.arrays.layouts import Layout, find_layout
from phasescope.readers.errors import NotShots, Question, ReadError
from phasescope.readers.log import Log
from phasescope.readers.numbers import exact, in_blocks
from phasescope.readers.records import Record
from phasescope.readers.tables import strings
from phasescope.readers.theta.labels import parameters_in

FORMAT = 1
FACTS = "phasescope"
"""The JSON text in which our own files keep what arrays cannot say."""


def from_arrays(arrays: Mapping[str, Array], log: Log, ordered: bool = True) -> Record:
    """`ordered` says whether the order of the arrays is their author's."""
    ignored = log.listed("ignore", arrays)
    rest = {k: v for k, v in arrays.items() if k not in ignored}
    facts = _facts(rest)
    positions = _take(rest, next(filter(named_for.positions, rest), "positions"))
    spelling = Record({}) if facts else spell_out(rest, log)
    if not facts:
        _unstack_shadows(rest, log)
    lettered = next(filter(named_for.bases, rest), None)
    bases = None if lettered is None else basis_array(lettered, rest.pop(lettered), log)
    shots = shot_arrays(rest, log, facts.get("channels", ()))
    if not facts and _is_reversed(next(iter(shots.values())).shape, rest, log):
        shots = {key: array.T for key, array in shots.items()}
        bases = None if bases is None else bases.T
    shape = next(iter(shots.values())).shape
    counts = take_counts(rest, log)
    rest = _with_couplings(_without_meshes(rest, shape), shape)
    numeric = {k: exact(v) for k, v in rest.items() if _is_vector(v)}
    if "leading" in facts:
        layout = Layout(shape, int(facts["leading"]), tuple(facts["parameters"]))
    else:
        squeezed = len(shape) > 2 and 1 in shape
        vectors = {k: v for k, v in numeric.items() if v.size > 1 or squeezed}
        layout = find_layout(shape, vectors, positions, counts, ordered, log)
    rows, sites = layout.rows, layout.sites
    limits.check(sites, limits.SITES, "sites")
    limits.check(rows, limits.ROWS, "rows")
    theta = {name: numeric.pop(name) for name in layout.axes}
    if len(theta) == layout.depth - 1 > 0:
        theta = dict(zip(theta, grid_points(theta).T, strict=True))
    scalars = {k: float(v[0]) for k, v in numeric.items() if v.size == 1}
    for key in rest:
        if key not in theta and key not in scalars:
            log.skip(f"array {key}", "It is neither shots nor one of their axes.")
    if counts is not None and counts.size != rows:
        raise ReadError(f"There are {counts.size:,} counts for {rows:,} rows of shots.")
    if bases is not None and bases.shape != shape:
        raise ReadError(f"The bases have shape {bases.shape}, but the outcomes have {shape}.")
    labelled = facts.get("parameters", {})
    return replace(
        spelling,
        channels={key: array.reshape(rows, sites) for key, array in shots.items()},
        theta={str(labelled[k][0]) if k in labelled else k: v for k, v in theta.items()},
        counts=None if counts is None else counts.ravel(),
        bases=None if bases is None else bases.reshape(rows, sites),
        shape=layout.lattice,
        positions=positions,
        metadata=facts.get("constants", {}) | parameters_in(scalars),
        units={str(name): str(unit) for name, unit in labelled.values()},
        dropped={str(why): int(count) for why, count in facts.get("dropped", {}).items()},
        facts=facts,
    )


def _facts(arrays: dict[str, Array]) -> dict[str, Any]:
    if FACTS not in arrays:
        return {}
    facts: dict[str, Any] = json.loads(str(arrays.pop(FACTS)))
    if facts["format"] > FORMAT:
        raise ReadError("It was written by a newer Phasescope. Upgrade to open it.")
    if "constants" not in facts:
        lift_constants(facts)
    return facts | {"held": _take(arrays, "held")}


def _take(arrays: dict[str, Array], name: str) -> Array | None:
    key = next((key for key in arrays if key.lower() == name.lower()), None)
    if key is not None and arrays[key].dtype.kind not in "biuf":
        raise ReadError(f"{key} must hold numbers, not {arrays[key].dtype}.")
    return None if key is None else arrays.pop(key)


def _is_vector(array: Array) -> bool:
    return array.dtype.kind in "biuf" and array.size == max(array.shape, default=1) > 0


def take_counts(arrays: dict[str, Array], log: Log) -> Array | None:
    """Remove and return the array that counts each row's shots."""
    wanted = log.apply("counts")
    if wanted not in (None, "none", *arrays):
        raise Question(f"There is no array {wanted!r}.", "counts", [*arrays, "none"])
    return _take(arrays, wanted or next(filter(named_for.counts, arrays), "counts"))


def _is_text(array: Array) -> bool:
    return array.dtype.kind in "SUO" and array.size > 0


def spell_out(arrays: dict[str, Array], log: Log) -> Record:
    """Replace bit strings by arrays of sites. Returns what their spelling says."""
    spelling = Record({})
    for key, array in arrays.items():
        if _is_text(array) and named_for.shots(key):
            spelling = strings.outcomes(array.ravel().astype("S"), log, strings.in_entry)
            arrays[key] = spelling.matrix.reshape(*array.shape, -1)
    return spelling


def _unstack_shadows(arrays: dict[str, Array], log: Log) -> None:
    """PennyLane returns a shadow as (2, shots, sites): bits, then evenly drawn recipes."""
    key = max(arrays, key=lambda key: arrays[key].size, default=None)
    if key is None or any(map(named_for.bases, arrays)):
        return
    stack = arrays[key]
    if stack.ndim < 3 or stack.dtype.kind not in "iuf" or not stack.size:
        return
    for axis in (axis for axis in (-3, 0) if stack.shape[axis] == 2):
        bits, recipes = np.moveaxis(stack, axis, 0)
        even = all(np.mean(recipes == basis) > 0.2 for basis in range(3))
        if even and recipes.max() == 2 and bits.max() <= 1:
            reason = "Two arrays of bits and of 0, 1 and 2 are how PennyLane returns a shadow."
            if log.choose("channels", "bits", [key], reason) == "bits":
                del arrays[key]
                arrays |= {"bits": bits, "recipes": recipes}
            return


def basis_array(name: str, array: Array, log: Log) -> Array:
    """Indices into `PAULIS`. Strings of several letters get a dimension of sites."""
    if not _is_text(array):
        return strings.basis_indices(array, name, log)
    index = strings.bases(array.ravel().astype("S"), strings.in_entry)
    return index.reshape(array.shape if index.shape[1] == 1 else (*array.shape, -1))


def _without_meshes(arrays: Mapping[str, Array], shape: tuple[int, ...]) -> dict[str, Array]:
    """With the arrays of `np.meshgrid` as the axes that they repeat, in the order of those."""
    meshes: dict[str, int] = {}
    for key, array in arrays.items():
        leading = sorted(array.shape) == sorted(shape[:-2][: array.ndim])
        if leading and array.dtype.kind in "iuf" and array.size and not _is_vector(array):
            varying = [axis for axis in range(array.ndim) if np.ptp(array, axis).any()]
            if len(varying) == 1:
                meshes[key] = varying[0]
    axes = {
        key: np.moveaxis(arrays[key], axis, 0).reshape(arrays[key].shape[axis], -1)[:, 0]
        for key, axis in sorted(meshes.items(), key=lambda item: item[1])
    }
    return axes | {key: array for key, array in arrays.items() if key not in axes}


def _with_couplings(arrays: Mapping[str, Array], shape: tuple[int, ...]) -> dict[str, Array]:
    """With a matrix of settings as one array a column, and one point's couplings as scalars."""
    plain: dict[str, Array] = {}
    for key, array in arrays.items():
        couplings = named_for.couplings(key)
        if _is_vector(array):
            # Values that share out the first dimension evenly may be meant as its axis.
            axis = shape[0] % array.size == 0 and not key.lower().startswith("coupling")
            several = couplings and array.size not in (1, *shape[:-1]) and not axis
        else:
            per_point = array.ndim == 2 and len(array) == shape[0] and array.shape != shape[:2]
            several = (couplings or named_for.settings(key)) and per_point
        if several:
            stem = f"{key}_" if couplings else "theta"
            columns = array.reshape(-1, 1) if _is_vector(array) else array.T
            plain |= {f"{stem}{number}": column for number, column in enumerate(columns, 1)}
        else:
            plain[key] = array
    return plain


def _is_reversed(shape: tuple[int, ...], arrays: Mapping[str, Array], log: Log) -> bool:
    """Whether the sites come first and θ last, as is usual in MATLAB and Julia."""
    vectors = {k: v.ravel() for k, v in arrays.items() if _is_vector(v) and v.size > 1}
    if all(len(vector) != shape[0] for vector in vectors.values()):
        for key, vector in vectors.items():
            blocky = in_blocks(vector) and np.any(vector != vector[0])
            like_theta = not named_for.sites(key) if len(shape) > 2 else blocky
            if len(vector) == shape[-1] and like_theta and key not in (log.options.axes or ()):
                question = f"{key} fits the last dimension of {shape}. Do the sites come first?"
                log.ask("transpose", ["true", "false"], question)
        if len(shape) == 2 and shape[1] > max(shape[0], 8):
            reason = f"Read as {shape[0]:,} shots of {shape[1]:,} sites."
            log.choose("transpose", "false", ["true"], reason)
    return bool(log.apply("transpose"))


def shot_arrays(arrays: dict[str, Array], log: Log, known: Iterable[str] = ()) -> dict[str, Array]:
    """Remove and return the channels: the array named for shots, or the largest, and its like."""
    keys = log.listed("channels", arrays) or list(known)
    tensors = [key for key, array in arrays.items() if array.ndim > 1]
    if log.options.channels and len(log.listed("channels", arrays)) < len(log.options.channels):
        question = f"It lacks one of the arrays {', '.join(log.options.channels)}."
        raise Question(question, "channels", tensors)
    if not keys:
        named = [key for key in tensors if named_for.shots(key)]
        if not tensors:
            found = ", ".join(f"{key} {array.shape}" for key, array in list(arrays.items())[:8])
            raise NotShots(f"No array has the shape (…, shots, sites). Found: {found or 'none'}.")
        uncoupled = [key for key in tensors if not named_for.couplings(key)]
        main = max(named or uncoupled or tensors, key=lambda key: arrays[key].size)
        keys = [key for key in tensors if arrays[key].shape == arrays[main].shape]
        keys.sort(key=lambda key: key not in named)
        if (len(tensors) > len(keys) and not named) or len(keys) > 1:
            others = [key for key in tensors if not _is_vector(arrays[key])]
            log.choose("channels", ",".join(keys), others, "The largest arrays of one shape.")
    for key in keys:
        if arrays[key].dtype.kind not in "biuf":
            raise ReadError(f"{key} must hold real numbers, not {arrays[key].dtype}.")
        if arrays[key].shape != arrays[keys[0]].shape:
            raise ReadError(f"The channels {keys[0]} and {key} differ in shape.")
    return {key: arrays.pop(key) for key in keys}

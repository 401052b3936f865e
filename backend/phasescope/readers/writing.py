"""Data sets written in our own `.npz` layout, without loss."""

import json
import math
import os
import re
import tempfile
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from phasescope.arrays import Array
from phasescope.data import MISSING, Channel, Dataset, Lattice, sweep
from phasescope.readers import named_for
from phasescope.readers.arrays.named import FACTS, FORMAT

_USUAL = {"levels": "snapshots", "real": "snapshots", "angle": "angles", "pauli": "bits"}


def save(data: Dataset, file: str | os.PathLike[str] | IO[bytes]) -> None:
    """Write the grid layout if the points fill a grid with equal shots, else the list layout.

    A path is replaced only once the new file is whole.
    """
    if isinstance(file, str | os.PathLike):
        path = Path(file)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as scratch:
            with (whole := Path(scratch, "data")).open("wb") as stream:
                save(data, stream)
            whole.replace(path)
        return
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for key, array in _arrays(data).items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _arrays(data: Dataset) -> dict[str, Array]:
    sizes, axes, lattice = np.diff(data.offsets), sweep.axes(data.theta), data.lattice
    full = math.prod(map(len, axes)) == data.points and np.ptp(sizes) == 0 and data.counts is None
    leading = (*map(len, axes), int(sizes[0])) if full else (data.rows,)
    shape = (*leading, *(lattice.shape or (data.sites,)))
    arrays: dict[str, Array] = {}

    def add(wish: str, array: Array) -> str:
        key = re.sub(r"\W", "_", wish)[:100] or "array"
        while key in arrays or _is_reserved(key):
            key += "_"
        arrays[key] = array
        return key

    channels, parameters = {}, {}
    for channel in data.channels:
        wish = _USUAL[channel.kind] if len(data.channels) == 1 else channel.name
        key = add(wish, _numbers(channel).reshape(shape))
        coding = () if channel.kind == "pauli" else [*map(float, channel.coding)]
        channels[key] = {"name": channel.name, "kind": channel.kind, "coding": coding or [0, 1]}
        if channel.bases is not None:
            arrays["recipes"] = channel.bases.reshape(shape)
    for parameter, axis, column in zip(data.parameters, axes, data.theta.T, strict=True):
        key = add(parameter.name, axis if full else np.repeat(column, sizes))
        parameters[key] = [parameter.name, parameter.unit]
    regular = Lattice.regular(lattice.shape or (data.sites,), lattice.periodic)
    same = np.array_equal(lattice.positions, regular.positions)
    if not (same and lattice.periods == regular.periods):
        arrays["positions"] = lattice.positions
    if data.counts is not None:
        arrays["counts"] = data.counts
    arrays["held"] = data.held.astype(np.min_scalar_type(data.held.max()))
    facts = {
        "format": FORMAT,
        "leading": len(leading),
        "parameters": parameters,
        "channels": channels,
        "periods": lattice.periods,
        "name": data.name,
        "simulated": data.simulated,
        "dropped": dict(data.dropped),
        "constants": dict(data.constants),
        "notes": data.notes,
    }
    return arrays | {FACTS: np.array(json.dumps(facts))}


def _is_reserved(key: str) -> bool:
    meanings = named_for.bases, named_for.counts, named_for.positions
    return key.lower() in (FACTS, "held") or any(means(key) for means in meanings)


def _numbers(channel: Channel) -> Array:
    """Values in the data's own coding, and Pauli outcomes as PennyLane's bits."""
    if not channel.discrete:
        return channel.values
    coding = np.array((0, 1) if channel.kind == "pauli" else channel.coding, float)
    whole = channel.values.min() > MISSING
    if whole and np.array_equal(coding, np.arange(len(coding))):
        return channel.values
    types = [np.int8] * int(whole) + [np.float16, np.float64]
    with np.errstate(over="ignore", invalid="ignore"):
        small = next(kind for kind in types if np.array_equal(coding.astype(kind), coding))
    return np.array([*coding, 0 if whole else np.nan]).astype(small)[channel.values]

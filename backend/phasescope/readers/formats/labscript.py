"""labscript's shot files: one shot each, with θ in the globals and the sites in the results."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from phasescope.readers import named_for
from phasescope.readers.errors import Question, ReadError
from phasescope.readers.files import File
from phasescope.readers.formats import hdf5
from phasescope.readers.log import Log
from phasescope.readers.numbers import is_bit_like
from phasescope.readers.records import Record
from phasescope.readers.theta.labels import parameters_in

_OCCUPATION = re.compile(r".*occup.*|atoms?|filling", re.I)


def claims(file: File) -> bool:
    if not hdf5.claims(file):
        return False
    with hdf5.opened(file) as root:
        numbered = root.attrs.keys() & {"run number", "sequence_index", "sequence_id"}
        return bool(numbered) and hdf5.is_own(root, "globals")


def read(file: File, log: Log) -> list[Record]:
    with hdf5.opened(file) as root:
        groups = hdf5.data_sets(root, log)
        # lyse saves an array as a data set or, if it is small, as an attribute.
        results = {
            f"{path}/{name}".removeprefix("/results/"): array
            for path, own in groups.items()
            if path.startswith(("/results/", "/data"))
            for name, array in {**root[path].attrs, **own}.items()
            if getattr(array, "ndim", 0) and array.dtype.kind in "biuf"
        }
        shots = {name: np.asarray(results[name]) for name in _channels(results, log)}
        units = {
            name: str(unit)
            for path in groups
            if re.fullmatch("/globals/[^/]+/units", path)
            for name, unit in root[path].attrs.items()
        }
        settings = {k: v for k, v in root["globals"].attrs.items() if np.ndim(v) == 0}
    shapes = {array.shape for array in shots.values()}
    if len(shapes) > 1:
        raise ReadError(f"The channels {' and '.join(shots)} differ in shape.")
    record = Record(
        {name.rpartition("/")[2]: array.reshape(1, -1) for name, array in shots.items()},
        shape=shapes.pop(),
        metadata=parameters_in(settings),
        units=units,
        machine_named=True,
    )
    return [record]


def _channels(results: Mapping[str, Any], log: Log) -> list[str]:
    """The results that were asked for, or the one that is named for occupations or holds bits."""
    if not results:
        raise ReadError("It has no array of results. Analyse the shot in lyse first.")
    short = {path.rpartition("/")[2]: path for path in results}
    if asked := log.listed("channels", [*results, *short]):
        return [short.get(name, name) for name in asked]
    kinds = (_OCCUPATION.fullmatch, named_for.shots)
    named = [p for p in results if any(kind(p.rpartition("/")[2]) for kind in kinds)]
    found = named or [path for path, array in results.items() if is_bit_like(np.ravel(array))]
    if len(found) != 1 or log.options.channels:
        raise Question("Which of its results holds the sites?", "channels", found or results)
    log.choose("channels", found[0], results, "This result holds the sites' occupations.")
    return found

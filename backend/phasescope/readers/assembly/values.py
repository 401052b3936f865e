"""From the numbers in records to channels: their kind, their coding and their missing sites."""

import re
from collections.abc import Sequence

import numpy as np

from phasescope.arrays import WORK_CELLS, Array, slices
from phasescope.data import MISSING, Channel
from phasescope.readers import limits, named_for
from phasescope.readers.errors import Question, ReadError, UnusedOption
from phasescope.readers.log import Log
from phasescope.readers.numbers import SAMPLE
from phasescope.readers.records import Record

_BLUR = 1e-4
"""The share of a site's range that rounding may reach."""
_NAMES = {"snapshots": "n", "bits": "n", "angles": "phi"}


def channels(records: Sequence[Record], log: Log) -> list[Channel]:
    keys = list(records[0].channels)
    asked = log.apply("kind")
    if asked is not None and len(asked) != len(keys):
        raise Question(f"Give one kind for each of the channels {', '.join(keys)}.", "kind")
    made = [_channel(records, n, kind, log) for n, kind in enumerate(asked or [None] * len(keys))]
    kinds = ",".join(channel.kind for channel in made)
    if "pauli" not in kinds and not records[0].facts and not all(c.binary for c in made):
        others = ["levels", "real", "angle"] if len(made) == 1 else []
        log.choose("kind", kinds, others, "From the arrays' names and the values that occur.")
    return made


def is_discrete(record: Record) -> bool:
    """Whether the first rows of some channel look like levels."""
    starts = (values[: SAMPLE // record.sites + 1] for values in record.channels.values())
    return any(_like_levels(_alphabet([start], None)) for start in starts)


def _channel(records: Sequence[Record], index: int, kind: str | None, log: Log) -> Channel:
    first = records[0]
    key = list(first.channels)[index]
    # Files may spell the name of their only channel differently.
    arrays = [r.channels.get(key, list(r.channels.values())[index]) for r in records]
    known = first.facts.get("channels", {}).get(key, {})
    name = str(known.get("name", _NAMES.get(key.lower(), key)))
    bases = [r.bases for r in records if r.bases is not None]
    pauli = bool(bases) and known.get("kind", "pauli" if index == 0 else "") == "pauli"
    if pauli and kind not in (None, "levels"):
        raise UnusedOption(f"The option `kind` cannot make Pauli outcomes {kind}.", "kind")
    stated = pauli or any(record.levels for record in records)
    kind = kind or ("levels" if stated else known.get("kind") or _named_kind(key, first.source))
    found = _alphabet(arrays, log.apply("missing")) if kind in (None, "levels") else None
    if found == {}:
        raise first.error("Every site is missing in every shot.")
    if kind is None and found is not None:
        _refuse_strays(records, arrays, found, log)
    if kind == "angle":
        return Channel(name, "angle", _reals(records, arrays, log, angles=True))
    if kind == "real" or (kind is None and not _like_levels(found)):
        return Channel(name, "real", _reals(records, arrays, log, angles=False))
    if found is None:
        raise first.error(f"{key} has more than {limits.LEVELS} values, too many for levels.")
    stored = [float(value) for value in known.get("coding", ())]
    alphabet = sorted(stored) if set(found) <= set(stored) else _completed(sorted(found))
    bare = any(record.bit_order == "unstated" for record in records)
    numbers = _meaning(alphabet, pauli, bool(stored), bare, log)
    coding = sorted(set(numbers), reverse=pauli)
    if pauli and coding != [1, -1]:
        raise first.error(f"Pauli outcomes must be 0/1 or ±1, not {_listed(alphabet)}.")
    level_of = [coding.index(number) for number in numbers]
    if log.options.missing in alphabet:  # It was added as a level that the usual codings have.
        level_of[alphabet.index(log.options.missing)] = MISSING
    levels = _levels(arrays, alphabet, level_of)
    tidy = tuple(int(number) if number.is_integer() else number for number in coding)
    if pauli:
        name = name if known else "pauli"
        return Channel(name, "pauli", levels, tidy, np.concatenate(bases, dtype=np.int8))
    return Channel(name, "levels", levels, tidy)


def _named_kind(key: str, source: str) -> str | None:
    in_file = key == "snapshots" and re.search(r"(?<![a-z])angles(?![a-z=])", source, re.I)
    return "angle" if in_file or named_for.angles(key) else None


def _alphabet(arrays: Sequence[Array], missing: float | None) -> dict[float, int] | None:
    """How often each value occurs, or None if there are too many values for levels."""
    found: dict[float, int] = {}
    for chunk in (array[rows] for array in arrays for rows in slices(*array.shape)):
        chunk = chunk.astype(np.float32) if chunk.dtype == np.float16 else chunk
        times = [np.count_nonzero(chunk == value) for value in found]
        if sum(times) + np.count_nonzero(chunk != chunk) == chunk.size:
            seen = zip(list(found), times, strict=True)
        else:
            values, counts = np.unique(chunk[chunk == chunk], return_counts=True)
            seen = zip(values[: limits.LEVELS + 2].astype(float).tolist(), counts, strict=False)
        for value, count in seen:
            found[value] = found.get(value, 0) + int(count)
        if len(found.keys() - {missing}) > limits.LEVELS:
            return None
    return {value: count for value, count in found.items() if value != missing}


def _like_levels(found: dict[float, int] | None) -> bool:
    """Whether the values are few, and all whole or all halves."""
    return found is not None and any(all(x % 1 == part for x in found) for part in (0, 0.5))


def _refuse_strays(
    records: Sequence[Record], arrays: Sequence[Array], found: dict[float, int], log: Log
) -> None:
    """A marker of missing sites, or a typing error among bits, must not become a level."""
    pair = max(({0, 1}, {-1, 1}), key=lambda values: sum(found.get(v, 0) for v in values))
    strays = sorted(found.keys() - pair)
    total, odd = sum(found.values()), sum(found[value] for value in strays)
    if not strays or (len(strays) > 1 and odd * 1000 > total) or len(found) < 3:
        return
    if strays == list(range(2, len(found))) and (odd > 2 or total < 200):
        return
    record, array = next(
        (r, a) for r, a in zip(records, arrays, strict=True) if np.any(a == strays[0])
    )
    row = int(np.argmax((array == strays[0]).any(axis=1)))
    markers = ["-1", "0"] if found.keys() == {-1, 0, 1} else [f"{strays[0]:g}"]
    raise Question(
        f"{record.source}: The values are {_listed(sorted(found))}, with {strays[0]:g} first in "
        f"{record.place(row)}. Does one mark a missing site? If none does, set `kind` instead.",
        "missing",
        markers,
    )


def _completed(values: list[float]) -> list[float]:
    """Add the levels that the usual codings have, but that happen not to occur."""
    if values == [-1]:
        return [-1.0, 1.0]
    if all(value.is_integer() and 0 <= value < limits.LEVELS for value in values):
        start = 1 if values[0] >= 1 and len(values) > 1 else 0
        return [float(value) for value in range(start, max(int(values[-1]), 1) + 1)]
    return values if len(values) > 1 else sorted([0.0, *values])


def _meaning(alphabet: list[float], pauli: bool, stated: bool, bare: bool, log: Log) -> list[float]:
    """The number that each value stands for. `bare` bit strings do not say who wrote them."""
    numbers = [1.0, -1.0] if pauli and alphabet == [0, 1] else alphabet
    if len(alphabet) == 2 and not stated:
        others = ["1,-1", "-1,1"] if pauli else ["0,1", "1,0", "-1,1", "1,-1"]
        reason = f"What the values {_listed(alphabet)} stand for."
        if bare and not pauli:
            reason += " Bloqade's reports write a Rydberg atom as 0: for those, choose 1,0."
        log.choose("coding", _listed(numbers, ","), others, reason)
    asked = log.apply("coding")
    if asked is not None and (len(asked) != len(alphabet) or len(set(asked)) < 2):
        raise ReadError(
            f"The coding needs one number for each of the values {_listed(alphabet)}, "
            "and at least two that differ."
        )
    return list(asked or numbers)


def _listed(values: Sequence[float], comma: str = ", ") -> str:
    return comma.join(f"{value:g}" for value in values)


def _levels(arrays: Sequence[Array], alphabet: list[float], index: list[int]) -> Array:
    only = arrays[0]
    unchanged = len(arrays) == 1 and only.dtype.itemsize == 1 and alphabet == index
    if unchanged and only.min() >= 0 and only.max() <= alphabet[-1]:
        return only.view(np.int8)
    levels = np.full((sum(map(len, arrays)), only.shape[1]), MISSING, np.int8)
    for array, own in zip(arrays, _split_like(levels, arrays), strict=True):
        for rows in slices(*array.shape):
            for value, level in zip(alphabet, index, strict=True):
                own[rows] += (array[rows] == value).view(np.int8) * np.int8(level - MISSING)
    return levels


def _split_like(joined: Array, arrays: Sequence[Array]) -> list[Array]:
    return np.split(joined, np.cumsum([len(array) for array in arrays[:-1]], dtype=int))


def _needs_double(arrays: Sequence[Array], missing: float | None) -> bool:
    """Whether some site's offset is so large that single precision would blur its variation."""
    step = sum(array.size for array in arrays) // WORK_CELLS + 1
    sample = np.concatenate([array[::step] for array in arrays], dtype=float)
    sample[sample == missing] = np.nan
    spread = np.fmax.reduce(sample) - np.fmin.reduce(sample)
    error = np.fmax.reduce(np.abs(sample - sample.astype(np.float32)))
    return bool(np.any((spread > 0) & (error > _BLUR * spread)))


def _reals(records: Sequence[Record], arrays: Sequence[Array], log: Log, angles: bool) -> Array:
    missing = log.apply("missing")
    with np.errstate(over="ignore", invalid="ignore"):  # Such values are refused below.
        precision = np.float64 if not angles and _needs_double(arrays, missing) else np.float32
        values = np.concatenate(arrays, dtype=precision, casting="unsafe")
    if missing is not None:
        values[values == missing] = np.nan
    # Squares must stay finite in single precision. Angles beyond a few turns are degrees.
    bound = 8 * np.pi if angles else 1e15
    cause = "is no angle in radians" if angles else "is too large for a measurement"
    for record, own in zip(records, _split_like(values, arrays), strict=True):
        for row, site in np.argwhere((own > bound) | (own < -bound))[:1]:
            raise record.error(f"In {record.place(row)}, {own[row, site]:g} {cause}.")
    return values

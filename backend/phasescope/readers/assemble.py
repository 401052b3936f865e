"""The one step from records to a validated Dataset."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasescope.arrays import Array
from phasescope.data import MISSING, Channel, Dataset
from phasescope.errors import PhasescopeError
from phasescope.readers import geometry, limits, values
from phasescope.readers.errors import naming
from phasescope.readers.log import Choice, Log, Skipped
from phasescope.readers.pairing import FileTheta, pairing
from phasescope.readers.records import Record
from phasescope.readers.theta.sweep import find_sweep

CONSTANT = "Constant: "
"""Starts a note of the form `Constant: NAME = VALUE`."""

_LISTED_SKIPS = 20


@dataclass(frozen=True)
class Reading:
    data: Dataset
    choices: tuple[Choice, ...]
    skipped: tuple[Skipped, ...]
    files: tuple[FileTheta, ...]
    """Which file became which θ."""
    origin: Array
    """(rows,) the index into `files` of each row of the data."""


def assemble(records: Sequence[Record], name: str, log: Log) -> Reading:
    dropped: Counter[str] = sum((Counter(record.dropped) for record in records), Counter())
    kept = [record for record in records if record.rows]
    if not kept:
        causes = "".join(f" {count:,} were dropped: {why}." for why, count in dropped.items())
        raise records[0].error(f"There are no shots.{causes}")
    for record in kept:
        with naming(record.source, record.file):
            _check(record, kept[0])
    kept = geometry.folded(kept, log)
    first = kept[0]
    limits.check(sum(record.rows for record in kept), limits.ROWS, f"rows in {name}")
    sweep = find_sweep(kept, log)
    if len(sweep.theta) > limits.POINTS:
        limits.check(len(np.unique(sweep.theta, axis=0)), limits.POINTS, f"θ points in {name}")
    channels = values.channels(kept, log)
    lattice = geometry.lattice(kept, channels[0], log)
    counts, sizes = _counts(kept), sweep.sizes
    blank = np.zeros(sizes.sum(), bool) if first.facts else _blank(channels)
    if blank.any():
        dropped["every site is missing"] += int(blank.sum() if counts is None else counts @ blank)
    unused = blank if counts is None else blank | (counts == 0)
    files = pairing(kept, sweep, ~unused if counts is None else counts * ~unused)
    index = {file.file: number for number, file in enumerate(files)}
    origin = np.repeat(np.array([index[r.source] for r in kept], np.int32), [r.rows for r in kept])
    if unused.any():
        rows = np.flatnonzero(~unused)
        sizes = np.diff(np.searchsorted(rows, np.r_[0, np.cumsum(sizes)]))
        channels = [channel.take(rows) for channel in channels]
        counts, origin = None if counts is None else counts[rows], origin[rows]
    with naming(first.source):
        data = Dataset.build(sweep.parameters, sweep.theta, sizes, channels, lattice, counts)
    points = np.unique(sweep.theta + 0.0, axis=0, return_inverse=True)[1].ravel()
    if np.any(np.diff(points) < 0):
        origin = origin[np.argsort(np.repeat(points, sizes), kind="stable")]
    if log.options.holdout is not None:
        data = data.resplit(log.options.holdout)
    elif len(kept) == 1 and _same_split(first, data):
        data = replace(data, held=first.facts["held"].astype(np.int64))
    notes = [str(note) for record in kept for note in record.facts.get("notes", ())]
    notes += [f"{CONSTANT}{key} = {value:.12g}" for key, value in sweep.constants.items()]
    data = replace(
        data,
        name=log.options.name or (str(first.facts.get("name", "")) * (len(kept) == 1)) or name,
        simulated=any(record.facts.get("simulated") for record in kept),
        dropped=dict(dropped),
        notes=tuple(dict.fromkeys([*notes, *_notes(log)])),
    )
    return Reading(data, tuple(log.choices.values()), tuple(log.skipped), files, origin)


def _check(record: Record, first: Record) -> None:
    limits.check(record.sites, limits.SITES, "sites")
    if not record.sites:
        raise PhasescopeError("Its shots have no sites.")
    if record.sites != first.sites:
        raise PhasescopeError(
            f"Its shots have {record.sites} sites, but those of {first.source} have {first.sites}. "
            "Choose among the files with the option `files`."
        )
    alike = record.channels.keys() == first.channels.keys() or (
        len(record.channels) == len(first.channels) == 1
    )
    if not alike or (record.bases is None) != (first.bases is None):
        raise PhasescopeError(f"It does not hold the same channels and bases as {first.source}.")
    if record.counts is not None:
        counts = record.counts
        wrong = ~((counts >= 0) & (counts <= limits.SHOTS) & (counts == np.round(counts)))
        if wrong.any():
            row = int(np.argmax(wrong))
            raise PhasescopeError(
                f"The count in {record.place(row)} is {counts[row]:g}, but it must be a whole "
                "number of shots. Probabilities carry no error bars: multiply them by the shots."
            )


def _blank(channels: Sequence[Channel]) -> Array:
    """(rows,) whether a row has no value at all, as where NaN pads a ragged grid."""
    blank = np.ones(len(channels[0].values), bool)
    for channel in channels:
        for sites in (slice(1), slice(None)):
            values = channel.values[:, sites][blank]
            blank[blank] = (values == MISSING if channel.discrete else np.isnan(values)).all(axis=1)
    return blank


def _counts(records: Sequence[Record]) -> Array | None:
    if all(record.counts is None for record in records):
        return None
    parts = [np.ones(r.rows) if r.counts is None else r.counts for r in records]
    limits.check(sum(part.sum(dtype=float) for part in parts), limits.SHOTS, "shots")
    return np.concatenate(parts, dtype=np.int64, casting="unsafe")


def _same_split(record: Record, data: Dataset) -> bool:
    """Whether the file's own record of held-out shots applies to the data as it was read."""
    held = record.facts.get("held")
    if held is None or held.shape != (data.rows,) or len(record.theta) != len(data.parameters):
        return False
    train = data.weights() - held
    return bool(min(held.min(), train.min()) >= 0 < np.add.reduceat(train, data.offsets[:-1]).min())


def _notes(log: Log) -> list[str]:
    notes = [f"Chose `{c.option}` {c.value}. {c.reason}" for c in log.choices.values()]
    notes += [f"Skipped {s.source}: {s.reason}" for s in log.skipped[:_LISTED_SKIPS]]
    more = len(log.skipped) - _LISTED_SKIPS
    return notes + [f"Skipped {more:,} more."] * (more > 0)

"""The one step from records to a validated Dataset."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasescope.arrays import Array
from phasescope.data import MISSING, Channel, Dataset
from phasescope.readers import limits
from phasescope.readers.assembly import geometry, values
from phasescope.readers.assembly.conventions import with_occupations, with_site_order
from phasescope.readers.assembly.pairing import FileTheta, pairing
from phasescope.readers.errors import ReadError, naming
from phasescope.readers.log import Choice, Log, Skipped
from phasescope.readers.numbers import point_numbers
from phasescope.readers.records import Record
from phasescope.readers.theta.sweep import find_sweep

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
        raise _no_shots(records[0], dropped)
    kept = with_site_order([with_occupations(record) for record in kept], log)
    for record in kept:
        with naming(record.source, record.file):
            _check(record, kept[0])
    kept = geometry.folded(kept, log)
    first = kept[0]
    limits.check(sum(record.rows for record in kept), limits.ROWS, f"rows in {name}")
    sweep = find_sweep(kept, log)
    points = point_numbers(sweep.theta.T, len(sweep.sizes))
    limits.check(points.max() + 1, limits.POINTS, f"θ points in {name}")
    channels = values.channels(kept, log)
    lattice = geometry.lattice(kept, channels[0], log)
    counts, sizes = _counts(kept), sweep.sizes
    shots = np.ones(sizes.sum(), np.int8) if counts is None else counts.copy()
    for reason, unwanted in _unwanted(kept, channels, log).items():
        dropped += Counter({reason: int(shots[unwanted].sum())})
        shots[unwanted] = 0
    if not shots.any():
        raise _no_shots(first, dropped)
    files = pairing(kept, sweep, points, shots)
    index = {file.file: number for number, file in enumerate(files)}
    origin = np.repeat(np.array([index[r.source] for r in kept], np.int32), [r.rows for r in kept])
    if not shots.all():
        rows = np.flatnonzero(shots)
        sizes = np.diff(np.searchsorted(rows, np.r_[0, np.cumsum(sizes)]))
        channels = [channel.take(rows) for channel in channels]
        counts, origin = None if counts is None else counts[rows], origin[rows]
    with naming(first.source):
        data = Dataset.build(sweep.parameters, sweep.theta, sizes, channels, lattice, counts)
    if np.any(np.diff(points) < 0):
        origin = origin[np.argsort(np.repeat(points, sizes), kind="stable")]
    if holdout := log.apply("holdout"):
        data = data.resplit(holdout)
    elif len(kept) == 1 and _same_split(first, data):
        data = replace(data, held=first.facts["held"].astype(np.int64))
    notes = [str(note) for record in kept for note in record.facts.get("notes", ())]
    data = replace(
        data,
        name=log.apply("name") or (len(kept) == 1 and str(first.facts.get("name", ""))) or name,
        simulated=any(record.facts.get("simulated") for record in kept),
        dropped=dict(dropped),
        constants=sweep.constants,
        notes=tuple(dict.fromkeys([*notes, *_notes(log)])),
    )
    return Reading(data, tuple(log.choices.values()), tuple(log.skipped), files, origin)


def _check(record: Record, first: Record) -> None:
    limits.check(record.sites, limits.SITES, "sites")
    if not record.sites:
        raise ReadError("Its shots have no sites.")
    if record.sites != first.sites:
        raise ReadError(
            f"Its shots have {record.sites} sites, but those of {first.source} have {first.sites}. "
            "Choose among the files with the option `files`."
        )
    alike = record.channels.keys() == first.channels.keys() or (
        len(record.channels) == len(first.channels) == 1
    )
    if not alike or (record.bases is None) != (first.bases is None):
        raise ReadError(f"It does not hold the same channels and bases as {first.source}.")
    if (counts := record.counts) is None:
        return
    for row in np.flatnonzero(~((counts >= 0) & (counts == np.round(counts))))[:1]:
        if np.isnan(counts[row]):
            raise ReadError(f"The count is missing in {record.place(row)}.")
        raise ReadError(
            f"The count in {record.place(row)} is {counts[row]:g}, but it must be a whole "
            "number of shots. Weights and probabilities carry no error bars: multiply "
            "them by the shots, or leave them out with the option `ignore`."
        )
    limits.check(counts.max(), limits.SHOTS, f"shots in {record.place(int(counts.argmax()))}")


def _no_shots(record: Record, dropped: Counter[str]) -> ReadError:
    causes = "".join(f" {count:,} were dropped: {why}." for why, count in dropped.items())
    return record.error(f"There are no shots.{causes}")


def _unwanted(records: Sequence[Record], channels: Sequence[Channel], log: Log) -> dict[str, Array]:
    """The rows to drop, by reason. Atoms are post-selected unless that loses most shots."""
    unwanted = {}
    atoms = np.repeat([record.atoms for record in records], [record.rows for record in records])
    if log.apply("empty_sites") or atoms.any():
        gaps = np.any([_missing(c, c.values).any(axis=1) for c in channels], axis=0)
        gaps &= True if log.options.empty_sites else atoms
        full = len(gaps) - np.count_nonzero(gaps)
        default = "drop" if 2 * full >= len(gaps) else "missing"
        reason = f"{full:,} of {len(gaps):,} shots are fully loaded."
        if gaps.any() and log.choose("empty_sites", default, ["drop", "missing"], reason) == "drop":
            unwanted["a trap was empty" if atoms.any() else "a site is missing"] = gaps
    if not records[0].facts:
        unwanted["every site is missing"] = _blank(channels)
    return unwanted


def _missing(channel: Channel, values: Array) -> Array:
    return np.asarray(values == MISSING if channel.discrete else np.isnan(values))


def _blank(channels: Sequence[Channel]) -> Array:
    """(rows,) whether a row has no value at all, as where NaN pads a ragged grid."""
    blank = np.ones(len(channels[0].values), bool)
    for channel in channels:
        for sites in (slice(1), slice(None)):
            blank[blank] = _missing(channel, channel.values[:, sites][blank]).all(axis=1)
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
    return [*notes, f"Skipped {more:,} more."] if more > 0 else notes

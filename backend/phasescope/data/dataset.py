"""The data set: ragged rows of shots, grouped by θ point."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from phasescope.arrays import WORK_CELLS, Array, slices
from phasescope.data.channel import Channel
from phasescope.data.correlation import Correlation
from phasescope.data.lattice import Lattice
from phasescope.data.sequence import arrange
from phasescope.data.split import HOLDOUT, hold_out
from phasescope.errors import PhasescopeError
from phasescope.folders import read_record, whole_folder, write_record

Part = Literal["train", "heldout", "all"]


@dataclass(frozen=True)
class Parameter:
    name: str
    unit: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Made by `Dataset.build` or `phasescope.load`. A row is one shot, or `counts` of them."""

    parameters: tuple[Parameter, ...]
    """May be empty, when there is a single point."""
    theta: Array
    """(points, parameters) float64, distinct and sorted, the last parameter running fastest."""
    offsets: Array
    """(points + 1,) int64. Point p has the rows offsets[p]:offsets[p + 1], in the order taken."""
    channels: tuple[Channel, ...]
    lattice: Lattice
    counts: Array | None
    """(rows,) int64 shots that each row stands for, if not 1."""
    held: Array
    """(rows,) int64 shots of each row that are held out of training and of fits, to score them."""
    correlation: Correlation
    """Between consecutive shots. Every error, block and shuffle rests on it."""
    sequence: Array | None
    """(rows,) each point's rows in the order in which they are split and sampled, if not theirs."""
    name: str = ""
    simulated: bool = False
    """Made by our simulators, and always labelled so."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Shots that were read but not kept, by reason."""
    constants: Mapping[str, float] = field(default_factory=dict)
    """Settings that the files state, and that are the same for every shot."""
    notes: tuple[str, ...] = ()
    """What was skipped, chosen or assumed on the way in."""

    @classmethod
    def build(
        cls,
        parameters: Sequence[Parameter],
        theta: Array,
        sizes: Array | Sequence[int],
        channels: Sequence[Channel],
        lattice: Lattice,
        counts: Array | None = None,
    ) -> "Dataset":
        """From consecutive blocks of rows: block b has `sizes[b]` rows, taken at `theta[b]`.

        Blocks may come in any order, be empty or repeat a θ. Readers check the values first.
        """
        sizes = np.asarray(sizes, np.int64)
        theta = np.asarray(theta, float).reshape(len(sizes), len(parameters))[sizes > 0]
        sizes = sizes[sizes > 0]
        if not len(sizes):
            raise PhasescopeError("There are no shots.")
        # Adding zero makes -0.0 and 0.0 one point.
        points, point_of_block = np.unique(theta + 0.0, axis=0, return_inverse=True)
        point_of_block = point_of_block.ravel()
        if np.any(np.diff(point_of_block) < 0):
            rows = np.argsort(np.repeat(point_of_block, sizes), kind="stable")
            channels = [channel.take(rows) for channel in channels]
            counts = None if counts is None else counts[rows]
        offsets = np.r_[0, np.cumsum(np.bincount(point_of_block, sizes))].astype(np.int64)
        counts = None if counts is None or np.all(counts == 1) else counts.astype(np.int64)
        correlation, sequence = _arranged(channels, offsets, counts)
        return cls(
            parameters=tuple(parameters),
            theta=points,
            offsets=offsets,
            channels=tuple(channels),
            lattice=lattice,
            counts=counts,
            held=hold_out(offsets, counts, HOLDOUT, sequence),
            correlation=correlation,
            sequence=sequence,
        )

    def __repr__(self) -> str:
        return (
            f"<Dataset {self.name!r}: {self.shots().sum():,} shots of {self.sites} sites "
            f"at {self.points} points of ({', '.join(self.names)})>"
        )

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    @property
    def points(self) -> int:
        return len(self.theta)

    @property
    def rows(self) -> int:
        return int(self.offsets[-1])

    @property
    def sites(self) -> int:
        return self.lattice.sites

    def channel(self, name: str | None = None) -> Channel:
        """The channel of that name, or the first."""
        for channel in self.channels:
            if name in (None, channel.name):
                return channel
        known = ", ".join(channel.name for channel in self.channels)
        raise PhasescopeError(f"There is no channel {name!r}. The channels are: {known}.")

    def weights(self, part: Part = "all", rows: Array | slice = slice(None)) -> Array:
        """(rows,) int64 shots that each row gives to `part`."""
        held = self.held[rows]
        if part == "heldout":
            return held
        total = np.ones_like(held) if self.counts is None else self.counts[rows]
        return total - held if part == "train" else total

    def shots(self, part: Part = "all") -> Array:
        """(points,) int64 shots at each point."""
        held = np.add.reduceat(self.held, self.offsets[:-1])
        if part == "heldout":
            return held
        counts, offsets = self.counts, self.offsets
        total = np.diff(offsets) if counts is None else np.add.reduceat(counts, offsets[:-1])
        return total - held if part == "train" else total

    def rows_at(self, point: int, part: Part = "all") -> Array:
        """The rows of one point that give shots to `part`, in the order of `sequence`."""
        start, stop = self.offsets[point : point + 2]
        rows = np.arange(start, stop) if self.sequence is None else self.sequence[start:stop]
        return np.asarray(rows[self.weights(part, rows) > 0])

    def rows_of(self, part: Part = "all") -> Array:
        """`rows_at` of every point, one after the other."""
        rows = np.arange(self.rows) if self.sequence is None else self.sequence
        return np.asarray(rows[self.weights(part, rows) > 0])

    def point_of(self, rows: Array) -> Array:
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def draw(self, point: int, most: int, part: Part = "all", seed: int = 0) -> Array:
        """The rows of up to `most` shots of one point, each standing for one shot.

        Correlated shots come in the order taken, evenly spread, and all others in random order.
        """
        rows = self.rows_at(point, part)
        if self.counts is None:
            return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]
        ends = np.cumsum(self.weights(part, rows))
        total = int(ends[-1]) if len(ends) else 0
        picks = np.random.default_rng([seed, point]).choice(total, min(most, total), replace=False)
        return np.asarray(rows[np.searchsorted(ends, picks, side="right")])

    def thinned(self, most: int, part: Part = "all", points: Array | None = None) -> "Dataset":
        """Up to `most` single shots of `part` at each point, or each of `points`; none held out.

        No point is dropped, so with `heldout` some may be empty.
        """
        points = np.arange(self.points) if points is None else points
        picks = [self.draw(point, most, part) for point in points.tolist()]
        rows, sizes = np.concatenate(picks), np.array([len(own) for own in picks])
        strides = np.maximum(self.shots(part)[points] / np.maximum(sizes, 1), 1)
        return replace(
            self,
            theta=self.theta[points],
            offsets=np.r_[0, np.cumsum(sizes)],
            channels=tuple(channel.take(rows) for channel in self.channels),
            counts=None,
            held=np.zeros(len(rows), np.int64),
            correlation=self.correlation[points].thinned(strides),
            sequence=None,
        )

    def share(self, cells: int, least: int = 32) -> int:
        """The shots per point that a budget of `cells` site values allows."""
        return max(cells // (self.sites * self.points), least)

    def limited(self, cells: int) -> "Dataset":
        """This data set or, if it has more than `cells` site values, a thinned one."""
        return self if self.rows * self.sites <= cells else self.thinned(self.share(cells))

    def chunks(self) -> Iterator[slice]:
        """Slices of rows that bound the memory of a pass over all shots."""
        return slices(self.rows, self.sites, WORK_CELLS // 4)

    def resplit(self, holdout: float) -> "Dataset":
        """The same shots, with this fraction of each point's held out."""
        if not 0 < holdout < 1:
            raise PhasescopeError("The held-out fraction must lie between 0 and 1.")
        return replace(self, held=hold_out(self.offsets, self.counts, holdout, self.sequence))

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of θ, the geometry and every shot."""
        return self._digest(
            array for name, array in sorted(self._arrays().items()) if name != "held"
        )

    @cached_property
    def fingerprint(self) -> str:
        """Like `checksum`, but with the split and from spot checks, so instant at any size."""
        arrays = (array for _, array in sorted(self._arrays().items()))
        return self._digest(array[:: len(array) // 997 + 1] for array in arrays)

    def _digest(self, arrays: Iterable[Array]) -> str:
        kinds = [(channel.kind, *map(float, channel.coding)) for channel in self.channels]
        digest = hashlib.sha256(repr(kinds).encode())
        for array in arrays:
            digest.update(np.ascontiguousarray(array).reshape(-1).data)
        return digest.hexdigest()

    def _arrays(self) -> dict[str, Array]:
        arrays = {
            "theta": self.theta,
            "offsets": self.offsets,
            "positions": self.lattice.positions,
            "periods": np.array(self.lattice.periods, float),
            "counts": self.counts,
            "held": self.held,
        }
        for index, channel in enumerate(self.channels):
            arrays |= {f"values-{index}": channel.values, f"bases-{index}": channel.bases}
        return {name: array for name, array in arrays.items() if array is not None}

    def store(self, folder: Path) -> None:
        """Write a new folder that `Dataset.open` maps into memory at once."""
        facts = {
            "parameters": [asdict(parameter) for parameter in self.parameters],
            "channels": [[c.name, c.kind, c.coding] for c in self.channels],
            "shape": self.lattice.shape,
            "name": self.name,
            "simulated": self.simulated,
            "dropped": dict(self.dropped),
            "constants": dict(self.constants),
            "notes": self.notes,
            "timed": self.correlation.timed,
        }
        arrays = self._arrays() | _order_arrays(self.correlation, self.sequence)
        with whole_folder(folder) as scratch:
            write_record(scratch, facts, arrays)

    @classmethod
    def open(cls, folder: Path) -> "Dataset":
        facts, arrays = read_record(folder, _upgrade)
        shape = tuple(facts["shape"]) if facts["shape"] else None
        return cls(
            parameters=tuple(Parameter(**parameter) for parameter in facts["parameters"]),
            theta=arrays["theta"],
            offsets=arrays["offsets"],
            channels=_channels(facts, arrays),
            lattice=Lattice(arrays["positions"], shape, tuple(arrays["periods"])),
            counts=arrays.get("counts"),
            held=arrays["held"],
            correlation=Correlation(arrays["share"], arrays["decay"], facts["timed"]),
            sequence=arrays.get("sequence"),
            name=facts["name"],
            simulated=facts["simulated"],
            dropped=facts["dropped"],
            constants=facts["constants"],
            notes=tuple(facts["notes"]),
        )


def _arranged(
    channels: Sequence[Channel], offsets: Array, counts: Array | None
) -> tuple[Correlation, Array | None]:
    if counts is None:
        return arrange(channels, offsets)
    return Correlation.independent(len(offsets) - 1, timed=False), None


def _order_arrays(correlation: Correlation, sequence: Array | None) -> dict[str, Array]:
    arrays = {"share": correlation.share, "decay": correlation.decay}
    return arrays if sequence is None else arrays | {"sequence": sequence}


def _channels(facts: dict[str, Any], arrays: dict[str, Array]) -> tuple[Channel, ...]:
    return tuple(
        Channel(name, kind, arrays[f"values-{i}"], tuple(coding), arrays.get(f"bases-{i}"))
        for i, (name, kind, coding) in enumerate(facts["channels"])
    )


def lift_constants(facts: dict[str, Any]) -> None:
    """Release 0.1.0 stored each constant as a note, `Constant: NAME = VALUE`."""
    noted = {note: re.fullmatch(r"Constant: (.*) = (\S+)", note) for note in facts.get("notes", ())}
    facts["constants"] = {match[1]: float(match[2]) for match in noted.values() if match}
    facts["notes"] = [note for note, match in noted.items() if not match]


def _upgrade(facts: dict[str, Any], arrays: dict[str, Array]) -> None:
    lift_constants(facts)
    found = _arranged(_channels(facts, arrays), arrays["offsets"], arrays.get("counts"))
    facts["timed"] = found[0].timed
    arrays |= _order_arrays(*found)

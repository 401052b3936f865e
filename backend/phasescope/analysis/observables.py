"""The observables that a physicist would look at first, as one number per shot."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from phasescope.analysis import fourier
from phasescope.arrays import Array
from phasescope.data import Channel, Dataset, Lattice, Layer
from phasescope.data.channel import PAULIS
from phasescope.data.features import feature_names, features, present
from phasescope.stats.means import point_means

_SHELLS = {"nn": "nearest", "nnn": "next-nearest"}
_STRINGS = 2


class Shots:
    """Some rows of a data set, converted once for all observables."""

    def __init__(self, data: Dataset, rows: Array) -> None:
        self.channels, self.rows = data.channels, rows
        self.sites = cache(self._sites)

    def _sites(self, channel: int) -> tuple[Array, Array | None]:
        """(features, sites, rows) values, and where they were measured unless everywhere."""
        values, measured = (f(self.channels[channel], self.rows) for f in (features, present))
        values = np.ascontiguousarray(values.transpose(1, 2, 0))
        if measured.all():
            return values, None
        measured = np.ascontiguousarray(measured.transpose(1, 2, 0), np.float32)
        return values, np.broadcast_to(measured, values.shape)


@dataclass(frozen=True)
class Observable:
    key: str
    title: str
    about: str
    of: Callable[[Shots], Array]
    """(rows,), NaN where a shot does not measure it."""
    scale: Literal["signed", "magnitude"] = "signed"


def values_of(data: Dataset, observables: Sequence[Observable], rows: Array) -> Array:
    """(rows, observables)."""
    shots = Shots(data, rows)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.column_stack([observable.of(shots) for observable in observables])


def measure_all(data: Dataset, observables: Sequence[Observable]) -> list[Layer]:
    found = point_means(data, partial(values_of, data, observables))
    return [
        Layer(o.key, o.title, o.about, found.mean[:, i], found.error[:, i], o.scale)
        for i, o in enumerate(observables)
    ]


def standard_observables(data: Dataset) -> list[Observable]:
    shells = [pairs for _, pairs in data.lattice.shells(len(_SHELLS))]
    found: list[Observable] = []
    for index, channel in enumerate(data.channels):
        own = list(
            _of_paulis(data, index, shells) if channel.kind == "pauli" else _of(data, index, shells)
        )
        if len(data.channels) > 1:
            own = [
                replace(o, key=f"{o.key}_{channel.name}", title=f"{o.title} of {channel.name}")
                for o in own
            ]
        found += own
    return found


def correlator(
    channel: int, pairs: Array, sites: int, weights: Array | None = None, only: slice = slice(None)
) -> Callable[[Shots], Array]:
    """The mean over measured `pairs` of their product, summed over the features `only`."""
    ones = np.ones(len(pairs), np.float32)
    links = csr_array((ones, tuple(pairs.T)), shape=(sites, sites))
    weighted = (
        links if weights is None else csr_array((ones * weights, tuple(pairs.T)), links.shape)
    )

    def of(shots: Shots) -> Array:
        values, measured = shots.sites(channel)
        total = sum(np.einsum("sr,sr->r", weighted @ one, one) for one in values[only])
        if measured is None or weights is not None:
            return np.asarray(total / len(pairs))
        return np.asarray(
            total / np.einsum("sr,sr->r", links @ measured[only][0], measured[only][0])
        )

    return of


def _string(channel: int, letters: Sequence[int], places: Array) -> Callable[[Shots], Array]:
    """The mean over measured (count, letters) `places` of a product of features."""

    def of(shots: Shots) -> Array:
        def total(array: Array) -> Array:
            factors = (
                array[letter, sites] for letter, sites in zip(letters, places.T, strict=True)
            )
            return np.asarray(np.prod(list(factors), axis=0).sum(axis=0))

        values, measured = shots.sites(channel)
        return np.asarray(total(values) / (len(places) if measured is None else total(measured)))

    return of


def _mean(channel: int, feature: int, shots: Shots) -> Array:
    values, measured = shots.sites(channel)
    count = values.shape[1] if measured is None else measured[feature].sum(axis=0)
    return np.asarray(values[feature].sum(axis=0) / count)


def _of(data: Dataset, index: int, shells: list[Array]) -> Iterator[Observable]:
    channel = data.channels[index]
    names = feature_names(channel)
    if channel.binary:
        middle, half = np.mean(channel.coding), np.ptp(channel.coding) / 2
        about = f"The mean of {channel.name} over the measured sites."
        yield Observable(
            "density",
            "Density",
            about,
            lambda s: middle + half * _mean(index, 0, s),
            "magnitude" if middle else "signed",
        )
    elif channel.kind != "angle":
        for feature, name in enumerate(names):
            suffix = f"_{channel.coding[feature]:g}" if len(names) > 1 else ""
            title = f"Share of {name}" if suffix else "Density"
            yield Observable(
                f"density{suffix}",
                title,
                f"The mean of {name} over the measured sites.",
                partial(_mean, index, feature),
                "magnitude",
            )
    if channel.kind != "real":
        yield _order(index, channel)
    for (key, word), pairs in zip(_SHELLS.items(), shells, strict=False):
        about = f"The mean over {word} neighbours of {_product(channel)}."
        yield Observable(
            key,
            f"{word.capitalize()}-neighbour correlator",
            about,
            correlator(index, pairs, data.sites),
        )
    for number, q in enumerate(fourier.strongest_peaks(data, index), 1):
        name = fourier.spelled(q, data.lattice)
        about = f"The structure factor at q = {name} per spacing, one of its strongest peaks."
        peak = partial(_peak, index, fourier.waves(data.lattice, q[None]))
        yield Observable(f"peak{number}", f"S(q) at {name}", about, peak, "magnitude")


def _peak(channel: int, phases: Array, shots: Shots) -> Array:
    return fourier.power(shots.channels[channel], shots.rows, phases)[:, 0]


def _order(index: int, channel: Channel) -> Observable:
    count = len(feature_names(channel))
    # K indicators point along the diagonal when the levels are equally common.
    even = 1 / count if channel.kind == "levels" and not channel.binary else 0.0

    def of(shots: Shots) -> Array:
        square = sum((_mean(index, feature, shots) - even) ** 2 for feature in range(count))
        return np.asarray(np.sqrt(square / (1 - even)))

    about = "The length of each shot's mean spin: 1 when all sites agree, in whichever direction."
    return Observable("magnetisation", "|Magnetisation|", about, of, "magnitude")


def _product(channel: Channel) -> str:
    if channel.binary:
        return "sᵢsⱼ, with spins s = ±1"
    kinds = {
        "angle": "the cosine of the angle between them",
        "levels": "1 if their levels agree, else 0",
    }
    return kinds.get(channel.kind, "the product of their values")


def _of_paulis(data: Dataset, index: int, shells: list[Array]) -> Iterator[Observable]:
    def observable(name: str, where: str, of: Callable[[Shots], Array]) -> Observable:
        about = f"⟨{name}⟩ on {where}, averaged over the shots measured in those bases."
        return Observable(name.replace("·", "I"), f"⟨{name}⟩", about, of)

    sample = data.thinned(-(-4096 // data.points))
    rows = np.arange(sample.rows)
    used = [b for b in range(3) if present(sample.channels[index], rows)[:, b].any()]
    for basis in used:
        yield observable(PAULIS[basis], "a site", partial(_mean, index, basis))
    for (gap, word), pairs in zip(
        zip(("", "·"), _SHELLS.values(), strict=True), shells, strict=False
    ):
        for basis in used:
            of = correlator(index, pairs, data.sites, only=slice(basis, basis + 1))
            yield observable(gap.join(PAULIS[basis] * 2), f"{word} neighbours", of)
    if shells and len(places := _triples(data.lattice, shells[0])):
        strings = [
            observable(
                "".join(PAULIS[b] for b in bases),
                "three sites in a row",
                _string(index, bases, places),
            )
            for bases in itertools.product(used, repeat=3)
        ]
        means = point_means(sample, partial(values_of, sample, strings))
        strength = np.nansum(means.mean**2 * means.count, axis=0)
        yield from (strings[best] for best in np.argsort(-strength)[:_STRINGS] if strength[best])


def _triples(lattice: Lattice, pairs: Array) -> Array:
    """(count, 3) runs of three neighbouring sites along a line."""
    steps = np.round(lattice.displacement(*pairs.T) / lattice.spacing * 4)
    ahead = {(i, *step): j for (i, j), step in zip(pairs.tolist(), steps.tolist(), strict=True)}
    runs = [(i, j, ahead[(j, *step)]) for (i, *step), j in ahead.items() if (j, *step) in ahead]
    return np.array(runs, np.int64).reshape(-1, 3)

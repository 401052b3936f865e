"""How far a wave in a field stays in step: its correlation at a quarter and at half of the system.

The field times the wave is summed over blocks of sites, and products of two blocks are averaged by
their distance. No site is multiplied by itself, so read-out errors, lost atoms and random bases
scale all distances alike, and the ratio of two distances is free of them.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from phasescope.analysis.sample import Sample
from phasescope.arrays import Array
from phasescope.observables.embedding import Embedding
from phasescope.observables.terms import Term
from phasescope.stats.means import point_means

_BLOCKS_ACROSS = {1: 16, 2: 6, 3: 4}
_NEAR, _FAR = 0.25, 0.53
"""Distances between blocks, as shares of the system's length."""
_ON_LONG_CHAINS = 0.18, 0.38
"""The crystal of a long open chain seldom lacks a domain wall, which halves its length."""


@dataclass(frozen=True, eq=False)
class Reach:
    """For each shot of a sample, the products of a wave's amplitude in two blocks."""

    sample: Sample
    raw: Array
    """(4, rows) for blocks that are adjacent, a quarter or half the system apart, or any two."""
    connected: Array
    """(4, rows) the same of the fluctuations about each point's mean pattern."""
    intensity: Array
    """(rows,) the mean square of the field on one site, which bounds the products."""
    amplitude: Array
    """(components, rows) complex, over the whole system."""
    distances: Array
    """(4,) the mean distances, as shares of the system's length."""
    places: int
    measured: float
    """The mean number of places that a shot has a value for."""

    def __add__(self, other: "Reach") -> "Reach":
        """Of an order that takes either wave."""
        amplitude = np.concatenate([self.amplitude, other.amplitude])
        intensity = np.maximum(self.intensity, other.intensity)
        sums = self.raw + other.raw, self.connected + other.connected
        return Reach(
            self.sample, *sums, intensity, amplitude, self.distances, self.places, self.measured
        )

    @property
    def power(self) -> Array:
        """(rows,) the structure factor."""
        return np.asarray((np.abs(self.amplitude) ** 2).sum(axis=0))

    def score(self, values: Array) -> Array:
        """(points,) the mean of (rows,) values, in standard deviations of a normal distribution."""
        from scipy.special import ndtri, stdtr

        found = point_means(self.sample.data, lambda rows: values[rows, None])[:, 0]
        # Where all shots are the same, rounding errors are no signal.
        t = found.mean / (found.error + 1e-5 * self.intensity.mean() + 1e-30)
        tail = stdtr(np.maximum(found.count - 1, 1), -np.abs(t))
        return np.asarray(np.nan_to_num(-np.sign(t) * ndtri(np.maximum(tail, 1e-300))))


def reach(sample: Sample, term: Term) -> Reach:
    assert term.field is not None
    sites, (values, measured) = sample.field(term)
    wave = term.field.wave(term.pool.numbers, sample.embedding)
    if not sample.active[sites].all() and sample.active[sites].sum() > 3:
        used = sample.active[sites]
        sites, wave, values = sites[used], wave[used], values[:, used]
        measured = None if measured is None else measured[used]
    if any(term.pool.numbers) and term.field.kind not in ("parity", "string"):
        values = sample.centred((values, measured))
    members, pairs, distances = _blocks(sample.embedding, sites.tobytes(), any(term.pool.numbers))
    parts = [wave.real] if np.abs(wave.imag).max() < 1e-3 else [wave.real, wave.imag]
    sums = np.array([(members * part).astype(np.float32) @ values for part in parts])
    counts = members.sum(axis=1, keepdims=True) if measured is None else members @ measured
    counted = _products(counts[None], pairs)
    rates = np.full(sample.data.rows, len(sites), np.float32)
    deviations = sums - sample.spread(sample.means(sums))
    if measured is not None:
        counted, rates = (sample.spread(sample.means(x)) for x in (counted, counts.sum(axis=0)))
        each = sample.means(sums) / np.maximum(sample.means(counts), 1e-9)
        deviations = sums - sample.spread(each) * counts
    counted, rates = np.maximum(counted, 1e-9), np.maximum(rates, 1e-9)
    total = sums.sum(axis=2) / rates
    return Reach(
        sample,
        _products(sums.reshape(-1, *sums.shape[2:]), pairs) / counted,
        _products(deviations.reshape(-1, *sums.shape[2:]), pairs) / counted,
        np.einsum("cpr,cpr->r", values, values) / rates,
        total[0] + 1j * total[1] if len(total) > 1 else total[0] + 0j,
        distances,
        len(sites),
        float(rates.mean()),
    )


def _products(sums: Array, pairs: Array) -> Array:
    """(distances, rows) from (components, blocks, rows)."""
    return np.array([np.einsum("cbr,cbr->r", sums, mask @ sums) for mask in pairs])


@lru_cache(maxsize=16)
def _blocks(embedding: Embedding, sites: bytes, modulated: bool) -> tuple[Array, Array, Array]:
    """(blocks, places) members, (4, blocks, blocks) weights of pairs, and their mean distances."""
    cells = embedding.cells[np.frombuffer(sites, np.int64)]
    cells = cells - cells.min(axis=0)
    extent = np.where(embedding.wraps, embedding.extent, cells.max(axis=0) + 1)
    # The length of a box with the same spread, along the axes that are not much shorter.
    spreads = np.linalg.eigvalsh(np.cov((cells @ embedding.basis).T, bias=True))
    long = spreads[spreads >= spreads.max() / 9]
    length = np.sqrt(12 * long.mean() + 1)
    wanted = _BLOCKS_ACROSS[len(long)] * extent * np.linalg.norm(embedding.basis, axis=1) / length
    across = np.clip(wanted.round(), 1, extent).astype(int)
    block = np.ravel_multi_index(tuple((cells * across // extent).T), across.tolist())
    members = (np.unique(block)[:, None] == block).astype(np.float32)
    centres = members @ cells / members.sum(axis=1, keepdims=True)
    gaps = centres[:, None] - centres
    gaps = np.where(embedding.wraps, (gaps + extent / 2) % extent - extent / 2, gaps)
    apart = np.linalg.norm(gaps @ embedding.basis, axis=2) / length
    others = 1 - np.eye(len(apart))
    size = max(1 / _BLOCKS_ACROSS[len(long)], 1 / length)
    walled = modulated and embedding.wraps == (False,) and length > 22
    near, far = _ON_LONG_CHAINS if walled else (_NEAR, _FAR)
    near = max(near, size)
    # Smooth weights, since sharp rings of pairs would resonate with other waves.
    rings = [
        np.exp(-(((apart - r) / (0.85 * size)) ** 2))
        for r in (0.7 * size, near, max(far, near + 1.3 * size))
    ]
    if across.max() > 4:
        rings[2] *= ~_in_line(np.unique(block), across, embedding)
    weights = np.array([*rings, others]) * others
    weights[weights < 1e-3 * weights.max(axis=(1, 2), keepdims=True)] = 0
    distances = (weights * apart).sum(axis=(1, 2)) / np.maximum(weights.sum(axis=(1, 2)), 1e-30)
    return members, weights.astype(np.float32), distances


def _in_line(blocks: Array, across: Array, embedding: Embedding) -> Array:
    """(blocks, blocks) whether two share a row or a layer. Rows that order each on their own
    would correlate those, and are no order of the whole."""
    places = np.transpose(np.unravel_index(blocks, across.tolist()))[:, across > 1]
    gaps = places[:, None] - places
    in_line = (gaps == 0).any(axis=2)
    if gaps.shape[2] == 2 == embedding.rank:
        for x, y in embedding.bonds:
            in_line |= gaps @ [y, -x] == 0
    return np.asarray(in_line & (not in_line.all()))

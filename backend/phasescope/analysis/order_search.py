"""Candidates for order: the peaks of a field's structure factor, and patterns with no period."""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import lcm

import numpy as np
from scipy import fft

from phasescope.analysis.sample import Sample
from phasescope.arrays import WORK_CELLS, Array
from phasescope.data import Dataset
from phasescope.observables.embedding import Embedding
from phasescope.observables.field_library import at_wave
from phasescope.observables.fields import GAUGE_STEPS, Field, role
from phasescope.observables.terms import Term

MOST_PEAKS = 8
_MOST_POINTS = 512
_FEWEST_PERIODS = 1.45
"""A wave that fits fewer times into the lattice is a profile, such as a trap's."""
_LONGEST_PERIOD = 12
_MOST_FITTED = 200
_REPEATS = 0.7
"""A pattern that overlaps this much with a shifted copy of itself has a period."""


def scan_sample(data: Dataset, points: Array) -> Sample:
    """A few shots of many points, which is enough to see a Bragg peak."""
    points = points[:: len(points) // (_MOST_POINTS + 1) + 1]
    return Sample(data, int(np.clip(WORK_CELLS // 4 // (data.sites * len(points)), 8, 256)), points)


def peaks(sample: Sample, term: Term) -> list[Term]:
    """The term at each q ≠ 0 where its S(q) stands far above the rest at some point."""
    embedding = sample.embedding
    sites, field = sample.field(term)
    power, fractions = _spectrum(sample, sites, sample.centred(field))
    summits: Array = np.ones(power.shape, bool)
    for axis, extent in enumerate(embedding.extent.tolist()):
        summits &= (power >= np.roll(power, 1, axis)) & (power >= np.roll(power, -1, axis))
        if extent > 4:
            # A ridge, or the top of a broad hill, is no Bragg peak.
            width = int(1.4 * power.shape[axis] / extent)
            summits &= power > np.roll(power, width, axis) + np.roll(power, -width, axis)
    power, summits = power.reshape(len(fractions), -1), summits.reshape(len(fractions), -1)
    ground = power.mean(axis=0) + 1e-9
    summits &= power > np.maximum(ground * (1.5 + 7 / np.sqrt(sample.sizes)), power.max(axis=0) / 6)
    strength = (power * summits).max(axis=1)
    # The bonds of a small open lattice differ between edge and middle, whatever its state.
    extent = np.ptp(embedding.cells[sites], axis=0) + 1
    fewest = _FEWEST_PERIODS if len(sites) == sample.data.sites else 1.9
    across_ladder = (embedding.extent == 2) & (np.abs(fractions) > 0.45)
    repeats = (np.abs(fractions) * extent >= fewest) | across_ladder
    strength[~repeats.any(axis=1)] = 0
    found: list[Term] = []
    taken = [np.ones(len(sites), complex)]
    assert term.field is not None
    for best in np.argsort(-strength)[: min(np.count_nonzero(strength), 8 * MOST_PEAKS)]:
        q = _wave_vector(_simplest(fractions[best], embedding), embedding)
        wave = term.field.wave(q, embedding)
        # −q, copies in other zones and close neighbours are nearly the same wave.
        if np.abs(np.array(taken) @ wave).max() < 0.6 * len(sites) and len(found) < MOST_PEAKS:
            found.append(at_wave(term, q))
            taken += [wave, wave.conj()]
    return found


def period(term: Term, embedding: Embedding) -> int:
    """The number of cells after which a term's wave repeats; 0 if it fits no short period."""
    turns = embedding.basis[:, : len(term.pool.numbers)] @ term.pool.numbers / 2
    lengths = range(1, _LONGEST_PERIOD + 1)
    return next((n for n in lengths if np.abs(n * turns - np.round(n * turns)).max() < 2e-3), 0)


def frozen_pattern(sample: Sample, term: Term) -> Term | None:
    """The gauge that turns a pattern with no period into a uniform one, if the shots have one.

    It is the first principal component of the point whose shots are most alike.
    """
    (variable,) = term.variables
    if role(variable) == "levels" or sample.data.sites < 16:
        return None
    parts = sample.centred(sample.variable(variable))
    values = parts[0] + 1j * parts[1] if role(variable) == "angle" else parts[0]
    half = sample.spread(sample.sizes // 2)
    starts = sample.spread(sample.data.offsets[:-1])
    other = starts + (np.arange(len(half)) - starts + half) % sample.spread(sample.sizes)
    alike = sample.means(np.abs((values * values[:, other].conj()).mean(axis=0)) ** 2)
    point = int(np.argmax(alike * (sample.sizes >= 4)))
    shots = values[:, slice(*sample.data.offsets[point : point + 2])]
    if shots.shape[1] < 4 or not shots.any():
        return None
    first, second = np.array_split(shots, 2, axis=1)
    trial, pattern = _principal(first), _principal(shots)
    fitted, tested = (np.mean(np.abs(trial.conj() @ part) ** 2) for part in (first, second))
    if tested < 0.5 * fitted or _repeats(pattern, sample.embedding):
        return None
    uncentred = sample.variable(variable)[0][..., slice(*sample.data.offsets[point : point + 2])]
    if role(variable) == "angle":
        pattern = _principal(uncentred[0] + 1j * uncentred[1])
    turns = np.angle(pattern[0] * pattern.conj()) / (2 * np.pi) * GAUGE_STEPS
    return replace(term, field=Field("gauged", tuple((turns.round() % GAUGE_STEPS).tolist())))


def _principal(shots: Array) -> Array:
    """(sites,) of unit length, from (sites, shots)."""
    return np.asarray(np.linalg.svd(shots[:, :_MOST_FITTED], full_matrices=False)[0][:, 0])


def _repeats(pattern: Array, embedding: Embedding) -> bool:
    reach = {1: _LONGEST_PERIOD, 2: 6, 3: 3}[embedding.rank]
    shifts = np.array(list(product(range(-reach, reach + 1), repeat=embedding.rank)))
    partners = embedding.shifted(shifts[: len(shifts) // 2])
    partners = partners[:, (partners >= 0).mean(axis=0) >= 0.5]
    here, there = (partners >= 0) * pattern[:, None], (partners >= 0) * pattern[partners]
    size = np.linalg.norm(here, axis=0) * np.linalg.norm(there, axis=0)
    return bool(np.any(np.abs((here * there.conj()).sum(axis=0)) > _REPEATS * size))


def _spectrum(sample: Sample, sites: Array, values: Array) -> tuple[Array, Array]:
    """(*grid, points) mean S(q), and (q, rank) each q in turns per cell, from −½ to ½."""
    embedding = sample.embedding
    # Multiples of 12 hold the waves of period 2, 3, 4 and 6 exactly.
    padded = 12 * np.ceil(embedding.extent * (4 if embedding.rank == 1 else 1.5) / 12)
    grid = np.where(embedding.wraps, embedding.extent, padded).astype(int).tolist()
    axes = tuple(range(1, embedding.rank + 1))
    cells = np.ravel_multi_index(tuple(embedding.cells[sites].T), grid)
    halves = []
    for point in range(sample.data.points):
        shots = values[..., slice(*sample.data.offsets[point : point + 2])]
        box = np.zeros((shots.shape[0] * shots.shape[2], np.prod(grid)), np.float32)
        box[:, cells] = shots.transpose(0, 2, 1).reshape(len(box), -1)
        waves = fft.rfftn(box.reshape(-1, *grid), axes=axes)
        halves.append((waves.real**2 + waves.imag**2).sum(axis=0) / shots.shape[2])
    index = np.indices(grid)
    mirrored = index[-1] > grid[-1] // 2
    stored = [np.where(mirrored, -i % n, i) for i, n in zip(index, grid, strict=True)]
    fractions = (index.reshape(len(grid), -1).T / grid + 0.5) % 1 - 0.5
    return np.stack(halves, axis=-1)[tuple(stored)], fractions


def _simplest(turns: Array, embedding: Embedding) -> Array:
    """The wave of the shortest period among those that the lattice cannot tell from this one."""
    if not embedding.regular:
        return turns
    simple = []
    for value, extent in zip(turns.tolist(), embedding.extent.tolist(), strict=True):
        near = (Fraction(round(value * n), n) for n in range(1, _LONGEST_PERIOD + 1))
        simple.append(next((f for f in near if abs(f - value) < 0.4 / extent), None))
    if None in simple or lcm(*(f.denominator for f in simple if f is not None)) > _LONGEST_PERIOD:
        return turns
    return np.array(simple, float)


def _wave_vector(turns: Array, embedding: Embedding) -> tuple[float, ...]:
    """In units of π: the shortest of its equals, and of those the one most along x, then y."""
    zones = np.array(list(product((-1, 0, 1), repeat=embedding.rank)))
    equals = np.concatenate([zones + turns, zones - turns]) @ embedding.reciprocal
    lengths = np.linalg.norm(equals, axis=1)
    shortest = equals[lengths < lengths.min() + 0.01]
    q = shortest[(shortest @ [1, 0.01, 0.0001]).argmax()]
    fractions = [Fraction(value).limit_denominator(2 * _LONGEST_PERIOD) for value in q.tolist()]
    exact = [
        float(f) if abs(f - v) < 3e-4 else round(v, 4)
        for f, v in zip(fractions, q.tolist(), strict=True)
    ]
    return tuple(exact[: embedding.dimensions])

"""The structure factor S(q) = |Σⱼ sⱼ exp(iq·rⱼ)|² / N², over the wave vectors that a lattice has.

Everywhere, q is in units of π per spacing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from phasescope.arrays import CACHE_CELLS, Array
from phasescope.data import Dataset
from phasescope.data.variable import Variable
from phasescope.observables.pools import Geometry, Pool, geometry_of
from phasescope.observables.table import Shots, TermTable, power
from phasescope.observables.terms import Term
from phasescope.observables.variables import Variables
from phasescope.stats.means import point_means

_STEPS = {1: 60, 2: 12, 3: 6}
"""From q = 0 to π, by the lattice's dimension. They meet π/2 and 2π/3."""
_SCANNED_POINTS = 64


@dataclass(frozen=True, eq=False)
class StructureFactor:
    qx: Array
    """In units of 1 / spacing, as are `qy` and `qz`."""
    qy: Array
    values: Array
    """(qy, qx), as is `errors`."""
    errors: Array
    qz: float | None = None
    """Of a 3D lattice, the plane that is shown: that of the highest peak."""


def structure_factor(data: Dataset, point: int) -> StructureFactor:
    """S(q) of the first channel at one θ point; of shadows, summed over the bases."""
    axes = wave_axes(geometry_of(data.lattice))
    spins = Variables.of(data, "spins").by_channel[0]
    spins = [spin for spin in spins if spin.operator] or spins[:1]
    pools = [Pool("structure", tuple(q)) for q in _combinations(axes).tolist()]
    table = TermTable([Term((spin,), pool) for spin in spins for pool in pools], data.lattice)

    def per_shot(rows: Array) -> Array:
        values = table.centred(Shots.of(data, rows))
        return np.asarray(np.nansum(values.reshape(len(spins), len(pools), -1), axis=0).T)

    found = point_means(data, per_shot, points=np.array([point]))[0]
    values, errors = (a.reshape(-1, len(axes[1]), len(axes[0])) for a in (found.mean, found.error))
    plane = int(values.max(axis=(1, 2)).argmax())
    qz = float(np.pi * axes[2][plane]) if len(axes) == 3 else None
    return StructureFactor(np.pi * axes[0], np.pi * axes[1], values[plane], errors[plane], qz)


def wave_axes(geometry: Geometry) -> list[Array]:
    """The values of each component of q. Around a periodic boundary, only those that fit."""
    steps = _STEPS[sum(geometry.extends) or 1]
    # Sites off a square grid have their zone boundary beyond π.
    reach = 1.5 if np.any(geometry.coordinates % 1) else 1
    axes = []
    for extends, period in zip(geometry.extends, geometry.periods, strict=True):
        axis = np.arange(-int(reach * steps), int(reach * steps) + 1) / steps * extends
        if period:
            axis = np.trunc(np.round(axis * period / 2, 1) + 0.4 * np.sign(axis)) * 2 / period
        axes.append(np.unique(axis) + 0.0)
    return axes


def spectrum(shots: Shots, variable: Variable) -> tuple[Array, Array]:
    """(q, dimensions) wave vectors, without their negatives, and (q, rows) each shot's S(q).

    A shot's own mean is removed first, so that an open edge does not smear the peak at q = 0.
    """
    geometry = geometry_of(shots.data.lattice)
    q = _combinations(wave_axes(geometry))
    q = q[q.any(axis=1) & ~geometry.is_backward(q)]
    values, measured = shots.read(variable)
    measured = np.ones_like(values[0]) if measured is None else measured
    means = values.sum(axis=1, keepdims=True) / np.maximum(measured.sum(axis=0), 1)
    phases = (np.pi * q @ geometry.coordinates.T).astype(np.float32)
    waves = np.concatenate([np.cos(phases), np.sin(phases)])
    return q, power(waves, values - means * measured).reshape(2, len(q), len(shots)).sum(axis=0)


def summits(geometry: Geometry, q: Array, heights: Array) -> Iterator[tuple[float, ...]]:
    """The wave vectors with a positive height, from the highest, each well apart from the others.

    A broad peak is named by the simplest wave vector near its top.
    """
    values, place = np.unique(q, return_inverse=True)
    simplicity = np.array([Fraction(value).limit_denominator(240).denominator for value in values])
    heights = heights * 0.97 ** np.log2(simplicity)[place.reshape(q.shape)].sum(axis=1)
    # Of equal peaks, as at (π, π) and (−π, π), the one with positive components is taken.
    heights = heights * (1 - 1e-3 * (q < 0).sum(axis=1) - 1e-4 * np.abs(q).sum(axis=1))
    coordinates = geometry.coordinates[:: len(geometry.coordinates) // 997 + 1]
    waves = np.exp(1j * np.pi * q @ coordinates.T)
    while len(q) and heights.max() > 0:
        best = int(heights.argmax())
        yield tuple(q[best].tolist())
        # −q, copies in other zones and close neighbours are nearly the same wave.
        overlap = np.abs(waves @ np.column_stack([waves[best], waves[best].conj()])).max(axis=1)
        near = np.abs(q - q[best]).max(axis=1) < 0.25
        heights = np.where(near | (overlap > 0.4 * len(coordinates)), 0, heights)


def strongest_peaks(data: Dataset, variable: Variable) -> Iterator[Term]:
    """S(q) where, at some point, it stands clear of the rest and is half of the highest."""
    points = np.unique(np.linspace(0, data.points - 1, _SCANNED_POINTS).astype(int))
    sample = data.thinned(int(np.clip(CACHE_CELLS // 8 // data.sites, 8, 32)), points=points)
    shots = Shots.of(sample, np.arange(sample.rows))
    q, powers = spectrum(shots, variable)
    if len(q):
        means = shots.means(powers)
        # A shot's S(q) at a wave vector with no order scatters about as much as its mean.
        background = means.mean(axis=0) * (1 + 5 / np.sqrt(sample.shots()))
        clear = means > np.maximum(background, means.max(axis=0) / 2)
        for peak in summits(geometry_of(data.lattice), q, (means * clear).max(axis=1)):
            yield Term((variable,), Pool("structure", peak))


def _combinations(axes: list[Array]) -> Array:
    """(q, dimensions) with qx running fastest."""
    return np.stack(np.meshgrid(*axes[::-1], indexing="ij")[::-1], axis=-1).reshape(-1, len(axes))

"""The structure factor, on any geometry."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasescope.arrays import Array
from phasescope.data import Channel, Dataset, Lattice
from phasescope.data.features import features, present
from phasescope.stats.means import point_means

MOST_PEAKS = 4
_PEAK_POINTS = 64
_PEAK_SHOTS = 32
_CELLS = 2**17


@dataclass(frozen=True, eq=False)
class StructureFactor:
    qx: Array
    """In units of 1 / spacing, as is `qy`."""
    qy: Array
    values: Array
    """(qy, qx), as is `errors`."""
    errors: Array


def structure_factor(data: Dataset, point: int) -> StructureFactor:
    """S(q) of the first channel at one θ point. See `power` for the convention."""
    qx, qy, q = _grid(data.lattice)
    phases, points = waves(data.lattice, q), np.array([point])
    found = point_means(data, lambda rows: power(data.channel(), rows, phases), "all", points)[0]
    shape = len(qy), len(qx)
    return StructureFactor(qx, qy, found.mean.reshape(shape), found.error.reshape(shape))


def waves(lattice: Lattice, q: Array) -> Array:
    """(sites, 2·len(q)) the cosines, then the sines, of q·r."""
    phase = (_coordinates(lattice) @ q.T).astype(np.float32)
    return np.hstack([np.cos(phase), np.sin(phase)])


def power(channel: Channel, rows: Array, phases: Array) -> Array:
    """(rows, q) each shot's |Σⱼ sⱼ exp(iq·rⱼ)|² / N over its measured sites, summed over features.

    Except at q = 0, the shot's own mean is taken from s first. That changes nothing on the
    reciprocal lattice of a periodic system, and keeps an open edge from smearing the q = 0 peak.
    """
    values, measured = features(channel, rows), present(channel, rows)
    count = np.maximum(measured.sum(axis=2, keepdims=True, dtype=np.float32), 1)
    total = values.sum(axis=2, keepdims=True)
    centred = (values - total / count * measured).reshape(-1, values.shape[2])
    cos, sin = np.split((centred @ phases).reshape(*values.shape[:2], -1) ** 2, 2, axis=2)
    uniform = np.all(phases[:, : cos.shape[2]] > 0.999, axis=0)
    return np.asarray((np.where(uniform, total**2, cos + sin) / count).sum(axis=1))


def strongest_peaks(data: Dataset, channel: int) -> Array:
    """(peaks, 2) the wave vectors q ≠ 0 at which some point's S(q) stands clear of the rest."""
    qx, qy, q = _grid(data.lattice)
    points = np.unique(np.linspace(0, data.points - 1, _PEAK_POINTS).astype(int))
    shots = data.thinned(int(np.clip(_CELLS // 4 // data.sites, 8, _PEAK_SHOTS)), points=points)
    phases = waves(data.lattice, q)
    found = point_means(shots, lambda rows: power(shots.channels[channel], rows, phases))
    # A broad peak is named by the simplest wave vector near its top.
    height = found.mean * 0.97 ** np.log2([[_share(v).denominator for v in k] for k in q]).sum(1)
    images = np.pad(height.reshape(-1, len(qy), len(qx)), ((0, 0), (2, 2), (2, 2)))
    summits = height == sliding_window_view(images, (5, 5), (1, 2)).max((3, 4)).reshape(
        height.shape
    )
    background = found.mean.mean(axis=1, keepdims=True) * (1 + 5 / np.sqrt(found.count))
    # A point offers only its highest peak and that peak's symmetric partners.
    summits &= height > np.maximum(background, height.max(axis=1, keepdims=True) / 2)
    strength = (height * summits).max(axis=0).round(3)
    cos, sin = np.split(phases, 2, axis=1)
    peaks: list[int] = []
    taken = [np.ones(data.sites, complex)]
    for best in np.argsort(strength, kind="stable")[::-1][: np.count_nonzero(strength)]:
        wave = cos[:, best] + 1j * sin[:, best]
        # −q, copies in other zones and close neighbours are nearly the same wave.
        if np.abs(np.array(taken) @ wave).max() < 0.4 * data.sites and len(peaks) < MOST_PEAKS:
            peaks.append(best)
            taken += [wave, wave.conj()]
    return np.asarray(q[peaks])


def _share(value: float) -> Fraction:
    return Fraction(value / np.pi).limit_denominator(240)


def spelled(q: Array, lattice: Lattice) -> str:
    """Such as `(π, π/2)`, or `2π/3` on a chain."""

    def part(value: float) -> str:
        share = _share(value)
        top = {1: "", -1: "−"}.get(share.numerator, str(share.numerator).replace("-", "−"))
        return f"{top}π/{share.denominator}".removesuffix("/1") if share else "0"

    parts = [part(value) for value in q[np.ptp(_coordinates(lattice), axis=0) > 0.1]]
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"


def _coordinates(lattice: Lattice) -> Array:
    return np.asarray((lattice.positions - lattice.positions[0]) / lattice.spacing)


def _grid(lattice: Lattice) -> tuple[Array, Array, Array]:
    """The qx and qy axes, which hold π, 2π/3 and π/2, and all (qy·qx, 2) wave vectors."""
    coordinates = _coordinates(lattice)
    extents = np.ptp(coordinates, axis=0)
    is_square = np.allclose(coordinates, np.round(coordinates), atol=0.05)
    # Triangular and honeycomb lattices order beyond the square lattice's zone.
    reach = 1 if is_square else 1.5
    most = 240 if extents.min() < 0.1 else 24
    axes = []
    for extent in extents:
        half = min(12 * int(np.ceil(extent / 24)), most) if extent > 0.1 else 0
        axes.append(np.arange(-int(half * reach), int(half * reach) + 1) * np.pi / max(half, 1))
    return axes[0], axes[1], np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)

"""Energy and specific heat of the classical models, from their shots."""

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset, Layer


def thermodynamics(data: Dataset, gauge: Array | None = None) -> tuple[Layer, Layer]:
    """Per site, for the ferromagnet that `gauge` hides, with T as the first parameter.

    A bond has the energy −εᵢεⱼσᵢσⱼ (two levels), −δ (more levels) or −cos(φᵢ + bᵢ − φⱼ − bⱼ).
    """
    from phasescope.stats.means import point_means

    channel, (i, j) = data.channel(), data.lattice.shells(1)[0][1].T
    energies = np.empty(data.rows)
    for rows in data.chunks():
        if channel.kind == "angle":
            angles = channel.values[rows] + (0 if gauge is None else np.float32(gauge))
            bonds = np.cos(angles[:, i] - angles[:, j])
        elif channel.binary:
            spins = channel.spins(rows) * (1 if gauge is None else np.float32(gauge))
            bonds = spins[:, i] * spins[:, j]
        else:
            bonds = channel.values[rows][:, i] == channel.values[rows][:, j]
        energies[rows] = -bonds.sum(axis=1, dtype=float) / data.sites
    energy = point_means(data, lambda rows: energies[rows, None])
    spread = point_means(data, lambda r: (energies[r, None] - energy.mean[data.point_of(r)]) ** 2)
    unbiased = spread.count[:, 0] / np.maximum(spread.count[:, 0] - 1, 1)
    scale = unbiased * data.sites / data.theta[:, 0] ** 2
    return (
        Layer("energy", "Energy", "Energy per site.", energy.mean[:, 0], energy.error[:, 0]),
        Layer(
            "specific_heat",
            "Specific heat",
            "Variance of the energy over N T².",
            scale * spread.mean[:, 0],
            scale * spread.error[:, 0],
        ),
    )

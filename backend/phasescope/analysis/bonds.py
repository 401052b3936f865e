"""Whether measured bond correlations fit a gauge.

Bonds built from the gauge itself always have positive plaquettes, so only measured ones can tell.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from phasescope.arrays import WORK_CELLS, Array
from phasescope.data import Channel, Dataset
from phasescope.data.measurements import Rows
from phasescope.stats.means import point_means

_SIGMAS = 3
_LARGEST_TWIST = np.pi / 6


@dataclass(frozen=True, eq=False)
class BondTest:
    """See `Gauge` for the first three."""

    bonds: Array
    plaquettes: Array
    purity: float
    conflicts: float
    """The share of bonds that stay twisted under the gauge, beyond their errors."""
    frustration: float
    """The share of plaquettes with flux, of those whose bonds are all resolved."""


def unit_numbers(channel: Channel, rows: Rows) -> Array:
    """(rows, sites) s = ±1 or exp(iφ), and 0 where missing."""
    values = channel.measurement.features(rows)
    return values[:, 0] + 1j * values[:, 1] if channel.kind == "angle" else values[:, 0]


def examine_bonds(data: Dataset, gauge: Array, order: Array) -> BondTest:
    """`gauge` holds unit numbers, and `order` ranks the points from hot to cold.

    A glass frozen into one state looks like a pure gauge, so the hotter half is tested alone too.
    """
    data = data.limited(4 * WORK_CELLS)
    pairs = data.lattice.shells(1)[0][1]
    start, end = pairs.T
    xy = np.iscomplexobj(gauge)

    def products(rows: Array) -> Array:
        spins = unit_numbers(data.channel(), rows)
        bonds = spins.take(start, axis=1) * spins.take(end, axis=1).conj()
        return np.asarray(bonds.view(np.float32))

    measured = point_means(data, products)
    loops, forwards = _plaquettes(pairs)
    tests = []
    for points in (slice(None), np.argsort(order)[: (data.points + 1) // 2]):
        pooled = measured[points].pooled()[0]
        bonds, error = pooled.mean, pooled.error
        if xy:
            bonds, error = bonds.view(complex), error.reshape(-1, 2).max(axis=1)
        resolved = np.abs(bonds) > _SIGMAS * error
        slack = error / np.maximum(np.abs(bonds), 1e-12) * xy
        plain = gauge[start] * bonds * gauge[end].conj()
        twisted = resolved & (np.abs(np.angle(plain)) > _LARGEST_TWIST + _SIGMAS * slack)
        around = np.where(forwards, bonds[loops], bonds[loops].conj()).prod(axis=1)
        sure = resolved[loops].all(axis=1)
        flux = np.abs(np.angle(around)) > _LARGEST_TWIST + _SIGMAS * np.linalg.norm(
            slack[loops], axis=1
        )
        typical = max(float(np.abs(bonds).mean()), 1e-12)
        tests.append(
            BondTest(
                bonds=np.angle(bonds) if xy else bonds,
                plaquettes=np.angle(around) if xy else around / typical ** loops.shape[1],
                purity=float(plain.real.mean() / typical),
                conflicts=float(twisted.mean()),
                frustration=float((flux & sure).sum() / max(sure.sum(), len(loops) / 4, 1)),
            )
        )
    return max(tests, key=lambda test: (test.frustration, test.conflicts))


def _plaquettes(pairs: Array) -> tuple[Array, Array]:
    """(loops, 3 or 4) bonds of the triangles, or else squares, and whether each runs forwards."""
    near: dict[int, set[int]] = defaultdict(set)
    bond = {}
    for index, (i, j) in enumerate(pairs.tolist()):
        near[i].add(j)
        near[j].add(i)
        bond[i, j] = bond[j, i] = index
    corners = [(i, j, k) for i in near for j, k in combinations(sorted(near[i]), 2) if i < j]
    loops: list[tuple[int, ...]] = [(i, j, k) for i, j, k in corners if k in near[j]]
    loops = loops or [(i, j, m, k) for i, j, k in corners for m in near[j] & near[k] if m > i]
    sites = np.array(loops, np.int64).reshape(len(loops), len(loops[0]) if loops else 4)
    onward = np.roll(sites, -1, axis=1)
    bonds = [
        bond[step] for step in zip(sites.ravel().tolist(), onward.ravel().tolist(), strict=True)
    ]
    return np.array(bonds, np.int64).reshape(sites.shape), sites < onward

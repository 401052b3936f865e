"""The `change` map: how distinguishable each point's shots are from its neighbours'.

It estimates the Fisher information that a set of observables carries about θ. No training enters,
so it checks the VAE independently.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from phasescope.analysis.modes import leading_modes
from phasescope.analysis.standard import standard_quantities
from phasescope.arrays import WORK_CELLS, Array
from phasescope.data import Channel, Dataset, Layer, sweep
from phasescope.observables.measuring import Quantity
from phasescope.observables.observable import Evaluator
from phasescope.observables.table import Shots
from phasescope.stats.means import PerShot

_MOST_SHOTS = 2000
_SAMPLE = 2048
_MODES = 4


def change_map(data: Dataset, quantities: Sequence[Quantity] | None = None) -> Layer:
    """By default of the `standard_quantities`. Collective modes are always added."""
    values, errors = np.full((2, data.points), np.nan)
    edges = sweep.edges(data.theta)
    edges = edges[np.all(data.shots()[edges] >= 4, axis=1)]
    varying = int(np.count_nonzero(np.ptp(data.theta, axis=0)))
    if len(edges):
        shots = data.thinned(min(data.share(8 * WORK_CELLS), _MOST_SHOTS))
        named = [quantity.observable for quantity in quantities or standard_quantities(data)]
        evaluate, collective = Evaluator(named, data.lattice), list(_collective(shots))
        # As a batch of its own, a shot owes nothing to how many sites the others have lost.
        each = np.arange(shots.rows)
        pieces = (each[piece] for piece in shots.chunks())
        found = np.hstack(
            [
                evaluate(Shots(shots, each, shots.weights(), each)).T,
                np.vstack([np.hstack([of(rows) for of in collective]) for rows in pieces]),
            ]
        )
        distance, variance = _distances(found, shots, edges)
        theta = data.theta if varying == 1 else sweep.scaled(data.theta)
        values, errors = _per_unit(theta, edges, distance, variance, varying)
    unit = "unit of θ squared" if varying == 1 else "squared range of each parameter"
    about = (
        f"How well single shots tell a point from its neighbours, per {unit}, less shot noise. "
        "Phase boundaries show as ridges. It needs no training."
    )
    return Layer("change", "Change", about, values, errors)


def _collective(data: Dataset) -> Iterator[PerShot]:
    """Principal components, and bonds weighed as measured: both see through quenched disorder."""
    sample = data.thinned(-(-_SAMPLE // data.points))
    shells = data.lattice.shells(1)
    start, end = shells[0][1].T if shells else np.zeros((2, 0), int)
    for channel, few in zip(data.channels, sample.channels, strict=True):
        values = few.measurement.features(slice(None))
        centre = values.mean(axis=0)
        values = (values - centre).astype(np.float32)
        _, modes, _ = leading_modes(sample, values.reshape(len(values), -1).__getitem__, _MODES, 3)
        weights = np.einsum("rfp,rfp->p", values[:, :, start], values[:, :, end])
        bonds = csr_array((weights, (start, end)), shape=(data.sites, data.sites))
        yield partial(_projections, channel, centre, modes.astype(np.float32), bonds)


def _projections(
    channel: Channel, centre: Array, modes: Array, bonds: csr_array, rows: Array
) -> Array:
    values = (channel.measurement.features(rows) - centre).astype(np.float32, copy=False)
    on_modes = values.reshape(len(rows), -1) @ modes.T
    by_site = np.ascontiguousarray(values.reshape(-1, values.shape[2]).T)
    on_bonds = np.einsum("sr,sr->r", bonds @ by_site, by_site).reshape(len(rows), -1).sum(axis=1)
    return np.column_stack([on_modes, np.abs(on_modes[:, :2]), on_bonds])


def _distances(found: Array, shots: Dataset, edges: Array) -> tuple[Array, Array]:
    """The squared Mahalanobis distance of each edge's means less its noise, and its variance.

    The metric comes from the scatter within blocks of shots and the noise from that between them.
    The two are independent, so the noise is subtracted without bias.
    """
    known = ~np.isnan(found)
    found = np.where(known, found - np.nansum(found, axis=0) / np.maximum(known.sum(axis=0), 1), 0)
    found /= found.std(axis=0) + 1e-30
    correlation, count = shots.correlation, np.maximum(shots.shots(), 4)
    blocks = correlation.blocks(count)
    moments = map(_moments, np.split(found, shots.offsets[1:-1]), blocks)
    mean, within, between = (np.array(column) for column in zip(*moments, strict=True))
    whole, block = correlation.variance(count), correlation.variance(count / blocks)
    freedom = count * (1 - block)
    # Whitening by the typical scatter drops observables that repeat others.
    spreads, axes = np.linalg.eigh(within.sum(axis=0) / freedom.sum())
    repeated = np.einsum("ka,kl,la->a", axes, found.T @ found / len(found), axes) < 1e-6
    white = (axes / np.sqrt(np.maximum(spreads, 1e-6)))[:, ~repeated]
    size = white.shape[1]
    mean, within, between = mean @ white, white.T @ within @ white, white.T @ between @ white

    # These weights are right for observables that have all of the correlation, none, or a part.
    excess = count * (block - whole) / freedom - (blocks - 1) / (count - blocks)
    slow = whole / freedom - 1 / (count * (count - blocks))
    of_between = np.divide(slow, excess, 1 / (count * (blocks - 1)), where=correlation.share > 0)
    of_within = (1 / count - of_between * (blocks - 1)) / (count - blocks)
    noise = of_between[:, None, None] * between + of_within[:, None, None] * within
    expected = (whole / freedom)[:, None, None] * within
    if correlation.share.any():
        # Observables that have less of the correlation than the slowest one show it in their noise.
        ratios, axes = np.linalg.eigh(noise.sum(axis=0) * size / np.einsum("pkk->", expected))
        gain = axes * np.sqrt(np.maximum(ratios, 1 / correlation.times.mean())) @ axes.T
        expected = gain @ expected @ gain
    unsure = (of_between * count * (block - whole) / whole) ** 2 / (blocks - 1)

    a, b = edges.T
    # A few independent shots' worth of the typical scatter keeps frozen points from dividing by 0.
    prior = (size + 1) * correlation.times[edges].mean(axis=1)
    weight = freedom[a] + freedom[b] + prior - (size + 1)
    covariance = within[a] + within[b] + prior[:, None, None] * np.eye(size)
    metric = np.linalg.inv(covariance / weight[:, None, None])
    step, floor = mean[a] - mean[b], metric @ (expected[a] + expected[b])
    distance = np.einsum("ek,ekl,el->e", step, metric, step)
    distance -= np.einsum("ekl,elk->e", metric, noise[a] + noise[b])
    of_noise = (2 + unsure[edges].mean(axis=1)) * np.einsum("ekl,elk->e", floor, floor)
    of_signal = 4 * np.maximum(distance, 0) * np.einsum("ekk->e", floor) / max(size, 1)
    return distance, of_noise + of_signal


def _moments(values: Array, blocks: int) -> tuple[Array, Array, Array]:
    """The mean, and the sums of squares within and between consecutive blocks."""
    block = np.unique(np.arange(len(values)) * blocks // len(values), return_inverse=True)[1]
    sizes = np.bincount(block)[:, None]
    means = np.add.reduceat(values, np.flatnonzero(np.diff(block, prepend=-1))) / sizes
    mean = values.mean(axis=0)
    between, within = means - mean, values - means[block]
    return mean, within.T @ within, (between * sizes).T @ between


def _per_unit(
    theta: Array, edges: Array, distance: Array, variance: Array, varying: int
) -> tuple[Array, Array]:
    """At each point, the sum over directions of Σ distance / Σ step² over its edges."""
    steps = theta[edges[:, 0]] - theta[edges[:, 1]]
    along_axes = np.all(np.count_nonzero(steps, axis=1) == 1)
    direction = np.abs(steps).argmax(axis=1) * along_axes

    def total(numbers: Array) -> Array:
        sums = np.zeros((len(theta), theta.shape[1]))
        np.add.at(sums, (edges, direction[:, None]), numbers[:, None])
        return sums

    length = total((steps**2).sum(axis=1))
    weight = np.divide(
        1 if along_axes else varying, length, np.zeros_like(length), where=length > 0
    )
    own = (total(variance) * weight**2).sum(axis=1)
    # Edges that meet share a point, and so a quarter of their noise.
    shared = (total(np.sqrt(variance)) * weight).sum(axis=1) ** 2
    alone = np.where(length.any(axis=1), 0, np.nan)
    return (total(distance) * weight).sum(axis=1) + alone, np.sqrt(
        0.75 * own + 0.25 * shared
    ) + alone

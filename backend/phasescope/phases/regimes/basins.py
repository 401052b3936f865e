"""Regimes: the parts of a phase that a closed ridge of the latents' change keeps apart.

Two trainings give latents that differ by a smooth map, so clusters of their values differ too.
Distances in units of one shot's scatter hardly do, and the regimes rest on those alone.
"""

from collections.abc import Sequence

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset, Layer, sweep

_RIDGE = 3
"""Its lowest pass is this many times as steep as the typical step on both of its sides."""
_SURE = 5
"""Standard errors of that step."""
_SMALLEST = 3, 0.02
"""A regime has at least this many points, and this share of them all."""


def find_regimes(data: Dataset, latents: Sequence[Layer], phases: Array) -> Array:
    """(points,) numbered from 1 in the order that θ meets them. Each lies inside one of `phases`,
    and a phase with no finer structure is one regime."""
    edges = sweep.edges(data.theta)
    edges = edges[phases[edges[:, 0]] == phases[edges[:, 1]]]
    labels = np.column_stack([phases, np.zeros(data.points, int)])
    if latents and len(edges):
        labels[:, 1] = _basins(data.theta, edges, *_steps(data, latents, edges))
    _, first, labels = np.unique(labels, axis=0, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first))[labels.ravel()] + 1)


def _steps(data: Dataset, latents: Sequence[Layer], edges: Array) -> tuple[Array, Array]:
    """(edges,) how steeply the latents change, in shots' scatters per unit of θ, and in errors."""
    values = np.array([layer.values for layer in latents])[:, edges]
    variances = np.nan_to_num(np.array([layer.errors for layer in latents], float) ** 2, nan=np.inf)
    # A frozen state has no scatter, which must not make every step away from it a cliff.
    variances = np.maximum(variances, 0.1 * np.median(variances, axis=1, keepdims=True) + 1e-12)
    squares = np.diff(values, axis=2)[..., 0] ** 2
    of_shots = (variances * data.shots())[:, edges].mean(axis=2)
    lengths = np.linalg.norm(np.diff(sweep.scaled(data.theta)[edges], axis=1)[:, 0], axis=1)
    clarity = np.sqrt((squares / variances[:, edges].sum(axis=2)).sum(axis=0))
    return np.sqrt((squares / of_shots).sum(axis=0)) / lengths, clarity


def _basins(theta: Array, edges: Array, slopes: Array, clarity: Array) -> Array:
    """(points,) a label for each basin that a ridge parts from another, and else 0.

    Points are joined along ever steeper edges, as water would rise between them. An edge is set
    against those along its own axis, since one parameter may matter far more than another.
    """
    smallest = max(_SMALLEST[0], _SMALLEST[1] * len(theta))
    axes = np.abs(np.diff(sweep.scaled(theta)[edges], axis=1)[:, 0]).argmax(axis=1)
    basin, parted = np.arange(len(theta)), set[int]()

    def is_ridge(edge: int, own: int) -> bool:
        members = basin == own
        if members.sum() < smallest:
            return False
        ground = slopes[members[edges].all(axis=1) & (axes == axes[edge])]
        return bool(len(ground) and slopes[edge] > _RIDGE * np.median(ground))

    for edge in np.argsort(slopes, kind="stable").tolist():
        a, b = sorted(basin[edges[edge]].tolist(), key=parted.__contains__)
        if a == b or a in parted:
            continue
        if clarity[edge] > _SURE and is_ridge(edge, a) and is_ridge(edge, b):
            parted |= {a, b}
        else:
            basin[basin == a] = b
    return np.where(np.isin(basin, list(parted)), basin + 1, 0)


def regime_layer(regimes: Array) -> Layer:
    about = (
        "The phases, divided further where the model's latents change much faster than on both "
        "sides. Such a division is finer structure, and no transition."
    )
    return Layer("regime", "Regimes", about, regimes, scale="category")

"""The geometry of θ: axes, grids and which points are neighbours."""

from collections.abc import Sequence

import numpy as np

from phasescope.arrays import Array
from phasescope.data.dataset import Parameter

_NAMED = 3


def span(parameter: Parameter, low: float, high: float) -> str:
    values = f"{low:.4g}" if low == high else f"{low:.4g} to {high:.4g}"
    return f"{parameter.name} = {values} {parameter.unit}".strip()


def extent(parameters: Sequence[Parameter], theta: Array) -> str:
    """Where some points lie, such as `h = 0.2 to 0.5, T = 1 K`; of many parameters, the first."""
    spans = list(map(span, parameters, theta.min(axis=0), theta.max(axis=0)))
    if len(spans) > _NAMED + 1:
        spans[_NAMED:] = [f"and {len(spans) - _NAMED} more parameters"]
    return ", ".join(spans)


def axes(theta: Array) -> list[Array]:
    """The distinct values of each parameter, ascending."""
    return [np.unique(column) for column in theta.T]


def is_grid(theta: Array) -> bool:
    """Whether the points fill a good part of the grid of their axes, which may be uneven."""
    sizes = [len(axis) for axis in axes(theta)]
    return bool(len(theta) >= 0.3 * np.prod(sizes, dtype=float))


def scaled(theta: Array) -> Array:
    """θ with each parameter running from 0 to 1, so that distances ignore units."""
    span = np.ptp(theta, axis=0)
    return np.asarray((theta - theta.min(axis=0)) / np.where(span > 0, span, 1))


def spread_out(theta: Array, count: int) -> Array:
    """Up to `count` points that lie far from each other, the corners of the sweep among them."""
    unit, chosen = scaled(theta), [0]
    gaps = np.full(len(theta), np.inf)
    while len(chosen) < min(count, len(theta)):
        gaps = np.minimum(gaps, np.linalg.norm(unit - unit[chosen[-1]], axis=1))
        chosen.append(int(gaps.argmax()))
    return np.unique(chosen)


def edges(theta: Array) -> Array:
    """(edges, 2) neighbouring points i < j: along the axes of a grid, else the nearest ones."""
    count, dimensions = theta.shape
    if count < 2:
        return np.zeros((0, 2), np.int64)
    if is_grid(theta):
        pairs = np.concatenate([_along(theta, axis) for axis in range(dimensions)])
        if len(np.unique(pairs)) == count:
            return pairs
    from scipy.spatial import KDTree

    unit = scaled(theta)
    near = KDTree(unit).query(unit, k=min(2 * dimensions + 1, count))[1][:, 1:]
    pairs = np.column_stack([np.repeat(np.arange(count), near.shape[1]), near.ravel()])
    return np.unique(np.sort(pairs, axis=1), axis=0)


def _along(theta: Array, axis: int) -> Array:
    others = np.delete(theta, axis, axis=1)
    order = np.lexsort((theta[:, axis], *others.T))
    same_line = np.all(others[order[1:]] == others[order[:-1]], axis=1)
    return np.asarray(np.column_stack([order[:-1], order[1:]])[same_line])

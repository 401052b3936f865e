"""Whether a latent's map is more than noise."""

import numpy as np
from scipy.ndimage import distance_transform_cdt
from scipy.special import fdtri, stdtr

from phasescope.analysis.observables import measure_all, standard_observables
from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.data.means import BLOCKS
from phasescope.vae.layout import PADDING, cut, group_means

LEVEL = 1e-3
"""The level of the test of each latent. Strongly correlated shots pass it somewhat more often."""
_TEST_GROUPS = 200
_FURTHEST = 0.8
"""The widest margin around spare shots, as a share of the distance of the point's furthest shot."""
_PLAIN_CELLS = 2**22
_SLOW_NOISE = 4
"""By how much correlations that outlast a block may exceed the variance that the blocks show."""


def follows_theta(mu: Array, points: Array, spare: Array, data: Dataset) -> Array:
    """(latents,) whether each latent follows θ, from the μ of shots of `data` at `points`.

    A latent can be in use and still hold only shot noise, or noise of the training shots that it
    learned by heart. Neither comes back in the `spare` shots, which the optimiser never saw.
    Where those are too few to tell, but the shots plainly differ, the likeliest latent is kept.
    """
    chances = _chances(mu.astype(float), points, spare)
    if chances.min() >= LEVEL and _plainly_varies(data):
        return np.asarray(np.arange(len(chances)) == chances.argmin())
    return chances < LEVEL


def _chances(mu: Array, points: Array, spare: Array) -> Array:
    """(latents,) the p-value of the correlation between the map and groups of spare shots."""
    per_point = max(len(spare) // (points[-1] + 1), 1)
    size = max(len(spare) // _TEST_GROUPS, 1)
    residuals = mu - _by_point(mu, points)[points]
    of_shots, of_groups, of_points = (
        _scatter(residuals, points, length) for length in (1, min(size, per_point), per_point)
    )
    # Correlated shots echo their neighbours, so the map leaves out those near the spare ones.
    margin = np.clip(2 * ((of_points / of_shots).max() - 1), 0, _FURTHEST)
    distance = distance_transform_cdt(np.isin(np.arange(len(points)), spare, invert=True))
    furthest = np.maximum.reduceat(distance, np.flatnonzero(np.diff(points, prepend=-1)))
    far = distance > margin * furthest[points]
    learned = _by_point(mu[far], points[far])

    groups, owners = cut(points[spare], spare, size)
    weights = (groups != PADDING).sum(axis=1) / len(spare)
    a, b = (v - weights @ v for v in (learned[owners], group_means(mu, groups)))
    r = weights @ (a * b) / np.sqrt((weights @ a**2) * (weights @ b**2) + 1e-18)
    freedom = len(groups) - 2
    # Correlated groups of one point are worth fewer independent ones.
    inflation = np.maximum(of_points / of_groups, 1)
    t = r * np.sqrt(freedom / inflation / np.maximum(1 - r**2, 1e-12))
    return np.asarray(stdtr(freedom, -t))


def _scatter(residuals: Array, points: Array, length: int) -> Array:
    """(latents,) `length` times the variance, within points, of means of consecutive shots."""
    blocks, _ = cut(points, np.arange(len(points)), length)
    squares = group_means(residuals, blocks) ** 2
    freedom = max(len(blocks) - points[-1] - 1, 1)
    return np.asarray((blocks != PADDING).sum(axis=1) @ squares / freedom + 1e-12)


def _by_point(mu: Array, points: Array) -> Array:
    return np.column_stack([np.bincount(points, column) / np.bincount(points) for column in mu.T])


def _plainly_varies(data: Dataset) -> bool:
    """Whether an observable of the first look changes with θ by far more than its errors."""
    data = data.limited(_PLAIN_CELLS)
    layers = measure_all(data, standard_observables(data))
    freedom = np.minimum(data.shots("train"), BLOCKS) - 1
    for layer in layers:
        errors = np.asarray(layer.errors)
        if (known := np.isfinite(errors)).sum() > 1:
            values = layer.values[known]
            bound = fdtri(len(values) - 1, freedom[known].sum(), 1 - LEVEL / len(layers))
            noise = np.mean(errors[known] ** 2) + 1e-12 * (1 + np.mean(values**2))
            if values.var(ddof=1) > _SLOW_NOISE * bound * noise:
                return True
    return False

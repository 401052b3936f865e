"""Whether a latent's map is more than noise."""

import numpy as np
from scipy.ndimage import distance_transform_cdt
from scipy.special import fdtri, stdtr

from phasescope.analysis.standard import standard_quantities
from phasescope.arrays import WORK_CELLS, Array
from phasescope.data import Dataset
from phasescope.observables.measuring import measure_all
from phasescope.vae.layout import PADDING, cut, group_means

LEVEL = 1e-3
"""The level of the test of each latent."""
_TEST_GROUPS = 200
_FURTHEST = 0.8
"""The widest margin around spare shots, as a share of the distance of the point's furthest shot."""
_PLAIN = 2
"""The factor by which an observable must exceed its bound, for errors that are themselves noisy."""


def follows_theta(mu: Array, shots: Dataset, spare: Array) -> Array:
    """(latents,) whether each latent follows θ, from the μ of the training `shots`.

    A latent can be in use and still hold only shot noise, or noise of the training shots that it
    learned by heart. Neither comes back in the `spare` shots, which the optimiser never saw.
    Where those are too few to tell, but the shots plainly differ, the likeliest latent is kept.
    """
    chances = _chances(mu.astype(float), shots, spare)
    if chances.min() >= LEVEL and _plainly_varies(shots):
        return np.asarray(np.arange(len(chances)) == chances.argmin())
    return chances < LEVEL


def _chances(mu: Array, shots: Dataset, spare: Array) -> Array:
    """(latents,) the p-value of the correlation between the map and groups of spare shots."""
    points, correlation = shots.point_of(np.arange(shots.rows)), shots.correlation
    # Correlated shots echo their neighbours, so the map leaves out those near the spare ones.
    distance = distance_transform_cdt(np.isin(np.arange(shots.rows), spare, invert=True))
    furthest = np.maximum.reduceat(distance, shots.offsets[:-1])
    margin = np.minimum(5 * correlation.decay * (correlation.share > 0), _FURTHEST * furthest)
    far = distance > margin[points]
    learned = _by_point(mu[far], points[far])

    per_point = max(len(spare) // shots.points, 1)
    size = min(max(len(spare) // _TEST_GROUPS, 1), per_point)
    groups, owners = cut(points[spare], spare, size)
    weights = (groups != PADDING).sum(axis=1) / len(spare)
    a, b = (v - weights @ v for v in (learned[owners], group_means(mu, groups)))
    r = weights @ (a * b) / np.sqrt((weights @ a**2) * (weights @ b**2) + 1e-18)
    # Correlated groups of one point are worth fewer independent ones.
    worth = np.mean(
        size * correlation.variance(size) / (per_point * correlation.variance(per_point))
    )
    freedom = max(len(groups) * worth - 2, 1)
    return np.asarray(stdtr(freedom, -r * np.sqrt(freedom / np.maximum(1 - r**2, 1e-12))))


def _by_point(mu: Array, points: Array) -> Array:
    return np.column_stack([np.bincount(points, column) / np.bincount(points) for column in mu.T])


def _plainly_varies(data: Dataset) -> bool:
    """Whether an observable of the first look changes with θ by far more than its errors."""
    data = data.limited(WORK_CELLS)
    layers = measure_all(data, standard_quantities(data))
    freedom = np.maximum(data.shots() / data.correlation.times - 1, 1)
    for layer in layers:
        errors = np.asarray(layer.errors)
        if (known := np.isfinite(errors)).sum() > 1:
            values = layer.values[known]
            bound = fdtri(len(values) - 1, freedom[known].sum(), 1 - LEVEL / len(layers))
            noise = np.mean(errors[known] ** 2) + 1e-12 * (1 + np.mean(values**2))
            if values.var(ddof=1) > _PLAIN * bound * noise:
                return True
    return False

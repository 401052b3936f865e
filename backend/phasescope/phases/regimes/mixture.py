"""Suggested regimes: a Gaussian mixture on the latent maps."""

import warnings
from collections.abc import Sequence

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Layer

MOST_REGIMES = 8
_RESOLUTION = 0.1
"""No regime is taken as narrower than this fraction of the strongest latent's spread."""
_EVIDENCE = (30, 170)
"""The points count as this many at least and at most. Points on smooth maps are no independent
draws: a finer grid must not give more regimes, and a coarse one must be able to give two."""
_MOST_POINTS = 1500


def find_regimes(maps: Sequence[Layer], count: int) -> Array:
    """The regime of each of `count` points, numbered from 1 in the order that θ meets them.

    The maps are those of active latents, which do vary: only without any is there one regime.
    """
    if not maps or count < 2:
        return np.ones(count, np.int64)
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture
    from threadpoolctl import threadpool_limits

    latents = np.array([layer.values for layer in maps]).T
    errors = np.array([layer.errors for layer in maps]).T
    spread = latents.std(axis=0) + 1e-12
    noise = np.sqrt(np.mean(np.nan_to_num(errors) ** 2, axis=0)) + 1e-3 * spread
    # A latent weighs by the information in its map, so that a noisy one cannot split a regime.
    weight = np.log1p((spread / noise) ** 2)
    scale = weight / weight.max() / spread
    points = (latents - latents.mean(axis=0)) * scale
    floor = _RESOLUTION**2 + float(np.max(noise * scale)) ** 2
    sample = points[np.random.default_rng(0).permutation(count)[:_MOST_POINTS]]
    evidence, size = np.clip(count, *_EVIDENCE), latents.shape[1]

    def criterion(mixture: GaussianMixture) -> float:
        """The integrated completed likelihood: BIC that also charges for overlapping regimes."""
        certainty = np.log(mixture.predict_proba(sample).max(axis=1)).mean()
        numbers = mixture.n_components * (1 + size + size * (size + 1) / 2)
        return float(
            numbers * np.log(evidence) - 2 * evidence * (mixture.score(sample) + certainty)
        )

    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)
        mixtures = [
            GaussianMixture(k, reg_covar=floor, n_init=2, tol=3e-3, random_state=0).fit(sample)
            for k in range(2, min(MOST_REGIMES, max(count // 3, 2)) + 1)
        ]
        labels = min(mixtures, key=criterion).predict(points)
    _, first, labels = np.unique(labels, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first))[labels] + 1)


def regime_layer(regimes: Array) -> Layer:
    about = (
        "Points whose latents are alike, from a Gaussian mixture. A suggestion of where to look: "
        "a regime need not be a phase."
    )
    return Layer("regime", "Regimes", about, regimes, scale="category")

"""What a run's latents follow, and where they hold more than the named observables explain."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Layer

_FOLLOWS = 0.5
"""The share of a latent's variance that an observable must have in common with it to name it."""
_VARIES = 3
"""A map's variance over θ in units of its noise. One with less would only add noise to a fit."""
_BENT = 3
"""Principal components of the named maps whose products enter the fit too."""


def labelled(latent: Layer, named: Mapping[str, Layer]) -> Layer:
    """With the observable that it follows most closely in its title, as in `z2: 98% S(π,0)`."""
    shares = {name: _shared(latent.values, layer.values) for name, layer in named.items()}
    best = max(shares, key=shares.__getitem__, default="")
    if shares.get(best, 0) < _FOLLOWS:
        return replace(latent, title=f"{latent.title}: no single named observable")
    about = f"{latent.about} A straight line in {best} gives {shares[best]:.0%} of its variance."
    return replace(latent, title=f"{latent.title}: {shares[best]:.0%} {best}", about=about)


def _shared(a: Array, b: Array) -> float:
    known = np.isfinite(a + b)
    if known.sum() < 3 or not (a[known].std() and b[known].std()):
        return 0.0
    return float(np.corrcoef(a[known], b[known])[0, 1] ** 2)


def unexplained_layer(latents: Sequence[Layer], named: Sequence[Layer]) -> Layer:
    """The largest part of the latents that no smooth function of the `named` maps gives.

    The fit follows the majority of the points, so that a pocket stands out in full. Its sign is
    such that what stands out is positive.
    """
    values = np.array([layer.values for layer in latents]).T
    errors = np.nan_to_num(np.array([layer.errors for layer in latents], float)).T
    spread = np.sqrt(values.var(axis=0).sum())
    design, noise = _design(named, len(values))
    weights = np.ones(len(values))
    for _ in range(20):
        weighed = design.T * weights
        slopes = np.linalg.lstsq(weighed @ design, weighed @ values)[0]
        residuals = values - design @ slopes
        # These weights lead to the least sum of distances, in place of their squares.
        weights = 1 / (np.linalg.norm(residuals, axis=1) + 0.01 * spread)
    direction = np.linalg.svd(residuals, full_matrices=False)[2][0]
    direction *= np.sign(np.sum((residuals @ direction) ** 3)) or 1
    variance = errors**2 @ direction**2 + noise @ (slopes @ direction) ** 2
    about = (
        "What the latents hold beyond the first look, the order parameters and the constraints, in "
        "units of their spread over θ. Where it is large, the model sees something with no name."
    )
    found = residuals @ direction / spread, np.sqrt(variance) / spread
    return Layer("unexplained", "Unexplained by named observables", about, *found, "signed")


def _design(named: Sequence[Layer], points: int) -> tuple[Array, Array]:
    """(points, columns) a constant, principal components and some products; and their noise."""
    maps = []
    for layer in named:
        spread = layer.values.std()
        noise = np.sqrt(np.mean(np.nan_to_num(np.array(layer.errors, float)) ** 2))
        if spread**2 > _VARIES * noise**2:
            maps.append((layer.values - layer.values.mean()) / np.hypot(noise, spread / 100))
    if not maps:
        return np.ones((points, 1)), np.zeros(1)
    # Each map is in units of its noise, and so is each principal component.
    left, sizes, _ = np.linalg.svd(np.transpose(maps), full_matrices=False)
    kept = np.flatnonzero(sizes**2 / points > _VARIES)
    linear, noise = left[:, kept].T * np.sqrt(points), points / sizes[kept] ** 2
    pairs = list(combinations_with_replacement(range(min(len(kept), _BENT)), 2))
    columns = [np.ones(points), *linear, *(linear[a] * linear[b] for a, b in pairs)]
    noise = np.r_[0, noise, [2 * (noise[a] + noise[b]) for a, b in pairs]]
    # A fit with as many columns as points would explain anything.
    most = max(points // 3, 2)
    return np.transpose(columns[:most]), noise[:most]

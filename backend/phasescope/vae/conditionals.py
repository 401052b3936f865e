"""The decoder's conditional probabilities on given shots, and the maps derived from them."""

import numpy as np
import torch
from torch import Tensor

from phasescope.arrays import Array
from phasescope.data import Dataset, Layer
from phasescope.stats.means import Estimate, point_means
from phasescope.vae.layout import PADDING, batch_of, cut
from phasescope.vae.model import VAE
from phasescope.vae.scoring import pieces

_FEWEST_FIXED = 10
_BROKEN = 0.2
"""How far fixing one site must move the mean conditional, at some point, to be worth an image."""


def titles(model: VAE) -> list[str]:
    return [title for likelihood in model.layout.likelihoods for title in likelihood.titles]


def expected(model: VAE, x: Tensor, z: Tensor) -> Tensor:
    """(groups, shots, titles, sites) conditionals of each site, given z and the earlier sites."""
    layout = model.layout
    outputs = zip(layout.likelihoods, model.decode(x, model.around(x), z), strict=True)
    found = torch.cat([likelihood.expected(out) for likelihood, out in outputs], dim=1)
    return found.permute(0, 3, 1, 2)[..., torch.from_numpy(layout.place).to(x.device)]


@torch.no_grad()
def on_shots(model: VAE, shots: Dataset, centres: Array | None) -> Array:
    """(rows, titles, sites) for single shots, at their point's z or, for None, each at its own."""
    rows = np.arange(shots.rows)
    size = 1 if centres is None else min(int(np.diff(shots.offsets).max()), 64)
    groups, points = cut(shots.point_of(rows), rows, size)
    table = model.layout.table(shots).to(model.device)
    found = []
    for piece in pieces(model, *groups.shape):
        x = batch_of(table, torch.from_numpy(groups[piece]).to(model.device))
        if centres is None:
            z = model.posterior(x, model.around(x))[0]
        else:
            z = torch.from_numpy(centres[points[piece]]).to(x)
        found.append(expected(model, x, z).cpu().numpy()[groups[piece] != PADDING])
    return np.concatenate(found)


def averaged(model: VAE, shots: Dataset, found: Array) -> dict[str, Estimate]:
    """By title, the (points, sites) means of `on_shots`."""
    means = point_means(shots, lambda rows: found[rows].reshape(len(rows), -1))
    sites = shots.sites
    return {title: means[:, i * sites : (i + 1) * sites] for i, title in enumerate(titles(model))}


def hold(model: VAE, images: dict[str, Estimate], site: int, level: int) -> None:
    """Show a site of the first channel at the level that it is held at, in place."""
    likelihood = model.layout.likelihoods[0]
    channel = likelihood.channel
    shown = [int(np.argmax(channel.coding))] if channel.binary else range(len(channel.coding))
    if channel.kind == "levels":
        for title, own in zip(likelihood.titles, shown, strict=True):
            images[title].mean[site], images[title].error[site] = own == level, 0


def with_a_site_fixed(
    model: VAE, shots: Dataset, found: Array, means: dict[str, Estimate]
) -> dict[str, Estimate]:
    """Like the `means` of `averaged`, over the shots whose first site is in the last level.

    Order that flips from shot to shot averages to nothing, and shows only here. Empty where fixing
    the site changes little.
    """
    channel, site = shots.channel(), int(model.layout.order[0])
    if channel.kind != "levels":
        return {}
    level = int(np.argmax(channel.coding))
    having, row = channel.values[:, site] == level, 0 if channel.binary else level
    free = means[titles(model)[row]]
    fixed = point_means(shots, lambda rows: np.where(having[rows, None], found[rows, row], np.nan))
    few = fixed.count < _FEWEST_FIXED
    mean, error = np.where(few, np.nan, [fixed.mean, fixed.error])
    if not np.any((np.abs(mean - free.mean) - 2 * error).mean(axis=1) > _BROKEN):
        return {}
    mean[~few[:, site], site], error[~few[:, site], site] = 1, 0
    title = f"{titles(model)[row]}, given {channel.coding[level]:g} on site {site}"
    return {title: Estimate(mean, error, fixed.count * ~few)}


def derived_maps(model: VAE, shots: Dataset, found: Array) -> list[Layer]:
    """The inverse participation ratio (Eq. 26), and a level's product with a density (Fig. 4f)."""
    names = titles(model)
    row = {lk.channel.name: names.index(lk.titles[0]) for lk in model.layout.likelihoods}
    first = next((channel.name for channel in shots.channels if channel.binary), None)
    if first is None:
        return []

    def layer(key: str, title: str, about: str, other: str) -> Layer:
        product = (found[:, row[first]] * found[:, row[other]]).mean(axis=1, keepdims=True)
        means = point_means(shots, lambda rows: product[rows])[:, 0]
        return Layer(key, title, about, means.mean, means.error)

    squared = f"The mean over sites of the squared conditional {names[row[first]]}."
    layers = [
        layer(
            "ipr",
            "Inverse participation ratio",
            f"{squared} It grows as sites become certain.",
            first,
        )
    ]
    for channel in shots.channels:
        if channel.kind == "real":
            about = (
                f"The conditional {names[row[first]]} times the conditional mean of {channel.name} "
                "on the same site, averaged over sites. It falls where the two repel."
            )
            key, title = f"product_{first}_{channel.name}", f"{first}·{channel.name} product"
            layers.append(layer(key, title, about, channel.name))
    return layers

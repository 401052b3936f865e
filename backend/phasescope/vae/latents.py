"""The latent maps, and which latents are active."""

from dataclasses import dataclass

import numpy as np
import torch

from phasescope.arrays import WORK_CELLS, Array
from phasescope.data import Dataset, Layer
from phasescope.progress import Progress, Update, within
from phasescope.stats.means import Estimate, point_means
from phasescope.vae.activity import follows_theta
from phasescope.vae.layout import PADDING, cut, group_means, shuffled_groups
from phasescope.vae.model import divergence
from phasescope.vae.scoring import scores
from phasescope.vae.training import Trainer

SMALLEST_DIVERGENCE = 0.02
"""Nats per group below which a latent has collapsed to the prior, where it keeps about 0.001."""


@dataclass(frozen=True, eq=False)
class LatentMaps:
    """See `Run` for `active`, `signs` and `centres`."""

    active: Array
    signs: Array
    centres: Array
    layers: tuple[Layer, ...]
    posteriors: Array
    """(groups, 2·latents) μ and log σ² of random groups of training shots."""
    owners: Array
    """(groups,) their points, ascending."""


def latent_maps(trainer: Trainer, data: Dataset, progress: Progress) -> LatentMaps:
    model, size, per_shot = trainer.model, trainer.plan.latents, trainer.plan.group == 1
    rows = np.arange(len(trainer.points))
    seen = scores(model, trainer.table[:-1], within(progress, 0, 0.5))
    groups, owners = shuffled_groups(
        trainer.points, rows, trainer.plan.group, np.random.default_rng(0)
    )
    posteriors = group_means(seen, groups)
    active = _in_use(posteriors)
    if not per_shot and len(active) and len(trainer.spare) > 2:
        active = active[follows_theta(seen[:, active], trainer.shots, trainer.spare)]

    def observable(rows: Array) -> Array:
        if whole:
            mu = seen[place[rows], :size]
        else:
            progress(Update(0.5 + rows[0] / data.rows / 2, "Drawing the maps"))
            mu = scores(model, torch.from_numpy(model.layout.encode(data.channels, rows)))[:, :size]
        return np.hstack([mu, np.abs(mu)])

    # Unless the trainer's shots were thinned or drawn from counts, they are scored already.
    whole = data.counts is None and len(rows) == data.shots("train").sum()
    place = np.zeros(data.rows, np.int64)
    if whole:
        place[data.rows_of("train")] = rows
    means = point_means(data, observable, "train")
    if not per_shot and len(active):
        active = _worth_a_map(active, means.mean, posteriors[:, size:])
    signs = _signs(means.mean[:, active])
    layers = [
        _layer(i + 1, means[:, j], sign)
        for i, (j, sign) in enumerate(zip(active, signs, strict=True))
    ]
    if per_shot:
        layers += [_absolute_layer(i + 1, means[:, size + j]) for i, j in enumerate(active)]
    return LatentMaps(active, signs, means.mean[:, :size], tuple(layers), posteriors, owners)


def preview(trainer: Trainer) -> list[list[float]]:
    """Rough maps of the latents now in use, from one group at each point."""
    points, plan = trainer.points, trainer.plan
    cells = WORK_CELLS // (4 if plan.encoder == "local" else 128)
    size = int(np.clip(cells // (trainer.table.shape[1] * (points[-1] + 1)), 1, 32))
    groups, owners = cut(points, np.arange(len(points)), size)
    groups = groups[np.diff(owners, prepend=-1) > 0]
    found = scores(trainer.model, trainer.table[torch.from_numpy(groups.ravel())])
    places = np.where(groups == PADDING, PADDING, np.arange(groups.size).reshape(groups.shape))
    posteriors = group_means(found, places)
    mu = posteriors[:, _in_use(posteriors)].astype(float)
    maps: list[list[float]] = (mu * _signs(mu)).T.round(3).tolist()
    return maps


def _in_use(posteriors: Array) -> Array:
    """The latents that have not collapsed, the most informative first."""
    mu, log_variance = torch.from_numpy(posteriors).chunk(2, dim=1)
    information = divergence(mu - mu.mean(0), log_variance).mean(0).numpy()
    ranked = np.argsort(-information)
    return np.asarray(ranked[information[ranked] > SMALLEST_DIVERGENCE])


def _worth_a_map(active: Array, centres: Array, log_variance: Array) -> Array:
    """Rank latents by the nats that they add about the point, and drop the negligible ones.

    A map that is a linear function of earlier ones adds nothing, as any second map of two points.
    """
    maps = (centres - centres.mean(axis=0))[:, active] / np.exp(log_variance[:, active].mean(0) / 2)
    kept: list[int] = []
    enough = min(SMALLEST_DIVERGENCE, np.log1p(maps.var(axis=0).max()) / 10)
    while (information := np.log1p(maps.var(axis=0)) / 2).max() > enough:
        kept.append(int(information.argmax()))
        best = maps[:, kept[-1]]
        maps = maps - np.outer(best, best @ maps / (best @ best))
    return np.asarray(active[kept])


def _signs(maps: Array) -> Array:
    return np.where(np.linspace(-1, 1, len(maps)) @ maps < 0, -1.0, 1.0)


def _layer(number: int, estimate: Estimate, sign: float) -> Layer:
    about = (
        "A number that the model invented to describe the state, averaged over each point's shots. "
        "It never saw θ. Where the map changes quickly, the state does."
    )
    values = sign * estimate.mean
    return Layer(f"z{number}", f"Latent z{number}", about, values, estimate.error, "signed")


def _absolute_layer(number: int, estimate: Estimate) -> Layer:
    about = (
        "The mean of |μ| over single shots. It shows order whose sign changes from shot to shot."
    )
    return Layer(f"abs_z{number}", f"Latent |z{number}|", about, estimate.mean, estimate.error)

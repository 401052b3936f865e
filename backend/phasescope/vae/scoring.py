"""A trained model applied to many shots: their encodings, and the held-out loss."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from phasescope.arrays import CACHE_CELLS, WORK_CELLS, Array
from phasescope.data import Dataset
from phasescope.progress import Progress, Update, silent
from phasescope.vae.layout import PADDING, batch_of, cut
from phasescope.vae.model import VAE

_WIDE = 32


def pieces(model: VAE, groups: int, shots: int) -> Iterator[slice]:
    """Slices of groups whose activations fit into the cache, or that fill a GPU."""
    cells = WORK_CELLS if model.device.type == "cuda" else CACHE_CELLS // 2
    if "transformer" in (model.plan.encoder, model.plan.decoder):
        cells //= 8
    step = max(cells // (model.layout.width * shots), 1)
    return (slice(start, start + step) for start in range(0, groups, step))


@torch.no_grad()
def scores(model: VAE, vectors: Tensor, progress: Progress = silent) -> Array:
    """(shots, 2·latents) μ and log σ² of each of the (shots, width) `vectors`."""
    count = len(vectors)
    groups = (torch.arange(-(-count // _WIDE) * _WIDE) % count).view(-1, _WIDE).to(model.device)
    vectors = vectors.to(model.device)
    found = []
    for piece in pieces(model, len(groups), _WIDE):
        progress(Update(piece.start / len(groups), "Drawing the maps"))
        x = batch_of(vectors, groups[piece])
        found.append(model.encoder(x, model.around(x)))
    return torch.cat(found).flatten(0, 1)[:count].cpu().numpy()


@torch.no_grad()
def heldout_loss(
    model: VAE, data: Dataset, posteriors: Array, owners: Array, progress: Progress
) -> tuple[float, float, float]:
    """Mean −log p of the held-out shots, its error, and that mean for independent sites.

    All are in nats per shot, and NaN if no shot is held out.
    p is averaged over z's drawn from `posteriors`, which come from training shots of `owners`.
    """
    held = data.thinned(data.share(WORK_CELLS // model.layout.inputs, 4), "heldout")
    if not held.rows:
        return np.nan, np.nan, np.nan
    rng = np.random.default_rng(0)
    rows = np.arange(held.rows)
    size = int(np.diff(held.offsets).max())
    groups, points = cut(held.point_of(rows), rows, -(-size // -(-size // 128)))
    draws = 8 if model.plan.group > 1 else 32
    first, counts = np.searchsorted(owners, points), np.bincount(owners)[points]
    picks = first + (np.arange(draws)[:, None] * counts // draws)
    mu, log_variance = np.split(posteriors[picks], 2, axis=2)
    z = mu + np.exp(log_variance / 2) * rng.normal(size=mu.shape)
    table = model.layout.table(held).to(model.device)
    losses, plain = [], []
    for piece in pieces(model, *groups.shape):
        progress(Update(piece.start / len(groups), "Scoring held-out shots"))
        x = batch_of(table, torch.from_numpy(groups[piece]).to(model.device))
        near = model.around(x)
        log_p = torch.stack(
            [model.log_prob(x, near, one) for one in torch.from_numpy(z[:, piece]).to(x)]
        )
        losses.append(np.log(draws) - log_p.logsumexp(0))
        plain.append(-model.independent_log_prob(x))
    loss, independent = (
        torch.cat(own).cpu().numpy()[groups != PADDING].astype(float) for own in (losses, plain)
    )
    point = held.point_of(rows)
    used = np.maximum(np.diff(held.offsets), 1)
    weights = (data.shots("heldout") / used)[point] / data.shots("heldout").sum()
    residuals = loss - (np.bincount(point, loss, held.points) / used)[point]
    squares = (
        residuals**2 * (held.correlation.inflation(used) * used / np.maximum(used - 1, 1))[point]
    )
    # A point's only shot has no scatter of its own, and takes that of all shots.
    variance = weights**2 @ np.where(used[point] > 1, squares, loss.var())
    return float(weights @ loss), float(np.sqrt(variance)), float(weights @ independent)

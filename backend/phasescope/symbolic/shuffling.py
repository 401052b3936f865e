"""Whether f tells the regions apart on held-out shots, against shuffled labels."""

from dataclasses import dataclass

import numpy as np

from phasescope.arrays import Array
from phasescope.symbolic.memory import Memory, memory_of
from phasescope.symbolic.model import Model
from phasescope.symbolic.sampling import Contrast
from phasescope.symbolic.scores import below, filled
from phasescope.symbolic.table import Shots

LEVEL = 0.05
_SHUFFLES = 999
_UNITS = 12
"""Points are divided into blocks until the smaller region has this many to shuffle."""
_MOST_UNITS = 4000
_SELECTION = 2.5
"""Standard errors by which choosing a region can move a point's training mean."""


@dataclass(frozen=True)
class Control:
    p_value: float
    shuffled_auc: float


def shuffle(
    model: Model, values: Array, shots: Shots, contrast: Contrast, effort: float
) -> Control:
    """`values` is f on the held-out `shots`, which had no part in choosing the model.

    Where consecutive shots are correlated, held-out shots echo the noise of the training shots
    beside them, which chose both the region and the formula. That echo is subtracted first.
    """
    rng, values = np.random.default_rng(contrast.seed), filled(values)
    points = shots.batches[shots.starts]
    inside = contrast.inside[points]
    memory = memory_of(model, contrast, effort)
    blocks = max(
        min(-(-_UNITS // min(inside.sum(), (~inside).sum())), _MOST_UNITS // len(points)), 1
    )
    means, sizes, owners = _units(values, shots, int(blocks), memory, rng)

    def p_value(echo: Array) -> float:
        return _p_value(means - echo[owners], sizes, inside[owners], rng)

    if memory is None:
        p = p_value(np.zeros(len(points)))
    else:
        slope, spread = memory.echo(shots)
        reach = _SELECTION * spread
        # A difference that survives the worst echo needs no pass over the training shots.
        p = p_value(slope * np.where(inside, reach, -reach))
        if p > 1 / (_SHUFFLES + 1):
            trained = filled(model.layer(contrast.data).values[points])
            p = p_value(slope * np.clip(trained - trained.mean(), -reach, reach))
    ranks = below(shots.means(values), np.ones((1, len(points))))[0]
    drawn = rng.permuted(np.tile(ranks, (199, 1)), axis=1)
    aucs = 0.5 + drawn[:, inside].mean(axis=1) - drawn[:, ~inside].mean(axis=1)
    return Control(p, round(float(np.quantile(aucs, 1 - LEVEL)), 6))


def _units(
    values: Array, shots: Shots, blocks: int, memory: Memory | None, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The mean, the shots and the point of each block: stretches of shots, or shares of counts."""
    owners = shots.spread(np.arange(len(shots.starts)))
    if shots.data.counts is not None:
        parts = rng.multinomial(shots.weights, np.full(blocks, 1 / blocks))
        sizes, sums = (np.add.reduceat(x, shots.starts) for x in (parts, parts * values[:, None]))
        used = sizes > 0
        return sums[used] / sizes[used], sizes[used], np.nonzero(used)[0]
    lengths = np.diff(shots.starts, append=len(shots))
    count = np.full(len(lengths), blocks)
    if memory is not None:
        # Blocks must be independent: long enough, or with training shots between them.
        gaps = np.diff(shots.rows, prepend=-np.inf) > memory.span
        gaps[shots.starts] = True
        apart = np.maximum(np.add.reduceat(gaps, shots.starts), lengths // memory.span)
        count = np.minimum(count, apart)
    place = np.arange(len(shots)) - shots.starts[owners]
    unit = np.unique(
        owners * blocks + place * count[owners] // lengths[owners], return_inverse=True
    )
    sizes = np.bincount(unit[1])
    return np.bincount(unit[1], values) / sizes, sizes, unit[0] // blocks


def _p_value(means: Array, sizes: Array, inside: Array, rng: np.random.Generator) -> float:
    """One-sided. Scaled by √shots, blocks of unequal size are alike and may change places."""
    roots = np.sqrt(sizes)
    misses = roots * (means - np.average(means, weights=sizes))
    labels = roots * (inside - np.average(inside, weights=sizes))
    seen = labels @ misses - 1e-9 * np.abs(labels).sum() * np.abs(roots * means).max()
    as_good = sum(labels @ rng.permutation(misses) >= seen for _ in range(_SHUFFLES))
    return float(1 + as_good) / (1 + _SHUFFLES)

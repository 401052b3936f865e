"""Whether f tells the regions apart on held-out shots, against shuffled labels."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from phasescope.arrays import Array
from phasescope.data.split import held_blocks
from phasescope.data.sweep import edges
from phasescope.observables.table import Shots
from phasescope.stats.permutation import shuffled_p_value
from phasescope.symbolic.contrast import Contrast, filled
from phasescope.symbolic.evidence.scores import below

LEVEL = 0.05
_FEWEST_BLOCKS = 12
"""Points are divided into blocks until the smaller region has this many to shuffle."""
_MOST_BLOCKS = 4000


@dataclass(frozen=True)
class Control:
    p_value: float
    shuffled_auc: float


def shuffle(values: Array, shots: Shots, contrast: Contrast, fitted: float) -> Control:
    """`values` is f on the held-out `shots`, which had no part in fitting it.

    They had a part in the map on which the region was drawn and, where shots are correlated, they
    echo the training shots beside them. The most that noise can gain in these two ways is taken
    off first. `fitted` is the description length of f in nats, or 0 if it was not fitted.
    """
    data, values = contrast.data, filled(values)
    points = shots.batches[shots.starts]
    inside = contrast.inside[points]
    means, sizes, owners = _blocks(values, shots, contrast)
    correlation, held = data.correlation[points], data.shots("heldout")[points]

    # Of a held-out block's correlation, this share reaches beyond it.
    length = held / held_blocks(held)
    echo = 1 - length * correlation.variance(length) / correlation.times
    of_map = _spread(values, shots) * np.sqrt(correlation.variance(data.shots()[points]))
    noise = np.sqrt(sum(np.mean(of_map[side] ** 2) / side.sum() for side in (inside, ~inside)))
    gain = noise * (drawing_gain(contrast) + echo.mean() * np.sqrt(2 * fitted))

    precision = 1 / correlation[owners].variance(sizes)
    chosen = inside[owners]
    p_value = shuffled_p_value(means - gain * chosen, precision, chosen, contrast.seed)
    ranks = below(shots.means(values), np.ones((1, len(points))))[0]
    drawn = np.random.default_rng(contrast.seed).permuted(np.tile(ranks, (199, 1)), axis=1)
    aucs = 0.5 + drawn[:, inside].mean(axis=1) - drawn[:, ~inside].mean(axis=1)
    return Control(p_value, round(float(np.quantile(aucs, 1 - LEVEL)), 6))


def drawing_gain(contrast: Contrast) -> float:
    """By how many errors the two regions of a map of pure noise can be made to differ.

    No choice beats that of the highest against the lowest points. And of all e^L regions whose
    outline takes L nats to describe, the best reaches √(2L).
    """
    from scipy.sparse.csgraph import connected_components
    from scipy.special import ndtri

    count, label = contrast.data.points, contrast.inside + 2 * contrast.outside
    sizes = np.array([contrast.inside.sum(), contrast.outside.sum()])
    tails = np.exp(-(ndtri(sizes / count) ** 2) / 2) / np.sqrt(2 * np.pi) * count / sizes
    extremes = tails.sum() / np.sqrt(np.sum(1 / sizes))

    pairs = edges(contrast.data.theta)
    same = label[pairs[:, 0]] == label[pairs[:, 1]]
    graph = coo_array((np.ones(same.sum()), tuple(pairs[same].T)), shape=(count, count))
    outlines = connected_components(graph, directed=False)[0] - 1
    # Each outline starts at some edge, and then turns left, turns right or goes straight on.
    length = outlines * np.log(2 * len(pairs)) + max(np.sum(~same) - outlines, 0) * np.log(3)
    return float(min(extremes, np.sqrt(2 * length)))


def _spread(values: Array, shots: Shots) -> Array:
    """The standard deviation of f among the shots of a point."""
    sizes = np.add.reduceat(shots.weights, shots.starts)
    points = shots.batches[shots.starts]
    freedom = np.sum(sizes * (1 - shots.data.correlation[points].variance(sizes)))
    if freedom < len(points):
        # With one shot a point, the scatter between points has to stand in.
        return np.asarray(values.std())
    squares = shots.weights @ (values - shots.spread(shots.means(values))) ** 2
    return np.asarray(np.sqrt(squares / freedom))


def _blocks(values: Array, shots: Shots, contrast: Contrast) -> tuple[Array, Array, Array]:
    """The mean, the shots and the batch of each block: stretches of shots, or shares of counts."""
    points = shots.batches[shots.starts]
    smaller = min(contrast.inside[points].sum(), (~contrast.inside[points]).sum())
    most = max(min(-(-_FEWEST_BLOCKS // smaller), _MOST_BLOCKS // len(points)), 1)
    if shots.data.counts is not None:
        rng = np.random.default_rng(contrast.seed)
        parts = rng.multinomial(shots.weights, np.full(most, 1 / most))
        sizes, sums = (np.add.reduceat(x, shots.starts) for x in (parts, parts * values[:, None]))
        used = sizes > 0
        return sums[used] / sizes[used], sizes[used], np.nonzero(used)[0]
    # Blocks must be independent: long enough, or with enough training shots between them.
    data, lengths = shots.data, shots.lengths
    times, held = data.correlation.times[points], data.shots("heldout")[points]
    apart = np.minimum(held_blocks(held), data.shots()[points] // (2 * times))
    count = np.clip(np.maximum(apart, held // times), 1, most).astype(int)
    batch = shots.spread(np.arange(len(points)))
    place = np.arange(len(shots)) - shots.starts[batch]
    labels, block = np.unique(
        batch * most + place * count[batch] // lengths[batch], return_inverse=True
    )
    sizes = np.bincount(block)
    return np.bincount(block, values) / sizes, sizes, labels // most

"""Whether a long-range correlation is an order, or something that independent sites do too.

Sites in a field, a driven pattern and a nearly empty lattice are all correlated at any distance.
"""

from dataclasses import replace

import numpy as np

from phasescope.analysis.long_range import reach
from phasescope.arrays import Array
from phasescope.data import Layer
from phasescope.phases.candidates import Candidate
from phasescope.phases.contours import SweepGraph, contour, jumps
from phasescope.stats.means import point_means

_RIPPLE = 0.15
"""As a share of a site's variance: the edges of a small system imprint patterns as strong."""
_LOW = 0.15
"""As a share of its largest far correlation: where a candidate may count as absent."""


def is_order(candidate: Candidate, graph: SweepGraph, free: Array) -> bool:
    """`free` are the points that have no simpler order."""
    if candidate.kind in ("string", "parity"):
        return _binds_defects(candidate, free)
    chosen = candidate.fluctuations[2] > 0.5 * candidate.far
    if candidate.uniform:
        # A drift of the whole array from shot to shot is uniform too, but has no preferred size.
        chosen &= (candidate.spread < 0.8) | (candidate.far > 0.4 * candidate.intensity)
    if chosen[candidate.core].mean() > 0.7:
        return True
    if _revives(candidate, graph):
        return False
    chosen &= candidate.proven & (candidate.far > _LOW * candidate.far.max())
    return bool(chosen.any() and not candidate.uniform) or _sets_in(candidate, graph, free)


def _revives(candidate: Candidate, graph: SweepGraph) -> bool:
    """Whether it dies away and comes back, as a pattern does that is driven or quenched."""
    # A dip at one point may be shots that froze with a domain wall.
    far = (candidate.far + graph.adjacent @ candidate.far) / (1 + graph.adjacent.sum(axis=1))
    for height in np.array([0.1, 0.2, 0.3, 0.5]) * far.max():
        humps = graph.patches(far > height / 2)[(far > height) & (candidate.significance > 4)]
        if len(np.unique(humps)) > max(graph.dimensions, 1):
            return True
    return False


def _sets_in(candidate: Candidate, graph: SweepGraph, free: Array) -> bool:
    """For a pattern that is the same in all shots, as pinning edges and annealers leave it.

    It is an order if it rises out of an extended region with none, collectively or abruptly.
    """
    far, top = candidate.far, candidate.far.max()
    if top < _RIPPLE * candidate.intensity.max():
        return False
    if candidate.present.all() and far.min() > 0.4 * top:
        return not candidate.uniform and top > 0.2 * candidate.intensity.max()
    zero = low = far < _LOW * top
    if candidate.uniform:
        # A crystal at half filling has no magnetisation, but is no region without order.
        zero = low & free & _unbiased(candidate) & (candidate.significance > -4)
        if zero.sum() < 0.4 * (low & free).sum():
            return False
    if zero.sum() < min(3, graph.points // 3) or not graph.interior(zero).any():
        return False
    near = candidate.fluctuations[1]
    # A field only quenches the fluctuations that there were without it.
    # Its magnetisation also leaves zero at once, so a wide zero needs less of a peak.
    wide = candidate.uniform and zero.sum() >= max(4, graph.points / 4)
    collective = candidate.fluctuating & (near > (1 if wide else 1.5) * np.median(near[zero]))
    if candidate.uniform:
        collective &= ~graph.interior(zero)
    return bool(collective.any() and candidate.interacting) or _starts_abruptly(candidate, graph)


def _unbiased(candidate: Candidate) -> Array:
    """(points,) whether a uniform field's mean is zero, or no more than the shots' signs allow.

    Shots that were all turned to one sign have a mean of 1.3 times their scatter, with no order.
    """
    sample, amplitude = candidate.reach.sample, candidate.reach.amplitude
    square = (np.abs(sample.means(amplitude)) ** 2).sum(axis=0)
    scatter = sample.means(candidate.reach.power) - square
    folded = np.all(amplitude[0].real >= -1e-6) or np.all(amplitude[0].real <= 1e-6)
    allowed = scatter * (3.0 if folded else 9 * sample.data.correlation.variance(sample.sizes))
    return np.asarray(square < np.maximum(allowed, 0.01 * candidate.far.max()))


def _starts_abruptly(candidate: Candidate, graph: SweepGraph) -> bool:
    """Whether it leaves zero with a kink or a jump, and then stays."""
    core, far = candidate.core, candidate.far / candidate.far.max()
    lasting = np.bincount(graph.patches(core)[core]).max() >= max(3, 0.8 * core.sum())
    # Sites that each answer a drive at a rate of their own leave a pattern with no period.
    if not lasting or candidate.kind == "gauged":
        return False
    zero = (far < _LOW / 2) & ~candidate.proven
    flat = zero & (graph.interior(zero) | graph.beside(graph.interior(zero)))
    rim = graph.beside(flat) & ~zero
    if flat.sum() > min(3, graph.points // 3) and (rim & core).sum() > 0.5 * rim.sum():
        return True
    power = candidate.reach.power
    means = point_means(candidate.reach.sample.data, lambda rows: power[rows, None])[:, 0]
    layer = Layer("", "", "", means.mean, means.error)
    if (found := contour(graph, layer)) is None:
        return False
    return found.at_onset() is not None or bool(jumps(graph, layer, found.above).any())


def _binds_defects(candidate: Candidate, free: Array) -> bool:
    """Whether a string's order is more than a scarcity of defects.

    Free defects make it fall exponentially; bound ones do not. Or else it is at its strongest
    where independent sites would have lost it.
    """
    sample, far, (term, *_) = candidate.reach.sample, candidate.far, candidate.terms
    _, quarter, half, _ = candidate.reach.raw
    share = np.abs(sample.means(quarter)) / np.maximum(candidate.intensity, 1e-9)
    bound = candidate.reach.score(half - sample.spread(np.sqrt(share)) * quarter) > 4
    lasting = candidate.core & free & (candidate.keeps(0.8) > 2)
    beyond = far > 2 * np.abs(sample.means(reach(sample.shuffled, term).raw[2]))
    if not ((bound & lasting & beyond).any() or beyond[far > 0.8 * far.max()].all()):
        return False
    if candidate.kind == "string":
        return True
    assert term.field is not None
    if term.field.numbers:
        # In a critical chain the strings of both kinds of bond fall slowly.
        other = replace(term, field=replace(term.field, numbers=(1 - term.field.numbers[0],)))
        lasting &= np.abs(sample.means(reach(sample, other).raw[2])) < 0.1 * far
    # A crystal fixes the parity too, which grows on the way to one.
    return bool((lasting & (far > 0.9 * far.max())).any())

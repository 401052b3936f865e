"""Transitions with no order on either side, such as from a gas to a liquid.

A steep map proves nothing: independent spins in a field have one too. A transition is an abrupt
jump, or a steep change together with something that independent parts cannot do.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from phasescope.analysis.long_range import reach
from phasescope.analysis.sample import Sample
from phasescope.arrays import Array
from phasescope.data import Dataset, Layer
from phasescope.observables import field_library
from phasescope.observables.embedding import embedding_of
from phasescope.observables.fields import role
from phasescope.observables.observable import Observable
from phasescope.observables.pools import Pool, geometry_of
from phasescope.observables.terms import Term
from phasescope.phases import measuring
from phasescope.phases.contours import Contour, SweepGraph, contour, jumps
from phasescope.phases.measuring import Measured

FEWEST_SHOTS = 5
"""With fewer at every point, their scatter is unknown and nothing can be proven."""
_SMALLEST_JUMP = 0.1
"""As a share of the scatter of one site's value."""
_OBEYED = 0.6
"""A constraint can define a phase if its mean exceeds this somewhere."""
_PRECISE = 0.05
"""A string serves as an order parameter if its map has errors below this."""


@dataclass(frozen=True, eq=False)
class Split:
    """A division of the points that have no order, at the steepest level of one map."""

    indicator: Measured
    contour: Contour
    proven: Array
    """(edges,) where it is a transition. Elsewhere the same level continues as a crossover."""
    evidence: str
    names: tuple[str, str]
    """Of the phases below and above the level."""
    order: Measured | None = None
    """Of the phase above."""


def find_split(
    data: Dataset, sample: Sample, graph: SweepGraph, within: Array, constraints: list[Measured]
) -> Split | None:
    """The first transition that divides the points `within`."""
    if not within[graph.edges].all(axis=1).any() or graph.shots.max() < FEWEST_SHOTS:
        return None
    return next(_splits(data, sample, graph, within, constraints), None)


def _splits(
    data: Dataset, sample: Sample, graph: SweepGraph, within: Array, constraints: list[Measured]
) -> Iterator[Split]:
    for constraint in constraints:
        size = np.abs(constraint.layer.values)
        sign = np.sign(constraint.layer.values[np.nanargmax(size)])
        layer = Layer("", "", "", sign * constraint.layer.values, constraint.layer.errors)
        if np.nanmax(size) > _OBEYED and (found := contour(graph, layer, within)):
            yield from _stabilised(data, constraint, found)
            yield from _critical(data, constraint, found, within)
    for indicator, scale in measuring.local_means(data, sample):
        if np.ptp(np.nan_to_num(indicator.layer.values)[within]) < _SMALLEST_JUMP * scale:
            continue
        if found := contour(graph, indicator.layer, within):
            yield from _first_order(sample, indicator, found, within)


def _first_order(
    sample: Sample, indicator: Measured, found: Contour, within: Array
) -> Iterator[Split]:
    graph, name = found.graph, indicator.text
    names = f"low {name}", f"high {name}"
    (term,) = indicator.observable.terms
    if term.pool.shape == "site" and role(term.variables[0]) == "bit":
        names = "dilute", "dense"
    abrupt = jumps(graph, indicator.layer, found.above, within)
    both = _coexisting(sample, term, within)
    mixed = graph.crossing(found.above) & both[graph.edges].any(axis=1)
    crossings = graph.crossing(found.above) & within[graph.edges].all(axis=1)
    proven = (abrupt | mixed) & crossings
    # Among many lines of a sweep, one may look abrupt by chance.
    if proven.sum() >= min(2, max(crossings.sum(), 1)):
        evidence = f"{name} jumps." if abrupt.any() else f"Shots of low and of high {name} coexist."
        yield Split(indicator, found, proven, evidence, names)


def _coexisting(sample: Sample, term: Term, within: Array) -> Array:
    """(points,) whether whole shots take one or the other of the sweep's extreme values."""
    if term.pool.shape != "site":
        return np.zeros(len(within), bool)
    found = reach(sample, field_library.uniform(sample.data, "site", *term.variables))
    values = found.amplitude[0].real.astype(float)
    means = sample.means(values)
    second, third, fourth = (sample.means((values - sample.spread(means)) ** n) for n in (2, 3, 4))
    wide = sample.means(found.connected[2]) > 0.35 * (np.ptp(means[within]) / 2) ** 2
    # Kurtosis less squared skewness is 1 for two values in any proportion, and 3 for a Gaussian.
    bimodal = fourth * second - third**2 < 1.6 * second**3
    return np.asarray(within & wide & bimodal & (found.score(found.connected[2]) > 3))


def _critical(
    data: Dataset, constraint: Measured, found: Contour, within: Array
) -> Iterator[Split]:
    """The variance of a constraint's sum peaks where it is steepest, as a specific heat does."""
    graph, layer = found.graph, constraint.layer
    assert layer.errors is not None
    geometry = geometry_of(data.lattice)
    copies = sum(len(geometry.tuples(term.pool)) for term in constraint.observable.terms)
    shots = data.shots() / data.correlation.inflation(data.shots())
    independent = (1 - layer.values**2) / copies
    with np.errstate(invalid="ignore", divide="ignore"):
        excess = layer.errors**2 * shots / independent
    crossing = graph.crossing(found.above) & within[graph.edges].all(axis=1)
    sides = [within & (side * found.height > 0.5) & (independent > 0) for side in (-1, 1)]
    if not crossing.any() or not all(side.any() for side in sides):
        return
    ground = max(float(np.median(excess[side])) for side in sides)
    bar = ground * (1.3 + 3 * np.sqrt(2 / shots))
    peak = within & (excess > bar)
    proven = crossing & (peak | graph.beside(peak))[graph.edges].any(axis=1)
    if proven.sum() > 0.3 * crossing.sum():
        times = excess[peak].max()
        evidence = (
            f"{constraint.text} is steepest here, and its variance peaks at {times:.1f} times that "
            "of independent clusters."
        )
        yield Split(constraint, found, proven, evidence, ("disordered", "constrained"))


def _stabilised(data: Dataset, constraint: Measured, found: Contour) -> Iterator[Split]:
    """On a chain, products of a stabiliser outlast what independent faults would leave of them.

    Noise leaves correlated faults too, but it wears the stabiliser down with no plateau first.
    """
    term, embedding = constraint.observable.terms[0], embedding_of(data.lattice)
    values = found.values
    if embedding.rank > 1 or values.min() > 0.6 * values.max() or not found.flattens(1):
        return
    for stride in range(len(term.variables) - 1, 0, -1):
        if (pair := _string(term, stride, 2)) is None or _span(pair) > data.sites:
            continue
        two = measuring.measured(data, Observable((pair,), (1.0,))).layer
        assert two.errors is not None
        sign = np.sign(np.nansum(two.values))
        used = (found.height > -0.5) & (values < 0.95) & np.isfinite(two.values + two.errors)
        excess = (sign * two.values - values**2)[used].sum()
        assert found.layer.errors is not None
        noise = np.sqrt(
            (two.errors[used] ** 2 + (2 * values * found.layer.errors)[used] ** 2).sum()
        )
        if not excess > 2.3 * noise:
            continue
        count = max((data.sites // 2 - _span(term)) // stride + 2, 2)
        longest = _string(term, stride, count)
        assert longest is not None
        order = measuring.measured(data, Observable((longest,), (1.0,)))
        precise = order.layer.errors is not None and np.all(order.layer.errors < _PRECISE)
        evidence = (
            f"{constraint.text} is steepest here, and on one side its products along the chain "
            "outlast those of independent faults."
        )
        if not precise:
            evidence += " Too few shots match a string of half the chain to measure its order."
        word = measuring.word(term)
        names = "disordered", f"string order of {word}" if precise else f"{word} stabilised"
        crossing = found.graph.crossing(found.above)
        yield Split(constraint, found, crossing, evidence, names, order if precise else None)
        return


def _span(term: Term) -> int:
    return int(max(term.pool.numbers)) + 1


def _string(term: Term, stride: int, count: int) -> Term | None:
    """The product of `count` copies, `stride` apart; None if two variables meet on a site."""
    if term.pool.zone and stride % 2:
        return None
    letters = {}
    for start in range(0, stride * count, stride):
        for offset, variable in zip(term.pool.numbers[::3], term.variables, strict=True):
            if start + offset not in letters:
                letters[start + offset] = variable
            elif letters.pop(start + offset) != variable:
                return None
    places = sorted(letters)
    numbers = tuple(number for place in places for number in (place, 0.0, 0.0))
    return Term(tuple(letters[place] for place in places), Pool("cluster", numbers, term.pool.zone))

"""From the regions of the orders to phases: a phase is a region with one set of orders."""

from itertools import combinations_with_replacement

import numpy as np

from phasescope.analysis.order_search import period
from phasescope.arrays import Array
from phasescope.observables.embedding import Embedding
from phasescope.phases.contours import SweepGraph
from phasescope.phases.orders import Order

OrderSet = tuple[int, ...]
"""Indices of orders, ascending."""


def order_sets(orders: list[Order], graph: SweepGraph, embedding: Embedding) -> list[OrderSet]:
    """The orders that define each point's phase.

    Two orders seldom end at quite the same place, which leaves slivers between phases. A patch
    stands only if some of its points show its orders, and lack the others, clearly.
    """
    if not orders:
        return [()] * graph.points
    regions = np.array([order.region for order in orders]).T
    patterns, which = np.unique(regions, axis=0, return_inverse=True)
    reduced = [_primary(np.flatnonzero(row).tolist(), orders, embedding) for row in patterns]
    sets = list(dict.fromkeys(reduced))
    labels = np.array([sets.index(own) for own in reduced])[which.ravel()]
    patches, stands = graph.patches(labels), np.zeros(graph.points, bool)
    for label, own in enumerate(sets):
        clear = (labels == label) & _clear(own, orders, embedding)
        others = np.unique(labels[graph.beside(labels == label) & (labels != label)])
        if clear.sum() >= _fewest_points(own, orders, embedding, graph.points, len(others)):
            stands |= np.isin(patches, patches[clear])
    if not stands.any():
        stands = labels == np.bincount(labels).argmax()
    heights = np.array([_height(order) for order in orders])
    fits = np.array([heights[list(own)].sum(axis=0) for own in sets])
    while (edge := graph.beside(stands) & ~stands).any():
        offered = [graph.beside(stands & (labels == label)) for label in range(len(sets))]
        labels = np.where(edge, np.where(offered, fits, -np.inf).argmax(axis=0), labels)
        stands = stands | edge
    return [sets[label] for label in labels]


def _height(order: Order) -> Array:
    return order.region * 1.0 if order.contour is None else order.contour.height


def _clear(own: OrderSet, orders: list[Order], embedding: Embedding) -> Array:
    clear = np.ones(len(orders[0].region), bool)
    for index, order in enumerate(orders):
        if index in own:
            clear &= order.candidate.present & (_height(order) > 0.3 * (len(own) > 1))
        elif not own or (
            index < max(own) and not _follows(order, [orders[i] for i in own], embedding)
        ):
            clear &= order.absent
        else:
            clear &= ~order.region | _follows(order, [orders[i] for i in own], embedding)
    return clear


def _fewest_points(
    own: OrderSet, orders: list[Order], embedding: Embedding, points: int, neighbours: int
) -> int:
    """One clear point makes a phase, unless it could be a mixture of those that it lies between."""
    terms = [orders[index].candidate.terms[0] for index in own]
    # A finite lattice fits some long period wherever it is in between, or has frozen domains.
    if not all(0 < period(term, embedding) <= 4 for term in terms):
        return min(max(3, points // 25), points // 2)
    return 1 if neighbours < 2 or (len(own) == 1 and points < 12) else 2


def _primary(active: list[int], orders: list[Order], embedding: Embedding) -> OrderSet:
    """Without the harmonics of other orders. The shortest periods are the first to go."""
    kept = list(active)
    for index in sorted(
        active, key=lambda i: period(orders[i].candidate.terms[0], embedding) or 99
    ):
        if _follows(orders[index], [orders[i] for i in kept if i != index], embedding):
            kept.remove(index)
    return tuple(kept)


def _follows(order: Order, others: list[Order], embedding: Embedding) -> bool:
    """Whether its wave vector is a sum of two or three of theirs, in the same channel."""

    def turns(one: Order) -> list[Array]:
        vectors = [term.pool.numbers for term in one.candidate.terms]
        return [embedding.basis[:, : len(q)] @ q / 2 for q in vectors]

    def channels(one: Order) -> set[int]:
        return {variable.channel for variable in one.candidate.terms[0].variables}

    sources = [q for other in others if channels(other) == channels(order) for q in turns(other)]
    sources += [-q for q in sources]
    sums = [np.sum(c, axis=0) for n in (2, 3) for c in combinations_with_replacement(sources, n)]
    if not sums:
        return False
    gaps = np.array(sums) - turns(order)[0]
    return bool((np.abs(gaps - gaps.round()) * embedding.extent < 0.3).all(axis=1).any())

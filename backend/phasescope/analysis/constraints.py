"""Constraints: products over small clusters whose mean is far from what their parts give.

Plaquettes, stars and stabilisers are such. Shots are packed as bits, so that the product of a
cluster in 64 shots is one exclusive or, and every compact shape can be tried.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np

from phasescope.analysis.sample import Sample
from phasescope.arrays import Array
from phasescope.data import Dataset, sweep
from phasescope.data.variable import Variable
from phasescope.observables.embedding import Embedding, embedding_of
from phasescope.observables.field_library import variables_of
from phasescope.observables.fields import role
from phasescope.observables.observable import Observable
from phasescope.observables.pools import Pool, Zone
from phasescope.observables.terms import Term

MOST_SITES = 6
MOST_CONSTRAINTS = 4
_PROBES = 9
_MOST_SHAPES = 400
_WIDEST = 2.3
"""In spacings: the diameter of clusters of more than four sites, but for those on a chain."""
_WORDS = 2**22
_EXCESS = 0.25
"""A constraint's mean exceeds its parts' by this much, and is at least twice theirs."""
_MORE_DEFINITE = 1.5
"""Than any part of it. Otherwise the rule is that part's, as in a blockade."""
_SIGMAS = 4.0
_TESTED = 16
_COLOURS: tuple[Zone, ...] = ("", "even", "odd")


@dataclass(frozen=True, eq=False)
class _Cluster:
    shifts: Array
    """(sites, rank) from its first site."""
    letters: tuple[int, ...]
    """The variable on each site."""
    colour: Zone
    means: Array
    """(probes,)"""


class _Bits:
    """Signs of some points' shots: (variables, sites + 1, points, words), the last site blank."""

    def __init__(self, data: Dataset, variables: list[Variable], points: Array) -> None:
        shadows = any(role(variable) == "pauli" for variable in variables)
        words = int(np.clip((2**16 if shadows else 2**13) // 64 // data.sites, 2, 32))
        sample = Sample(data, 64 * words, points)
        words = -(-int(sample.sizes.max()) // 64)
        spins = np.zeros((len(variables), data.sites + 1, len(points), 64 * words), np.int8)
        point = sample.spread(np.arange(len(points)))
        shot = np.arange(len(point)) - sample.data.offsets[point]
        for plane, variable in zip(spins, variables, strict=True):
            plane[:-1, point, shot] = sample.variable(variable)[0][0]
        self.negative, self.measured = (
            np.packbits(bits, axis=-1).view(np.uint64) for bits in (spins < 0, spins != 0)
        )
        self.single = spins.sum(axis=(1, 3)) / np.maximum(np.abs(spins).sum(axis=(1, 3)), 1)
        middle = data.lattice.positions.mean(axis=0)
        self.anchors = np.linalg.norm(data.lattice.positions - middle, axis=1).argsort()[:192]

    def sums(self, letters: Array, sites: Array) -> tuple[Array, Array]:
        """(..., points) the sum and the number of measured products, over the first axis of sites.

        The last axis of `letters` and `sites` is that of the factors.
        """
        factors = [(letters[..., k], sites[..., k]) for k in range(sites.shape[-1])]
        measured = reduce(np.bitwise_and, (self.measured[factor] for factor in factors))
        negative = reduce(np.bitwise_xor, (self.negative[factor] for factor in factors)) & measured
        count, minus = (
            np.bitwise_count(bits).sum(axis=0, dtype=np.int32).sum(axis=-1)
            for bits in (measured, negative)
        )
        return count - 2 * minus, count


def find_constraints(data: Dataset, points: Array | None = None) -> list[Observable]:
    """The constraints that hold at some of the points, or of `points`, the smallest first.

    Each is the mean over all copies of a cluster, and over its rotations if they behave alike.
    """
    embedding = embedding_of(data.lattice)
    variables = [v for v in variables_of(data, "spins") if role(v) in ("spin", "pauli")][:3]
    points = np.arange(data.points) if points is None else points
    if not variables or not len(points) or not embedding.regular:
        return []
    bits = _Bits(data, variables, points[sweep.spread_out(data.theta[points], _PROBES)])
    found: list[_Cluster] = []
    for shapes in _shapes(embedding, bits.anchors):
        for cluster in _strongest(bits, embedding, shapes):
            if _exceeds_its_parts(bits, embedding, cluster) and not _follows(
                cluster, found, variables, embedding
            ):
                found.append(cluster)
    families: list[list[_Cluster]] = []
    for cluster in found:
        family = next((f for f in families if _congruent(f[0], cluster, embedding)), None)
        if family is None:
            families.append([cluster])
        else:
            family.append(cluster)
    return [
        Observable(
            tuple(_term(c, variables, embedding) for c in f), (round(1 / len(f), 4),) * len(f)
        )
        for f in families[:MOST_CONSTRAINTS]
    ]


def constraint_name(term: Term, embedding: Embedding) -> str:
    """`Z·X·Z` if its variables differ or are Paulis, else from the shape of its cluster."""
    size = len(term.variables)
    if len(set(term.variables)) > 1 or term.variables[0].operator:
        return "·".join(variable.symbol for variable in term.variables)
    places = np.reshape(term.pool.numbers, (size, 3))
    neighbours = (np.linalg.norm(places[:, None] - places, axis=2) < 1.1).sum(axis=1) - 1
    if embedding.rank > 1 and np.all(neighbours == 2):
        return f"plaquette of {size} sites"
    star = size > 3 and neighbours.max() == size - 1
    return f"{'star' if star else 'product'} of {size} sites"


def _shapes(embedding: Embedding, anchors: Array) -> Iterator[Array]:
    """For three to six sites, (shapes, sites, rank) connected clusters, the most compact first."""
    steps = np.concatenate([embedding.bonds, -embedding.bonds])
    shapes = np.zeros((1, 1, embedding.rank), np.int64)
    digits = 32 ** np.arange(embedding.rank)[::-1]
    for size in range(2, MOST_SITES + 1):
        added = (shapes[:, :, None] + steps).reshape(len(shapes), -1, 1, embedding.rank)
        kept = np.broadcast_to(shapes[:, None], (*added.shape[:2], *shapes.shape[1:]))
        grown = np.concatenate([kept, added], axis=2).reshape(-1, size, embedding.rank)
        grown = np.take_along_axis(grown, (grown @ digits).argsort(axis=1)[..., None], axis=1)
        grown = grown[np.diff(grown @ digits, axis=1).all(axis=1)]
        grown -= grown[:, :1]
        grown = grown[np.unique(grown @ digits, axis=0, return_index=True)[1]]
        places = grown @ embedding.basis
        spans = np.linalg.norm(places[:, :, None] - places[:, None], axis=3)
        compact = np.argsort((spans**2).sum(axis=(1, 2)).round(3), kind="stable")
        if size > 4 and embedding.rank > 1:
            compact = compact[spans.max(axis=(1, 2))[compact] <= _WIDEST]
        grown = grown[compact[: 4 * _MOST_SHAPES]]
        if not len(grown):
            return
        shapes = grown[(_placed(embedding, anchors[:48], grown) >= 0).all(axis=2).any(axis=0)]
        shapes = shapes[:_MOST_SHAPES]
        if not len(shapes):
            return
        if size > 2:
            yield shapes


def _placed(embedding: Embedding, anchors: Array, shapes: Array) -> Array:
    """(anchors, shapes, sites); −1 where a site is lacking, or a cluster would wrap onto itself."""
    shifts, which = np.unique(shapes.reshape(-1, embedding.rank), axis=0, return_inverse=True)
    sites = embedding.shifted(shifts, anchors)[:, which.reshape(shapes.shape[:2])]
    return np.where((np.ptp(shapes, axis=1) < embedding.extent).all(axis=1)[:, None], sites, -1)


def _strongest(bits: _Bits, embedding: Embedding, shapes: Array) -> list[_Cluster]:
    """The clusters whose mean most exceeds that of independent sites."""
    words = np.array(list(product(range(len(bits.single)), repeat=shapes.shape[1])))
    cost = len(words) * len(bits.anchors) * bits.measured[0, 0].size
    shapes = shapes[: max(_WORDS // cost, 2)]
    sites, odd = _placed(embedding, bits.anchors, shapes), embedding.odd[bits.anchors]
    halves = np.array([bits.sums(words, sites[half][:, :, None]) for half in (~odd, odd)])
    total, count = np.concatenate([halves.sum(axis=0, keepdims=True), halves]).swapaxes(0, 1)
    means, noise = total / np.maximum(count, 1), np.maximum(count, 1) ** -0.5
    singles = np.abs(bits.single[words])
    definite = np.abs(means) > _MORE_DEFINITE * singles.max(axis=1)
    excess = (definite * np.abs(means) - singles.prod(axis=1) - _SIGMAS * noise).max(axis=3)
    # A cluster that holds on one colour of a chessboard only, as plaquettes of links do.
    colour = np.where(excess[1:].max(axis=0) > 1.5 * excess[0], excess[1:].argmax(axis=0) + 1, 0)
    excess = np.take_along_axis(excess, colour[None], axis=0)[0]
    best = np.argsort(-excess, axis=None, kind="stable")[: min(_TESTED, (excess > 0.05).sum())]
    return [
        _Cluster(shapes[s], tuple(words[w]), _COLOURS[colour[s, w]], means[colour[s, w], s, w])
        for s, w in zip(*np.unravel_index(best, excess.shape), strict=True)
    ]


def _copies(cluster: _Cluster, embedding: Embedding) -> Array:
    sites = embedding.copies(cluster.shifts)
    if not cluster.colour:
        return sites
    return np.asarray(sites[embedding.odd[sites[:, 0]] == (cluster.colour == "odd")])


def _exceeds_its_parts(bits: _Bits, embedding: Embedding, cluster: _Cluster) -> bool:
    sites, letters = _copies(cluster, embedding), np.array(cluster.letters)
    sites = sites[np.isin(sites[:, 0], bits.anchors)]
    if embedding.rank == 1 and not embedding.wraps[0]:
        # The ends of a chain have stabilisers of their own, which would pass for weak ones of all.
        sites = sites[~np.isin(embedding.cells[sites, 0], (0, embedding.extent[0] - 1)).any(axis=1)]
    subsets = np.array(list(product((False, True), repeat=len(letters))))[1:]
    total, count = np.array([bits.sums(letters[s], sites[:, s]) for s in subsets]).swapaxes(0, 1)
    means, noise = np.abs(total) / np.maximum(count, 1), np.maximum(count[-1], 1) ** -0.5
    parts = (means[:-1] * means[-2::-1]).max(axis=0)
    bar = np.maximum(_EXCESS, parts) + _SIGMAS * noise
    definite = means[-1] > _MORE_DEFINITE * means[:-1].max(axis=0)
    return bool(np.any((means[-1] - parts > bar) & definite))


def _follows(
    cluster: _Cluster, known: list[_Cluster], variables: list[Variable], embedding: Embedding
) -> bool:
    """Whether it is a product of constraints already known, as two plaquettes side by side are."""
    # Y is X times Z.
    codes = [
        {"X": 1, "Z": 2, "Y": 3}[v.symbol[0]] if v.operator else 4 << i
        for i, v in enumerate(variables)
    ]

    def coded(sites: Array, letters: tuple[int, ...]) -> int:
        return sum(codes[k] << 5 * site for site, k in zip(sites.tolist(), letters, strict=True))

    def reduced(word: int) -> int:
        for other in basis:
            word = min(word, word ^ other)
        return word

    copies = _copies(cluster, embedding)
    own, basis = copies[len(copies) // 2], list[int]()
    for constraint in known:
        others = _copies(constraint, embedding)
        for sites in others[np.isin(others, own).any(axis=1)]:
            basis.append(reduced(coded(sites, constraint.letters)))
    return not reduced(coded(own, cluster.letters))


def _congruent(a: _Cluster, b: _Cluster, embedding: Embedding) -> bool:
    if sorted(a.letters) != sorted(b.letters) or np.abs(a.means - b.means).max() > 0.1:
        return False
    spans = [
        np.linalg.norm((c.shifts[:, None] - c.shifts) @ embedding.basis, axis=2) for c in (a, b)
    ]
    return np.allclose(np.sort(spans[0], axis=None), np.sort(spans[1], axis=None), atol=0.05)


def _term(cluster: _Cluster, variables: list[Variable], embedding: Embedding) -> Term:
    pool = Pool("cluster", embedding.vectors(cluster.shifts), cluster.colour)
    return Term(tuple(variables[letter] for letter in cluster.letters), pool)

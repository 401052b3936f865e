"""A formula's weights on the lattice, as in Fig. 6g."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Lattice
from phasescope.observables.pools import geometry_of
from phasescope.observables.terms import Term

_MOST_BONDS = 20_000


@dataclass(frozen=True, eq=False)
class Drawing:
    sites: Array
    """(sites,) the weight of products that lie on one site."""
    bonds: Array
    """(bonds, 2) sites, the strongest bond first."""
    weights: Array
    """(bonds,) α of Eq. 12."""


def draw(terms: Sequence[Term], weights: Sequence[float], lattice: Lattice) -> Drawing:
    """A product of three sites shows on its two bonds, a structure factor on the shortest ones.

    The terms of a field are no sums over bonds, and are not drawn.
    """
    geometry, count = geometry_of(lattice), lattice.sites
    ends, shares = [np.zeros((0, 2), np.int64)], [np.zeros(0)]
    for term, weight in zip(terms, weights, strict=True):
        if term.field is not None:
            continue
        if term.structure:
            sites = np.concatenate([ends[0], *(pairs for _, pairs in geometry.shells[:2])])
            waves = geometry.waves(term.pool)
            own = (waves[:, sites[:, 0]] * waves[:, sites[:, 1]].conj()).real.mean(axis=0)
            own *= 2 * weight / count**2
        else:
            sites, own = term.products(geometry)
            own = own * weight / len(sites)
        for start in range(max(sites.shape[1] - 1, 1)):
            ends.append(sites[:, [start, min(start + 1, sites.shape[1] - 1)]])
            shares.append(own)
    codes, place = np.unique(np.sort(np.concatenate(ends)) @ [count, 1], return_inverse=True)
    pairs, totals = (
        np.column_stack(np.divmod(codes, count)),
        np.bincount(place, np.concatenate(shares)),
    )
    single = pairs[:, 0] == pairs[:, 1]
    order = np.argsort(-np.abs(totals), kind="stable")
    order = order[~single[order] & (np.abs(totals[order]) > 1e-12)][:_MOST_BONDS]
    on_sites = np.bincount(pairs[single, 0], totals[single], minlength=count).astype(float)
    return Drawing(on_sites, pairs[order], totals[order].astype(float))

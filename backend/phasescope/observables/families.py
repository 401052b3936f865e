"""The families of terms that can be typed, and that a search chooses from."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.observables.pools import Geometry, Pool, Zone, geometry_of
from phasescope.observables.terms import Term
from phasescope.observables.variables import Variables

Family = Literal["distance", "zones", "directions", "symmetry", "structure", "pairs"]
POOLED: tuple[Family, ...] = ("distance", "zones", "directions", "symmetry", "structure")

MOST_PAIRS = 50_000
MOST_SINGLE_SITES = 256
_ZONES: tuple[Zone, ...] = ("corner", "edge", "bulk")
_NEAR_SHELLS = 3
_MOST_ORBITS = 100
"""Of each shell. On a large lattice these are the ones nearest to a corner."""
_MOST_PICKED_FOR_TRIPLES = 12


def candidates(
    variables: Variables, families: Sequence[Family] = POOLED, most: int = 3
) -> list[Term]:
    """The pooled products of up to `most` sites. Structure factors are too many to list."""
    geometry, terms = geometry_of(variables.data.lattice), []
    for family, order in product(families, range(1, most + 1)):
        factors = variables.products(order)
        if family == "symmetry":
            factors = [f for f in factors if len(set(f)) == 1]
        terms += [Term(f, pool) for pool in _pools(geometry, family, order) for f in factors]
    if "distance" in families:
        terms += _across(geometry, variables, most)
    return terms


def single_sites(variables: Variables, sites: Sequence[int]) -> list[Term]:
    singles = variables.products(1)
    return [Term(factors, Pool("sites", (site,))) for site in sites for factors in singles]


def among(variables: Variables, sites: Sequence[int], most: int, symmetric: bool) -> Iterator[Term]:
    """Products of up to `most` of these sites; if `symmetric`, pooled with their copies."""
    geometry = geometry_of(variables.data.lattice)
    most = min(most, len(sites), 3 if len(sites) <= _MOST_PICKED_FOR_TRIPLES else 2)
    for order in range(1, most + 1):
        tuples = np.array(list(combinations(sites, order)))
        alone = [Pool("sites", tuple(some)) for some in tuples.tolist()]
        for pool in _orbits(geometry, tuples) if symmetric else alone:
            yield from (Term(factors, pool) for factors in variables.products(order))
            if order == 1:
                on_site = Pool(pool.shape, pool.numbers * 2)
                yield from (Term(pair, on_site) for pair in variables.mixed())


def every_pair(variables: Variables, sites: Sequence[int]) -> Iterator[Term]:
    for factors in variables.products(2):
        yield from (Term(factors, Pool("sites", pair)) for pair in combinations(sites, 2))
    for factors in variables.mixed():
        yield from (Term(factors, Pool("sites", pair)) for pair in product(sites, repeat=2))


def require_few_pairs(variables: Variables, sites: int) -> None:
    alike, mixed = len(variables.products(2)), len(variables.mixed())
    count = alike * sites * (sites - 1) // 2 + mixed * sites**2
    if count > MOST_PAIRS:
        raise PhasescopeError(
            f"There are {count:,} pairs, and at most {MOST_PAIRS:,} can be fitted on their own. "
            "Pool them, or pick some sites."
        )


def _pools(geometry: Geometry, family: Family, order: int) -> list[Pool]:
    if order == 1:
        whole = [Pool("site")]
    elif order == 2:
        whole = [Pool("shell", (shell,)) for shell in range(len(geometry.shells))]
    else:
        whole = [Pool("path", (angle,)) for angle in geometry.paths]
    if family == "distance":
        return whole
    near = whole[:_NEAR_SHELLS]
    if family == "zones":
        zoned = [(p, Pool(p.shape, p.numbers, zone)) for p in near for zone in _ZONES]
        return [z for p, z in zoned if 0 < len(geometry.tuples(z)) < len(geometry.tuples(p))]
    if family == "directions" and order == 1:
        waves = product(*((0, 1) if varies else (0,) for varies in geometry.extends))
        return [] if np.any(geometry.coordinates % 1) else [Pool("wave", q) for q in waves][1:]
    if family == "directions" and order == 2:
        angles = [np.unique(geometry.directions(shell), axis=0) for shell in range(len(near[:2]))]
        return [
            Pool("step", (shell, around, above) if above else (shell, around))
            for shell, own in enumerate(angles)
            if 1 < len(own) < 4
            for around, above in own.tolist()
        ]
    if family != "symmetry" or order == 3:
        return []
    sites = geometry.lattice.sites
    alone = range(sites if order == 1 and 1 < sites <= MOST_SINGLE_SITES else 0)
    orbits = (
        [] if geometry.lattice.periodic else [_orbits(geometry, geometry.tuples(p)) for p in near]
    )
    pools = [pool for found in orbits for pool in found[:_MOST_ORBITS]]
    return list(dict.fromkeys(pools + [Pool("sites", (site,)) for site in alone]))


def _orbits(geometry: Geometry, tuples: Array) -> list[Pool]:
    """One pool for each set of tuples that are images of one another, from the corner inwards."""
    images = np.sort(geometry.symmetries[1][:, tuples], axis=2)
    extent = (geometry.lattice.sites,) * tuples.shape[1]
    codes = np.ravel_multi_index(tuple(images.transpose(2, 0, 1)), extent)
    first = np.column_stack(np.unravel_index(np.unique(codes.min(axis=0)), extent))
    first = first[np.argsort(geometry.coordinates[first].sum(axis=(1, 2)), kind="stable")]
    if len(images) == 1:
        return [Pool("sites", tuple(sites)) for sites in first.tolist()]
    return [geometry.copies(sites) for sites in first]


def _across(geometry: Geometry, variables: Variables, most: int) -> Iterator[Term]:
    """Squares of numbers, and products of two channels on one site or on neighbours."""
    for spin in variables.spins():
        if spin.plain and spin.square == "other":
            yield Term((spin, spin), Pool("site"))
    for pair in variables.mixed():
        yield Term(pair, Pool("site"))
        if most > 1 and geometry.shells:
            yield Term(pair, Pool("shell", (0,)))

"""The terms that a search chooses from."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.errors import PhasescopeError
from phasescope.symbolic.pools import Geometry, Pool, Zone, geometry_of
from phasescope.symbolic.settings import Family, FitSettings
from phasescope.symbolic.terms import Term
from phasescope.symbolic.variables import Variable

MOST_PAIRS = 50_000
_ZONES: tuple[Zone, ...] = ("corner", "edge", "bulk")
_NEAR_SHELLS = 3
_MOST_ORBITS = 100
"""Of each shell. On a large lattice these are the ones nearest to a corner."""
MOST_SINGLE_SITES = 256
_MOST_PICKED_FOR_TRIPLES = 12
_EXTRA_COST = {"wave": 0.05, "step": 0.15, "copies": 0.15, "structure": 0.2, "star": 0.2}
_EXTRA_COST |= {"sites": 0.3, "pattern": 0.4}

Factors = tuple[Variable, ...]


def candidates(data: Dataset, variables: Sequence[Variable], settings: FitSettings) -> list[Term]:
    """Every term that the settings ask for, but for those that the shots propose."""
    geometry = geometry_of(data.lattice)
    if "pairs" in settings.terms:
        return list(_pairs(variables, sorted(set(settings.sites)) or range(data.sites)))
    if settings.sites:
        return list(_picked(geometry, variables, settings))
    terms = []
    for family in settings.terms:
        for order in range(1, settings.order + 1):
            factors = _factors(variables, order)
            if family == "symmetry" and order > 1:
                factors = [f for f in factors if len(set(f)) == 1]
            terms += [Term(f, pool) for pool in _pools(geometry, family, order) for f in factors]
    if "distance" in settings.terms:
        terms += _across(geometry, variables, settings.order)
    return terms


def cost(term: Term, shadows: bool) -> float:
    """How much better than the simplest a term must be, to be preferred to it."""
    shape, numbers = term.pool.shape, term.pool.numbers
    reach = 0.03 * numbers[0] if shape in ("shell", "step") else 0
    order = 2 if term.structure else len(term.variables)
    square = shape == "site" and order > len(set(term.variables))
    plain = 1 + _EXTRA_COST.get(shape, 0) + reach + 0.1 * bool(term.pool.zone) + 0.25 * square
    if shadows:
        # Each factor makes a string's estimate noisier, which says nothing of the state, so half
        # of that handicap is returned. And with so much noise, narrow pools win by chance.
        return float(plain**2 * 3 ** ((1 - order) / 4))
    return plain + 0.1 * (order > 2)


def structure_factors(variables: Sequence[Variable], pool: Pool) -> list[Term]:
    return [Term(pair[:1], pool) for pair in _factors(variables, 2) if pair[0] == pair[1]]


def require_few_pairs(variables: Sequence[Variable], sites: int) -> None:
    alike, mixed = len(_factors(variables, 2)), len(_mixed(variables))
    count = alike * sites * (sites - 1) // 2 + mixed * sites**2
    if count > MOST_PAIRS:
        raise PhasescopeError(
            f"There are {count:,} pairs, and at most {MOST_PAIRS:,} can be fitted on their own. "
            "Pool them, or pick some sites."
        )


def single_sites(variables: Sequence[Variable], sites: Sequence[int]) -> list[Term]:
    return [Term(f, Pool("sites", (site,))) for site in sites for f in _factors(variables, 1)]


def _factors(variables: Sequence[Variable], order: int) -> list[Factors]:
    """The products of `order` variables of one channel that are worth taking."""
    if order == 1:
        return [(variable,) for variable in variables if not variable.vector]
    paulis = [variable for variable in variables if variable.kind == "pauli"]
    kinds = ("bit", "spin", "number", "levels", *["angle"] * (order == 2))
    strings = [f for f in product(paulis, repeat=order) if len({v.channel for v in f}) == 1]
    return [(variable,) * order for variable in variables if variable.kind in kinds] + strings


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
        varies = np.ptp(geometry.coordinates, axis=0) > 0
        waves = [q for q in [(1, 0), (0, 1), (1, 1)] if np.all(varies >= q)]
        return [Pool("wave", q) for q in waves if not np.any(geometry.coordinates % 1)]
    if family == "directions" and order == 2:
        angles = [np.unique(geometry.directions(shell)).tolist() for shell in range(len(near[:2]))]
        return [
            Pool("step", (i, a)) for i, own in enumerate(angles) if 1 < len(own) < 4 for a in own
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


def _across(geometry: Geometry, variables: Sequence[Variable], order: int) -> Iterator[Term]:
    """Squares of numbers, and products of two channels on one site or on neighbours."""
    yield from (Term((v, v), Pool("site")) for v in variables if v.kind == "number")
    for pair in _mixed(variables):
        yield Term(pair, Pool("site"))
        if order > 1 and geometry.shells:
            yield Term(pair, Pool("shell", (0,)))


def _mixed(variables: Sequence[Variable]) -> list[Factors]:
    scalars = [variable for variable in variables if not variable.vector]
    return [pair for pair in combinations(scalars, 2) if pair[0].channel != pair[1].channel]


def _picked(
    geometry: Geometry, variables: Sequence[Variable], settings: FitSettings
) -> Iterator[Term]:
    sites = sorted(set(settings.sites))
    most = min(settings.order, len(sites), 3 if len(sites) <= _MOST_PICKED_FOR_TRIPLES else 2)
    for order in range(1, most + 1):
        tuples = np.array(list(combinations(sites, order)))
        alone = [Pool("sites", tuple(some)) for some in tuples.tolist()]
        for pool in _orbits(geometry, tuples) if settings.symmetric else alone:
            yield from (Term(factors, pool) for factors in _factors(variables, order))
            if order == 1:
                on_site = Pool(pool.shape, pool.numbers * 2)
                yield from (Term(pair, on_site) for pair in _mixed(variables))


def _pairs(variables: Sequence[Variable], sites: Sequence[int]) -> Iterator[Term]:
    alike, mixed = _factors(variables, 2), _mixed(variables)
    for factors, pairs in [
        *((f, combinations(sites, 2)) for f in alike),
        *((f, product(sites, repeat=2)) for f in mixed),
    ]:
        yield from (Term(factors, Pool("sites", pair)) for pair in pairs)

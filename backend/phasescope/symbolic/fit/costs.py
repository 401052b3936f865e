"""What a term costs: the nats that it takes to say which one it is."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from phasescope.arrays import Array
from phasescope.observables.pools import Pool
from phasescope.observables.terms import Term

WEIGHT_NATS = math.log(1000)
"""Of a weight with the three digits that a formula shows."""


def description_lengths(terms: Sequence[Term], sites: int) -> Array:
    """(terms,) a code that names a pool of rank k in log k(k + 1) nats, and then the factors.

    Families list their pools from the general to the special. So the mean over all sites is cheap,
    and one of hundreds of pairs near a corner is dear.
    """
    factors = Counter(term.pool for term in terms)
    whole = sum(pool.shape in ("site", "shell", "path") and not pool.zone for pool in factors)
    ranks = {pool: _rank(pool, place, whole, sites) for place, pool in enumerate(factors, 1)}
    return np.log([ranks[t.pool] * (ranks[t.pool] + 1.0) * factors[t.pool] for t in terms])


def _rank(pool: Pool, listed: int, whole: int, sites: int) -> int:
    """A pool that the shots proposed ranks as it would in a list of all that they could have."""
    if pool.shape in ("structure", "star"):
        # After the plain correlators come the wave vectors, the simplest fractions of π first.
        steps = (Fraction(q).limit_denominator(240).denominator for q in pool.numbers)
        return whole + math.prod(step + 1 for step in steps)
    if pool.shape == "cluster":
        # Each further site has about three places to go.
        return whole + int(3 ** (len(pool.numbers) // 3 - 1))
    if pool.shape in ("sites", "pattern"):
        return max(listed, sites if len(pool.numbers) == 1 else sites**2)
    return listed

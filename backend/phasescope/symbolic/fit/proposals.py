"""Terms that are too many to try, so the shots propose them: wave vectors, patterns, far pairs.

Everywhere, `contrast` weighs each shot: positive inside the region and negative outside.
"""

from itertools import islice

import numpy as np

from phasescope.arrays import Array
from phasescope.data.variable import Variable
from phasescope.observables.families import MOST_SINGLE_SITES
from phasescope.observables.pools import Pool, geometry_of
from phasescope.observables.structure import spectrum, summits
from phasescope.observables.table import Shots
from phasescope.observables.terms import Term

_PROPOSED = 3
_POWER_STEPS = 12
_CLEAR = 5
"""Standard errors, which the best of all pairs does not reach by chance."""


def peaks(spin: Variable, shots: Shots, contrast: Array) -> list[Term]:
    """Structure factors at q = 0 and wherever they differ most between the regions."""
    geometry = geometry_of(shots.data.lattice)
    q, powers = spectrum(shots, spin)
    found = islice(summits(geometry, q, np.abs(powers @ contrast)), _PROPOSED + 1)
    terms, starred = [], set[tuple[float, ...]]()
    for peak in [(0.0,) * q.shape[1], *found]:
        terms.append(Term((spin,), Pool("structure", peak)))
        star = geometry.waves(Pool("star", peak))
        # A star is named after one of its arms, whichever of them the shots happen to favour.
        arm = max(map(tuple, ((geometry.symmetries[0] @ peak).round(9) + 0.0).tolist()))
        if not np.allclose(star, star[0]) and arm not in starred:
            terms.append(Term((spin,), Pool("star", arm)))
            starred.add(arm)
    return terms


def patterns(spin: Variable, shots: Shots, contrast: Array) -> list[Term]:
    """The overlap with a pattern of signs that has no period, such as a Mattis glass orders in.

    Half of the shots propose the signs, and the other half must bear them out.
    """
    if spin.vector:
        return []
    values = _centred(spin, shots)
    x, weights = np.ascontiguousarray(values[:, ::2]), contrast[::2].astype(np.float32)
    own = np.square(x) @ weights
    signs = np.random.default_rng(0).normal(size=len(x)).astype(np.float32)
    for _ in range(_POWER_STEPS):
        signs = x @ (weights * (signs @ x)) - own * signs
        signs /= np.linalg.norm(signs) or 1
    signs = np.where(signs * signs[0] < 0, -1.0, 1.0)
    x, weights = values[:, 1::2], contrast[1::2]
    overlap = (signs.astype(np.float32) @ x) ** 2 - np.square(x).sum(axis=0)
    overlap = overlap - np.abs(weights) @ overlap / np.abs(weights).sum()
    noise = np.sqrt((weights * overlap) ** 2 @ (1 / shots.weights[1::2]))
    if abs(weights @ overlap) <= _CLEAR * noise:
        return []
    return [Term((spin,), Pool("pattern", tuple(signs.tolist())))]


def far_pairs(spin: Variable, shots: Shots, contrast: Array) -> list[Term]:
    """The single pairs, at any distance, whose correlation differs most between the regions."""
    if spin.vector or shots.data.sites > MOST_SINGLE_SITES:
        return []
    x, pairs = _centred(spin, shots), np.triu_indices(shots.data.sites, 1)
    difference = (x * contrast.astype(np.float32)) @ x.T
    variance = (x**2 * (contrast**2 / shots.weights).astype(np.float32)) @ (x**2).T
    clarity = (np.abs(difference) / np.sqrt(variance + 1e-30))[pairs]
    best = np.argsort(-clarity)[: min(_PROPOSED, np.count_nonzero(clarity > _CLEAR))]
    return [Term((spin, spin), Pool("sites", tuple(p))) for p in np.transpose(pairs)[best].tolist()]


def _centred(variable: Variable, shots: Shots) -> Array:
    """(sites, rows) less the mean of all sites, and zero where unmeasured."""
    (values,), measured = shots.read(variable)
    measured = np.ones_like(values) if measured is None else measured
    return np.asarray(values - measured * (values.sum() / max(measured.sum(), 1)))

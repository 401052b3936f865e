"""Terms that are too many to try, so the shots propose them: wave vectors, patterns, far pairs.

Everywhere, `contrast` weighs each shot: positive inside the region and negative outside.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from phasescope.arrays import Array
from phasescope.symbolic.library import MOST_SINGLE_SITES, structure_factors
from phasescope.symbolic.pools import Pool, geometry_of
from phasescope.symbolic.table import Shots
from phasescope.symbolic.terms import Term
from phasescope.symbolic.variables import Variable

_PEAKS = 3
_PAIRS = 3
_POWER_STEPS = 12
_CLEAR = 5
"""Standard errors, which the best of all pairs does not reach by chance."""


def peaks(variables: Sequence[Variable], shots: Shots, contrast: Array) -> list[Term]:
    """Structure factors at q = 0 and wherever they differ most between the regions."""
    geometry = geometry_of(shots.data.lattice)
    # Sites off a square grid have their zone boundary beyond π.
    reach = 1 if np.array_equal(geometry.coordinates, geometry.coordinates.round()) else 1.5
    steps = 60 if geometry.chain else 12
    axis = np.arange(int(reach * steps) + 1) / steps
    grid = np.array(list(product(axis, [0] if geometry.chain else np.r_[axis, -axis[1:-1]])))
    phases = (np.pi * grid @ geometry.coordinates.T).astype(np.float32)
    waves = np.concatenate([np.cos(phases), np.sin(phases)])
    terms = []
    for uniform in structure_factors(variables, Pool("structure", (0.0, 0.0))):
        (variable,) = uniform.variables
        power = np.square(waves @ shots.read(variable)[0]).reshape(-1, len(grid), len(shots))
        # Simple fractions of π win ties with their neighbours on a broad peak.
        gain = np.abs(power.sum(axis=0) @ contrast) * (1 + 0.1 * (grid % 1 == 0).all(axis=1))
        found = [np.zeros(2)]
        for _ in range(_PEAKS):
            found.append(grid[gain.argmax()])
            images = geometry.symmetries[0] @ found[-1]
            gain[np.abs(grid[:, None] - images).max(axis=2).min(axis=1) < 0.25] = 0
        for q in dict.fromkeys(tuple(q.tolist()) for q in found):
            terms.append(Term((variable,), Pool("structure", q)))
            waves_of_star = geometry.waves(Pool("star", q))
            if not np.allclose(waves_of_star, waves_of_star[0]):
                terms.append(Term((variable,), Pool("star", q)))
    return terms


def patterns(variables: Sequence[Variable], shots: Shots, contrast: Array) -> list[Term]:
    """The overlap with a pattern of signs that has no period, such as a Mattis glass orders in.

    Half of the shots propose the signs, and the other half must bear them out.
    """
    terms = []
    for variable in filter(_is_scalar, variables):
        values = _centred(variable, shots)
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
        if abs(weights @ overlap) > _CLEAR * noise:
            terms.append(Term((variable,), Pool("pattern", tuple(signs.tolist()))))
    return terms


def far_pairs(variables: Sequence[Variable], shots: Shots, contrast: Array) -> list[Term]:
    """The single pairs, at any distance, whose correlation differs most between the regions."""
    if shots.data.sites > MOST_SINGLE_SITES:
        return []
    terms, (first, second) = [], np.triu_indices(shots.data.sites, 1)
    for variable in filter(_is_scalar, variables):
        x = _centred(variable, shots)
        difference = (x * contrast.astype(np.float32)) @ x.T
        variance = (x**2 * (contrast**2 / shots.weights).astype(np.float32)) @ (x**2).T
        clarity = (np.abs(difference) / np.sqrt(variance + 1e-30))[first, second]
        for best in np.argsort(-clarity)[:_PAIRS]:
            if clarity[best] > _CLEAR:
                pool = Pool("sites", (int(first[best]), int(second[best])))
                terms.append(Term((variable, variable), pool))
    return terms


def _is_scalar(variable: Variable) -> bool:
    return variable.kind in ("bit", "spin", "number", "pauli")


def _centred(variable: Variable, shots: Shots) -> Array:
    """(sites, rows) less the mean of all sites, and zero where unmeasured."""
    (values,), measured = shots.read(variable)
    measured = np.ones_like(values) if measured is None else measured
    return np.asarray(values - measured * (values.sum() / max(measured.sum(), 1)))

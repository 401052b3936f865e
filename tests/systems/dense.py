"""Operators as plain Kronecker products, which share nothing with the simulators."""

from functools import reduce

import numpy as np
from scipy.stats import chisquare

PAULI = {
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
    "n": np.diag([0, 1]),
}


def operator(sites, factors):
    """`factors` maps sites to letters. Sites beyond the ends are left out."""
    return reduce(np.kron, [PAULI.get(factors.get(site), np.eye(2)) for site in range(sites)])


def ground_state(hamiltonian):
    energies, states = np.linalg.eigh(hamiltonian)
    return energies[0], states[:, 0]


def assert_follows(levels, probabilities, base=2):
    """A χ² test of shots, with site 0 as the highest digit and rare outcomes pooled."""
    index = levels @ base ** np.arange(levels.shape[1])[::-1]
    seen, expected = np.bincount(index, minlength=len(probabilities)), probabilities * len(levels)
    rare = expected < 5
    seen, expected = (np.r_[x[~rare], x[rare].sum() + 1e-9] for x in (seen, expected))
    assert chisquare(seen, expected).pvalue > 1e-4

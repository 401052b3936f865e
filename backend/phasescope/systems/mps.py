"""Pauli measurements of a matrix product state, drawn exactly, site after site."""

from collections.abc import Sequence

import numpy as np

from phasescope.arrays import Array

_DISCARDED = 1e-9
_ROOT = 2**-0.5
_BRAS = np.array(
    [[[_ROOT, _ROOT], [_ROOT, -_ROOT]], [[_ROOT, -1j * _ROOT], [_ROOT, 1j * _ROOT]], np.eye(2)],
    np.complex64,
)
"""[basis, outcome] is the bra of the eigenstate of X, Y or Z for +1 and for −1."""


def from_vector(state: Array) -> list[Array]:
    """Right-canonical (left, 2, right) tensors of a real state whose highest bit is site 0."""
    tensors, rest = [], state.reshape(-1, 1)
    while len(rest) > 1:
        rest = rest.reshape(len(rest) // 2, -1)
        weights, vectors = np.linalg.eigh(rest.T @ rest)
        kept = vectors[:, np.cumsum(weights) > _DISCARDED]
        tensors.append(kept.T.reshape(kept.shape[1], 2, -1))
        rest = rest @ kept
    return tensors[::-1]


def measure(tensors: Sequence[Array], bases: Array, rng: np.random.Generator) -> Array:
    """(shots, sites) outcomes, 0 for +1 and 1 for −1, in `bases` (indices into `PAULIS`).

    The tensors are right-canonical, and their middle index is in the Z basis.
    """
    outcomes = np.empty(bases.shape, np.int8)
    left = np.ones((len(bases), 1), np.complex64)
    for site, tensor in enumerate(tensors):
        after = np.empty((len(bases), tensor.shape[2]), np.complex64)
        for basis, bras in enumerate(_BRAS):
            shots = np.flatnonzero(bases[:, site] == basis)
            branches = left[shots] @ np.einsum("os,lsr->olr", bras, tensor.astype(np.complex64))
            parts = branches.view(np.float32)
            weights = np.einsum("osr,osr->os", parts, parts)
            minus = (rng.random(len(shots)) * weights.sum(axis=0) >= weights[0]).astype(np.int8)
            chosen = minus, np.arange(len(shots))
            after[shots] = (parts[chosen] / np.sqrt(weights[chosen])[:, None]).view(np.complex64)
            outcomes[shots, site] = minus
        left = after
    return outcomes

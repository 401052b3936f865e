"""Ground states of spin Hamiltonians on all 2ᴺ basis states. Site 0 is the highest bit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.sparse import csr_array

from phasescope.arrays import Array

_KRYLOV = 300
_RESTARTS = 20


def basis_bits(sites: int) -> Array:
    """(2ᴺ, sites) int8 the bits of every basis state."""
    return (np.arange(2**sites)[:, None] >> np.arange(sites)[::-1] & 1).astype(np.int8)


def flips(sites: int, groups: Sequence[Sequence[int]], amplitudes: Array) -> Any:
    """The sparse sum of terms that each flip a group of sites, with (2ᴺ, groups) amplitudes."""
    masks = np.array([sum(1 << (sites - 1 - site) for site in group) for group in groups], np.int32)
    columns = np.arange(2**sites, dtype=np.int32)[:, None] ^ masks
    starts = np.arange(2**sites + 1, dtype=np.int32) * len(groups)
    return csr_array((amplitudes.astype(float).ravel(), columns.ravel(), starts))


def ground_state(
    off_diagonal: Any, diagonal: Array, start: Array, tolerance: float
) -> tuple[float, Array]:
    """The lowest energy and state in the symmetry sectors of `start`, by Lanczos iteration.

    One extremal state needs no reorthogonalisation, which makes this several times quicker than
    ARPACK. `tolerance` bounds the residual.
    """
    basis = np.empty((_KRYLOV + 1, len(start)))
    for _ in range(_RESTARTS):
        basis[0] = start / np.linalg.norm(start)
        alphas: list[float] = []
        betas: list[float] = []
        for step in range(_KRYLOV):
            image = off_diagonal @ basis[step] + diagonal * basis[step]
            alphas.append(image @ basis[step])
            image -= np.r_[betas[-1:], alphas[-1]] @ basis[max(step - 1, 0) : step + 1]
            norm = float(np.linalg.norm(image))
            if step % 5 == 4 or norm < 1e-6:
                energy, weights = eigh_tridiagonal(alphas, betas, select="i", select_range=(0, 0))
                if converged := norm * abs(weights[-1, 0]) < tolerance:
                    break
            betas.append(norm)
            np.divide(image, norm, out=basis[step + 1])
        start = weights[:, 0] @ basis[: len(weights)]
        if converged:
            break
    return float(energy[0]), start / np.linalg.norm(start)

"""Plain samplers for the sweeps of `phases_sweeps`. They share no code with the simulators."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np
from numba import njit
from scipy import sparse
from scipy.sparse.linalg import eigsh

from phasescope.arrays import Array
from phasescope.data import Lattice

_TRIANGLE = np.array([[1, 0], [0.5, np.sqrt(3) / 2]])
_CELLS = {
    "triangular": (_TRIANGLE, [[0, 0]]),
    "honeycomb": (_TRIANGLE * np.sqrt(3), [[0, 0], [1 / 3, 1 / 3]]),
    "kagome": (_TRIANGLE * 2, [[0, 0], [0.5, 0], [0, 0.5]]),
    "links": (np.eye(2) * np.sqrt(2), [[0.5, 0], [0, 0.5]]),
    "links3": (np.eye(3) * np.sqrt(2), np.eye(3) / 2),
}
_PAULI = {"I": np.eye(2), "X": [[0, 1], [1, 0]], "Y": [[0, -1j], [1j, 0]], "Z": [[1, 0], [0, -1]]}
_TO_Z = np.array([[[1, 1], [1, -1]], [[1, -1j], [1, 1j]], np.eye(2) * np.sqrt(2)]) / np.sqrt(2)


class Graph:
    """Sites, and their distances on a torus or an open patch."""

    def __init__(self, kind: str, *size: int, wrap: bool = True) -> None:
        if kind == "grid":
            self.lattice = Lattice.regular(size, wrap)
            places = np.indices(size).reshape(len(size), -1).T / np.array(size)
            box = np.diag(size)
        else:
            vectors, basis = _CELLS[kind]
            cells = np.indices(size).reshape(len(size), -1).T
            places = (cells[:, None] + np.array(basis)).reshape(-1, len(size)) / np.array(size)
            box = vectors * np.array(size)[:, None]
            self.lattice = Lattice(places @ box)
        self.places, self.box, self.wrap, self.sites = places, box, wrap, len(places)
        self.distances = self.distances_from(places)

    def distances_from(self, places: Array) -> Array:
        gaps = places[:, None] - self.places
        return np.asarray(np.linalg.norm((gaps - self.wrap * gaps.round()) @ self.box, axis=2))

    def at(self, distance: float) -> Array:
        """(sites, sites) 1 for the pairs that lie this far apart."""
        return np.asarray(np.abs(self.distances - distance) < 0.01, float)

    def wave(self, *q: float) -> Array:
        """exp(iq·r), with q in units of π."""
        return np.asarray(np.exp(1j * np.pi * self.lattice.positions[:, : len(q)] @ q))


@njit
def _pair_chain(state, starts, others, bonds, pair, field, shots, gap, rng):
    found = np.empty((shots, len(state)), np.int8)
    for step in range(-600, shots * gap):
        for _ in range(len(state)):
            site, new = int(rng.random() * len(state)), int(rng.random() * len(pair))
            old = state[site]
            cost = field[site, new] - field[site, old]
            for k in range(starts[site], starts[site + 1]):
                cost += bonds[k] * (pair[new, state[others[k]]] - pair[old, state[others[k]]])
            if cost <= 0 or rng.random() < np.exp(-cost):
                state[site] = new
        if step >= 0:
            found[step // gap] = state
    return found


def metropolis(
    rng: np.random.Generator,
    bonds: Array,
    pair: Array,
    field: Array | float,
    start: Array | int,
    shots: int,
    gap: int = 12,
    shuffled: bool = True,
) -> Array:
    """(shots, sites) levels a with the weight exp(−Σ bonds·pair[a, a′] − Σ field[a])."""
    links, sites = sparse.csr_array(bonds), len(bonds)
    fields = np.zeros((sites, len(pair))) + field
    state = np.zeros(sites, np.int64) + start
    arrays = links.indptr, links.indices, links.data, np.asarray(pair, float), fields
    found = _pair_chain(state, *arrays, shots, gap, rng)
    return np.asarray(rng.permutation(found) if shuffled else found)


@njit
def _product_chain(members, touching, strength, shots, rng):
    state = np.ones(len(touching), np.int8)
    found = np.empty((shots, len(state)), np.int8)
    for step in range(-400, shots * 8):
        for _ in range(len(state)):
            site, cost = int(rng.random() * len(state)), 0.0
            for term in touching[site]:
                product = 2 * strength
                for other in members[term]:
                    product *= state[other]
                cost += product
            if rng.random() < 1 / (1 + np.exp(cost)):
                state[site] *= -1
        if step >= 0:
            found[step // 8] = state
    return found


def products(rng: np.random.Generator, members: Array, strength: float, shots: int) -> Array:
    """(shots, sites) spins with the weight exp(strength Σ Π s), a product for each row of sites."""
    touching = np.array([np.nonzero(members == i)[0] for i in range(members.max() + 1)])
    found = _product_chain(members, touching, strength, shots, rng)
    # The chain is slow to find the flips that change no product, so they are drawn directly.
    free = _symmetries(members)
    flips = rng.integers(2, size=(shots, len(free))) @ free % 2
    return np.asarray(rng.permutation(found) * (1 - 2 * flips).astype(np.int8))


def _symmetries(members: Array) -> Array:
    """(flips, sites) a basis of the sets of sites that have an even number in every product."""
    free = np.eye(members.max() + 1, dtype=np.int64)
    for sites in members:
        odd = np.flatnonzero(free[:, sites].sum(axis=1) % 2)
        if len(odd):
            free[odd[1:]] ^= free[odd[0]]
            free = np.delete(free, odd[0], axis=0)
    return free


def pauli_sum(sites: int, word: str, places: Iterable[int] | None = None) -> sparse.csr_array:
    """The sum of a Pauli word over its places on an open chain."""
    places = range(sites - len(word) + 1) if places is None else places
    padded = (("I" * place + word).ljust(sites, "I") for place in places)
    return sum(
        reduce(
            lambda a, b: sparse.kron(a, b, "csr"), (sparse.csr_array(_PAULI[p]) for p in letters)
        )
        for letters in padded
    ).real


def ground_state(hamiltonian: sparse.csr_array) -> Array:
    start = np.random.default_rng(0).normal(size=hamiltonian.shape[0])
    return np.asarray(eigsh(hamiltonian, 1, which="SA", v0=start, tol=1e-7)[1][:, 0])


def bits_of(rng: np.random.Generator, state: Array, shots: int) -> Array:
    """(shots, sites) measurements of Z."""
    weights = np.abs(state) ** 2
    drawn = rng.choice(len(state), shots, p=weights / weights.sum())
    return np.asarray(drawn[:, None] >> np.arange(int(np.log2(len(state))))[::-1] & 1)


def measured_in(rng: np.random.Generator, state: Array, bases: Array) -> Array:
    """(shots, sites) outcomes in these bases, 0 for +1."""
    rest = np.tile(state.astype(np.complex64), (len(bases), 1))
    outcomes = []
    for column in bases.T:
        rest = _TO_Z[column].astype(np.complex64) @ rest.reshape(len(bases), 2, -1)
        weights = (np.abs(rest) ** 2).sum(axis=2)
        outcomes.append((rng.random(len(bases)) * weights.sum(axis=1) < weights[:, 1]).astype(int))
        rest = rest[np.arange(len(bases)), outcomes[-1]]
    return np.column_stack(outcomes)


def misread(rng: np.random.Generator, bits: Array, rates: Sequence[float]) -> Array:
    return np.asarray(bits ^ (rng.random(bits.shape) < np.array(rates)[bits]))

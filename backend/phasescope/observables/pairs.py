"""Thousands of single pairs at once, as a quadratic form: matrix products replace their table."""

from collections.abc import Sequence

import numpy as np

from phasescope.arrays import Array
from phasescope.observables.table import Shots
from phasescope.observables.terms import Term

_FEWEST = 1000


def are_many_pairs(terms: Sequence[Term]) -> bool:
    return len(terms) >= _FEWEST and all(
        t.pool.shape == "sites" and len(t.variables) == 2 and not t.variables[0].vector
        for t in terms
    )


class Pairs:
    """Term t is the product of entries `first[t]` and `second[t]` of a stack of variables."""

    def __init__(self, terms: Sequence[Term], sites: int) -> None:
        self.variables = list(dict.fromkeys(v for term in terms for v in term.variables))
        start = {variable: index * sites for index, variable in enumerate(self.variables)}
        offsets = np.array([[start[v] for v in term.variables] for term in terms])
        self.first, self.second = (offsets + np.array([t.pool.numbers for t in terms], int)).T
        self.size = len(self.variables) * sites

    def stack(self, shots: Shots) -> tuple[Array, Array]:
        """(entries, rows) values, and 1 where they were measured."""
        fields = shots.read_all(self.variables).values()
        measured = [np.ones_like(values[0]) if mask is None else mask for values, mask in fields]
        return np.concatenate([values[0] for values, _ in fields]), np.concatenate(measured)

    def form(self, weights: Array, left: Array, right: Array) -> Array:
        """(rows,) Σ weight × (left_i right_j + left_j right_i)/2."""
        matrix = np.zeros((self.size, self.size), np.float32)
        matrix[self.first, self.second] = weights / 2
        return np.asarray(np.einsum("ir,ir->r", left, (matrix + matrix.T) @ right))

    def sums(self, weights: Array, left: Array, right: Array) -> Array:
        """(terms,) the same products, summed over rows with `weights`."""
        matrix = (left * weights.astype(np.float32)) @ right.T
        return np.asarray((matrix + matrix.T)[self.first, self.second] / 2, float)

    def values(self, weights: Array, shots: Shots) -> Array:
        """(rows,) the weighted sum of the terms, as a `TermTable` defines them."""
        values, measured = self.stack(shots)
        if measured.all():
            return self.form(weights, values, values)
        parts = []
        for batch in np.split(np.arange(len(shots)), shots.starts[1:]):
            x, mask, counts = values[:, batch], measured[:, batch], shots.weights[batch]
            rates = self.sums(counts / counts.sum(), mask, mask)
            parts.append(self.form(weights / np.where(rates > 0, rates, np.nan), x, x))
        return np.concatenate(parts)

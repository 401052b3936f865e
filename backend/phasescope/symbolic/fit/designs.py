"""The standardised values of all candidate terms on a task's samples, as a linear map."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from phasescope.arrays import Array
from phasescope.observables.pairs import Pairs
from phasescope.observables.table import Shots, TermTable
from phasescope.observables.terms import Term
from phasescope.symbolic.fit.objectives import Task


class Design(Protocol):
    mean: Array
    """(terms,) what is subtracted from each."""
    gain: Array
    """(terms,) what it is then multiplied by; 0 for a term that does not vary."""

    def columns(self, terms: Array) -> Array:
        """(terms, samples) float32."""

    def forward(self, weights: Array) -> Array:
        """(samples,) the weighted sum of all terms."""

    def backward(self, residuals: Array) -> Array:
        """(terms,) the transpose of `forward`."""


class Tabulated:
    def __init__(self, table: TermTable, task: Task, centre: bool) -> None:
        values, weights = table(task.shots), task.weights.astype(np.float32)
        if task.group > 1:
            values = task.shots.means(values)
        if task.before is not None:
            values += task.blur * (values - np.roll(values, 1, axis=1)) - table(task.before)
        mean = values @ weights
        for term in np.flatnonzero(np.isnan(mean)):
            known = ~np.isnan(values[term])
            mean[term] = values[term, known] @ weights[known] / (weights[known].sum() or 1)
            values[term, ~known] = mean[term]
        self.mean = mean.astype(float) * centre
        values -= mean[:, None] * centre
        self.gain = _gain(np.einsum("tr,tr,r->t", values, values, weights), self.mean)
        values *= self.gain[:, None].astype(np.float32)
        self.values = values

    def columns(self, terms: Array) -> Array:
        return self.values[terms]

    def forward(self, weights: Array) -> Array:
        return np.asarray(weights.astype(np.float32) @ self.values, float)

    def backward(self, residuals: Array) -> Array:
        return np.asarray(self.values @ residuals.astype(np.float32), float)


class Quadratic:
    """Many pairs, with no table. x_i x_j − y_i y_j is the symmetric product of x − y and x + y."""

    def __init__(self, terms: Sequence[Term], task: Task, centre: bool) -> None:
        self.pairs = pairs = Pairs(terms, task.shots.data.sites)
        left = right = self._stack(task.shots)
        if task.before is not None:
            before = self._stack(task.before)
            left, right = left - before, right + before
        self.left, self.right = left, right
        self.mean = pairs.sums(task.weights, left, right) * centre
        both = left * right
        squares = pairs.sums(task.weights, left**2, right**2) + pairs.sums(task.weights, both, both)
        self.gain = _gain(squares / 2 - self.mean**2, 30 * self.mean)

    def columns(self, terms: Array) -> Array:
        i, j = self.pairs.first[terms], self.pairs.second[terms]
        mean, gain = (row[terms, None].astype(np.float32) for row in (self.mean, self.gain))
        products = (self.left[i] * self.right[j] + self.left[j] * self.right[i]) / 2
        return np.asarray((products - mean) * gain)

    def forward(self, weights: Array) -> Array:
        weights = weights * self.gain
        return np.asarray(self.pairs.form(weights, self.left, self.right) - weights @ self.mean)

    def backward(self, residuals: Array) -> Array:
        sums = self.pairs.sums(residuals, self.left, self.right)
        return np.asarray((sums - self.mean * residuals.sum()) * self.gain)

    def _stack(self, shots: Shots) -> Array:
        values, measured = self.pairs.stack(shots)
        return np.asarray(values / np.maximum(measured.mean(axis=1, keepdims=True), 1e-6))


def _gain(variance: Array, mean: Array) -> Array:
    """A term whose scatter is only the rounding of its mean does not vary."""
    spread = np.sqrt(np.maximum(variance, 0), dtype=float)
    return np.asarray(np.divide(1, spread, np.zeros(len(mean)), where=spread > 1e-4 * np.abs(mean)))

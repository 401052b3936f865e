"""Minimising a task's loss over the weights of standardised terms, with exact derivatives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from phasescope.arrays import Array
from phasescope.progress import Progress, Update
from phasescope.symbolic.fit.designs import Design
from phasescope.symbolic.fit.objectives import Task

NEWTON_STEPS = 40
QUASI_NEWTON_STEPS = 150


@dataclass(frozen=True, eq=False)
class Fit:
    terms: Array
    weights: Array
    """(1 + terms,) the constant first."""
    converged: bool = True
    frequencies: Mapping[int, float] = field(default_factory=dict)
    """By term, the share of resamples that select it."""

    def on(self, terms: Array) -> "Fit":
        """The same weights on another set of terms, with 0 for the new ones."""
        known = dict(zip(self.terms.tolist(), self.weights[1:], strict=True))
        return Fit(terms, np.array([self.weights[0], *(known.get(t, 0.0) for t in terms.tolist())]))


EMPTY = Fit(np.zeros(0, np.int64), np.zeros(1))


@dataclass(frozen=True, eq=False)
class Problem:
    """The cross-entropy of Eq. 9 or, for differences of f, the squares of Eq. 10."""

    design: Design
    task: Task
    constant: bool

    @cached_property
    def counts(self) -> Array:
        """(samples,) independent draws that each stands for."""
        return np.ones(len(self.task.target)) if self.task.group > 1 else self.task.shots.weights

    @cached_property
    def draws(self) -> float:
        """The number of equal samples that would be as precise."""
        return float(1 / np.sum(self.task.weights**2 / self.counts))

    @property
    def ridge(self) -> float:
        """Keeps the weights finite where the regions separate perfectly or terms repeat."""
        return 1e-4 + 0.25 / self.draws

    def columns(self, terms: Array) -> Array:
        """(1 + terms, samples)."""
        ones = np.full((1, len(self.task.target)), self.constant, np.float32)
        return np.concatenate([ones, self.design.columns(terms)])

    def loss(self, f: Array) -> tuple[float, Array, Array]:
        """The loss, and its first and second derivatives in each sample's f."""
        target, weights = self.task.target, self.task.weights
        if self.task.before is not None:
            miss = f - target / (np.sqrt(weights @ target**2) or 1)
            return float(weights @ miss**2) / 2, weights * miss, weights
        tail = np.exp(-np.minimum(np.abs(f), 40))
        lesser = tail / (1 + tail)
        total = weights @ (np.maximum(f, 0) + np.log1p(tail) - target * f)
        miss = np.where(f > 0, 1 - lesser, lesser) - target
        return float(total), weights * miss, weights * lesser * (1 - lesser)

    def quadratic(self, columns: Array, weights: Array) -> tuple[float, Array, Array]:
        """The loss with its ridge, its gradient and its Hessian."""
        value, slope, curvature = self.loss(_combined(weights, columns))
        scaled = columns * np.sqrt(curvature).astype(np.float32)
        hessian = (scaled @ scaled.T).astype(float) + self.ridge * np.eye(len(weights))
        gradient = columns @ slope.astype(np.float32) + self.ridge * weights
        return value + self.ridge * float(weights @ weights) / 2, gradient, hessian

    def scatter(self, columns: Array, weights: Array) -> Array:
        """(blocks, columns) by how much each block of samples shifts the gradient."""
        slope = self.loss(_combined(weights, columns))[1]
        return self.task.blocks.residuals(columns * slope.astype(np.float32))

    def slopes(self, fit: Fit) -> Array:
        """(all terms,) the gradient of the loss."""
        return self.design.backward(self.loss(_combined(fit.weights, self.columns(fit.terms)))[1])

    def newton(self, start: Fit, penalties: Array | None = None, steps: int | None = None) -> Fit:
        """The best weights of the same terms, under an L1 penalty for each if given."""
        columns, weights = self.columns(start.terms), start.weights
        l1 = np.zeros(len(weights)) if penalties is None else np.r_[0, penalties]
        best, move = np.inf, np.zeros(len(weights))
        for _ in range(steps or NEWTON_STEPS):
            value, gradient, hessian = self.quadratic(columns, weights)
            value += float(l1 @ np.abs(weights))
            if value > best + 1e-7:
                move = move / 2
                weights = weights - move
                continue
            best = value
            move = _lasso(hessian, hessian @ weights - gradient, l1, weights) - weights
            weights = weights + move
            if move @ hessian @ move < 1e-5 * min(value, 100 / self.draws):
                return Fit(start.terms, weights)
        return Fit(start.terms, weights, converged=False)

    def quasi_newton(self, progress: Progress) -> Fit:
        """All terms at once, by L-BFGS, with a ridge that grows with their number."""
        from scipy.optimize import minimize

        count = len(self.design.gain)
        ridge, steps = max(self.ridge, 0.05 * count / self.draws), iter(range(10**9))

        def objective(weights: Array) -> tuple[float, Array]:
            progress(Update(min(next(steps) / QUASI_NEWTON_STEPS, 1), "Fitting every term"))
            value, slope, _ = self.loss(
                self.design.forward(weights[1:]) + weights[0] * self.constant
            )
            gradient = np.r_[
                slope.sum() * self.constant, self.design.backward(slope) + ridge * weights[1:]
            ]
            return value + ridge * float(weights[1:] @ weights[1:]) / 2, gradient

        options = {"maxiter": QUASI_NEWTON_STEPS, "ftol": 1e-6}
        found = minimize(
            objective, np.zeros(1 + count), jac=True, method="L-BFGS-B", options=options
        )
        return Fit(np.arange(count), found.x, bool(found.success))

    def errors(self, fit: Fit) -> Array:
        """(terms,) standard errors from shot noise, by the sandwich formula."""
        columns, shots = self.columns(fit.terms), self.task.shots
        slope = self.loss(_combined(fit.weights, columns))[1]
        scores = columns * slope
        if self.task.group > 1 or np.any(self.counts > 1):
            scores = scores / np.sqrt(self.counts)
        elif np.min(lengths := shots.lengths) > 1:
            # Points differ by design, which is no noise.
            scores = scores - shots.spread(shots.means(scores))
            points = shots.data.point_of(shots.rows[shots.starts])
            correlation = shots.data.correlation[points].thinned(
                shots.data.shots()[points] / lengths
            )
            factors = correlation.inflation(lengths) * lengths / (lengths - 1)
            scores = scores * shots.spread(np.sqrt(factors))
        inverse = np.linalg.inv(self.quadratic(columns, fit.weights)[2])
        return np.asarray(np.linalg.norm(inverse @ scores, axis=1)[1:])


def _combined(weights: Array, columns: Array) -> Array:
    return np.asarray(weights.astype(np.float32) @ columns, float)


def _lasso(hessian: Array, linear: Array, penalties: Array, weights: Array) -> Array:
    """The minimum of ½ w·Hw − linear·w + Σ penalty |w|, by an active set from `weights`."""
    signs, free = np.sign(weights), penalties == 0
    for _ in range(10 * len(weights)):
        active = np.flatnonzero(free | (signs != 0))
        goal = np.zeros(len(weights))
        goal[active] = np.linalg.solve(
            hessian[active[:, None], active], (linear - penalties * signs)[active]
        )
        crossing = np.flatnonzero(~free & (goal * signs < 0))
        if len(crossing):
            reach = weights[crossing] / (weights - goal)[crossing]
            weights = weights + reach.min() * (goal - weights)
            weights[crossing[reach.argmin()]] = signs[crossing[reach.argmin()]] = 0
            continue
        weights, slack = goal, linear - hessian @ goal
        excess = np.abs(slack) - penalties
        excess[active] = 0
        if excess.max() <= 1e-9:
            break
        signs[excess.argmax()] = np.sign(slack[excess.argmax()])
    return weights

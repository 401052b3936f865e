"""From one term to many: the L1 path proposes terms, and each rung refits the best of them."""

import numpy as np

from phasescope.arrays import Array
from phasescope.progress import Progress, Update, within
from phasescope.symbolic.solver import EMPTY, Fit, Problem

_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 96, 128, 192)
_PATH = 0.7 ** np.arange(1, 20)
"""Penalties, as fractions of the one at which the first term enters."""
_CLEAR = 3
"""Standard errors. The best of a few hundred useless terms comes close to this."""


def climb(problem: Problem, costs: Array, most: int, progress: Progress) -> list[Fit]:
    """Fits of more and more terms, until a further one would only fit noise."""
    path = _l1_path(problem, costs, most + min(2 * most, 32), within(progress, 0, 0.6))
    proposed = np.array(list(dict.fromkeys(t for fit in path for t in fit.terms.tolist())), int)
    columns, fit, rungs = problem.columns(proposed), EMPTY, list[Fit]()
    taken = [0]
    for size in [*(size for size in _SIZES if size < most), most]:
        progress(Update(0.6 + 0.4 * size / most, "Building the ladder"))
        _, gradient, hessian = problem.quadratic(columns, fit.on(proposed).weights)
        scale, before = np.diag(hessian).copy(), len(taken)
        for column in taken:
            _sweep(gradient, hessian, column)
        while len(taken) <= size:
            # What each term would gain, given those taken. One that they span gains nothing.
            left = np.diag(hessian)
            gains = np.where(left > 1e-4 * scale, gradient**2 / np.maximum(left, 1e-30), 0)
            best = 1 + int(np.argmax(gains[1:] / costs[proposed] ** 2)) if len(proposed) else 0
            if not best or gains[best] <= (2 / problem.draws if len(taken) > 1 else 0):
                break
            taken.append(best)
            _sweep(gradient, hessian, best)
        if len(taken) == before:
            break
        fit = problem.newton(fit.on(proposed[np.array(taken[1:]) - 1]))
        rungs.append(fit)
    return rungs


def lasso(problem: Problem, most: int, progress: Progress) -> list[Fit]:
    """The terms of each step of the L1 path, refitted.

    Terms that are alike enter together, where `climb` would take an arbitrary few of them.
    """
    supports = {}
    for fit in _l1_path(problem, np.ones(len(problem.design.gain)), most, progress):
        largest = np.sort(fit.terms[np.argsort(-np.abs(fit.weights[1:]))[:most]])
        supports[len(largest)] = fit.on(largest)
    return [problem.newton(supports[size]) for size in sorted(supports) if size]


def pruned(problem: Problem, fits: list[Fit], keep_first: bool) -> list[Fit]:
    """The fits without terms whose weight is lost in its error, from the shortest to the longest.

    Such a term fits noise, or has been made redundant by one that came after it.
    """
    kept: dict[frozenset[int], Fit] = {}
    for fit in fits:
        while len(fit.terms) > 1 and frozenset(fit.terms.tolist()) not in kept:
            clarity = np.abs(fit.weights[1:]) / np.maximum(problem.errors(fit), 1e-12)
            clarity[0] = np.inf if keep_first else clarity[0]
            if clarity.min() >= _CLEAR:
                break
            fit = problem.newton(fit.on(np.delete(fit.terms, clarity.argmin())))
        kept.setdefault(frozenset(fit.terms.tolist()), fit)
    return sorted(kept.values(), key=lambda fit: len(fit.terms))


def _sweep(gradient: Array, hessian: Array, column: int) -> None:
    """Minimise a quadratic over one weight, in place."""
    pivot = hessian[column] / hessian[column, column]
    gradient -= pivot * gradient[column]
    hessian -= np.outer(pivot, hessian[column])


def _l1_path(problem: Problem, costs: Array, most: int, progress: Progress) -> list[Fit]:
    """Fits under a falling penalty, until `most` terms have had a weight."""
    fit, path, entered = EMPTY, [], set[int]()
    pulls = np.abs(problem.slopes(fit)) / costs
    for step, penalty in enumerate(pulls.max() * _PATH):
        progress(Update(max(step / len(_PATH), len(entered) / most), "Following the L1 path"))
        eager = np.argsort(-pulls)[: 2 * len(fit.terms) + 16]
        working = np.union1d(fit.terms, eager[pulls[eager] > penalty])
        fit = problem.newton(fit.on(working), penalty * costs[working], steps=2)
        fit = fit.on(working[fit.weights[1:] != 0])
        path.append(fit)
        entered.update(fit.terms.tolist())
        if len(entered) >= most or penalty < 0.2 / np.sqrt(problem.draws):
            break
        pulls = np.abs(problem.slopes(fit)) / costs
    return path

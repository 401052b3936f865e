"""From one term to many: the L1 path proposes terms, and each rung refits the best of them."""

from dataclasses import replace

import numpy as np

from phasescope.arrays import Array
from phasescope.progress import Progress, Update, within
from phasescope.symbolic.fit.costs import WEIGHT_NATS
from phasescope.symbolic.fit.solver import EMPTY, Fit, Problem

_PATH = 0.7 ** np.arange(1, 20)
"""Penalties, as fractions of the one at which the first term enters."""
_RESAMPLES = 1000
_STABLE = 0.75
"""The share of resamples that must select a term."""
_SPANNED = 1e-4
"""A term of which less is left, beside those already taken, is one of their combinations."""


def climb(problem: Problem, nats: Array, most: int, seed: int, progress: Progress) -> list[Fit]:
    """Fits of more and more terms, each of which most resamples of the data select too.

    A step adds the term that lowers the loss most for its cost: the `nats` that name it and those
    of its weight.
    """
    nats = nats + WEIGHT_NATS
    costs = np.where(_may_lead(problem), nats, np.inf)
    path = _l1_path(problem, np.sqrt(nats), most + min(2 * most, 32), within(progress, 0, 0.6))
    first = int(np.argmax(problem.slopes(EMPTY) ** 2 / costs))
    proposed = np.array([*dict.fromkeys([first, *(t for fit in path for t in fit.terms)])], int)
    columns = problem.columns(proposed)
    nats, costs = np.r_[np.inf, nats[proposed]], np.r_[np.inf, costs[proposed]]
    # Row 0 is the data itself. The other rows are resamples, as shifts of its gradient.
    mixing = np.random.default_rng(seed).normal(size=(1 + _RESAMPLES, len(problem.task.blocks)))
    mixing[0] = 0
    taken, votes = np.zeros((len(mixing), 1), int), np.zeros(len(columns))
    fit, rungs = EMPTY, dict[frozenset[int], Fit]()
    for size in range(1, min(most, len(proposed)) + 1):
        progress(Update(0.6 + 0.4 * size / most, "Building the ladder"))
        weights = fit.on(proposed).weights
        _, gradient, hessian = problem.quadratic(columns, weights)
        noise = problem.scatter(columns, weights)
        pulls = hessian @ weights - gradient + mixing @ noise
        gains = _gains(hessian, pulls, taken) / (costs if size == 1 else nats)
        if not gains[0].max() > 0 or (size > 1 and not gains.max(axis=1).all()):
            break
        best = gains.argmax(axis=1)
        taken = np.column_stack([taken, best])
        worth = _clarity(hessian, pulls, noise, taken) ** 2 / 2 > nats[best]
        votes += np.bincount(best[1:][worth[1:]], minlength=len(votes)) / _RESAMPLES
        fit = problem.newton(fit.on(proposed[taken[0, 1:] - 1]))
        frequencies = dict(zip(fit.terms.tolist(), votes[taken[0, 1:]].round(3), strict=True))
        # The first term is the best there is, however many others come close.
        kept = [t for place, t in enumerate(frequencies) if frequencies[t] > _STABLE or not place]
        if frozenset(kept) not in rungs:
            rung = fit if len(kept) == size else problem.newton(fit.on(np.array(kept)))
            rungs[frozenset(kept)] = replace(rung, frequencies=frequencies)
        if size - len(kept) > 2:
            break
    return list(rungs.values())


def _may_lead(problem: Problem) -> Array:
    """(terms,) which can come first. A formula should begin with something that the region has.

    So a term that vanishes inside cannot, if another lowers the loss at least half as much.
    """
    # At f = 0 the logistic loss has a slope of a quarter of the difference between the regions.
    middle, half = problem.design.mean * problem.design.gain, -2 * problem.slopes(EMPTY)
    present = 2 * np.abs(middle + half) >= np.abs(middle - half)
    return np.asarray(present | (2 * np.max(half**2 * present) < np.max(half**2)))


def _gains(hessian: Array, pulls: Array, taken: Array) -> Array:
    """(resamples, columns) by how much each column lowers ½ w·Hw − pull·w, beside those taken."""
    links = hessian[taken]
    through = np.linalg.solve(np.take_along_axis(links, taken[:, None], axis=2), links)
    left = np.diag(hessian) - np.einsum("rtc,rtc->rc", links, through)
    pull = pulls - np.einsum("rt,rtc->rc", np.take_along_axis(pulls, taken, axis=1), through)
    return np.where(left > _SPANNED * np.diag(hessian), pull**2 / np.maximum(left, 1e-30), 0)


def _clarity(hessian: Array, pulls: Array, noise: Array, taken: Array) -> Array:
    """(resamples,) the weight of the column that each took last, in its standard errors."""
    last = np.linalg.inv(hessian[taken[:, :, None], taken[:, None]])[:, -1]
    weights = np.einsum("rt,rt->r", last, np.take_along_axis(pulls, taken, axis=1))
    covariance = (noise.T @ noise)[taken[:, :, None], taken[:, None]]
    return np.asarray(weights / np.sqrt(np.einsum("rs,rst,rt->r", last, covariance, last) + 1e-30))


def lasso(problem: Problem, most: int, progress: Progress) -> list[Fit]:
    """The terms of each step of the L1 path, refitted.

    Terms that are alike enter together, where `climb` would take an arbitrary few of them.
    """
    supports = {}
    for fit in _l1_path(problem, np.ones(len(problem.design.gain)), most, progress):
        largest = np.sort(fit.terms[np.argsort(-np.abs(fit.weights[1:]))[:most]])
        supports[len(largest)] = fit.on(largest)
    return [problem.newton(supports[size]) for size in sorted(supports) if size]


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

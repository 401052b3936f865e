"""Searches beyond sums of terms, with PySR: over pooled terms, over raw sites, or for g(r)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from phasescope.arrays import Array
from phasescope.observables import families
from phasescope.observables.expression import compute, names_in
from phasescope.observables.observable import Observable
from phasescope.observables.pools import Pool, geometry_of
from phasescope.observables.table import TermTable
from phasescope.observables.terms import Term
from phasescope.observables.variables import Variables
from phasescope.progress import Progress, silent, within
from phasescope.symbolic.contrast import Contrast, filled
from phasescope.symbolic.fit.search import Candidate, Ladder, sparse_search, weigh
from phasescope.symbolic.pysr.folding import folded
from phasescope.symbolic.pysr.process import SQUARES, evolve, logistic
from phasescope.symbolic.settings import FitSettings
from phasescope.vae.run import Run

_POOLED_TERMS = 6
_ROWS = 50_000
_SAMPLES = 1500
"""Distinct rows. PySR's time goes into evaluating them."""


def genetic_search(
    contrast: Contrast, settings: FitSettings, run: Run | None, progress: Progress
) -> Ladder:
    if settings.genetic == "distance":
        return _closed_form(contrast, settings, run, progress)
    data = contrast.data
    variables = Variables.of(data, settings.coding)
    linear = settings.model_copy(update={"l1": True, "max_terms": _POOLED_TERMS})
    if settings.genetic == "sites":
        terms = families.single_sites(variables, sorted(set(settings.sites)) or range(data.sites))
    else:
        ladder = sparse_search(contrast, linear, None, within(progress, 0, 0.02), 1)
        # Terms that say nothing in a sum may do so in a product.
        terms = [
            *ladder.candidates[-1].model.terms,
            *families.candidates(variables, ["distance"], 1),
        ]
    by_name = {term.name: term for term in terms}
    samples = _samples(list(by_name.values()), contrast)
    loss, progress = logistic(*samples[1:]), within(progress, 0.02, 1)
    candidates, products = [], dict[Term, float]()
    for size, tree in evolve(list(by_name), *samples, loss, settings, progress):
        model = Observable.of(tree, by_name)
        summed = folded(model, variables, symmetric=False) if model.tree is None else []
        if model.tree is None:
            products = dict(zip(model.terms, model.weights, strict=True)) | products
        if 0 < len(summed) <= (size + 1) // 2:
            # A short sum is refitted, which gives its weights errors.
            refitted = weigh(summed, contrast, settings, None)
            candidates.append(replace(refitted, size=min(size, _nodes(summed))))
        elif model.terms:
            used = tuple(by_name[name] for name in dict.fromkeys(names_in(tree)))
            candidates.append(Candidate(Observable(used, tree=tree), size))
    if settings.genetic == "sites" and settings.symmetric and products:
        # An expression seldom holds every copy of a product, or every product that was found.
        pooled = folded(
            Observable(tuple(products), tuple(products.values())), variables, symmetric=True
        )
        sums = sparse_search(contrast, linear, None, silent, 1, pooled).candidates
        candidates += [replace(own, size=_nodes(own.model.terms)) for own in sums]
    return Ladder(_distinct(candidates), searched=len(terms), scope=settings.scope)


def _nodes(terms: Sequence[Term]) -> int:
    """Of a weighted sum with a constant."""
    return 1 + sum(2 + 2 * (len(term.variables) if term.plain else 1) for term in terms)


def _samples(terms: Sequence[Term], contrast: Contrast) -> tuple[Array, Array, Array]:
    """(terms, samples) distinct values, the share of each that lies inside, and its weight."""
    table = TermTable(terms, contrast.data.lattice)
    for rows in (min(_ROWS, 10**8 // table.cost), _SAMPLES):
        shots = contrast.shots("fit", rows)
        values = np.array([filled(column) for column in table(shots)])
        columns, sample = np.unique(values, axis=1, return_inverse=True)
        if columns.shape[1] <= _SAMPLES:
            break
    signed = contrast.balanced(shots)
    weights = np.bincount(sample.ravel(), np.abs(signed))
    return (
        columns,
        np.minimum(np.bincount(sample.ravel(), np.maximum(signed, 0)) / weights, 1),
        weights,
    )


def _closed_form(
    contrast: Contrast, settings: FitSettings, run: Run | None, progress: Progress
) -> Ladder:
    """Every pair gets a weight, and PySR fits g(r) to the mean weight at each distance (III.2)."""
    geometry = geometry_of(contrast.data.lattice)
    every = settings.model_copy(update={"terms": ("pairs",), "l1": False})
    free = sparse_search(contrast, every, run, within(progress, 0, 0.05), 1)
    model = free.candidates[0].model
    if not model.terms:
        return free
    # Of shadows, say, only the product that matters most: XX or ZZ.
    factors = model.terms[0].variables
    weights = defaultdict(list)
    for term, weight in zip(model.terms, model.weights, strict=True):
        if term.variables == factors:
            weights[geometry.lengths(geometry.tuples(term.pool))[0].round(2)].append(weight)
    r, means = np.array(list(weights)), np.array([np.mean(own) for own in weights.values()])
    counts = np.array([len(own) for own in weights.values()], float)
    dividing = settings.model_copy(update={"operators": (*settings.operators, "/")})
    scaled = means / np.abs(means).max()
    candidates = []
    for size, tree in evolve(
        ["r"], r[None], scaled, counts, SQUARES, dividing, within(progress, 0.05, 1)
    ):
        if np.isfinite(compute(tree, {"r": r})).all():
            term = Term(factors, Pool("pairs"), tree)
            candidates.append(replace(weigh([term], contrast, settings, run), size=size))
    return replace(free, candidates=_distinct(candidates), scope=settings.scope)


def _distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Without longer expressions that came to the same sum."""
    distinct: dict[object, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: candidate.size):
        if candidate.model.terms:
            distinct.setdefault(candidate.model.tree or frozenset(candidate.model.terms), candidate)
    return list(distinct.values()) or [Candidate(Observable(), 0)]

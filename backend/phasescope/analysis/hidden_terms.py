"""Constraints and orders that no correlator of single sites shows.

They join the first look, `change` and the formula search. This is a quick screening of a few
training shots; `find_phases` decides what is a phase.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from phasescope.analysis.constraints import find_constraints
from phasescope.analysis.long_range import reach
from phasescope.analysis.order_search import frozen_pattern, peaks
from phasescope.analysis.sample import Sample
from phasescope.arrays import CACHE_CELLS, Array
from phasescope.data import Dataset, sweep
from phasescope.observables import field_library
from phasescope.observables.observable import Observable
from phasescope.observables.terms import Term

_POINTS = 32
_MOST_ORDERS = 3
_ORDERED, _STRONG = 0.08, 0.2
"""Far correlations as shares of a site's variance: of a point with an order, and of a new one."""


@dataclass(frozen=True)
class HiddenTerms:
    constraints: tuple[Observable, ...]
    orders: tuple[Term, ...]


_FOUND: WeakKeyDictionary[Dataset, HiddenTerms] = WeakKeyDictionary()


def hidden_terms(data: Dataset) -> HiddenTerms:
    if data not in _FOUND:
        usable = np.flatnonzero(data.shots("train") > 1)
        _FOUND[data] = _search(data, usable) if len(usable) else HiddenTerms((), ())
    return _FOUND[data]


def _search(data: Dataset, usable: Array) -> HiddenTerms:
    points = usable[sweep.spread_out(data.theta[usable], _POINTS)]
    trained = data.thinned(2048, "train", points)
    sample = Sample(trained, min(trained.share(CACHE_CELLS, least=8), 256))
    sites = field_library.site_fields(trained)
    plain = sites + [peak for field in sites for peak in peaks(sample, field)]
    free = np.all([_strength(sample, term) < _ORDERED for term in plain], axis=0)
    terms, modulated = field_library.composite_orders(trained)
    terms += [peak for field in modulated for peak in peaks(sample, field)]
    terms += field_library.string_fields(trained)
    strengths = {term: (_strength(sample, term) * free).max() for term in terms}
    for field in sites:
        if field.field and field.field.kind == "site" and (found := frozen_pattern(sample, field)):
            strengths[found] = _strength(sample, found).max()
    ranked = sorted(strengths, key=lambda term: -strengths[term])[:_MOST_ORDERS]
    orders = tuple(term for term in ranked if strengths[term] > _STRONG)
    return HiddenTerms(tuple(find_constraints(trained, np.flatnonzero(free))), orders)


def _strength(sample: Sample, term: Term) -> Array:
    """(points,) the far correlation beyond noise, and beyond what independent sites have of it."""
    assert term.field is not None
    found = reach(sample, term)
    uniform = not any(term.pool.numbers) and term.field.kind not in ("gauged", "string", "parity")
    products = found.connected if uniform else found.raw
    far = sample.means(products).min(axis=0)
    if far.max() > _ORDERED * sample.means(found.intensity).max():
        far *= found.score(products[2]) > 4
    if term.field.kind == "parity":
        far -= 2 * np.abs(sample.means(reach(sample.shuffled, term).raw[2]))
    return np.asarray(far / (sample.means(found.intensity).max() + 1e-30))

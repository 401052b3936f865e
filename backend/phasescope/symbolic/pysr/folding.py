"""Recognising pooled terms in a sum of products of single sites, as PySR writes one."""

import numpy as np

from phasescope.data import Dataset
from phasescope.data.variable import Variable
from phasescope.observables import families
from phasescope.observables.observable import Observable
from phasescope.observables.pools import geometry_of
from phasescope.observables.terms import Term
from phasescope.observables.variables import Variables

Product = frozenset[tuple[float, Variable]]


def folded(model: Observable, variables: Variables, symmetric: bool) -> list[Term]:
    """The sum's terms, with products that fill a pool, all with one sign, replaced by that pool.

    With `symmetric`, every product first brings its images under the lattice's symmetries.
    """
    data, others = variables.data, []
    geometry = geometry_of(data.lattice)
    found: dict[Product, tuple[Term, bool]] = {}
    for term, weight in zip(model.terms, model.weights, strict=True):
        sites = np.array(term.pool.numbers, int)
        if not term.plain or len(set(sites)) < len(sites):
            others.append(term)
            continue
        if symmetric:
            term = Term(term.variables, geometry.copies(sites))
        for product in _products(term, data):
            found.setdefault(product, (term, weight > 0))
    pools = []
    for term in families.candidates(variables):
        products = _products(term, data)
        whole = len(products) > 1 and term.pool.shape != "wave" and products <= found.keys()
        if whole and len({found[product][1] for product in products}) == 1:
            pools.append(term)
            found = {product: rest for product, rest in found.items() if product not in products}
    return list(dict.fromkeys([*pools, *(term for term, _ in found.values()), *others]))


def _products(term: Term, data: Dataset) -> set[Product]:
    tuples = term.products(geometry_of(data.lattice))[0].tolist()
    return {frozenset(zip(sites, term.variables, strict=True)) for sites in tuples}

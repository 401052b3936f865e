"""From what a search found to an observable, its text and its map.

Every map of a phase diagram is made here, by the code that measures a typed formula.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasescope.analysis.sample import Sample
from phasescope.data import Dataset, Layer
from phasescope.data.variable import Variable
from phasescope.observables.embedding import embedding_of
from phasescope.observables.field_library import variables_of
from phasescope.observables.fields import role
from phasescope.observables.measuring import Quantity, measure_all
from phasescope.observables.observable import Observable
from phasescope.observables.pools import Pool, geometry_of
from phasescope.observables.terms import Term


@dataclass(frozen=True, eq=False)
class Measured:
    observable: Observable
    layer: Layer

    @property
    def text(self) -> str:
        return self.observable.written("text")

    @property
    def latex(self) -> str:
        return self.observable.written("latex")


def measured(data: Dataset, observable: Observable) -> Measured:
    (layer,) = measure_all(data, [Quantity("", "", "", observable)])
    return Measured(observable, layer)


def sum_of(terms: Sequence[Term]) -> Observable:
    return Observable(tuple(terms), (1.0,) * len(terms))


def order_parameter(data: Dataset, terms: Sequence[Term]) -> Measured:
    """The sum of some structure factors, each in its most familiar form."""
    usual = {v.channel: v for v in variables_of(data) if role(v) in ("bit", "spin")}
    written = []
    for term in terms:
        assert term.field is not None
        variable = term.variables[0]
        if term.field.kind == "site" and any(term.pool.numbers):
            variable = usual.get(variable.channel, variable)
            term = replace(term, variables=(variable,), field=replace(term.field, numbers=()))
        written.append(_without_field(data, term) or term)
    return measured(data, sum_of(sorted(written, key=lambda term: term.pool.numbers, reverse=True)))


def local_means(data: Dataset, sample: Sample) -> Iterator[tuple[Measured, float]]:
    """Densities, then correlators of neighbours, each with the scatter of one of its products."""
    variables = variables_of(data)
    for variable in variables:
        if not variable.vector and not _numbered_level(data, variable):
            scale = float(sample.variable(variable)[0].std())
            yield measured(data, sum_of([Term((variable,), Pool("site"))])), scale
    for variable in variables:
        if data.sites > 1 and role(variable) in ("bit", "spin", "pauli", "levels", "angle"):
            yield measured(data, sum_of([Term((variable,) * 2, Pool("shell", (0,)))])), 1.0


def word(term: Term) -> str:
    """Such as `Z·X·Z`."""
    return "·".join(variable.symbol for variable in term.variables)


def _numbered_level(data: Dataset, variable: Variable) -> bool:
    """Whether it is the mere number of a level, where the share of each level is measured too."""
    levels = len(data.channels[variable.channel].coding)
    return role(variable) == "number" and 0 < levels <= 16


def _without_field(data: Dataset, term: Term) -> Term | None:
    """The plain S(q) of a variable, if the lattice makes that nearly the same."""
    assert term.field is not None
    (variable, *_), q = term.variables, term.pool.numbers
    several_levels = len(data.channels[variable.channel].coding) > 2
    if term.field.kind != "site" or term.field.numbers or several_levels:
        return None
    if np.abs(np.multiply(q, 120) - np.round(np.multiply(q, 120))).max() > 1e-6:
        return None
    geometry = geometry_of(data.lattice)
    padding = () if geometry.chain else (0.0,) * (data.lattice.dimensions - len(q))
    plain = Term((variable,), Pool("structure", q + padding))
    (wave,) = geometry.waves(plain.pool)
    overlap = abs(wave.conj() @ term.field.wave(q, embedding_of(data.lattice))) / data.sites
    return plain if overlap > (0.99 if data.sites > 16 else 0.9) else None

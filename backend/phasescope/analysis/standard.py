"""The observables that a physicist would look at first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from phasescope.analysis.constraints import constraint_name
from phasescope.analysis.hidden_terms import hidden_terms
from phasescope.arrays import CACHE_CELLS
from phasescope.data import Dataset
from phasescope.data.variable import Variable
from phasescope.observables.embedding import embedding_of
from phasescope.observables.expression import Node, named, number, times
from phasescope.observables.measuring import Quantity
from phasescope.observables.observable import Observable
from phasescope.observables.pools import Pool, geometry_of
from phasescope.observables.structure import strongest_peaks
from phasescope.observables.table import Shots, TermTable
from phasescope.observables.terms import Term
from phasescope.observables.variables import Variables

_SHELLS = {"nn": "Nearest", "nnn": "Next-nearest"}
_PEAKS = 4
_STRINGS = 2


def standard_quantities(data: Dataset) -> list[Quantity]:
    """Densities, |magnetisation|, neighbours' correlators and peaks of S(q), or Pauli strings.

    Then the constraints and the orders of bonds, strings and patterns that the shots have.
    """
    found: list[Quantity] = []
    own, spins = (Variables.of(data, coding).by_channel for coding in ("own", "spins"))
    for channel, as_given, as_spins in zip(data.channels, own, spins, strict=True):
        if as_spins[0].operator:
            quantities = list(_strings(data, as_spins))
        else:
            as_spins = as_spins if channel.measurement.bounded else as_given
            quantities = [*_densities(data, as_given), *_orders(data, as_spins)]
        if len(data.channels) > 1:
            quantities = [
                replace(q, key=f"{q.key}_{channel.name}", title=f"{q.title} of {channel.name}")
                for q in quantities
            ]
        found += quantities
    return found + list(_hidden(data, {quantity.key for quantity in found}))


def _hidden(data: Dataset, taken: set[str]) -> Iterator[Quantity]:
    """Constraints, but for Pauli strings whose keys are `taken`, and orders of other fields."""
    hidden = hidden_terms(data)
    for index, constraint in enumerate(hidden.constraints, 1):
        name = constraint_name(constraint.terms[0], embedding_of(data.lattice))
        if name.replace("·", "") not in taken:
            quantity = _quantity(data, f"product{index}", f"Mean {name}", constraint.terms[0])
            yield replace(quantity, observable=constraint)
    for index, term in enumerate(hidden.orders, 1):
        gauged = term.field is not None and term.field.kind == "gauged"
        yield _quantity(data, f"hidden{index}", "Frozen pattern" if gauged else term.name, term)


def _quantity(data: Dataset, key: str, title: str, term: Term) -> Quantity:
    observable = Observable((term,), (1.0,))
    about = f"{term.name}. {term.about(geometry_of(data.lattice))} {observable.coding(data)}"
    return Quantity(key, title, about, observable, "magnitude" if term.structure else "signed")


def _densities(data: Dataset, variables: Sequence[Variable]) -> Iterator[Quantity]:
    channel = data.channels[variables[0].channel]
    densities = channel.measurement.densities(variables)
    for (ending, variable), name in zip(densities.items(), channel.measurement.names, strict=False):
        # A real value that was shifted or rescaled is given back in its own units.
        unit, shift = (1.0, 0.0) if channel.discrete else (variable.unit, variable.shift)
        yield Quantity(
            f"density{ending}",
            f"Share of {name}" if ending else "Density",
            f"The mean of {name} over the measured sites.",
            Observable((Term((variable,), Pool("site")),), (unit,), shift),
            "signed" if variable.square == "one" else "magnitude",
        )


def _orders(data: Dataset, variables: Sequence[Variable]) -> Iterator[Quantity]:
    spin, measurement = variables[0], data.channels[variables[0].channel].measurement
    if measurement.bounded:
        # Each feature is a component of the spin.
        means = [Term((v,), Pool("site")) for v in variables if sum(map(abs, v.weights)) == 1]
        means = means[: len(measurement.names)]
        share = measurement.disorder()
        parts = [Node("+", (named(mean.name), number(-share))) for mean in means]
        squares = Node("+", tuple(Node("^", (part, number(2))) for part in parts))
        length = Observable(tuple(means), tree=Node("sqrt", (times(1 / (1 - share), squares),)))
        about = "The length of each shot's mean spin: 1 when all sites agree, in any direction."
        yield Quantity("magnetisation", "|Magnetisation|", about, length, "magnitude")
    for shell, (key, word) in enumerate(_shells(data)):
        term = Term((spin, spin), Pool("shell", (shell,)))
        yield _quantity(data, key, f"{word}-neighbour correlator", term)
    for index, peak in enumerate(islice(strongest_peaks(data, spin), _PEAKS), 1):
        q = peak.wave("text").split(",")[: 1 if geometry_of(data.lattice).chain else None]
        at = q[0] if len(q) == 1 else f"({', '.join(q)})"
        yield _quantity(data, f"peak{index}", f"S(q) at {at}", peak)


def _strings(data: Dataset, paulis: Sequence[Variable]) -> Iterator[Quantity]:
    """Each Pauli on a site and on neighbours, and the strongest strings of three in a line."""
    terms = {pauli.symbol: Term((pauli,), Pool("site")) for pauli in paulis}
    for shell, _ in enumerate(_shells(data)):
        pool = Pool("shell", (shell,))
        terms |= {("I" * shell).join(p.symbol * 2): Term((p, p), pool) for p in paulis}
    if len(geometry_of(data.lattice).tuples(line := Pool("path", (180,)))):
        measurement = data.channels[paulis[0].channel].measurement
        triples = [Term(factors, line) for factors in measurement.products(paulis, 3)]
        sample = data.thinned(data.share(CACHE_CELLS // 4, 8))
        shots = Shots.of(sample, np.arange(sample.rows))
        strength = np.nansum(shots.means(TermTable(triples, data.lattice)(shots)) ** 2, axis=1)
        for best in np.argsort(-strength)[:_STRINGS]:
            if strength[best]:
                terms["".join(v.symbol for v in triples[best].variables)] = triples[best]
    for key, term in terms.items():
        yield _quantity(data, key, f"⟨{key.replace('I', '·')}⟩", term)


def _shells(data: Dataset) -> list[tuple[str, str]]:
    return list(_SHELLS.items())[: len(geometry_of(data.lattice).shells)]

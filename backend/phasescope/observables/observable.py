"""A function f of one shot: a weighted sum of terms, or any expression of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from phasescope.arrays import WORK_CELLS, Array, whole_runs
from phasescope.data import Dataset, Lattice
from phasescope.errors import PhasescopeError
from phasescope.observables import expression
from phasescope.observables.expression import Node, Style, named, names_in, number, times
from phasescope.observables.pairs import Pairs, are_many_pairs
from phasescope.observables.pools import Pool
from phasescope.observables.table import Shots, TermTable
from phasescope.observables.terms import Term

_MOST_WRITTEN = 256


@dataclass(frozen=True)
class Observable:
    terms: tuple[Term, ...] = ()
    weights: tuple[float, ...] = ()
    constant: float = 0.0
    tree: Node | None = None
    """An expression of the terms' names and of θ, in place of the weights and the constant."""

    @classmethod
    def of(cls, tree: Node, terms: Mapping[str, Term]) -> "Observable":
        """The expression, multiplied out if that makes it a sum of terms."""
        sums: dict[tuple[tuple[Node, ...], Term | None], float] = {}
        polynomial = expression.expand(tree)
        for leaves, weight in (polynomial or {}).items():
            factors = [terms[leaf.name] for leaf in leaves if leaf.op == "name"]
            if len(factors) > 1 and not _can_join(factors):
                polynomial = None
                break
            parameters = tuple(leaf for leaf in leaves if leaf.op == "parameter")
            key = parameters, factors[0] if len(factors) == 1 else _joined(factors)
            sums[key] = sums.get(key, 0.0) + weight
        if polynomial is None:
            return cls(tuple(terms[name] for name in dict.fromkeys(names_in(tree))), tree=tree)
        kept = {term: w for (_, term), w in sums.items() if term is not None and w}
        if not any(parameters for parameters, _ in sums):
            return cls(tuple(kept), tuple(kept.values()), sums.get(((), None), 0.0))
        parts = [
            times(w, reduce(_times, (*parameters, named(term.name) if term else number(1))))
            for (parameters, term), w in sums.items()
            if w
        ]
        return cls(tuple(kept), tree=Node("+", tuple(parts)))

    @cached_property
    def parameters(self) -> list[str]:
        return [] if self.tree is None else list(dict.fromkeys(names_in(self.tree, "parameter")))

    @cached_property
    def linear(self) -> bool:
        """Whether its mean over shots is the same function of its terms' means."""
        products = {} if self.tree is None else expression.expand(self.tree)
        return products is not None and all(
            sum(leaf.op == "name" for leaf in leaves) < 2 for leaves in products
        )

    @property
    def node(self) -> Node:
        if self.tree is not None:
            return self.tree
        parts = [times(w, named(t.name)) for t, w in zip(self.terms, self.weights, strict=True)]
        if self.constant or not parts:
            parts.append(number(self.constant))
        return Node("+", tuple(parts))

    def on_channels(self, places: Sequence[int]) -> "Observable":
        """For data in which each of its channels has the index that `places` gives."""
        terms = (
            replace(t, variables=tuple(replace(v, channel=places[v.channel]) for v in t.variables))
            for t in self.terms
        )
        return replace(self, terms=tuple(terms))

    def written(self, style: Style) -> str:
        """Of a sum of hundreds of terms, only the start."""
        if self.tree is None and len(self.terms) > _MOST_WRITTEN:
            start = Observable(self.terms[:8], self.weights[:8]).written(style)
            more = f"({len(self.terms) - 8:,} more terms)"
            return start + (f" + … {more}" if style == "text" else rf" + \dots\ \text{{{more}}}")
        names = {term.name: term.latex for term in self.terms} if style == "latex" else None
        return expression.written(self.node, style, names)

    def coding(self, data: Dataset) -> str:
        """What each of its symbols stands for."""
        variables = dict.fromkeys(variable for term in self.terms for variable in term.variables)
        meanings = dict.fromkeys(data.channels[v.channel].measurement.meaning(v) for v in variables)
        if any("⟨" in term.name for term in self.terms):
            meanings["⟨ ⟩ is a mean over sites within one shot"] = None
        return "; ".join(meanings) + "." if meanings else ""

    def combine(self, columns: Array, shots: Shots) -> Array:
        """(rows,) f from the (terms, rows) values of its terms; NaN where it is undefined."""
        if self.tree is None:
            return np.asarray(np.array(self.weights) @ columns + self.constant)
        by_name = dict(zip((t.name for t in self.terms), columns.astype(float), strict=True))
        data, theta = shots.data, {}
        for name in self.parameters:
            if name not in data.names:
                raise PhasescopeError(
                    f"The formula needs a parameter {name}, which this data lacks."
                )
            theta[name] = data.theta[data.point_of(shots.rows), data.names.index(name)]
        values = expression.compute(self.tree, by_name, theta)
        return np.where(np.abs(values) < 1e100, values, np.nan)


class Evaluator:
    """Observables, prepared for a lattice so that a term that several share is taken once."""

    def __init__(
        self, observables: Sequence[Observable], lattice: Lattice, fewest: int = 0
    ) -> None:
        self.observables = observables
        terms = list(dict.fromkeys(term for own in observables for term in own.terms))
        place = {term: index for index, term in enumerate(terms)}
        self.columns = [np.array([place[term] for term in own.terms], int) for own in observables]
        self.table: Pairs | TermTable
        if len(observables) == 1 and observables[0].tree is None and are_many_pairs(terms):
            self.table = Pairs(terms, lattice.sites)
            self.step = 2 * WORK_CELLS // self.table.size
        else:
            self.table = TermTable(terms, lattice, fewest)
            self.step = 2 * WORK_CELLS // (len(terms) + 8)

    def __call__(self, shots: Shots, centred: bool = False) -> Array:
        """(observables, rows). Linear ones can be `centred`; see `TermTable`."""
        values = np.empty((len(self.observables), len(shots)))
        for piece in whole_runs(shots.lengths, self.step):
            some = shots[piece]
            if isinstance(self.table, Pairs):
                (own,) = self.observables
                values[0, piece] = self.table.values(np.array(own.weights), some) + own.constant
                continue
            forms = list(self.table.forms(some)) if centred else [self.table(some)]
            for row, own, columns in zip(values, self.observables, self.columns, strict=True):
                row[piece] = own.combine(forms[centred and own.linear][columns], some)
        return values


def values_of(observables: Sequence[Observable], shots: Shots) -> Array:
    """(observables, rows) the value of each on each shot."""
    return Evaluator(observables, shots.data.lattice)(shots)


def rounded(value: float, digits: int = 3) -> float:
    """To the digits that a formula shows, so that its text is all that there is to it."""
    return float(f"{value:.{digits}g}")


def _times(left: Node, right: Node) -> Node:
    return left if right == number(1) else Node("*", (left, right))


def _can_join(terms: Sequence[Term]) -> bool:
    if not all(term.plain for term in terms):
        return False
    factors = {f for t in terms for f in zip(t.pool.numbers, t.variables, strict=True)}
    distinct = len({(site, variable.channel) for site, variable in factors}) == len(factors)
    if not distinct and any(variable.operator for _, variable in factors):
        raise PhasescopeError("A product cannot have two different Paulis on one site.")
    return distinct


def _joined(terms: Sequence[Term]) -> Term | None:
    """The product of single sites as one term, or None if it is 1: s² = 1 and n² = n."""
    powers = Counter(f for t in terms for f in zip(t.pool.numbers, t.variables, strict=True))
    factors = [
        (site, variable)
        for (site, variable), power in sorted(powers.items(), key=lambda item: item[0][0])
        for _ in range({"one": power % 2, "itself": 1, "other": power}[variable.square])
    ]
    if not factors:
        return None
    sites, variables = zip(*factors, strict=True)
    return Term(variables, Pool("sites", sites))

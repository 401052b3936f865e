"""A function f of one shot: a weighted sum of terms, or any expression of them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset, Layer
from phasescope.progress import Progress, Update, silent
from phasescope.stats.means import point_means
from phasescope.symbolic import expression
from phasescope.symbolic.expression import Node, Style, named, number, times
from phasescope.symbolic.pairs import Pairs, are_many_pairs
from phasescope.symbolic.pools import Pool
from phasescope.symbolic.table import Shots, Table
from phasescope.symbolic.terms import Term

_TABLE_CELLS = 2**23
_PIECE_PRODUCTS = 2**28
_MOST_WRITTEN = 256
_MOST_FACTORS = 4


@dataclass(frozen=True)
class Model:
    terms: tuple[Term, ...] = ()
    weights: tuple[float, ...] = ()
    constant: float = 0.0
    tree: Node | None = None
    """An expression of the terms' names, in place of the weights and the constant."""

    @classmethod
    def of(cls, tree: Node, terms: Mapping[str, Term]) -> "Model":
        """The expression, multiplied out if that makes it a sum of terms."""
        sums: dict[Term | None, float] = {}
        polynomial = expression.expand(tree)
        for names, weight in (polynomial or {}).items():
            factors = [terms[name] for name in names]
            if len(factors) > 1 and not _can_join(factors):
                polynomial = None
                break
            term = factors[0] if len(factors) == 1 else _joined(factors)
            sums[term] = sums.get(term, 0.0) + weight
        if polynomial is None:
            return cls(tuple(terms[n] for n in dict.fromkeys(expression.names_in(tree))), tree=tree)
        kept = {term: w for term, w in sums.items() if term is not None and w}
        return cls(tuple(kept), tuple(kept.values()), sums.get(None, 0.0))

    @property
    def node(self) -> Node:
        if self.tree is not None:
            return self.tree
        parts = [times(w, named(t.name)) for t, w in zip(self.terms, self.weights, strict=True)]
        return Node("+", (*parts, *[number(self.constant)] * bool(self.constant or not parts)))

    def on_channels(self, places: Sequence[int]) -> "Model":
        """For data in which each of its channels has the index that `places` gives."""
        terms = (
            replace(t, variables=tuple(replace(v, channel=places[v.channel]) for v in t.variables))
            for t in self.terms
        )
        return replace(self, terms=tuple(terms))

    def written(self, style: Style) -> str:
        """`f = …`; of a sum of hundreds of terms, only the start."""
        if self.tree is None and len(self.terms) > _MOST_WRITTEN:
            start = Model(self.terms[:8], self.weights[:8]).written(style)
            more = f"({len(self.terms) - 8:,} more terms)"
            return start + (f" + … {more}" if style == "text" else rf" + \dots\ \text{{{more}}}")
        names = {term.name: term.latex for term in self.terms} if style == "latex" else None
        return f"f = {expression.written(self.node, style, names)}"

    def combine(self, columns: Array) -> Array:
        """(rows,) f from the (terms, rows) values of its terms; NaN where it is undefined."""
        if self.tree is None:
            return np.asarray(np.array(self.weights) @ columns + self.constant)
        by_name = {
            t.name: column.astype(float) for t, column in zip(self.terms, columns, strict=True)
        }
        values = expression.compute(self.tree, by_name)
        return np.where(np.abs(values) < 1e100, values, np.nan)

    def layer(self, data: Dataset, progress: Progress = silent) -> Layer:
        """The mean of f over the shots of each point."""
        rows = np.arange(data.rows)
        shots = Shots(data, rows, data.weights(), data.point_of(rows))
        values = values_of([self], shots, self.tree is None, progress)[0]
        found = point_means(data, lambda rows: values[rows, None])
        # A mean over only those shots where f happens to be defined would mislead.
        blank = np.where(found.count[:, 0] < data.shots(), np.nan, 0)
        about = (
            "The mean of the formula over each point's shots. It is blank where a term was never "
            "measured or f is undefined."
        )
        mean, error = found.mean[:, 0] + blank, found.error[:, 0] + blank
        return Layer("f", "Order parameter f", about, mean, error, "signed")


def values_of(
    models: Sequence[Model], shots: Shots, centred: bool = False, progress: Progress = silent
) -> Array:
    """(models, rows) f of each shot, in bounded memory."""
    terms = list(dict.fromkeys(term for model in models for term in model.terms))
    place = {term: index for index, term in enumerate(terms)}
    columns = [np.array([place[term] for term in model.terms], int) for model in models]
    values = np.empty((len(models), len(shots)))
    if len(models) == 1 and models[0].tree is None and are_many_pairs(models[0].terms):
        (model,), pairs = models, Pairs(terms, shots.data.sites)
        for piece in _pieces(shots, _TABLE_CELLS // pairs.size, progress):
            values[0, piece] = pairs.values(np.array(model.weights), shots[piece]) + model.constant
        return values
    table = Table(terms, shots.data.lattice)
    step = min(_TABLE_CELLS // (len(terms) + 8), _PIECE_PRODUCTS // table.cost)
    for piece in _pieces(shots, step, progress):
        found = table(shots[piece], centred)
        values[:, piece] = [m.combine(found[own]) for m, own in zip(models, columns, strict=True)]
    return values


def rounded(value: float, digits: int = 3) -> float:
    """To the digits that a formula shows, so that its text is all that there is to it."""
    return float(f"{value:.{digits}g}")


def _pieces(shots: Shots, step: int, progress: Progress) -> Iterator[slice]:
    """About `step` rows at a time. Only a batch that is longer than that is divided."""
    starts = shots.grouped(max(step, 1)).starts
    cuts = starts[np.flatnonzero(np.diff(starts // max(step, 1), prepend=-1))]
    for start, stop in pairwise([*cuts, len(shots)]):
        progress(Update(start / len(shots), "Computing f"))
        yield slice(start, stop)


def _can_join(terms: Sequence[Term]) -> bool:
    factors = {f for t in terms for f in zip(t.pool.numbers, t.variables, strict=False)}
    distinct = len({(site, variable.channel) for site, variable in factors}) == len(factors)
    return (
        distinct
        and sum(len(t.variables) for t in terms) <= _MOST_FACTORS
        and all(t.plain for t in terms)
    )


def _joined(terms: Sequence[Term]) -> Term | None:
    """The product of single sites as one term, or None if it is 1: s² = 1 and n² = n."""
    powers = Counter(f for t in terms for f in zip(t.pool.numbers, t.variables, strict=True))
    factors = [
        (site, variable)
        for (site, variable), power in sorted(powers.items(), key=lambda item: item[0][0])
        for _ in range({"number": power, "bit": 1}.get(variable.kind, power % 2))
    ]
    if not factors:
        return None
    sites, variables = zip(*factors, strict=True)
    return Term(variables, Pool("sites", sites))

"""The values of terms on shots.

A term is the sum of its measured products, divided by their mean number in a shot of that point.
With nothing missing this is the plain mean over the pool. With missing sites or random bases, its
mean over a point's shots is the mean over all the products that were measured.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import imul

import numpy as np
from scipy.sparse import csr_array

from phasescope.arrays import Array, distinct_rows, slices
from phasescope.data import Dataset, Lattice
from phasescope.data.variable import Values, Variable
from phasescope.errors import PhasescopeError
from phasescope.observables.field_table import FieldTable
from phasescope.observables.pools import geometry_of
from phasescope.observables.terms import Term


@dataclass(frozen=True, eq=False)
class Shots:
    """Some rows of a data set. A batch is a stretch of rows from one θ point."""

    data: Dataset
    rows: Array
    weights: Array
    """(rows,) shots that each stands for."""
    batches: Array
    """(rows,) ascending labels: the θ point, unless points are divided further."""
    shift: Array | None = None
    """(rows, sites) added to the spins, to take derivatives."""

    @classmethod
    def of(cls, data: Dataset, rows: Array) -> "Shots":
        """Rows that come point by point, with all their shots."""
        return cls(data, rows, data.weights("all", rows), data.point_of(rows))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: Array | slice) -> "Shots":
        shift = None if self.shift is None else self.shift[part]
        return Shots(self.data, self.rows[part], self.weights[part], self.batches[part], shift)

    @cached_property
    def starts(self) -> Array:
        return np.flatnonzero(np.diff(self.batches, prepend=-1))

    @cached_property
    def lengths(self) -> Array:
        """(batches,) rows in each."""
        return np.diff(self.starts, append=len(self))

    def read(self, variable: Variable) -> Values:
        return self.read_all([variable])[variable]

    def read_all(self, variables: Iterable[Variable]) -> dict[Variable, Values]:
        channels: dict[int, Values] = {}
        fields = {}
        for variable in variables:
            if variable.channel not in channels:
                channels[variable.channel] = self._features(variable.channel)
            fields[variable] = variable.read(*channels[variable.channel])
        return fields

    def _features(self, channel: int) -> Values:
        """With the rows last, so that a site is gathered for all shots by one copy."""
        turned = self.data.channels[channel].take(self.rows).transposed().measurement
        features = np.ascontiguousarray(turned.features(slice(None)).swapaxes(0, 1))
        if self.shift is not None:
            features += self.shift.T
        present = turned.present(slice(None)).swapaxes(0, 1)
        return features, None if present.all() else np.ascontiguousarray(present, np.float32)

    def means(self, values: Array) -> Array:
        """(..., batches) weighted means of (..., rows) values."""
        starts, weights = self.starts, self.weights.astype(values.dtype)
        if len(starts) == len(self):
            return values
        sums = np.add.reduceat(values * weights, starts, axis=-1)
        return np.asarray(sums / np.add.reduceat(weights, starts))

    def spread(self, values: Array) -> Array:
        """(..., rows) from (..., batches)."""
        return np.repeat(values, self.lengths, axis=-1)

    def merged(self, by: "Shots | None" = None) -> "Shots":
        """One row in place of each batch, or of each of the finer batches of `by`."""
        first = self[(self if by is None else by).starts]
        return replace(first, weights=np.ones(len(first), np.int64))

    def grouped(self, size: int) -> "Shots":
        """With each batch divided into equal ones of about `size` rows."""
        groups = np.maximum(np.round(self.lengths / size).astype(int), 1)
        place = np.arange(len(self)) - self.spread(self.starts)
        within = place * self.spread(groups) // self.spread(self.lengths)
        return replace(self, batches=self.spread(np.cumsum(groups) - groups) + within)


class TermTable:
    """Terms, prepared for a lattice so that a product that several share is taken once."""

    def __init__(self, terms: Sequence[Term], lattice: Lattice, fewest: int = 0) -> None:
        """A Pauli string that under `fewest` shots of a batch match counts as not measured."""
        self.terms, self.sites = terms, lattice.sites
        self._fewest = np.array([fewest if t.string else 0 for t in terms]).reshape(-1, 1)
        alike: dict[tuple[object, ...], list[int]] = defaultdict(list)
        for index, term in enumerate(terms):
            alike[term.structure, term.variables, term.field].append(index)
        self._parts = [
            (indices, _part([terms[i] for i in indices], lattice)) for indices in alike.values()
        ]
        self.cost = lattice.sites + sum(part.cost for _, part in self._parts)
        """Roughly the multiplications for one shot."""

    def __call__(self, shots: Shots) -> Array:
        """(terms, rows) float32; NaN in a batch that never measures the term."""
        return next(self.forms(shots))

    def centred(self, shots: Shots) -> Array:
        """With the same mean in each batch, but without the scatter that comes only from the
        number of measured products, which is no error of that mean."""
        return list(self.forms(shots))[1]

    def shares(self, shots: Shots) -> Array:
        """(terms, rows) the share of each term's products that was measured."""
        totals, shares = self._totals(shots)
        return np.ones_like(totals) if shares is None else shares

    def forms(self, shots: Shots) -> Iterator[Array]:
        """The values, and then the `centred` ones."""
        totals, shares = self._totals(shots)
        if shares is None:
            yield from (totals, totals)
            return
        rates = shots.means(shares)
        matches = np.round(rates * np.add.reduceat(shots.weights, shots.starts))
        rates = shots.spread(np.where((rates > 0) & (matches >= self._fewest), rates, np.nan))
        yield (values := totals / rates)
        means = shots.spread(shots.means(values))
        yield values + means * (1 - shares / rates)

    def _totals(self, shots: Shots) -> Values:
        totals = np.empty((len(self.terms), len(shots)), np.float32)
        shares: Array | None = None
        variables = {variable for term in self.terms for variable in term.variables}
        for span in slices(len(shots), max([self.sites, *(part.cost for _, part in self._parts)])):
            fields = shots[span].read_all(variables)
            for indices, part in self._parts:
                totals[indices, span], share = part([fields[v] for v in part.variables])
                if share is not None:
                    shares = np.ones_like(totals) if shares is None else shares
                    shares[indices, span] = share
        return totals, shares


def power(waves: Array, values: Array) -> Array:
    """(waves, rows) the squared overlap of (components, sites, rows) values with real waves."""
    return np.asarray(np.square(waves @ values).sum(axis=0))


def _part(terms: Sequence[Term], lattice: Lattice) -> "FieldTable | _Structure | _Products":
    if terms[0].field is not None:
        return FieldTable(terms, lattice)
    return _Structure(terms, lattice) if terms[0].structure else _Products(terms, lattice)


class _Products:
    def __init__(self, terms: Sequence[Term], lattice: Lattice) -> None:
        self.variables = terms[0].variables
        sites, weights = zip(*(t.products(geometry_of(lattice)) for t in terms), strict=True)
        sizes = np.array([len(products) for products in sites])
        if not sizes.all():
            raise PhasescopeError(
                f"This lattice has no sites for {terms[int(sizes.argmin())].name}."
            )
        distinct, columns = distinct_rows(np.concatenate(sites))
        self.sites, self.cost = np.ascontiguousarray(distinct.T), len(distinct)
        shares, layout = np.repeat(1 / sizes, sizes), (columns, np.r_[0, np.cumsum(sizes)])
        self.share = csr_array((shares, *layout), dtype=np.float32)
        self.mean = csr_array((shares * np.concatenate(weights), *layout), dtype=np.float32)

    def __call__(self, fields: Sequence[Values]) -> Values:
        """(terms, rows) means with unmeasured products as zero, and the share measured."""
        factors = list(zip(fields, self.sites, strict=True))
        products = reduce(imul, (values.take(at, axis=1) for (values, _), at in factors))
        masks = [mask.take(at, axis=0) for (_, mask), at in factors if mask is not None]
        total = self.mean @ (products[0] if len(products) == 1 else products.sum(axis=0))
        return total, self.share @ reduce(imul, masks) if masks else None


class _Structure:
    def __init__(self, terms: Sequence[Term], lattice: Lattice) -> None:
        self.variables, self.cost = terms[0].variables, lattice.sites
        waves = [geometry_of(lattice).waves(term.pool) for term in terms]
        parts = [np.concatenate([w.real, w.imag]) / np.sqrt(len(w)) for w in waves]
        self.waves = np.concatenate(parts).astype(np.float32)
        self.starts = np.cumsum([0, *map(len, parts[:-1])])

    def __call__(self, fields: Sequence[Values]) -> Values:
        ((values, measured),) = fields
        sites = values.shape[1]
        total = np.add.reduceat(power(self.waves, values), self.starts)
        if measured is None:
            return total / sites**2, None
        # Sites and pairs go missing at different rates, so each is scaled up by its own.
        count, own = measured.sum(axis=0), np.square(values).sum(axis=(0, 1))
        enough, count = count > 1, np.maximum(count, 2)
        pairs = (total - own) * (sites - 1) / (count - 1)
        return enough * (own + pairs) / (count * sites), enough

"""The values of terms on shots.

A term is the sum of its measured products, divided by their mean number in a shot of that point.
With nothing missing this is the plain mean over the pool. With missing sites or random bases, its
mean over a point's shots is the mean over all the products that were measured.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import imul

import numpy as np
from scipy.sparse import csr_array

from phasescope.arrays import Array
from phasescope.data import Dataset, Lattice
from phasescope.errors import PhasescopeError
from phasescope.symbolic.pools import geometry_of
from phasescope.symbolic.terms import Term
from phasescope.symbolic.variables import Variable

_CACHE_CELLS = 2**18

Field = tuple[Array, Array | None]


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

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: Array | slice) -> "Shots":
        shift = None if self.shift is None else self.shift[part]
        return Shots(self.data, self.rows[part], self.weights[part], self.batches[part], shift)

    @cached_property
    def starts(self) -> Array:
        return np.flatnonzero(np.diff(self.batches, prepend=-1))

    def read(self, variable: Variable) -> Field:
        values, measured = variable.read(self.data, self.rows)
        if self.shift is not None:
            values += self.shift.T * (0.5 if variable.kind == "bit" else 1)
        return values, measured

    def means(self, values: Array) -> Array:
        """(..., batches) weighted means of (..., rows) values."""
        starts, weights = self.starts, self.weights.astype(values.dtype)
        sums = np.add.reduceat(values * weights, starts, axis=-1)
        return np.asarray(sums / np.add.reduceat(weights, starts))

    def spread(self, values: Array) -> Array:
        """(..., rows) from (..., batches)."""
        return np.repeat(values, np.diff(self.starts, append=len(self)), axis=-1)

    def merged(self, by: "Shots | None" = None) -> "Shots":
        """One row in place of each batch, or of each of the finer batches of `by`."""
        first = self[(self if by is None else by).starts]
        return replace(first, weights=np.ones(len(first), np.int64))

    def grouped(self, size: int) -> "Shots":
        """With each batch divided into equal ones of about `size` rows."""
        lengths = np.diff(self.starts, append=len(self))
        groups = np.maximum(np.round(lengths / size).astype(int), 1)
        place = np.arange(len(self)) - self.spread(self.starts)
        within = place * self.spread(groups) // self.spread(lengths)
        return replace(self, batches=self.spread(np.cumsum(groups) - groups) + within)


class Table:
    """Terms, prepared for a lattice so that a product that several share is taken once."""

    def __init__(self, terms: Sequence[Term], lattice: Lattice) -> None:
        self.terms, self.sites = terms, lattice.sites
        alike: dict[tuple[bool, tuple[Variable, ...]], list[int]] = defaultdict(list)
        for index, term in enumerate(terms):
            alike[term.structure, term.variables].append(index)
        self._parts = [
            (
                indices,
                (_Structure if structure else _Products)([terms[i] for i in indices], lattice),
            )
            for (structure, _), indices in alike.items()
        ]
        self.cost = lattice.sites + sum(part.cost for _, part in self._parts)
        """Roughly the multiplications for one shot."""

    def __call__(self, shots: Shots, centred: bool = False) -> Array:
        """(terms, rows) float32; NaN in a batch that never measures the term.

        `centred` leaves each batch's mean as it is, and removes the scatter that comes only from
        the number of measured products, which is no error of that mean.
        """
        totals = np.empty((len(self.terms), len(shots)), np.float32)
        shares: Array | None = None
        widest = max([self.sites, *(part.cost for _, part in self._parts)])
        step = max(_CACHE_CELLS // widest, 32)
        variables = {variable for term in self.terms for variable in term.variables}
        for start in range(0, len(shots), step):
            span = slice(start, start + step)
            fields = {variable: shots[span].read(variable) for variable in variables}
            for indices, part in self._parts:
                totals[indices, span], share = part([fields[v] for v in part.variables])
                if share is not None:
                    shares = np.ones_like(totals) if shares is None else shares
                    shares[indices, span] = share
        if shares is None:
            return totals
        with np.errstate(invalid="ignore", divide="ignore"):
            rates = shots.means(shares)
            if centred:
                means = shots.spread(shots.means(totals) / rates)
                return np.asarray(means + (totals - means * shares) / shots.spread(rates))
            return np.asarray(totals / shots.spread(rates))


class _Products:
    def __init__(self, terms: Sequence[Term], lattice: Lattice) -> None:
        self.variables = terms[0].variables
        sites, weights = zip(*(t.products(geometry_of(lattice)) for t in terms), strict=True)
        sizes = np.array([len(products) for products in sites])
        if not sizes.all():
            raise PhasescopeError(
                f"This lattice has no sites for {terms[int(sizes.argmin())].name}."
            )
        extent = (lattice.sites,) * len(self.variables)
        codes = np.ravel_multi_index(tuple(np.concatenate(sites).T), extent)
        codes, columns = np.unique(codes, return_inverse=True)
        self.sites, self.cost = np.unravel_index(codes, extent), len(codes)
        shares, layout = np.repeat(1 / sizes, sizes), (columns, np.r_[0, np.cumsum(sizes)])
        self.share = csr_array((shares, *layout), dtype=np.float32)
        self.mean = csr_array((shares * np.concatenate(weights), *layout), dtype=np.float32)

    def __call__(self, fields: Sequence[Field]) -> Field:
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

    def __call__(self, fields: Sequence[Field]) -> Field:
        ((values, measured),) = fields
        sites = values.shape[1]
        power = np.add.reduceat(np.square(self.waves @ values).sum(axis=0), self.starts)
        if measured is None:
            return power / sites**2, None
        # Sites and pairs go missing at different rates, so each is scaled up by its own.
        count, own = measured.sum(axis=0), np.square(values).sum(axis=(0, 1))
        enough, count = count > 1, np.maximum(count, 2)
        pairs = (power - own) * (sites - 1) / (count - 1)
        return enough * (own + pairs) / (count * sites), enough

"""The shots in which orders are searched for, read once."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.data.variable import Values, Variable
from phasescope.observables.embedding import embedding_of
from phasescope.observables.table import Shots
from phasescope.observables.terms import Term


class Sample:
    """Up to `shots` evenly spread shots of each point, or of each of `points`."""

    def __init__(self, data: Dataset, shots: int, points: Array | None = None) -> None:
        self.data = data.thinned(shots, "all", points)
        self.embedding = embedding_of(data.lattice)
        self.sizes = np.diff(self.data.offsets)
        self._read: dict[Variable, Values] = {}

    @cached_property
    def active(self) -> Array:
        """(sites,) False in the outskirts of a trap, where hardly anything ever happens."""
        rows = np.linspace(0, self.data.rows - 1, 512).astype(int)
        shares = []
        for channel in self.data.channels:
            scatter = np.nan_to_num(channel.numbers(rows)).var(axis=0)
            around = scatter[self.data.lattice.nearest(5)].mean(axis=1)
            shares.append(around >= 0.2 * np.quantile(around, 0.9))
        return np.asarray(np.any(shares, axis=0))

    @cached_property
    def shuffled(self) -> "Sample":
        """With each site's values dealt anew within each point, so that sites are independent."""
        data, starts = self.data, self.spread(self.data.offsets[:-1])
        shifts = np.random.default_rng(0).integers(2**30, size=data.sites)
        place = (np.arange(data.rows) - starts)[:, None] + shifts
        rows = starts[:, None] + place % self.spread(self.sizes)[:, None]
        channels = (replace(c, values=np.take_along_axis(c.values, rows, 0)) for c in data.channels)
        return Sample(replace(data, channels=tuple(channels)), int(self.sizes.max()))

    def variable(self, variable: Variable) -> Values:
        if variable not in self._read:
            self._read[variable] = Shots.of(self.data, np.arange(self.data.rows)).read(variable)
        return self._read[variable]

    def field(self, term: Term) -> tuple[Array, Values]:
        """The site of each place of a term's field, and its values there."""
        assert term.field is not None
        sites = term.field.sites(self.embedding)
        inputs = [self.variable(variable) for variable in term.variables]
        return sites[:, 0], term.field.apply(inputs, self.embedding, sites)

    def means(self, values: Array) -> Array:
        """(..., points) from (..., rows)."""
        sums = np.add.reduceat(values, self.data.offsets[:-1], axis=-1)
        return np.asarray(sums / self.sizes.astype(np.float32))

    def spread(self, values: Array) -> Array:
        """(..., rows) from (..., points)."""
        return np.repeat(values, self.sizes, axis=-1)

    def centred(self, field: Values) -> Array:
        """The values less their mean in each shot; still zero where unmeasured."""
        values, measured = field
        if measured is None:
            return np.asarray(values - values.mean(axis=1, keepdims=True))
        total, count = values.sum(axis=1, keepdims=True), measured.sum(axis=0)
        if measured.mean() < 0.5:
            # A shot in random bases has too few values for a mean of its own.
            total, count = self.spread(self.means(total)), self.spread(self.means(count))
        return np.asarray(values - total / np.maximum(count, 1e-9) * measured)

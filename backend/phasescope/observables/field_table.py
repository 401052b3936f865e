"""The values on shots of terms that are made of a field."""

from collections.abc import Sequence

import numpy as np

from phasescope.data import Lattice
from phasescope.data.variable import Values
from phasescope.errors import PhasescopeError
from phasescope.observables.embedding import embedding_of
from phasescope.observables.terms import Term


class FieldTable:
    """Structure factors of one field, or its mean."""

    def __init__(self, terms: Sequence[Term], lattice: Lattice) -> None:
        first, self.embedding = terms[0], embedding_of(lattice)
        assert first.field is not None
        self.variables, self.field, self.structure = first.variables, first.field, first.structure
        self.sites = self.field.sites(self.embedding)
        if len(self.sites) < 1 + self.structure:
            raise PhasescopeError(f"This lattice has no sites for {first.name[:60]}.")
        self.cost = self.sites.size
        waves = np.array([self.field.wave(term.pool.numbers, self.embedding) for term in terms])
        self.waves = np.array([waves.real, waves.imag], np.float32)[:, None]
        self.weights = np.abs(waves).astype(np.float32) ** 2

    def __call__(self, inputs: Sequence[Values]) -> Values:
        """(terms, rows) with unmeasured places as zero, and the share that was measured."""
        values, measured = self.field.apply(inputs, self.embedding, self.sites)
        places = len(self.sites)
        if not self.structure:
            return values[0].mean(axis=0), None if measured is None else measured.mean(axis=0)
        power = np.square(self.waves @ values).sum(axis=(0, 1))
        if measured is None:
            return power / places**2, None
        # Places and pairs go missing at different rates, so each is scaled up by its own.
        count, own = measured.sum(axis=0), self.weights @ np.square(values).sum(axis=0)
        enough, count = count > 1, np.maximum(count, 2)
        pairs = (power - own) * (places - 1) / (count - 1)
        return enough * (own + pairs) / (count * places), enough

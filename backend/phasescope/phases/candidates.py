"""The waves that keep in step across the system somewhere in the sweep."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from phasescope.analysis.long_range import Reach
from phasescope.analysis.order_search import period
from phasescope.arrays import Array
from phasescope.observables.embedding import Embedding
from phasescope.observables.fields import Kind
from phasescope.observables.terms import Term
from phasescope.phases.contours import SweepGraph

FALSE_ALARMS = 0.001
"""The chance that uncorrelated sites show a far correlation, at any point and any wave vector."""
PERSISTS = 0.25
"""An order keeps this share of its correlation from a quarter to half of the system."""
_FAINTEST = 0.02
"""As a share of a site's own variance. Crosstalk and drifts leave correlations as faint."""


@dataclass(frozen=True, eq=False)
class Candidate:
    terms: tuple[Term, ...]
    """Structure factors, of which it is the sum."""
    reach: Reach

    def __add__(self, other: "Candidate") -> "Candidate":
        return Candidate(self.terms + other.terms, self.reach + other.reach)

    @property
    def kind(self) -> Kind:
        """Of its field."""
        assert self.terms[0].field is not None
        return self.terms[0].field.kind

    @property
    def uniform(self) -> bool:
        """Whether a field that is the same on every site would give it too."""
        return not any(self.terms[0].pool.numbers) and self.kind not in (
            "gauged",
            "string",
            "parity",
        )

    @cached_property
    def far(self) -> Array:
        """(points,) the correlation across half of the system."""
        return self.reach.sample.means(self.reach.raw[2])

    @cached_property
    def intensity(self) -> Array:
        return self.reach.sample.means(self.reach.intensity)

    @cached_property
    def fluctuations(self) -> Array:
        """(4, points) the connected correlations, by distance."""
        return self.reach.sample.means(self.reach.connected)

    @cached_property
    def fluctuating(self) -> Array:
        """(points,) whether its fluctuations reach a quarter of the system."""
        large = self.fluctuations[1] > _FAINTEST / 2 * self.intensity.max()
        return np.asarray(large & self._nonzero(self.reach.connected[1], 3))

    @property
    def interacting(self) -> bool:
        """Whether near sites fluctuate together more than far ones, unlike in a drifting field."""
        return bool(self._nonzero(self.reach.connected[0] - self.reach.connected[2], 4).any())

    def _nonzero(self, products: Array, bar: float) -> Array:
        """(points,) whether (rows,) products have a positive mean.

        Large fluctuations are slow and scatter widely, so their own error proves little. They are
        also compared with the scatter that independent sites would leave, about 3/N in a shot.
        """
        sample = self.reach.sample
        shots = np.sqrt(sample.data.correlation.variance(sample.sizes))
        chance = 3 * self.intensity.max() / self.reach.measured * shots
        return np.asarray(
            (self.reach.score(products) > bar) | (sample.means(products) > 3 * bar * chance)
        )

    @cached_property
    def significance(self) -> Array:
        return self.reach.score(self.reach.raw[2])

    def keeps(self, share: float) -> Array:
        """(points,) by how many standard deviations it keeps more than this share of itself."""
        return self.reach.score(self.reach.raw[2] - share * self.reach.raw[1])

    @cached_property
    def present(self) -> Array:
        """(points,) whether it has long-range order, by a lenient test of each point alone."""
        adjacent, near, far, overall = self.reach.sample.means(self.reach.raw)
        visible = (self.significance > 2) & (far > _FAINTEST * self.intensity.max())
        lasting = (far > PERSISTS * near) & (far > 0.6 * PERSISTS * adjacent)
        # Off its own wave vector, a pattern can cancel at one distance and add up at another.
        even = (far < 2 * near) & (far < 1.6 * overall)
        peaked = overall > len(self.terms) * self.intensity / self.reach.places
        return np.asarray(visible & lasting & even & peaked)

    @cached_property
    def proven(self) -> Array:
        """(points,) the same beyond doubt, allowing for all points and waves that were tried."""
        data = self.reach.sample.data
        bar = -ndtri(FALSE_ALARMS / (data.points * data.sites))
        # Few shots prove nothing at one point, but several points do together.
        few = (self.reach.sample.sizes < 30) & (self.significance > 3)
        together = self.significance[few].sum() > 1.5 * bar * np.sqrt(few.sum())
        certain = (self.significance > bar) | (few & together)
        return np.asarray(self.present & certain & (self.keeps(PERSISTS) > 2))

    @cached_property
    def extended(self) -> Array:
        """(points,) whether it is strongly correlated over a quarter of the system at least."""
        adjacent, near, _, overall = self.reach.sample.means(self.reach.raw)
        strong = (near > 0.15 * self.intensity.max()) & (adjacent > 0.7 * near)
        if not strong.any():
            return np.asarray(strong)
        peaked = overall > self.intensity / self.reach.places
        return np.asarray(strong & peaked & (self.reach.score(self.reach.raw[1]) > 5))

    @cached_property
    def core(self) -> Array:
        """(points,) where it is strong."""
        return np.asarray(self.present & (self.far > 0.4 * self.far[self.present].max()))

    @cached_property
    def spread(self) -> Array:
        """(points,) the variance of the shots' structure factor over its squared mean."""
        means, power = self.reach.sample.means, self.reach.power
        return np.asarray(means(power**2) / np.maximum(means(power) ** 2, 1e-30) - 1)

    @property
    def sharp(self) -> Array:
        """(points,) whether all shots have as much of it, but for the noise of their sites."""
        power, overall = self.reach.sample.means(np.array([self.reach.power, self.reach.raw[3]]))
        noise = np.maximum(1 - overall / np.maximum(power, 1e-30), 0)
        return np.asarray(self.spread < 0.12 + 4 * noise)

    @property
    def quality(self) -> float:
        """How much of the field it accounts for, and how alike in all shots, over the sweep."""
        core = self.core
        return float((self.far[core] / self.intensity[core] / (1 + self.spread[core])).sum())


def long_ranged(singles: list[Candidate], free: Array, graph: SweepGraph) -> list[Candidate]:
    """Those with long-range order at some `free` point, each with its symmetric partners."""
    pooled: list[Candidate] = []
    for new in singles:
        if not new.present.any():
            continue
        for index, old in enumerate(pooled):
            if _one_order(old, new, new.reach.sample.embedding, graph):
                pooled[index] = old + new
                break
        else:
            pooled.append(new)
    return [candidate for candidate in pooled if (candidate.proven & free).any()]


def distinct(candidates: list[Candidate]) -> list[Candidate]:
    """Without those that only show the order of a better one in another field."""
    # Of two that are about as good, the earlier is the plainer.
    ranked = sorted(enumerate(candidates), key=lambda c: -c[1].quality * 0.97 ** c[0])
    kept: list[Candidate] = []
    for _, candidate in ranked:
        covered = np.zeros_like(candidate.core)
        for better in kept:
            if _shows(better, candidate):
                covered |= better.present
        if covered[candidate.core].mean() < 0.7:
            kept.append(candidate)
    return kept


def commensurate(term: Term, embedding: Embedding) -> bool:
    """Whether its wave has a short period, or is the fundamental of a longer one."""
    cells = period(term, embedding)
    turns = embedding.basis[:, : len(term.pool.numbers)] @ term.pool.numbers / 2
    return cells > 0 and (cells <= 4 or embedding.rank > 1 or round(abs(turns[0]) * cells) == 1)


def _one_order(old: Candidate, new: Candidate, embedding: Embedding, graph: SweepGraph) -> bool:
    """Whether a rotation relates two waves that share a region, or both are of a drifting q."""
    a, b = old.terms[0], new.terms[0]
    if (a.variables, old.kind) != (b.variables, new.kind):
        return False
    if not commensurate(a, embedding) and not commensurate(b, embedding):
        return a.field == b.field
    if embedding.rank == 1 or not _same_length(a, b):
        return False
    shared = max(old.present[new.core].mean(), new.present[old.core].mean())
    # A slow simulation or annealer picks one direction at each point, at random.
    ends = [candidate.core[graph.edges] for candidate in (old, new)]
    between = (ends[0] & ends[1][:, ::-1]).any(axis=1).sum()
    return bool(shared > 0.3 or between > 0.5 * min(end.all(axis=1).sum() for end in ends))


def _same_length(a: Term, b: Term) -> bool:
    return bool(abs(np.linalg.norm(a.pool.numbers) - np.linalg.norm(b.pool.numbers)) < 0.01)


def _shows(better: Candidate, other: Candidate) -> bool:
    a, b = better.terms[0], other.terms[0]
    if better.kind in ("string", "parity"):
        return True
    if a.variables[0].channel == b.variables[0].channel:
        return _same_length(a, b)
    if a.pool != b.pool:
        return False
    # Another channel, such as electrons among ions, is a slave if it fluctuates in step.
    sample = better.reach.sample
    x, y = (
        c.reach.amplitude - sample.spread(sample.means(c.reach.amplitude)) for c in (better, other)
    )
    return bool(np.linalg.norm(x @ y.conj().T) > 0.5 * np.linalg.norm(x) * np.linalg.norm(y))

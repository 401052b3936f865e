"""The long-range orders of a sweep, and the region of each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from phasescope.analysis.long_range import reach
from phasescope.analysis.order_search import frozen_pattern, peaks, scan_sample
from phasescope.analysis.sample import Sample
from phasescope.arrays import WORK_CELLS, Array
from phasescope.data import Dataset
from phasescope.observables import field_library
from phasescope.observables.field_library import at_wave
from phasescope.observables.terms import Term
from phasescope.phases import measuring
from phasescope.phases.candidates import Candidate, commensurate, distinct, long_ranged
from phasescope.phases.contours import Contour, SweepGraph, contour, jumps
from phasescope.phases.measuring import Measured
from phasescope.phases.symmetry_breaking import is_order

_MOST_SHOTS = 2000
_STRONG_ON_CHAINS, _STRONG = 0.08, 0.22
"""As shares of a site's variance: weaker far correlations are an order only if they do not decay.
Frustrated magnets have weak ones that fall as a power; on a chain every fault cuts the order."""


@dataclass(frozen=True, eq=False)
class Order:
    candidate: Candidate
    parameter: Measured
    contour: Contour | None
    """None for an order that the whole sweep has."""
    region: Array
    """(points,) bool, as is `absent`."""
    absent: Array
    """Where it is clearly lacking, and not just weak."""


def search_sample(data: Dataset) -> Sample:
    return Sample(data, min(data.share(WORK_CELLS, least=16), _MOST_SHOTS))


def find_orders(
    data: Dataset, sample: Sample, graph: SweepGraph
) -> tuple[list[Order], list[Candidate]]:
    """Simpler orders come first, and the others count only where those are absent.

    Also gives the waves of single sites that reach far, but are no order.
    """
    orders: list[Order] = []
    waves: list[Candidate] = []
    free = np.ones(data.points, bool)
    for terms in _tiers(data, sample, free):
        taken = np.any([order.region for order in orders], axis=0)
        singles = [Candidate((term,), reach(sample, term)) for term in terms]
        waves += [one for one in singles if _site_wave(one) and one.extended.any()]
        candidates = long_ranged(singles, free, graph)
        for candidate in candidates:
            # Even a wave that falls short of an order accounts for what its bonds do.
            if _site_wave(candidate):
                free &= ~candidate.core
        for candidate in distinct([c for c in candidates if is_order(c, graph, free)]):
            if order := _located(data, candidate, graph):
                orders.append(replace(order, region=order.region & ~taken))
                free &= order.absent
        if not free.any():
            break
    found = {term for order in orders for term in order.candidate.terms}
    return orders, [wave for wave in waves if wave.terms[0] not in found]


def _site_wave(candidate: Candidate) -> bool:
    return not candidate.uniform and candidate.kind in ("site", "contrast", "clock")


def _tiers(data: Dataset, sample: Sample, free: Array) -> Iterator[list[Term]]:
    """Terms to try, in order of simplicity. The caller narrows `free` from one list to the next."""
    sites = field_library.site_fields(data)
    plain = [term for term in sites if term.field and term.field.kind == "site"]
    yield [pattern for term in plain if (pattern := frozen_pattern(sample, term))]
    waves = _waves(data, sites, free)
    if sample.embedding.wraps == (False,):
        # A domain wall splits the peak of a chain's crystal, and the scan then passes it by.
        simple = [at_wave(term, (2 / cells,)) for term in plain for cells in (2, 3, 4)]
        waves = list(
            dict.fromkeys(waves + [t for t in simple if data.sites * t.pool.numbers[0] > 5])
        )
    yield sites + [term for term in waves if commensurate(term, sample.embedding)]
    yield [term for term in waves if not commensurate(term, sample.embedding)]
    uniform, modulated = field_library.composite_orders(data)
    waves = _waves(data, modulated, free)
    yield uniform + [term for term in waves if commensurate(term, sample.embedding)]
    yield field_library.string_fields(data)


def _waves(data: Dataset, fields: list[Term], free: Array) -> list[Term]:
    scan = scan_sample(data, np.flatnonzero(free))
    return [peak for field in fields for peak in peaks(scan, field)]


def _located(data: Dataset, candidate: Candidate, graph: SweepGraph) -> Order | None:
    """With its map and region, unless it is only correlations that grow towards the sweep's end."""
    parameter = measuring.order_parameter(data, candidate.terms)
    layer = parameter.layer
    far, everywhere = candidate.far, np.ones(data.points, bool)
    solid = candidate.proven & (candidate.keeps(0.9) > 0) & (candidate.keeps(0.75) > 2)
    solid &= candidate.sharp
    strong = _STRONG_ON_CHAINS if candidate.reach.sample.embedding.rank == 1 else _STRONG
    if not solid.any() and far[candidate.proven].max() < strong * candidate.intensity.max():
        return None
    lacking = far < np.where(candidate.keeps(0.88) < 2, 0.4, 0.15) * far.max()
    found = contour(graph, layer) if lacking.any() else None
    if found is None:
        lasting = solid.any() or far.max() > 0.3 * candidate.intensity.max()
        return Order(candidate, parameter, None, everywhere, ~everywhere) if lasting else None
    # Where a finite size rounds the onset, the shots differ widely in how ordered they are.
    if (onset := found.at_onset()) and candidate.sharp[onset.above & ~found.above].all():
        found = onset
    abrupt = found.kinked or jumps(graph, layer, found.above).any()
    if not (solid.any() or found.flattens(1) or abrupt):
        return None
    absent = ~found.above & ((found.height < -0.5) | ~candidate.present)
    return Order(candidate, parameter, found, found.above, absent)

"""A phase diagram from the shots alone."""

from dataclasses import dataclass, field, replace

import numpy as np

from phasescope.analysis.constraints import constraint_name, find_constraints
from phasescope.analysis.sample import Sample
from phasescope.arrays import Array
from phasescope.data import Dataset, Layer
from phasescope.observables.embedding import embedding_of
from phasescope.observables.field_library import vortex_terms
from phasescope.observables.pools import geometry_of
from phasescope.phases import boundaries, measuring, notes, pictures
from phasescope.phases.boundaries import Cause
from phasescope.phases.contours import SweepGraph
from phasescope.phases.diagram import Constraint, Phase, PhaseDiagram
from phasescope.phases.labels import order_sets
from phasescope.phases.measuring import Measured
from phasescope.phases.names import exponents, name_of
from phasescope.phases.orders import Order, find_orders, search_sample
from phasescope.phases.transitions import Split, find_split
from phasescope.progress import Progress, Update, silent
from phasescope.stats.strays import without_strays

_NO_ORDER = "No long-range order was found here."


@dataclass(frozen=True, eq=False)
class _Region:
    """A phase before it has a number."""

    inside: Array
    name: str
    about: str
    point: int
    picture: pictures.Picture
    order: Measured | None = None
    causes: list[Cause] = field(default_factory=list)


def find_phases(data: Dataset, progress: Progress = silent) -> PhaseDiagram:
    """Orders divide the sweep first, and then a transition may divide what has no order."""
    progress(Update(0.0, "Looking for orders"))
    data, remarks = without_strays(data, "the phases and their maps.")
    graph, sample = SweepGraph(data.theta, data.shots()), search_sample(data)
    orders, others = find_orders(data, sample, graph)
    sets = order_sets(orders, graph, sample.embedding)
    causes = [boundaries.of_order(order, graph) for order in orders]
    regions = []
    for own in dict.fromkeys(one for one in sets if one):
        region = _ordered(data, [orders[i] for i in own], np.array([one == own for one in sets]))
        regions.append(replace(region, causes=[c for i in own if (c := causes[i])]))

    progress(Update(0.6, "Looking for constraints"))
    rest = np.array([not one for one in sets])
    clear = np.all([rest, *(order.absent for order in orders)], axis=0)
    constraints = [
        measuring.measured(data, c) for c in find_constraints(data, np.flatnonzero(clear))
    ]
    if pattern := notes.passed_over(others, rest):
        remarks.append(pattern)
    if split := find_split(data, sample, graph, clear, constraints):
        regions += _divided(sample, split, rest)
    elif rest.any():
        regions.append(replace(_disordered(sample, graph, rest), about=pattern or _NO_ORDER))

    regions.sort(key=lambda region: region.inside.argmax())
    labels = 1 + np.argmax([region.inside for region in regions], axis=0)
    crossings = boundaries.boundaries(graph, labels, [region.causes for region in regions])
    if crossings:
        remarks.append(notes.PSEUDO_CRITICAL)
    return PhaseDiagram(
        parameters=data.parameters,
        theta=data.theta,
        shots=data.shots(),
        labels=labels,
        phases=tuple(_phase(number, region) for number, region in enumerate(regions, 1)),
        boundaries=tuple(crossings),
        constraints=tuple(_constraint(n, one, data) for n, one in enumerate(constraints, 1)),
        extras=tuple(_vortices(data)),
        notes=(*remarks, *notes.caveats(data, orders, rest)),
    )


def _ordered(data: Dataset, orders: list[Order], inside: Array) -> _Region:
    """Its order parameter is that of its orders which is weakest outside."""

    def outside(order: Order) -> float:
        far = np.abs(order.candidate.far)
        return float(far[~inside].sum() / far[inside].mean())

    main = min(orders, key=outside)
    point = int(np.where(inside, main.candidate.far, -np.inf).argmax())
    about = main.parameter.observable.terms[0].about(geometry_of(data.lattice))
    if len(main.candidate.terms) > 1:
        about += " The other wave vectors are of the same order."
    if eta := exponents(main.candidate, inside):
        about += (
            f" Correlations fall as a power of the distance, with η = {eta[0]:.2f} to {eta[1]:.2f}."
        )
    name = " and ".join(name_of(order, data, inside) for order in orders)
    return _Region(
        inside, name, about, point, pictures.of_order(main.candidate, point), main.parameter
    )


def _disordered(sample: Sample, graph: SweepGraph, inside: Array) -> _Region:
    point = graph.deepest(inside)
    return _Region(inside, "disordered", _NO_ORDER, point, pictures.of_disorder(sample, point))


def _divided(sample: Sample, split: Split, rest: Array) -> list[_Region]:
    above = split.contour.spread_above(rest)
    graph, (term, *_) = split.contour.graph, split.indicator.observable.terms
    low, high = (_disordered(sample, graph, side) for side in (rest & ~above, rest & above))
    about = f"No single site or bond is ordered here. At its boundary: {split.evidence}"
    if term.pool.shape == "cluster":
        point = int(np.where(high.inside, split.contour.values, -np.inf).argmax())
        high = replace(high, point=point, picture=pictures.of_constraint(sample, term, point))
    cause = boundaries.of_split(split)
    return [
        replace(low, name=split.names[0]),
        replace(high, name=split.names[1], about=about, order=split.order, causes=[cause]),
    ]


def _phase(number: int, region: _Region) -> Phase:
    order, picture = region.order, region.picture
    title = f"Order parameter of phase {number}"
    return Phase(
        number=number,
        name=region.name,
        about=region.about,
        order=order.text if order else None,
        latex=order.latex if order else None,
        layer=_keyed(order.layer, f"order{number}", title, region.about) if order else None,
        point=region.point,
        picture=picture.values,
        picture_about=picture.about,
        picture_scale=picture.scale,
        picture_shots=picture.shots,
    )


def _constraint(number: int, found: Measured, data: Dataset) -> Constraint:
    term, geometry = found.observable.terms[0], geometry_of(data.lattice)
    copies, name = geometry.tuples(term.pool), constraint_name(term, embedding_of(data.lattice))
    # Its card draws the sites, so they need only numbers.
    factors = (f"{v.latex}_{{{index}}}" for index, v in enumerate(term.variables, 1))
    latex = rf"\langle {' '.join(factors)} \rangle"
    layer = _keyed(found.layer, f"constraint{number}", f"Constraint: {name}", term.about(geometry))
    return Constraint(name, found.text, latex, tuple(copies[len(copies) // 2].tolist()), layer)


def _vortices(data: Dataset) -> list[Layer]:
    return [
        _keyed(
            measuring.measured(data, measuring.sum_of([term])).layer,
            f"vortices{number if number > 1 else ''}",
            "Vortices",
            term.about(geometry_of(data.lattice)),
        )
        for number, term in enumerate(vortex_terms(data), 1)
    ]


def _keyed(layer: Layer, key: str, title: str, about: str) -> Layer:
    assert layer.errors is not None
    signed = np.any(layer.values + 4 * layer.errors < 0)
    return Layer(key, title, about, layer.values, layer.errors, "signed" if signed else "magnitude")

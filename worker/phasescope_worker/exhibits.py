"""The science's results as maps, pictures, plots and facts, which a client can draw unseen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.phases.diagram import Phase, PhaseDiagram
from phasescope_server.briefs import FormulaBrief, GaugeBrief, PhasesBrief
from phasescope_server.facts import (
    FEWEST_SHOTS,
    ConstraintFacts,
    FormulaFacts,
    GaugeFacts,
    Pattern,
    PcaFacts,
    PhaseFacts,
    PhasesFacts,
    Weights,
)
from phasescope_server.schemas import Picture, Plot, Series
from phasescope_server.storage.results import Outcome

if TYPE_CHECKING:
    from phasescope.analysis.bubbles import Bubbles
    from phasescope.analysis.gauge import Gauge
    from phasescope.analysis.pca import PCA
    from phasescope.symbolic.formula import Formula

_DRAWN = 3
"""Components on the lattice, and points with a plot of their bubbles."""


def _series(style: Literal["markers", "line", "bars"], name: str = "", **arrays: Array) -> Series:
    lists = {key: array.tolist() for key, array in arrays.items()}
    return Series.model_validate({"style": style, "name": name, **lists})


def _plot(title: str, x: str, y: str, *series: Series, log: bool = False) -> Plot:
    return Plot(title=title, x_label=x, y_label=y, series=list(series), log=log)


def _histogram(title: str, x: str, counted: str, values: Array, angles: bool = False) -> Plot:
    reach = np.pi if angles else max(np.nanmax(np.abs(values), initial=0), 1)
    counts, edges = np.histogram(values, 61, (-reach, reach))
    return _plot(title, x, counted, _series("bars", x=(edges[1:] + edges[:-1]) / 2, y=counts))


def of_diagram(data: Dataset, diagram: PhaseDiagram, names: list[str]) -> Outcome:
    facts = PhasesFacts(
        phases=[_phase(phase, int(diagram.shots[phase.point])) for phase in diagram.phases],
        boundaries=list(diagram.boundaries),
        constraints=[ConstraintFacts(**vars(c), key=c.layer.key) for c in diagram.constraints],
        notes=list(diagram.notes),
    )
    # The map's own description lists the names, which members can change.
    labels, *others = diagram.layers
    layers = [replace(labels, about="Each point's phase, by its number."), *others]
    return Outcome(data, layers, PhasesBrief(names=names), facts, store=diagram.store)


def _phase(phase: Phase, shots: int) -> PhaseFacts:
    left_out = shots - phase.picture_shots
    pattern = Pattern(
        values=phase.picture.tolist(),
        about=phase.picture_about,
        scale=phase.picture_scale,
        raw=phase.picture_shots < FEWEST_SHOTS or 0 < left_out < FEWEST_SHOTS,
    )
    return PhaseFacts(**vars(phase), derived_name=phase.name, pattern=pattern)


def of_formula(data: Dataset, formula: "Formula") -> Outcome:
    drawing = {name: getattr(formula.drawing, name).tolist() for name in Weights.model_fields}
    facts = FormulaFacts(**formula.to_json(), drawing=Weights(**drawing))
    brief = FormulaBrief.model_validate(formula, from_attributes=True)
    return Outcome(data, formula.layers, brief, facts, store=formula.store)


def of_pca(data: Dataset, pca: "PCA") -> Outcome:
    number = np.arange(len(pca.explained)) + 1
    shares = _series("markers", x=number, y=pca.explained, errors=pca.explained_errors)
    plots = [_plot("Explained variance", "Component", "Share of the variance", shares)]
    for other in number[1:_DRAWN]:
        x, y = pca.projections[:, [0, other - 1]].T.astype(float).round(5)
        shots = _series("markers", x=x, y=y, points=pca.points)
        plots.append(_plot(f"Shots on components 1 and {other}", "PC 1", f"PC {other}", shots))
    pictures = [
        Picture.of(f"Component {index}: {name}", values, scale="signed")
        for index, component in enumerate(pca.components[:_DRAWN], 1)
        for name, values in zip(pca.features, component, strict=True)
    ]
    facts = PcaFacts(explained=pca.explained.tolist())
    return Outcome(data, pca.layers, facts=facts, pictures=pictures, plots=plots)


def of_gauge(data: Dataset, gauge: "Gauge") -> Outcome:
    xy = gauge.kind == "xy"
    symbol, unit = ("bᵢ", " (rad)") if xy else ("εᵢ", "")
    errors = gauge.errors if xy else None
    pictures = [
        Picture.of(f"Gauge {symbol}", gauge.gauge, errors, scale="angle" if xy else "signed"),
        Picture.of("First component", gauge.learned, None if xy else gauge.errors),
        Picture.of("Product of the first two components", gauge.product, scale="signed"),
    ]
    shots = _series("markers", x=gauge.magnetisation, y=gauge.projection, points=gauge.points)
    plots = [
        _plot("First projection", "τ-magnetisation", "Projection on PC 1", shots),
        _histogram(
            "Learned gauge", symbol + unit, "Sites", gauge.gauge if xy else gauge.learned, xy
        ),
        _histogram("Measured bonds", f"Bond{unit}", "Bonds", gauge.bonds, xy),
        _histogram("Measured plaquettes", f"Plaquette{unit}", "Plaquettes", gauge.plaquettes, xy),
    ]
    facts = GaugeFacts.model_validate(gauge, from_attributes=True)
    brief = GaugeBrief.model_validate(gauge, from_attributes=True)
    return Outcome(data, gauge.layers, brief, facts, pictures, plots, gauge.store)


def of_bubbles(data: Dataset, bubbles: "Bubbles", points: Sequence[int]) -> Outcome:
    plots = []
    for point in points[:: len(points) // _DRAWN + 1] if len(points) > _DRAWN else points:
        seen = bubbles.probability[point] > 0
        x, errors = bubbles.sizes[seen], bubbles.errors[point, seen]
        series = [
            _series("markers", "Data", x=x, y=bubbles.probability[point, seen], errors=errors)
        ]
        for name, fit in (("Power law", bubbles.power), ("Exponential", bubbles.exponential)):
            # Too few sizes of bubble leave nothing to fit.
            if np.isfinite(fit.r2[point]):
                label = f"{name}, R² = {fit.r2[point]:.3f}"
                series.append(_series("line", label, x=x, y=fit.curve[point, seen]))
        at = zip(data.names, data.theta[point], strict=True)
        title = ", ".join(["Bubbles", *(f"{name} = {value:.4g}" for name, value in at)])
        plots.append(_plot(title, "Size of the bubble", "Probability", *series, log=True))
    return Outcome(data, bubbles.layers, plots=plots)

"""A card for each regime: where it lies, what it looks like, and its formula."""

from collections.abc import Iterator, Mapping
from statistics import mode

import numpy as np
from pydantic import BaseModel

from phasescope.analysis.look import site_maps
from phasescope.arrays import Array
from phasescope.data import sweep
from phasescope.errors import PhasescopeError
from phasescope.phases.api import find_phases, with_order
from phasescope.phases.diagram import PhaseDiagram
from phasescope.phases.regimes.borders import Borders
from phasescope.phases.region_order import order_of
from phasescope.progress import Progress, Update, reporting, silent
from phasescope.stats.means import Estimate
from phasescope.symbolic.api import find
from phasescope.symbolic.settings import FitSettings
from phasescope.symbolic.summary import Summary
from phasescope.vae.run import Run

_EFFORT = 0.25
_SMALL = 1 / 3
"""A regime with less than this share of its host's points is small."""
_ENCLOSED = 0.7
"""The share of a regime's boundary that its host must hold."""
_VERDICTS = {
    "transition": "is a transition between phases",
    "crossover": "is a crossover between phases",
    "inside": "lies inside one phase: it is finer structure, and no transition was found there",
}


class Boundary(BaseModel):
    neighbour: int
    kind: str
    """`transition`, `crossover`, or `inside` a phase."""
    text: str


class Card(BaseModel):
    regime: int
    title: str
    where: str
    points: list[int]
    mean_image: dict[str, list[float | None]]
    """By title, one value a site; None where it was never measured."""
    conditionals: dict[str, list[float | None]]
    formula: Summary | None
    """Against the neighbouring regimes."""
    boundaries: list[Boundary]
    notes: list[str]


def discover(
    run: Run, *, diagram: PhaseDiagram | None = None, progress: Progress | None = None
) -> list[Card]:
    """One card for each regime of a run. `diagram` is that of its shots, if it is at hand."""
    diagram = diagram or find_phases(run.data, progress=silent)
    borders = Borders(run.data.theta, run.regimes)
    kinds = {frozenset(b.edge): b.kind for b in diagram.boundaries}
    cards, count = [], int(run.regimes.max())
    with reporting(progress) as report:
        for regime in range(1, count + 1):
            report(Update((regime - 1) / count, f"Describing regime {regime}"))
            around = {
                other: mode(kinds.get(frozenset(edge), "inside") for edge in edges.tolist())
                for other, edges in borders.around(regime).items()
            }
            cards.append(_card(run, diagram, borders, regime, around))
    return cards


def _card(
    run: Run, diagram: PhaseDiagram, borders: Borders, regime: int, around: Mapping[int, str]
) -> Card:
    data, inside = run.data, run.regimes == regime
    points, notes = np.flatnonzero(inside), list(_notes(borders, regime))
    formula = None
    if not inside.all():
        # Scattered points can form islands, and a regime then has no neighbour.
        outside = np.isin(run.regimes, list(around)) if around else None
        try:
            formula = find(data, inside, outside, FitSettings(), run, effort=_EFFORT)[0]
            formula = with_order(formula, order_of(diagram, inside, outside))
        except PhasescopeError as error:
            notes.append(str(error))
    where = f"{len(points):,} of {data.points:,} points"
    if data.parameters:
        where += f" ({sweep.extent(data.parameters, data.theta[points])})"
    if around:
        where += f", against regime{'s' if len(around) > 1 else ''} {', '.join(map(str, around))}"
    return Card(
        regime=regime,
        title=f"Regime {regime}",
        where=where,
        points=points.tolist(),
        mean_image=_images(site_maps(data, points)),
        conditionals=_images(run.conditionals_at(points)),
        formula=formula,
        boundaries=[
            Boundary(
                neighbour=other,
                kind=kind,
                text=f"The boundary with regime {other} {_VERDICTS[kind]}.",
            )
            for other, kind in around.items()
        ],
        notes=notes,
    )


def _notes(borders: Borders, regime: int) -> Iterator[str]:
    sizes = np.bincount(borders.regimes)
    lengths = {other: len(edges) for other, edges in borders.around(regime).items()}
    for host, length in lengths.items():
        enclosed = length >= max(_ENCLOSED * sum(lengths.values()), 2)
        if enclosed and sizes[regime] < _SMALL * sizes[host]:
            yield f"A small regime inside regime {host}. Lasso it and look at what sets it apart."
    if (patches := borders.patches(regime)) > 1:
        yield f"It lies in {patches} separate patches of θ."


def _images(estimates: Mapping[str, Estimate]) -> dict[str, list[float | None]]:
    images: dict[str, Array] = {t: e.mean.ravel().astype(float) for t, e in estimates.items()}
    return {
        title: [value if np.isfinite(value) else None for value in image.round(5).tolist()]
        for title, image in images.items()
        if np.isfinite(image).any()
    }

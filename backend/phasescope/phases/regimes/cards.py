"""A card for each suggested regime: where it lies, what it looks like, and its formula."""

from collections.abc import Iterator, Mapping

import numpy as np
from pydantic import BaseModel

from phasescope.analysis.look import site_maps
from phasescope.arrays import Array
from phasescope.data import sweep
from phasescope.errors import PhasescopeError
from phasescope.phases.regimes.borders import Borders, Kind
from phasescope.progress import Progress, Update, reporting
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
_VERDICTS: dict[Kind, str] = {
    "ridge": "is also a ridge of the change map, as at a transition",
    "jump": "is an abrupt jump at the edge of the sweep, as at a transition: measure beyond it",
    "slope": "lies on the slope of a ridge of the change map: a transition is a little aside",
    "crossover": "is no ridge of the change map: a gradual crossover",
    "unclear": "is too faint in the change map to tell a transition from a crossover",
}


class Boundary(BaseModel):
    neighbour: int
    kind: Kind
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


def discover(run: Run, *, progress: Progress | None = None) -> list[Card]:
    """One card for each regime of a run."""
    borders = Borders(run.data.theta, run.regimes)
    kinds = {pair: borders.kind(pair, run.layer("change")) for pair in borders.crossings}
    cards, count = [], int(run.regimes.max())
    with reporting(progress) as report:
        for regime in range(1, count + 1):
            report(Update((regime - 1) / count, f"Describing regime {regime}"))
            around = {other: kinds[pair] for other, pair in borders.around(regime).items()}
            cards.append(_card(run, borders, regime, around))
    return cards


def _card(run: Run, borders: Borders, regime: int, around: Mapping[int, Kind]) -> Card:
    data, inside = run.data, run.regimes == regime
    points, notes = np.flatnonzero(inside), list(_notes(borders, regime))
    formula = None
    if not inside.all():
        # Scattered points can form islands, and a regime then has no neighbour.
        outside = np.isin(run.regimes, list(around)) if around else None
        try:
            formula = find(data, inside, outside, FitSettings(), run, effort=_EFFORT)[0]
        except PhasescopeError as error:
            notes.append(str(error))
    against = f", against regime{'s' * (len(around) > 1)} {', '.join(map(str, around))}"
    return Card(
        regime=regime,
        title=f"Regime {regime}",
        where=f"{len(points):,} of {data.points:,} points"
        + f" ({sweep.extent(data.parameters, data.theta[points])})" * bool(data.parameters)
        + against * bool(around),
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
    lengths = {other: len(borders.crossings[p]) for other, p in borders.around(regime).items()}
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

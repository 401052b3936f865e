"""Maps of observables: their means over the shots of each point, with errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset, Layer
from phasescope.data.layer import Scale
from phasescope.observables.grammar import parse
from phasescope.observables.observable import Evaluator, Observable
from phasescope.observables.table import Shots
from phasescope.progress import Progress, Update, silent
from phasescope.stats.means import point_means

FEWEST_MATCHES = 10
"""A Pauli string that fewer shots of a point match is not measurable there."""
_GROUPS = 10


@dataclass(frozen=True)
class Quantity:
    """An observable with the words that its map is shown under; see `Layer`."""

    key: str
    title: str
    about: str
    observable: Observable
    scale: Scale = "signed"


def measure_all(
    data: Dataset, quantities: Sequence[Quantity], progress: Progress = silent, fewest: int = 0
) -> list[Layer]:
    """In one pass over all shots. A map is blank where its observable is undefined for a shot,
    since the mean of only the other shots would mislead."""
    evaluate = Evaluator([quantity.observable for quantity in quantities], data.lattice, fewest)

    def per_shot(rows: Array) -> Array:
        progress(Update(rows[0] / data.rows, "Measuring"))
        return evaluate(Shots.of(data, rows), centred=True).T

    found = point_means(data, per_shot)
    whole = found.count == data.shots()[:, None]
    means, errors = (np.where(whole, array, np.nan).T for array in (found.mean, found.error))
    return [
        Layer(own.key, own.title, own.about, mean, error, own.scale)
        for own, mean, error in zip(quantities, means, errors, strict=True)
    ]


def measure(data: Dataset, text: str, method: Literal["mean", "median"] = "mean") -> Layer:
    """The map of an observable that is typed as text.

    Args:
        data: the shots.
        text: numbers, parameters' names and terms, such as `S_s(pi,pi) - <s_i s_j>_nn`. Of shadows
            also Pauli strings: `Z0 X1 Z2` names its sites, `ZXZ` is the mean over its places along
            a row, `sum(ZXZ)` is the sum, and `I` skips a site.
        method: `mean` over a point's shots, or the `median` of the means of ten groups of them.

    Returns:
        The map, blank where fewer than ten shots match one of the Pauli strings.

    Example:
        >>> energy = measure(shadows, "-sum(ZXZ) - h1*sum(X)")
    """
    observable = parse(text, data)
    strings = any(term.string for term in observable.terms)
    key, title = ("pauli", f"⟨{text.strip()}⟩") if strings else ("f", observable.written("text"))
    about = f"The {'median of means' if method == 'median' else 'mean'} over each point's shots. "
    quantity = Quantity(key, title, about + observable.coding(data), observable)
    (layer,) = measure_all(data, [quantity], fewest=FEWEST_MATCHES)
    blank = np.isnan(layer.values)
    if method == "median":
        # The median of ten normal values scatters 1.18 times as much as their mean.
        medians = np.where(blank, np.nan, _medians(data, observable))
        layer = replace(layer, values=medians, errors=1.18 * np.asarray(layer.errors))
    if not blank.any():
        return layer
    why = f"fewer than {FEWEST_MATCHES} shots match a string" if strings else "it is undefined"
    lack = f"Not measurable at {blank.sum()} of {data.points} points, where {why}."
    return replace(layer, about=f"{layer.about} {lack}")


def _medians(data: Dataset, observable: Observable) -> Array:
    evaluate, medians = Evaluator([observable], data.lattice), []
    for point in range(data.points):
        shots = data.thinned(10**5, points=np.array([point]))
        (values,) = evaluate(Shots.of(shots, np.arange(shots.rows)), centred=True)
        groups = np.array_split(values, min(_GROUPS, len(values)))
        medians.append(np.median([group.mean() for group in groups]))
    return np.array(medians)

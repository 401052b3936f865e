"""A first look at a data set, with no training."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from phasescope.analysis.change import change_map
from phasescope.analysis.standard import standard_quantities
from phasescope.arrays import Array
from phasescope.data import Channel, Dataset, Layer
from phasescope.observables.measuring import measure_all
from phasescope.stats.means import Estimate, point_means


def first_look(data: Dataset) -> list[Layer]:
    """Maps of density, order, neighbour correlators, the strongest peaks of S(q), and `change`.

    The map that varies most against its errors comes first, and `change` last.
    """
    quantities = standard_quantities(data)
    maps = measure_all(data, quantities)
    return [*sorted(maps, key=_contrast, reverse=True), change_map(data, quantities)]


def _contrast(layer: Layer) -> float:
    """A map's variance over θ in units of its noise."""
    assert layer.errors is not None
    known = np.isfinite(layer.values + layer.errors)
    if not known.any():
        return 0.0
    return float(layer.values[known].var() / (np.mean(layer.errors[known] ** 2) + 1e-12))


def site_maps(data: Dataset, points: Sequence[int] | Array | None = None) -> dict[str, Estimate]:
    """By title, the (1, sites) mean image of the shots, averaged over `points`."""
    chosen = np.arange(data.points) if points is None else np.unique(points)
    images = {}
    for channel in data.channels:
        mean = point_means(data, partial(_site_values, channel), points=chosen).pooled()
        for index, name in enumerate(channel.measurement.names):
            images[f"⟨{name}⟩"] = mean[:, index * data.sites : (index + 1) * data.sites]
    return images


def _site_values(channel: Channel, rows: Array) -> Array:
    return channel.measurement.image(rows).reshape(len(rows), -1)

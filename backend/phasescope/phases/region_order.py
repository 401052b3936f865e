"""The order parameter of a region that the user has drawn."""

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.observables.observable import Observable
from phasescope.phases.contours import SweepGraph
from phasescope.phases.orders import find_orders, search_sample

_LEFT_OUTSIDE = 0.25
"""The most of its typical value inside that an order parameter keeps at most points outside."""


def order_of(data: Dataset, inside: Array, outside: Array | None = None) -> Observable | None:
    """The one observable that is present at the points `inside` and vanishes `outside`, if any.

    Both are (points,) masks; `outside` defaults to all other points. Unlike the best classifier,
    it is one of the sweep's long-range orders, so a density or an energy is never the answer.
    """
    outside = ~inside if outside is None else outside
    if not inside.any() or not outside.any():
        return None
    best, least = None, _LEFT_OUTSIDE
    for order in find_orders(data, search_sample(data), SweepGraph(data.theta, data.shots())):
        far = order.candidate.far
        # A lasso is rough: it may miss a rim of its phase, or take in some of the next.
        if (order.region & order.candidate.present)[inside].mean() < 0.6:
            continue
        left = float(np.quantile(np.abs(far[outside]), 0.6) / np.median(far[inside]))
        if left < least:
            best, least = order.parameter.observable, left
    return best

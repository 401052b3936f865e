"""The order parameter of a region that the user has drawn."""

import numpy as np

from phasescope.arrays import Array
from phasescope.phases.diagram import Phase, PhaseDiagram

_LEFT_OUTSIDE = 0.25
"""The most of its typical value inside that an order parameter keeps at most points outside."""


def order_of(diagram: PhaseDiagram, inside: Array, outside: Array | None = None) -> Phase | None:
    """The phase whose order is present at the points `inside` and vanishes `outside`, if any.

    Both are (points,) masks; `outside` defaults to all other points. Unlike the best classifier,
    it is one of the sweep's long-range orders, so a density or an energy is never the answer.
    """
    outside = ~inside if outside is None else outside
    best, least = None, _LEFT_OUTSIDE
    for phase in diagram.phases:
        if phase.layer is None or not (inside.any() and outside.any()):
            continue
        # A finite lattice leaves a little of every order, and a lasso is rough: it may miss a rim
        # of its phase, or take in some of the next.
        own, values = diagram.labels == phase.number, np.abs(np.nan_to_num(phase.layer.values))
        values = values - (values[~own].min() if not own.all() else 0)
        typical = np.quantile(values[inside], 0.4)
        if typical >= np.quantile(values[own], 0.1) and typical > 0:
            left = float(np.quantile(values[outside], 0.6) / typical)
            if left < least:
                best, least = phase, left
    return best

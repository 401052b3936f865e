"""Where in θ to measure next, to narrow the boundaries."""

from typing import TYPE_CHECKING

import numpy as np

from phasescope.data.layer import theta_table
from phasescope.phases.diagram import PhaseDiagram

if TYPE_CHECKING:
    import pandas as pd


def next_points(diagram: PhaseDiagram, count: int = 20) -> "pd.DataFrame":
    """Up to `count` rows of θ, `shots`, `reason` and `priority`, the most useful first.

    Each crossing of a boundary offers its own place, then the places two errors to either side,
    which pin the slope there. The priority is the crossing's error as a share of the sweep's range.
    A diagram with no boundary gives no rows.
    """
    theta = diagram.theta
    span = np.where(np.ptp(theta, axis=0) > 0, np.ptp(theta, axis=0), 1)
    offers = []
    for boundary in diagram.boundaries:
        start, end = theta[list(boundary.edge)]
        place, error = np.array(boundary.theta), np.array(boundary.error) * np.sign(end - start)
        priority = float(np.linalg.norm(error / span))
        # Closer than a quarter of a step, a flank would only repeat the crossing.
        flank = (
            error * 2 if np.abs(8 * error).sum() > np.abs(end - start).sum() else (end - start) / 4
        )
        phases = "phases {} and {}".format(*boundary.between)
        offers.append((priority, place, f"the boundary of {phases}", boundary.edge))
        for side in (place - flank, place + flank):
            offers.append((priority / 4, side, f"beside the boundary of {phases}", boundary.edge))
    chosen = sorted(offers, key=lambda offer: -offer[0])[:count]
    places = np.reshape([offer[1] for offer in chosen], (len(chosen), theta.shape[1]))
    columns = {
        "shots": np.array([diagram.shots[list(offer[3])].max() for offer in chosen], np.int64),
        "reason": np.array([offer[2] for offer in chosen], str),
        "priority": np.array([float(f"{offer[0]:.3g}") for offer in chosen]),
    }
    names = [parameter.name for parameter in diagram.parameters]
    return theta_table(names, places.clip(theta.min(axis=0), theta.max(axis=0)), columns)

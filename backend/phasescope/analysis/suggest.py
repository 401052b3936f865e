"""Where in θ to measure next."""

from typing import TYPE_CHECKING

import numpy as np

from phasescope.analysis.boundaries import Borders
from phasescope.data.layer import theta_table

if TYPE_CHECKING:
    import pandas as pd

    from phasescope.vae.run import Run

_REASONS = np.array(["a steep step of the maps", "a boundary of regimes", "large errors"])


def suggest(run: "Run", count: int = 20) -> "pd.DataFrame":
    """Up to `count` rows of θ, `shots`, `reason` and `priority`, the most useful first.

    A priority is what the maps leave open, in units of their spread: at a measured point two
    standard errors, and halfway between two points half of their difference beyond its noise.
    Boundaries count twice. With no active latent, the points with the fewest shots come first.
    """
    data, borders = run.data, Borders(run.data.theta, run.regimes)
    edges, crossing = borders.edges, borders.crossing
    spread = run.latents.std(axis=0) + 1e-12
    z, errors = run.latents / spread, np.nan_to_num(run.latent_errors / spread, nan=1.0)
    squares = np.diff(z[edges], axis=1)[:, 0] ** 2 - (errors[edges] ** 2).sum(axis=1)
    between = np.sqrt(np.maximum(squares.sum(axis=1), 0)) / 2 * (1 + crossing)
    at = 2 * np.linalg.norm(errors, axis=1) if len(run.active) else data.shots() ** -0.5
    priority = np.r_[between, at]
    ends = np.vstack([edges, np.repeat(np.arange(data.points)[:, None], 2, axis=1)])

    # One suggestion for each measured point spreads them along the boundaries.
    chosen: list[int] = []
    served = np.zeros(data.points, bool)
    for candidate in np.argsort(-priority, kind="stable").tolist():
        if len(chosen) == count or not priority[candidate] > 0:
            break
        if not served[ends[candidate]].any():
            served[ends[candidate]] = True
            chosen.append(candidate)
    columns = {
        "shots": np.full(len(chosen), int(np.median(data.shots()))),
        "reason": _REASONS[np.r_[crossing, np.full(data.points, 2)][chosen]],
        "priority": priority[chosen].round(4),
    }
    return theta_table(data.names, data.theta[ends[chosen]].mean(axis=1), columns)

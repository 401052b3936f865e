"""Where in θ to measure next."""

from typing import TYPE_CHECKING

import numpy as np

from phasescope.arrays import Array
from phasescope.data.layer import theta_table
from phasescope.phases.api import find_phases
from phasescope.phases.diagram import PhaseDiagram
from phasescope.phases.next_points import next_points
from phasescope.phases.regimes.borders import Borders
from phasescope.vae.run import Run

if TYPE_CHECKING:
    import pandas as pd

_REASONS = np.array(["a steep step of the maps", "a boundary of regimes", "large errors"])
_WORTHWHILE = 0.1
"""The share of the highest priority below which the maps count as settled."""


def suggest(run: Run, count: int = 20, *, diagram: PhaseDiagram | None = None) -> "pd.DataFrame":
    """Up to `count` rows of θ, `shots`, `reason` and `priority`, the most useful first.

    They aim at the errors of the phase boundaries or, in a sweep that has none, at what the
    run's maps leave open.
    """
    diagram = diagram or find_phases(run.data)
    return next_points(diagram, count) if diagram.boundaries else _within_a_phase(run, count)


def _within_a_phase(run: Run, count: int) -> "pd.DataFrame":
    """A priority is what the maps leave open, in units of their spread: halfway between two points
    half of their difference beyond its noise, and at a point two errors beyond the usual ones.
    Boundaries count twice. With no active latent, the points with the fewest shots come first.
    """
    data, borders = run.data, Borders(run.data.theta, run.regimes)
    edges, crossing = borders.edges, borders.crossing
    spread = run.latents.std(axis=0) + 1e-12
    z, errors = run.latents / spread, np.nan_to_num(run.latent_errors / spread, nan=1.0)
    squares = np.diff(z[edges], axis=1)[:, 0] ** 2 - (errors[edges] ** 2).sum(axis=1)
    between = np.sqrt(np.maximum(squares.sum(axis=1), 0)) / 2
    spread_out = np.count_nonzero(np.ptp(data.theta, axis=0)) > 1
    if spread_out:
        between *= 1 + crossing
    elif (steps := _steps_along_a_line(run, edges)).any():
        between = steps / steps.max() * between.max()
    at = 2 * np.linalg.norm(errors, axis=1) if len(run.active) else data.shots() ** -0.5
    if between.any():
        # Errors that every point has are no reason to repeat one, least of all on a plateau.
        at = np.maximum(at - np.median(at), 0)
    priority = np.r_[between, at]
    ends = np.vstack([edges, np.repeat(np.arange(data.points)[:, None], 2, axis=1)])

    # One suggestion for each measured point spreads them along the boundaries.
    chosen: list[int] = []
    served = np.zeros(data.points, bool)
    for candidate in np.argsort(-priority, kind="stable").tolist():
        if len(chosen) == count or not priority[candidate] > _WORTHWHILE * priority.max():
            break
        if not served[ends[candidate]].any():
            served[ends[candidate]] = spread_out
            chosen.append(candidate)
    columns = {
        "shots": np.full(len(chosen), int(np.median(data.shots()))),
        "reason": _REASONS[np.r_[crossing, np.full(data.points, 2)][chosen]],
        "priority": priority[chosen].round(4),
    }
    return theta_table(data.names, data.theta[ends[chosen]].mean(axis=1), columns)


def _steps_along_a_line(run: Run, edges: Array) -> Array:
    """(edges,) from `change`, since a latent crowds the few points of a steep step together."""
    change = run.layer("change")
    assert change.errors is not None
    sure = np.nan_to_num(change.values - 2 * change.errors)[edges].min(axis=1)
    lengths = np.linalg.norm(np.diff(run.data.theta[edges], axis=1)[:, 0], axis=1)
    return np.asarray(np.sqrt(np.maximum(sure, 0)) * lengths)

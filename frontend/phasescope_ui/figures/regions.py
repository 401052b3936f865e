"""Phases on a grid, filled up to their boundaries and not to the edges of their points' cells."""

from collections import defaultdict

import numpy as np

from phasescope.arrays import Array
from phasescope_ui.figures import style
from phasescope_ui.figures.phases import Phases, placed
from phasescope_ui.figures.plane import Plane
from phasescope_ui.figures.style import Trace

_AROUND = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])


def patches(plane: Plane, labels: Array, phases: Phases) -> list[Trace]:
    """What to paint over a heat map of `labels`, in each square of four points that differ.

    Each corner's phase gets the part from that corner to the crossings on its two sides, and on to
    the middle of all the square's crossings.
    """
    crossings = {
        frozenset(one.edge): placed(plane, np.array([one.theta]))[0]
        for one in phases.crossing(plane)
    }
    # The outer points are repeated on the frame, so that regions reach it.
    points = np.pad(plane.raster(np.arange(len(labels)), -1).astype(int), 1, "edge")
    xs, ys = (np.r_[e[0], at, e[-1]] for e, at in zip(plane.borders, plane.ticks, strict=True))
    squares = np.lib.stride_tricks.sliding_window_view(points, (2, 2))
    mixed = (np.ptp(labels[squares], axis=(2, 3)) > 0) & (squares.min(axis=(2, 3)) >= 0)
    outlines: dict[int, list[Array]] = defaultdict(list)
    for first in np.argwhere(mixed):
        rows, columns = (first + _AROUND).T
        own, corners = points[rows, columns], np.column_stack([xs[columns], ys[rows]])
        sides = (corners + np.roll(corners, -1, axis=0)) / 2
        for side, pair in enumerate(zip(own.tolist(), np.roll(own, -1).tolist(), strict=True)):
            if (crossing := crossings.get(frozenset(pair))) is not None:
                sides[side, side % 2] = crossing[side % 2]
        middle = sides[labels[own] != np.roll(labels[own], -1)].mean(axis=0)
        for i, number in enumerate(labels[own].astype(int).tolist()):
            outlines[number] += [corners[i], sides[i], middle, sides[i - 1], middle * np.nan]
    return [_filled(np.array(outline), style.tint(number)) for number, outline in outlines.items()]


def _filled(outline: Array, colour: str) -> Trace:
    # The line closes the hairs between neighbouring parts.
    fill = {"fill": "toself", "fillcolor": colour, "line": {"color": colour, "width": 1}}
    return style.overlay(*outline.T, mode="lines", showlegend=False, **fill)

"""Where each line of a sweep passes from one phase to another."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.phases.contours import Contour, SweepGraph, jumps
from phasescope.phases.orders import Order
from phasescope.phases.transitions import Split

Kind = Literal["transition", "crossover"]


@dataclass(frozen=True)
class Boundary:
    """One crossing. With one size of system it is a pseudo-critical point."""

    theta: tuple[float, ...]
    error: tuple[float, ...]
    """One standard error; 0 for a parameter that is fixed along this line of the sweep."""
    between: tuple[int, int]
    """The two phases, the lower number first."""
    kind: Kind
    evidence: str
    edge: tuple[int, int]
    """The θ points on either side."""


@dataclass(frozen=True, eq=False)
class Cause:
    """A map whose level divides phases, and what kind of boundary that is on each edge."""

    contour: Contour
    proven: Array
    """(edges,) bool"""
    evidence: list[str]
    """For each edge."""


def of_order(order: Order, graph: SweepGraph) -> Cause | None:
    found, candidate, name = order.contour, order.candidate, order.parameter.text
    if found is None:
        return None
    abrupt = jumps(graph, order.parameter.layer, found.above) | found.kinked
    unresolved = np.ptp(found.values[graph.edges], axis=1) > 0.5 * np.ptp(found.values)
    collective = candidate.fluctuating | graph.beside(candidate.fluctuating)
    passed = found.flattens(1) or (found.flattens(-1) and candidate.keeps(0.7).max() > 2)
    name = name if len(name) < 60 else "The order parameter"

    def verdict(edge: int) -> tuple[bool, str]:
        if abrupt[edge]:
            return True, "sets in with a kink" if found.kinked else "jumps"
        if unresolved[edge]:
            return True, "sets in within one step of the sweep"
        if not passed:
            return False, "still grows fastest where the sweep ends: a transition may lie beyond"
        if collective[graph.edges[edge]].any():
            return True, "is steepest here, and fluctuates across a quarter of the system"
        return False, "is steepest here, but the sites do not fluctuate together"

    proven, words = zip(*map(verdict, range(len(graph.edges))), strict=True)
    return Cause(found, np.array(proven), [f"{name} {text}." for text in words])


def of_split(split: Split) -> Cause:
    smooth = f"{split.indicator.text} passes the same level smoothly."
    return Cause(
        split.contour, split.proven, [split.evidence if p else smooth for p in split.proven]
    )


def boundaries(graph: SweepGraph, labels: Array, causes: list[list[Cause]]) -> list[Boundary]:
    """One for each edge between two phases. `causes` lists the maps that define each phase."""
    found = []
    for index in np.flatnonzero(graph.crossing(labels)).tolist():
        edge = graph.edges[index]
        low, high = sorted(labels[edge].tolist())
        sides = causes[low - 1], causes[high - 1]
        differing = [c for c in sides[0] + sides[1] if (c in sides[0]) != (c in sides[1])]
        crossings = {c: at for c in differing if (at := c.contour.crossed(edge))}
        share, error = 0.5, 12**-0.5
        if crossings:
            shares, errors = np.array(list(crossings.values())).T
            share, error = shares.mean(), np.hypot(errors.mean(), shares.std())
        cause = max(crossings or differing, key=lambda cause: cause.proven[index])
        start, end = graph.theta[edge]
        found.append(
            Boundary(
                theta=tuple((start + share * (end - start)).tolist()),
                error=tuple((error * np.abs(end - start)).tolist()),
                between=(low, high),
                kind="transition" if cause.proven[index] else "crossover",
                evidence=cause.evidence[index],
                edge=(int(edge[0]), int(edge[1])),
            )
        )
    return sorted(found, key=lambda boundary: (boundary.between, boundary.theta))

"""Boundaries in words, the same in the dashboard and in the report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Parameter
from phasescope.phases.boundaries import Boundary
from phasescope_ui.figures.phases import Phases
from phasescope_ui.figures.plane import is_projected
from phasescope_ui.text import ONE_PHASE, count, measured

_MOST_CROSSINGS = 60
"""That are listed for one pair of phases. `boundaries.csv` has them all."""


@dataclass(frozen=True)
class Border:
    """All that lies between two phases."""

    title: str
    statement: str
    crossings: list[tuple[str, str]]
    """Each one's kind and place, and its evidence."""
    unlisted: int


def caption(theta: Array, phases: Phases) -> str:
    """Of the diagram's figure."""
    if len(phases.names) == 1:
        return ONE_PHASE
    if is_projected(theta):
        return "Found from the shots alone, with no model. A projection of θ shows no boundaries."
    return (
        "Found from the shots alone, with no model. A solid boundary is a transition and a dashed "
        "one a crossover, each with one standard error."
    )


def borders(parameters: Sequence[Parameter], phases: Phases) -> list[Border]:
    found = []
    for pair in sorted({boundary.between for boundary in phases.boundaries}):
        own = [boundary for boundary in phases.boundaries if boundary.between == pair]
        crossings = [(_place(parameters, one), one.evidence) for one in own[:_MOST_CROSSINGS]]
        title = " and ".join(f"{phases.names[number - 1]} ({number})" for number in pair)
        statement = crossings[0][0] if len(own) == 1 else _overall(parameters, own)
        found.append(Border(f"Between {title}", statement, crossings, len(own) - len(crossings)))
    return found


def _place(parameters: Sequence[Parameter], boundary: Boundary) -> str:
    values = zip(parameters, boundary.theta, boundary.error, strict=True)
    where = [f"{p.name} = {measured(value, error)} {p.unit}".strip() for p, value, error in values]
    return f"A {boundary.kind} at {', '.join(where[:4])}{', …' if where[4:] else '.'}"


def _overall(parameters: Sequence[Parameter], crossings: Sequence[Boundary]) -> str:
    kinds = Counter(boundary.kind for boundary in crossings).most_common()
    said = ", and ".join(f"a {kind} at {count(number, 'crossing')}" for kind, number in kinds)
    errors = np.transpose([boundary.error for boundary in crossings])
    typical = [
        f"{np.median(column[column > 0]):.2g} in {parameter.label}"
        for parameter, column in zip(parameters[:3], errors, strict=False)
        if column.any()
    ]
    return f"It is {said}." + (f" The median error is {' and '.join(typical)}." if typical else "")

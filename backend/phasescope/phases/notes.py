"""What a reader of a phase diagram should know besides."""

from collections.abc import Iterator

import numpy as np

from phasescope.analysis.constraints import MOST_SITES
from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.phases.candidates import Candidate
from phasescope.phases.orders import Order
from phasescope.phases.transitions import FEWEST_SHOTS

PSEUDO_CRITICAL = (
    "One size gives pseudo-critical points: each boundary is where this lattice changes fastest, "
    "and its error is that of the shots. The transition of an infinite system lies elsewhere; "
    "sweeps of several sizes can find it."
)


def passed_over(waves: list[Candidate], rest: Array) -> str | None:
    """A word on the most widespread pattern among the points `rest`, which have no order."""
    counts = [int(np.count_nonzero(wave.extended & rest)) for wave in waves]
    if not counts or max(counts) <= 0.1 * rest.sum():
        return None
    return (
        f"The pattern of {waves[int(np.argmax(counts))].terms[0].name} extends over a quarter of "
        f"the system or more at {max(counts)} of the points with no order. It makes no phase, "
        "because domain walls cut it short, or because it was prepared or follows a drive."
    )


def caveats(data: Dataset, orders: list[Order], rest: Array) -> Iterator[str]:
    """On orders that fade with no boundary, and on the search of the points `rest`."""
    for order in orders:
        far = order.candidate.far
        if order.contour is None and far.min() < 0.75 * far.max():
            yield (
                f"{order.parameter.text[:60]} falls by {1 - far.min() / far.max():.0%} within the "
                "sweep but nowhere vanishes. Its boundary may lie beyond."
            )
    if not rest.any():
        return
    independent = (data.shots() / data.correlation.times)[rest]
    if np.median(independent) < 2 * FEWEST_SHOTS:
        yield (
            f"A typical point with no order has only {np.median(independent):.1f} independent "
            "shots, which may be too few to prove an order or a transition that is there."
        )
    yield (
        "Order was looked for at every wave vector of the sites, their bonds and products across "
        "channels, in strings along chains, and in patterns with no period; and constraints among "
        f"products of up to {MOST_SITES} two-level sites."
    )

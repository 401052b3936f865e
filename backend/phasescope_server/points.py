"""θ points travel as lists of indices, and the science takes masks."""

from collections.abc import Sequence

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.errors import PhasescopeError


def mask(data: Dataset, points: Sequence[int]) -> Array:
    if max(points, default=0) >= data.points:
        raise PhasescopeError(f"There is no point {max(points)}; they are 0 to {data.points - 1}.")
    chosen = np.zeros(data.points, bool)
    chosen[list(points)] = True
    return chosen


def masks(
    data: Dataset, inside: Sequence[int], outside: Sequence[int] | None
) -> tuple[Array, Array | None]:
    return mask(data, inside), None if outside is None else mask(data, outside)

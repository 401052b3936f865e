"""Region files: the θ columns and a `label`, `in` or `out`. Points not listed are left out."""

from typing import TYPE_CHECKING

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset, Layer
from phasescope.data.layer import table

if TYPE_CHECKING:
    import pandas as pd


def region_table(data: Dataset, inside: Array, outside: Array | None = None) -> "pd.DataFrame":
    """With no `outside`, every other point is out."""
    labels = Layer("label", "", "", np.where(inside, "in", "out"))
    frame = table(data, [labels]).drop(columns="shots")
    return frame if outside is None else frame[inside | outside]

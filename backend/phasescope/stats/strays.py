"""Stray values, such as a camera's 9999, which would otherwise decide a fit on their own."""

from dataclasses import replace

import numpy as np

from phasescope.arrays import WORK_CELLS
from phasescope.data import Dataset

_RARE = 0.01
"""The share of all values at each end, and of a point's values, that can be stray."""
_OF_A_FIT = "the fit and the scores. The map uses every value."
_FAR = 3
"""A stray value lies this many times the range of the others beyond it."""


def without_strays(data: Dataset, of: str = _OF_A_FIT) -> tuple[Dataset, list[str]]:
    """The data with stray real values taken as not measured, and a note on each such channel.

    The note ends with what they were left out `of`.
    """
    channels, notes = list(data.channels), []
    for index, channel in enumerate(channels):
        if channel.measurement.bounded:
            continue
        sample = channel.values[:: channel.values.size * 16 // WORK_CELLS + 1]
        sample = sample[~np.isnan(sample)]
        low, high = np.quantile(sample, [_RARE, 1 - _RARE]) if len(sample) else (0, 0)
        reach = _FAR * (high - low) or np.inf
        stray = (channel.values < low - reach) | (channel.values > high + reach)
        if not stray.any():
            continue
        # Where many values of one point are extreme, that is its state.
        rows = np.diff(data.offsets)
        at_points = np.add.reduceat(stray.sum(axis=1), data.offsets[:-1])
        stray &= np.repeat(at_points <= np.maximum(_RARE * rows * data.sites, 1), rows)[:, None]
        if found := int(stray.sum()):
            worst = max(channel.values[stray], key=lambda value: abs(value - low))
            channels[index] = replace(channel, values=np.where(stray, np.nan, channel.values))
            notes.append(
                f"Stray values of {channel.name} ({found:,} of {stray.size:,}, the farthest "
                f"{worst:g}) were left out of {of}"
            )
    return (replace(data, channels=tuple(channels)) if notes else data), notes

"""θ that was read back with noise, or saved with different precision."""

import math

import numpy as np

from phasescope.arrays import Array
from phasescope.choosing import typed_axes
from phasescope.readers.errors import Question
from phasescope.readers.log import Log
from phasescope.readers.theta.columns import Columns, is_clock, is_restless
from phasescope.readers.vocabulary import AUXILIARY_NAME

_APART_IN_NOISE = 3
_APART = 50
"""Values form groups if the gaps between groups are this many times those within them.

The smaller figure is for a value that differs in nearly every shot, as no setting does.
"""


def rounded(columns: Columns, sizes: Array, log: Log) -> Columns:
    """Rounded as the option says. Without it, values in tight groups are asked about."""
    answer = log.options.rounding
    steps = typed_axes(answer) if answer and answer not in ("groups", "none") else {}
    result = dict(columns)
    for name, values in columns.items():
        if name in steps:
            step = steps[name][0]
            if step <= 0 or len(steps[name]) > 1:
                raise Question(f"{name} needs one positive step, as in {name}=0.01.", "rounding")
            log.apply("rounding", name)
            result[name] = np.round(
                np.round(values / step) * step, 12 - math.floor(math.log10(step))
            )
        elif not (AUXILIARY_NAME.fullmatch(name) or is_clock(name, values) or steps):
            result[name] = _grouped(name, merge_copies(values), sizes, log)
    return result


def _grouped(name: str, values: Array, sizes: Array, log: Log) -> Array:
    distinct, index = np.unique(values, return_inverse=True)
    if not np.isfinite(distinct).all():
        return values
    noisy = is_restless(values, sizes) and 2 * len(distinct) > sizes.sum()
    starts = _tight_groups(distinct, _APART_IN_NOISE if noisy else _APART)
    if starts is None:
        return values
    width = _widths(distinct, starts).max()
    question = (
        f"The {len(distinct):,} values of {name} lie in {len(starts):,} groups no wider than "
        f"{width:.2g}, as if it was read back with noise. Round each group to one value?"
    )
    if log.ask("rounding", ["groups", "none"], question) == "none":
        return values
    group = np.searchsorted(starts, index, side="right") - 1
    means = np.bincount(group, values * sizes) / np.bincount(group, sizes)
    return np.asarray(means.round(-math.floor(math.log10(width)))[group])


def _tight_groups(distinct: Array, ratio: float) -> Array | None:
    """Where each group starts among ascending values, if most values have close neighbours."""
    gaps = np.diff(distinct)
    ranked = np.sort(gaps)
    for least in ranked[1:][ranked[1:] >= ratio * ranked[:-1]]:
        starts = np.r_[0, np.flatnonzero(gaps >= least) + 1]
        widths = _widths(distinct, starts)
        if least > widths.max() and 2 * np.count_nonzero(widths) > len(starts):
            return np.asarray(starts)
    return None


def _widths(distinct: Array, starts: Array) -> Array:
    return np.asarray(np.maximum.reduceat(distinct, starts) - distinct[starts])


def merge_copies(values: Array) -> Array:
    """With 0.3, 0.30000000000000004 and single precision's 0.30000001192092896 as one value."""
    distinct, index = np.unique(values, return_inverse=True)
    if len(distinct) < 2 or not np.isfinite(distinct).all():
        return values
    gaps, size = np.diff(distinct), np.abs(distinct)
    same = gaps <= 1e-13 * size.max()
    # A fine scan around a large value has a row of such small steps, and a copy only one.
    close = (
        ~same
        & (gaps <= np.finfo(np.float32).eps * size[1:])
        & (distinct[1:] % 1 + distinct[:-1] % 1 > 0)
    )
    steps = gaps[~same & ~close]
    lone = gaps[close].sum() < 1e-3 * steps.min(initial=size.max()) and not np.any(
        close[2:] & close[1:-1] & close[:-2]
    )
    same |= close & lone
    group = np.r_[0, np.cumsum(~same)]
    merged = distinct[np.r_[True, ~same]]
    for number in np.unique(group[1:][same]):
        merged[number] = min(distinct[group == number].tolist(), key=lambda value: len(repr(value)))
    return np.asarray(merged[group][index])

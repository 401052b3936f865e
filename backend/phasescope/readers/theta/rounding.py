"""θ that was read back with noise, or saved with different precision."""

import math
from collections.abc import Container

import numpy as np

from phasescope.arrays import Array
from phasescope.option_types import typed_axes
from phasescope.readers import named_for
from phasescope.readers.errors import Question
from phasescope.readers.log import Log
from phasescope.readers.numbers import count_points
from phasescope.readers.theta.columns import Columns, is_clock, is_restless

_APART_IN_NOISE = 3
_APART = 50
"""Values form groups if the gaps between groups are this many times those within them.

The smaller figure is for a value that differs in nearly every shot, as no setting does.
"""


def rounded(columns: Columns, exact: Container[str], sizes: Array, log: Log) -> Columns:
    """Those that are not `exact`, rounded as the option says. Without it, noise is asked about."""
    steps, result = _steps(log), dict(columns)
    for name in (name for name in columns if name not in exact):
        result[name] = values = _merged_copies(columns[name])
        if name in steps:
            log.apply("rounding", name)
            result[name] = _to_step(values, steps[name])
            continue
        other = steps or named_for.auxiliary(name) or is_clock(name, values)
        if other or (grouped := _grouped(values, sizes)) is None:
            continue
        unasked = log.options.rounding is None and log.options.parameters is None
        if unasked and _is_read_back(name, grouped, columns):
            log.skip(name, "It follows another parameter, with noise.")
            del result[name]
        elif _agreed(name, values, grouped, log):
            result[name] = grouped
    return result


def check_steps(columns: Columns, log: Log) -> None:
    for name in _steps(log):
        if ("rounding", name) not in log.applied:
            question = f"{name} is none of the parameters read ({', '.join(columns)})."
            raise Question(question, "rounding")


def _steps(log: Log) -> dict[str, float]:
    """The step of each parameter that the option names."""
    answer = log.options.rounding
    steps = {} if answer in (None, "groups", "none") else typed_axes(str(answer))
    for name, step in steps.items():
        if len(step) > 1 or step[0] <= 0:
            raise Question(f"{name} needs one positive step, as in {name}=0.01.", "rounding")
    return {name: float(step[0]) for name, step in steps.items()}


def _to_step(values: Array, step: float) -> Array:
    """The nearest multiples, with 3 × 0.1 as 0.3."""
    multiples, index = np.unique(np.round(values / step), return_inverse=True)
    return np.array([float(f"{multiple * step:.14g}") for multiple in multiples])[index]


def _grouped(values: Array, sizes: Array) -> Array | None:
    """Each value as the mean of its tight group, to the digits of the noise, if any."""
    distinct, index = np.unique(values, return_inverse=True)
    if not np.isfinite(distinct).all():
        return None
    noisy = is_restless(values, sizes) and 2 * len(distinct) > sizes.sum()
    starts = _tight_groups(distinct, _APART_IN_NOISE if noisy else _APART)
    if starts is None:
        return None
    group = np.searchsorted(starts, index, side="right") - 1
    means = np.bincount(group, values * sizes) / np.bincount(group, sizes)
    digits = -math.floor(math.log10(_widths(distinct, starts).max()))
    return np.asarray(means.round(digits)[group])


def _is_read_back(name: str, grouped: Array, columns: Columns) -> bool:
    """Whether another column holds the values that were set, one for each group."""
    groups = count_points([grouped])
    others = (columns[other] for other in filter(named_for.quantity, columns.keys() - {name}))
    return any(count_points([own]) == groups == count_points([own, grouped]) for own in others)


def _agreed(name: str, values: Array, grouped: Array, log: Log) -> bool:
    question = (
        f"The {count_points([values]):,} values of {name} lie in {count_points([grouped]):,} "
        f"groups, within {np.abs(values - grouped).max():.1g} of their centres, as if it was read "
        "back with noise. Round each group to one value?"
    )
    return log.ask("rounding", ["groups", "none"], question) == "groups"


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


def _merged_copies(values: Array) -> Array:
    """With 0.3, 0.30000000000000004 and single precision's 0.30000001192092896 as one value."""
    distinct, index = np.unique(values, return_inverse=True)
    if len(distinct) < 2 or not np.isfinite(distinct).all():
        return values
    gaps, size = np.diff(distinct), np.abs(distinct)
    same = gaps <= 1e-13 * size.max()
    whole = (distinct[1:] % 1 == 0) & (distinct[:-1] % 1 == 0)
    single = ~same & ~whole & (gaps <= np.finfo(np.float32).eps * size[1:])
    # A fine scan around a large value has a row of such small steps, or others of a like size.
    in_a_row = np.any(single[2:] & single[1:-1] & single[:-2])
    least_step = gaps[~same & ~single].min(initial=size.max())
    if not in_a_row and _APART * gaps[single].max(initial=0) < least_step:
        same |= single
    group = np.r_[0, np.cumsum(~same)]
    bounds = np.flatnonzero(np.r_[True, ~same, True])
    merged = distinct[bounds[:-1]]
    for number in np.unique(group[1:][same]):
        copies = distinct[bounds[number] : bounds[number + 1]].tolist()
        merged[number] = min(copies, key=lambda value: len(repr(value)))
    return np.asarray(merged[group][index])

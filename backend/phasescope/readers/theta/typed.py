"""θ that is given as a list of values, for files in order or for equal blocks of shots."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from phasescope.arrays import Array
from phasescope.option_types import grid_points, typed_axes
from phasescope.readers import limits
from phasescope.readers.errors import Question
from phasescope.readers.log import Choice, Log
from phasescope.readers.records import Record
from phasescope.readers.theta.columns import Columns
from phasescope.readers.theta.labels import path_labels, signed_order

_LISTED_FILES = 12


def with_typed(records: Sequence[Record], log: Log) -> list[Record]:
    """The records with the values of the option `theta`."""
    text = log.apply("theta")
    axes = typed_axes(text)
    limits.check(math.prod(map(len, axes.values())), limits.POINTS, "typed points")
    theta = dict(zip(axes, grid_points(axes).T, strict=True)) if axes else {}
    order = signed_order([record.source for record in records], log, list(axes))
    ordered = [records[index] for index in order]
    typed = _for_numbered(ordered, axes, theta) or in_equal_blocks(ordered, theta)
    _check_names(typed, theta, log)
    if len({record.source for record in records}) > 1:
        names = [record.source for record in ordered[:_LISTED_FILES]]
        more = ", …" if len(records) > _LISTED_FILES else "."
        reason = f"The values go in this order to {', '.join(names)}{more}"
        log.choices["theta"] = Choice("theta", text, (text,), reason)
    return [typed[index] for index in np.argsort(order)]


def _for_numbered(records: Sequence[Record], axes: Columns, theta: Columns) -> list[Record] | None:
    """Values in place of the numbers of a sweep: for all records' points, or for those of each."""
    if not all(record.numbered for record in records):
        return None
    typed, points = [len(axis) for axis in axes.values()], len(next(iter(theta.values()), ()))
    blocks = [len(record.blocks) for record in records]
    if points != sum(blocks) and set(blocks) != {points}:
        if points in (1, len(records)):
            return None
        raise records[0].error(
            f"Its sweep has {blocks[0]:,} points, but {points:,} values were typed."
        )
    shape = [len(np.unique(index)) for index in records[0].theta.values()]
    if len(shape) > 1 and len(typed) > 1 and typed[-len(shape) :] != shape:
        raise records[0].error(
            f"Its sweep has the shape {tuple(shape)}, but the typed axes have {tuple(typed)}."
        )
    if points != sum(blocks):  # The records still need telling apart.
        return [replace(record, theta=theta) for record in records]
    ends = itertools.pairwise(np.cumsum([0, *blocks]))
    return [
        replace(record, theta={k: v[start:stop] for k, v in theta.items()}, numbered=False)
        for record, (start, stop) in zip(records, ends, strict=True)
    ]


def _check_names(records: Sequence[Record], theta: Columns, log: Log) -> None:
    """The values that the files' names state must not be dealt out to them in another order."""
    found = path_labels([record.source for record in records], log)
    stated = [{label.name: label.value for label in own} for own in found]
    for name in theta:
        named = np.array([own.get(name, np.nan) for own in stated])
        given = np.array([record.theta[name][0] for record in records])
        wrong = ~np.isclose(named, given, atol=0)
        if wrong.any() and np.allclose(np.sort(named), np.sort(given), atol=0):
            index = int(wrong.argmax())
            raise Question(
                f"{records[index].source} would get {name} = {given[index]:g}, against its name. "
                "Values go to the files in ascending order of their names.",
                "theta",
            )


def in_equal_blocks(records: Sequence[Record], theta: Mapping[str, Array]) -> list[Record]:
    """Give each record one point or, if their numbers differ, an equal share of the points."""
    points = len(next(iter(theta.values()), [0]))
    if len(records) > 1 and points == 1:
        theta, points = {k: np.repeat(v, len(records)) for k, v in theta.items()}, len(records)
    share = points // len(records)
    for record in records:
        if points % len(records) or record.rows % share:
            among = f" in {len(records)} files" if len(records) > 1 else ""
            raise record.error(
                f"Its {record.rows:,} rows do not split into equal blocks for "
                f"{points:,} values of θ{among}."
            )
        if len(record.blocks) > 1 and (share > 1 or theta.keys() & record.theta.keys()):
            raise record.error(
                f"It has its own θ ({', '.join(record.theta)}), and more is "
                "given in blocks. To replace its own, set the option `parameters` to none."
            )
    return [
        _with_theta(record, {k: v[i * share : (i + 1) * share] for k, v in theta.items()})
        for i, record in enumerate(records)
    ]


def _with_theta(record: Record, theta: Mapping[str, Array]) -> Record:
    """Add parameters that have one value for the record, or one for each of its equal blocks."""
    blocks = max(len(record.blocks), *map(len, theta.values()), 1)
    spread = {name: np.broadcast_to(v, blocks) for name, v in {**record.theta, **theta}.items()}
    sizes = record.sizes if len(record.blocks) > 1 else None
    return replace(record, theta=spread, sizes=sizes, numbered=False)

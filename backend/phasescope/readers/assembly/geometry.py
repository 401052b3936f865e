"""The lattice of a set of records: given by them, asked for, or proposed from correlations."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phasescope.arrays import WORK_CELLS, Array
from phasescope.data import Channel, Lattice
from phasescope.option_types import lengths
from phasescope.readers.errors import Question
from phasescope.readers.log import Log
from phasescope.readers.records import Record

_MOST_SITES = 400


def lattice(records: Sequence[Record], channel: Channel, log: Log) -> Lattice:
    first, periodic = records[0], log.apply("periodic")
    sites, periods = first.sites, tuple(first.facts.get("periods", ()))
    if first.positions is not None and log.apply("lattice") is None:
        positions = _positions(first)
        for record in records:
            if record.positions is not None:
                _check_arrangement(record, positions, first)
        if periodic and not any(periods):
            periods = tuple(_period(column) for column in positions.T)
        return Lattice(positions, _grid(positions), () if periodic is False else periods)
    shapes = {_spelled(r.shape) for r in records if r.shape and (len(r.shape) > 1 or r.facts)}
    edge = round(sites ** (1 / 3))
    cube = [_spelled([edge] * 3)] if edge**3 == sites > 1 else []
    possible = [str(sites), *cube, *(f"{sites // width}x{width}" for width in _widths(sites))]
    if len(shapes) > 1:
        chosen = log.ask("lattice", sorted(shapes), "The files have different lattices.")
    elif log.apply("lattice") is None and shapes:
        chosen = shapes.pop()
    else:
        proposal, reason = _propose(channel)
        chosen = log.options.lattice or proposal
        if len(possible) > 1:
            log.choose("lattice", proposal, possible, reason)
    if math.prod(lengths(chosen)) != sites:
        question = f"{first.source}: The shots have {sites} sites, which {chosen} does not."
        raise Question(question, "lattice", possible)
    if not first.facts and sites > 2:
        log.choose("periodic", "false", ["true"], "The files do not say that the lattice wraps.")
    return Lattice.regular(lengths(chosen), any(periods) if periodic is None else periodic)


def folded(records: list[Record], log: Log) -> list[Record]:
    """Join rows that are lines of one image: a file for each shot, or blank rows between shots."""
    width = records[0].sites
    if any(r.theta or r.facts or r.counts is not None or r.bases is not None for r in records):
        return records
    heights = {_image_height(record, len(records)) for record in records}
    if width > 1 and len(heights) == 1 and (height := heights.pop()) > 1:
        question = f"{records[0].source}: Is each block of {height} rows one shot, or each row?"
        log.ask("lattice", [f"{height}x{width}", str(width)], question)
    shape = lengths(log.options.lattice or "1")
    lines, rest = divmod(math.prod(shape), width)
    # A row may hold one line of a rectangle, or one line or layer of a box.
    part = width in (shape[-1], math.prod(shape[1:])) and len(shape) > 1 and not rest
    if not part or any(record.rows % lines for record in records):
        return records
    return [
        replace(
            record,
            channels={k: v.reshape(-1, math.prod(shape)) for k, v in record.channels.items()},
            shape=shape,
            lines=None if record.lines is None else record.lines[::lines],
        )
        for record in records
    ]


def _image_height(record: Record, files: int) -> int:
    """The rows of what may be one shot's image, or 1."""
    named = re.search(r"(shot|image|img|frame)[ _=-]?\d", record.source, re.I)
    if files > 2 and record.rows <= 3 * record.sites and len(record.shape or ()) < 2 and named:
        return record.rows
    starts = np.flatnonzero(np.diff([0] if record.lines is None else record.lines) > 1) + 1
    heights = np.unique(np.diff(np.r_[0, starts, record.rows]))
    # Longer blocks are runs of shots.
    images = len(starts) > 2 and len(heights) == 1 and heights[0] <= record.sites
    return int(heights[0]) if images else 1


def _spelled(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))


def _widths(sites: int) -> list[int]:
    """The row lengths of the rectangles of so many sites, the squarest first."""
    widths = [width for width in range(2, sites // 2 + 1) if sites % width == 0]
    return sorted(widths, key=lambda width: width + sites // width)[:12]


def _positions(record: Record) -> Array:
    """(sites, 2 or 3). A line lies along x, and a plane has no z."""
    positions = np.array(record.positions, float, ndmin=1)
    if positions.shape in ((record.sites,), (record.sites, 1)):
        positions = np.column_stack([positions, np.zeros(record.sites)])
    shaped = positions.shape in ((record.sites, 2), (record.sites, 3))
    if not shaped or not np.isfinite(positions).all():
        raise record.error(f"positions must be finite, with shape ({record.sites}, 2 or 3).")
    if len(np.unique(positions, axis=0)) < record.sites:
        raise record.error("Two sites have the same position.")
    return positions if record.facts or np.ptp(positions[:, -1]) else positions[:, :2]


def _check_arrangement(record: Record, expected: Array, first: Record) -> None:
    """A sweep may stretch the lattice, but its sites must keep their order along each axis."""
    positions = _positions(record)
    slack = 0.05 * np.ptp(positions) / record.sites
    if positions.shape == expected.shape:
        ordered = np.take_along_axis(positions, np.argsort(expected, axis=0), axis=0)
        if np.diff(ordered, axis=0).min(initial=0) >= -slack:
            return
    raise record.error(f"Its sites are not arranged like those of {first.source}.")


def _period(coordinates: Array) -> float:
    lines = np.unique(coordinates.round(6))
    return float(np.ptp(lines) * len(lines) / (len(lines) - 1)) if len(lines) > 2 else 0.0


def _grid(positions: Array) -> tuple[int, ...] | None:
    """The chain, rectangle or box that evenly spaced sites fill in C order, if they do."""
    sites = len(positions)
    offsets = positions - positions[0]
    unit = offsets / (offsets[min(1, sites - 1), 0] or 1)
    shape = tuple(int(length) + 1 for length in unit[-1].round()[::-1])
    if min(shape) < 1 or math.prod(shape) != sites:
        return None
    shape = shape[1:] if shape[:-1] == (1,) else shape
    return shape if np.allclose(unit, Lattice.regular(shape).positions, atol=0.01) else None


def _propose(channel: Channel) -> tuple[str, str]:
    """The rectangle whose bonds carry the direct correlations, or else the chain."""
    rows, sites = channel.values.shape
    widths = _widths(sites)
    if channel.kind == "pauli" or not widths or rows < 30:
        return str(sites), "The files give no lattice."
    coupling = _couplings(channel)
    site = np.arange(len(coupling))
    along = np.diagonal(coupling, 1)

    def score(width: int) -> float:
        bonds = np.r_[along[site[1:] % width > 0], np.diagonal(coupling, width)]
        return float(bonds.sum() / np.sqrt(len(bonds)))

    best = max(widths, key=score)
    across = np.diagonal(coupling, best)
    # In a chain, the bond from the end of one row to the next is as strong as any other.
    ends, others = along[site[1:] % best == 0], along[site[1:] % best > 0]
    stronger = score(best) > 1.1 * max(score(sites), 0) and len(across) > 0
    if stronger and across.sum() > 4 * np.sqrt(len(across)) and ends.mean() < 0.7 * others.mean():
        return f"{sites // best}x{best}", f"Sites {best} apart are correlated like neighbours."
    return str(sites), "The files give no lattice, and the correlations suggest no rectangle."


def _couplings(channel: Channel) -> Array:
    """|Partial correlation| of the first sites, in units of its noise, with the noise at 0."""
    rows, sites = channel.values.shape
    taken = np.linspace(0, rows - 1, min(rows, max(WORK_CELLS // 2 // sites, 2000))).astype(int)
    values = channel.numbers(taken)[:, :_MOST_SITES].astype(float)
    if channel.kind == "angle":
        values = np.concatenate([np.cos(values), np.sin(values)])
    seen = ~np.isnan(values)
    values = np.nan_to_num(values - np.nansum(values, axis=0) / np.maximum(seen.sum(axis=0), 1))
    values /= np.linalg.norm(values, axis=0) + 1e-12
    precision = np.linalg.inv(values.T @ values + 0.05 * np.eye(values.shape[1]))
    scale = np.sqrt(np.diag(precision))
    partial = np.abs(precision / np.outer(scale, scale))
    floor = np.median(partial[np.triu_indices_from(partial, 1)])
    return np.asarray((partial - floor) * np.sqrt(len(taken)))

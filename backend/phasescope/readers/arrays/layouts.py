"""Which dimensions of an array of shots are θ, shots and lattice.

A list is (shots, lattice), with arrays as long as the shots. A grid is (θ₁, …, shots, lattice),
with an array for each axis. Scattered points are a grid whose one axis has several arrays.
"""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from phasescope.arrays import Array
from phasescope.option_types import lengths, typed_axes
from phasescope.readers import named_for
from phasescope.readers.errors import Question, ReadError
from phasescope.readers.log import Log
from phasescope.readers.numbers import count_points

_FEW_SHOTS = 20
"""A shorter dimension is more likely a lattice's than that of the shots."""
_FEW_REPEATS = 5
"""A sweep may return to a point, but θ that repeats this often belongs to a list of shots."""
_MOST_ORDERS = 24


@dataclass(frozen=True)
class Layout:
    shape: tuple[int, ...]
    depth: int
    """The dimensions before the lattice: 1 for a list."""
    axes: tuple[str, ...] = ()
    """The arrays that hold θ."""

    @property
    def lattice(self) -> tuple[int, ...]:
        return self.shape[self.depth :]

    @property
    def rows(self) -> int:
        return math.prod(self.shape[: self.depth])

    @property
    def sites(self) -> int:
        return math.prod(self.lattice)

    @property
    def shots(self) -> int:
        """The length of the dimension of shots."""
        return self.shape[self.depth - 1]

    @property
    def hides_shots(self) -> bool:
        """Whether a dimension of the lattice looks like that of the shots."""
        *inner, last = self.lattice
        longest = max(inner, default=0)
        return longest >= _FEW_SHOTS and longest != last and longest > min(self.shots, 2 * last)

    def __str__(self) -> str:
        shots = f"{self.shots:,} shots of {'×'.join(map(str, self.lattice))} sites"
        points = math.prod(self.shape[: self.depth - 1])
        return shots if self.depth == 1 else f"{points:,} points with {shots}"


def find_layout(
    shape: tuple[int, ...],
    vectors: Mapping[str, Array],
    positions: Array | None,
    counts: Array | None,
    ordered: bool,
    log: Log,
) -> Layout:
    """The one layout that fits the arrays beside the shots and the options, or a question."""
    if 0 in shape[1:]:
        raise ReadError("There are no shots.")
    wanted = log.listed("parameters", vectors)
    vectors = {k: v for k, v in vectors.items() if k in wanted or _may_be_axis(k, v, shape)}
    layouts = _possible(shape, vectors, log)
    sites = None if positions is None else len(np.atleast_1d(positions))
    sites = math.prod(lengths(log.options.lattice)) if log.options.lattice else sites
    layouts = _preferring(layouts, lambda layout: layout.sites == sites)
    if counts is not None:
        layouts = _preferring(layouts, lambda layout: layout.rows == counts.size)
    most = max((len(layout.axes) for layout in layouts), default=0)
    layouts = [layout for layout in layouts if len(layout.axes) == most]
    flat = next((layout for layout in layouts if layout.depth == 1), None)
    grid = _grid([layout for layout in layouts if layout.depth > 1], ordered, log)
    if flat and grid:
        layout = grid if _is_grid(flat, grid, vectors, log) else flat
    elif only := flat or grid:
        layout = only
    else:
        raise _no_axes(shape)
    _check(layout, vectors, log, layout.sites == sites or bool(log.options.axes))
    if log.options.layout == ("list" if layout.depth == 1 else "grid"):
        log.apply("layout")
    return layout


def _may_be_axis(name: str, vector: Array, shape: tuple[int, ...]) -> bool:
    """Neither numbers of shots nor coordinates of sites are."""
    of_sites = {*shape[1:][-2:], *(math.prod(shape[start:]) for start in range(1, len(shape)))}
    if named_for.sites(name) and len(vector) in of_sites:
        return False
    if not named_for.bookkeeping(name):
        return True
    # Repetitions may have an axis of their own, before the shots.
    depths = (depth for depth in range(2, len(shape) - 1) if shape[depth - 1] == len(vector))
    return any(Layout(shape, depth).hides_shots for depth in depths)


def _preferring(layouts: list[Layout], fits: Callable[[Layout], bool]) -> list[Layout]:
    """Those that fit a fact. If none does, the fact is reported where it is used."""
    return [layout for layout in layouts if fits(layout)] or layouts


def _possible(shape: tuple[int, ...], vectors: Mapping[str, Array], log: Log) -> list[Layout]:
    """Every layout that the lengths and the options `layout`, `axes` and `theta` allow."""
    fitting = [[name for name, vector in vectors.items() if len(vector) == n] for n in shape]
    found = [Layout(shape, 1, tuple(fitting[0]))]
    if fitting[0]:
        found.append(Layout(shape, 2, tuple(fitting[0])))
    elif typed := tuple(map(len, typed_axes(log.options.theta or "").values())):
        if typed == shape[: len(typed)]:
            found.append(Layout(shape, len(typed) + 1))
        elif math.prod(typed) == shape[0] or log.options.layout == "grid":
            found.append(Layout(shape, 2))
    for count in range(2, len(shape) - 1):
        ways = itertools.islice(itertools.product(*fitting[:count]), 5000)
        orders = [names for names in ways if len(set(names)) == count]
        found += [Layout(shape, count + 1, names) for names in orders[:_MOST_ORDERS]]
    if axes := log.apply("axes"):
        fits = all(name in names for name, names in zip(axes, fitting, strict=False))
        if not fits or not len(set(axes)) == len(axes) < len(shape) - 1:
            known = (",".join(layout.axes) for layout in found if layout.depth > 1)
            raise Question(f"The axes {', '.join(axes)} do not fit {shape}.", "axes", known)
        found = [Layout(shape, len(axes) + 1, axes)]
    found = [layout for layout in found if 1 <= len(layout.lattice) <= 3]
    if log.options.layout and len(shape) > 2:
        return [layout for layout in found if (layout.depth == 1) == (log.options.layout == "list")]
    return found


def _grid(grids: list[Layout], ordered: bool, log: Log) -> Layout | None:
    """Among grids with equally many arrays, that in which each array has an axis of its own."""
    if not grids:
        return None
    deepest = [grid for grid in grids if grid.depth == grids[-1].depth]
    scattered, grid = grids[0], deepest[0]
    if grid.shots < _FEW_SHOTS <= scattered.shots:
        lattices = ("x".join(map(str, layout.lattice)) for layout in (grid, scattered))
        raise Question(f"Is it {grid}, or {scattered}?", "lattice", lattices)
    spelled = [",".join(grid.axes) for grid in deepest]
    if len(deepest) > 1 and not ordered:
        log.ask("axes", spelled, "Several arrays have the length of one axis. Which are the axes?")
    if len(deepest) > 1:
        log.choose("axes", spelled[0], spelled, "Arrays of equal length go by their order.")
    return grid


def _is_grid(flat: Layout, grid: Layout, vectors: Mapping[str, Array], log: Log) -> bool:
    """Each reading is likely if it gives a point enough shots. One that alone is, is stated."""
    typed = math.prod(map(len, typed_axes(log.options.theta or "").values()))
    repeats = flat.shots / (count_points(vectors[k] for k in flat.axes) if flat.axes else typed)
    square = len(set(flat.lattice)) == 1
    # A 3D lattice with one shot at each θ is rarer than a few shots of a 2D one.
    enough = grid.shots >= max(_FEW_SHOTS, repeats) or (repeats == 1 and len(flat.lattice) == 3)
    like_grid, like_list = enough and not square, repeats >= _FEW_REPEATS
    if like_grid == like_list:
        question = f"Is it {grid} (grid), or {flat} (list)?"
        return log.ask("layout", ["grid", "list"], question) == "grid"
    chosen, other = (grid, flat) if like_grid else (flat, grid)
    reason = f"Read as {chosen}, not as {other}."
    log.choose("layout", "grid" if like_grid else "list", ["grid", "list"], reason)
    return like_grid


def _check(layout: Layout, vectors: Mapping[str, Array], log: Log, settled: bool) -> None:
    """A layout that is left because an axis is missing or has the wrong length is no answer."""
    unused = {len(vector) for name, vector in vectors.items() if name not in layout.axes}
    stray = unused - {1, layout.sites}
    if stray and not log.options.theta and (layout.hides_shots or not layout.axes):
        found = ", ".join(f"{key} ({len(vector):,})" for key, vector in list(vectors.items())[:8])
        raise ReadError(
            f"The shape {layout.shape} of the shots does not fit the lengths of {found}. A grid is "
            "(θ₁, …, shots, lattice) with an array for each axis; a list is (shots, lattice) with "
            "arrays as long as the shots. The option `ignore` leaves arrays out."
        )
    if settled or log.options.layout == "list":
        return
    if layout.depth > 1 and layout.hides_shots and max(layout.lattice) > layout.shots:
        question = f"Is it {layout}? If not, an array for one of its axes is missing."
        raise Question(question, "lattice", ["x".join(map(str, layout.lattice))])
    box = len(layout.lattice) == 3 and len(set(layout.lattice)) > 1
    if layout.depth == 1 and not layout.axes and (layout.hides_shots or box):
        raise _no_axes(layout.shape)


def _no_axes(shape: tuple[int, ...]) -> Question:
    axes = zip("abcdef", shape[: max(int(np.argmax(shape[:-1])), 1)], strict=False)
    example = ";".join(f"{name}=0:1:{length}" for name, length in axes)
    return Question(
        f"Shape {shape} looks like a grid, but no arrays give its axes. They can be typed, as in "
        f"{example}. For shots of one lattice, set `layout` to list instead.",
        "theta",
    )

"""A simulation's settings resolved and checked, and what a simulator gives back."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Channel, Dataset, Lattice, Layer, Parameter
from phasescope.errors import PhasescopeError
from phasescope.option_types import grid_points, lengths, typed_axes
from phasescope.progress import Progress, Update
from phasescope.systems.catalogue import SYSTEMS, System
from phasescope.systems.settings import SimulateSettings

MOST_POINTS = 10**4
MOST_ROWS = 2 * 10**7
MOST_VALUES = 2 * 10**9
RAMP_START = -2.0
SWEEPS = 60
"""Of the Rydberg ramp, while Δ/Ω rises by one."""

_MOST_WORLD_LINES = 10**11


@dataclass(frozen=True, eq=False)
class Simulation:
    data: Dataset
    layers: tuple[Layer, ...] = ()
    """What the simulator knows beyond the shots, such as exact correlators."""
    gauge: Array | None = None
    """(sites,) the planted signs or angles of a Mattis model."""


@dataclass(frozen=True, eq=False)
class SimulationPlan:
    name: str
    settings: SimulateSettings
    axes: dict[str, Array]
    """Each ascending, so that `theta` is in the data set's order."""
    size: int
    shots: int
    lattice: Lattice

    @property
    def theta(self) -> Array:
        return grid_points(self.axes)

    @property
    def points(self) -> int:
        return math.prod(map(len, self.axes.values()))

    def generator(self, stream: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, stream])

    def empty(self, dtype: type) -> Array:
        """(points, shots, sites) to be filled."""
        return np.empty((self.points, self.shots, self.lattice.sites), dtype)

    def batches(self, point: int, most: int, progress: Progress) -> Iterator[slice]:
        """A point's shots, at `most` so many at a time, with a report before each batch."""
        for start in range(0, self.shots, most):
            progress(Update((point + start / self.shots) / self.points, "Simulating"))
            yield slice(start, min(start + most, self.shots))

    def dataset(self, channels: Sequence[Channel]) -> Dataset:
        """From channels whose arrays still have the shape of `empty`."""

        def flat(array: Array) -> Array:
            return array.reshape(-1, self.lattice.sites)

        channels = [
            replace(c, values=flat(c.values), bases=None if c.bases is None else flat(c.bases))
            for c in channels
        ]
        parameters = [Parameter(name) for name in self.axes]
        data = Dataset.build(
            parameters, self.theta, [self.shots] * self.points, channels, self.lattice
        )
        given = self.settings.model_dump(exclude_defaults=True, exclude={"seed", "gauge"})
        told = "".join(f", {key} {value}" for key, value in given.items())
        note = f"Simulated by Phasescope: {self.name}, seed {self.settings.seed}{told}."
        return replace(data, name=SYSTEMS[self.name].title, simulated=True, notes=(note,))


def exact_layers(values: Array, *about: tuple[str, str, str]) -> tuple[Layer, ...]:
    """Columns of (points, layers) exact values, each with its key, title and description."""
    return tuple(
        Layer(*texts, column, scale="signed" if column.min() < 0 < column.max() else "magnitude")
        for texts, column in zip(about, values.T, strict=True)
    )


def make_plan(name: str, settings: SimulateSettings) -> SimulationPlan:
    if name not in SYSTEMS:
        raise PhasescopeError(f"There is no system {name!r}. Choose from: {', '.join(SYSTEMS)}.")
    system = SYSTEMS[name]
    special = {option for other in SYSTEMS.values() for option in other.options}
    for option in sorted(special - set(system.options)):
        if getattr(settings, option) is not None:
            raise PhasescopeError(f"The setting {option} does not apply to {name}.")
    scale = system.paper if settings.paper else system.default
    size, shots = settings.size or scale.size, settings.shots or scale.shots
    if not system.sizes[0] <= size <= system.sizes[1]:
        raise PhasescopeError("The size of {} must be from {} to {}.".format(name, *system.sizes))
    grid = lengths(settings.grid) if settings.grid else scale.grid
    lattice = Lattice.regular((size,) * system.dimensions, system.periodic)
    plan = SimulationPlan(name, settings, _axes(system, grid, settings.theta), size, shots, lattice)
    for count, most, what in (
        (plan.points, MOST_POINTS, "points"),
        (plan.points * shots, MOST_ROWS, "shots in all"),
        (plan.points * shots * lattice.sites, MOST_VALUES, "site values"),
    ):
        if count > most:
            raise PhasescopeError(f"That makes {count:,} {what}; the limit is {most:,}.")
    if name == "rydberg":
        travel = np.ptp([*plan.axes["Delta_over_Omega"], RAMP_START]) * (settings.sweeps or SWEEPS)
        if len(plan.axes["Rb_over_a"]) * travel * shots * lattice.sites > _MOST_WORLD_LINES:
            raise PhasescopeError("These ramps would take hours. Ask for fewer shots or sweeps.")
    if settings.gauge is not None and len(settings.gauge) != lattice.sites:
        raise PhasescopeError(
            f"The gauge has {len(settings.gauge)} values, but there are {lattice.sites} sites."
        )
    if name == "mattis-ising" and not set(settings.gauge or ()) <= {-1, 1}:
        raise PhasescopeError("An Ising gauge holds only +1 and −1.")
    return plan


def _axes(system: System, grid: tuple[int, ...], typed: str | None) -> dict[str, Array]:
    names = [axis.name for axis in system.axes]
    given = typed_axes(typed or "")
    if len(grid) != len(names) or not set(given) <= set(names):
        raise PhasescopeError(f"The grid and θ must be over the axes {' and '.join(names)}.")
    axes = {}
    for axis, count in zip(system.axes, grid, strict=True):
        usual = axis.paper if count == len(axis.paper) else np.linspace(*axis.usual, count)
        values = np.unique(np.round(given.get(axis.name, usual), 12))
        low, high = axis.allowed
        if values[0] < low or values[-1] > high:
            raise PhasescopeError(f"{axis.name} must lie between {low:g} and {high:g}.")
        axes[axis.name] = values
    return axes

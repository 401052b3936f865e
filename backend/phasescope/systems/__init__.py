"""Seeded simulators of the papers' systems. Numba and SciPy load only when one runs."""

from importlib import import_module
from typing import Any

from phasescope.data import Dataset
from phasescope.option_types import with_fields
from phasescope.progress import Progress, reporting
from phasescope.systems.catalogue import SYSTEMS
from phasescope.systems.plan import Simulation, make_plan
from phasescope.systems.settings import SimulateSettings
from phasescope.systems.thermal import thermodynamics

__all__ = [
    "SYSTEMS",
    "SimulateSettings",
    "Simulation",
    "check",
    "simulate",
    "simulation",
    "thermodynamics",
]


def check(system: str, settings: SimulateSettings) -> None:
    """Refuse at once what cannot be simulated."""
    make_plan(system, settings)


def simulation(
    system: str,
    settings: SimulateSettings | None = None,
    *,
    progress: Progress | None = None,
    **fields: Any,
) -> Simulation:
    """Shots of one of `SYSTEMS`, with its exact maps and its planted gauge."""
    plan = make_plan(system, with_fields(SimulateSettings, settings, fields))
    with reporting(progress) as report:
        simulator = import_module(f"{__name__}.{SYSTEMS[system].module}")
        result: Simulation = simulator.simulate(plan, report)
    return result


def simulate(
    system: str,
    settings: SimulateSettings | None = None,
    *,
    progress: Progress | None = None,
    **fields: Any,
) -> Dataset:
    """Shots of one of `SYSTEMS`. Keywords are the fields of `SimulateSettings`."""
    return simulation(system, settings, progress=progress, **fields).data

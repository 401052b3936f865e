"""Ising, Potts and XY ferromagnets and their Mattis glasses, by Swendsen–Wang cluster updates.

A Mattis glass is its ferromagnet in other variables, σᵢ = εᵢτᵢ or φᵢ = θᵢ − bᵢ, so the gauge is
applied to the ferromagnet's shots.
"""

import numpy as np
from numba import njit

from phasescope.arrays import Array
from phasescope.data import Channel
from phasescope.progress import Progress
from phasescope.systems.plan import Simulation, SimulationPlan
from phasescope.systems.thermal import thermodynamics

_WARM_UP = 100
_SWEEPS = 5
"""Between shots: about the energy's autocorrelation time at the critical point of L = 50."""
_GAUGE_ANGLES = 5


def simulate(plan: SimulationPlan, progress: Progress) -> Simulation:
    rng, sites, xy = plan.generator(), plan.lattice.sites, plan.name.endswith("xy")
    bonds = np.ascontiguousarray(plan.lattice.shells(1)[0][1], np.uint32)
    levels = 3 if plan.name == "potts" else 2
    gauge = _gauge(plan, xy) if plan.name.startswith("mattis") else None
    shots = plan.empty(np.float32 if xy else np.int8)
    # Heating from the ordered state leaves no domain walls or vortices to anneal away.
    state = np.ones(sites, complex) if xy else np.zeros(sites, np.int8)

    def advance(temperature: float, sweeps: int) -> None:
        if xy:
            _xy_sweeps(state, bonds, 1 / temperature, sweeps, rng)
        else:
            # An Ising bond costs 2 when broken, a Potts bond 1.
            joining = -np.expm1(-(2 if levels == 2 else 1) / temperature)
            _potts_sweeps(state, bonds, joining, levels, sweeps, rng)

    for point, temperature in enumerate(plan.axes["T"]):
        advance(temperature, _WARM_UP)
        for batch in plan.batches(point, 10**6 // sites, progress):
            for shot in shots[point, batch]:
                advance(temperature, _SWEEPS)
                if xy:
                    shot[:] = (np.angle(state) - (0 if gauge is None else gauge)) % (2 * np.pi)
                else:
                    shot[:] = state if gauge is None else state ^ (gauge < 0)
    coding = (0, 1, 2) if levels == 3 else (-1, 1)
    channel = Channel("phi", "angle", shots) if xy else Channel("s", "levels", shots, coding)
    data = plan.dataset([channel])
    return Simulation(data, thermodynamics(data, gauge), gauge)


def _gauge(plan: SimulationPlan, xy: bool) -> Array:
    if plan.settings.gauge is not None:
        return np.array(plan.settings.gauge)
    choices = 2 * np.pi * np.arange(_GAUGE_ANGLES) / _GAUGE_ANGLES if xy else np.array([-1.0, 1.0])
    return plan.generator(1).choice(choices, plan.lattice.sites)


@njit(cache=True, inline="always")
def _join(parent: Array, a: int, b: int) -> None:
    """Merge two clusters. A site's parent is never a later site."""
    while parent[a] != a:
        parent[a] = parent[parent[a]]
        a = parent[a]
    while parent[b] != b:
        parent[b] = parent[parent[b]]
        b = parent[b]
    parent[max(a, b)] = min(a, b)


@njit(cache=True)
def _potts_sweeps(
    state: Array, bonds: Array, joining: float, levels: int, sweeps: int, rng: np.random.Generator
) -> None:
    for _ in range(sweeps):
        parent = np.arange(len(state)).astype(np.uint32)
        for bond in range(len(bonds)):
            a, b = bonds[bond, 0], bonds[bond, 1]
            if state[a] == state[b] and rng.random() < joining:
                _join(parent, a, b)
        for site in range(len(state)):
            root = parent[site] == site
            state[site] = int(rng.random() * levels) if root else state[parent[site]]


@njit(cache=True)
def _xy_sweeps(
    state: Array, bonds: Array, beta: float, sweeps: int, rng: np.random.Generator
) -> None:
    """Clusters of unit complex spins are reflected in a random line (Wolff's embedding)."""
    flipped = np.zeros(len(state), np.bool_)
    for _ in range(2 * sweeps):
        axis = np.exp(2j * np.pi * rng.random())
        along = (state * axis.conjugate()).real
        parent = np.arange(len(state)).astype(np.uint32)
        for bond in range(len(bonds)):
            a, b = bonds[bond, 0], bonds[bond, 1]
            cost = 2 * beta * along[a] * along[b]
            if cost > 0 and rng.standard_exponential() < cost:
                _join(parent, a, b)
        for site in range(len(state)):
            flipped[site] = rng.random() < 0.5 if parent[site] == site else flipped[parent[site]]
            state[site] -= 2 * flipped[site] * along[site] * axis

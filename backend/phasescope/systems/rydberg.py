"""H = Σ (Rb/r)⁶ nᵢnⱼ − Δ Σ nᵢ − ½ Σ Xᵢ on an open square, by path-integral Monte Carlo.

As in an experiment, every shot is a ramp of its own from negative detuning, so the shots of one
point are independent and deep order has defects. A sweep redraws each atom's whole world line from
its exact distribution given the others. Ramps run side by side in the processor's vector lanes.
"""

import math

import numpy as np
from numba import njit

from phasescope.arrays import Array
from phasescope.data import MISSING, Channel
from phasescope.progress import Progress, Update
from phasescope.systems.plan import RAMP_START, SWEEPS, Simulation, SimulationPlan

BETA = 8.0
"""The inverse temperature, in 1/Ω."""
REACH = 3.0
"""The range of the interaction, in lattice spacings."""

_SLICES = 64
_LANES = 32
_CELLS = _SLICES * _LANES
_STEP = BETA / _SLICES
_SETTLE = 8
_READOUT_ERROR = 0.01


def simulate(plan: SimulationPlan, progress: Progress) -> Simulation:
    rng, settings, sites = plan.generator(), plan.settings, plan.lattice.sites
    radii, detunings = plan.axes.values()
    neighbours, distances = _shells(plan)
    ramps = _ramps(detunings, settings.sweeps or SWEEPS)
    error = _READOUT_ERROR if settings.readout_error is None else settings.readout_error
    shots = plan.empty(np.int8).reshape(len(radii), len(detunings), plan.shots, sites)
    batches = list(np.ndindex(len(radii), math.ceil(plan.shots / _LANES)))
    for done, (row, batch) in enumerate(batches):
        # One more atom, which is never excited, stands for the neighbours beyond the edge.
        lines = np.zeros((sites + 1, _CELLS), np.uint8)
        seeds = rng.integers(1, 2**32, _CELLS, np.uint32)
        strengths = ((radii[row] / distances) ** 6).astype(np.float32)
        for column, ramp in enumerate(ramps):
            for piece in np.array_split(ramp, math.ceil(len(ramp) / 500)):
                progress(Update((done + column / len(ramps)) / len(batches), "Simulating"))
                _sweeps(lines, neighbours, strengths, piece, seeds)
            taken = shots[row, column, batch * _LANES :][:_LANES]
            taken[:] = lines[:sites, : len(taken)].T ^ (rng.random(taken.shape) < error)
            taken[rng.random(taken.shape) < (settings.loss or 0)] = MISSING
    return Simulation(plan.dataset([Channel("n", "levels", shots, (0, 1))]))


def _shells(plan: SimulationPlan) -> tuple[Array, Array]:
    """(sites, shells, 4) the neighbours of each site, four at a time, and each four's distance."""
    reach, size = int(REACH), plan.size
    quadrant = [(x, y) for x in range(1, reach + 1) for y in range(reach + 1)]
    steps = np.array([complex(*step) for step in quadrant if math.hypot(*step) <= REACH])
    ends = (plan.lattice.positions @ [1, 1j])[:, None, None] + steps[:, None] * [1, 1j, -1, -1j]
    x, y = ends.real.astype(int), ends.imag.astype(int)
    inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < size)
    return np.where(inside, y * size + x, size**2), np.abs(steps)


def _ramps(detunings: Array, rate: int) -> list[Array]:
    """The detuning of each sweep on the way to each point, ending with a few sweeps at rest."""
    starts = [min(RAMP_START, detunings[0]), *detunings[:-1]]
    return [
        np.r_[np.linspace(a, b, max(round((b - a) * rate) - _SETTLE, 0)), [b] * _SETTLE]
        for a, b in zip(starts, detunings, strict=True)
    ]


@njit(cache=True, fastmath=True, error_model="numpy")
def _sweeps(
    lines: Array, neighbours: Array, strengths: Array, detunings: Array, seeds: Array
) -> None:
    """`lines` is (sites + 1, slices × lanes) occupations, with the lanes running fastest."""
    weight, uniform = np.empty(_CELLS, np.float32), np.empty(_CELLS, np.float32)
    rest = np.empty((4, _CELLS + _LANES), np.float32)
    for detuning in detunings:
        for site in range(len(neighbours)):
            _weights(weight, lines, neighbours[site], strengths, detuning)
            _uniforms(uniform, seeds)
            _sum_paths(rest, weight)
            _draw_path(lines[site], rest, uniform)


@njit(cache=True, fastmath=True, error_model="numpy")
def _weights(
    weight: Array, lines: Array, neighbours: Array, strengths: Array, detuning: float
) -> None:
    """exp(−Δτ × the energy of exciting the atom), in each slice."""
    weight[:] = -detuning
    for shell in range(len(strengths)):
        a, b = lines[neighbours[shell, 0]], lines[neighbours[shell, 1]]
        c, d = lines[neighbours[shell, 2]], lines[neighbours[shell, 3]]
        strength = strengths[shell]
        for cell in range(_CELLS):
            weight[cell] += strength * np.float32(np.uint8(a[cell] + b[cell] + c[cell] + d[cell]))
    one, half, third = np.float32(1), np.float32(1 / 2), np.float32(1 / 3)
    for cell in range(_CELLS):
        # A Taylor series and five squarings vectorise, which exp does not. The cap at e⁻¹⁶ keeps
        # products out of the slow subnormal range.
        x = max(weight[cell] * np.float32(-_STEP / 32), -half)
        power = one + x * (one + x * half * (one + x * third))
        for _ in range(5):
            power *= power
        weight[cell] = power


@njit(cache=True, fastmath=True, error_model="numpy")
def _uniforms(uniform: Array, seeds: Array) -> None:
    """One xorshift generator for each cell."""
    for cell in range(_CELLS):
        x = np.uint32(seeds[cell] ^ (seeds[cell] << 13))
        x = np.uint32(x ^ (x >> 17))
        x = np.uint32(x ^ (x << 5))
        seeds[cell] = x
        uniform[cell] = np.float32(np.int32(x >> 8)) * np.float32(2**-24)


_KINK = np.float32(math.tanh(_STEP / 2))
"""The weight of a change of state between two slices."""


@njit(cache=True, fastmath=True, error_model="numpy")
def _sum_paths(rest: Array, weight: Array) -> None:
    """rest[2a + b] is the relative weight of all paths from a in a slice to b in slice 0."""
    gg, gr, rg, rr = rest[0], rest[1], rest[2], rest[3]
    gg[_CELLS:], gr[_CELLS:], rg[_CELLS:], rr[_CELLS:] = 1, 0, 0, 1
    for start in range(_CELLS - _LANES, -1, -_LANES):
        for lane in range(_LANES):
            now, later = np.uint64(start + lane), np.uint64(start + lane + _LANES)
            a, b, c, d = gg[later], gr[later], rg[later], rr[later]
            scale = np.float32(1) / (a + b + c + d)
            excited = scale * weight[now]
            gg[now], gr[now] = scale * (a + _KINK * c), scale * (b + _KINK * d)
            rg[now], rr[now] = excited * (c + _KINK * a), excited * (d + _KINK * b)


@njit(cache=True, fastmath=True, error_model="numpy")
def _draw_path(line: Array, rest: Array, uniform: Array) -> None:
    gg, gr, rg, rr = rest[0], rest[1], rest[2], rest[3]
    for lane in range(_LANES):
        line[lane] = uniform[lane] * (gg[lane] + rr[lane]) < rr[lane]
    first, state = line[:_LANES].copy(), line[:_LANES].copy()
    one = np.float32(1)
    for start in range(_LANES, _CELLS, _LANES):
        for lane in range(_LANES):
            now = np.uint64(start + lane)
            a, b, c, d = gg[now], gr[now], rg[now], rr[now]
            ground = (b if first[lane] else a) * (_KINK if state[lane] else one)
            excited = (d if first[lane] else c) * (one if state[lane] else _KINK)
            state[lane] = uniform[now] * (ground + excited) < excited
            line[now] = state[lane]

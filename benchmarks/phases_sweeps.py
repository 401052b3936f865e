"""Sweeps whose phases are known from exact results or the literature, in two halves.

`find_phases` was developed on `DEVELOPMENT`. `HELD_OUT` has other models, lattices and noise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.sparse.linalg import expm_multiply

from benchmarks import phases_samplers as sample
from benchmarks.phases_samplers import Graph
from phasescope.arrays import Array
from phasescope.data import Channel, Dataset, Lattice
from phasescope.data.dataset import Parameter

Rng = np.random.Generator
ISING = -np.array([[1, -1], [-1, 1]])
SQUARE_TC = 2.269


@dataclass(frozen=True)
class Sweep:
    data: Dataset
    phase: Array
    """(points,) from 1; 0 is too near a boundary to say."""
    orders: dict[int, Array] = field(default_factory=dict)
    """The textbook order parameter of each phase that has one."""
    transition: float | None = None
    signal: Array | None = None
    """The map of a constraint."""
    tolerance: float = 0.1
    """How far the finite system's transition may lie from the infinite one's."""


def dataset(theta: Array, lattice: Lattice, *shots: Array, coding: Sequence[float] = ()) -> Dataset:
    """From (points, shots, sites) levels or angles, for each channel."""
    theta, channels = np.reshape(theta, (len(theta), -1)), []
    for name, one in zip("ab" if len(shots) > 1 else "s", shots, strict=False):
        rows = one.reshape(-1, lattice.sites)
        if rows.dtype.kind == "f":
            channels.append(Channel("phi", "angle", rows.astype(np.float32)))
        else:
            levels = tuple(coding or range(max(rows.max() + 1, 2)))
            channels.append(Channel(name, "levels", rows.astype(np.int8), levels))
    names = [Parameter(name) for name in "xyz"[: theta.shape[1]]]
    return Dataset.build(names, theta, [shots[0].shape[1]] * len(theta), channels, lattice)


def power(values: Array, *waves: Array) -> Array:
    return np.asarray(sum((np.abs(values @ w / len(w)) ** 2).mean(axis=1) for w in waves))


def sides(x: Array, critical: float, margin: float = 0.14) -> Array:
    return np.select([x < critical * (1 - margin), x > critical * (1 + margin)], [1, 2])


def one_phase(data: Dataset, signal: Array | None = None) -> Sweep:
    return Sweep(data, np.ones(data.points, int), signal=signal)


def ising(
    rng: Rng,
    graph: tuple[str | int, ...] = ("grid", 16, 16),
    critical: float = SQUARE_TC,
    window: tuple[float, float] = (0.65, 1.6),
    *,
    points: int = 20,
    shots: int = 150,
    wrap: bool = True,
    pattern: str = "uniform",
    signs: str = "both",
    bias: float = 0.0,
    readout: Sequence[float] = (0, 0),
    lost: float = 0.0,
) -> Sweep:
    """A ferromagnet, seen through a gauge that may make it an antiferromagnet or a glass."""
    g = Graph(*graph, wrap=wrap)  # type: ignore[arg-type]
    x = critical * np.linspace(*window, points)
    bits = np.array(
        [
            sample.metropolis(rng, g.at(1) / t, ISING, np.array([bias, -bias]) / t, 1, shots)
            for t in x
        ]
    )
    flips = {
        "both": rng.integers(2, size=(points, shots, 1)),
        "each point": rng.integers(2, size=(points, 1, 1)),
        "folded": bits.mean(axis=2, keepdims=True) < 0.5,
        "as drawn": 0,
    }
    gauge = {
        "uniform": np.zeros(g.sites, int),
        "staggered": g.lattice.positions.sum(axis=1).astype(int) % 2,
        "rows": g.lattice.positions[:, 1].astype(int) % 2,
        "sublattice": np.arange(g.sites) % 2,
        "random": rng.integers(2, size=g.sites),
    }[pattern]
    bits = sample.misread(rng, bits ^ flips[signs] ^ gauge, readout)
    order = power(2 * bits - 1, 1 - 2 * gauge)
    data = dataset(x, g.lattice, np.where(rng.random(bits.shape) < lost, -1, bits))
    if x[0] > critical:
        return one_phase(data)
    if x[-1] < critical:
        return Sweep(data, np.ones(points, int), {1: order})
    # Open edges melt first, which lowers the transition by about 8% at these sizes.
    return Sweep(data, sides(x, critical), {1: order}, critical, tolerance=0.1 if wrap else 0.15)


def markov_chain(rng: Rng) -> Sweep:
    """Every sweep of single flips from a cold start, in order: correlated, and of one sign."""
    g, x = Graph("grid", 12, 12), np.linspace(1.8, 3.2, 15)
    bits = np.array([sample.metropolis(rng, g.at(1) / t, ISING, 0, 1, 500, 1, False) for t in x])
    order = power(2 * bits - 1, g.wave(0))
    return Sweep(dataset(x, g.lattice, bits), sides(x, SQUARE_TC), {1: order}, SQUARE_TC)


def potts(rng: Rng, levels: int, size: int, shots: int = 150) -> Sweep:
    g, critical = Graph("grid", size, size), 1 / np.log(1 + np.sqrt(levels))
    x = critical * np.linspace(0.7, 1.4, 18)
    a = np.array([sample.metropolis(rng, g.at(1) / t, -np.eye(levels), 0, 0, shots, 25) for t in x])
    a = (a + rng.integers(levels, size=(len(x), shots, 1))) % levels
    order = sum(power((a == k) - 1 / levels, g.wave(0)) for k in range(levels))
    return Sweep(dataset(x, g.lattice, a), sides(x, critical, 0.1), {1: np.array(order)}, critical)


def clock(
    rng: Rng, levels: int, graph: tuple[str | int, ...], critical: float, view: str = "angles"
) -> Sweep:
    g, x = Graph(*graph), critical * np.linspace(0.45, 1.9, 18)  # type: ignore[arg-type]
    turns = 2 * np.pi * np.arange(levels) / levels
    pair = -np.cos(turns[:, None] - turns)
    a = np.array([sample.metropolis(rng, g.at(1) / t, pair, 0, 0, 120, 25) for t in x])
    a = (a + rng.integers(levels, size=(len(x), 120, 1))) % levels
    gauge = rng.uniform(0, 2 * np.pi, g.sites) * (view == "gauged")
    gauge += np.angle(g.wave(2 / 3, 0)) * (view == "spiral")
    data = dataset(x, g.lattice, a if view == "levels" else turns[a] + gauge)
    return Sweep(data, sides(x, critical, 0.25), {1: power(np.exp(1j * turns[a]), g.wave(0))})


def blume_capel(rng: Rng, first_order: bool) -> Sweep:
    """Tc = 1.694 with no anisotropy; at T = 0.5 the magnet ends abruptly at Δ = 1.99."""
    g, s = Graph("grid", 14, 14), np.array([-1, 0, 1])
    critical = 1.99 if first_order else 1.694
    x, found = critical * np.linspace(0.6, 1.5, 18), []
    for value in x:
        t, delta = (0.5, value) if first_order else (value, 0)
        start = 2 if value < critical else 1
        found.append(
            sample.metropolis(rng, g.at(1) / t, -np.outer(s, s), delta * s**2 / t, start, 150)
        )
    a = (np.array(found) - 1) * rng.choice([-1, 1], (len(x), 150, 1))
    data = dataset(x, g.lattice, a + 1, coding=(-1, 0, 1))
    return Sweep(data, sides(x, critical), {1: power(a, g.wave(0))}, critical)


def hard_core(rng: Rng, kind: str, size: int, trap: float = 0.0, shots: int = 150) -> Sweep:
    """Hard squares order at μ = 1.334, and hard hexagons at 2.406."""
    g = Graph(kind, size, size)
    critical, wave = (1.334, g.wave(1, 1)) if kind == "grid" else (2.406, g.wave(4 / 3, 0))
    x = critical + np.linspace(-2, 2.4, 20)
    outside = trap * (((g.places - 0.5) ** 2).sum(axis=1) > 0.2)
    start, pair = (wave.real > 0.9) * (outside == 0), np.diag([0, 50])
    fields = [np.outer(outside - mu, [0, 1]) for mu in x]
    n = np.array([sample.metropolis(rng, g.at(1), pair, f, start, shots, 25) for f in fields])
    n = sample.misread(rng, n, (0.01, 0.05))
    phase = np.select([x > critical + 0.8, x < critical - 0.9], [1, 2])
    return Sweep(dataset(x, g.lattice, n), phase, {1: power(n, wave)})


def in_field(rng: Rng, graph: tuple[str | int, ...], t: float, top: float, jump: bool) -> Sweep:
    """A lattice gas against its chemical potential, below or above the critical temperature."""
    g, x = Graph(*graph), np.linspace(-top, top, 20 + (t > 2))  # type: ignore[arg-type]
    fields = [np.array([h, -h]) / t for h in x]
    n = np.array(
        [sample.metropolis(rng, g.at(1) / t, ISING, f, int(f[0] > 0), 150) for f in fields]
    )
    data = dataset(x + 2, g.lattice, n)
    return Sweep(data, sides(x + 2, 2, 0.01), {}, 2.0) if jump else one_phase(data)


def cooled(
    rng: Rng, graph: tuple[str | int, ...], coupling: float, h: float, low: float, high: float
) -> Sweep:
    """Interacting spins that never order: chains, frustrated lattices, magnets in a field."""
    g, x = Graph(*graph), np.linspace(low, high, 20)  # type: ignore[arg-type]
    bonds, tilt = coupling * g.at(1), np.array([h, -h])
    n = np.array([sample.metropolis(rng, bonds / t, ISING, tilt / t, 1, 150, 25) for t in x])
    return one_phase(dataset(x, g.lattice, n))


def couplings(rng: Rng, scattered: bool) -> Sweep:
    """Jx and Jy of either sign. Onsager: order where |sinh 2Jx sinh 2Jy| > 1."""
    g, axis = Graph("grid", 12, 12), np.linspace(-1.1, 1.1, 12)
    theta = np.array([(a, b) for a in axis for b in axis[6 * scattered :]])
    if scattered:
        theta = np.unique(rng.uniform([-1.1, 0.2], [1.1, 1.1], (110, 2)), axis=0)
    column, row = g.lattice.positions.T.astype(int)
    found = []
    for jx, jy in theta:
        bonds = g.at(1) * np.where(row[:, None] == row, abs(jx), abs(jy))
        bits = sample.metropolis(rng, bonds, ISING, 0, 1, 60) ^ rng.integers(2, size=(60, 1))
        found.append(bits ^ (column * (jx < 0) + row * (jy < 0)) % 2)
    s, strength = 2 * np.array(found) - 1, np.abs(np.sinh(2 * theta).prod(axis=1))
    kind = 1 + (theta[:, 0] < 0) + 2 * (theta[:, 1] < 0)
    phase = np.select(
        [(strength > 1.7) & (np.abs(theta).min(axis=1) > 0.2), strength < 0.45], [kind, 5]
    )
    orders = {int(k): power(s, g.wave((k - 1) % 2, (k - 1) // 2)) for k in set(kind)}
    return Sweep(dataset(theta, g.lattice, np.array(found)), phase, orders)


def antiferromagnet_in_field(rng: Rng) -> Sweep:
    """The dome follows Müller-Hartmann and Zittartz: cosh(h/T) = sinh²(2/T)."""
    g = Graph("grid", 12, 12)
    theta = np.array([(h, t) for h in np.linspace(0, 5.5, 10) for t in np.linspace(0.8, 3.4, 10)])
    start = (g.wave(1, 1).real > 0).astype(int)
    n = np.array(
        [
            sample.metropolis(rng, -g.at(1) / t, ISING, np.array([h, -h]) / t, start, 80)
            for h, t in theta
        ]
    )
    h, t = theta.T
    inside, outside = (np.cosh(h * f / (t * f)) < np.sinh(2 / (t * f)) ** 2 for f in (1.17, 0.83))
    order = power(2 * n - 1, g.wave(1, 1))
    return Sweep(dataset(theta, g.lattice, n), np.select([inside, ~outside], [1, 2]), {1: order})


def hidden(rng: Rng, where: str) -> Sweep:
    """An Ising magnet that only a product of two sites or two channels shows."""
    magnet = ising(rng, ("grid", 14, 14), pattern="uniform" if where == "channels" else "rows")
    bits = magnet.data.channel().values.reshape(20, -1, 14, 14)
    lattice, x = Lattice.regular((14, 14)), magnet.data.theta
    if where == "channels":
        noise = rng.integers(2, size=bits.shape)
        return replace(magnet, data=dataset(x, lattice, noise, bits ^ noise))
    first = rng.integers(2, size=(*bits.shape[:2], 1, 14))
    summed = np.concatenate([first, bits], axis=2).cumsum(axis=2) % 2
    return replace(magnet, data=dataset(x, Lattice.regular((15, 14)), summed))


def two_layers(rng: Rng) -> Sweep:
    """Two channels that order at different temperatures."""
    g, x = Graph("grid", 14, 14), np.linspace(0.8, 3.4, 27)
    a, b = (
        np.array([sample.metropolis(rng, j * g.at(1) / t, ISING, 0, 1, 120) for t in x])
        ^ rng.integers(2, size=(len(x), 120, 1))
        for j in (1, 0.55)
    )
    phase = np.select([x < 1.1, (x > 1.45) & (x < 2), x > 2.6], [1, 2, 3])
    orders = {1: power(2 * b - 1, g.wave(0)), 2: power(2 * a - 1, g.wave(0))}
    return Sweep(dataset(x, g.lattice, a, b), phase, orders)


def constrained(rng: Rng, kind: str) -> Sweep:
    """Products of several spins. Only the 3D gauge theory has a transition, at K = 0.761."""
    g, centres, radius = {
        "squares": (Graph("grid", 10, 10), [[0.5, 0.5]], 0.5**0.5),
        "hexagons": (Graph("honeycomb", 7, 7), [[2 / 3, 2 / 3]], 1.0),
        "stars": (Graph("links", 7, 7), [[0, 0]], 0.5**0.5),
        "gauge3": (Graph("links3", 6, 6, 6), (1 - np.eye(3)) / 2, 0.5**0.5),
    }[kind]
    size, dimensions = {"squares": 10, "gauge3": 6}.get(kind, 7), len(g.box)
    cells = np.indices((size,) * dimensions).reshape(dimensions, -1).T
    middles = (cells[:, None] + np.array(centres)).reshape(-1, dimensions) / size
    near = np.abs(g.distances_from(middles) - radius) < 0.01
    members = np.nonzero(near)[1].reshape(len(near), -1)
    x = np.linspace(0.45, 1.05, 21) if kind == "gauge3" else np.linspace(0.1, 1.1, 16)
    s = np.array([sample.products(rng, members, k, 150) for k in x])
    signal = s[..., members].prod(axis=3).mean(axis=(1, 2))
    data = dataset(x, g.lattice, (s + 1) // 2)
    if kind == "gauge3":
        return Sweep(data, sides(x, 0.761), {}, 0.761, signal)
    return one_phase(data, signal)


def quantum_chain(
    rng: Rng, model: str, sites: int, shots: int = 400, shadows: bool = False
) -> Sweep:
    """Exact ground states of open chains, each critical at x = 1."""
    word, x = partial(sample.pauli_sum, sites), np.linspace(0.1, 2.2, 18)
    even, odd = range(0, sites - 1, 2), range(1, sites - 1, 2)
    fixed, swept = {
        "ferromagnet": lambda: (-word("ZZ"), -word("X")),
        "antiferromagnet": lambda: (word("ZZ"), -word("X")),
        "cluster": lambda: (-word("ZXZ") - word("XZ", [0]) - word("ZX", [sites - 2]), -word("X")),
        "ssh": lambda: (word("XX", even) + word("YY", even), word("XX", odd) + word("YY", odd)),
    }[model]()
    states = [sample.ground_state(fixed + value * swept) for value in x]
    lattice, phase = Lattice.regular((sites,)), sides(x, 1, 0.45)
    bits = np.array([sample.bits_of(rng, state, shots) for state in states])
    s = 1 - 2 * bits
    orders = {1: power(s, (-1) ** (np.arange(sites) * (model == "antiferromagnet")))}
    if model == "ssh":
        parity = np.cumprod(s, axis=2)[..., :-1]
        signs = (-1) ** np.arange(sites // 2)
        orders = {1: power(parity[..., 1::2], signs[1:]), 2: power(parity[..., ::2], signs)}
    if not shadows:
        return Sweep(dataset(x, lattice, bits), phase, orders)
    bases = rng.integers(3, size=bits.shape).astype(np.int8)
    bits = np.array([sample.measured_in(rng, *pair) for pair in zip(states, bases, strict=True)])
    data = dataset(x, lattice, bits)
    channel = Channel("s", "pauli", data.channel().values, (1, -1), bases.reshape(-1, sites))
    return Sweep(replace(data, channels=(channel,)), phase, {} if model == "cluster" else orders)


def diluted(rng: Rng, sites: int, coding: Sequence[int]) -> Sweep:
    """Alternating spins among holes. Beyond x = 0.5 the alternation has more and more faults."""
    x, shape = np.linspace(0, 1, 21), (21, 200, sites)
    filled = rng.random(shape) < 0.65
    faults = rng.random(shape) < np.clip(x - 0.5, 0, 0.5)[:, None, None]
    turns = (filled & ~faults).cumsum(axis=2) + rng.integers(2, size=(21, 200, 1))
    s = filled * (1 - 2 * (turns % 2))
    order = power(s * np.cumprod(1 - 2 * filled, axis=2), np.ones(sites))
    data = dataset(x, Lattice.regular((sites,)), np.array(coding)[s + 1])
    return Sweep(data, sides(x, 0.55, 0.2), {1: order})


def quench(rng: Rng, sites: int, start: int) -> Sweep:
    """A product state under a chaotic Ising Hamiltonian, against time."""
    word = partial(sample.pauli_sum, sites)
    state = np.eye(1, 2**sites, start, dtype=complex)[0]
    hamiltonian = 0.5 * word("ZZ") + word("X") + 0.3 * word("Z")
    states = expm_multiply(-1j * hamiltonian, state, start=0, stop=4, num=25)
    bits = np.array(
        [sample.misread(rng, sample.bits_of(rng, s, 200), (0.01, 0.05)) for s in states]
    )
    return one_phase(dataset(np.linspace(0, 4, 25), Lattice.regular((sites,)), bits))


def independent(rng: Rng, kind: str | None = None) -> Sweep:
    """Independent sites of a random lattice, with a random smooth response and a random flaw."""
    shapes = [(8,), (20,), (51,), (2, 8), (4, 4), (7, 7), (12, 12), (4, 4, 4)]
    lattice = Lattice.regular(shapes[rng.integers(len(shapes))], bool(rng.integers(2)))
    points, shots = int(rng.integers(8, 40)), int(rng.choice([10, 30, 100, 400]))
    kind = kind or str(rng.choice(["plain", "trap", "disorder", "jitter", "staggered"]))
    x = np.linspace(0, 1, points)
    t = x[:, None, None] + np.zeros((shots, lattice.sites))
    radius = np.linalg.norm(lattice.positions - lattice.positions.mean(axis=0), axis=1)
    if kind == "trap":
        t = t - 0.4 * (radius / radius.max()) ** 2
    elif kind == "disorder":
        t = t + rng.normal(0, 0.08, lattice.sites)
    elif kind == "jitter":
        t = t + rng.normal(0, 0.03, (points, shots, 1))
    rate = rng.uniform(2, min(12, points / 2))
    m = [
        np.tanh(rate * (t - rng.uniform(0.2, 0.8))),
        np.tanh(rate * t / 2),
        np.cos(2 * rate * t) * np.exp(-rng.uniform(0, 5) * np.abs(t)),
        np.full(t.shape, rng.uniform(-0.9, 0.9)),
    ][rng.integers(4)]
    if kind == "staggered":
        m = m * (-1) ** lattice.positions.sum(axis=1)
    return one_phase(dataset(x, lattice, (rng.random(m.shape) < (1 + m) / 2).astype(int)))


def sudden(rng: Rng, last: int) -> Sweep:
    """A density that jumps, `last` points before the end of the sweep."""
    x = np.linspace(1, 2, 14)
    dense = np.arange(14) >= 14 - last
    n = rng.random((14, 100, 36)) < (0.1 * x + 0.5 * dense)[:, None, None]
    return Sweep(dataset(x, Lattice.regular((6, 6)), n.astype(int)), 1 + dense)


def _with(
    function: Callable[..., Sweep], *args: object, **options: object
) -> Callable[[Rng], Sweep]:
    return lambda rng: function(rng, *args, **options)


DEVELOPMENT = {
    "ising-small": _with(ising, ("grid", 8, 8)),
    "ising-ten-shots": _with(ising, shots=10),
    "ising-dense": _with(ising, ("grid", 12, 12), points=80, shots=40),
    "ising-cut-hot": _with(ising, window=(0.65, 1.15)),
    "ising-above": _with(ising, window=(1.15, 2)),
    "ising-below": _with(ising, window=(0.5, 0.9)),
    "ising-folded": _with(ising, signs="folded"),
    "ising-weak-bias": _with(ising, signs="as drawn", bias=0.02),
    "ising-markov": markov_chain,
    "neel-open-lost": _with(ising, ("grid", 17, 17), wrap=False, pattern="staggered", lost=0.1),
    "honeycomb-neel": _with(ising, ("honeycomb", 10, 10), 1.519, pattern="sublattice"),
    "cubic": _with(ising, ("grid", 6, 6, 6), 4.512),
    "mattis": _with(ising, ("grid", 12, 12), pattern="random"),
    "potts-4": _with(potts, 4, 12),
    "clock-4": _with(clock, 4, ("grid", 12, 12), 1.135, "levels"),
    "xy-gauged": _with(clock, 24, ("grid", 12, 12), 1.1, "gauged"),
    "blume-capel": _with(blume_capel, False),
    "hard-squares": _with(hard_core, "grid", 16),
    "hard-hexagons-trap": _with(hard_core, "triangular", 21, 30.0),
    "liquid-gas": _with(in_field, ("grid", 12, 12), 1.9, 0.5, True),
    "supercritical": _with(in_field, ("grid", 16, 16), 3.2, 1.0, False),
    "chain-in-field": _with(cooled, ("grid", 64), 1, 0.15, 0.6, 5),
    "triangular-frustrated": _with(cooled, ("triangular", 15, 15), -1, 0, 0.8, 5),
    "magnet-in-field": _with(cooled, ("grid", 12, 12), 1, 0.5, 1.5, 7),
    "couplings": _with(couplings, False),
    "hidden-in-channels": _with(hidden, "channels"),
    "two-layers": two_layers,
    "square-plaquettes": _with(constrained, "squares"),
    "gauge-3d": _with(constrained, "gauge3"),
    "quantum-ising": _with(quantum_chain, "ferromagnet", 14),
    "cluster-shadows": _with(quantum_chain, "cluster", 11, 1500, True),
    "ssh": _with(quantum_chain, "ssh", 14),
    "diluted": _with(diluted, 40, (1, 0, 2)),
    "quench-polarised": _with(quench, 11, 0),
    "jitter": _with(independent, "jitter"),
    "sudden": _with(sudden, 1),
}

HELD_OUT = {
    "ising-large": _with(ising, ("grid", 28, 28), shots=60),
    "ising-coarse": _with(ising, ("grid", 12, 12), points=7),
    "ising-cut-cold": _with(ising, window=(0.85, 1.9)),
    "ising-sign-by-point": _with(ising, ("grid", 20, 20), signs="each point"),
    "triangular-ferro": _with(ising, ("triangular", 14, 14), 3.641, readout=(0.02, 0.08)),
    "kagome-ferro": _with(ising, ("kagome", 8, 8), 2.143, shots=30),
    "honeycomb-folded": _with(ising, ("honeycomb", 9, 9), 1.519, signs="folded"),
    "stripes-rectangle": _with(ising, ("grid", 10, 18), pattern="rows", readout=(0.03, 0.1)),
    "cubic-neel": _with(ising, ("grid", 6, 6, 6), 4.512, pattern="staggered", lost=0.05),
    "cubic-above": _with(ising, ("grid", 6, 6, 6), 4.512, (1.15, 2)),
    "mattis-triangular": _with(ising, ("triangular", 12, 12), 3.641, pattern="random", shots=40),
    "potts-8": _with(potts, 8, 12),
    "potts-3-few": _with(potts, 3, 14, 20),
    "xy-cubic": _with(clock, 24, ("grid", 6, 6, 6), 2.2),
    "xy-spiral": _with(clock, 24, ("grid", 12, 12), 1.1, "spiral"),
    "blume-capel-jump": _with(blume_capel, True),
    "hard-squares-trap": _with(hard_core, "grid", 20, 30.0),
    "hard-hexagons-few": _with(hard_core, "triangular", 15, 0.0, 25),
    "liquid-gas-triangular": _with(in_field, ("triangular", 10, 10), 3.2, 0.4, True),
    "chain-magnetised": _with(in_field, ("grid", 50), 1.5, 1.0, False),
    "antiferro-chain": _with(cooled, ("grid", 40), -1, 0, 1, 5),
    "ladder": _with(cooled, ("grid", 2, 40), 1, 0, 1.6, 5),
    "kagome-frustrated": _with(cooled, ("kagome", 7, 7), -1, 0, 0.4, 5),
    "couplings-scattered": _with(couplings, True),
    "antiferro-dome": antiferromagnet_in_field,
    "hidden-in-bonds": _with(hidden, "bonds"),
    "honeycomb-hexagons": _with(constrained, "hexagons"),
    "stars": _with(constrained, "stars"),
    "quantum-antiferro": _with(quantum_chain, "antiferromagnet", 12, 100),
    "quantum-ising-shadows": _with(quantum_chain, "ferromagnet", 10, 1500, True),
    "ssh-short": _with(quantum_chain, "ssh", 12, 200),
    "diluted-long": _with(diluted, 80, (0, 1, 2)),
    "quench-neel": _with(quench, 12, 0b010101010101),
    "trap": _with(independent, "trap"),
    "sudden-inside": _with(sudden, 6),
}

"""H = −Σ_nn (d†d + h.c.) + U Σ (f − ½)(d†d − ½) on a periodic square, at zero chemical potential.

For fixed f the d fermions are free, so every f configuration has an exact weight and exact
densities. Only one configuration of each orbit of the lattice's symmetries is diagonalised.
"""

import numpy as np
from scipy.special import expit, softmax

from phasescope.arrays import Array
from phasescope.data import Channel
from phasescope.progress import Progress
from phasescope.systems.diagonalise import basis_bits
from phasescope.systems.plan import Simulation, SimulationPlan, exact_layers


def simulate(plan: SimulationPlan, progress: Progress) -> Simulation:
    rng, sites = plan.generator(), plan.lattice.sites
    bits, moves = basis_bits(sites), _symmetries(plan.size)
    # Move m takes the occupation of site s to site moves[m, s].
    images = bits.astype(np.float32) @ np.float32(2 ** (sites - 1 - moves.T))
    move = images.argmin(axis=1)
    leaders, orbit, members = np.unique(images.min(axis=1), return_inverse=True, return_counts=True)
    by_orbit, first = np.argsort(orbit, kind="stable"), np.cumsum(members) - members
    f = bits[leaders.astype(int)] - 0.5
    hopping = np.zeros((sites, sites))
    i, j = plan.lattice.shells(1)[0][1].T
    hopping[i, j] = hopping[j, i] = -1
    order = np.abs(2 * f @ (-1.0) ** plan.lattice.positions.sum(axis=1)) / sites
    heavy, light, exact = plan.empty(np.int8), plan.empty(np.float32), np.empty((plan.points, 2))
    for point, (u, temperature) in enumerate(plan.theta):
        if point % len(plan.axes["T"]) == 0:
            levels, orbitals = np.linalg.eigh(hopping + u * f[:, None] * np.eye(sites))
        free = np.logaddexp(0, -levels / temperature).sum(axis=1)
        chance = softmax(np.log(members) + free + u * f.sum(axis=1) / (2 * temperature))
        density = np.einsum("csk,ck->cs", orbitals**2, expit(-levels / temperature))
        exact[point] = chance @ order, chance @ ((f + 0.5) * density).mean(axis=1)
        for batch in plan.batches(point, 10**5, progress):
            drawn = rng.choice(len(chance), batch.stop - batch.start, p=chance)
            states = by_orbit[first[drawn] + rng.integers(members[drawn])]
            heavy[point, batch] = bits[states]
            light[point, batch] = density[drawn[:, None], moves[move[states]]]
    layers = exact_layers(
        exact,
        ("checkerboard", "Exact checkerboard order", "The mean of |Σ ±(2f − 1)| / N."),
        ("fd", "Exact f·d", "The chance that a site holds both kinds of fermion."),
    )
    channels = [Channel("f", "levels", heavy, (0, 1)), Channel("d", "real", light)]
    return Simulation(plan.dataset(channels), layers)


def _symmetries(size: int) -> Array:
    """(moves, sites) the translations, rotations and reflections of a periodic square."""
    grid = np.arange(size**2).reshape(size, size)
    turned = [np.rot90(side, turns) for side in (grid, grid.T) for turns in range(4)]
    shifts = list(np.ndindex(size, size))
    return np.array([np.roll(image, shift, (0, 1)).ravel() for image in turned for shift in shifts])

"""H = Σ_nn ZZ + J2 Σ_nnn ZZ + h Σ X on an open square, measured in Z."""

import numpy as np

from phasescope.data import Channel
from phasescope.progress import Progress
from phasescope.systems.diagonalise import basis_bits, flips, ground_state
from phasescope.systems.plan import Simulation, SimulationPlan, exact_layers


def simulate(plan: SimulationPlan, progress: Progress) -> Simulation:
    rng, sites = plan.generator(), plan.lattice.sites
    bits = basis_bits(sites)
    shells = [pairs for _, pairs in plan.lattice.shells(2)]
    sums = np.array(
        [(1 - 2 * (bits[:, i] ^ bits[:, j])).sum(axis=1) for i, j in map(np.transpose, shells)]
    )
    # Turning every spin about Z changes the sign of h and no outcome. The ground state is then
    # positive and has every symmetry, as has the uniform state, which keeps near-degenerate
    # partners out of the iteration.
    field = flips(sites, [[site] for site in range(sites)], -np.ones(bits.shape))
    shots, exact = plan.empty(np.int8), np.empty((plan.points, 2))
    for point, (j2, h) in enumerate(plan.theta):
        _, state = ground_state(field, (sums[0] + j2 * sums[1]) / h, np.ones(len(bits)), 1e-8)
        exact[point] = sums @ state**2 / [len(pairs) for pairs in shells]
        for batch in plan.batches(point, 10**6, progress):
            shots[point, batch] = bits[rng.choice(len(bits), batch.stop - batch.start, p=state**2)]
    layers = exact_layers(
        exact,
        ("nn", "Exact NN correlator", "⟨ZZ⟩ per nearest-neighbour bond of the ground state."),
        ("nnn", "Exact NNN correlator", "⟨ZZ⟩ per diagonal bond of the ground state."),
    )
    return Simulation(plan.dataset([Channel("n", "levels", shots, (0, 1))]), layers)

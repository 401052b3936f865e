"""H = −Σ Zᵢ₋₁XᵢZᵢ₊₁ − h1 Σ Xᵢ − h2 Σ XᵢXᵢ₊₁ on an open chain, with Z = 1 beyond its ends."""

import numpy as np

from phasescope.arrays import Array
from phasescope.data import PAULIS, Channel
from phasescope.progress import Progress
from phasescope.systems import mps
from phasescope.systems.diagonalise import basis_bits, flips, ground_state
from phasescope.systems.plan import Simulation, SimulationPlan, exact_layers

_HADAMARD = np.array([[1, 1], [1, -1]]) / np.sqrt(2)


def simulate(plan: SimulationPlan, progress: Progress) -> Simulation:
    rng, sites = plan.generator(), plan.size
    # The work is done in the X basis, where both fields are diagonal and Z flips a site.
    x = 1 - 2 * basis_bits(sites)
    beside = [[k for k in (site - 1, site + 1) if 0 <= k < sites] for site in range(sites)]
    stabilisers = flips(sites, beside, -x)
    fields = -np.array([x.sum(axis=1), (x[:, 1:] * x[:, :-1]).sum(axis=1)], float)
    last = sites - 1
    observables = [
        -stabilisers / sites,
        _string(x, last, step=1),
        _string(x, last - last % 2, step=2),
    ]
    bits, bases, exact = plan.empty(np.int8), plan.empty(np.int8), np.empty((plan.points, 4))
    noise = np.random.default_rng(0).normal(size=len(x)) / np.sqrt(len(x))
    state = noise
    for point, theta in enumerate(plan.theta):
        # The last state is a good start, and the noise lets a level of another symmetry cross it.
        energy, state = ground_state(stabilisers, theta @ fields, state + 0.1 * noise, 1e-5)
        exact[point] = energy, *(state @ (observable @ state) for observable in observables)
        tensors = [_HADAMARD @ tensor for tensor in mps.from_vector(state)]
        for batch in plan.batches(point, 4000, progress):
            chosen = bases[point, batch]
            chosen[:] = _bases(plan.settings.basis or "random", chosen.shape, rng)
            bits[point, batch] = mps.measure(tensors, chosen, rng)
    layers = exact_layers(
        exact,
        ("energy", "Exact energy", "The energy of the ground state."),
        ("stabilizer", "Exact stabiliser", "⟨ZXZ⟩ per site of the ground state."),
        ("string", "Exact string order", "⟨Z X X … X Z⟩ from end to end, with X on every site."),
        (
            "alternate_string",
            "Exact alternate string order",
            "⟨Z X 1 X … X Z⟩, with X on every second site. It is 1 in the cluster state.",
        ),
    )
    return Simulation(plan.dataset([Channel("pauli", "pauli", bits, (1, -1), bases)]), layers)


def _string(x: Array, last: int, step: int) -> Array:
    """The sparse operator with Z on sites 0 and `last`, and X on every `step`-th site between."""
    operator: Array = flips(x.shape[1], [[0, last]], x[:, 1:last:step].prod(axis=1))
    return operator


def _bases(pattern: str, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    if pattern == "random":
        return rng.integers(len(PAULIS), size=shape)
    return np.resize([PAULIS.index(letter) for letter in pattern.upper()], shape[1])

import itertools

import numpy as np
import pytest
from scipy.special import iv, softmax

from phasescope.errors import PhasescopeError
from phasescope.systems import SYSTEMS, SimulateSettings, check, simulation, thermodynamics

SITES = np.arange(9).reshape(3, 3)
BONDS = np.r_[SITES, SITES].ravel(), np.r_[np.roll(SITES, 1, 0), np.roll(SITES, 1, 1)].ravel()


def assert_agrees(layers, energy, heat):
    for layer, exact in zip(layers, (energy, heat), strict=True):
        assert abs(layer.values[0] - exact) < 4 * layer.errors[0] < 0.15 * abs(exact)


@pytest.mark.parametrize(
    ("name", "levels", "temperature"),
    [("ising", 2, 2.4), ("mattis-ising", 2, 3), ("potts", 3, 1.1)],
)
def test_discrete_models_match_enumeration(name, levels, temperature):
    states = np.array(list(itertools.product(range(levels), repeat=9)))
    equal = (states[:, BONDS[0]] == states[:, BONDS[1]]).sum(axis=1)
    energies = 18 - 2 * equal if levels == 2 else -equal
    chance = softmax(-energies / temperature)
    mean = chance @ energies
    layers = simulation(name, size=3, theta=f"T={temperature}", shots=20_000).layers
    assert_agrees(layers, mean / 9, chance @ (energies - mean) ** 2 / 9 / temperature**2)


def xy_log_partition(beta, most=3):
    """On the 3×3 torus, from the Fourier series of each bond: a sum over conserved currents."""
    currents = np.arange(-most, most + 1)
    left, up, right, down = np.meshgrid(*[currents] * 4, indexing="ij")
    bonds = iv(left, beta) * iv(up, beta) * iv(right, beta) * iv(down, beta)
    site = np.sqrt(bonds) * (left + up == right + down)
    row = np.einsum("aubd,bvce,cwaf->uvwdef", site, site, site, optimize=True)
    return np.log(np.trace(np.linalg.matrix_power(row.reshape(len(currents) ** 3, -1), 3)))


@pytest.mark.parametrize("name", ["xy", "mattis-xy"])
def test_xy_models_match_the_exact_partition_function(name):
    beta, step = 1 / 1.1, 1e-3
    low, middle, high = (xy_log_partition(beta + shift) / 9 for shift in (-step, 0, step))
    layers = simulation(name, size=3, theta="T=1.1", shots=20_000).layers
    assert_agrees(layers, (low - high) / (2 * step), beta**2 * (low - 2 * middle + high) / step**2)


def test_a_large_ising_lattice_matches_onsager():
    result = simulation("ising", size=32, theta="T=2", shots=1000)
    energy = result.layers[0]
    assert abs(energy.values[0] + 1.745565) < 4 * energy.errors[0]
    order = np.abs(result.data.channel().spins().mean(axis=1)).mean()
    assert order == pytest.approx((1 - np.sinh(1) ** -4) ** (1 / 8), abs=0.004)


def test_gauges_are_planted_or_given():
    glass = simulation("mattis-xy", size=8, theta="T=0.05", shots=20)
    plain = np.exp(1j * (glass.data.channel().values + glass.gauge))
    assert np.abs(plain.mean(axis=1)).min() > 0.95
    assert len(set(glass.gauge)) == 5
    assert thermodynamics(glass.data, -glass.gauge)[0].values > -1
    signs = [1, -1, -1, 1, 1, 1, -1, 1, 1]
    spins = simulation("mattis-ising", size=3, theta="T=0.1", gauge=signs).data.channel().spins()
    assert set(spins @ signs) == {-9, 9}


@pytest.mark.parametrize("name", SYSTEMS)
def test_simulations_are_seeded_and_labelled(name):
    fields = {"size": 3, "shots": 30, "grid": [2] * len(SYSTEMS[name].axes)}
    first, again, other = (simulation(name, seed=seed, **fields).data for seed in (1, 1, 2))
    assert first.checksum == again.checksum != other.checksum
    assert first.simulated
    check(name, SimulateSettings(paper=True))


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("heisenberg", {}, "no system"),
        ("j1j2", {"size": 5}, "from 2 to 4"),
        ("j1j2", {"basis": "X"}, "does not apply"),
        ("j1j2", {"grid": "7"}, "over the axes J2 and h"),
        ("ising", {"theta": "T=0,1"}, "T must lie between"),
        ("ising", {"theta": "T=1:2"}, "no new axis"),
        ("ising", {"shots": 0}, "shots must be at least 1"),
        ("ising", {"size": 300, "shots": 10**4}, "site values; the limit"),
        ("fkm", {"grid": "999x999"}, "points; the limit"),
        ("rydberg", {"sweeps": 10**4, "shots": 10**4}, "hours"),
        ("mattis-ising", {"gauge": [1, -1]}, "has 2 values"),
        ("mattis-ising", {"size": 3, "gauge": [0.5] * 9}, "only"),
    ],
)
def test_settings_that_cannot_work_are_refused(name, fields, cause):
    with pytest.raises(PhasescopeError, match=cause):
        simulation(name, **fields)

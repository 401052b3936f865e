import itertools

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.special import expit, softmax

from phasescope.readers import load
from phasescope.systems import mps, rydberg, simulate, simulation
from tests.systems.dense import assert_follows, ground_state, operator


def values(result):
    return {layer.key: layer.values for layer in result.layers}


def squared_distances(size):
    places = list(itertools.product(range(size), repeat=2))
    pairs = itertools.combinations(enumerate(places), 2)
    return {(i, j): (a - c) ** 2 + (b - d) ** 2 for (i, (a, b)), (j, (c, d)) in pairs}


@pytest.mark.parametrize(("j2", "h"), [(0.2, 1.5), (1.0, 1.2)])
def test_j1j2_shots_follow_the_ground_state(j2, h):
    couplings = {1: 1, 2: j2}
    hamiltonian = h * sum(operator(9, {i: "X"}) for i in range(9))
    for pair, distance in squared_distances(3).items():
        hamiltonian += couplings.get(distance, 0) * operator(9, dict.fromkeys(pair, "Z"))
    data = simulate("j1j2", theta=f"J2={j2};h={h}", shots=50_000)
    assert_follows(data.channel().values, ground_state(hamiltonian)[1] ** 2)


def cluster_state(sites, h1, h2):
    terms = [operator(sites, {i - 1: "Z", i: "X", i + 1: "Z"}) for i in range(sites)]
    terms += [h1 * operator(sites, {i: "X"}) for i in range(sites)]
    terms += [h2 * operator(sites, {i: "X", i + 1: "X"}) for i in range(sites - 1)]
    return ground_state(-sum(terms))


def outcome_probabilities(state, letters):
    sites, found = len(letters), []
    for signs in itertools.product((1, -1), repeat=sites):
        projected = state
        for site, (letter, sign) in enumerate(zip(letters, signs, strict=True)):
            projected = (projected + sign * operator(sites, {site: letter}) @ projected) / 2
        found.append(np.vdot(state, projected).real)
    return np.array(found)


@pytest.mark.parametrize("basis", ["X", "Y", "Z", "ZYYZX"])
def test_cluster_shots_follow_the_ground_state_in_every_basis(basis):
    energy, state = cluster_state(5, 0.4, -0.6)
    result = simulation("cluster", size=5, theta="h1=0.4;h2=-0.6", shots=20_000, basis=basis)
    assert_follows(result.data.channel().values, outcome_probabilities(state, (basis * 5)[:5]))
    strings = [operator(5, dict(enumerate(letters))) for letters in ("ZXXXZ", "ZX1XZ")]
    found = [values(result)[key][0] for key in ("energy", "string", "alternate_string")]
    assert found == pytest.approx([energy, *(state @ s @ state for s in strings)], abs=1e-4)


def test_shadows_follow_the_state_in_each_random_basis():
    state = cluster_state(3, 0.7, 0.3)[1]
    channel = simulate("cluster", size=3, theta="h1=0.7;h2=0.3", shots=50_000).channel()
    each = [outcome_probabilities(state, word) for word in itertools.product("XYZ", repeat=3)]
    joint = np.reshape(each, (3, 3, 3, 2, 2, 2)).transpose(0, 3, 1, 4, 2, 5).ravel() / 27
    assert_follows(2 * channel.bases + channel.values, joint, base=6)


def test_the_plus_outcome_of_y_is_the_plus_eigenstate():
    plus_i = np.array([1, 1j]).reshape(1, 2, 1) / np.sqrt(2)
    assert not mps.measure([plus_i], np.ones((50, 1), int), np.random.default_rng(0)).any()


def test_falicov_kimball_weights_and_densities():
    u, temperature, ring = 3.0, 0.25, np.ones((3, 3)) - np.eye(3)
    hopping = -np.kron(ring, np.eye(3)) - np.kron(np.eye(3), ring)
    weights, densities = [], []
    for f in itertools.product((-0.5, 0.5), repeat=9):
        levels, orbitals = np.linalg.eigh(hopping + u * np.diag(f))
        weights.append(np.logaddexp(0, -levels / temperature).sum() + u * sum(f) / 2 / temperature)
        densities.append(orbitals**2 @ expit(-levels / temperature))
    data = simulate("fkm", size=3, theta=f"U={u};T={temperature}", shots=50_000)
    f, d = (channel.values for channel in data.channels)
    assert_follows(f, softmax(weights))
    assert d == pytest.approx(np.array(densities)[f @ 2 ** np.arange(9)[::-1]], abs=1e-5)


@pytest.mark.parametrize(("radius", "detuning"), [(1.1, 1.5), (1.6, 0.5), (1.9, 2.5)])
def test_rydberg_correlators_match_the_thermal_state(radius, detuning):
    n = np.array([operator(9, {i: "n"}).diagonal() for i in range(9)])
    energy = sum(radius**6 / d**3 * n[i] * n[j] for (i, j), d in squared_distances(3).items())
    drive = sum(operator(9, {i: "X"}) for i in range(9)) / 2
    weights = expm(-rydberg.BETA * (np.diag(energy - detuning * n.sum(axis=0)) - drive)).diagonal()
    exact = n * weights @ n.T / weights.sum()
    theta = f"Rb_over_a={radius};Delta_over_Omega={detuning}"
    shots = (
        simulate("rydberg", size=3, theta=theta, shots=6400, readout_error=0).channel().numbers()
    )
    # The allowance beyond shot noise is for the finite step of imaginary time.
    bound = 4 * np.sqrt(exact * (1 - exact) / len(shots)) + 0.005
    assert np.all(np.abs(shots.T @ shots / len(shots) - exact) < bound)


def test_read_out_error_and_atom_loss():
    theta = "Rb_over_a=1;Delta_over_Omega=-10"
    data = simulate("rydberg", size=4, theta=theta, shots=1000, readout_error=0.1, loss=0.2)
    shots = data.channel().numbers()
    assert (np.isnan(shots).mean(), np.nanmean(shots)) == pytest.approx((0.2, 0.1), abs=0.015)


@pytest.mark.parametrize(("name", "grid"), [("j1j2", "21x20"), ("cluster", "12x4")])
def test_exact_values_match_the_reference(test_data, name, grid):
    found = values(simulation(name, grid=grid, shots=1))
    with np.load(test_data / f"reference/{name}.exact.npz") as exact:
        for key, expected in exact.items():
            columns = expected[:, :: 5 if name == "cluster" else 1]
            assert found[key] == pytest.approx(columns.ravel(), abs=1e-5)


def test_falicov_kimball_matches_the_reference(test_data):
    reference = load(test_data / "reference/fkm.npz")
    f, d = (channel.numbers().reshape(500, 200, 16) for channel in reference.channels)
    exact = values(simulation("fkm", shots=1))
    order = np.abs((2 * f - 1) @ (-1.0) ** np.add(*np.divmod(np.arange(16), 4))) / 16
    for key, shots in (("checkerboard", order), ("fd", (f * d).mean(axis=2))):
        error = shots.std(axis=1) / np.sqrt(200) + 2e-3
        assert np.all(np.abs(shots.mean(axis=1) - exact[key]) < 4.5 * error)


def test_rydberg_matches_the_reference_where_both_are_in_equilibrium(test_data):
    with np.load(test_data / "reference/rydberg.npz") as reference:
        detunings = ",".join(map(str, reference["Delta_over_Omega"][:13]))
        expected = reference["snapshots"][[0, 6, 12], :13].mean(axis=(2, 3, 4))
    data = simulate("rydberg", theta=f"Rb_over_a=1.01,1.46,1.97;Delta_over_Omega={detunings}")
    density = data.channel().numbers().reshape(3, 13, -1).mean(axis=2)
    assert density == pytest.approx(expected, abs=0.01)

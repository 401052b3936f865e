from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA

import phasescope as ps
from phasescope.analysis.gauge import Gauge
from phasescope.data import Channel
from phasescope.systems import simulation
from tests import builders


def angles(values):
    return Channel("phi", "angle", (values % (2 * np.pi)).astype(np.float32))


def wrapped(angle):
    return np.angle(np.exp(1j * angle))


def hidden_magnet(signs, seed=0, flips=True):
    """A ferromagnet of independent sites, seen through a gauge."""
    rng = np.random.default_rng(seed)

    def shots(noise):
        overall = rng.random((200, 1, 1)) < 0.5 * flips
        return (rng.random((200, *signs.shape)) < noise) ^ overall ^ (signs < 0)

    return builders.sweep(shots, signs.shape, noise=[0.05, 0.2, 0.35, 0.5])


@settings(max_examples=10)
@given(st.integers(2, 24), st.integers(3, 24), st.integers(0, 99), st.booleans())
def test_planted_signs_are_recovered_and_removed(rows, columns, seed, flips):
    signs = np.random.default_rng(seed).choice([-1, 1], (rows, columns))
    data = hidden_magnet(signs, seed, flips)
    found = ps.find_gauge(data)
    assert found.pure
    assert np.array_equal(found.gauge, signs.ravel() * signs[0, 0])
    assert np.all(ps.find_gauge(found.remove(data)).gauge == 1)


def test_planted_angles_are_recovered_unreflected_and_within_their_errors(tmp_path):
    rng = np.random.default_rng(0)
    gauge = rng.uniform(0, 2 * np.pi, 100)
    data = builders.sweep(
        lambda t: rng.uniform(0, 7, (500, 1)) + rng.normal(0, t, (500, 100)) - gauge,
        (10, 10),
        channel=angles,
        t=[0.5, 0.8],
    )
    found = ps.find_gauge(data)
    residual = wrapped(found.gauge - gauge + gauge[0])
    assert found.pure
    assert np.std(residual) == pytest.approx(found.errors.mean(), rel=0.3)
    assert np.abs(ps.find_gauge(found.remove(data)).gauge).max() < 1e-3
    found.store(tmp_path / "gauge")
    assert Gauge.open(tmp_path / "gauge").table().equals(found.table())


def glass(seed, size=10):
    """A ±J spin glass cooled by heat-bath sweeps, in one chain per shot."""
    rng = np.random.default_rng(seed)
    couplings = rng.choice([-1, 1], (2, size, size))
    spins = rng.choice([-1, 1], (300, size, size))

    def shots(coldness):
        for colour in [0, 1] * 20:
            field = sum(
                j * np.roll(spins, -1, axis) + np.roll(j * spins, 1, axis)
                for axis, j in enumerate(couplings, 1)
            )
            new = np.where(rng.logistic(size=spins.shape) < 2 * coldness * field, 1, -1)
            np.copyto(spins, new, where=np.indices((size, size)).sum(axis=0) % 2 == colour)
        return spins > 0

    return builders.sweep(shots, (size, size), periodic=True, coldness=np.linspace(0.3, 2, 8))


@pytest.mark.parametrize("seed", [0, 1])
def test_a_frustrated_glass_is_no_pure_gauge(seed):
    found = ps.find_gauge(glass(seed))
    assert not found.pure
    assert "frustrated" in found.verdict


def test_a_paramagnet_is_no_pure_gauge():
    found = ps.find_gauge(builders.noise(0, (8, 8), density=0.5, size=3))
    assert not found.pure
    assert "paramagnet" in found.verdict


@pytest.mark.parametrize("shape", [(5, 6), (25, 20)])
def test_components_agree_with_scikit_learn(shape):
    data = hidden_magnet(np.random.default_rng(0).choice([-1, 1], shape))
    exact = PCA(1, svd_solver="full").fit(data.channel().spins(data.held == 0))
    found = ps.pca(data)
    assert found.explained[0] == pytest.approx(exact.explained_variance_ratio_[0], rel=1e-3)
    assert abs(found.components[0, 0] @ exact.components_[0]) == pytest.approx(1, abs=1e-3)
    assert found.layers[1].values[:2] == pytest.approx([0.9, 0.6], abs=0.05)


def test_counts_weigh_as_repeated_shots():
    data = hidden_magnet(np.ones((2, 3)))
    counts = np.arange(data.rows) % 3 + 1
    weighted = replace(data, counts=counts, held=0 * counts)
    exact = PCA().fit(np.repeat(data.channel().spins(), counts, axis=0))
    assert ps.pca(weighted).explained == pytest.approx(exact.explained_variance_ratio_, rel=1e-3)


@pytest.mark.slow
def test_the_ising_gauge_at_the_paper_s_size():
    made = simulation("mattis-ising", paper=True, shots=200)
    found = ps.find_gauge(made.data)
    assert found.pure
    assert abs(np.mean(found.gauge * made.gauge)) >= 0.998
    assert found.correlation >= 0.999


@pytest.mark.slow
def test_the_xy_gauge_at_the_paper_s_size():
    made = simulation("mattis-xy", paper=True, shots=100)
    found = ps.find_gauge(made.data)
    assert found.pure
    assert wrapped(found.gauge - made.gauge + made.gauge[0]).std() < 0.05
    assert len(np.unique(np.round(found.gauge * 5 / (2 * np.pi)))) == 5

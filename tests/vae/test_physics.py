"""Default trainings, on three seeds, against what is known of each system."""

from dataclasses import replace

import numpy as np
import pytest

import phasescope as ps

pytestmark = pytest.mark.slow
seeds = pytest.mark.parametrize("seed", [0, 1, 2])


def explained(latents, truth):
    """R² of a linear regression."""
    design = np.column_stack([latents, np.ones(len(latents))])
    residual = truth - design @ np.linalg.lstsq(design, truth)[0]
    return 1 - residual.var() / truth.var()


def assert_apart(run, *cores):
    """No regime holds more than a few points of two cores."""
    shares = np.array([np.bincount(run.regimes[core], minlength=10) / core.sum() for core in cores])
    assert np.all(np.sort(shares, axis=0)[-2] <= 0.1), shares


@seeds
def test_j1j2(test_data, seed):
    run = ps.train(ps.load(test_data / "reference/j1j2.npz"), seed=seed)
    nnn = np.load(test_data / "reference/j1j2.exact.npz")["nnn"].ravel()
    assert run.heldout_loss <= 4.15
    assert explained(run.latents, nnn) >= 0.95
    assert_apart(run, nnn > 0.85, nnn < -0.85, (np.abs(nnn) < 0.3) & (run.data.theta[:, 1] > 1.2))


@seeds
def test_rydberg(test_data, seed):
    data = ps.load(test_data / "reference/rydberg.npz")
    run = ps.train(data, seed=seed)
    blockade, detuning = data.theta.T
    assert run.heldout_loss <= 53.7
    checkerboard = (blockade > 1.1) & (blockade < 1.25) & (detuning > 2.5)
    striated = (blockade > 1.5) & (blockade < 1.68) & (detuning > 3)
    assert_apart(run, detuning < -0.5, checkerboard, striated)
    if seed == 0:
        lost = np.random.default_rng(0).random((data.rows, data.sites)) < 0.03
        values = np.where(lost, -1, data.channel().values)
        lossy = ps.train(replace(data, channels=(replace(data.channel(), values=values),)))
        assert min(explained(lossy.latents, latent) for latent in run.latents.T[:3]) > 0.95
        assert_apart(lossy, detuning < -0.5, checkerboard, striated)


@seeds
def test_cluster_shadows(test_data, seed):
    run = ps.train(ps.load(test_data / "reference/cluster.npz"), seed=seed)
    stabilizer = np.load(test_data / "reference/cluster.exact.npz")["stabilizer"].ravel()
    h1, h2 = run.data.theta.T
    assert run.heldout_loss <= 8.48
    assert explained(run.latents, stabilizer) >= 0.9
    assert_apart(run, stabilizer > 0.9, h2 < -1.25, (h1 > 0.7) & (h2 > 0.8))


@seeds
def test_falicov_kimball(test_data, seed):
    data = ps.load(test_data / "reference/fkm.npz")
    run = ps.train(data, seed=seed)
    strength, temperature = data.theta.T
    middle = (strength > 3) & (strength < 8)
    assert_apart(run, middle & (temperature < 0.07), middle & (temperature > 0.25))
    product = run.layer("product_f_d").values.reshape(25, 20).mean(axis=1)
    assert product[0] == pytest.approx(0.25, abs=0.02)
    assert np.all(np.diff(product[:9:2]) < 0)


@seeds
def test_the_hardware_quench_decays_and_revives(test_data, seed):
    data = ps.load(test_data / "public/aquila-quench/lgt-job.json")
    signs = (-1) ** np.arange(13)
    shots = np.split(data.channel().numbers() @ signs, data.offsets[1:-1])
    assert explained(ps.train(data, seed=seed).latents, np.array([s.mean() for s in shots])) > 0.9


@seeds
@pytest.mark.parametrize(
    ("system", "critical"),
    [("potts", 1 / np.log(1 + 3**0.5)), ("xy", 1.0), ("mattis-ising", 2.269), ("mattis-xy", 1.0)],
)
def test_thermal_transitions(system, critical, seed):
    data = ps.simulate(system, size=12, shots=300, seed=seed)
    run, temperature = ps.train(data, seed=seed), data.theta[:, 0] / critical
    assert_apart(run, temperature < 0.8, temperature > 1.3)
    boundaries = temperature[1:][np.diff(run.regimes) != 0]
    assert np.abs(boundaries - 1).min() < 0.2

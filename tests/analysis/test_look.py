import numpy as np
import pytest

import phasescope as ps
from phasescope.analysis.change import change_map
from phasescope.analysis.look import site_maps
from phasescope.data import Channel, Dataset, Lattice, Parameter
from phasescope.observables.structure import structure_factor
from tests import builders
from tests.vae.systems import KINDS, random_data, scattered


def looked(data):
    return {layer.title: layer for layer in ps.first_look(data)}


def planted(pattern, missing=0.0):
    """A pattern or its inverse, with each site flipped with probability `noise`."""
    rng = np.random.default_rng(0)

    def shots(noise):
        flips = (rng.random((400, *pattern.shape)) < noise) ^ (rng.random((400, 1, 1)) < 0.5)
        return np.where(rng.random(flips.shape) < missing, -1, pattern ^ flips)

    return builders.sweep(shots, pattern.shape, noise=np.linspace(0, 0.5, 6))


@pytest.mark.parametrize("missing", [0, 0.2])
def test_correlators_of_a_noisy_checkerboard(missing):
    data = planted(np.indices((7, 7)).sum(axis=0) % 2, missing)
    layers, contrast = looked(data), (1 - 2 * data.theta[:, 0]) ** 2
    for title, exact in [
        ("Density", 0.5),
        ("Nearest-neighbour correlator", -contrast),
        ("Next-nearest-neighbour correlator", contrast),
    ]:
        assert np.all(np.abs(layers[title].values - exact) <= 4 * layers[title].errors + 1e-6)
    assert [title for title in layers if "S(q)" in title] == ["S(q) at (π, π)"]


def test_the_structure_factor_peaks_at_the_wave_vector_of_stripes():
    data = planted(np.tile(np.arange(12) % 3 == 0, (6, 1)))
    found = structure_factor(data, 0)
    row, column = np.unravel_index(found.values.argmax(), found.values.shape)
    assert (abs(found.qx[column]), found.qy[row]) == pytest.approx((2 * np.pi / 3, 0))
    assert found.values.max() == pytest.approx(4 / 9, rel=1e-4)
    assert "S(q) at (2π/3, 0)" in looked(data)


def test_a_density_is_the_mean_of_every_shot():
    data = random_data("binary", Lattice.regular((3, 3)), shots=30, missing=0)
    shots = data.channel().numbers().reshape(3, 30, 9).astype(float)
    assert looked(data)["Density"].values == pytest.approx(shots.mean(axis=(1, 2)), rel=1e-6)
    assert site_maps(data, [1])["⟨n⟩"].mean[0] == pytest.approx(shots[1].mean(axis=0))


def test_a_level_s_share_is_named_after_its_value():
    data = builders.sweep(
        lambda t: np.tile([0, 1, 1, 1, 2, 2], (10, 1)),
        (6,),
        channel=lambda values: Channel("m", "levels", values.astype(np.int8), (-1, 0, 1)),
        t=[0, 1],
    )
    shares = {layer.key: layer.values[0] * 6 for layer in ps.first_look(data)}
    assert [shares[f"density_{level}"] for level in (-1, 0, 1)] == pytest.approx([1, 3, 2])


def test_small_changes_of_large_values_are_seen():
    rng = np.random.default_rng(0)
    data = builders.sweep(
        lambda t: 1e9 + rng.normal(t > 2, 1, (200, 9)),
        (3, 3),
        channel=lambda values: Channel("x", "real", values),
        t=range(6),
    )
    layers, step = looked(data), 1.0 * (data.theta[:, 0] > 2)
    assert layers["Density"].values - 1e9 == pytest.approx(step, abs=0.1)
    assert layers["Density"].errors == pytest.approx(1 / np.sqrt(1800), rel=0.2)
    assert layers["Change"].values.argmax() in (2, 3)
    assert abs(np.corrcoef(ps.pca(data).layers[0].values, step)[0, 1]) > 0.99
    assert abs(np.corrcoef(ps.train(data, steps=150).latents[:, 0], step)[0, 1]) > 0.95
    assert ps.explain(data, step > 0).auc_points == 1


def test_a_mean_image_skips_missing_sites():
    data = builders.sweep(lambda t: np.tile([[1, -1, 0], [1, 1, -1]], (20, 1)), (3,), t=[0, 1])
    assert site_maps(data, [0, 1])["⟨n⟩"].mean.tolist() == [[1, 1, 0]]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("lattice", [Lattice.regular((4, 4), True), scattered(12), scattered(1)])
def test_change_is_flat_within_its_errors_without_a_signal(kind, lattice):
    change = ps.first_look(random_data(kind, lattice, shots=100, points=80, missing=0.05))[-1]
    scores = change.values / change.errors
    assert abs(scores.mean()) < 0.6
    assert 0.5 < scores.std() < 1.3
    assert np.abs(scores).max() < 4


def test_change_allows_for_correlated_consecutive_shots():
    rng = np.random.default_rng(0)
    axis = np.arange(8)
    data = builders.sweep(
        lambda a, b: np.repeat(rng.random((100, 16)) < 0.5, 5, 0), (4, 4), a=axis, b=axis
    )
    change = change_map(data)
    assert np.abs(change.values / change.errors).max() < 4


def test_change_is_the_fisher_information_on_an_uneven_axis():
    rng = np.random.default_rng(0)
    means = np.cumsum(np.tile([0.1, 0.3], 5))
    data = builders.sweep(
        lambda mean: rng.normal(mean, 0.5, (2000, 4)),
        (4,),
        channel=lambda values: Channel("x", "real", values.astype(np.float32)),
        mean=means,
    )
    change = change_map(data)
    assert np.all(np.abs(change.values - 4 / 0.5**2) < 4 * change.errors)


def test_change_finds_a_boundary_among_scattered_points():
    rng = np.random.default_rng(0)
    theta = rng.random((150, 2))
    values = rng.random((150, 100, 9)) < np.where(theta[:, 0] > 0.5, 0.6, 0.3)[:, None, None]
    parameters, channels = [Parameter("a"), Parameter("b")], [builders.bits(values.reshape(-1, 9))]
    data = Dataset.build(parameters, theta, [100] * 150, channels, Lattice.regular((3, 3)))
    change = change_map(data)
    ridge = data.theta[change.values > 5 * change.errors, 0]
    assert len(ridge) > 5
    assert np.abs(ridge - 0.5).max() < 0.15


@pytest.mark.slow
@pytest.mark.parametrize(
    "axis", ["1.5:3.5:21", "1.5,1.52,1.54,1.8,2.0,2.15,2.3,2.45,2.5,2.52,2.54,2.9,3.5"]
)
def test_change_peaks_near_the_ising_transition(axis):
    data = ps.simulate("ising", size=24, theta=f"T={axis}", shots=1000)
    assert data.theta[change_map(data).values.argmax(), 0] == pytest.approx(2.269, abs=0.15)

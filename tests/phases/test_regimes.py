"""What a run adds to the phases: names for its latents, finer regimes, and the unexplained."""

import itertools

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import phasescope as ps
from phasescope.data import Layer
from phasescope.phases.latents import labelled, unexplained_layer
from phasescope.phases.regimes.basins import find_regimes
from tests import builders
from tests.symbolic.planted import UPPER, coins, flipping, halves

Y, X = np.indices((6, 6))


def noisy(values, error=0.02, seed=0, key="z1"):
    found = values + np.random.default_rng(seed).normal(0, error, len(values))
    return Layer(key, f"Latent {key}", "", found, np.full(len(values), error))


def grid(**axes):
    return builders.sweep(lambda *_: np.zeros((4, 1)), (1,), **axes)


@pytest.mark.parametrize("points", [12, 90, 900])
def test_plateaus_inside_a_phase_are_regimes_however_fine_the_grid(points):
    plateau = np.arange(points) * 3 // points
    latent = noisy(np.array([1.0, -1.2, 0.1])[plateau])
    assert np.array_equal(find_regimes(grid(t=range(points)), [latent], plateau * 0), plateau + 1)


@pytest.mark.parametrize("shape", [lambda a, b: 0 * a, lambda a, b: 9 * a + b / 9, np.multiply])
@pytest.mark.parametrize("axis", [np.linspace(0, 1, 15), np.geomspace(0.01, 1, 15)])
def test_a_smooth_map_leaves_each_phase_one_regime(shape, axis):
    data = grid(a=axis, b=np.linspace(0, 1, 15))
    phases = 1 + (data.theta[:, 1] > 0.5)
    for seed in range(10):
        latent = noisy(shape(*data.theta.T), seed=seed)
        assert np.array_equal(find_regimes(data, [latent], phases), phases)


def test_a_latent_is_named_after_what_it_follows():
    t = np.linspace(0, 1, 30)
    named = {"Density": noisy(t, seed=1), "S(π,0)": noisy(1.0 * (t > 0.7), seed=2)}
    assert labelled(noisy(-2.0 * (t > 0.7)), named).title == "Latent z1: 100% S(π,0)"
    assert "no single named" in labelled(noisy(np.sin(20 * t)), named).title


@pytest.mark.parametrize("hidden", [0, 1, -1])
def test_only_what_no_named_map_gives_is_unexplained(hidden):
    a, b = grid(a=np.linspace(0, 1, 12), b=np.linspace(0, 1, 12)).theta.T
    pocket = np.hypot(a - 0.6, b - 0.4) < 0.2
    named = [noisy(a, seed=1), noisy(np.tanh(4 * b - 2), seed=2)]
    layer = unexplained_layer([noisy(a**2 - np.tanh(4 * b - 2) + hidden * pocket)], named)
    assert np.array_equal(layer.values > 5 * layer.errors, pocket & bool(hidden))


def test_a_change_of_two_sites_is_discovered_and_explained():
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 8)

    def shots(a, b):
        values = rng.random((200, 16)) < 0.4 + 0.2 * a
        if a > 0.6 and b > 0.6:
            values[:, [5, 15]] = rng.random((200, 2)) < 0.4 + 0.2 * a + np.array([0.35, -0.35])
        return values

    data = builders.sweep(shots, (4, 4), a=axis, b=axis)
    run = ps.train(data)
    assert np.array_equal(run.unexplained, np.all(data.theta > 0.6, axis=1))
    assert "none of this explains" in ps.find_phases(data, run).notes[-1]
    assert ps.explain(data, run.unexplained).drawing.sites.argmax() == 5


def test_a_lasso_gives_the_classifier_and_the_order_parameter(tmp_path):
    data = halves(coins, flipping((X + Y) % 2 == 0, 0.1), (6, 6))
    formula = ps.explain(data, UPPER)
    assert (formula.order, formula.to_json()["order"]) == ("S_s(π,π)",) * 2
    assert formula.order_layer.values == pytest.approx(ps.measure(data, formula.order).values)
    formula.store(tmp_path / "f")
    assert [layer.key for layer in formula.open(tmp_path / "f").layers] == ["f", "order"]
    rest = ps.explain(data, ~UPPER)
    assert (rest.significant, rest.order, rest.order_layer) == (True, None, None)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["j1j2", "rydberg", "cluster", "fkm"])
def test_seeds_agree_on_the_regimes_of_the_reference_sets(test_data, name):
    data = ps.load(test_data / "reference" / f"{name}.npz")
    found = [ps.train(data, seed=seed).regimes for seed in (3, 4)]
    assert min(itertools.starmap(adjusted_rand_score, itertools.combinations(found, 2))) >= 0.85

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import phasescope as ps
from phasescope.data import Channel
from phasescope.symbolic.contrast import Contrast
from phasescope.symbolic.fit import solver
from tests import builders
from tests.symbolic import planted
from tests.symbolic.planted import UPPER


def drifting(seed):
    """No signal, but each shot keeps nine in ten sites of the one before."""
    rng = np.random.default_rng(seed)

    def shots(_):
        fresh, kept = rng.random((200, 9)) < 0.4, rng.random((200, 9)) < 0.9
        last = np.maximum.accumulate(np.where(kept, 0, np.arange(200)[:, None]))
        return np.take_along_axis(fresh, last, axis=0)

    return builders.sweep(shots, (3, 3), a=np.arange(16))


def independent(seed):
    return builders.noise(seed, (3, 3), shots=60, size=4)


def at_random(data, seed):
    rng = np.random.default_rng(seed)
    return rng.permutation(data.points) < rng.integers(1, data.points)


def thresholded(data, seed):
    """The upper part of any map of the first look, all of which use the held-out shots too."""
    layers = ps.first_look(data)
    values = layers[0 if seed % 2 else seed % len(layers)].values
    return np.argsort(np.argsort(values)) >= data.points * (0.5, 0.75)[seed % 3 == 0]


def many_points(seed):
    return builders.noise(seed, (3, 3), shots=30, size=12)


@pytest.mark.parametrize("make", [independent, drifting, many_points])
@pytest.mark.parametrize("region", [at_random, thresholded])
def test_noise_is_rarely_called_significant(make, region):
    found = [ps.explain(data := make(seed), region(data, seed)) for seed in range(60)]
    # At a true rate of 5%, more than 7 of 60 has a chance of 1%.
    assert sum(formula.significant for formula in found) <= 7
    quiet = next(formula for formula in found if not formula.significant)
    assert (quiet.terms, quiet.text) == ((), "no order parameter")
    assert "products of up to 3 sites" in quiet.verdict
    assert all((formula.p_value <= 0.05) == formula.significant for formula in found)
    with pytest.raises(ps.PhasescopeError, match="no order parameter"):
        quiet.to_numpy()


def test_a_stray_value_changes_no_formula_and_is_named():
    data = planted.brightness()
    values = data.channel().values.copy()
    values[data.rows_of("train")[5], 3] = 9999
    spoilt = replace(data, channels=(replace(data.channel(), values=values),))
    clean, found = ps.explain(data, UPPER), ps.explain(spoilt, UPPER)
    assert planted.names(found) == planted.names(clean)
    assert found.terms[0].weight == pytest.approx(clean.terms[0].weight, rel=0.02)
    assert ("9999" in found.verdict, "Stray" in clean.verdict) == (True, False)


def test_a_point_whose_values_are_all_extreme_is_no_stray():
    rng, axis = np.random.default_rng(0), np.arange(200)
    data = builders.sweep(
        lambda a: rng.normal(100 * (a == 7), 1, (50, 4)),
        (4,),
        channel=lambda values: Channel("I", "real", values.astype(np.float32)),
        a=axis,
    )
    formula = ps.explain(data, axis == 7)
    assert formula.significant
    assert "Stray" not in formula.verdict


def test_a_difference_beyond_the_terms_is_not_called_noise():
    def even(rng, size):
        shots = planted.coins(rng, size)
        shots[:, 3::4] = shots[:, 0::4] ^ shots[:, 1::4] ^ shots[:, 2::4]
        return shots

    data = planted.halves(planted.coins, even, (8,), 1000)
    formula = ps.explain(data, UPPER, run=ps.train(data, steps=400), order=3)
    assert not formula.significant
    assert "these terms cannot express" in formula.verdict
    assert "The model sees a difference that no term explains" in formula.verdict


def test_a_difference_that_the_held_out_tenth_barely_shows_is_seen():
    def thin(density):
        return lambda rng, size: rng.random(size) < density

    sweeps = (planted.halves(thin(0.3), thin(0.36), (4, 4), 200, seed) for seed in range(30))
    assert sum(ps.explain(data, UPPER).significant for data in sweeps) >= 28


def test_errors_of_weights_and_maps_are_the_scatter_between_experiments():
    found = [ps.explain(planted.chain(seed=seed), UPPER, max_terms=1) for seed in range(60)]
    weights = np.array([(f.terms[0].weight, f.terms[0].error) for f in found])
    assert weights[:, 0].std() == pytest.approx(weights[:, 1].mean(), rel=0.3)
    exact = np.tanh(0.4) * UPPER
    pulls = [
        (f.layer.values - f.constant - f.terms[0].weight * exact) / f.layer.errors for f in found
    ]
    assert np.std(pulls) == pytest.approx(1, abs=0.15)


def test_scores_are_those_of_the_held_out_shots():
    data = planted.halves(planted.coins, planted.ising_chain(0.1), (12,), 2000)
    formula, held = ps.explain(data, UPPER), data.held > 0
    values, points = formula.values(data)[held].round(5), data.point_of(np.flatnonzero(held))
    assert formula.auc_shots == pytest.approx(roc_auc_score(UPPER[points], values), abs=1e-5)
    assert formula.auc_points == pytest.approx(roc_auc_score(UPPER, np.bincount(points, values)))
    assert [rung.text for rung in formula.ladder if rung.chosen] == [formula.text]


def test_held_out_shots_change_the_scores_and_no_fit():
    data = planted.chain()
    held, values = data.rows_of("heldout"), data.channel().values.copy()
    values[held] = planted.chain(seed=1).channel().values[held]
    first, second = (
        ps.explain(d, UPPER) for d in (data, replace(data, channels=(builders.bits(values),)))
    )
    assert first.auc_shots != second.auc_shots
    assert [rung.text for rung in first.ladder] == [rung.text for rung in second.ladder]


@given(
    st.lists(st.integers(3, 60), min_size=2, max_size=6), st.integers(2, 400), st.integers(0, 99)
)
def test_no_shot_has_two_roles(sizes, most, seed):
    axis = np.arange(len(sizes))
    data = builders.sweep(lambda a: np.zeros((sizes[int(a)], 2)), (2,), a=axis)
    contrast = Contrast.of(data, axis == 0, None, seed)
    fit, choose, score = (contrast.shots(role, most) for role in ("fit", "choose", "score"))
    rows = np.concatenate([fit.rows, choose.rows, score.rows])
    assert len(set(rows)) == len(rows)
    assert np.array_equal(data.held[rows] > 0, np.isin(rows, score.rows))
    assert np.array_equal(data.point_of(fit.rows), fit.batches)
    assert most < 2 * max(sizes) * len(sizes) or len(rows) == data.rows


def test_a_fit_that_did_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(solver, "NEWTON_STEPS", 1)
    formula = ps.explain(planted.chain(), UPPER)
    assert not formula.converged
    assert "did not converge" in formula.verdict

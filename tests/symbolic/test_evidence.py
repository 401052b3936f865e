from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import phasescope as ps
from phasescope.symbolic import solver
from phasescope.symbolic.sampling import Contrast
from phasescope.symbolic.scores import shortest_as_good
from phasescope.symbolic.summary import Scores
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


def thresholded(data, _):
    values = ps.first_look(data)[0].values
    return values > np.median(values)


@pytest.mark.parametrize("make", [independent, drifting])
@pytest.mark.parametrize("region", [at_random, thresholded])
def test_noise_is_rarely_called_significant(make, region):
    found = [ps.explain(data := make(seed), region(data, seed)) for seed in range(100)]
    assert sum(formula.significant for formula in found) <= 10
    quiet = next(formula for formula in found if not formula.significant)
    assert (quiet.terms, quiet.text) == ((), "no order parameter")
    assert "no more than shot noise" in quiet.verdict
    with pytest.raises(ps.PhasescopeError, match="no order parameter"):
        quiet.to_numpy()


def test_a_difference_of_three_standard_errors_is_mostly_seen():
    def thin(density):
        return lambda rng, size: rng.random(size) < density

    sweeps = (planted.halves(thin(0.3), thin(0.36), (4, 4), 200, seed) for seed in range(30))
    assert sum(ps.explain(data, UPPER).significant for data in sweeps) >= 24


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
    data = planted.halves(planted.coins, planted.ising_chain(0.05), (12,), 2000)
    formula, held = ps.explain(data, UPPER), data.held > 0
    values, points = formula.values(data)[held].round(5), data.point_of(np.flatnonzero(held))
    assert formula.auc_shots == pytest.approx(roc_auc_score(UPPER[points], values), abs=1e-5)
    assert formula.auc_points == pytest.approx(roc_auc_score(UPPER, np.bincount(points, values)))
    assert [rung.text for rung in formula.ladder if rung.chosen] == [formula.text]


def test_held_out_shots_change_the_verdict_and_nothing_else():
    data = planted.chain()
    values = np.where(data.held[:, None], 0, data.channel().values)
    honest, spoilt = (
        ps.explain(d, UPPER) for d in (data, replace(data, channels=(builders.bits(values),)))
    )
    assert (honest.significant, spoilt.significant) == (True, False)
    assert [rung.text for rung in honest.ladder] == [rung.text for rung in spoilt.ladder]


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


@pytest.mark.parametrize(
    ("aucs", "chosen"),
    [
        ([(0.9, 0.7), (1, 0.8), (1, 0.805)], 1),
        ([(1, 0.7), (1, 0.75), (1, 0.8)], 2),
        ([(1, 0.7), (0.999, 0.73)], 0),
        ([(1, 0.7), (0.999, 0.8)], 1),
        ([(0.95, 0.8), (1, 0.8)], 1),
    ],
)
def test_the_shortest_rung_that_is_as_good_is_chosen(aucs, chosen):
    errors = {"auc_points_error": 0.002, "auc_shots_error": 0.002}
    scores = [Scores(auc_points=points, auc_shots=shots, **errors) for points, shots in aucs]
    assert shortest_as_good(scores) == chosen


def test_a_fit_that_did_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(solver, "NEWTON_STEPS", 1)
    formula = ps.explain(planted.chain(), UPPER)
    assert not formula.converged
    assert "did not converge" in formula.verdict

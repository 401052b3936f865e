"""The one estimate of correlation between shots, and what rests on it."""

from collections import Counter

import numpy as np
import pytest

import phasescope as ps
from phasescope.data.correlation import Correlation
from phasescope.stats.jackknife import jackknife_errors, leave_one_out
from phasescope.stats.means import point_means
from tests import builders
from tests.builders import sticky


def noise(seed, memory, points=64, shots=200):
    rng = np.random.default_rng(seed)
    return builders.sweep(lambda t: sticky(rng, 0.3, shots, memory), (4, 4), t=range(points))


def test_the_variance_of_a_mean_is_the_sum_over_pairs_of_shots():
    lags = np.abs(np.subtract.outer(np.arange(40), np.arange(40)))
    exact = np.where(lags, 0.6 * np.exp(-lags / 7), 1).mean()
    assert Correlation(np.array([0.6]), np.array([7.0])).variance(40) == pytest.approx(exact)


@pytest.mark.parametrize("memory", [1, 3, 10, 30])
def test_the_time_is_that_of_the_markov_chain(memory):
    times = [np.median(noise(seed, memory).correlation.times) for seed in range(5)]
    assert np.mean(times) == pytest.approx(2 * memory - 1, rel=0.15)


def test_a_slow_point_among_quick_ones_gets_its_own_time():
    rng = np.random.default_rng(0)
    data = builders.sweep(lambda t: sticky(rng, 0.3, 2000, 10 if t == 4 else 1), (16,), t=range(9))
    assert data.correlation.times == pytest.approx([1, 1, 1, 1, 19, 1, 1, 1, 1], rel=0.4)
    assert "at 1 of 9 points" in data.correlation.text


def test_independent_shots_are_seldom_called_correlated():
    assert sum(noise(seed, 1, 10, 50).correlation.share.any() for seed in range(200)) <= 3


@pytest.mark.parametrize("memory", [1, 10, 30])
def test_two_errors_cover_95_percent_and_nothing_changes(memory):
    looks = [{m.key: m for m in ps.first_look(noise(seed, memory))} for seed in range(12)]
    for key, exact in [("density", 0.3), ("nn", 0.16)]:
        covered = [np.abs(maps[key].values - exact) < 2 * maps[key].errors for maps in looks]
        assert 0.92 <= np.mean(covered) <= 0.98
    change = np.array([maps["change"].values / maps["change"].errors for maps in looks])
    assert np.mean(np.abs(change) > 3) < 0.02
    assert abs(change.mean()) < 0.3


def test_an_observable_without_the_slow_part_keeps_its_small_error():
    data, white = noise(0, 30, shots=2000), np.random.default_rng(1).normal(size=(128_000, 1))
    errors = point_means(data, white.__getitem__).error
    assert errors.mean() == pytest.approx(1 / np.sqrt(2000), rel=0.15)


@pytest.mark.parametrize("memory", [1, 30])
def test_the_jackknife_s_errors_are_the_scatter(memory):
    data = noise(0, memory, points=300)
    sums = data.channel().numbers().mean(axis=1).reshape(300, 10, 20).sum(axis=2)
    means = leave_one_out(sums) / np.r_[200, [180] * 10]
    errors = jackknife_errors(means, data)
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(means[:, 0].std(), rel=0.15)


def expanded(pairs):
    return np.array([row for row, count in pairs for _ in range(count)])


ORDERS = {
    "sorted": lambda shots: shots[np.lexsort(shots.T[::-1])],
    "falling, from the other end": lambda shots: shots[np.lexsort(shots.T)[::-1]],
    "by their total": lambda shots: shots[np.argsort(shots.sum(axis=1), kind="stable")],
    "counts, as first seen": lambda shots: expanded(Counter(map(tuple, shots)).items()),
    "counts, the commonest first": lambda shots: expanded(Counter(map(tuple, shots)).most_common()),
}


def reordered(order):
    rng = np.random.default_rng(0)
    return builders.sweep(
        lambda p: order(rng.random((300, 8)) < p), (8,), p=np.linspace(0.1, 0.5, 6)
    )


@pytest.mark.parametrize("order", ORDERS)
def test_an_order_of_rows_that_is_not_time_changes_no_result(order):
    taken, data = reordered(lambda shots: shots), reordered(ORDERS[order])
    assert (taken.correlation.timed, data.correlation.timed) == (True, False)
    for one, other in zip(ps.first_look(taken), ps.first_look(data), strict=True):
        assert np.r_[one.values, one.errors] == pytest.approx(np.r_[other.values, other.errors])
    inside = data.theta[:, 0] > 0.3
    assert ps.explain(taken, inside).to_json() == ps.explain(data, inside).to_json()
    assert ps.train(taken, steps=30).latents == pytest.approx(ps.train(data, steps=30).latents)


def test_shots_that_repeat_in_time_are_not_taken_for_counts():
    rng = np.random.default_rng(0)
    data = builders.sweep(
        lambda t: np.repeat(rng.random((60, 24)) < 0.5, rng.geometric(0.2, 60), 0),
        (24,),
        t=range(20),
    )
    assert np.median(data.correlation.times) == pytest.approx(9, rel=0.3)

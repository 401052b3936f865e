"""Planted order is found, with no hint, in every kind of data."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import phasescope as ps
from phasescope.data import Channel, Dataset, Lattice, Parameter
from phasescope.symbolic import evaluate
from tests import builders
from tests.symbolic import planted
from tests.symbolic.planted import AXIS, UPPER, coins, flipping, halves, names

Y, X = np.indices((6, 6))


def every_third(rng, size):
    """Z3 order, shifted anew in each shot."""
    return (np.arange(size[1]) % 3 == rng.integers(3, size=(size[0], 1))) ^ (rng.random(size) < 0.2)


def test_the_weight_of_an_ising_chain_is_its_coupling():
    formula = ps.explain(planted.chain(shots=3000), UPPER)
    (term,) = formula.terms
    assert term.name == "⟨s_i s_j⟩_nn"
    assert abs(term.weight - 11 * 0.4) < 4 * term.error < 0.5
    assert formula.constant == pytest.approx(-11 * np.log(np.cosh(0.4)), abs=0.1)
    assert formula.converged
    assert formula.layer.values[UPPER].min() > 0 > formula.layer.values[~UPPER].max()


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (planted.potts, "S_q(0,0)"),
        (planted.rotors, "⟨cos(φ_i−φ_j)⟩_nn"),
        (planted.brightness, "⟨I_i I_i⟩"),
        (lambda: planted.brightness(1e-20), "⟨I_i I_i⟩"),
        (lambda: planted.brightness(1e15, 1e17), "⟨δI_i δI_i⟩"),
        (planted.two_species, "⟨f_i d_i⟩"),
        (planted.shadows, "⟨ZXZ⟩_line"),
        (lambda: planted.with_loss(planted.chain(), 0.2), "⟨s_i s_j⟩_nn"),
        (lambda: planted.chain(40, shots=20), "⟨s_i s_j⟩_nn"),
        (lambda: halves(coins, planted.ising_chain(0.4), (5, 5)), "⟨s_i s_j⟩_{nn,x}"),
        (lambda: halves(coins, flipping((X + Y) % 2 == 0), (6, 6)), "S_s(π,π)"),
        (lambda: halves(coins, flipping(X % 2 == 0), (6, 6)), "S_s(π,0)"),
        (lambda: halves(lambda rng, n: rng.random(n) < 0.4, every_third, (30,)), "S_n(2π/3,0)"),
    ],
)
def test_each_kind_of_order_gives_its_term(make, name):
    formula = ps.explain(make(), UPPER)
    assert formula.significant
    assert names(formula)[0] == name


def test_a_pattern_with_no_period_is_found_although_its_sign_flips():
    pattern = coins(np.random.default_rng(5), (8, 8))
    formula = ps.explain(halves(coins, flipping(pattern, 0.3), (8, 8)), UPPER)
    (term,) = formula.model.terms
    assert abs(np.dot(term.pool.numbers, 2 * pattern.ravel() - 1)) == 64


def test_one_distant_pair_is_found():
    def tied(rng, size):
        shots = coins(rng, size)
        shots[:, 0, 3] = shots[:, 5, 2]
        return shots

    assert names(ps.explain(halves(coins, tied, (6, 6)), UPPER)) == ["s_3 s_32"]


def corners(rng, size):
    """The paper's x1 x4 and x2 x3, at all four corners, with no change of any site's mean."""
    shots = coins(rng, size)
    for turns in range(4):
        view, on = np.rot90(shots, turns, (1, 2)), coins(rng, size[0])
        view[on, 0, 0], view[on, 0, 1] = view[on, 1, 1], view[on, 1, 0]
    return shots


@pytest.mark.parametrize("sites", [(), (0, 1, 13, 14)])
def test_a_corner_pattern_is_drawn_on_the_corners(sites):
    drawing = ps.explain(halves(coins, corners, (13, 13)), UPPER, sites=sites).drawing
    grid = np.arange(169).reshape(13, 13)
    turned = [np.rot90(grid, turns) for turns in range(4)]
    bonds = {frozenset((g[0, k], g[1, 1 - k])) for g in turned for k in (0, 1)}
    assert set(map(frozenset, drawing.bonds.tolist())) == bonds
    assert drawing.weights.min() > 0


def test_picked_sites_need_not_be_pooled():
    data = halves(coins, corners, (13, 13), 1000)
    formula = ps.explain(data, UPPER, sites=(0, 1, 13, 14), symmetric=False)
    assert set(names(formula)) == {"s_0 s_14", "s_1 s_13"}


@pytest.mark.parametrize(("sites", "l1"), [(8, True), (8, False), (50, True), (50, False)])
def test_of_all_pairs_the_neighbours_get_the_weight(sites, l1):
    data = halves(coins, planted.ising_chain(0.4), (sites,), 1000)
    formula = ps.explain(data, UPPER, terms=["pairs"], l1=l1)
    leading = [term.pool.numbers for term in formula.rungs[-1].terms[: sites - 1]]
    assert set(leading) == set(itertools.pairwise(range(sites)))
    assert formula.converged
    assert l1 or len(formula.terms) > 0.99 * sites * (sites - 1) / 2


def test_counts_are_weights():
    states = (np.arange(64)[:, None] >> np.arange(6)) & 1
    bonds = (1 - 2 * (states[:, 1:] ^ states[:, :-1])).sum(axis=1)
    odds = np.exp(0.3 * np.outer(UPPER, bonds))
    counts = np.random.default_rng(0).multinomial(10**9, odds / odds.sum(axis=1, keepdims=True))
    channel, lattice = builders.bits(np.tile(states, (8, 1))), Lattice.regular((6,))
    data = Dataset.build([Parameter("a")], AXIS, [64] * 8, [channel], lattice, counts.ravel())
    (term,) = ps.explain(data, UPPER).terms
    assert (term.name, term.weight) == ("⟨s_i s_j⟩_nn", pytest.approx(5 * 0.3, abs=0.011))


def test_a_chain_gives_the_same_formula_however_it_lies():
    data = halves(coins, lambda rng, size: rng.random(size) < 0.3 + 0.4 * (np.arange(9) % 2), (9,))
    upright = replace(data, lattice=Lattice(np.outer(np.arange(9), [0, 5.5])))
    assert ps.explain(upright, UPPER).text == ps.explain(data, UPPER).text


def test_bits_and_no_constant_can_be_asked_for():
    formula = ps.explain(planted.chain(), UPPER, coding="bits")
    assert set(names(formula)) >= {"⟨n_i n_j⟩_nn", "⟨n_i⟩"}
    assert "n = 1 where the data has 1" in formula.coding
    assert ps.explain(planted.chain(), UPPER, constant=False).constant == 0


def test_shots_that_never_vary_still_differ():
    data = halves(lambda _, size: np.zeros(size), lambda _, size: np.ones(size), (4,), 50)
    assert ps.explain(data, UPPER).significant
    assert not ps.explain(data, AXIS < 2, (AXIS >= 2) & ~UPPER).significant


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"inside": AXIS > 9}, "empty"),
        ({"inside": AXIS >= 0}, "No point is left"),
        ({"inside": [1, 2]}, "8 booleans"),
        ({"outside": AXIS > 2}, "both inside and outside"),
        ({"sites": [12]}, "from 0 to 11"),
        ({"terms": ["pairs", "zones"]}, "cannot be mixed"),
        ({"objective": "sr3"}, "give a run"),
        ({"order": 4}, "order"),
        ({"genetic": "pooled", "operators": ["sin"]}, "at least one of the operators"),
        ({"genetic": "pooled", "operators": ["+", "run(`ls`)"]}, "operators"),
    ],
)
def test_what_cannot_work_is_refused(arguments, cause):
    with pytest.raises(ps.PhasescopeError, match=cause):
        ps.explain(planted.chain(shots=20), **{"inside": UPPER} | arguments)


def test_each_term_says_how_often_resamples_select_it():
    formula = ps.explain(halves(coins, corners, (13, 13)), UPPER)
    assert all(0.75 < term.frequency <= 1 for term in formula.terms[1:])
    assert (
        evaluate(formula.text, planted.halves(coins, coins, (13, 13), 5)).terms[0].frequency is None
    )


def test_noisy_shadows_of_a_cluster_state_give_its_stabiliser_and_not_the_absence_of_x():
    data, rng = planted.shadows(), np.random.default_rng(1)
    channel, lower = data.channel(), ~UPPER[data.point_of(np.arange(data.rows)), None]
    along_x = np.where(lower & (channel.bases == 0), 0, channel.values)
    misread = (along_x ^ (rng.random(along_x.shape) < 0.04)).astype(np.int8)
    formula = ps.explain(replace(data, channels=(replace(channel, values=misread),)), UPPER)
    assert "⟨ZXZ⟩_line" in names(formula)


def test_a_term_that_separates_every_shot_gets_no_company():
    def densities(mean):
        return lambda rng, size: rng.normal(mean, 0.05, size) + rng.normal(0, 0.04, (size[0], 1, 1))

    data = halves(
        densities(0.1),
        densities(0.5),
        (4, 4),
        channel=lambda values: Channel("d", "real", values.astype(np.float32)),
    )
    assert names(ps.explain(data, UPPER)) == ["⟨d_i⟩"]

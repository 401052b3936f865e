"""Typing, combining, applying, storing and exporting formulas."""

import itertools
import runpy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from latex2mathml.converter import convert

import phasescope as ps
from phasescope.symbolic import evaluate, vocabulary
from phasescope.symbolic.formula import Formula
from tests.symbolic import planted
from tests.symbolic.planted import UPPER, coins, halves

SQUARE = halves(coins, coins, (4, 4), 20)
KINDS = {
    "chain": planted.chain,
    "glass": lambda: halves(coins, planted.flipping(coins(np.random.default_rng(1), 30)), (30,)),
    "potts": planted.potts,
    "rotors": planted.rotors,
    "brightness": lambda: planted.brightness(1e6, 1e8),
    "two species": planted.two_species,
    "shadows": planted.shadows,
}


@cache
def found():
    return ps.explain(planted.chain(), UPPER)


def exported(formula, data, tmp_path):
    """The values of the exported function, which takes one point's shots at a time."""
    (tmp_path / "formula.py").write_text(formula.to_numpy(), encoding="utf-8")
    function = runpy.run_path(tmp_path / "formula.py")["order_parameter"]
    arrays = []
    for channel in data.channels:
        numbers = channel.numbers()
        arrays += [numbers] if channel.bases is None else [(1 - numbers) / 2, channel.bases]
    points = itertools.pairwise(data.offsets)
    return np.concatenate([function(*(a[start:stop] for a in arrays)) for start, stop in points])


def test_terms_are_what_their_names_say():
    n = SQUARE.channel().numbers().reshape(-1, 4, 4)
    s, (y, x) = 2 * n - 1, np.indices((4, 4))
    rim = np.stack([np.rot90(n, turns, (1, 2)) for turns in range(4)], axis=1)
    by_hand = {
        "<n_i>_bulk": n[:, 1:3, 1:3],
        "<n_i>_corner": rim[..., 0, 0],
        "<s_i s_j>_{nn,x}": s[:, :, 1:] * s[:, :, :-1],
        "<s_i s_j>_nnn": np.hstack([s[:, 1:, 1:] * s[:, :-1, :-1], s[:, 1:, :-1] * s[:, :-1, 1:]]),
        "<n_i n_j>_{nn,edge}": rim[..., 0, 1:] * rim[..., 0, :-1],
        "<n_i n_j n_k>_line": rim[:, :2, :, :2] * rim[:, :2, :, 1:3] * rim[:, :2, :, 2:],
        "<n_(0,0) n_(1,1)>_sym": rim[..., 0, 0] * rim[..., 1, 1],
        "<s_(3,3) s_0>_sym": np.stack([s[:, 0, 0] * s[:, 3, 3], s[:, 0, 3] * s[:, 3, 0]], axis=1),
        "<(-1)^(x+y) s_i>": (-1) ** (x + y) * s,
        "S_s(pi/2,0)": np.abs((1j**x * s).mean(axis=(1, 2))) ** 2,
        "n_0 n_5 - 2 tanh(s_3)^2/4": n[:, 0, 0] * n[:, 1, 1] - np.tanh(1) ** 2 / 2,
    }
    for text, products in by_hand.items():
        expected = products.reshape(len(n), -1).mean(axis=1)
        assert evaluate(text, SQUARE).values(SQUARE) == pytest.approx(expected, abs=1e-5), text


def test_lost_sites_and_random_bases_do_not_bias_a_map():
    lossy = planted.with_loss(planted.chain(shots=2000), 0.3)
    layer = evaluate("<s_i s_j>_nn", lossy).layer
    assert np.all(np.abs(layer.values - np.tanh(0.4) * UPPER) < 4 * layer.errors)
    assert evaluate("<ZXZ>_line", planted.shadows()).layer.values[UPPER] == pytest.approx(1)


@pytest.mark.parametrize("loss", [0, 0.1])
@pytest.mark.parametrize("kind", KINDS)
def test_a_formula_survives_export_storage_and_retyping(kind, loss, tmp_path):
    data = planted.with_loss(KINDS[kind](), loss)
    formula = ps.explain(data, UPPER)
    formula.store(tmp_path / "stored")
    stored, values = Formula.open(tmp_path / "stored"), formula.values(data)
    assert stored.to_json() == formula.to_json()
    assert exported(stored, data, tmp_path) == pytest.approx(values, abs=1e-3)
    assert evaluate(formula.text, data, {"f": stored}).values(data) == pytest.approx(values)


@pytest.mark.parametrize("kind", KINDS)
def test_the_whole_vocabulary_can_be_typed_typeset_and_exported(kind, tmp_path):
    data = KINDS[kind]()
    words = list(vocabulary(data))
    formula = evaluate(" + ".join(f"{i + 1} {word}" for i, word in enumerate(words)), data)
    assert planted.names(formula) == words
    assert "\\" not in convert(formula.latex)
    assert exported(formula, data, tmp_path) == pytest.approx(formula.values(data), abs=0.05)


TREES = st.recursive(
    st.sampled_from(["<n_i>", "<s_i s_j>_nn", "s_0", "s_5", "n_2", "2", "0.5", "-3"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner)
        | st.builds("{}({})".format, st.sampled_from(["tanh", "abs", "cos", "-"]), inner)
        | st.builds("({})^2".format, inner)
        | st.builds("{}/(2 + abs({}))".format, inner, inner)
    ),
    max_leaves=8,
)


@given(TREES)
def test_what_is_printed_reads_back_the_same(text):
    formula = evaluate(f"{text} + n_9", SQUARE)
    again = evaluate(formula.text, SQUARE)
    assert again.values(SQUARE) == pytest.approx(formula.values(SQUARE), rel=1e-5, abs=1e-4)


@given(st.text("<>_{}()[]sn_i0123.+-*/^ ,=e'", max_size=30))
@example("__import__('os').system('true')")
@example("(" * 5000)
@example("9^9^9^9 s_0")
@example("s_0/0")
@example("s_0" + "*s_1" * 2000)
@example("1e999 s_0")
def test_any_text_gives_a_formula_or_our_own_error(text):
    try:
        formula = evaluate(text, SQUARE)
    except ps.PhasescopeError:
        return
    assert np.isfinite(formula.layer.values).any()


def test_a_ratio_of_terms_says_that_they_are_means_within_a_shot():
    assert "not a function of means" in evaluate("1 - <s_i>^4/(3 + (<s_i>^2)^2)", SQUARE).verdict
    assert "not a function of means" not in evaluate("<s_i> + 2 <n_i n_j>_nn", SQUARE).verdict


def test_a_misspelt_term_gets_a_suggestion():
    with pytest.raises(ps.PhasescopeError, match="Did you mean ⟨s_i s_j⟩_nnn"):
        evaluate("<s_i s_j>_nnnn", SQUARE)


def test_formulas_combine_and_are_scored():
    data, first = planted.chain(), found()
    combined = evaluate("2 f1 - <s_i>", data, {"f1": first}, UPPER)
    expected = 2 * first.layer.values - evaluate("<s_i>", data).layer.values
    assert combined.layer.values == pytest.approx(expected, abs=1e-5)
    assert combined.significant
    assert not evaluate("-f1", data, {"f1": first}, UPPER).significant


def test_a_pooled_formula_applies_to_another_size_and_others_say_why_not():
    formula, longer = found(), planted.chain(40, seed=1)
    layer = formula.apply(longer)
    expected = formula.terms[0].weight * np.tanh(0.4) * UPPER + formula.constant
    assert np.all(np.abs(layer.values - expected) < 4 * layer.errors)
    with pytest.raises(ps.PhasescopeError, match="this data has angles"):
        formula.apply(planted.rotors())
    with pytest.raises(ps.PhasescopeError, match="single sites"):
        evaluate("s_0 s_1", planted.chain()).apply(longer)


def test_a_formula_of_bits_takes_the_coding_of_the_spins_that_it_is_applied_to(tmp_path):
    data = planted.chain(seed=1)
    spins = replace(data, channels=(replace(data.channel(), coding=(-1, 1)),))
    formula = evaluate("<n_i n_j>_nn", planted.chain())
    applied = formula.on(spins)
    assert "n = 1 where the data has 1, and 0 for −1" in applied.coding
    assert applied.layer.values == pytest.approx(formula.apply(data).values)
    assert exported(applied, spins, tmp_path) == pytest.approx(formula.values(data))
    assert evaluate("2 f", spins, {"f": applied}).layer.values == pytest.approx(
        2 * applied.layer.values
    )

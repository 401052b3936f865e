"""Terms and wave vectors on boxes and on periodic lattices."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import phasescope as ps
from phasescope.analysis.bubbles import bubbles
from phasescope.data import Lattice
from phasescope.observables.structure import structure_factor
from phasescope.symbolic import evaluate, vocabulary
from tests import builders
from tests.symbolic import planted
from tests.symbolic.planted import UPPER, coins, flipping, halves, names

Z, Y, X = np.indices((4, 4, 4))


def test_terms_of_a_box_are_what_their_names_say():
    data = halves(coins, coins, (4, 4, 4), 10)
    s = 2 * data.channel().numbers().reshape(-1, 4, 4, 4) - 1
    by_hand = {
        "<s_i s_j>_{nn,z}": s[:, 1:] * s[:, :-1],
        "<s_i s_j>_{nn,y}": s[:, :, 1:] * s[:, :, :-1],
        "<s_i>_corner": s[:, ::3, ::3, ::3],
        "<s_(0,0,3)>_sym": s[:, ::3, ::3, ::3],
        "<(-1)^(x+z) s_i>": (-1) ** (X + Z) * s,
        "S_s(0,pi,pi/2)": np.abs(((-1) ** Y * 1j**Z * s).mean(axis=(1, 2, 3))) ** 2,
    }
    for text, products in by_hand.items():
        expected = products.reshape(8, -1).mean(axis=1)
        assert ps.measure(data, text).values == pytest.approx(expected, abs=1e-6), text
    words = list(vocabulary(data))
    assert names(evaluate(" + ".join(words), data)) == words


@pytest.mark.parametrize("periodic", [False, True])
def test_a_neel_state_in_a_box_is_seen_by_every_analysis(periodic):
    data = halves(coins, flipping((X + Y + Z) % 2 == 0, 0.3), (4, 4, 4), periodic=periodic)
    assert "S(q) at (π, π, π)" in [layer.title for layer in ps.first_look(data)]
    assert names(ps.explain(data, UPPER))[0] == "S_s(π,π,π)"
    assert abs(structure_factor(data, 7).qz) == pytest.approx(np.pi)
    assert np.isfinite(bubbles(data).probability).all()
    run = ps.train(data, steps=150)
    assert abs(np.corrcoef(run.latents[:, 0], UPPER)[0, 1]) > 0.95


def test_positions_with_three_columns_give_the_same_formula():
    data = halves(coins, planted.ising_chain(0.4), (3, 4, 5))
    placed = replace(data, lattice=Lattice(5.5 * data.lattice.positions[:, [1, 2, 0]]))
    assert names(ps.explain(data, UPPER)) == ["⟨s_i s_j⟩_{nn,x}"]
    assert names(ps.explain(placed, UPPER)) == ["⟨s_i s_j⟩_{nn,z}"]


def test_a_formula_with_wave_vectors_of_a_plane_is_refused_in_a_box():
    flat = evaluate("S_s(pi,pi)", halves(coins, coins, (4, 4), 10))
    with pytest.raises(ps.PhasescopeError, match="2 coordinates"):
        flat.apply(halves(coins, coins, (4, 4, 4), 10))


@pytest.mark.parametrize("size", [7, 16, 20])
def test_a_periodic_lattice_has_only_the_momenta_that_fit(size):
    rng = np.random.default_rng(0)

    def blobs(_):
        """Large domains, whose S(q) peaks at the smallest momentum."""
        noise = rng.normal(size=(40, size, size))
        shifts = itertools.product(range(size // 3), repeat=2)
        return sum(np.roll(noise, shift, (1, 2)) for shift in shifts) > 0

    data = builders.sweep(blobs, (size, size), periodic=True, t=range(3))
    turns = structure_factor(data, 0).qx * size / (2 * np.pi)
    assert turns == pytest.approx(np.arange(-(size // 2), size // 2 + 1))
    (peak,) = (layer for layer in ps.first_look(data) if layer.key == "peak1")
    smallest = "2π/7" if size == 7 else f"π/{size // 2}"
    assert peak.title in [f"S(q) at {q.format(smallest)}" for q in ("({}, 0)", "(0, {})")]


def test_the_first_look_a_typed_term_and_the_picture_have_one_structure_factor():
    data = planted.with_loss(halves(coins, flipping((X[0] + Y[0]) % 2 == 0), (4, 4)))
    (peak,) = (layer for layer in ps.first_look(data) if layer.title == "S(q) at (π, π)")
    typed = ps.measure(data, "S_s(pi,pi)")
    assert np.r_[peak.values, peak.errors] == pytest.approx(np.r_[typed.values, typed.errors])
    assert structure_factor(data, 7).values[-1, -1] == pytest.approx(typed.values[7], rel=1e-5)

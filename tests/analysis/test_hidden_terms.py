"""Constraints and orders that no correlator shows reach the first look, `change` and formulas."""

import numpy as np
import pytest

import phasescope as ps
from phasescope.analysis.constraints import find_constraints
from phasescope.analysis.hidden_terms import hidden_terms
from tests.builders import noise, sweep

AXIS = np.linspace(0, 0.9, 8)


def plaquettes(size=6):
    """Random spins but for the product around each square, whose mean is p."""
    rng = np.random.default_rng(0)

    def shots_at(p):
        broken = rng.random((200, size, size)) < (1 - p) / 2
        broken[:, 0], broken[:, :, 0] = rng.integers(2, size=(2, 200, size))
        return broken.cumsum(axis=1).cumsum(axis=2) % 2

    return sweep(shots_at, (size, size), p=AXIS)


def dimers():
    """A chain of random spins whose bonds alternate, with the strength p and either sign."""
    rng = np.random.default_rng(0)

    def shots_at(p):
        staggered = rng.choice([-p, p], (200, 1)) * (-1) ** np.arange(24)
        walls = rng.random((200, 24)) < (1 - staggered) / 2
        return (walls.cumsum(axis=1) + rng.integers(2, size=(200, 1))) % 2

    return sweep(shots_at, (24,), p=AXIS)


def test_the_plaquette_is_found_and_not_its_products():
    (constraint,) = find_constraints(plaquettes())
    assert constraint.written("text") == "⟨s_(0,0) s_(0,1) s_(1,0) s_(1,1)⟩_all"


def test_the_first_look_and_change_see_a_constraint():
    layers = ps.first_look(plaquettes())
    assert layers[0].title == "Mean plaquette of 4 sites"
    assert layers[0].values == pytest.approx(AXIS, abs=0.05)
    assert np.all(layers[-1].values > 2 * layers[-1].errors)


def test_a_formula_can_be_a_constraint():
    data = plaquettes()
    (term,) = ps.explain(data, AXIS > 0.5).model.terms
    assert term.pool.shape == "cluster"


def test_a_bond_order_is_offered():
    assert "S[s s(1)](π)" in [term.name for term in hidden_terms(dimers()).orders]


@pytest.mark.parametrize("shape", [(20,), (5, 5)])
@pytest.mark.parametrize("density", [0.02, 0.5])
def test_independent_sites_hide_nothing(shape, density):
    found = hidden_terms(noise(0, shape, size=3, density=density))
    assert (found.constraints, found.orders) == ((), ())

import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phasescope as ps
from phasescope.data import Channel, Dataset, Lattice, Parameter
from phasescope.symbolic import evaluate

ENERGY = "-sum(ZXZ) - X0 Z1 - Z13 X14 - h1*sum(X) - h2*sum(XX)"
BLOCH = np.array([0.6, -0.48, 0.64])


@pytest.fixture(scope="module")
def product():
    """Shadows of eight spins that all point along BLOCH, at 60 values of a parameter."""
    rng = np.random.default_rng(0)
    bases = rng.integers(3, size=(60 * 1000, 8), dtype=np.int8)
    values = (rng.random(bases.shape) > (1 + BLOCH[bases]) / 2).astype(np.int8)
    channels = [Channel("pauli", "pauli", values, (1, -1), bases)]
    return Dataset.build(
        [Parameter("h")], np.arange(60), [1000] * 60, channels, Lattice.regular((8,))
    )


@pytest.mark.parametrize("method", ["mean", "median"])
@pytest.mark.parametrize(
    ("text", "exact"),
    [
        ("y3", lambda h: -0.48),
        ("ZIX", lambda h: 0.64 * 0.6),
        ("-sum(XY) + 0.5 h*Z0Z1 − 2e-1 X7", lambda h: 7 * 0.6 * 0.48 + 0.5 * h * 0.64**2 - 0.12),
    ],
)
def test_sums_agree_with_a_product_state_within_their_errors(product, method, text, exact):
    layer = ps.measure(product, text, method)
    scores = (layer.values - exact(product.theta[:, 0])) / layer.errors
    assert abs(scores.mean()) < 0.5
    assert 0.7 < scores.std() < 1.3


def test_a_string_that_few_shots_match_is_not_measurable(product):
    layer = ps.measure(product, "ZXXXXXXZ")
    assert np.isnan(layer.values).all()
    assert "Not measurable" in layer.about


@given(st.text("XYZI0189 +-*.()sumhe_", max_size=12))
def test_any_text_gives_a_map_or_our_own_error(product, text):
    few = product.thinned(20, points=np.arange(2))
    try:
        layer = ps.measure(few, text)
    except ps.PhasescopeError:
        return
    assert layer.values.shape == (2,)


@pytest.mark.parametrize("text", ["", "X8", "X0 Z0", "ZZ XX", "2", "X0 +", "__import__('os')"])
def test_nonsense_is_refused(product, text):
    with pytest.raises(ps.PhasescopeError):
        ps.measure(product, text)


def test_the_reference_energies_agree_within_their_errors(test_data):
    layer = ps.measure(ps.load(test_data / "reference/cluster.npz"), ENERGY)
    exact = np.load(test_data / "reference/cluster.exact.npz")["energy"].ravel()
    scores = (layer.values - exact) / layer.errors
    assert 0.8 < np.sqrt(np.mean(scores**2)) < 1.2
    assert np.abs(scores).max() < 4.5


def test_strings_and_parameters_are_formulas_that_can_be_exported(product, tmp_path):
    few = product.thinned(200, points=np.arange(3))
    formula = evaluate("h*Z0 Z1 - sum(XY)", few, inside=np.arange(3) > 0)
    assert formula.layer.values == pytest.approx(ps.measure(few, formula.text).values, rel=1e-5)
    assert formula.significant is None
    (tmp_path / "formula.py").write_text(formula.to_numpy(), encoding="utf-8")
    function, channel = runpy.run_path(tmp_path / "formula.py")["order_parameter"], few.channel()
    found = function(channel.values[400:], channel.bases[400:], {"h": 2})
    assert found.mean() == pytest.approx(formula.layer.values[2], rel=1e-5)

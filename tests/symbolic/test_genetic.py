"""PySR. The slow tests run real searches, under the interpreter that `.ci/julia` installs."""

import ast
import sys
from importlib.metadata import distribution

import numpy as np
import psutil
import pytest

import phasescope as ps
from phasescope.observables.expression import compute
from phasescope.observables.variables import Variables
from phasescope.symbolic import evaluate
from phasescope.symbolic.pysr import process, script
from phasescope.symbolic.pysr.folding import folded
from phasescope.symbolic.settings import FitSettings
from tests.symbolic import planted
from tests.symbolic.planted import UPPER, coins, halves

BOUNDED = {"time_limit": 900}


def test_our_arguments_fit_the_signature_of_pysr_2(tmp_path):
    """Importing PySR would start Julia, so its source is read."""
    pysr = distribution("pysr")
    assert pysr.version.startswith("2.")
    module = ast.parse(pysr.locate_file("pysr/sr.py").read_text(encoding="utf-8"))
    (search,) = (node for node in module.body if getattr(node, "name", "") == "PySRRegressor")
    keywords = {
        node.name: {argument.arg for argument in node.args.kwonlyargs}
        for node in search.body
        if isinstance(node, ast.FunctionDef)
    }
    options = process.options_of(FitSettings(), process.SQUARES)
    assert script.arguments(pysr.version, options, tmp_path).keys() <= keywords["__init__"]
    assert "weights" in keywords["fit"]


@pytest.mark.parametrize("python", ["/no/such/python", "false"])
def test_without_pysr_the_error_says_what_to_do(python, monkeypatch):
    monkeypatch.setenv("PHASESCOPE_PYSR_PYTHON", python)
    with pytest.raises(ps.PhasescopeError, match="pip install 'pysr"):
        ps.explain(planted.chain(), UPPER, genetic="pooled")


def test_products_that_fill_a_pool_are_recognised():
    data = halves(coins, coins, (3, 3), 10)

    def terms(text, symmetric):
        return [
            term.name for term in folded(evaluate(text, data).model, Variables.of(data), symmetric)
        ]

    diagonals = "s_4 (s_0 + s_2 + s_6 + s_8) + (s_1 + s_7) (s_3 + s_5)"
    assert terms(diagonals, False) == ["⟨s_i s_j⟩_nnn"]
    assert terms("s_4 (s_0 + s_2 + s_6 - s_8)", False)[0] == "s_0 s_4"
    assert terms("s_4 s_0 + s_1 s_3", True) == ["⟨s_i s_j⟩_nnn"]
    assert terms("s_4 s_0 - s_1 s_3", True) == ["⟨s_i s_j⟩_{nnn,corner}", "⟨s_i s_j⟩_{nnn,edge}"]


@pytest.mark.slow
def test_a_planted_product_of_four_raw_sites_is_found():
    def parity(rng, size):
        shots = coins(rng, size)
        shots[:, 4] = shots[:, 0] ^ shots[:, 1] ^ shots[:, 3] ^ (rng.random(size[0]) < 0.1)
        return shots

    data = halves(coins, parity, (5,), 1000)
    formula = ps.explain(data, UPPER, genetic="sites", symmetric=False, iterations=10, **BOUNDED)
    assert planted.names(formula) == ["s_0 s_1 s_3 s_4"]
    assert "juliacall" not in sys.modules


@pytest.mark.slow
def test_pooled_terms_with_unary_operators_beat_any_sum():
    def density(*choices):
        return lambda rng, size: rng.random(size) < rng.choice(choices, (size[0], 1))

    data = halves(density(0.1, 0.5, 0.9), density(0.3, 0.7), (60,))
    plain = {"terms": ["distance"], "order": 1}
    operators = ["+", "-", "*", "cos", "abs", "square", "log", "sqrt"]
    formula = ps.explain(
        data, UPPER, genetic="pooled", operators=operators, iterations=10, **plain, **BOUNDED
    )
    assert formula.auc_shots > 0.9 > ps.explain(data, UPPER, **plain).auc_shots
    assert evaluate(formula.text, data).values(data) == pytest.approx(formula.values(data))


@pytest.mark.slow
def test_couplings_that_fall_as_one_over_r_are_reduced_to_that():
    states = (np.arange(2**10)[:, None] >> np.arange(10)) & 1
    i, j = np.triu_indices(10, 1)
    odds = np.exp((1 - 2 * (states[:, i] ^ states[:, j])) @ (0.4 / (j - i) - 0.15))

    def coupled(rng, size):
        return rng.choice(states, size[0], p=odds / odds.sum())

    data = halves(coins, coupled, (10,), 5000)
    formula = ps.explain(data, UPPER, genetic="distance", iterations=10, max_size=9, **BOUNDED)
    (term,), r = formula.model.terms, np.arange(1.0, 10)
    g = formula.terms[0].weight * compute(term.kernel, {"r": r}) / len(i)
    assert g == pytest.approx(0.4 / r - 0.15, abs=0.04)
    assert np.array_equal(formula.apply(data).values > 0, UPPER)


@pytest.mark.slow
def test_the_time_limit_and_cancelling_leave_no_process():
    before, said = set(psutil.Process().children(recursive=True)), []

    def cancel(update):
        if "Searching" in update.message:
            assert set(psutil.Process().children(recursive=True)) > before
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ps.explain(planted.chain(), UPPER, genetic="pooled", progress=cancel)
    formula = ps.explain(
        planted.chain(), UPPER, genetic="pooled", time_limit=3, progress=said.append
    )
    assert formula.significant
    assert any("Searching" in update.message for update in said)
    assert set(psutil.Process().children(recursive=True)) <= before

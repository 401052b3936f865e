"""SR2 and SR3, and the derivatives that every objective is minimised with."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

import phasescope as ps
from phasescope.observables.table import TermTable
from phasescope.symbolic.contrast import Contrast
from phasescope.symbolic.fit.designs import Quadratic, Tabulated
from phasescope.symbolic.fit.search import pose, terms_for
from phasescope.symbolic.settings import FitSettings
from tests import builders
from tests.symbolic import planted
from tests.symbolic.planted import AXIS, UPPER


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    return builders.sweep(lambda a: planted.ising_chain(a / 6)(rng, (1000, 8)), (8,), a=AXIS)


@pytest.fixture(scope="module")
def run(data):
    return ps.train(data, steps=300)


@pytest.fixture(scope="module")
def per_shot(data):
    return ps.train(data, steps=600, group=1, beta=0.5)


@pytest.mark.parametrize("projector", ["difference", "conditional"])
@pytest.mark.parametrize("side", [1, -1])
def test_sr3_finds_a_correlator_that_rises_into_the_region(data, run, projector, side):
    formula = ps.explain(data, UPPER ^ (side < 0), objective="sr3", run=run, projector=projector)
    assert formula.auc_points == 1
    assert np.corrcoef(formula.layer.values, side * np.tanh(AXIS / 6))[0, 1] > 0.95
    assert "z1 of the run" in formula.run


def test_sr2_recovers_the_function_whose_gradients_it_is_given(data, per_shot, monkeypatch):
    def gradients(_, rows, latent):
        s = np.pad(data.channel().spins(rows), ((0, 0), (1, 1)))
        sign = np.sign(np.diff(per_shot.layer(f"abs_z{latent + 1}").values)[3])
        return np.ones(len(rows)), sign * (s[:, 2:] + s[:, :-2])

    monkeypatch.setattr(type(per_shot.instrument()), "input_gradients", gradients)
    formula = ps.explain(data, UPPER, objective="sr2", run=per_shot, terms=["pairs"], l1=False)
    weights = formula.rungs[0].weights
    assert {np.ptp(term.pool.numbers) for term in formula.rungs[0].terms[:7]} == {1}
    assert np.abs(weights[7:]).max() < 0.15 * np.abs(weights[:7]).min()


def test_sr2_follows_a_trained_encoder(data, per_shot):
    formula = ps.explain(data, UPPER, objective="sr2", run=per_shot)
    assert formula.auc_points == 1
    assert "group 1" in formula.run


def test_a_run_that_cannot_be_followed_is_refused(data, run):
    with pytest.raises(ps.PhasescopeError, match="group 1"):
        ps.explain(data, UPPER, objective="sr2", run=run)
    with pytest.raises(ps.PhasescopeError, match="others held out"):
        ps.explain(data.resplit(0.5), UPPER, objective="sr3", run=run)
    with pytest.raises(ps.PhasescopeError, match="no active latent z9"):
        ps.explain(data, UPPER, objective="sr3", run=run, latent=9)


@pytest.mark.parametrize("objective", ["sr1", "sr3"])
def test_derivatives_are_exact_with_and_without_a_table(data, run, objective):
    contrast = Contrast.of(data, UPPER, None)
    settings = FitSettings(objective=objective, terms=["pairs"])
    terms = terms_for(contrast, settings, 1)
    problem, rng = pose(terms, contrast, settings, run, 1), np.random.default_rng(0)
    columns, weights = problem.columns(np.arange(5)), rng.normal(0, 0.5, 6)
    _, gradient, hessian = problem.quadratic(columns, weights)
    for order, exact in enumerate([gradient, hessian]):
        slopes = approx_fprime(weights, lambda w, k=order: problem.quadratic(columns, w)[k], 1e-3)
        assert slopes == pytest.approx(exact, abs=2e-3)
    table = Tabulated(TermTable(terms, data.lattice), problem.task, problem.constant)
    quadratic = Quadratic(terms, problem.task, problem.constant)
    weights = rng.normal(size=len(terms))
    assert quadratic.forward(weights) == pytest.approx(table.forward(weights), abs=1e-3)
    residuals = problem.task.weights * problem.task.target
    assert quadratic.backward(residuals) == pytest.approx(table.backward(residuals), abs=1e-4)

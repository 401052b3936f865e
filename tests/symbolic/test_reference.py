"""The paper's systems, simulated independently of us, and real hardware."""

import numpy as np
import pytest
from scipy.stats import spearmanr

import phasescope as ps
from phasescope.observables.observable import values_of
from phasescope.stats.means import point_means
from phasescope.symbolic.contrast import Contrast
from tests.symbolic.planted import names

DIAGONAL = "⟨s_i s_j⟩_nnn"


@pytest.fixture(scope="module")
def j1j2(test_data):
    exact = np.load(test_data / "reference" / "j1j2.exact.npz")
    data = ps.load(test_data / "reference" / "j1j2.npz").resplit(0.5)
    return data, exact["nn"].ravel(), exact["nnn"].ravel()


@pytest.mark.parametrize(("phase", "least"), [("Néel", 0.99), ("striped", 0.99), ("polar", 0.96)])
def test_j1j2_formulas_follow_the_exact_correlators(j1j2, phase, least):
    data, nn, nnn = j1j2
    left = data.theta[:, 0] < 0.7
    inside, scored, exact = {
        "Néel": (nnn > 0.7, left, nn),
        "striped": (nnn < -0.7, ~left, nnn),
        "polar": (np.abs(nnn) <= 0.7, left | ~left, np.abs(nnn)),
    }[phase]
    formula = ps.explain(data, inside)
    held = Contrast.of(data, inside, None).shots("score", 10**7)
    maps = held.means(values_of([formula.model, *formula.rungs], held))
    chosen, *rungs = (-spearmanr(own[scored], exact[scored]).statistic for own in maps)
    assert chosen >= max(max(rungs) - 0.01, least)
    assert formula.auc_points >= 0.995
    assert phase != "Néel" or any(DIAGONAL in rung.text for rung in formula.ladder)


def test_of_all_pairs_l1_keeps_the_diagonal_bonds(j1j2):
    data, _, nnn = j1j2
    bonds = ps.explain(data, nnn > 0.7, terms=["pairs"]).drawing.bonds
    assert sorted(bonds.tolist()) == data.lattice.shells(2)[1][1].tolist()


@pytest.mark.slow
def test_pysr_finds_the_diagonal_bonds_from_raw_spins(j1j2):
    data, _, nnn = j1j2
    formula = ps.explain(data, nnn > 0.7, genetic="sites", iterations=60, time_limit=900)
    assert DIAGONAL in [term.name for rung in formula.rungs for term in rung.terms]
    assert formula.auc_points >= 0.995


@pytest.mark.parametrize("threshold", [0.5, 0.7, 0.9])
def test_shadows_of_the_topological_phase_give_the_stabiliser(test_data, threshold):
    exact = np.load(test_data / "reference" / "cluster.exact.npz")["stabilizer"].ravel()
    formula = ps.explain(ps.load(test_data / "reference" / "cluster.npz"), exact > threshold)
    assert "⟨ZXZ⟩_line" in names(formula)[:3]


def test_weak_against_strong_u_gives_the_on_site_repulsion(test_data):
    data = ps.load(test_data / "reference" / "fkm.npz")
    signs, u = (-1) ** np.indices((4, 4)).sum(axis=0).reshape(-1, 1), data.theta[:, 0]
    staggered = point_means(data, lambda rows: np.abs(data.channel("f").spins(rows) @ signs) / 16)
    ordered = staggered.mean[:, 0] > 0.8
    assert names(ps.explain(data, ordered & (u <= 3), ordered & (u > 5)))[0] == "⟨f_i d_i⟩"


def test_all_pairs_of_the_rydberg_array_can_be_fitted(test_data):
    data = ps.load(test_data / "reference" / "rydberg.npz")
    checkerboard = (data.theta[:, 0] < 1.3) & (data.theta[:, 1] > 2)
    formula = ps.explain(data, checkerboard, terms=["pairs"], l1=False)
    assert (len(formula.terms), formula.converged) == (14_196, True)
    assert formula.auc_points > 0.99


def test_the_quench_on_hardware_gives_the_staggered_density_and_its_revival(test_data):
    data = ps.load(test_data / "public" / "aquila-quench" / "lgt-job.json")
    time = data.theta[:, 0]
    formula = ps.explain(data, time < 0.12)
    assert names(formula)[0] == "⟨(−1)^x n_i⟩"
    start, dip, revival = np.interp([0, 0.35, 0.65], time, formula.layer.values)
    assert start > revival > dip


def reference_phases(folder):
    exact = np.load(folder / "j1j2.exact.npz")["nnn"].ravel()
    yield ps.load(folder / "j1j2.npz"), [exact > 0.7, exact < -0.7, np.abs(exact) <= 0.7]
    data = ps.load(folder / "rydberg.npz")
    both, rows = (ps.measure(data, text).values for text in ("S_s(pi,pi)", "S_s(pi,0)_sym"))
    striated = rows > rows.max() / 2
    checkerboard = (both > both.max() / 2) & ~striated
    yield data, [checkerboard, striated, ~checkerboard & ~striated]
    data = ps.load(folder / "cluster.npz")
    inside, h2 = np.load(folder / "cluster.exact.npz")["stabilizer"].ravel() > 0.6, data.theta[:, 1]
    yield data, [inside, ~inside & (h2 < 0), ~inside & (h2 > 0)]
    data = ps.load(folder / "fkm.npz")
    dome = ps.measure(data, "S_sf(pi,pi)").values > 0.5
    yield data, [dome, ~dome]


@pytest.mark.slow
def test_nine_seeds_of_ten_give_the_same_terms(test_data):
    for data, regions in reference_phases(test_data / "reference"):
        for inside in regions:
            found = [frozenset(names(ps.explain(data, inside, seed=seed))) for seed in range(10)]
            assert max(map(found.count, found)) >= 9, found

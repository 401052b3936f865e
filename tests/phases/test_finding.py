"""Phase diagrams of sweeps whose answers are known."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import phasescope as ps
from benchmarks import phases_sweeps as sweeps
from benchmarks.phases import faults, made
from phasescope.data import Channel, Lattice
from phasescope.phases.diagram import PhaseDiagram
from phasescope.phases.finding import find_phases
from phasescope.phases.next_points import next_points
from phasescope.phases.region_order import order_of
from tests.builders import noise, sweep

QUICK = {
    "ising-small": "ferromagnet",
    "ising-ten-shots": "ferromagnet",
    "ising-folded": "ferromagnet",
    "ising-markov": "ferromagnet",
    "honeycomb-neel": "two-sublattice Néel",
    "mattis": "frozen pattern with no period",
    "blume-capel": "ferromagnet",
    "xy-gauged": "quasi-long-range frozen pattern with no period",
    "hidden-in-channels": "composite order of sa·sb",
    "diluted": "string order",
    "ssh": "string order on odd bonds",
    "liquid-gas": "low ⟨s_i⟩",
    "sudden": "dilute",
    "chain-in-field": "disordered",
    "square-plaquettes": "disordered",
    "quench-polarised": "disordered",
}


@cache
def solved(name):
    known = made(name)
    return known, find_phases(known.data)


def planted(seed, shots=100, window=slice(None)):
    """A checkerboard of either sign, whose square is a step of width 0.1 at x = 0.5."""
    rng, signs = np.random.default_rng(seed), (-1) ** np.indices((8, 8)).sum(axis=0)

    def shots_at(x):
        m = np.sqrt(0.45 * (1 - np.tanh((x - 0.5) / 0.1))) * rng.choice([-1, 1], (shots, 1, 1))
        return rng.random((shots, 8, 8)) < (1 + m * signs) / 2

    data = sweep(shots_at, (8, 8), x=np.linspace(0, 1, 26))
    return data.thinned(shots, points=np.arange(26)[window])


@pytest.mark.parametrize("name", QUICK)
def test_known_phases_are_found_named_and_measured_again(name):
    known, diagram = solved(name)
    assert faults(known, diagram) == []
    assert diagram.phases[0].name == QUICK[name]
    texts = [(phase.order, phase.layer) for phase in diagram.phases if phase.order]
    for text, layer in texts + [(one.text, one.layer) for one in diagram.constraints]:
        again = ps.measure(known.data, text)
        np.testing.assert_array_equal([again.values, again.errors], [layer.values, layer.errors])


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in sweeps.DEVELOPMENT if name not in QUICK])
def test_the_other_known_phases(name):
    assert faults(*solved(name)) == []


def test_independent_sites_seldom_get_a_transition():
    found = [
        find_phases(sweeps.independent(np.random.default_rng(seed)).data) for seed in range(60)
    ]
    assert sum(len(diagram.phases) > 1 for diagram in found) <= 3


def test_a_boundary_scatters_as_its_error_says():
    found = [find_phases(planted(seed, shots=40)).boundaries[0] for seed in range(60)]
    places, errors = np.array([one.theta + one.error for one in found]).T
    assert places.mean() == pytest.approx(0.5, abs=0.005)
    assert places.std() / errors.mean() == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("window", [slice(17), slice(9, None), slice(9, 17)])
def test_a_boundary_does_not_follow_the_window(window):
    (whole,), (cut,) = (find_phases(planted(0, window=w)).boundaries for w in (slice(None), window))
    assert cut.kind == "transition"
    assert cut.theta == pytest.approx(whole.theta, abs=0.01)


def test_an_order_that_sets_in_with_a_kink_is_bounded_there():
    rng = np.random.default_rng(0)

    def shots_at(x):
        return rng.random((200, 100)) < (1 + np.sqrt(max(0.8 - 1.6 * x, 0))) / 2

    (boundary,) = find_phases(sweep(shots_at, (10, 10), x=np.linspace(0, 1, 21))).boundaries
    assert boundary.theta[0] == pytest.approx(0.5, abs=0.04)


def test_a_pattern_that_oscillates_is_no_phase():
    rng, signs = np.random.default_rng(0), (-1) ** np.arange(16)

    def shots_at(t):
        return rng.random((200, 16)) < (1 + np.cos(t) * np.exp(-t / 6) * signs) / 2

    (phase,) = find_phases(sweep(shots_at, (16,), t=np.linspace(0, 9, 40))).phases
    assert phase.order is None
    assert "S[s](π)" in phase.about


def test_metastable_shots_hide_no_jump():
    rng = np.random.default_rng(0)

    def shots_at(h):
        turned = np.arange(100)[:, None] >= (20 if h == 1 else 0)
        return rng.random((100, 36)) < np.where(turned & (h > 0), 0.97, 0.03)

    (boundary,) = find_phases(sweep(shots_at, (6, 6), h=range(-9, 10, 2))).boundaries
    assert boundary.kind == "transition"
    assert abs(boundary.theta[0]) < 1


def test_one_stray_value_hides_no_jump():
    rng = np.random.default_rng(0)

    def shots_at(x):
        values = rng.normal(5 + 2 * (x > 4), 1, (100, 16))
        if x == 2:
            values[0, 0] = 9999
        return values

    data = sweep(shots_at, (16,), channel=lambda v: Channel("v", "real", v), x=range(10))
    diagram = find_phases(data)
    assert diagram.labels.tolist() == [1] * 5 + [2] * 5
    assert "9999" in diagram.notes[0]


def test_one_point_has_one_phase_with_its_order():
    data = planted(0, window=slice(1))
    diagram = find_phases(replace(data, parameters=(), theta=np.zeros((1, 0))))
    (phase,) = diagram.phases
    assert (phase.name, phase.order) == ("Néel checkerboard", "S_s(π,π)")
    signs = (-1) ** np.indices((8, 8)).sum(axis=0).ravel()
    assert abs(np.corrcoef(phase.picture, signs)[0, 1]) > 0.99
    assert diagram.boundary_table().empty
    assert next_points(diagram).empty


@pytest.mark.parametrize("shape", [(1,), (2,), (3,), (2, 2)])
@pytest.mark.parametrize("shots", [1, 2, 30])
def test_hardly_any_sites_or_shots_give_one_phase(shape, shots):
    assert find_phases(noise(0, shape, shots, size=3)).summary.startswith("There is one phase.")


def test_sites_with_no_lattice_can_order():
    data = solved("ising-small")[0].data
    shaken = data.lattice.positions + np.random.default_rng(0).uniform(-0.4, 0.4, (64, 2))
    diagram = find_phases(replace(data, lattice=Lattice(shaken)))
    assert [phase.name for phase in diagram.phases] == ["ferromagnet", "disordered"]


def test_two_parameters_give_a_curve_with_a_row_for_each_line():
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 9)

    def shots_at(a, b):
        return rng.random((60, 20)) < (0.8 if a > 0.3 + 0.4 * b else 0.2)

    diagram = find_phases(sweep(shots_at, (20,), a=axis, b=axis))
    table, (curve,) = diagram.boundary_table(), diagram.curves()
    assert list(table) == ["a", "a_err", "b", "b_err", "kind", "between", "evidence"]
    assert set(table.kind) == {"transition"}
    assert sorted(table.b[table.a_err > 0]) == axis.tolist()
    assert np.abs(table.a - 0.3 - 0.4 * table.b).max() < 0.07
    assert np.abs(np.diff(curve.theta, axis=0)).max() < 0.13


def test_a_stored_diagram_opens_the_same(tmp_path):
    for name in ("xy-gauged", "square-plaquettes"):
        diagram = solved(name)[1].renamed({1: "mine"})
        diagram.store(tmp_path / name)
        opened = PhaseDiagram.open(tmp_path / name)
        assert opened.maps().equals(diagram.maps())
        assert (opened.to_json(), opened.boundaries) == (diagram.to_json(), diagram.boundaries)
        assert opened.phases[0].name == "mine"
        assert len(repr(opened)) < 100
    with pytest.raises(ps.PhasescopeError, match="no phase 7"):
        diagram.renamed({7: "none"})


def test_only_phases_with_an_order_get_a_column():
    columns = list(solved("ising-small")[1].maps())
    assert columns == ["x", "shots", "phase", "order1", "order1_err"]


def test_a_region_has_an_order_parameter_only_if_it_is_ordered():
    data = planted(0)
    x = data.theta[:, 0]
    assert order_of(find_phases(data), x < 0.4).order == "S_s(π,π)"
    assert order_of(find_phases(data), x > 0.6) is None
    assert order_of(find_phases(data), x < 0.1, (x > 0.2) & (x < 0.4)) is None


def test_the_next_points_lie_at_the_boundary():
    table = next_points(find_phases(planted(0)))
    assert table.x.tolist() == pytest.approx([0.5, 0.49, 0.51], abs=0.01)
    assert table.priority.is_monotonic_decreasing


def test_it_needs_no_pytorch():
    code = "import sys, phasescope.phases.finding; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("j1j2", {"Néel checkerboard", "stripes", "disordered"}),
        ("cluster", {"antiferromagnet along X", "Z·X·Z stabilised", "disordered"}),
        ("fkm", {"checkerboard of f", "disordered"}),
        ("rydberg", {"checkerboard", "striated", "disordered"}),
    ],
)
def test_the_reference_sets_give_their_papers_phases(test_data, name, names):
    diagram = find_phases(ps.load(test_data / "reference" / f"{name}.npz"))
    assert sorted(phase.name for phase in diagram.phases) == sorted(names)

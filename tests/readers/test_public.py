"""Other people's files, with the answers that their sources give."""

import numpy as np
import pytest

from phasescope.errors import PhasescopeError
from phasescope.readers import describe, load


def mean_at(data, value, observable):
    point = np.abs(data.theta[:, 0] - value).argmin()
    return observable(data.channel().numbers(data.rows_at(point, "all"))).mean()


@pytest.mark.parametrize(
    ("name", "theta", "points", "shots", "sites"),
    [
        ("reference/j1j2.npz", ["J2", "h"], 420, 420_000, 9),
        ("reference/rydberg.npz", ["Rb_over_a", "Delta_over_Omega"], 403, 100_750, 169),
        ("reference/cluster.npz", ["h1", "h2"], 192, 192_000, 15),
        ("reference/fkm.npz", ["U", "T"], 500, 100_000, 16),
        ("public/aquila-quench/lgt-job.json", ["run_time"], 21, 9693, 13),
        ("public/aquila-quench/multi-qubit-blockaded-job.json", ["run_time"], 21, 18_158, 7),
        ("public/aquila-ladder/16_atom_aquila.json", [], 1, 812, 16),
        ("public/aquila-ladder/1_billion_3.0_4_rungs.txt", [], 1, 10**9, 8),
        ("public/rydberg-chain", ["δ"], 7, 70_000, 20),
        ("public/two-qubit-bases", [], 1, 1000, 2),
    ],
)
def test_sizes(test_data, name, theta, points, shots, sites):
    facts = describe(load(test_data / name))
    assert [facts[k] for k in ("theta", "points", "shots", "sites")] == [
        theta,
        points,
        shots,
        sites,
    ]


def test_hardware_observables(test_data):
    quench = load(test_data / "public/aquila-quench/lgt-job.json")
    staggered = [
        mean_at(quench, t, lambda n: n @ (-1) ** np.arange(13) / 7) for t in (0, 0.35, 0.65)
    ]
    assert staggered == pytest.approx([0.646, -0.004, 0.335], abs=0.001)
    blockade = load(test_data / "public/aquila-quench/multi-qubit-blockaded-job.json")
    single = [mean_at(blockade, t, lambda n: n.sum(axis=1) == 1) for t in (0.2, 0.4, 0.6)]
    assert single == pytest.approx([0.74, 0.10, 0.67], abs=0.006)
    ladder = load(test_data / "public/aquila-ladder/16_atom_aquila.json")
    assert ladder.channel().numbers().mean() == pytest.approx(0.302, abs=0.001)
    assert sorted(len(set(axis)) for axis in ladder.lattice.positions.T) == [2, 8]


def test_queued_tasks(test_data):
    with pytest.raises(PhasescopeError, match=r"None of its 20 tasks has shots \(enqueued\)"):
        load(test_data / "public/aquila-quench/time-sweep-job.json")

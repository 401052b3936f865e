"""Shots that are added to a sweep count once, and new shots are never taken for old ones."""

import numpy as np
import pytest

from phasescope.data import Channel, Dataset, Lattice, Parameter
from phasescope.errors import PhasescopeError
from phasescope.readers import extend
from tests.builders import bits, sweep


def shots(seed, rows=60, sites=6, density=0.4):
    return np.random.default_rng(seed).random((rows, sites)) < density


def folder(*files, counts=None):
    """A data set of files that are each (θ, shots), in rising θ, and the file of each row."""
    theta, blocks = zip(*files, strict=True)
    sizes, values = list(map(len, blocks)), np.concatenate(blocks)
    lattice = Lattice.regular(values.shape[1:])
    data = Dataset.build([Parameter("h")], np.array(theta), sizes, [bits(values)], lattice, counts)
    return data, np.repeat(np.arange(len(files)), sizes)


A, B, C, D = map(shots, range(4))
FROZEN = np.zeros((60, 6), bool)


@pytest.mark.parametrize(
    ("known", "sent", "expected"),
    [
        pytest.param([(0, A), (1, B)], [(0, A), (1, B), (2, C)], [60, 60, 60], id="a new point"),
        pytest.param([(0, A), (1, B)], [(1, B), (2, C)], [60, 60, 60], id="only some again"),
        pytest.param([(0, A[:45])], [(0, A)], [60], id="a file has grown"),
        pytest.param([(0, A), (0, B)], [(0, C), (0, B), (0, D), (0, A)], [240], id="in between"),
        pytest.param([(0, A[:40]), (0, B[:40])], [(0, A), (0, B)], [120], id="two have grown"),
        pytest.param([(0, A), (1, B)], [(0, B), (1, A)], [120, 120], id="at other points"),
        pytest.param(
            [(0, FROZEN), (1, A)],
            [(0, FROZEN), (0, FROZEN), (1, A)],
            [120, 60],
            id="a frozen file again, and a new one like it",
        ),
        pytest.param(
            [(0, FROZEN), (1, A)], [(0, FROZEN), (1, B)], [120, 120], id="a second frozen run"
        ),
    ],
)
def test_known_shots_count_once(known, sent, expected):
    assert extend(folder(*known)[0], *folder(*sent)).shots().tolist() == expected


def test_known_shots_keep_their_place_and_their_split():
    old = folder((0, A))[0]
    both = extend(old, *folder((0, C), (0, A)))
    assert np.array_equal(both.channel().values, np.r_[A, C])
    assert np.array_equal(both.held[:60], old.held)
    assert "60 of the added shots were known" in both.notes[-1]


def test_a_sweep_of_few_shots_a_point_is_recognised_as_a_whole():
    files = [(point, shots(point, rows=4)) for point in range(15)]
    assert extend(folder(*files[:14])[0], *folder(*files)).shots().tolist() == [4] * 15


def test_histograms_differ_by_their_counts():
    outcomes = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    first, second = np.array([310, 190, 240, 260]), np.array([310, 191, 239, 260])
    old = folder((0, outcomes), counts=first)[0]
    grown = folder((0, outcomes), (1, outcomes), counts=np.r_[first, second])
    assert extend(old, *grown).shots().tolist() == [1000, 1000]
    assert extend(old, *folder((0, outcomes), counts=second)).shots().tolist() == [2000]


def test_real_values_are_recognised_at_another_precision():
    def real(precision, *fields):
        def at(h):
            return np.random.default_rng(int(h)).normal(size=(40, 3)).astype(precision)

        return sweep(at, (3,), channel=lambda values: Channel("x", "real", values), h=fields)

    assert extend(real(np.float32, 0), real(np.float64, 0, 1)).shots().tolist() == [40, 40]


def test_nothing_but_known_shots_is_refused():
    with pytest.raises(PhasescopeError, match="already has"):
        extend(folder((0, A), (1, B))[0], *folder((1, B)))


@pytest.mark.parametrize(("sites", "density"), [(1, 0.5), (2, 0.5), (3, 0.02), (20, 0.001)])
@pytest.mark.parametrize("rows", [1, 5, 300])
def test_new_shots_that_resemble_the_old_are_all_kept(sites, density, rows):
    def run(seed):
        files = [(n // 8, shots([seed, n], rows, sites, density)) for n in range(160)]
        return folder(*files)

    assert extend(run(0)[0], *run(1)).shots().sum() == 2 * 160 * rows

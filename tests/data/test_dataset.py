import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phasescope.data import Channel, Dataset, Lattice, Parameter, sweep
from phasescope.errors import PhasescopeError
from phasescope.stats.means import point_means
from tests import builders

blocks = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 60)), min_size=1, max_size=8).filter(
    lambda found: any(size for _, size in found)
)


def ragged(found, counted):
    """Site 0 holds each row's θ and site 1 its position in the input."""
    theta, sizes = np.array(found).T
    values = np.column_stack([np.repeat(theta, sizes), np.arange(sizes.sum())]).astype(np.float32)
    counts = np.arange(sizes.sum()) % 7 + 1 if counted else None
    channels = [Channel("x", "real", values)]
    return Dataset.build([Parameter("t")], theta, sizes, channels, Lattice.regular((2,)), counts)


@given(blocks, st.booleans())
def test_rows_reach_their_point_in_order_and_the_split_loses_none(found, counted):
    data = ragged(found, counted)
    for point in range(data.points):
        values = data.channel().values[np.sort(data.rows_at(point))]
        assert np.all(values[:, 0] == data.theta[point, 0])
        assert np.all(np.diff(values[:, 1]) > 0)
    assert data.rows == sum(size for _, size in found)
    assert np.array_equal(data.shots("train") + data.shots("heldout"), data.shots())
    assert data.shots("train").min() >= 1
    assert data.weights("train").min() >= 0


@given(blocks, st.booleans())
def test_means_are_weighted_means_of_every_shot(found, counted):
    data = ragged(found, counted)
    estimate = point_means(data, data.channel().numbers)
    for point in range(data.points):
        rows = data.rows_at(point)
        shots = np.repeat(data.channel().values[rows], data.weights("all", rows), axis=0)
        assert estimate.mean[point] == pytest.approx(shots.astype(float).mean(axis=0))


def test_a_tenth_is_held_out_in_blocks():
    data = builders.noise(0, shots=1000, size=2)
    assert np.all(data.shots("heldout") == 100)
    assert np.count_nonzero(np.diff(data.held[data.rows_at(0)]) == 1) <= 5


def test_a_stored_data_set_opens_unchanged(tmp_path):
    data = ragged([(1, 30), (0, 20)], counted=True)
    data.store(tmp_path / "d")
    opened = Dataset.open(tmp_path / "d")
    assert opened.checksum == data.checksum
    assert np.array_equal(opened.held, data.held)
    assert opened.correlation.text == data.correlation.text
    assert [path.name for path in tmp_path.iterdir()] == ["d"]


def test_no_shots_is_an_error():
    with pytest.raises(PhasescopeError, match="no shots"):
        ragged([(0, 0)], counted=False)


def test_a_single_point_needs_no_parameter():
    data = Dataset.build([], [], [5], [builders.bits(np.ones((5, 2)))], Lattice.regular((2,)))
    assert data.theta.shape == (1, 0)
    assert len(data.checksum) == 64


@pytest.mark.parametrize(("periodic", "bonds"), [(False, [24, 18]), (True, [32, 32])])
def test_shells_of_a_square_lattice(periodic, bonds):
    shells = Lattice.regular((4, 4), periodic).shells(2)
    assert [len(pairs) for _, pairs in shells] == bonds
    assert [distance for distance, _ in shells] == pytest.approx([1, 2**0.5])


def test_snake_order_turns_at_each_row():
    assert Lattice.regular((3, 2)).order("snake").tolist() == [0, 1, 3, 2, 4, 5]


def test_grid_neighbours_follow_uneven_axes():
    theta = np.array([(a, b) for a in (0, 0.01, 5) for b in (0, 1)], float)
    assert len(sweep.edges(theta)) == 7


@pytest.mark.parametrize(("periodic", "bonds"), [(False, 3 * 48), (True, 3 * 64)])
def test_a_cube_has_its_bonds_and_is_drawn_layer_by_layer(periodic, bonds):
    cube = Lattice.regular((4, 4, 4), periodic)
    assert len(cube.shells(1)[0][1]) == bonds
    assert cube.order("row").tolist() == list(range(64))
    assert cube.flat_positions[[0, 5, 16, 63]].tolist() == [[0, 0], [1, 1], [5, 0], [18, 3]]

import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from phasescope.data.sweep import edges
from phasescope_ui.workspace.selection import IN, OUT, Selection


@given(arrays(np.uint8, st.integers(1, 300), elements=st.integers(0, 2)))
def test_a_selection_survives_the_address(labels):
    text = Selection(labels).encode()
    assert np.array_equal(Selection.decode(text, len(labels)).labels, labels)
    assert not Selection.decode(text, len(labels) + 1).inside


@given(st.text())
def test_a_damaged_selection_is_empty(text):
    assert not Selection.decode(text, 50).inside


def test_a_region_of_a_large_grid_keeps_the_address_short():
    x, y = np.array(list(itertools.product(range(100), repeat=2))).T
    assert len(Selection((np.hypot(x - 40, y - 60) < 30).astype(np.uint8)).encode()) < 400


def test_painting():
    start = Selection.of(6, [0, 1], [4, 5])
    some = np.array([1, 4])

    def after(label, mode):
        painted = start.painted(some, label, mode)
        return painted.inside, painted.outside

    assert after(IN, "new") == ([1, 4], [5])
    assert after(IN, "add") == ([0, 1, 4], [5])
    assert after(OUT, "new") == ([0], [1, 4])
    assert after(IN, "subtract") == ([0], [4, 5])
    assert after(OUT, "subtract") == ([0, 1], [5])


def test_subtracting_from_out_starts_from_all_the_others():
    painted = Selection.of(5, [0, 1]).painted(np.array([1, 2]), OUT, "subtract")
    assert (painted.inside, painted.outside) == ([0, 1], [3, 4])


def test_each_margin_is_one_point_wider():
    line = edges(np.arange(7.0)[:, None])
    once = Selection.of(7, [2]).with_margin(line)
    assert (once.inside, once.outside) == ([2], [0, 4, 5, 6])
    assert once.with_margin(line).outside == [5, 6]

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phasescope as ps
from phasescope.analysis.bubbles import bubbles
from phasescope.data import Channel, Lattice
from tests import builders
from tests.symbolic import planted
from tests.symbolic.planted import UPPER


def runs(line, ring):
    sizes = [len(list(run)) for _, run in itertools.groupby(line)]
    if ring and len(sizes) > 1 and line[0] == line[-1]:
        return [sizes[0] + sizes[-1], *sizes[1:-1]]
    return sizes


@given(st.sampled_from([(3,), (9,), (3, 5), (2, 6)]), st.booleans(), st.integers(0, 99))
def test_sizes_are_those_counted_by_hand(shape, ring, seed):
    shots = np.random.default_rng(seed).random((30, *shape)) < 0.3
    data = builders.sweep(lambda _: shots, shape, ring, a=[0])
    grids = shots.reshape(-1, *(1, *shape)[-2:])
    lines = [line for grid in grids for line in (*grid, *grid.T) if len(line) > 2]
    counted = Counter(size for line in lines for size in runs(line, ring))
    found = bubbles(data)
    expected = [counted[size] / counted.total() for size in found.sizes]
    assert found.probability[0] == pytest.approx(expected)


def test_an_ising_chain_has_its_exact_length_and_no_power_law():
    found = bubbles(planted.halves(planted.coins, planted.ising_chain(0.6), (400,)))
    exact = 1 / np.log1p(np.exp(-1.2 * UPPER))
    length = found.layers[1]
    assert np.all(np.abs(length.values - exact) < 4 * length.errors + 0.01 * exact)
    assert np.all(found.exponential.r2 > np.maximum(found.power.r2, 0.999))


def test_a_planted_power_law_is_measured():
    def shots(rng, size):
        walls = np.zeros(size, bool)
        for row in walls:
            ends = np.cumsum(rng.zipf(2.5, size[1]))
            row[ends[ends < size[1]]] = True
        return np.cumsum(walls, axis=1) % 2

    found = bubbles(planted.halves(shots, shots, (500,), 100))
    assert found.power.slope == pytest.approx(-2.5, abs=0.06)
    assert np.all(found.power.r2 > found.exponential.r2)


@pytest.mark.parametrize("ring", [False, True])
def test_lost_sites_and_random_bases_do_not_shorten_bubbles(ring):
    data = planted.halves(planted.coins, planted.ising_chain(0.6), (12,), 4000, periodic=ring)
    values = data.channel().values
    bases = np.random.default_rng(0).integers(3, size=values.shape).astype(np.int8)
    shadows = replace(data, channels=(Channel("pauli", "pauli", values, (1, -1), bases),))
    whole = bubbles(data).probability
    for found in (bubbles(planted.with_loss(data, 0.2)), bubbles(shadows, "Y")):
        pulls = (found.probability - whole)[:, :3] / found.errors[:, :3]
        assert np.sqrt(np.mean(pulls**2)) < 1.6
    assert np.isnan(found.probability[:, 7:]).all()


def test_what_has_no_bubbles_is_refused():
    scattered = replace(planted.chain(), lattice=Lattice(np.random.default_rng(0).random((12, 2))))
    for data, basis, cause in [
        (planted.rotors(), None, "spins or levels"),
        (planted.chain(), "X", "no Pauli bases"),
        (scattered, None, "a chain, a ring or a rectangle"),
    ]:
        with pytest.raises(ps.PhasescopeError, match=cause):
            bubbles(data, basis)

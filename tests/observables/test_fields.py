"""Terms of fields and clusters: their values by hand, their names, and their export."""

import numpy as np
import pytest

import phasescope as ps
from phasescope.data import Channel, Dataset, Lattice
from phasescope.observables import field_library
from phasescope.observables.embedding import embedding_of
from phasescope.observables.export import numpy_source
from phasescope.observables.grammar import parse
from phasescope.observables.observable import Observable, values_of
from phasescope.observables.table import Shots


def one_point(lattice, *channels):
    return Dataset.build([], np.zeros((1, 0)), [len(channels[0].values)], channels, lattice)


def channel(kind, sites, name="s", lost=0.0, seed=0):
    rng = np.random.default_rng(seed)
    missing = rng.random((60, sites)) < lost
    if kind in ("angle", "real"):
        values = np.where(missing, np.nan, rng.uniform(0, 6, missing.shape))
        return Channel(name, kind, values.astype(np.float32))
    values = np.where(missing, -1, rng.integers(len(kind), size=missing.shape))
    return Channel(name, "levels", values.astype(np.int8), kind)


def per_shot(data, text):
    return values_of([parse(text, data)], Shots.of(data, np.arange(data.rows)))[0]


def triangular(size):
    cells = np.indices((size, size)).reshape(2, -1).T
    return Lattice(cells @ [[1, 0], [0.5, 3**0.5 / 2]])


def test_bond_field_by_hand():
    data = one_point(Lattice.regular((4, 5)), channel((-1, 1), 20))
    s = data.channel().numbers().reshape(-1, 4, 5)
    bonds = s[:, :, 1:] * s[:, :, :-1]
    staggered = (bonds * (-1) ** np.indices((4, 4)).sum(axis=0)).mean(axis=(1, 2))
    assert per_shot(data, "S[s s(1,0)](pi,pi)") == pytest.approx(staggered**2, abs=1e-6)


def test_string_by_hand():
    data = one_point(Lattice.regular((12,)), channel((-1, 0, 1), 12))
    s = data.channel().numbers()
    hidden = (s * np.cumprod(1 - 2 * np.abs(s), axis=1)).mean(axis=1)
    assert per_shot(data, "S[(s=1 - s=-1) parity](0)") == pytest.approx(hidden**2, abs=1e-6)


def test_potts_order_by_hand():
    data = one_point(Lattice.regular((4, 4)), channel((0, 1, 2), 16))
    shares = (data.channel().values[..., None] == np.arange(3)).mean(axis=1)
    expected = ((shares - 1 / 3) ** 2).sum(axis=1)
    assert per_shot(data, "S[levels s](0,0)") == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("size", [4, 7])
def test_a_cluster_applies_to_any_size(size):
    data = one_point(Lattice.regular((size, size), True), channel((-1, 1), size**2))
    s = data.channel().numbers().reshape(-1, size, size)
    rows = s * np.roll(s, -1, axis=2)
    squares = rows * np.roll(rows, -1, axis=1)
    text = "<s_(0,0) s_(1,0) s_(0,1) s_(1,1)>_"
    even = np.indices((size, size)).sum(axis=0) % 2 == 0
    assert per_shot(data, text + "all") == pytest.approx(squares.mean(axis=(1, 2)), abs=1e-6)
    assert per_shot(data, text + "even") == pytest.approx(squares[:, even].mean(axis=1), abs=1e-6)


def test_one_vortex_is_counted():
    lattice = Lattice.regular((6, 6))
    angles = np.angle((lattice.positions - 2.5) @ [1, 1j]).astype(np.float32)
    data = one_point(lattice, Channel("phi", "angle", np.array([angles, -angles, 0 * angles])))
    assert per_shot(data, "<vortices>") == pytest.approx([1 / 25, 1 / 25, 0])


@pytest.mark.parametrize("lost", [0, 0.1])
@pytest.mark.parametrize(
    ("kinds", "lattice"),
    [
        ([(0, 1)], Lattice.regular((10,))),
        ([(-1, 0, 1)], Lattice.regular((10,), True)),
        ([(0, 1, 2, 3)], Lattice.regular((4, 4))),
        (["angle"], triangular(4)),
        (["real"], Lattice.regular((3, 3, 3))),
        ([(0, 1), (-1, 1)], Lattice.regular((4, 4))),
    ],
)
def test_every_field_is_read_back_from_its_name_and_exported(kinds, lattice, lost):
    channels = [channel(kind, lattice.sites, "ab"[i], lost, i) for i, kind in enumerate(kinds)]
    data = one_point(lattice, *channels)
    terms = field_library.site_fields(data) + field_library.composite_fields(data)
    q = (2 / 3, 0.1234, 0.0)[: embedding_of(lattice).dimensions]
    terms += [field_library.at_wave(term, q) for term in terms]
    terms += field_library.string_fields(data) + field_library.vortex_terms(data)
    for term in terms:
        assert parse(term.name, data).terms == (term,)
        assert term.latex.count("{") == term.latex.count("}")
        exported = {}
        exec(numpy_source(Observable((term,), (1.0,)), "", channels, lattice), exported)
        found = exported["order_parameter"](*(one.numbers() for one in channels))
        assert found == pytest.approx(per_shot(data, term.name), rel=1e-3, abs=1e-4), term.name


def test_a_gauge_undoes_a_pattern_of_its_own_lattice_only():
    data = one_point(
        Lattice.regular((4,)), Channel("s", "levels", np.int8([[1, 0, 0, 1]]), (-1, 1))
    )
    assert per_shot(data, "S[s gauge +--+](0)") == pytest.approx([1])
    with pytest.raises(ps.PhasescopeError, match="only to the lattice"):
        ps.measure(data, "S[s gauge +--+-](0)")


@pytest.mark.parametrize("text", ["S[q](0,0)", "S[s](pi,pi,pi)", "<s_0 s_(0.5,0)>_all", "<>_all"])
def test_names_that_stand_for_nothing_are_refused(text):
    with pytest.raises(ps.PhasescopeError):
        ps.measure(one_point(Lattice.regular((4, 4)), channel((-1, 1), 16)), text)


def test_imperfect_and_turned_lattices_keep_their_cells():
    exact = Lattice.regular((6, 8)).positions
    shaken = exact + np.random.default_rng(0).normal(0, 0.02, exact.shape)
    embedding = embedding_of(Lattice(5.3 * shaken @ [[0.8, 0.6], [-0.6, 0.8]]))
    assert embedding.regular
    assert sorted(embedding.extent) == [6, 8]


def test_a_ring_is_a_closed_chain():
    turns = np.random.default_rng(0).permutation(12) * np.pi / 6
    embedding = embedding_of(Lattice(np.column_stack([np.cos(turns), np.sin(turns)])))
    steps = np.diff(turns[np.argsort(embedding.cells[:, 0])])
    assert embedding.wraps == (True,)
    assert np.cos(steps) == pytest.approx(np.cos(np.pi / 6))

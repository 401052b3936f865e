import io
import json
import pickle
import zipfile
from dataclasses import replace

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phasescope.data import Channel, Dataset, Lattice, Parameter
from phasescope.errors import PhasescopeError
from phasescope.readers import Question, describe, extend, limits, load, read, save
from phasescope.systems import simulate
from tests import builders
from tests.readers.writers import Sweep, hdf5


def bits(*shape):
    return np.random.default_rng(0).integers(2, size=shape)


def test_axes_match_by_length_and_may_descend():
    shots = bits(2, 3, 5, 4, 6)
    data = load({"snapshots": shots, "b": np.float32([0.3, 0.2, 0.1]), "a": np.array([1, 2])})
    assert (data.names, data.lattice.shape) == (["a", "b"], (4, 6))
    assert data.theta[0].tolist() == [1, 0.1]
    assert np.array_equal(data.channel().values.reshape(shots.shape), shots[:, ::-1])


@pytest.mark.parametrize(("indexing", "length"), [("ij", 2), ("ij", 3), ("xy", 3)])
def test_meshgrids_are_axes(indexing, length):
    shots, axes = bits(2, length, 30, 4), {"a": np.array([1, 2]), "b": np.arange(length) / 2}
    a, b = np.meshgrid(*axes.values(), indexing=indexing)
    data = load({"b": b, "a": a, "snapshots": shots})
    assert data.checksum == load({"snapshots": shots, **axes}).checksum


def test_equal_lengths_go_by_order_in_npz_and_are_asked_in_hdf5(tmp_path):
    arrays = {"snapshots": bits(2, 2, 5, 4), "z": [1, 2], "a": [3, 4]}
    np.savez(tmp_path / "a.npz", **arrays)
    hdf5(tmp_path / "a.h5", **arrays)
    with pytest.raises(Question) as asked:
        load(tmp_path / "a.h5")
    assert (asked.value.option, set(asked.value.alternatives)) == ("axes", {"a,z", "z,a"})
    assert load(tmp_path / "a.h5", axes="z,a").checksum == load(tmp_path / "a.npz").checksum


def test_a_shape_that_fits_both_layouts_is_asked_about():
    arrays = {"snapshots": bits(6, 4, 4), "t": np.arange(6.0)}
    with pytest.raises(Question, match="`layout`"):
        load(arrays)
    assert (load(arrays, layout="grid").sites, load(arrays, layout="list").sites) == (4, 16)
    assert load(arrays | {"t": np.zeros(6)}).sites == 16


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"snapshots": bits(3, 4, 30, 2, 2), "a": [1, 2, 3], "b": [1, 2]}, "does not fit"),
        ({"snapshots": bits(30, 4), "a": np.zeros(29)}, r"does not fit .* a \(29\)"),
        ({"snapshots": bits(0, 4)}, "no shots"),
        ({"snapshots": bits(3, 4), "a": [1, np.nan, 1]}, "a is missing in shot 2"),
        ({"snapshots": bits(3, 4), "counts": [1, -2, 1]}, "count in shot 2 is -2"),
        ({"snapshots": bits(3, 4), "counts": [1, 10**16, 1]}, "shot 2; the limit is 1,000,000,"),
        ({"snapshots": bits(3, 4), "positions": np.zeros((3, 2))}, "positions must"),
        ({"snapshots": bits(3, 4) * 1j}, "real numbers"),
        ({"snapshots": np.full((3, 4), np.inf)}, "inf is too large"),
        ({"snapshots": np.full((3, 4), np.nan)}, "Every site is missing"),
        ({"angles": bits(3, 4) * 180.0}, "180 is no angle in radians"),
        ({"bits": bits(3, 4), "recipes": bits(3, 4) + 5}, "recipes holds 6"),
        ({"snapshots": np.zeros((1, limits.SITES + 1), bool)}, "the limit is 100,000"),
    ],
)
def test_wrong_arrays_are_named(arrays, cause, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(PhasescopeError, match=f"^a.npz: .*{cause}"):
        load(tmp_path / "a.npz")


def test_kinds_and_codings():
    shots = bits(40, 5)
    assert load(2 * shots - 1).channel().coding == (-1, 1)
    assert load(shots + shots[::-1]).channel().coding == (0, 1, 2)
    assert load(shots + 0.1).channel().kind == "real"
    assert load(shots + 0.1, kind="angle").channel().kind == "angle"
    assert np.array_equal(load(shots, coding="1,0").channel().numbers(), 1 - shots)
    assert np.array_equal(load(shots, coding=(1, -1)).channel().spins(), 1 - 2 * shots)


def test_a_marker_of_missing_sites_does_not_become_a_level():
    shots = bits(40, 5)
    shots[7, 2] = 255
    with pytest.raises(Question, match="255 first in shot 8"):
        load(shots)
    assert np.argwhere(np.isnan(load(shots, missing=255).channel().numbers())).tolist() == [[7, 2]]


@pytest.mark.parametrize(("rows", "columns"), [(8, 8), (4, 8), (8, 4)])
def test_the_lattice_is_proposed_from_correlations(rows, columns):
    shots = simulate("ising", size=8, theta="T=2.5,3", shots=300).channel().values
    reading = read(shots.reshape(-1, 8, 8)[:, :rows, :columns].reshape(600, -1))
    assert reading.data.lattice.shape == (rows, columns)
    assert str(rows * columns) in {c.option: c for c in reading.choices}["lattice"].alternatives


def test_chains_and_noise_stay_chains():
    walls = np.random.default_rng(0).random((2000, 64)) < 0.2
    assert load(walls.cumsum(axis=1) % 2).lattice.shape == load(walls).lattice.shape == (64,)
    assert load(walls, lattice=(4, 16), periodic=True).lattice.periods == (16, 4)
    with pytest.raises(Question, match="8x8"):
        load(walls, lattice="7x9")


def test_pickles_are_refused_with_the_lines_that_convert_them(tmp_path):
    np.save(tmp_path / "a.npy", {"snapshots": bits(3, 3)})
    np.savez(tmp_path / "a.npz", snapshots=np.array([None]))
    (tmp_path / "a.dat").write_bytes(pickle.dumps(bits(3, 3)))
    for path in tmp_path.iterdir():
        with pytest.raises(PhasescopeError, match=r"(?s)can run code.*ps\.save"):
            load(path)


def test_declared_sizes_are_checked_before_memory_is_spent(tmp_path, monkeypatch):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (10**9, 10**4)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(PhasescopeError, match="cut short"):
        load(tmp_path / "a.npy")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("snapshots", (10**8, 10**4), "u1", chunks=True)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", "0,1\n" * 1000)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 3000)
    for name in ("a.h5", "a.zip"):
        with pytest.raises(PhasescopeError, match="unpacked bytes; the limit"):
            load(tmp_path / name)


def test_archives_and_links_do_not_lead_to_other_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../outside.csv", "0,1\n")
    with pytest.raises(PhasescopeError, match="outside the archive"):
        load(tmp_path / "a.zip")
    hdf5(tmp_path / "other.h5", snapshots=bits(3, 3))
    (tmp_path / "raw").write_bytes(bytes(9))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["snapshots"] = h5py.ExternalLink(tmp_path / "other.h5", "snapshots")
        file.create_dataset("bits", (3, 3), "u1", external=[(tmp_path / "raw", 0, 9)])
    with pytest.raises(PhasescopeError, match="No array"):
        load(tmp_path / "a.h5")


@st.composite
def datasets(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    names = draw(
        st.lists(st.sampled_from(["counts", "a/b", "δ", "T", "t"]), max_size=3, unique=True)
    )
    sizes = draw(st.lists(st.integers(1, 4), min_size=1, max_size=4))
    lattice = Lattice.regular(
        draw(st.sampled_from([(1,), (5,), (3, 4), (2, 3, 4)])), draw(st.booleans())
    )
    if lattice.sites > 1 and draw(st.booleans()):
        lattice = Lattice(rng.random(lattice.positions.shape))
    shape = sum(sizes), lattice.sites
    levels = rng.integers(draw(st.sampled_from([-1, 0])), 2, shape, np.int8)
    levels[0, 0] = 1
    reals = rng.random(shape, np.float32)
    choices = [
        Channel("s", "levels", levels, (-1, 1)),
        Channel("held", "levels", levels, (0, 1, 2)),
        Channel("q", "pauli", levels, (1, -1), rng.integers(3, size=shape, dtype=np.int8)),
        Channel("d", "real", reals.round()),
        Channel("b", "angle", reals),
    ]
    channels = draw(st.lists(st.sampled_from(choices), min_size=1, max_size=3, unique=True))
    counts = rng.integers(1, 10**9, shape[0]) if draw(st.booleans()) else None
    theta = rng.integers(3, size=(len(sizes), len(names))) / 3
    data = Dataset.build(
        [Parameter(n, "µs") for n in names], theta, sizes, channels, lattice, counts
    )
    return replace(data.resplit(0.5), name="x", simulated=True, dropped={"lost": 2}, notes=("a",))


@given(datasets())
def test_our_own_layout_loses_nothing(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("saved") / "a.npz"
    save(data, path)
    again = load(path)
    assert (again.checksum, describe(again)) == (data.checksum, describe(data))
    assert np.array_equal(again.held, data.held)


def test_a_full_grid_is_saved_as_plain_arrays():
    save(builders.noise(0, size=3, shots=5), file := io.BytesIO())
    file.seek(0)
    with np.load(file) as arrays:
        assert (arrays["snapshots"].shape, arrays["b"].tolist()) == ((3, 3, 5, 4, 4), [0, 0.5, 1])


def test_extending_keeps_shots_and_their_split():
    sweep = Sweep.random()
    old = load(sweep.frame[30:], units="MHz", holdout=0.5)
    both = extend(old, load(sweep.frame[:30]))
    sweep.check(both)
    assert np.array_equal(both.held[30:], old.held)
    assert both.parameters == old.parameters
    for more, cause in [
        (old, "already has"),
        (load(sweep.frame, names="other"), "have the parameters"),
        (load(sweep.frame, coding="-1,1"), "have the values"),
        (load(sweep.frame, ignore="s0"), "6 sites"),
    ]:
        with pytest.raises(PhasescopeError, match=cause):
            extend(old, more)


def test_a_constant_that_changes_becomes_a_parameter():
    first, second = ({"snapshots": bits(2, 30, 4), "t": [1, 2], "h": h} for h in (0.5, 0.7))
    second["snapshots"] ^= 1
    both = extend(load(first), load(second))
    assert (both.names, both.points, both.constants) == (["t", "h"], 4, {})


def test_constants_are_stored_and_saved_and_tell_saved_files_apart(tmp_path):
    for h in (0.5, 0.7):
        data = load({"snapshots": bits(2, 30, 4) ^ (h > 0.6), "t": [1, 2], "h": h, "J": 2})
        save(data, tmp_path / "saved" / f"{'first' if h < 0.6 else 'second'}.npz")
    data.store(tmp_path / "stored")
    for again in (Dataset.open(tmp_path / "stored"), load(tmp_path / "saved" / "second.npz")):
        assert (again.names, again.constants) == (["t"], {"h": 0.7, "J": 2})
    both = load(tmp_path / "saved")
    assert (both.names, both.points, both.constants) == (["t", "h"], 4, {"J": 2})


def test_the_constants_that_release_0_1_0_kept_as_notes_are_constants(tmp_path):
    def as_released(text):
        facts = json.loads(text) | {"format": 1, "notes": ["Constant: a = b = 1e-05", "Other."]}
        del facts["constants"]
        return json.dumps(facts)

    data, record = load({"snapshots": bits(2, 30, 4), "t": [1, 2]}), tmp_path / "s" / "record.json"
    data.store(record.parent)
    record.write_text(as_released(record.read_text()))
    save(data, tmp_path / "new.npz")
    arrays = dict(np.load(tmp_path / "new.npz"))
    np.savez(
        tmp_path / "old.npz", **arrays | {"phasescope": as_released(str(arrays["phasescope"]))}
    )
    for old in (Dataset.open(record.parent), load(tmp_path / "old.npz")):
        assert (old.constants, old.notes) == ({"a = b": 1e-5}, ("Other.",))


UP_AND_DOWN = np.array([0, 0.5, 1, 0.5, 0])


@pytest.mark.parametrize(
    ("shape", "beside", "points", "lattice"),
    [
        ((5, 200, 16), {"h": UP_AND_DOWN}, 3, (16,)),
        ((5, 200, 4, 4), {"h": UP_AND_DOWN}, 3, (4, 4)),
        ((5, 30, 2, 3, 4), {"h": UP_AND_DOWN}, 3, (2, 3, 4)),
        ((5, 5, 8, 8), {"h": np.arange(5.0)}, 5, (8, 8)),
        ((5, 30, 4, 4), {"a": np.arange(5.0), "b": UP_AND_DOWN}, 5, (4, 4)),
        ((100, 4, 4, 4), {"h": UP_AND_DOWN.repeat(20)}, 3, (4, 4, 4)),
        ((100, 2, 3, 4), {"h": UP_AND_DOWN.repeat(20)}, 3, (2, 3, 4)),
        ((5, 4, 50, 8), {"h": np.arange(5.0), "rep": np.arange(4)}, 5, (8,)),
        ((100, 4, 4, 4), {}, 1, (4, 4, 4)),
        ((5, 40, 20, 2), {"h": np.arange(5.0)}, 5, (20, 2)),
        ((100, 8), {"y": UP_AND_DOWN.repeat(20)}, 3, (8,)),
        ((200, 24, 12), {"h": UP_AND_DOWN.repeat(40)}, 3, (24, 12)),
        ((5, 24, 24), {"h": np.arange(5.0), "positions": np.arange(24)}, 5, (24,)),
        ((4, 30, 4, 4), {"h": np.arange(4.0), "x": np.arange(4), "y": np.arange(4)}, 4, (4, 4)),
    ],
)
def test_the_layout_that_fits_every_fact(shape, beside, points, lattice):
    data = load({"snapshots": bits(*shape), **beside})
    assert (data.points, data.lattice.shape) == (points, lattice)


@pytest.mark.parametrize(
    ("shape", "beside", "option"),
    [
        ((50, 200, 16), {"h": UP_AND_DOWN.repeat(10)}, "layout"),
        ((5, 30, 200, 16), {"h": np.arange(5.0)}, "lattice"),
        ((100, 50, 16), {}, "theta"),
        ((30, 10, 4, 4), {}, "theta"),
    ],
)
def test_a_layout_that_the_facts_leave_open(shape, beside, option):
    with pytest.raises(Question) as asked:
        load({"snapshots": bits(*shape), **beside})
    assert asked.value.option == option


def test_three_dimensions_from_the_option_or_from_positions():
    shots, box = bits(30, 36), Lattice.regular((3, 3, 4), periodic=True)
    placed = {"snapshots": shots, "positions": 2.5 * box.positions}
    assert load(shots, lattice="3x3x4", periodic=True).lattice.periods == (4, 3, 3)
    lattice = load(placed, periodic=True).lattice
    assert (lattice.shape, lattice.periods) == ((3, 3, 4), (10, 7.5, 7.5))
    assert np.array_equal(load(shots.reshape(-1, 4), lattice="3x3x4").channel().values, shots)


def test_a_large_offset_does_not_cost_the_noise(tmp_path):
    noise = np.random.default_rng(0).normal(size=(50, 4))
    assert load(noise).channel().values.dtype == np.float32
    save(load(noise + np.array([0, 0, 0, 1e9])), tmp_path / "a.npz")
    assert load(tmp_path).channel().values[:, 3] - 1e9 == pytest.approx(noise[:, 3], abs=1e-6)

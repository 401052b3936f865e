import contextlib
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasescope.errors import PhasescopeError
from phasescope.readers import describe, load
from tests.readers.writers import COUNTED, ORDERED, Sweep

WRITERS = ORDERED | COUNTED
VENDORS = Path(__file__).parent / "vendors"

sweeps = st.builds(
    Sweep.random,
    seed=st.integers(0, 999),
    delta=st.sets(st.integers(-40, 90), min_size=3, max_size=4).map(lambda s: np.sort([*s]) / 4),
    shots=st.integers(20, 40),
    sites=st.integers(3, 19),
)


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=8)
@given(sweep=sweeps)
def test_random_sweeps_read_back(form, sweep):
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[form](Path(folder), sweep)
        sweep.check(load(folder), ordered=form in ORDERED)


@pytest.mark.parametrize("form", WRITERS)
def test_damaged_files_end_in_our_own_error(form, tmp_path):
    WRITERS[form](tmp_path, Sweep.random())
    path = max(tmp_path.rglob("*.*"), key=lambda p: p.stat().st_size * p.is_file())
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for trial in range(12):
        at = rng.integers(len(whole))
        path.write_bytes(whole[:at] + (rng.bytes(3) + whole[at + 3 :] if trial % 2 else b""))
        with contextlib.suppress(PhasescopeError):
            assert np.isfinite(load(tmp_path).theta).all()


@pytest.mark.parametrize("name", ["a.npz", "a.npy", "a.h5", "a.mat", "a.json", "a.xlsx", "a.zip"])
@pytest.mark.parametrize("content", [b"", b"Dear colleague", bytes(range(256))])
def test_a_file_that_is_no_data_is_named(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(PhasescopeError, match=rf"^{name}: It"):
        load(tmp_path / name)


@pytest.mark.parametrize(
    "path", [*VENDORS.glob("[qp][iy]*.json"), VENDORS / "braket-gates.json"], ids=lambda p: p.stem
)
def test_qubits_keep_their_order_and_sign(path):
    *certain, plus, last = describe(load(path))["site_means"]
    assert (certain, last) == ([1, 1, 0], 0)
    assert 0.2 < plus < 0.8


@pytest.mark.parametrize("name", ["qiskit-result.json", "qiskit-runtime.json"])
def test_qiskit_metadata_is_theta(name):
    data = load(VENDORS / name)
    assert (data.names, data.theta.ravel().tolist()) == (["h"], [0.5, 1.5])


@pytest.mark.parametrize("name", ["pulser-counts", "pulser-results", "braket-atoms"])
def test_the_excited_atom_is_one(name):
    first, *others = describe(load(VENDORS / f"{name}.json"))["site_means"]
    assert first == 1
    assert max(others) < 0.6


@pytest.mark.parametrize("name", ["pennylane.npz", "pennylane.npy"])
def test_pennylane_shadows_keep_bases_and_signs(name):
    channel = load(VENDORS / name).channel()
    for site, (basis, value) in enumerate([(2, -1), (0, 1), (1, -1)]):
        assert set(channel.numbers()[channel.bases[:, site] == basis, site]) == {value}


def test_python_objects():
    sweep = Sweep.random()
    sweep.check(load(sweep.frame))
    sweep.check(load(sweep.frame.set_index("delta")))
    sweep.check(load({"snapshots": sweep.shots, "delta": sweep.delta}))
    data = load(sweep.shots, theta="delta=-1.5,0.25,2")
    sweep.check(data)
    assert not np.shares_memory(data.channel().values, sweep.shots)
    sweep.check(load(sweep.strings, theta={"delta": sweep.delta}))
    ragged = load([sweep.shots[0], sweep.shots[1, :9]], theta=[2, 1])
    assert ragged.shots().tolist() == [9, 30]
    assert describe(load(np.ma.masked_equal(sweep.rows, 0)))["site_means"] == [1] * 7
    assert describe(load({"011": 3, "001": 1}))["site_means"] == [0, 0.75, 1]
    with pytest.raises(PhasescopeError):
        load(object())

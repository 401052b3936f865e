import contextlib
import pickle
import tempfile
import textwrap
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from phasescope.errors import PhasescopeError
from phasescope.readers import Question, describe, load
from tests.readers.writers import COUNTED, ORDERED, Sweep, counts_of

WRITERS = ORDERED | COUNTED

KEYED_BY_THETA = ("keys", "names", "folders", "zip", "counts by key")
"""These have no way to hold one θ twice."""


@st.composite
def sweeps(draw, repeats):
    """With θ that is unordered, negative, whole or rounded, and may be taken twice."""
    scale, digits = draw(st.sampled_from([(1, 0), (4, 2), (7, 3), (300, 4)]))
    steps = draw(st.lists(st.integers(-40, 90), min_size=3, max_size=5, unique=True))
    if repeats:
        steps += draw(st.lists(st.sampled_from(steps), max_size=3))
    delta = np.round(np.array(steps) / scale, digits)
    seed, shots = draw(st.integers(0, 999)), draw(st.integers(8, 30))
    return Sweep.random(seed, delta, shots, sites=draw(st.integers(3, 19)))


@pytest.mark.parametrize("form", WRITERS)
def test_a_plain_sweep_reads_back_without_a_question(form, tmp_path):
    sweep = Sweep.random()
    WRITERS[form](tmp_path, sweep)
    sweep.check(load(tmp_path), ordered=form in ORDERED)


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=8)
@given(data=st.data())
def test_random_sweeps_read_back_or_are_asked_about(form, data):
    sweep = data.draw(sweeps(repeats=form not in KEYED_BY_THETA))
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[form](Path(folder), sweep)
        assert _some_answer_gives(sweep, folder, {}), "No offered answer gives the sweep back."


def _some_answer_gives(sweep, folder, answers):
    try:
        data = load(folder, **answers)
    except Question as question:
        fresh = () if question.option in answers else question.alternatives
        offered = ({**answers, question.option: answer} for answer in fresh)
        return any(_some_answer_gives(sweep, folder, own) for own in offered)
    # Only a wrong answer may give other shots.
    with contextlib.suppress(AssertionError) if answers else contextlib.nullcontext():
        sweep.check(data, ordered=False)
        return True
    return False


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


SWEEP = Sweep.random()


@pytest.mark.parametrize(
    "pickled",
    [
        list(SWEEP.points()),
        dict(SWEEP.points()),
        [{"delta": delta, "samples": shots} for delta, shots in SWEEP.points()],
        [{"delta": delta, "counts": Counter(counts_of(shots))} for delta, shots in SWEEP.points()],
        {"delta": SWEEP.delta, "shots": list(SWEEP.shots)},
        {"delta": SWEEP.delta, "shots": np.fromiter(SWEEP.shots, object)},
        {"delta": SWEEP.delta, "counts": [counts_of(shots) for shots in SWEEP.shots]},
    ],
    ids=range(7),
)
def test_the_lines_offered_for_a_pickle_convert_it(pickled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.pkl").write_bytes(pickle.dumps(pickled))
    with pytest.raises(PhasescopeError, match="can run code") as refusal:
        load("a.pkl")
    exec(textwrap.dedent(str(refusal.value).partition("\n")[2]), {"FILE": "a.pkl"})
    SWEEP.check(load("shots.npz"), ordered=False)


def test_yaml_keeps_unquoted_bit_strings(tmp_path):
    (tmp_path / "a.yml").write_text(
        "- {h: 1, counts: {0011: 2, 1000: 1}}\n- {h: 2, shots: [0010, 1100]}"
    )
    data = load(tmp_path)
    assert data.channel().values.tolist() == [
        [0, 0, 1, 1],
        [1, 0, 0, 0],
        [0, 0, 1, 0],
        [1, 1, 0, 0],
    ]
    assert data.shots().tolist() == [3, 2]


def test_only_values_count_towards_the_size_of_a_sheet(tmp_path):
    SWEEP.frame.to_excel(tmp_path / "a.xlsx", index=False)
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    SWEEP.check(load(tmp_path))
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(PhasescopeError, match="last value; the limit"):
        load(tmp_path)


def test_matlab_structs_with_the_same_fields_are_all_read(tmp_path):
    runs = {f"run{n}": {"shots": x, "delta": d} for n, (d, x) in enumerate(SWEEP.points())}
    savemat(tmp_path / "a.mat", runs | {"unused": np.zeros((0, 7)), "note": "Monday"})
    SWEEP.check(load(tmp_path))

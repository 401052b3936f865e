"""Sweeps among the other things that a lab saves with them."""

import shutil
from collections import Counter

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from phasescope.errors import PhasescopeError
from phasescope.readers import Question, load
from tests.readers.writers import Sweep, counts_of, dump, named_files

SWEEP = Sweep.random()
NOISE = np.random.default_rng(0).normal(size=90)
STRINGS = SWEEP.frame[["delta"]].assign(bits=SWEEP.strings)
COUNTS = STRINGS.value_counts().reset_index()


@pytest.mark.parametrize(
    "frame",
    [
        SWEEP.frame.assign(sensor=NOISE, time=1.7e9 + np.arange(90) / 3),
        SWEEP.frame.assign(magnetization=SWEEP.rows.mean(axis=1), omega=2.5),
        SWEEP.frame.assign(run=np.arange(90) // 10, fidelity=np.where(NOISE > 0, 0.9, np.nan)),
        SWEEP.frame.assign(turn=np.arange(90) % 30).sort_values("turn").drop(columns="turn"),
        STRINGS.assign(n_shots=30),
        COUNTS.assign(num_shots=30, probability=COUNTS["count"] / 30).iloc[:, ::-1],
        COUNTS.rename(columns={"count": "shots"}),
        SWEEP.frame[["delta"]].assign(shot=list(SWEEP.rows)),
    ],
    ids=range(8),
)
def test_results_counters_and_constants_are_no_parameters(frame):
    SWEEP.check(load(frame), ordered=False)


def test_a_doubtful_column_is_asked_about_and_any_can_be_kept():
    frame = SWEEP.frame.assign(seen=SWEEP.rows.sum(axis=1), energy=np.arange(90) // 15)
    with pytest.raises(Question, match="Is seen a parameter"):
        load(frame)
    assert load(frame, parameters="delta,energy").points == 6
    assert load(frame.drop(columns=["seen", "delta"])).names == ["energy"]


@pytest.mark.parametrize(
    "name", ["run{i}_delta={d}.txt", "a{i}f9c_delta={d}.txt", "delta={d}/00{i}.txt", "x{d}-.txt"]
)
def test_theta_among_other_numbers_in_a_path(tmp_path, name):
    for index, (delta, shots) in enumerate(SWEEP.points()):
        path = tmp_path / name.format(i=index, d=delta)
        path.parent.mkdir(exist_ok=True)
        np.savetxt(path, shots, header=f"elapsed = {index}")
    SWEEP.check(load(tmp_path))


def test_units_that_differ(tmp_path):
    for name in ("t=0.5us", "t=800ns", "t=2us"):
        np.savetxt(tmp_path / f"{name}.txt", SWEEP.rows)
    assert load(tmp_path).theta.ravel().tolist() == [0.5, 0.8, 2]
    for unit in ("ns", "us"):
        SWEEP.frame.rename(columns={"delta": f"t ({unit})"}).to_csv(tmp_path / f"{unit}.csv")
    with pytest.raises(PhasescopeError, match="t is in ns, but elsewhere in us"):
        load(tmp_path, files="*.csv")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run_{}/params.json", '{{"delta": {}, "L": 7}}'),
        ("run_{}/shots.json", '{{"delta": {}}}'),
        ("run_{}/config.yaml", "name: scan\ndelta: {}\nL: 7"),
        ("run_{}/params.csv", "delta,L\n{},7"),
    ],
)
def test_a_file_of_settings_beside_each_point(tmp_path, name, content):
    for index, (delta, shots) in enumerate(SWEEP.points()):
        (tmp_path / f"run_{index}").mkdir()
        np.save(tmp_path / f"run_{index}/shots.npy", shots)
        (tmp_path / name.format(index)).write_text(content.format(delta))
    SWEEP.check(load(tmp_path))
    SWEEP.check(load(shutil.make_archive(f"{tmp_path}-packed", "zip", tmp_path)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("logbook.csv", "run,delta\n2,2\n0,-1.5\n1,0.25"),
        ("detunings.txt", "-1.5\n0.25\n2"),
        ("params.json", '{"L": 7, "delta": [-1.5, 0.25, 2]}'),
        ("index.json", '{"run_0": {"h": -1.5}, "run_2": {"h": 2}, "run_1": {"h": 0.25}}'),
    ],
)
def test_one_file_of_settings_for_all_points(tmp_path, name, content):
    for index, shots in enumerate(SWEEP.shots):
        np.savetxt(tmp_path / f"run_{index}.dat", shots)
    (tmp_path / name).write_text(content)
    SWEEP.check(load(tmp_path))


@pytest.mark.parametrize("holder", ["run{}", "run{}/raw", "run{}/raw/shots", "run{}/globals"])
def test_hdf5_attributes_go_with_the_nearest_shots(tmp_path, holder):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["calibration/background"] = NOISE.reshape(9, 10)
        for index, (delta, shots) in enumerate(SWEEP.points()):
            file[f"run{index}/raw/shots"] = shots
            file.create_group(f"run{index}/globals")
            file[holder.format(index)].attrs["delta"] = str(delta)
    SWEEP.check(load(tmp_path))


def test_arrays_with_the_sites_first_are_asked_about(tmp_path):
    for shots, delta in ((SWEEP.shots, SWEEP.delta), (SWEEP.rows, SWEEP.column)):
        savemat(tmp_path / "a.mat", {"snapshots": shots.T, "delta": delta})
        with pytest.raises(Question, match="`transpose`"):
            load(tmp_path)
        SWEEP.check(load(tmp_path, transpose=True))


def test_scattered_points_and_padding():
    padded = np.concatenate([SWEEP.shots, np.full((3, 4, 7), np.nan)], axis=1)
    data = load({"snapshots": padded, "params": np.c_[SWEEP.delta, [1, 1, 5]]})
    assert data.theta.tolist() == [[-1.5, 1], [0.25, 1], [2, 5]]
    assert (data.shots().tolist(), data.dropped) == ([30] * 3, {"every site is missing": 12})


def test_counts_as_python_prints_them_and_beside_their_memory(tmp_path):
    points = []
    for delta, shots in SWEEP.points():
        counts = Counter(counts_of(shots))
        (tmp_path / f"delta={delta}.txt").write_text(repr(counts))
        points.append({"counts": counts, "memory": list(counts.elements())})
    SWEEP.check(load(tmp_path), ordered=False)
    dump(tmp_path / "a.json", {"delta": SWEEP.delta.tolist(), "results": points})
    SWEEP.check(load(tmp_path / "a.json"), ordered=False)


def test_a_folder_beside_its_own_zip_counts_once(tmp_path):
    (tmp_path / "scan").mkdir()
    named_files(tmp_path / "scan", SWEEP)
    shutil.make_archive(tmp_path / "scan", "zip", tmp_path / "scan")
    SWEEP.check(load(tmp_path))


@pytest.mark.parametrize("rows", [2, 3])
def test_shots_written_as_images_are_asked_about(tmp_path, rows):
    shots = Sweep.random(sites=3 * rows).shots[0]
    blocks = (pd.DataFrame(s.reshape(-1, 3)).to_csv(header=False, index=False) for s in shots)
    (tmp_path / "a.csv").write_text("\n".join(blocks))
    for number, shot in enumerate(shots):
        np.savetxt(tmp_path / f"h=1_shot{number}.txt", shot.reshape(-1, 3))
    for files in ("*.csv", "*.txt"):
        with pytest.raises(Question, match=f"`lattice`: {rows}x3 or 3"):
            load(tmp_path, files=files)
        data = load(tmp_path, files=files, lattice=(rows, 3), parameters="none")
        assert np.array_equal(data.channel().values, shots)

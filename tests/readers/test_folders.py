import numpy as np
import pytest

from phasescope.errors import PhasescopeError
from phasescope.readers import Question, ReadOptions, load, read
from phasescope.readers.theta.labels import path_labels
from tests.readers import writers
from tests.readers.writers import Sweep

SWEEP = Sweep.random()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["δ=1.04_samples.csv"], {"δ": 1.04}),
        (["t=400_ns.dat"], {"t": 400}),
        (["data_Rb_over_a=1.2_Delta=-3e-1.txt"], {"Rb_over_a": 1.2, "Delta": -0.3}),
        (["2024-05-02/gamma0p5/h_m1.5.npy"], {"gamma": 0.5, "h": -1.5}),
        (["J2_0.5_h_1.0.csv"], {"J2": 0.5, "h": 1}),
        (["J2_0_h_1.csv"], {"J2": 0, "h": 1}),
        (["monday_h=1.csv", "friday_h=2.csv"], {"h": 1}),
        (["h-1.5.csv", "h0.5.csv"], {"h": -1.5}),
        (["shots_0.csv", "shots_0.5.csv"], {"theta": 0}),
    ],
)
def test_theta_in_names(names, expected):
    assert {label.name: label.value for label in path_labels(names)[0]} == expected


def test_hyphens_before_every_value_are_asked_about(tmp_path):
    writers.named_files(tmp_path, Sweep.random(delta=(0.5, 1.5)), "h-{}.txt")
    with pytest.raises(Question, match="minus"):
        load(tmp_path)
    assert load(tmp_path, hyphens="minus").theta.ravel().tolist() == [-1.5, -0.5]
    assert load(tmp_path, hyphens="separator").theta.ravel().tolist() == [0.5, 1.5]


def test_other_files_are_skipped_but_damaged_shots_are_not(tmp_path):
    writers.named_files(tmp_path, SWEEP)
    np.savetxt(tmp_path / "delta=2.0_correlator.txt", np.random.default_rng(0).random((7, 7)))
    (tmp_path / "plot.png").write_bytes(b"\x89PNG\0")
    reading = read(tmp_path)
    SWEEP.check(reading.data)
    assert [s.source for s in reading.skipped] == ["delta=2.0_correlator.txt", "plot.png"]
    (tmp_path / "delta=3.txt").write_text("")
    with pytest.raises(PhasescopeError, match=r"delta=3\.txt: It is empty"):
        load(tmp_path)
    SWEEP.check(load(tmp_path, files="*.[0-9]*.txt"))


def test_repeats_of_one_point_are_pooled(tmp_path):
    for run in (1, 2):
        writers.named_files(tmp_path, SWEEP, f"t={{}}_us_run{run}.txt")
    data = load(tmp_path)
    assert (data.parameters[0].label, data.shots().tolist()) == ("t (us)", [60, 60, 60])
    assert load(tmp_path, parameters="t,run").points == 6


def test_a_list_of_values_beside_one_file_gives_equal_blocks(tmp_path):
    np.savetxt(tmp_path / "shots.txt", SWEEP.rows)
    np.savetxt(tmp_path / "params.txt", SWEEP.delta, header="delta")
    SWEEP.check(load(tmp_path))


def test_other_files_make_the_width_of_bit_strings_certain(tmp_path):
    (tmp_path / "h=1.txt").write_text("0011\n0101")
    (tmp_path / "h=2.txt").write_text("11\n101")
    assert load(tmp_path).channel().values.tolist() == [[0, 0, 1, 1], [0, 1, 0, 1]] * 2


def test_bases_in_files_of_their_own(tmp_path):
    for h, bases in ((1, "Z X Y \nZ Z X "), (2, "YYX\nXYZ")):
        (tmp_path / f"h={h}_outcomes.txt").write_text("0 1 1\n1 0 0")
        (tmp_path / f"h={h}_bases.txt").write_text(bases)
    expected = [[2, 0, 1], [2, 2, 0], [1, 1, 0], [0, 1, 2]]
    assert load(tmp_path).channel().bases.tolist() == expected
    (tmp_path / "h=2_bases.txt").write_text("2 2 1\n1 2 0")
    with pytest.raises(Question, match="ZXY"):
        load(tmp_path)
    assert load(tmp_path, bases="ZXY").channel().bases.tolist() == expected
    (tmp_path / "h=2_bases.txt").unlink()
    with pytest.raises(PhasescopeError, match="h=2_outcomes"):
        load(tmp_path)


@pytest.mark.parametrize(
    "document",
    [
        {"bases": ["XZ", "YY"], "outcomes": ["01", "11"]},
        {"basis": ["XZ", "YY"], "counts": [{"01": 1}, {"11": 1}]},
        [{"bases": ["X", "Z"], "s": [1, -1]}, {"bases": ["Y", "Y"], "s": [-1, -1]}],
    ],
)
def test_bases_in_json(tmp_path, document):
    writers.dump(tmp_path / "a.json", document)
    data = load(tmp_path)
    assert (data.points, data.channel().bases.tolist()) == (1, [[0, 2], [1, 1]])
    assert data.channel().numbers().tolist() == [[1, -1], [-1, -1]]


def test_shots_in_a_file_that_is_named_like_settings(tmp_path):
    writers.named_files(tmp_path, SWEEP, "delta={}_config.txt", fmt="%d", delimiter="")
    SWEEP.check(load(tmp_path))


def test_counts_for_each_basis(tmp_path):
    writers.dump(tmp_path / "a.json", {"XZ": {"01": 3}, "YY": {"11": 2, "10": 5}})
    (tmp_path / "split").mkdir()
    writers.dump(tmp_path / "split/counts_XZ.json", {"01": 3})
    writers.dump(tmp_path / "split/counts_YY.json", {"11": 2, "10": 5})
    for data in (load(tmp_path / "a.json"), load(tmp_path / "split")):
        assert data.channel().bases.tolist() == [[0, 2], [1, 1], [1, 1]]
        assert data.counts.tolist() == [3, 2, 5]


def test_bloqade_copies_and_empty_traps(tmp_path):
    mapping = [
        {"cluster_index": [i // 2, 0], "global_location_index": i, "cluster_location_index": i % 2}
        for i in range(4)
    ]
    sites = [(0, 0), (5, 0), (30, 0), (35, 0)]
    task = writers.bloqade_task([[1, 1, 0, 1]], [[0, 1, 1, 0]], sites, mapping, t="0.3")
    wider = writers.bloqade_task([[1, 1]], [[1, 0]], [(0, 0), (7, 0)], t=0.1 + 0.2)
    writers.bloqade(tmp_path / "a.json", [task, wider, writers.bloqade_task([], [], sites, t=1)])
    reading = read(tmp_path, ReadOptions(parameters="t"))
    assert reading.data.channel().values.tolist() == [[1, 0], [0, 1]]
    assert (reading.data.points, reading.data.dropped) == (1, {"a trap was empty": 1})
    assert [s.source for s in reading.skipped] == ["a.json, task 2"]
    assert "secret" not in str(reading.data.notes)
    assert [-1, 1] in load(tmp_path, empty_sites="missing").channel().values.tolist()


def test_empty_traps_are_missing_sites_where_dropping_would_lose_most_shots(tmp_path):
    pre = 1 - np.eye(4, 3, dtype=int)
    task = writers.bloqade_task(pre, 0 * pre, [(0, 0), (5, 0), (9, 3)])
    writers.bloqade(tmp_path / "a.json", [task])
    assert np.array_equal(load(tmp_path).channel().values, 2 * pre - 1)


def test_theta_from_braket_pulses(tmp_path):
    for name, final in (("first", 2e7), ("second", -1e7)):
        series = {"time_series": {"values": ["-3e7", final], "times": [0, 4e-6]}}
        shot = {"preSequence": [1, 1], "postSequence": [0, int(final > 0)]}
        action = {"hamiltonian": {"drivingFields": [{"detuning": series}]}}
        result = {
            "taskMetadata": {},
            "measurements": [{"shotMetadata": {"shotStatus": "Success"}, "shotResult": shot}],
            "additionalMetadata": {"action": action},
        }
        writers.dump(tmp_path / f"{name}.json", result)
    data = load(tmp_path)
    assert data.parameters[0].label == "final_detuning (rad/µs)"
    assert (data.theta.tolist(), data.channel().values.tolist()) == (
        [[-10], [20]],
        [[1, 1], [1, 0]],
    )


def test_cancelling_is_not_taken_for_damage(tmp_path):
    SWEEP.frame.to_csv(tmp_path / "a.csv")

    def cancel(update):
        if update.fraction:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        load(tmp_path, progress=cancel)

"""From an upload to a data set: drafts, bad files, and files that are added later."""

import io
import zipfile

import numpy as np
import pytest

from tests.shot_files import series, shots_text


def kept(bench, files, **order):
    return bench.do("read", upload=bench.upload(**files), keep=True, **order)


def refused(bench, upload, **order):
    job = bench.submit("read", upload=upload, **order)
    bench.attempt(job)
    return bench.call("GET", f"/jobs/{job}")["error"]


def ids(bench, path):
    return [job["id"] for job in bench.call("GET", path)]


def test_a_reading_that_is_to_be_kept_is_kept_whenever_it_ends(bench):
    upload = bench.upload(**series(0, 1))
    first = bench.do("read", upload=upload)
    assert ids(bench, "/drafts") == [first]
    second = bench.submit("read", upload=upload, options={"units": "MHz"}, keep=True)
    assert (ids(bench, "/drafts"), ids(bench, "/datasets")) == ([second], [])
    assert bench.call("GET", f"/uploads/{upload}")["kept"] == [second]
    bench.wait(second)
    assert (ids(bench, "/drafts"), ids(bench, "/datasets")) == ([], [second])
    assert ids(bench, "/jobs?kind=look")


def test_a_reading_that_fails_stays_a_draft_until_it_is_discarded(bench):
    upload = bench.upload(**series(0, 1))
    assert refused(bench, upload, options={"lattice": "5x5"}, keep=True)
    assert bench.call("GET", f"/uploads/{upload}")["kept"] == ids(bench, "/datasets") == []
    assert len(ids(bench, "/drafts")) == 1
    bench.call("DELETE", f"/uploads/{upload}")
    assert ids(bench, "/drafts") == bench.files() == []


@pytest.mark.parametrize(
    ("names", "expected"),
    [(["delta_-1.txt", "delta_2.txt"], "delta"), (["a=1.txt", "a=2.txt"], "a=1.txt and 1 more")],
)
def test_loose_files_are_named_for_what_they_share(bench, names, expected):
    files = {name: shots_text(seed) for seed, name in enumerate(names)}
    assert bench.row(kept(bench, files)).name == expected


@pytest.mark.parametrize("zipped", [False, True])
def test_a_bad_file_is_named_and_can_be_left_out(bench, zipped):
    files = series(0, 1, 2) | {"sweep/delta_3.txt": shots_text(0)[:-4] + b"x 1\n"}
    if zipped:
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        files = {"all.zip": packed.getvalue()}
    upload = bench.upload(**files)
    bad = refused(bench, upload)["file"]
    assert bad.endswith("delta_3.txt")
    assert (
        bench.row(bench.do("read", upload=upload, options={"exclude": bad})).summary["points"] == 3
    )


def test_one_file_of_an_upload_is_replaced(bench):
    upload = bench.upload(**series(0, 1) | {"sweep/delta_2.txt": b"damaged"})

    def replace(files):
        change = {"file": "sweep/delta_2.txt", "by": bench.upload(**files)}
        return bench.http.post(f"/uploads/{upload}/replace", json=change)

    assert "another file" in replace(series(1, folder="")).json()["detail"]
    assert "one file" in replace(series(3, 4)).json()["detail"]
    assert replace(series(2.5, folder="")).json()["files"] == list(series(0, 1, 2.5))
    assert bench.stored(bench.do("read", upload=upload)).theta.ravel().tolist() == [0, 1, 2.5]


def test_a_folder_that_has_grown_adds_only_its_new_shots(bench):
    first = kept(bench, series(-1, 0, 1))
    both = kept(
        bench, series(-1, 0, 2, folder="copy/") | series(1, folder="copy/", shots=55), extends=first
    )
    assert bench.stored(both).shots().tolist() == [40, 40, 55, 40]
    assert bench.stored(first).shots().tolist() == [40] * 3
    again = refused(bench, bench.upload(**series(0, 2)), extends=both)
    assert "already has" in again["detail"]


def test_added_files_keep_the_name_the_notes_and_the_corrections(bench):
    options = {"coding": "1,0", "lattice": "2x3", "names": "Δ", "units": "MHz"}
    dataset = kept(bench, series(0, 1), options=options)
    bench.call("PATCH", f"/jobs/{dataset}", {"name": "Monday", "notes": "cold"})
    for delta in (2.5, -3):
        dataset = kept(bench, series(delta, folder=""), extends=dataset)
    row, data = bench.row(dataset), bench.stored(dataset)
    assert (row.name, row.notes, data.lattice.shape) == ("Monday", "cold", (2, 3))
    assert (data.parameters[0].label, data.theta.ravel().tolist()) == ("Δ (MHz)", [-3, 0, 1, 2.5])
    # Site 0 is always 1 in the files.
    assert not data.channel().numbers()[:, 0].any()


def test_corrections_made_while_adding_hold_for_the_whole(bench):
    first = kept(bench, series(0, 1), options={"lattice": "6"})
    options = {"name": "Both days", "names": "Δ", "units": "MHz", "lattice": "3x2"}
    both = kept(bench, series(2), extends=first, options=options)
    data = bench.stored(both)
    assert (bench.row(both).name, data.parameters[0].label) == ("Both days", "Δ (MHz)")
    assert (data.points, data.lattice.shape) == (3, (3, 2))
    (file,) = bench.call("GET", f"/jobs/{both}/result")["facts"]["files"]
    assert file["theta"] == {"Δ": [2, 2]}
    ring = bench.stored(kept(bench, series(3), extends=both, options={"periodic": True}))
    assert (ring.lattice.shape, ring.lattice.periodic) == ((3, 2), True)
    assert np.array_equal(ring.held[: data.rows], data.held)


def test_files_for_a_sweep_with_typed_theta_are_not_placed_by_their_names(bench):
    first = kept(bench, series(0, 1), options={"theta": "Δ=10,20"})
    upload = bench.upload(**series(0, 1, 2))
    assert refused(bench, upload, extends=first)["question"]["option"] == "theta"
    both = bench.do("read", upload=upload, extends=first, options={"theta": "Δ=10,20,30"})
    assert bench.stored(both).shots().tolist() == [40] * 3


def test_deleting_a_data_set_takes_the_drafts_that_hold_its_shots(bench):
    dataset, other = kept(bench, series(0, 1)), kept(bench, series(0, 1))
    addition = kept(bench, series(2), extends=other)
    before = bench.files()
    draft = bench.do("read", upload=bench.upload(**series(2)), extends=dataset)
    further = bench.do("read", upload=bench.upload(**series(3)), extends=draft)
    waiting = bench.submit("read", upload=bench.upload(**series(4)), extends=dataset)
    for job in (dataset, other):
        bench.call("DELETE", f"/jobs/{job}")
    for job in (draft, further, waiting):
        assert bench.http.get(f"/jobs/{job}").status_code == 404
    assert set(bench.files()) < set(before)
    assert ids(bench, "/datasets") == [addition]

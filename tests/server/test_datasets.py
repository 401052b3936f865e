import asyncio
import io

import httpx
import numpy as np
import pytest

from phasescope import readers
from phasescope_server import orders
from phasescope_server.client import ApiError, Client
from phasescope_server.web import gate
from tests.server.bench import KEY, ORDERED, npz, ordering


def test_one_call_gives_a_usable_data_set_and_the_same_shots_back(bench, tmp_path):
    data = ordering()
    made = bench.call("POST", "/datasets", files={"files": ("sweep.npz", npz(data))})
    assert (made["state"], made["summary"]["shots"]) == ("done", 960)
    assert [job["id"] for job in bench.call("GET", "/datasets")] == [made["id"]]
    run = bench.call("POST", f"/datasets/{made['id']}/runs", {})
    assert bench.call("GET", f"/runs/{run['id']}")["state"] == "queued"
    (tmp_path / "back.npz").write_bytes(bench.http.get(f"/datasets/{made['id']}/data.npz").content)
    assert readers.load(tmp_path / "back.npz").checksum == data.checksum
    assert bench.files() == [f"results/{made['id']}"]


@pytest.mark.parametrize("content", [b"", b"\x00\x01 no data", npz(ordering())[:300]])
def test_a_bad_file_is_named_and_nothing_is_kept(bench, content):
    response = bench.http.post("/datasets", files={"files": ("broken.npz", content)})
    assert response.status_code == 422
    assert "broken.npz" in response.json()["detail"]
    assert str(bench.settings.home) not in response.text
    assert bench.call("GET", "/jobs") == bench.files() == []


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["../out.csv"], "cannot be the name"),
        (["a.csv", "a.csv"], "two files"),
        (["a", "a/b.csv"], "two files"),
        (["x" * 300], "too long"),
    ],
)
def test_names_that_cannot_be_stored_are_refused(bench, names, cause):
    response = bench.http.post("/uploads", files=[("files", (name, b"0,1")) for name in names])
    assert cause in response.json()["detail"]
    assert bench.files() == []


def test_an_upload_that_is_cut_short_or_too_large_leaves_nothing(bench, monkeypatch):
    request = bench.http.build_request(
        "POST", "/uploads", files={"files": ("a.csv", b"0,1\n" * 99)}
    )
    body, kind = request.read(), {"content-type": request.headers["content-type"]}
    assert "cut short" in bench.http.post("/uploads", content=body[:-60], headers=kind).text
    monkeypatch.setattr(gate, "UPLOAD_BYTES", 100)
    for content in (body, iter([body])):
        assert bench.http.post("/uploads", content=content, headers=kind).status_code == 413
    assert bench.files() == []


def test_a_draft_is_corrected_without_uploading_again(bench):
    rng = np.random.default_rng(0)
    files = {}
    for delta in (-1.5, 2.0):
        text = io.BytesIO()
        np.savetxt(text, rng.integers(2, size=(30, 6)), "%d", ",")
        files[f"sweep/δ={delta}/shots.csv"] = text.getvalue()
    upload = bench.upload(**files)
    first = bench.do("read", upload=upload, options={"lattice": "6"})
    second = bench.do("read", upload=upload, options={"lattice": "2x3", "units": "MHz"})
    shown = bench.call("GET", f"/datasets/{second}")
    assert (shown["shape"], shown["theta"]) == ([2, 3], [[-1.5, 2.0]])
    assert shown["parameters"][0]["label"] == "δ (MHz)"
    assert bench.call("GET", "/datasets") == []
    assert bench.http.post(f"/datasets/{first}/runs", json={}).status_code == 409
    for _ in range(2):
        bench.call("POST", f"/datasets/{second}/confirm")
    assert [job["kind"] for job in bench.call("GET", "/jobs")] == ["phases", "look", "read"]


def test_an_open_question_comes_back_with_its_option(bench):
    file = io.BytesIO()
    np.savez(file, snapshots=np.zeros((2, 5, 4)), a=[0, 1])
    job = bench.submit(
        "read", upload=bench.upload(**{"a.npz": file.getvalue()}), options={"files": "*.h5"}
    )
    bench.attempt(job)
    assert bench.call("GET", f"/jobs/{job}")["error"]["question"]["option"] == "files"


def test_pictures_show_the_shots(bench, dataset):
    data = bench.stored(dataset)
    rows = data.channel().numbers(data.rows_at(2))
    (mean,) = bench.call("POST", f"/datasets/{dataset}/means", {"points": [2]})
    assert mean["values"] == pytest.approx(rows.mean(axis=0))
    shots = bench.call("GET", f"/datasets/{dataset}/points/2/shots")
    assert len(shots) == 4
    assert all(shot["values"] in rows.tolist() for shot in shots)
    assert "no point 8" in bench.http.get(f"/datasets/{dataset}/points/8/shots").json()["detail"]


def test_selections_travel_as_region_files(bench, dataset):
    path = f"/datasets/{dataset}/selections"
    bench.call("POST", path, {"name": '=a"\r\n/b', "inside": [0]})
    saved = bench.call("POST", path, {"name": '=a"\r\n/b', "inside": ORDERED, "outside": [0, 1]})
    assert bench.call("GET", path) == [saved]
    file = bench.http.get(f"{path}/{saved['id']}/region.csv")
    assert file.headers["content-disposition"].endswith("''a_b-region.csv")
    again = bench.call("POST", f"{path}/import", files={"files": ("again.csv", file.content)})
    assert (again["name"], again["inside"], again["outside"]) == ("again", ORDERED, [0, 1])


def test_the_typed_client(bench, dataset):
    async def use():
        async with Client("http://lab", KEY, httpx.ASGITransport(bench.app)) as client:
            job = await client.submit(orders.Pca(dataset=dataset))
            assert (await client.wait(job.id, 0)).state == "queued"
            bench.attempt(job.id)
            first = (await client.wait(job.id)).maps[0]
            assert len((await client.map(job.id, first.key)).values) == 8
            assert [j.id for j in await client.jobs(dataset, kind=["pca"])] == [job.id]
            await client.delete("jobs", job.id)
            with pytest.raises(ApiError, match="There is no job") as refusal:
                await client.job(job.id)
            assert refusal.value.status == 404

    asyncio.run(use())

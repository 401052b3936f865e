"""A lab's deployment on real Redis and PostgreSQL."""

import itertools
import threading
import time
from collections import Counter
from contextlib import suppress

import httpx
import pytest

from phasescope_server.settings import Settings
from phasescope_server.storage import results
from phasescope_server.storage.backup import restore
from tests.live import connect, until
from tests.server.bench import ORDERED, Bench, fill, npz, ordering
from tests.server.lab import SERVICES, compose_config, laboratory

pytestmark = pytest.mark.slow

DATA = ordering()
FILES = {"files": ("sweep.npz", npz(DATA))}


@pytest.fixture(scope="module")
def lab():
    with laboratory(PHASESCOPE_PREFIX="/phases") as lab:
        yield lab


def test_the_compose_file_is_valid_and_closed():
    services = compose_config("--profile", "gpu")["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert all(service["user"] not in ("root", "0") for service in services.values())
    assert all("healthcheck" in s for name, s in services.items() if name != "secrets")
    assert services["train-gpu"]["command"] == services["train"]["command"]
    assert set(compose_config()["services"]) == {"secrets", *SERVICES}


def test_the_whole_job_and_its_backup(lab, tmp_path):
    api = lab.api
    assert api.call("GET", "/health")["status"] == "ok"
    ids = fill(api, api.call("POST", "/datasets", files=FILES)["id"])
    member = lab.run("web", "phasescope", "keys", "add", "colleague").stdout.strip()
    shared = {"dataset": ids["dataset"], "jobs": [ids["formula"]]}
    path = connect(lab.url, member).call("POST", "/shares", shared)["path"]
    link = connect(lab.url.removesuffix("/phases") + path)
    found = link.call("GET", f"/jobs/{ids['formula']}/map?key=f")
    assert [value > 0 for value in found["values"]] == [False] * 4 + [True] * 4
    assert httpx.get(f"{lab.url}/?key={lab.key}", trust_env=False).status_code == 303
    logs = "".join(map(lab.log, SERVICES))
    assert f"job {ids['run']} done" in lab.log("train")
    assert not any(secret in logs for secret in (lab.key, member, path))

    # From PostgreSQL to a backup, on to SQLite, and back into a new PostgreSQL database.
    lab.run("web", "phasescope", "backup", tmp_path / "backup")
    restore(tmp_path / "backup", Settings(home=tmp_path / "embedded", database=None))
    url = (lab.folder / "secrets/PHASESCOPE_DATABASE").read_text()
    lab.run("web", "psql", url.replace("+psycopg", ""), "-c", "CREATE DATABASE restored")
    database = f"{url.rpartition('/')[0]}/restored"
    restore(tmp_path / "backup", Settings(home=tmp_path / "lab", database=database))
    for copy in (Bench(tmp_path / "embedded"), Bench(tmp_path / "lab", database=database)):
        assert copy.client("/api", member).get("/jobs").json() == api.call("GET", "/jobs")
        old_link = copy.client(path.removeprefix("/phases"))
        assert old_link.get(f"/api/jobs/{ids['formula']}/map?key=f").json() == found
        copy.store.engine.dispose()


def test_a_quick_fit_does_not_wait_behind_a_training(lab):
    api = lab.api
    dataset = api.call("POST", "/datasets", files=FILES)["id"]
    run = api.call("POST", f"/datasets/{dataset}/runs", {"steps": 10**7})
    assert "hours" in run["message"]
    until(lambda: api.call("GET", f"/jobs/{run['id']}/live")["history"])
    api.do("fit", dataset=dataset, inside=ORDERED)
    assert api.call("GET", f"/runs/{run['id']}")["state"] == "running"
    api.call("POST", f"/jobs/{run['id']}/cancel")
    api.do("train", dataset=dataset, settings={"steps": 5})


def test_every_accepted_job_ends_once_whatever_is_killed(lab):
    api = lab.api
    dataset = api.call("POST", "/datasets", files=FILES)["id"]
    accepted, stop = {}, threading.Event()
    orders = [
        {"kind": "train", "dataset": dataset, "settings": {"steps": 30}},
        {"kind": "fit", "dataset": dataset, "inside": ORDERED},
        {"kind": "pca", "dataset": dataset},
        {"kind": "read"},
    ]

    def keep_ordering():
        http = connect(lab.url, lab.key).http
        for order in itertools.cycle(orders):
            if stop.wait(0.4):
                return
            with suppress(httpx.HTTPError):
                if order["kind"] == "read":
                    upload = http.post("/uploads", files=FILES).raise_for_status()
                    order = {"kind": "read", "upload": upload.json()["id"]}
                if len(accepted) < 150:
                    job = http.post("/jobs", json=order).raise_for_status().json()
                    accepted[job["id"]] = order["kind"]

    def newest_ending(kind):
        found = api.call("GET", "/jobs", params={"kind": kind, "state": "done", "limit": 500})
        return max((job["ended"] for job in found), default="")

    user = threading.Thread(target=keep_ordering)
    user.start()
    try:
        for service in ("train", "worker", "web", "redis", "postgres"):
            kinds = ["train"] if service == "train" else ["fit", "pca"]
            # Work that is sure to be under way, and more that is sure to be left afterwards.
            for order in orders[:3] * 3:
                accepted[api.call("POST", "/jobs", order)["id"]] = order["kind"]
            running = {"kind": kinds, "state": ["running"]}
            until(lambda running=running: api.call("GET", "/jobs", params=running), pause=0.01)
            lab.kill(service)
            killed = time.monotonic()
            time.sleep(2)
            lab.up(service)
            until(lambda: api.http.get("/health").is_success)
            before = newest_ending(kinds)
            probe = orders[0 if service == "train" else 1]
            accepted[api.call("POST", "/jobs", probe)["id"]] = probe["kind"]
            until(lambda k=kinds, b=before: newest_ending(k) > b, 60, pause=0.3)
            print(f"Work resumed {time.monotonic() - killed:.0f} s after {service} was killed.")
        until(lambda: len(accepted) >= 100)
    finally:
        stop.set()
        user.join()

    active = {"state": ["queued", "running"]}
    until(lambda: not api.call("GET", "/jobs", params=active), 300, pause=1)
    jobs = [api.wait(job) for job in accepted]
    print(f"{len(jobs)} jobs; attempts: {Counter(job['attempts'] for job in jobs)}")
    assert any(job["attempts"] > 1 for job in jobs)
    maps = {}
    for job in jobs:
        if job["kind"] == "read":
            assert results.open_dataset(lab.home / "results" / job["id"]).checksum == DATA.checksum
            continue
        # The same order gives the same result, interrupted or not.
        found = api.call("GET", f"/jobs/{job['id']}/map", params={"key": job["maps"][0]["key"]})
        assert found["values"] == pytest.approx(
            maps.setdefault(job["kind"], found)["values"], abs=1e-4
        )
        api.call("GET", f"/jobs/{job['id']}/result")
        # Ending a training queues its cards in the same transaction, so they count its endings.
        assert len(api.call("GET", "/jobs", params={"run": job["id"]})) == (job["kind"] == "train")

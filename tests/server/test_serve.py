"""`phasescope serve` on the embedded defaults, as real processes."""

import os
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.live import PHASESCOPE, environment, serving, until
from tests.server.bench import ORDERED, fill, npz, ordering
from tests.server.lab import alive

pytestmark = pytest.mark.slow

FILES = {"files": ("sweep.npz", npz(ordering()))}


def family(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def trainer(server):
    return until(lambda: [p for p in family(server) if alive(p) and p.cmdline()[-1:] == ["train"]])[
        0
    ]


def test_the_whole_job_survives_ctrl_c_and_a_restart(tmp_path):
    with (tmp_path / "log").open("w") as log, serving(tmp_path / "home", stderr=log) as server:
        ids = fill(server.api, server.api.call("POST", "/datasets", files=FILES)["id"])
        jobs, processes = server.api.call("GET", "/jobs"), family(server)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0
        until(lambda: not any(map(alive, processes)), 10)
    text = (tmp_path / "log").read_text()
    assert "Traceback" not in text
    assert server.key not in text
    with serving(tmp_path / "home", "--no-workers") as again:
        assert (again.key, again.api.call("GET", "/jobs")) == (server.key, jobs)
        assert again.api.call("GET", f"/jobs/{ids['formula']}/formula.json")["significant"]


def test_a_training_resumes_after_serve_is_killed_and_no_process_is_left(tmp_path):
    with serving(tmp_path) as server:
        dataset = server.api.call("POST", "/datasets", files=FILES)["id"]
        run = server.api.call("POST", f"/datasets/{dataset}/runs", {"steps": 10**6})["id"]
        until((tmp_path / "work" / run / "checkpoint.safetensors").exists)
        first = server.api.call("GET", f"/jobs/{run}/live")["history"]["step"][-1]
        processes = family(server)
        server.process.kill()
        until(lambda: not any(map(alive, processes)), 30)
    live = tmp_path / "work" / run / "live.json"
    live.unlink()
    with serving(tmp_path, PHASESCOPE_PATIENCE=5, PHASESCOPE_MOST_ATTEMPTS=3) as server:
        api = server.api
        history = until(lambda: api.call("GET", f"/jobs/{run}/live")["history"])
        assert history["step"][-1] > first / 2

        # From here on the job kills each worker that takes it.
        for attempt in (2, 3):
            until(lambda n=attempt: api.call("GET", f"/runs/{run}")["attempts"] == n)
            trainer(server).kill()
        error = until(lambda: api.call("GET", f"/runs/{run}")["error"])
        assert "signal 9" in error["detail"]

        # A worker that does not heed a cancellation is replaced.
        stuck = api.call("POST", f"/datasets/{dataset}/runs", {"steps": 10**6})["id"]
        until(lambda: api.call("GET", f"/jobs/{stuck}/live")["history"])
        frozen = trainer(server)
        # It is frozen while it holds no lock on the database.
        with sqlite3.connect(tmp_path / "records.db", timeout=30) as lock:
            lock.execute("BEGIN IMMEDIATE")
            frozen.suspend()
        api.call("POST", f"/jobs/{stuck}/cancel")
        until(lambda: not alive(frozen))


@pytest.mark.skipif("PHASESCOPE_PYSR_PYTHON" not in os.environ, reason="no PySR")
def test_a_genetic_search_runs_on_the_worker_and_a_cancelled_one_leaves_no_process():
    with serving() as server:
        api = server.api
        order = {"dataset": api.call("POST", "/datasets", files=FILES)["id"], "inside": ORDERED}
        done = api.do("fit", **order, settings={"genetic": "pooled", "iterations": 2})
        assert api.call("GET", f"/jobs/{done}/formula.json")["auc_points"] == 1

        endless = {"kind": "fit", "settings": {"genetic": "sites", "time_limit": 3600}}
        job = api.call("POST", "/jobs", order | endless)["id"]
        until(lambda: "Julia" in api.call("GET", f"/jobs/{job}")["message"])
        (worker,) = (p for p in family(server) if p.cmdline()[-1:] == ["search"])
        searches = until(lambda: worker.children(recursive=True))
        api.call("POST", f"/jobs/{job}/cancel")
        until(lambda: not any(map(alive, searches)), 30)


def test_schemathesis_finds_no_server_error(tmp_path):
    with serving(tmp_path / "home") as server:
        ids = fill(server.api, server.api.call("POST", "/datasets", files=FILES)["id"])
    # With no workers, so that generated orders cost nothing.
    with serving(tmp_path / "home", "--no-workers", PHASESCOPE_MOST_QUEUED=10**5) as server:
        listed = ", ".join(f'"{job}"' for job in ids.values())
        (tmp_path / "schemathesis.toml").write_text(
            f"[dictionaries.ids]\nvalues = [{listed}]\n"
            '[parameters]\n"path.id" = { dictionary = "ids", probability = 0.9 }\n'
            f'"body.dataset" = "{ids["dataset"]}"\n'
        )
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
        ]
        command += ["--url", server.url, "--header", f"Authorization: Bearer {server.key}"]
        command += ["--checks", "not_a_server_error", "--seed", "0", "--max-examples", "25"]
        command += ["--phases", "fuzzing", "--suppress-health-check", "all", "--no-shrink"]
        # Deletions come last, so that the other operations meet real records.
        for methods in ("--exclude-method", "--include-method"):
            done = subprocess.run(
                [*command, methods, "DELETE"], cwd=tmp_path, capture_output=True, text=True
            )
            print(done.stdout[-6000:])
            assert done.returncode == 0, done.stderr


def test_a_worker_refuses_a_folder_that_is_not_the_servers(tmp_path):
    command = [*PHASESCOPE, "worker", "--home", tmp_path]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=120)
    assert (done.returncode, "no server's home" in done.stderr) == (1, True)

"""A job ends once, and says why it failed."""

import errno
import os
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update

from phasescope.progress import Update
from phasescope.vae import training
from phasescope_server import janitor, jobs, orders
from phasescope_server.janitor import Janitor
from phasescope_server.schemas import Problem
from phasescope_server.storage import store
from phasescope_server.storage.tables import JobRow, WorkerRow, now
from phasescope_worker import attempt
from tests.server.bench import ORDERED, Bench, npz, ordering


def failing(bench, job):
    bench.attempt(job)
    found = bench.call("GET", f"/jobs/{job}")
    assert found["state"] == "failed"
    return found["error"]["detail"]


def test_any_order_of_events_ends_a_job_at_most_once(bench, dataset):
    events = st.tuples(st.sampled_from(["claim", "finish", "fail", "cancel", "die"]), st.booleans())

    @given(st.lists(events, max_size=15))
    def check(story):
        with bench.store.session() as session:
            job = jobs.add(session, orders.Train(dataset=dataset), "").id
        endings = set()
        for event, first in story:
            worker = f"{job}-{first}"
            with bench.store.session() as session:
                {
                    "claim": lambda s, w: jobs.claim(s, job, w),
                    "finish": lambda s, w: jobs.finish(s, job, w, {}),
                    "fail": lambda s, w: jobs.fail(s, job, w, Problem(detail="")),
                    "cancel": lambda s, w: jobs.cancel(s, job),
                    "die": lambda s, w: jobs.dismiss(s, w, 2, "died"),
                }[event](session, worker)
            row = bench.row(job)
            if endings or row.ended:
                endings.add((row.state, row.ended))
        assert len(endings) <= 1
        cards = bench.call("GET", "/jobs", params={"run": job})
        assert len(cards) == (bench.row(job).state == "done")

    check()


def test_a_job_that_keeps_killing_its_worker_fails_with_the_reason(bench, dataset):
    job = bench.submit("pca", dataset=dataset)
    for death in (None, None, None, *["was ended by signal 9"] * 3):
        assert bench.row(job).state == "queued"
        with bench.store.session() as session:
            jobs.claim(session, job, "w")
            jobs.dismiss(session, "w", 3, death)
    assert "signal 9" in failing(bench, job)
    bench.call("POST", f"/jobs/{job}/retry")
    assert bench.wait(job)["attempts"] == 1
    assert bench.http.post(f"/jobs/{job}/retry").status_code == 409


def test_the_janitor_requeues_only_a_silent_workers_job(bench, dataset, monkeypatch):
    held = {name: bench.submit("pca", dataset=dataset) for name in ("silent", "beating")}
    with bench.store.session() as session:
        for name, job in held.items():
            session.add(WorkerRow(id=name, queue="data"))
            jobs.claim(session, job, name)
    watcher = Janitor(bench.store, bench.broker)
    for clock in (0, 10, 20):
        monkeypatch.setattr(janitor, "monotonic", lambda clock=clock: clock)
        with bench.store.session() as session:
            session.execute(update(WorkerRow).filter_by(id="beating").values(beats=clock))
        watcher.watch()
    assert [bench.row(job).state for job in held.values()] == ["queued", "running"]
    assert bench.call("GET", "/health")["workers"]["data"] == 1


def test_a_cancelled_training_stops_and_resumes_to_the_same_result(bench, dataset, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(attempt, "REPORT_SECONDS", 0)
    straight, job = (bench.submit("train", dataset=dataset, settings={"steps": 40}) for _ in "ab")
    report, seen = attempt.Attempt._progress, []

    def cancel_halfway(self, update):
        seen.append(update.fraction)
        if update.fraction > 0.5 and bench.row(job).attempts == 1 and None not in seen:
            assert bench.call("GET", f"/jobs/{job}/live")["history"]["loss"]
            bench.call("POST", f"/jobs/{job}/cancel")
        report(self, update)

    expected = bench.wait(straight)["summary"]["heldout_loss"]
    monkeypatch.setattr(attempt.Attempt, "_progress", cancel_halfway)
    bench.attempt(job)
    assert (bench.row(job).state, max(seen) < 0.7) == ("cancelled", True)
    seen[:] = [None]
    bench.call("POST", f"/jobs/{job}/retry")
    assert bench.wait(job)["summary"]["heldout_loss"] == pytest.approx(expected, rel=1e-4)
    assert min(fraction for fraction in seen if fraction) > 0.5
    assert not any(bench.store.work.iterdir())


def test_a_job_deleted_while_it_runs_leaves_no_files(bench, dataset, monkeypatch):
    job, perform = bench.submit("pca", dataset=dataset), attempt.perform

    def delete_at_the_end(order, task):
        outcome = perform(order, task)
        bench.call("DELETE", f"/jobs/{job}")
        return outcome

    monkeypatch.setattr(attempt, "perform", delete_at_the_end)
    bench.attempt(job)
    assert not [name for name in bench.files() if job in name]


def test_a_full_disk_is_named_and_damages_nothing(bench, dataset, monkeypatch):
    job, before = bench.submit("pca", dataset=dataset), bench.files()

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "disk is full" in failing(bench, job)
        refusal = bench.http.post("/uploads", files={"files": ("a.npz", npz(ordering()))})
    assert (refusal.status_code, "disk is full" in refusal.text) == (507, True)
    assert bench.files() == sorted([*before, f"work/{job}"])
    with monkeypatch.context() as patch:
        patch.setattr(store, "RESERVE", float("inf"))
        assert bench.http.post(f"/jobs/{job}/retry").status_code == 507
    bench.call("POST", f"/jobs/{job}/retry")
    assert bench.wait(job)["maps"]


@pytest.mark.parametrize("where", ["cpu", "gpu", "bug"])
def test_a_failure_says_what_to_do(bench, dataset, monkeypatch, caplog, where):
    import torch

    error, advice = {
        "cpu": (MemoryError(), "ran out of memory"),
        "gpu": (torch.OutOfMemoryError("CUDA"), "ran out of memory"),
        "bug": (KeyError("private"), "log has the details"),
    }[where]

    def perform(order, task):
        task.progress(Update(0.1, "Working"))
        raise error

    monkeypatch.setattr(attempt, "perform", perform)
    job = bench.submit("pca", dataset=dataset)
    assert advice in failing(bench, job)
    assert f"job {job}" in caplog.text


def test_waiting_with_no_worker_is_said_and_the_queue_has_a_limit(tmp_path):
    bench = Bench(tmp_path, most_queued=3)
    dataset = bench.add(ordering())
    job = bench.call("POST", "/jobs", {"kind": "fit", "dataset": dataset, "inside": ORDERED})
    assert "phasescope worker --queue fit" in job["message"]
    assert bench.call("GET", "/health")["status"] == "degraded"
    assert bench.http.post(f"/datasets/{dataset}/runs", json={}).status_code == 429
    bench.call("POST", f"/jobs/{job['id']}/cancel")
    assert bench.http.post(f"/datasets/{dataset}/runs", json={}).is_success


def test_deletion_says_what_goes_and_frees_the_disk(bench, dataset):
    pca = bench.do("pca", dataset=dataset)
    bench.call("POST", f"/datasets/{dataset}/selections", {"name": "a", "inside": [0]})
    link, _ = bench.link(dataset, pca)
    bench.do("read", upload=bench.call("GET", f"/jobs/{dataset}")["order"]["upload"])
    files = list(bench.settings.home.glob("*/*/**/*.*"))
    kept = bench.add(ordering(20))
    assert bench.call("GET", f"/jobs/{dataset}/removal") == {
        "jobs": {"read": 1, "look": 1, "phases": 1, "pca": 1},
        "selections": 1,
        "shares": 1,
        "bytes": sum(path.stat().st_size for path in files),
    }
    bench.call("DELETE", f"/jobs/{dataset}")
    assert {job["dataset"] for job in bench.call("GET", "/jobs")} == {kept}
    assert [path.name for path in bench.store.results.iterdir()] == [kept]
    assert len(list(bench.store.uploads.iterdir())) == 1
    assert link.get("/me").status_code == 404


def test_old_drafts_and_uploads_are_swept_unless_a_job_needs_them(bench, dataset):
    stale, needed = (bench.upload(**{"a.npz": npz(ordering(20))}) for _ in "ab")
    draft, waiting = bench.do("read", upload=stale), bench.submit("read", upload=needed)
    with bench.store.session() as session:
        long_ago = now() - timedelta(2)
        session.execute(update(JobRow).filter_by(state="done").values(ended=long_ago))
    for folder in bench.store.uploads.iterdir():
        os.utime(folder, (0, 0))
    Janitor(bench.store, bench.broker).sweep()
    assert bench.files() == [f"results/{dataset}", f"uploads/{needed}"]
    assert bench.row(draft) is None
    assert bench.wait(waiting)

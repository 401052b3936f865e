"""The life of a job. Each step is one conditional UPDATE, so a job ends once, whatever dies."""

import logging
from typing import Any

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from phasescope_server import orders
from phasescope_server.briefs import DatasetBrief
from phasescope_server.declaration import QUEUES, OnDataset, OnRun
from phasescope_server.fields import LONGEST_NAME
from phasescope_server.schemas import Problem
from phasescope_server.storage.tables import ACTIVE, JobRow, WorkerRow, new_id, now

log = logging.getLogger(__name__)


def add(session: Session, order: orders.Order, author: str, **columns: Any) -> JobRow:
    job = columns.pop("id", None) or new_id()
    own = order.makes == "dataset"
    row = JobRow(
        id=job,
        kind=order.kind,
        queue=order.queue,
        dataset=order.dataset if isinstance(order, OnDataset) and not own else job,
        run=order.run if isinstance(order, OnRun) and not own else None,
        order=order.model_dump(mode="json"),
        name=order.name,
        author=author,
        **columns,
    )
    session.add(row)
    session.flush()
    return row


def _change(session: Session, *where: ColumnElement[bool], **values: Any) -> list[JobRow]:
    return list(session.scalars(update(JobRow).where(*where).values(values).returning(JobRow)))


def held_by(worker: str) -> ColumnElement[bool]:
    return (JobRow.state == "running") & (JobRow.worker == worker)


def _ending(state: str, error: Problem | None = None) -> dict[str, Any]:
    problem = error and error.model_dump(mode="json")
    return {"state": state, "error": problem, "ended": now(), "message": "", "seconds_left": None}


def claim(session: Session, job: str, worker: str) -> JobRow | None:
    """None if the job is not there for the taking. Safe to repeat after a lost connection."""
    free = (JobRow.state == "queued") | held_by(worker)
    values = {"state": "running", "worker": worker, "attempts": JobRow.attempts + 1, "message": ""}
    for row in _change(session, JobRow.id == job, free, **values):
        occupy(session, worker, job)
        session.refresh(row, ["order"])
        return row
    return None


def occupy(session: Session, worker: str, job: str | None) -> None:
    session.execute(update(WorkerRow).where(WorkerRow.id == worker).values(job=job))


def report(session: Session, job: str, worker: str, **values: Any) -> list[JobRow]:
    """Empty once the job is no longer this worker's."""
    return _change(session, JobRow.id == job, held_by(worker), **values)


def fail(session: Session, job: str, worker: str, error: Problem) -> None:
    report(session, job, worker, **_ending("failed", error))


def finish(session: Session, job: str, worker: str, columns: dict[str, Any]) -> list[JobRow]:
    """Record a result whose folder is in place. Returns the jobs that follow from it."""
    for row in report(session, job, worker, **_ending("done"), fraction=1.0, **columns):
        if row.kind == "look":
            _change(session, JobRow.id == row.dataset, thumbnail=row.thumbnail)
        if row.kind in orders.MAKE_DATASETS and not row.name:
            row.name = DatasetBrief(**row.summary).name.replace("\0", "")[:LONGEST_NAME]
        if row.draft and row.order.get("keep"):
            row.draft = False
        return _follow(session, row)
    return []


def confirm(session: Session, job: str) -> list[JobRow]:
    """Keep a draft data set. Returns the jobs that follow from it."""
    ready = JobRow.draft & (JobRow.state == "done")
    rows = _change(session, JobRow.id == job, ready, draft=False)
    return [follower for row in rows for follower in _follow(session, row)]


def _follow(session: Session, row: JobRow) -> list[JobRow]:
    made = orders.KINDS[row.kind].makes
    if made is None or row.draft:
        return []
    on: dict[str, str] = {"dataset": row.dataset, made: row.id}
    kinds = [kind for kind, order in orders.KINDS.items() if order.follows == made]
    return [add(session, orders.parse({"kind": kind, **on}), row.author) for kind in kinds]


def cancel(session: Session, job: str) -> list[JobRow]:
    return _change(session, JobRow.id == job, JobRow.state.in_(ACTIVE), **_ending("cancelled"))


def retry(session: Session, job: str) -> list[JobRow]:
    stopped = JobRow.state.in_(("failed", "cancelled"))
    fresh = {"attempts": 0, "fraction": 0.0, "error": None, "ended": None}
    return _change(session, JobRow.id == job, stopped, state="queued", **fresh)


def dismiss(session: Session, worker: str, most_attempts: int, death: str | None) -> None:
    """Forget a worker, and queue its job again. `death` is None if it was stopped on purpose."""
    session.execute(delete(WorkerRow).where(WorkerRow.id == worker))
    if death:
        reason = (
            f"Its worker died on each of {most_attempts} tries; the last time it {death}. "
            "The usual cause is too little memory: use a smaller batch or a larger machine."
        )
        spent = JobRow.attempts >= most_attempts
        ending = _ending("failed", Problem(detail=reason))
        for row in _change(session, held_by(worker), spent, **ending):
            log.error("job %s failed: %s", row.id, reason)
    attempts = JobRow.attempts - (0 if death else 1)
    waiting = {"state": "queued", "message": "Interrupted; it will resume.", "seconds_left": None}
    for row in _change(session, held_by(worker), attempts=attempts, **waiting):
        log.warning("job %s is queued again: its worker %s", row.id, death or "was stopped")


def staffed(session: Session) -> dict[str, int]:
    """The number of living workers of each queue."""
    queues = session.scalars(select(WorkerRow.queue)).all()
    return {queue: queues.count(queue) for queue in QUEUES}

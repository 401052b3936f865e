"""Drafts: the readings of an upload that nobody has kept yet. Each correction makes another."""

from sqlalchemy import select
from sqlalchemy.orm import Session, undefer

from phasescope_server.storage.tables import ACTIVE, JobRow


def readings(session: Session, drafts_only: bool = False) -> list[JobRow]:
    """The `read` jobs with their orders, the newest first."""
    rows = select(JobRow).where(JobRow.kind == "read").options(undefer(JobRow.order))
    if drafts_only:
        rows = rows.where(JobRow.draft)
    return list(session.scalars(rows.order_by(JobRow.created.desc())))


def of_upload(session: Session, upload: str) -> list[JobRow]:
    return [row for row in readings(session) if row.order["upload"] == upload]


def is_kept(row: JobRow) -> bool:
    """Whether a reading is a data set, or will be one as soon as it ends."""
    return not row.draft or (row.state in ACTIVE and row.order.get("keep", False))


def waiting(session: Session) -> list[JobRow]:
    """The latest draft of each upload from which no data set has come."""
    if not readings(session, drafts_only=True):
        return []
    rows = readings(session)
    settled = {row.order["upload"] for row in rows if not row.draft}
    latest: dict[str, JobRow] = {}
    for row in rows:
        latest.setdefault(row.order["upload"], row)
    return [row for upload, row in latest.items() if upload not in settled]

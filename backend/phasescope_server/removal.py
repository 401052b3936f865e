"""Deleting a job with all that depends on it. Data sets made from it stand on their own."""

import shutil
from collections import Counter
from pathlib import Path

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from phasescope_server import results
from phasescope_server.schemas import Removal
from phasescope_server.store import Store
from phasescope_server.tables import JobRow, SelectionRow, ShareRow


def _doomed(store: Store, session: Session, job: str) -> tuple[list[JobRow], list[str], list[Path]]:
    """Jobs, links and folders."""
    family = (JobRow.id == job) | (JobRow.dataset == job) | (JobRow.run == job)
    rows = list(session.scalars(select(JobRow).where(family)))
    # The files that a data set was read from go too, and so do the drafts that it was chosen from.
    uploads = [row.order["upload"] for row in rows if row.kind == "read" and not row.draft]
    drafts = session.scalars(select(JobRow).where(JobRow.draft)) if uploads else ()
    rows += [draft for draft in drafts if draft.order["upload"] in uploads]
    ids = {row.id for row in rows}
    links = select(ShareRow).where(ShareRow.dataset.in_({row.dataset for row in rows}))
    shares = [s.id for s in session.scalars(links) if ids & {s.dataset, *s.jobs}]
    folders = [parent / name for parent in (store.results, store.work) for name in ids]
    return rows, shares, folders + [store.uploads / upload for upload in uploads]


def preview(store: Store, job: str) -> Removal:
    with store.session() as session:
        rows, shares, folders = _doomed(store, session, job)
        selections = session.scalar(select(func.count()).where(SelectionRow.dataset == job))
    files = (p for f in folders if f.parent != store.work for p in f.rglob("*") if p.is_file())
    return Removal(
        jobs=Counter(row.kind for row in rows if row.id == job or not row.draft),
        selections=selections or 0,
        shares=len(shares),
        bytes=sum(path.stat().st_size for path in files),
    )


def remove(store: Store, job: str) -> None:
    with store.session() as session:
        rows, shares, folders = _doomed(store, session, job)
        session.execute(delete(ShareRow).where(ShareRow.id.in_(shares)))
        session.execute(delete(JobRow).where(JobRow.id.in_([row.id for row in rows])))
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    results.forget()

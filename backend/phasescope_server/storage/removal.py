"""Deleting a job with all that depends on it. Data sets made from it stand on their own."""

import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlalchemy import delete, func, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from phasescope_server.problems import disk_is_full
from phasescope_server.schemas import Removal
from phasescope_server.storage import drafts, results
from phasescope_server.storage.store import Store
from phasescope_server.storage.tables import JobRow, SelectionRow, ShareRow


def _doomed(store: Store, session: Session, job: str) -> tuple[list[JobRow], list[str], list[Path]]:
    """Jobs, links and folders."""
    family = (JobRow.id == job) | (JobRow.dataset == job) | (JobRow.run == job)
    rows = list(session.scalars(select(JobRow).where(family)))
    rows += _drafts_of(session, rows)
    # The files that a data set was read from go too, and so do files that were to be added to it.
    uploads = {
        row.order["upload"]
        for row in rows
        if row.kind == "read" and (not row.draft or row.id != job)
    }
    ids = {row.id for row in rows}
    links = select(ShareRow).where(ShareRow.dataset.in_({row.dataset for row in rows}))
    shares = [s.id for s in session.scalars(links) if ids & {s.dataset, *s.jobs}]
    folders = [parent / name for parent in (store.results, store.work) for name in ids]
    return rows, shares, folders + [store.uploads / upload for upload in uploads]


def _drafts_of(session: Session, rows: Sequence[JobRow]) -> list[JobRow]:
    """The drafts that hold these jobs' shots: other readings of their files, and additions."""
    ids = {row.id for row in rows}
    uploads = {row.order["upload"] for row in rows if row.kind == "read" and not row.draft}
    found = []
    # The oldest first, since a draft may extend another.
    for draft in reversed(drafts.readings(session, drafts_only=True)):
        related = draft.order["upload"] in uploads or draft.order["extends"] in ids
        if related and draft.id not in ids:
            found.append(draft)
            ids.add(draft.id)
    return found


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

    def delete_records() -> None:
        with store.session() as session:
            session.execute(delete(ShareRow).where(ShareRow.id.in_(shares)))
            session.execute(delete(JobRow).where(JobRow.id.in_([row.id for row in rows])))

    # Records go first, so that none names a missing folder, unless there is no room to say so.
    try:
        delete_records()
    except OperationalError as error:
        if store.has_room() and not disk_is_full(error):
            raise
        _delete_folders(folders)
        delete_records()
    else:
        _delete_folders(folders)


def _delete_folders(folders: Iterable[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    results.forget()

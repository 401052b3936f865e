"""What the visitor whom the gate let in may see and do. Every route goes through `Access`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from fastapi import Depends, HTTPException, Query, Request
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import undefer

from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.errors import PhasescopeError
from phasescope.vae.run import Run
from phasescope_server import jobs
from phasescope_server.broker import Broker
from phasescope_server.declaration import QUEUES
from phasescope_server.facts import FEWEST_SHOTS
from phasescope_server.orders import FOLLOW_RUNS, KINDS, MAKE_DATASETS, MAKE_FORMULAS
from phasescope_server.points import mask
from phasescope_server.problems import DISK_FULL, UPLOAD_GONE
from phasescope_server.schemas import Job, JobDetail, Share, Visitor
from phasescope_server.storage import results
from phasescope_server.storage.store import Store
from phasescope_server.storage.tables import JobRow

if TYPE_CHECKING:
    from phasescope.symbolic.formula import Formula

NO_WORKER = "No worker takes jobs of the {0} queue. Start one with `phasescope worker --queue {0}`."


@dataclass(frozen=True)
class Access:
    store: Store
    broker: Broker
    visitor: Visitor
    member: str | None

    @property
    def link(self) -> Share | None:
        return self.visitor.share

    @property
    def sees_shots(self) -> bool:
        return self.link is None or self.link.shots

    def require_shots(self) -> None:
        if not self.sees_shots:
            raise HTTPException(403, "This link comes without raw shots. Its owner can add them.")

    def _rows(self, *where: ColumnElement[bool]) -> Any:
        rows = select(JobRow).where(*where)
        if self.link is None:
            return rows
        listed = JobRow.id.in_([self.link.dataset, *self.link.jobs])
        # What follows a run that was still training could not be listed when the link was made.
        later = (
            JobRow.kind.in_(FOLLOW_RUNS)
            & JobRow.run.in_(self.link.jobs)
            & (JobRow.created > self.link.created)
        )
        return rows.where(listed | later)

    def job(self, job: str, kinds: Collection[str] = (), order: bool = False) -> JobRow:
        rows = self._rows(JobRow.id == job)
        with self.store.session() as session:
            row: JobRow | None = session.scalar(
                rows.options(undefer(JobRow.order)) if order else rows
            )
        if row is None or (kinds and row.kind not in kinds):
            raise HTTPException(404, f"There is no {_noun(kinds)} {job}. It may have been deleted.")
        return row

    def done(self, job: str, kinds: Collection[str] = ()) -> JobRow:
        row = self.job(job, kinds)
        if row.state != "done":
            raise HTTPException(409, f"The {_noun(kinds)} {job} has no result: it is {row.state}.")
        return row

    def folder(self, job: str) -> Path:
        return self.store.results / job

    def dataset(self, dataset: str) -> Dataset:
        return results.dataset(self.folder(self.done(dataset, MAKE_DATASETS).id))

    def formula(self, formula: str) -> "Formula":
        return results.open_formula(self.folder(self.done(formula, MAKE_FORMULAS).id))

    def run(self, run: str) -> Run:
        return results.run(self.folder(run), self.folder(self.done(run, ["train"]).dataset))

    def require_part(self, dataset: str, job: str, kind: str) -> None:
        if self.done(job, [kind]).dataset != dataset:
            raise PhasescopeError(f"{job} belongs to another data set.")

    def require_upload(self, upload: str) -> None:
        if not (self.store.uploads / upload).exists():
            raise HTTPException(404, UPLOAD_GONE)

    def listing(self, page: "Page", *where: ColumnElement[bool]) -> list[Job]:
        rows = self._rows(~JobRow.draft, *where).order_by(JobRow.created.desc())
        with self.store.session() as session:
            found = session.scalars(rows.limit(page.limit).offset(page.offset)).all()
        return [Job.model_validate(fields) for fields in self._shown(found)]

    def show(self, row: JobRow) -> Job:
        return Job.model_validate(self._shown([row])[0])

    def detail(self, job: str, kinds: Collection[str] = ()) -> JobDetail:
        row = self.job(job, kinds, order=True)
        private = self.link and row.kind in MAKE_DATASETS
        return JobDetail.model_validate(self._shown([row])[0] | ({"order": {}} if private else {}))

    def _shown(self, rows: Sequence[JobRow]) -> list[dict[str, Any]]:
        advice = {}
        if any(row.state == "queued" for row in rows):
            with self.store.session() as session:
                empty = [queue for queue, count in jobs.staffed(session).items() if not count]
            advice = {("queued", queue): {"message": NO_WORKER.format(queue)} for queue in empty}
        # A worker may have no room left even to record that it failed.
        if any(row.state == "running" for row in rows) and not self.store.has_room():
            advice |= {("running", queue): {"message": DISK_FULL} for queue in QUEUES}
        return [
            vars(row) | self._hidden(row) | advice.get((row.state, row.queue), {}) for row in rows
        ]

    def _hidden(self, row: JobRow) -> dict[str, Any]:
        """Blanks for the columns that this visitor may not see."""
        hidden: dict[str, Any] = {"notes": "", "author": ""} if self.link else {}
        if not self.sees_shots:
            hidden["thumbnail"] = None
            if KINDS[row.kind].discloses == "nothing":
                hidden |= {"summary": {}, "maps": []}
        return hidden

    def withheld(self, data: Dataset) -> Array:
        """(points,) where this visitor gets no average of the shots."""
        return (
            np.zeros(data.points, bool) if self.sees_shots else data.shots("train") < FEWEST_SHOTS
        )

    def averaged(self, data: Dataset, points: Sequence[int] | None) -> Array:
        """The points to average over.

        Withheld ones are left out of large regions too: two regions' difference would reveal them.
        """
        chosen = np.ones(data.points, bool) if points is None else mask(data, points)
        allowed = np.flatnonzero(chosen & ~self.withheld(data))
        if not len(allowed):
            raise HTTPException(
                403,
                f"With fewer than {FEWEST_SHOTS} shots at a point this would show raw shots, "
                "and this link comes without them.",
            )
        return allowed


def _noun(kinds: Collection[str]) -> str:
    return next((KINDS[kind].label.lower() for kind in kinds), "job")


async def _visiting(request: Request) -> Access:
    state = request.state
    return Access(request.app.state.store, request.app.state.broker, state.visitor, state.member)


Anyone = Annotated[Access, Depends(_visiting)]


async def _member(access: Anyone) -> Access:
    if access.link:
        raise HTTPException(403, "A shared link is read-only, and opens only its own result.")
    return access


Member = Annotated[Access, Depends(_member)]


async def _owner(access: Member) -> Access:
    if access.visitor.role != "owner":
        raise HTTPException(403, "Only the owner manages keys.")
    return access


Owner = Annotated[Access, Depends(_owner)]


@dataclass(frozen=True)
class Page:
    limit: int
    offset: int


async def _page(
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> Page:
    return Page(limit, offset)


Paged = Annotated[Page, Depends(_page)]

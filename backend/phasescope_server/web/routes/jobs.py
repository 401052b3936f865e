from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from sqlalchemy import update

from phasescope_server import jobs
from phasescope_server.fields import Id, Name
from phasescope_server.orders import MAKE_FORMULAS, Order
from phasescope_server.schemas import Job, JobDetail, Labels, Live, Map, Removal, Result, State
from phasescope_server.storage import diagrams, formula_names, removal, results
from phasescope_server.storage.store import to_json
from phasescope_server.storage.tables import JobRow
from phasescope_server.web import disclosure, intake
from phasescope_server.web.access import Anyone, Member, Paged

router = APIRouter(prefix="/jobs", tags=["jobs"])


@router.post("")
def submit(access: Member, order: Order) -> Job:
    return intake.submit(access, order)


@router.get("")
def list_jobs(
    access: Anyone,
    page: Paged,
    dataset: Id | None = None,
    run: Id | None = None,
    kind: Annotated[list[Name] | None, Query()] = None,
    state: Annotated[list[State] | None, Query()] = None,
) -> list[Job]:
    """The newest first. Drafts are left out."""
    columns = JobRow.dataset, JobRow.run, JobRow.kind, JobRow.state
    wanted = zip(columns, (dataset and [dataset], run and [run], kind, state), strict=True)
    return access.listing(page, *(column.in_(values) for column, values in wanted if values))


@router.get("/{id}")
def get_job(access: Anyone, id: Id) -> JobDetail:
    return access.detail(id)


@router.patch("/{id}")
def label(access: Member, id: Id, labels: Labels) -> Job:
    row = access.job(id)
    with access.store.session() as session:
        if labels.phases:
            folder = access.folder(access.done(id, ["phases"]).id)
            diagrams.rename(session, id, folder, labels.phases)
        if labels.name is not None and row.kind in MAKE_FORMULAS:
            formula_names.require_free(session, row, labels.name)
        if changes := labels.model_dump(include={"name", "notes"}, exclude_none=True):
            session.execute(update(JobRow).where(JobRow.id == id).values(changes))
    return access.show(access.job(id))


@router.post("/{id}/cancel")
def cancel(access: Member, id: Id) -> Job:
    """A job that has ended stays as it is."""
    with access.store.session() as session:
        jobs.cancel(session, id)
    return access.show(access.job(id))


@router.post("/{id}/retry")
def retry(access: Member, id: Id) -> Job:
    """Queue a failed or cancelled job again. A training resumes from its checkpoint."""
    with access.store.session() as session:
        intake.require_room(access, session)
        again = jobs.retry(session, id)
    row = access.job(id)
    if not again:
        raise HTTPException(409, f"This job is {row.state}, and cannot be retried.")
    access.broker.announce(row)
    return access.show(row)


@router.get("/{id}/removal")
def preview_removal(access: Member, id: Id) -> Removal:
    """What deleting this job would take with it."""
    return removal.preview(access.store, access.job(id).id)


@router.delete("/{id}", status_code=204)
def delete_job(access: Member, id: Id) -> None:
    removal.remove(access.store, access.job(id).id)


@router.get("/{id}/live", response_model=Live)
def live(access: Anyone, id: Id) -> Response | Live:
    """The loss and a provisional map, while a training runs."""
    with suppress(FileNotFoundError):
        text = (access.store.work / access.job(id).id / results.LIVE).read_bytes()
        return Response(text, media_type="application/json")
    return Live()


@router.get("/{id}/result")
def read_result(access: Anyone, id: Id) -> Result:
    return disclosure.result(access, access.done(id))


@router.get("/{id}/map", response_model=Map)
def get_map(access: Anyone, id: Id, key: Name) -> Response:
    layer = disclosure.layers(access, access.done(id)).get(key)
    if layer is None:
        raise HTTPException(404, f"This result has no map {key!r}.")
    return Response(to_json(layer), media_type="application/json")

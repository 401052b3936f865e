import shutil

from fastapi import APIRouter, HTTPException, Request

from phasescope_server.fields import Id
from phasescope_server.problems import UPLOAD_GONE
from phasescope_server.schemas import Job, Replacement, Upload
from phasescope_server.storage import drafts, removal
from phasescope_server.web import uploads
from phasescope_server.web.access import Member

router = APIRouter(tags=["uploads"])


@router.post("/uploads", openapi_extra=uploads.OPENAPI)
async def upload(access: Member, request: Request) -> Upload:
    """Keep files for a day, for `read` jobs: each makes a draft data set, with its own options."""
    return await uploads.receive(access.store, request)


@router.get("/uploads/{id}")
def get_upload(access: Member, id: Id) -> Upload:
    with access.store.session() as session:
        readings = drafts.of_upload(session, id)
    files = uploads.file_names(access.store, id)
    if not files and not readings:
        raise HTTPException(404, UPLOAD_GONE)
    return Upload(id=id, files=files, kept=[row.id for row in readings if drafts.is_kept(row)])


@router.post("/uploads/{id}/replace")
def replace_file(access: Member, id: Id, replacement: Replacement) -> Upload:
    """Exchange one file, so that the others need not be sent again."""
    uploads.replace_file(access.store, id, replacement.file, replacement.by)
    return get_upload(access, id)


@router.delete("/uploads/{id}", status_code=204)
def discard_upload(access: Member, id: Id) -> None:
    """Delete the files and their drafts. Data sets that were kept stay."""
    get_upload(access, id)
    shutil.rmtree(access.store.uploads / id, ignore_errors=True)
    with access.store.session() as session:
        readings = drafts.of_upload(session, id)
    for row in readings:
        if row.draft:
            removal.remove(access.store, row.id)


@router.get("/drafts")
def list_drafts(access: Member) -> list[Job]:
    """The latest draft of each upload from which no data set was kept, the newest first."""
    with access.store.session() as session:
        rows = drafts.waiting(session)
    return [access.show(row) for row in rows]

from pathlib import PurePosixPath

import numpy as np
from fastapi import APIRouter, HTTPException, Response, UploadFile
from sqlalchemy import delete, select

from phasescope.errors import PhasescopeError
from phasescope.readers.region import read_region, region_table
from phasescope_server.fields import Id
from phasescope_server.orders import MAKE_DATASETS
from phasescope_server.points import masks
from phasescope_server.schemas import Region, Selection
from phasescope_server.storage.tables import SelectionRow, ShareRow
from phasescope_server.web.access import Anyone, Member
from phasescope_server.web.routes import download

router = APIRouter(tags=["selections"])


@router.get("/datasets/{id}/selections")
def list_selections(access: Anyone, id: Id) -> list[Selection]:
    """A link has copies of its own, from when it was made."""
    access.done(id, MAKE_DATASETS)
    with access.store.session() as session:
        if access.link:
            copies = select(ShareRow.selections).where(ShareRow.id == access.link.id)
            return [Selection.model_validate(copy) for copy in session.scalar(copies) or ()]
        rows = select(SelectionRow).where(SelectionRow.dataset == id).order_by(SelectionRow.name)
        return [Selection.model_validate(r, from_attributes=True) for r in session.scalars(rows)]


@router.post("/datasets/{id}/selections")
def save_selection(access: Member, id: Id, region: Region) -> Selection:
    """Replaces a selection of the same name."""
    inside, outside = masks(access.dataset(id), region.inside, region.outside)
    if outside is not None and (inside & outside).any():
        raise PhasescopeError("A point cannot be both inside and outside.")
    with access.store.session() as session:
        same = select(SelectionRow).filter_by(dataset=id, name=region.name)
        row = session.scalar(same) or SelectionRow(dataset=id, name=region.name)
        row.inside, row.outside = region.inside, region.outside
        session.add(row)
    return Selection.model_validate(row, from_attributes=True)


@router.post("/datasets/{id}/selections/import")
def import_selection(access: Member, id: Id, files: UploadFile) -> Selection:
    """Save a region file as a selection, named for the file."""
    inside, outside = read_region(files.file.read(), access.dataset(id))
    region = Region(
        name=PurePosixPath(files.filename or "region").stem.replace("\0", "")[:200],
        inside=np.flatnonzero(inside).tolist(),
        outside=None if outside is None else np.flatnonzero(outside).tolist(),
    )
    return save_selection(access, id, region)


@router.get("/datasets/{id}/selections/{selection}/region.csv", response_class=Response)
def export_selection(access: Anyone, id: Id, selection: Id) -> Response:
    for found in list_selections(access, id):
        if found.id == selection:
            data = access.dataset(id)
            table = region_table(data, *masks(data, found.inside, found.outside))
            return download({"region.csv": table}, "region.csv", found.name)
    raise HTTPException(404, "There is no such selection.")


@router.delete("/selections/{id}", status_code=204)
def delete_selection(access: Member, id: Id) -> None:
    gone = delete(SelectionRow).where(SelectionRow.id == id).returning(SelectionRow.id)
    with access.store.session() as session:
        if not session.scalar(gone):
            raise HTTPException(404, "There is no such selection.")

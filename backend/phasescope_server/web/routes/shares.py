from datetime import timedelta

from fastapi import APIRouter, HTTPException
from sqlalchemy import delete, select

from phasescope.errors import PhasescopeError
from phasescope_server.fields import Id
from phasescope_server.schemas import NewShare, Share
from phasescope_server.storage.keys import OWNER
from phasescope_server.storage.tables import MemberRow, ShareRow, now
from phasescope_server.web.access import Member
from phasescope_server.web.gate import describe_share
from phasescope_server.web.routes.selections import list_selections

router = APIRouter(prefix="/shares", tags=["shares"])


@router.post("")
def share(access: Member, new: NewShare) -> Share:
    """Make a read-only link to some results of one data set."""
    saved = {selection.id: selection for selection in list_selections(access, new.dataset)}
    foreign = [job for job in new.jobs if access.job(job).dataset != new.dataset]
    if foreign := foreign + [name for name in new.selections if name not in saved]:
        raise PhasescopeError(f"{foreign[0]} does not belong to this data set.")
    row = ShareRow(
        **new.model_dump(exclude={"days", "selections"}),
        selections=[saved[name].model_dump() for name in new.selections],
        member=access.member,
        expires=now() + timedelta(new.days) if new.days else None,
    )
    with access.store.session() as session:
        session.add(row)
    return describe_share(row, access.visitor.base, access.visitor.name)


@router.get("")
def list_shares(access: Member, dataset: Id | None = None) -> list[Share]:
    """The links that still work, the newest first."""
    rows = select(ShareRow, MemberRow.name).outerjoin(MemberRow)
    rows = rows.where(ShareRow.expires.is_(None) | (ShareRow.expires > now()))
    rows = rows.where(ShareRow.dataset == dataset) if dataset else rows
    with access.store.session() as session:
        found = session.execute(rows.order_by(ShareRow.created.desc()))
        return [describe_share(row, access.visitor.base, maker or OWNER) for row, maker in found]


@router.delete("/{id}", status_code=204)
def revoke_share(access: Member, id: Id) -> None:
    with access.store.session() as session:
        if not session.scalar(delete(ShareRow).where(ShareRow.id == id).returning(ShareRow.id)):
            raise HTTPException(404, "There is no such link.")

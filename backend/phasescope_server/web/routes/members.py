from fastapi import APIRouter, HTTPException

from phasescope_server.fields import Id
from phasescope_server.schemas import Member, MemberKey, NewMember
from phasescope_server.storage import keys
from phasescope_server.web.access import Owner

router = APIRouter(prefix="/members", tags=["members"])


@router.get("")
def list_members(access: Owner) -> list[Member]:
    return keys.members(access.store)


@router.post("")
def add_member(access: Owner, member: NewMember) -> MemberKey:
    return keys.add_member(access.store, member.name)


@router.delete("/{id}", status_code=204)
def revoke_member(access: Owner, id: Id) -> None:
    """The links that the member made end too."""
    if not keys.revoke(access.store, id):
        raise HTTPException(404, "There is no such member.")

"""The owner's key and the members'. Members' keys are stored only as hashes."""

import hashlib
import secrets

from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError

from phasescope.errors import PhasescopeError
from phasescope_server.schemas import Member, MemberKey
from phasescope_server.settings import Settings
from phasescope_server.storage.store import Store
from phasescope_server.storage.tables import MemberRow

OWNER = "owner"
"""The name under which the owner's jobs and links are listed."""
OWNER_FILE = "owner.key"


def digest(key: str) -> str:
    """Keys are random and long, so a fast hash is enough."""
    return hashlib.sha256(key.encode()).hexdigest()


def owner_key(settings: Settings) -> str:
    """From the settings, or else made once and kept in the home folder."""
    if settings.key:
        return settings.key.get_secret_value()
    path = settings.home / OWNER_FILE
    path.touch(0o600)
    if not path.read_text().strip():
        path.write_text(secrets.token_hex(24))
    return path.read_text().strip()


def members(store: Store) -> list[Member]:
    with store.session() as session:
        rows = session.scalars(select(MemberRow).order_by(MemberRow.name))
        return [Member.model_validate(row, from_attributes=True) for row in rows]


def add_member(store: Store, name: str) -> MemberKey:
    name, key = name.strip(), secrets.token_hex(24)
    if not name:
        raise PhasescopeError("Give the member a name.")
    if name.casefold() == OWNER:
        raise PhasescopeError(f"A member cannot be called {name}: their work would pass for yours.")
    row = MemberRow(name=name, digest=digest(key))
    try:
        with store.session() as session:
            session.add(row)
    except IntegrityError:
        raise PhasescopeError(f"{name!r} has a key already. Revoke it to make a new one.") from None
    return MemberKey(id=row.id, name=name, created=row.created, key=key)


def revoke(store: Store, member: str) -> bool:
    """End a member's key, and the links made with it. `member` is an id or a name."""
    named = (MemberRow.id == member) | (MemberRow.name == member)
    with store.session() as session:
        return bool(session.scalars(delete(MemberRow).where(named).returning(MemberRow.id)).all())

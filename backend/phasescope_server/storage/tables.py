"""The database's tables. A change here needs a script in `migrations/versions`."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Any

from sqlalchemy import JSON, DateTime, Dialect, ForeignKey, Index, TypeDecorator, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, registry

ACTIVE = ("queued", "running")


def new_id() -> str:
    return secrets.token_hex(8)


def now() -> datetime:
    return datetime.now(UTC)


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite keeps no zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def _goes_with(column: str) -> Any:
    return mapped_column(ForeignKey(column, ondelete="CASCADE"), index=True)


Key = Annotated[str, mapped_column(primary_key=True, default=new_id)]
Created = Annotated[datetime, mapped_column(default=now)]
Words = Annotated[str, mapped_column(default="")]
Document = Annotated[Any, mapped_column(JSON, nullable=True)]


class Table(DeclarativeBase):
    registry = registry(type_annotation_map={datetime: Moment})


class JobRow(Table):
    """The truth about a job. The broker's message only tells a worker to look here."""

    __tablename__ = "jobs"
    __table_args__ = (
        Index("ix_jobs_kind", "kind", "created"),
        Index("ix_jobs_state", "state", "created"),
        Index("ix_jobs_dataset", "dataset", "created"),
    )

    id: Mapped[Key]
    kind: Mapped[str]
    queue: Mapped[str]
    dataset: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    run: Mapped[str | None] = _goes_with("jobs.id")
    order: Mapped[Any] = mapped_column(JSON, deferred=True)
    name: Mapped[Words]
    notes: Mapped[Words]
    author: Mapped[Words]
    draft: Mapped[bool] = mapped_column(default=False, index=True)
    state: Mapped[str] = mapped_column(default="queued")
    worker: Mapped[str | None]
    attempts: Mapped[int] = mapped_column(default=0)
    fraction: Mapped[float] = mapped_column(default=0.0)
    message: Mapped[Words]
    seconds_left: Mapped[float | None]
    error: Mapped[Document]
    created: Mapped[Created] = mapped_column(index=True)
    ended: Mapped[datetime | None]
    summary: Mapped[Any] = mapped_column(JSON, default=dict)
    maps: Mapped[Any] = mapped_column(JSON, default=list)
    thumbnail: Mapped[Document]


class WorkerRow(Table):
    """One process that takes jobs. It counts as alive for as long as `beats` keeps growing."""

    __tablename__ = "workers"

    id: Mapped[Key]
    queue: Mapped[str]
    beats: Mapped[int] = mapped_column(default=0)
    job: Mapped[str | None]


class MemberRow(Table):
    __tablename__ = "members"

    id: Mapped[Key]
    name: Mapped[str] = mapped_column(unique=True)
    digest: Mapped[str] = mapped_column(unique=True)
    created: Mapped[Created]


class SelectionRow(Table):
    __tablename__ = "selections"
    __table_args__ = (UniqueConstraint("dataset", "name"),)

    id: Mapped[Key]
    dataset: Mapped[str] = _goes_with("jobs.id")
    name: Mapped[str]
    inside: Mapped[Any] = mapped_column(JSON)
    outside: Mapped[Document]


class ShareRow(Table):
    __tablename__ = "shares"

    id: Mapped[Key]
    token: Mapped[str] = mapped_column(unique=True, default=lambda: secrets.token_urlsafe(24))
    dataset: Mapped[str] = _goes_with("jobs.id")
    member: Mapped[str | None] = _goes_with("members.id")
    """Who made it, if not the owner. Otherwise a link would outlive a revoked key."""
    jobs: Mapped[Any] = mapped_column(JSON)
    selections: Mapped[Any] = mapped_column(JSON, deferred=True)
    name: Mapped[str]
    view: Mapped[str]
    shots: Mapped[bool]
    created: Mapped[Created]
    expires: Mapped[datetime | None]

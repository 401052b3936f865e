"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def _required(kind: Any, *names: str, **options: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False, **options) for name in names]


def _goes_with(name: str, table: str, **options: Any) -> sa.Column[str]:
    return sa.Column(name, sa.String, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def _table(name: str, *parts: sa.schema.SchemaItem) -> None:
    op.create_table(name, sa.Column("id", sa.String, primary_key=True), *parts)


def upgrade() -> None:
    _table(
        "jobs",
        _goes_with("dataset", "jobs", nullable=False),
        _goes_with("run", "jobs", index=True),
        *_required(sa.String, "kind", "queue", "name", "notes", "author", "state", "message"),
        *_required(sa.JSON, "order", "summary", "maps"),
        *_required(sa.Boolean, "draft", index=True),
        *_required(sa.Integer, "attempts"),
        *_required(sa.Double, "fraction"),
        *_required(sa.DateTime, "created", index=True),
        sa.Column("worker", sa.String),
        sa.Column("seconds_left", sa.Double),
        sa.Column("error", sa.JSON),
        sa.Column("ended", sa.DateTime),
        sa.Column("thumbnail", sa.JSON),
    )
    for column in ("kind", "state", "dataset"):
        op.create_index(f"ix_jobs_{column}", "jobs", [column, "created"])
    _table(
        "workers",
        *_required(sa.String, "queue"),
        *_required(sa.Integer, "beats"),
        sa.Column("job", sa.String),
    )
    _table(
        "members",
        *_required(sa.String, "name", "digest", unique=True),
        *_required(sa.DateTime, "created"),
    )
    _table(
        "selections",
        _goes_with("dataset", "jobs", nullable=False, index=True),
        *_required(sa.String, "name"),
        *_required(sa.JSON, "inside"),
        sa.Column("outside", sa.JSON),
        sa.UniqueConstraint("dataset", "name"),
    )
    _table(
        "shares",
        _goes_with("dataset", "jobs", nullable=False, index=True),
        _goes_with("member", "members", index=True),
        *_required(sa.String, "token", unique=True),
        *_required(sa.String, "name", "view"),
        *_required(sa.JSON, "jobs", "selections"),
        *_required(sa.Boolean, "shots"),
        *_required(sa.DateTime, "created"),
        sa.Column("expires", sa.DateTime),
    )

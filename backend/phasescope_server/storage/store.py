"""The database and the home folder.

records.db, queue.db    the embedded database and broker
owner.key               unless PHASESCOPE_KEY is set
results/ID/             what a finished job made; whole, and never changed
uploads/ID/             files that wait to be read
work/ID/                a job's checkpoint and live results
"""

import shutil
import sqlite3
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import Engine, create_engine, event, make_url
from sqlalchemy.orm import Session, sessionmaker

from phasescope.errors import PhasescopeError
from phasescope_server.settings import Settings

RESERVE = 16 * 2**20
"""Bytes of disk below which no work is taken: cancelling and deleting need some too."""
SQLITE_WAIT = 30
"""Seconds that a writer waits for another."""


def to_json(value: Any) -> bytes:
    """NumPy values become plain ones, and NaN becomes null."""
    return orjson.dumps(value, default=lambda v: v.tolist(), option=orjson.OPT_NON_STR_KEYS)


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.results = settings.home / "results"
        self.uploads = settings.home / "uploads"
        self.work = settings.home / "work"
        self.engine = _connect(settings.database_url)
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)

    def session(self) -> AbstractContextManager[Session]:
        """One transaction."""
        return self._sessions.begin()

    def has_room(self, size: int = 0) -> bool:
        """Whether this many bytes fit on the disk beside the reserve."""
        return shutil.disk_usage(self.results).free >= size + RESERVE

    def existing(self) -> "Store":
        """For those who join a deployment. A home folder of their own would strand their work."""
        if not self.results.is_dir():
            raise PhasescopeError(
                f"{self.settings.home} is no server's home folder. Start `phasescope serve` first, "
                "and give --home or PHASESCOPE_HOME the folder that it uses."
            )
        return self

    def prepare(self) -> "Store":
        """Make the folders, and bring the schema up to date."""
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        self.settings.home.mkdir(0o700, parents=True, exist_ok=True)
        for folder in (self.results, self.uploads, self.work):
            folder.mkdir(exist_ok=True)
        config = Config()
        scripts = Path(__file__).with_name("migrations")
        config.set_main_option("script_location", str(scripts).replace("%", "%%"))
        with self.engine.begin() as connection:
            # One process migrates at a time, and all of it or nothing.
            embedded = connection.dialect.name == "sqlite"
            lock = "BEGIN IMMEDIATE" if embedded else "SELECT pg_advisory_xact_lock(1)"
            connection.exec_driver_sql(lock)
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise PhasescopeError(
                    "The database was written by a newer Phasescope. Upgrade to open it."
                ) from error
        return self


def _connect(url: str) -> Engine:
    embedded = make_url(url).get_backend_name() == "sqlite"
    # Every step of a job is an UPDATE … RETURNING.
    if embedded and sqlite3.sqlite_version_info < (3, 35):
        raise PhasescopeError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and 3.35 or later is needed. "
            "Use a newer Python, or PostgreSQL and Redis."
        )
    engine = create_engine(
        url,
        connect_args={"timeout": SQLITE_WAIT} if embedded else {"connect_timeout": 5},
        pool_pre_ping=not embedded,
        json_serializer=lambda value: to_json(value).decode(),
        json_deserializer=orjson.loads,
        hide_parameters=True,
    )
    if embedded:
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON"
        event.listen(engine, "connect", lambda connection, _: connection.executescript(pragmas))
    return engine

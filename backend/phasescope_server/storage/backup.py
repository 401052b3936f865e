"""A backup is itself a home folder with an SQLite database, whatever database it came from."""

import shutil
import tempfile
from pathlib import Path

from sqlalchemy import Connection, insert, select

from phasescope.errors import PhasescopeError
from phasescope.folders import whole_folder
from phasescope_server.settings import Settings
from phasescope_server.storage.keys import OWNER_FILE
from phasescope_server.storage.store import Store
from phasescope_server.storage.tables import JobRow, MemberRow, SelectionRow, ShareRow, Table

_TABLES = [
    Table.metadata.tables[t.__tablename__] for t in (JobRow, MemberRow, SelectionRow, ShareRow)
]


def back_up(settings: Settings, folder: Path) -> int:
    """Safe while the server runs. Returns the number of jobs."""
    source = Store(settings).existing()
    if folder.exists():
        raise PhasescopeError(f"{folder} exists. Name a new folder.")
    with whole_folder(folder) as scratch:
        count = _copy(source, settings.home, _embedded(scratch))
    folder.chmod(0o700)
    return count


def restore(folder: Path, settings: Settings) -> int:
    """Into a deployment that holds nothing yet. Returns the number of jobs."""
    if not (folder / "records.db").exists():
        raise PhasescopeError(f"{folder} is no backup: it has no records.db.")
    target = Store(settings).prepare()
    with target.engine.connect() as connection:
        if any(connection.execute(select(table.c.id).limit(1)).first() for table in _TABLES):
            raise PhasescopeError("This deployment holds records already. Restore into a new one.")
    # An older backup is migrated in a copy, and stays as it was.
    with tempfile.TemporaryDirectory() as scratch:
        for file in folder.glob("records.db*"):
            shutil.copyfile(file, Path(scratch, file.name))
        return _copy(_embedded(Path(scratch)), folder, target)


def _embedded(home: Path) -> Store:
    return Store(Settings(home=home, database=None)).prepare()


def _copy(source: Store, files: Path, target: Store) -> int:
    """Files go first, so that no row ever names a missing folder."""
    with source.engine.connect() as reader:
        _freeze(reader)
        rows = [reader.execute(select(table)).mappings().all() for table in _TABLES]
    wanted = {f"results/{job['id']}" for job in rows[0] if job["state"] == "done"}
    waiting = (job["order"].get("upload") for job in rows[0] if job["ended"] is None)
    for name in wanted | {f"uploads/{upload}" for upload in waiting if upload}:
        if not (files / name).exists():
            raise PhasescopeError(f"{files / name} is missing. If it was just deleted, try again.")
        shutil.copytree(files / name, target.settings.home / name, dirs_exist_ok=True)
    if (files / OWNER_FILE).exists():
        key = shutil.copyfile(files / OWNER_FILE, target.settings.home / OWNER_FILE)
        key.chmod(0o600)
    # Data sets, then runs, then what names a run.
    rows[0] = sorted(rows[0], key=lambda job: (job["run"] is not None, job["id"] != job["dataset"]))
    with target.engine.begin() as writer:
        for table, found in zip(_TABLES, rows, strict=True):
            if found:
                writer.execute(insert(table), [dict(row) for row in found])
    for store in (source, target):
        store.engine.dispose()
    return len(rows[0])


def _freeze(connection: Connection) -> None:
    """Read all tables as they were at one moment."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN")
    else:
        connection.execution_options(isolation_level="REPEATABLE READ")

"""On a full disk nothing new is taken, and deleting still makes room."""

import errno
import io
import os
import shutil
import sqlite3
import tempfile
import zipfile

import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from phasescope_server.storage import store
from phasescope_server.web import uploads
from tests.shot_files import shots_text

NO_SPACE = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_deleting_works_when_the_database_has_no_room_for_it(bench, dataset):
    @event.listens_for(bench.store.engine, "before_cursor_execute")
    def full_until_files_go(connection, cursor, statement, *_):
        if statement.startswith("DELETE") and (bench.store.results / dataset).exists():
            cause = sqlite3.OperationalError("database or disk is full")
            raise OperationalError(statement, None, cause)

    bench.call("DELETE", f"/jobs/{dataset}")
    assert bench.call("GET", "/jobs") == bench.files() == []


def test_an_upload_that_cannot_fit_is_refused_at_once(bench, monkeypatch):
    monkeypatch.setattr(store, "RESERVE", shutil.disk_usage(bench.store.uploads).total)
    assert bench.http.post("/uploads", files={"files": ("a.txt", b"0 1")}).status_code == 507
    assert bench.files() == []


def test_a_refused_upload_leaves_no_file_open(bench, monkeypatch):
    opened = []

    class Filling(io.FileIO):
        def write(self, _):
            opened.append(self)
            raise NO_SPACE

    monkeypatch.setattr(uploads, "_create", lambda target, name: Filling(target, "x"))
    assert bench.http.post("/uploads", files={"files": ("a.txt", b"0 1")}).status_code == 507
    assert [file.closed for file in opened] == [True]
    assert bench.files() == []


@pytest.mark.parametrize(
    ("module", "step", "error"),
    [
        (shutil, "copyfileobj", NO_SPACE),
        (tempfile, "TemporaryDirectory", FileNotFoundError("No usable temporary directory found")),
    ],
)
def test_a_zip_that_cannot_be_unpacked_is_not_blamed(bench, monkeypatch, module, step, error):
    def fail(*_, **__):
        raise error

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", shots_text(0))
    job = bench.submit("read", upload=bench.upload(**{"all.zip": packed.getvalue()}))
    monkeypatch.setattr(module, step, fail)
    bench.attempt(job)
    assert "disk is full" in bench.row(job).error["detail"]

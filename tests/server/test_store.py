"""Stored data: migrations, the kept home folder, and backups."""

import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from phasescope.errors import PhasescopeError
from phasescope_server.orders import KINDS
from phasescope_server.settings import Settings
from phasescope_server.storage.backup import back_up, restore
from phasescope_server.storage.store import Store
from phasescope_server.storage.tables import Table
from tests.server.bench import ORDERED, Bench, npz, ordering
from tests.server.keep_home import answers

HOMES = sorted(Path(__file__).with_name("homes").glob("*.zip"))


def test_the_migrations_make_the_schema_that_the_code_uses(bench):
    with bench.store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Table.metadata) == []


def test_a_newer_database_is_refused(bench):
    with sqlite3.connect(bench.settings.home / "records.db") as connection:
        connection.execute("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(PhasescopeError, match="newer Phasescope"):
        Store(bench.settings).prepare()


def test_an_old_sqlite_is_refused(bench, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(PhasescopeError, match=r"3\.35 or later"):
        Store(bench.settings)


@pytest.mark.parametrize("name", ["100%25", "a b#c@d"])
def test_a_home_folder_may_have_any_name(tmp_path, name):
    bench = Bench(tmp_path / name)
    assert bench.add(ordering(20))
    assert bench.call("GET", "/health")["broker"]
    assert {path.name for path in tmp_path.glob("*/*.db")} == {"records.db", "queue.db"}
    assert [path.name for path in tmp_path.iterdir()] == [name]


def holds(found, kept):
    """Whether all that was kept is still there. Later releases may add fields."""
    if isinstance(kept, dict):
        return all(holds(found[name], value) for name, value in kept.items())
    if isinstance(kept, list):
        return len(found) == len(kept) and all(map(holds, found, kept))
    return found == (pytest.approx(kept, rel=1e-5) if isinstance(kept, float) else kept)


@pytest.mark.parametrize("archive", HOMES, ids=lambda path: path.stem)
def test_a_home_folder_of_an_earlier_release_opens(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    kept = json.loads((tmp_path / "kept.json").read_text())
    bench, ids = Bench(tmp_path), kept["ids"]
    for path, answer in kept["answers"].items():
        assert holds(bench.call("GET", path), answer), path
    assert bench.client("/api", kept["member"]).get("/jobs").is_success
    assert bench.client(kept["link"]).get(f"/api/jobs/{ids['formula']}/map?key=f").is_success
    for job in bench.call("GET", "/jobs"):
        result = bench.call("GET", f"/jobs/{job['id']}/result")
        KINDS[job["kind"]].facts.model_validate(result["facts"])
    # Each stored object is still of use.
    on = {"dataset": ids["dataset"]}
    assert bench.do("sample", **on, run=ids["run"], shots=3)
    assert bench.do("ungauge", **on, gauge=ids["gauge"])
    applied = bench.call(
        "GET", f"/jobs/{bench.do('apply', **on, formula=ids['formula'])}/map?key=f"
    )
    # A fresh map uses every shot, and the stored one only those that were not held out.
    stored = kept["answers"][f"/jobs/{ids['formula']}/map?key=f"]
    assert applied["values"] == pytest.approx(stored["values"], abs=2 * max(stored["errors"]))
    assert bench.do("phases", **on)
    assert "Phase 1: " in bench.http.get(f"/runs/{ids['run']}/report.html").text


def test_a_backup_restores_results_links_and_waiting_jobs(bench, dataset, tmp_path):
    formula = bench.do("fit", dataset=dataset, inside=ORDERED)
    _, share = bench.link(dataset, formula)
    waiting = bench.submit("read", upload=bench.upload(**{"a.npz": npz(ordering(20))}))
    assert back_up(bench.settings, tmp_path / "backup") == 5
    before = answers(bench)
    shutil.rmtree(bench.settings.home)

    settings = Settings(home=tmp_path / "new", database=None)
    restore(tmp_path / "backup", settings)
    restored = Bench(settings.home)
    assert answers(restored) == before
    assert restored.client(share["path"]).get(f"/api/jobs/{formula}/map?key=f").is_success
    assert restored.wait(waiting)["summary"]["shots"] == 160
    with pytest.raises(PhasescopeError, match="holds records already"):
        restore(tmp_path / "backup", settings)
    with pytest.raises(PhasescopeError, match="exists"):
        back_up(settings, tmp_path / "backup")

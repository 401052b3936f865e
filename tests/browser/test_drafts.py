"""What happens between a drop and a kept data set, and adding files to one."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.audit import DESKTOPS, PHONE
from tests.live import until
from tests.shot_files import series, shots_text, written

pytestmark = pytest.mark.slow

DROP = "Drop your snapshots"
KEEP = "Keep this data set"


def drop(screen, *paths):
    """As from a file manager: the browser itself makes the entries of files and folders."""
    box = screen.page.locator(".drop").bounding_box()
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    devtools = screen.context.new_cdp_session(screen.page)
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": box["x"] + 50, "y": box["y"] + 20, "data": data}
        devtools.send("Input.dispatchDragEvent", event)


def pairing(screen):
    return [row.split("\t") for row in screen.page.locator(".pairing tbody tr").all_inner_texts()]


def named(server, name):
    return [data for data in server.api.call("GET", "/datasets") if data["name"] == name]


def test_a_dropped_folder_shows_which_file_became_which_theta(owner, audit, tmp_path):
    files = {f"night/h={h}/shots.txt": shots_text(seed) for seed, h in enumerate((0.5, -1, 10))}
    written(tmp_path, files)
    (tmp_path / "empty").mkdir()
    screen = owner()
    drop(screen, tmp_path / "empty")
    screen.sees("This folder holds no files.")
    screen.press("Dismiss")
    screen.upload("Choose a folder", tmp_path / "empty")
    screen.sees("holds no files.")
    drop(screen, tmp_path / "night")
    screen.sees("Is this your data?")
    assert pairing(screen) == [[f"h={h}/shots.txt", f"h = {h}", "40"] for h in (-1, 0.5, 10)]
    audit(screen, "review", [*DESKTOPS, PHONE])


def test_a_draft_is_listed_until_it_is_kept_or_discarded(server, owner, audit, tmp_path):
    screen = owner()
    for name in ("wanted", "unwanted"):
        written(tmp_path, series(0, 1, folder=f"{name}/"))
        screen.upload("Choose a folder", tmp_path / name)
        screen.sees("Is this your data?")
        screen.press("Phasescope")
    audit(screen, "drafts", [*DESKTOPS, PHONE])
    screen.press("Discard", ".draft:has-text('unwanted')")
    expect(screen.page.locator("main")).not_to_contain_text("unwanted")
    screen.press("wanted")
    screen.type("Units", "MHz")
    screen.press(KEEP)
    screen.sees("delta (MHz)", ".canvas")
    screen.page.go_back()
    screen.sees("These files are kept already")
    screen.press("Phasescope")
    expect(screen.page.locator(".draft", has_text="wanted")).to_have_count(0)
    assert len(named(server, "wanted")) == 1


def test_keep_holds_however_long_the_reading_waits(server, owner, tmp_path):
    written(tmp_path, series(0, 1, folder="patient/"))
    screen = owner()
    screen.upload("Choose a folder", tmp_path / "patient")
    screen.sees("Is this your data?")
    long = {"kind": "simulate", "system": "rydberg", "settings": {"sweeps": 10_000}}
    workers = server.api.call("GET", "/health")["workers"]["data"]
    blocking = [server.api.call("POST", "/jobs", long)["id"] for _ in range(workers)]
    screen.type("Units", "MHz")
    screen.page.get_by_role("button", name=KEEP).click()
    expect(screen.page.locator("main")).to_contain_text("Reading your files")
    for job in blocking:
        server.api.call("DELETE", f"/jobs/{job}")
    screen.sees("delta (MHz)", ".canvas")
    assert len(named(server, "patient")) == 1


def test_a_correction_that_fails_says_why_and_loses_nothing(owner, audit, tmp_path):
    files = {f"two/a={a}_b={b}.txt": shots_text([a, b]) for a in (1, 2) for b in (3, 4)}
    written(tmp_path, files)
    screen = owner()
    screen.upload("Choose a folder", tmp_path / "two")
    screen.sees("Is this your data?")
    screen.type("Name", "Two knobs")
    screen.unfold()
    screen.type("Holdout", "half")
    screen.press(KEEP)
    screen.sees("Holdout must be a number.")
    screen.type("Holdout", "")
    screen.type("θ values", "x=1,2,3")
    screen.press(KEEP)
    screen.sees("for 3 values of θ")
    screen.type("θ values", "")
    screen.type("Units", "MHz")
    screen.press(KEEP)
    screen.sees("One question")
    audit(screen, "units")
    screen.choose("Units", "MHz,MHz")
    screen.press("Read again")
    screen.press(KEEP)
    screen.sees("Two knobs", ".header h1")
    screen.sees("b (MHz)", ".canvas")


def test_bad_files_are_left_out_or_replaced_one_by_one(owner, audit, tmp_path):
    bad = {
        "sweep/delta_2.txt": shots_text(2) + b"1 0 x 1 0 1\n",
        "sweep/delta_3.txt": b"1 0\n" * 40,
    }
    written(tmp_path, series(-1, 0, 1) | bad)
    screen = owner()
    screen.upload("Choose a folder", tmp_path / "sweep")
    screen.sees("delta_2.txt", ".problem")
    audit(screen, "bad-file", [*DESKTOPS, PHONE])
    screen.upload("Replace it…", *written(tmp_path, series(0, folder="again/")))
    screen.sees("delta_0.txt is another file of this upload")
    screen.upload("Replace it…", *written(tmp_path, series(2, folder="again/")))
    screen.sees("delta_3.txt", ".problem")
    expect(screen.page.locator(".problem")).not_to_contain_text(re.compile("--|`"))
    screen.press("Leave it out")
    screen.sees("delta_3.txt: You left it out.")
    assert [row[1] for row in pairing(screen)] == [f"delta = {d}" for d in (-1, 0, 1, 2)]


def test_files_are_added_to_a_data_set(server, owner, audit, tmp_path):
    first = server.api.add(*written(tmp_path, series(-1, 0, 1)))
    server.api.call("PATCH", f"/jobs/{first}", {"name": "Monday", "notes": "cold atoms"})
    screen = owner(data=first, tab="data")
    screen.upload("Add files", *written(tmp_path, {"wrong.npz": b"PK\x03\x04 cut short"}))
    screen.sees("You are adding files to Monday")
    audit(screen, "adding-refused")
    screen.upload("Choose other files", *written(tmp_path, series(-1, 0, 1, 2)))
    screen.sees("These files add 40 shots and 1 point. Their other 120 are in the data set")
    screen.sees("You are adding files to Monday")
    audit(screen, "adding")
    screen.type("Name", "Monday and Tuesday")
    screen.press(KEEP)
    screen.sees("Monday and Tuesday", ".header h1")
    screen.press("Data", ".tabs")
    screen.sees("cold atoms", ".details")

    screen.upload("Add files", *written(tmp_path, series(2.5)))
    screen.sees("delta = -1 to 2.5 (5 values)")
    abandoned = screen.field("data")
    (both,) = until(lambda: named(server, "Monday and Tuesday"))
    assert both["summary"]["shots"] == 160
    server.api.call("DELETE", f"/jobs/{both['id']}")
    screen.press(KEEP)
    screen.sees(f"There is no job {abandoned}")

"""Runs, jobs, names and members."""

from io import BytesIO

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.audit import DESKTOPS, PHONE

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)> **$x$**"


@pytest.fixture
def small(server):
    return server.api.do("simulate", system="j1j2", settings={"grid": "6x6", "shots": 200})


def test_a_training_shows_its_map_and_is_cancelled_and_retried(owner, small, audit):
    screen = owner(data=small)
    screen.press("Settings…")
    screen.unfold()
    audit(screen, "settings")
    screen.type("Steps", 10**8)
    screen.press("Start training")
    screen.press("Train anyway")
    screen.sees("z1, in training", ".canvas")
    screen.sees("Training loss", ".details")
    audit(screen, "training")
    screen.press("Cancel")
    screen.sees("Run 1 was cancelled")
    screen.press("Jobs")
    screen.press("Retry")
    screen.sees("left", "tbody tr:has-text('Run 1'):has(progress)")
    audit(screen, "jobs")
    screen.press("Cancel", "tbody tr:has-text('Run 1'):has(progress)")
    screen.sees("Run 1 was cancelled")


def test_long_names_leave_the_buttons_on_a_phones_screen(server, owner, small, audit):
    name = "a_long_name_" * 16
    server.api.call("PATCH", f"/jobs/{small}", {"name": name})
    server.api.call("POST", "/shares", {"dataset": small, "name": name})
    order = {"kind": "train", "dataset": small, "name": name, "settings": {"steps": 10**8}}
    server.api.call("POST", "/jobs", order)
    for page, button in (("jobs", "Cancel"), ("links", "Revoke")):
        screen = owner(page=page)
        audit(screen, page, [*DESKTOPS, PHONE])
        expect(screen.page.get_by_role("button", name=button).first).to_be_in_viewport(ratio=1)


def test_two_runs_show_only_the_settings_that_differ(server, owner, small, audit):
    runs = [
        server.api.do("train", dataset=small, settings={"seed": seed, "steps": 150})
        for seed in (1, 2)
    ]
    screen = owner(data=small, run=runs[0], tab="model")
    screen.press("Compare", ".details")
    screen.sees("Regimes, right")
    expect(screen.page.locator("tbody").first).to_have_text("seed12")
    audit(screen, "compare")

    screen = owner(data=small, run=runs[0])
    screen.press("Retrain on other seeds")
    screen.sees("other seeds.", ".details")
    screen.sees("Boundary persistence", ".canvas")
    suggested = pd.read_csv(BytesIO(screen.download("Suggested points (CSV)")))
    assert suggested["J2"].between(0, 1.5).all()
    assert len(suggested)


def test_names_stay_text_and_deleting_frees_the_disk(server, owner, small, audit):
    server.api.do("train", dataset=small, settings={"steps": 50})
    screen = owner(data=small, tab="data")
    screen.press("Rename…")
    screen.type("Name", MARKUP)
    screen.type("Notes", f"{MARKUP} noted")
    screen.press("Save")
    screen.sees(MARKUP, ".header h1")
    screen.press("Phasescope")
    screen.sees(f"{MARKUP} noted", ".dataset")
    screen.sees("active latents", ".dataset")
    audit(screen, "home")
    screen.press("Delete…", ".dataset")
    screen.sees("Run × 1", "[role=dialog]")
    audit(screen, "delete")
    assert (server.home / "results" / small).exists()
    screen.press("Delete for good")
    expect(screen.page.locator("main")).not_to_contain_text(MARKUP)
    assert not (server.home / "results" / small).exists()


def test_a_member_signs_in_until_the_key_is_revoked(server, owner, browse, audit):
    screen = owner(page="members")
    screen.type("Name", "Owner")
    screen.press("Add member")
    screen.sees("A member cannot be called Owner")
    screen.type("Name", "bench 2")
    screen.press("Add member")
    key = screen.page.get_by_role("textbox", name="Key").input_value()
    screen.press("Close")
    audit(screen, "members")

    member = browse(server.url)
    audit(member, "sign-in")
    member.page.get_by_label("Key").fill(key)
    member.press("Sign in")
    member.sees("Your data sets")
    assert member.page.evaluate("document.cookie") == ""
    screen.press("Revoke")
    screen.sees("Revoke the key of bench 2?", "[role=dialog]")
    audit(screen, "revoke")
    assert server.api.call("GET", "/members")
    screen.press("Revoke the key")
    screen.sees("Only you have a key")
    member.page.get_by_role("link", name="Jobs").click()
    member.sees("wrong or was revoked")
    # The browser logs the status of the sign-in page.
    member.errors = [error for error in member.errors if "401" not in error]

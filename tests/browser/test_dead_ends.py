"""An action that fails says why, and leaves a way on."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import builders
from tests.server.bench import ordering

pytestmark = pytest.mark.slow

SITES = ".details .js-plotly-plot"


def forgive(screen, message):
    """Chromium logs each request that fails."""
    screen.errors[:] = [error for error in screen.errors if message not in error]


def test_a_site_held_at_a_level_that_no_shot_has_is_released(owner, stored, train, audit):
    rng = np.random.default_rng(0)
    never_first = np.arange(6) > 0
    data = stored(
        builders.sweep(lambda h: (rng.random((150, 6)) < h) & never_first, (6,), h=[0.1, 0.5, 0.9])
    )
    screen = owner(data=data, run=train(data, steps=120), point=1, tab="point")
    screen.click(0, 0, SITES)
    screen.sees("Site 0 is held at")
    expect(screen.page.locator(".details .problem")).to_be_visible()
    screen.sees("Single shots", ".details")
    audit(screen, "held")
    screen.press("Release")
    screen.sees("Conditional probabilities", ".details figcaption")


def test_a_typo_in_a_check_keeps_the_finished_one(server, owner, train):
    settings = {"size": 4, "grid": "2x2", "shots": 200}
    data = server.api.do("simulate", system="cluster", settings=settings)
    screen = owner(data=data, run=train(data, steps=120), tab="model", part="check")
    screen.type("Observables, one a line", "ZXZ")
    screen.press("Check the model")
    screen.sees("ZXZ", ".details figcaption")
    screen.type("Observables, one a line", "ZQZ")
    screen.press("Check the model")
    screen.refused("ZQZ")
    screen.sees("ZXZ", ".details figcaption")
    screen.type("Observables, one a line", "XX")
    screen.press("Check the model")
    screen.sees("XX", ".details figcaption")


def test_shots_are_not_drawn_at_an_empty_selection(server, owner, trained):
    before = server.api.call("GET", "/datasets")
    screen = owner(**trained, tab="model", part="decoder")
    screen.press("Draw new shots…")
    screen.choose("Where", "At the selected points")
    screen.press("Draw")
    screen.refused("No point is selected")
    assert server.api.call("GET", "/datasets") == before
    screen.choose("Where", "At this z")
    screen.press("Draw")
    screen.sees("Shots drawn from", ".header")


def test_a_cancelled_run_gives_way_to_the_finished_one(owner, stored, train):
    data = stored(ordering())
    train(data, "Finished", steps=120)
    screen = owner(data=data)
    screen.press("New run…")
    screen.unfold()
    screen.type("Steps", 20_000)
    screen.press("Start training")
    screen.press("Cancel")
    screen.sees("was cancelled")
    owner(data=data, tab="regimes").sees("Where to measure next", ".details")
    screen.press("Regimes", ".tabs")
    screen.press("Open Finished")
    screen.sees("Where to measure next", ".details")


def test_a_network_cut_is_reported_and_save_works_afterwards(neel):
    neel.press("Save…")
    neel.type("Name", "After the cut")
    neel.context.set_offline(True)
    neel.press("Save")
    neel.refused("The server did not answer")
    neel.context.set_offline(False)
    neel.press("Save")
    neel.sees("After the cut", ".rail")

    neel.press("Manage…")
    neel.context.set_offline(True)
    neel.press("Region file")
    neel.refused("Try the download again")
    neel.press("Close")
    neel.press("Change")
    expect(neel.page.locator("body.unanswered")).to_be_visible()
    neel.context.set_offline(False)
    neel.sees("Change", ".canvas figcaption")
    expect(neel.page.locator("body.unanswered")).to_have_count(0)
    forgive(neel, "ERR_INTERNET_DISCONNECTED")


def test_a_revoked_member_and_a_revoked_link_are_told(server, owner, browse, trained):
    member = server.api.call("POST", "/members", {"name": "Leaving"})
    colleague = browse(f"{server.url}/?key={member['key']}&data={trained['data']}")
    guest = browse(owner(**trained).share())
    server.api.call("DELETE", f"/members/{member['id']}")
    server.api.call("DELETE", f"/shares/{server.api.call('GET', '/shares')[0]['id']}")
    for screen, button in ((colleague, "Share"), (guest, "Change")):
        screen.page.get_by_role("button", name=button, exact=True).click()
        expect(screen.page.locator("body")).to_contain_text("revoked")
        forgive(screen, "the server responded with a status of 40")


def test_a_link_says_why_a_map_of_few_shots_is_empty(owner, browse, stored, audit):
    guest = browse(owner(data=stored(ordering(6))).share())
    guest.press("Density")
    guest.sees("without raw shots", ".canvas")
    guest.press("All maps at once")
    guest.sees("without raw shots", ".canvas .gallery")
    guest.press("Data", ".tabs")
    guest.sees("48 (6 per point)", ".details")
    expect(guest.page.locator(".problem")).to_have_count(0)
    audit(guest, "withheld")


def test_a_refused_download_says_why(owner, browse, stored, train):
    data = stored(ordering(6))
    guest = browse(owner(data=data, run=train(data, steps=50)).share())
    guest.press("Export")
    guest.press("Report")
    guest.refused("without raw shots")
    with guest.page.expect_download() as download:
        guest.press("Run (CSV)")
    assert download.value.suggested_filename.endswith("maps.csv")
    forgive(guest, "the server responded with a status of 403")


def test_a_link_made_during_training_gets_the_cards(owner, browse, stored):
    screen = owner(data=stored(ordering()))
    screen.press("Settings…")
    screen.unfold()
    screen.type("Steps", 1000)
    screen.press("Start training")
    browse(screen.share()).sees("Where to measure next", ".details")

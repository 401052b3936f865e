import os

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.live import until

pytestmark = pytest.mark.slow

SITES = ".details .js-plotly-plot"


def shown(server, screen):
    """The facts of the formula in view, once the page is seen to typeset and score that one."""
    job = server.api.wait(screen.field("formula"))
    facts = server.api.call("GET", f"/jobs/{job['id']}/result")["facts"]
    expect(screen.page.locator(".details h2").first).to_have_text(job["name"])
    screen.sees(facts["verdict"], ".details")
    screen.sees(job["name"], ".canvas figcaption")
    typeset = filter(None, [facts["order_latex"], facts["latex"]])
    assert screen.typeset() == [screen.as_typeset(latex) for latex in typeset]
    return facts


def after(server, screen, *buttons):
    """`shown`, of the other formula that these buttons lead to."""
    before = screen.view.get("formula")
    for name in buttons:
        screen.press(name)
    until(lambda: screen.view.get("formula") != before)
    return shown(server, screen)


def test_each_formula_is_typeset_afresh(server, neel):
    first = after(server, neel, "Find a formula")
    name = neel.page.locator(".details h2").first.inner_text()
    neel.sees(f"in {first['terms'][0]['frequency']:.0%} of resamples", ".details")
    neel.press("Clear")
    neel.lasso((0.45, 1.05), (1.25, 2.03))
    second = after(server, neel, "Find a formula")
    rung = after(server, neel, "Use")
    assert len(rung["terms"]) == next(r["size"] for r in second["ladder"] if not r["chosen"])
    neel.press("Edit or combine…")
    neel.type("Formula", f"7 - {name}")
    edited = after(server, neel, "Map it")
    assert len({facts["latex"] for facts in (first, second, rung, edited)}) == 4
    assert after(server, neel, name) == first
    neel.back()
    assert shown(server, neel) == edited
    neel.back()
    assert shown(server, neel) == rung


def test_the_cards_of_phases_and_of_regimes_are_typeset_afresh(server, owner, trained):
    screen = owner(**trained)

    def facts(kind):
        (job,) = server.api.call("GET", "/jobs", params={"dataset": trained["data"], "kind": kind})
        return server.api.call("GET", f"/jobs/{job['id']}/result")["facts"]

    def typeset(parts):
        return [screen.as_typeset(part["latex"]) for part in parts if part["latex"]]

    classifiers = [card["formula"] for card in facts("cards")["cards"]]
    assert screen.typeset() == typeset(classifiers)
    screen.press("Phases", ".tabs")
    diagram = facts("phases")
    assert screen.typeset() == typeset(diagram["phases"] + diagram["constraints"])
    screen.back()
    assert screen.typeset() == typeset(classifiers)


def test_a_formula_is_edited_exported_and_applied(server, neel, audit):
    neel.find_formula()
    name, before = neel.page.locator(".details h2").first.inner_text(), neel.numbers()
    assert b"\\langle" in neel.download("LaTeX")
    assert b"import numpy" in neel.download("NumPy")
    neel.press("Edit or combine…")
    neel.type("Formula", "__import__('os')")
    neel.press("Map it")
    neel.refused("is no term")
    neel.unfold("What can be typed")
    audit(neel, "edit")
    neel.type("Formula", f"1 - 2 {name}")
    after(server, neel, "Map it")
    neel.sees(f"Typed as 1 - 2 {name}", ".details")
    assert np.allclose(neel.numbers().iloc[:, 2], 1 - 2 * before.iloc[:, 2], atol=1e-3)

    settings = {"size": 2, "grid": "4x4"}
    server.api.do("simulate", system="j1j2", settings=settings, name="Plaquette")
    neel.press("Apply to…")
    neel.choose("Data set", "Plaquette")
    applied = after(server, neel, "Apply")
    assert len(neel.numbers()) == 16
    assert neel.formula()["text"] == applied["text"]
    assert b"import numpy" in neel.download("NumPy")
    after(server, neel, "Edit or combine…", "Map it")


def test_the_blue_button_searches_with_the_options_as_they_stand(server, neel, audit):
    neel.press("Options")
    neel.choose("Objective", "SR3")
    neel.type("Picked sites", "0-4, 99")
    neel.press("Find a formula")
    neel.refused("There is no site 99")
    neel.type("Picked sites", "0-4, 7")
    chosen = after(server, neel, "Find a formula")["settings"]
    assert (chosen["objective"], chosen["sites"]) == ("sr3", [0, 1, 2, 3, 4, 7])
    neel.sees("Search: SR3 on sites 0-4, 7 · 20 points against 25", ".details")
    neel.sees("Options: SR3 on sites 0-4, 7", ".step")
    audit(neel, "options-kept")
    assert after(server, neel, "Find a formula")["settings"] == chosen
    plain = after(server, neel, "Reset options", "Find a formula")["settings"]
    assert (plain["objective"], plain["sites"]) == ("sr1", [])


def test_sites_are_clicked_or_typed(server, neel, audit):
    neel.press("Options")
    for x, y in ((0, 0), (1, 0)):
        neel.click(x, y, SITES)
    neel.page.wait_for_url("**sites=0.1**")
    neel.unfold()
    audit(neel, "search")
    assert after(server, neel, "Search")["settings"]["sites"] == [0, 1]
    neel.press("Options")
    neel.type("Picked sites", "3-5")
    assert after(server, neel, "Search")["settings"]["sites"] == [3, 4, 5]


def test_a_refused_search_says_why_and_leaves_no_job(server, neel, trained):
    jobs = server.api.call("GET", "/jobs", params={"dataset": trained["data"]})
    neel.press("Options")
    neel.type("Order", "two")
    neel.press("Search")
    neel.refused("Order must be a whole number.")
    neel.type("Order", 2)
    neel.choose("Objective", "SR2")
    neel.press("Search")
    neel.refused("group")
    assert server.api.call("GET", "/jobs", params={"dataset": trained["data"]}) == jobs
    neel.choose("Objective", "SR3")
    assert after(server, neel, "Search")["settings"]["order"] == 2


@pytest.mark.skipif("PHASESCOPE_PYSR_PYTHON" not in os.environ, reason="needs PySR")
def test_a_genetic_search_is_cancelled_and_another_runs_to_its_end(server, neel):
    neel.press("Options")
    neel.choose("Genetic search (PySR)", "on raw sites")
    neel.press("Search")
    neel.press("Cancel")
    neel.sees("was cancelled", ".details")
    job = server.api.call("GET", f"/jobs/{neel.field('formula')}")
    assert (job["state"], job["order"]["settings"]["genetic"]) == ("cancelled", "sites")

    neel.press("Options")
    neel.choose("Genetic search (PySR)", "on pooled terms")
    neel.unfold()
    neel.type("Iterations", 2)
    found = after(server, neel, "Find a formula")
    assert found["settings"]["genetic"] == "pooled"
    assert found["auc_points"] > 0.95
    neel.sees("Genetic search (PySR): pooled", ".details")

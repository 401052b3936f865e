import os

import numpy as np
import pytest

pytestmark = pytest.mark.slow

SITES = ".details .js-plotly-plot"


@pytest.fixture
def neel(owner, trained):
    """The Néel core against the striped one."""
    screen = owner(**trained)
    screen.lasso((-0.03, 0.35), (0.07, 0.55))
    screen.press("Out")
    screen.lasso((1.05, 1.53), (0.07, 0.55))
    screen.sees("20 points in, against 25 out")
    return screen


def test_a_formula_is_edited_exported_and_applied(server, neel, audit):
    neel.find_formula()
    name, before = neel.page.locator(".details h2").first.inner_text(), neel.numbers()
    assert b"\\langle" in neel.download("LaTeX")
    assert b"import numpy" in neel.download("NumPy")
    neel.press("Edit or combine…")
    neel.type("Formula", "__import__('os')")
    neel.press("Map it")
    neel.sees("is no term")
    neel.unfold("What can be typed")
    audit(neel, "edit")
    neel.type("Formula", f"1 - 2 {name}")
    neel.press("Map it")
    neel.sees(f"f{int(name[1:]) + 1}", ".details h2")
    neel.formula()
    assert np.allclose(neel.numbers().iloc[:, 2], 1 - 2 * before.iloc[:, 2], atol=1e-3)

    settings = {"size": 2, "grid": "4x4"}
    server.api.do("simulate", system="j1j2", settings=settings, name="Plaquette")
    neel.press("Apply to…")
    neel.choose("Data set", "Plaquette")
    neel.press("Apply")
    neel.sees("found on another data set", ".details")
    assert len(neel.numbers()) == 16


def test_another_rung_of_the_ladder_is_taken(owner, trained):
    screen = owner(**trained)
    screen.lasso((0.45, 1.05), (1.25, 2.03))
    first, before = screen.find_formula(), screen.field("formula")
    other = next(rung for rung in first["ladder"] if not rung["chosen"])
    screen.press("Use")
    screen.page.wait_for_url(lambda url: before not in url)
    assert len(screen.formula()["terms"]) == other["size"]


def test_terms_come_from_the_sites_that_are_picked(neel, audit):
    neel.press("Options")
    for x, y in ((0, 0), (1, 0)):
        neel.click(x, y, SITES)
    neel.page.wait_for_url("**sites=0.1**")
    neel.unfold()
    audit(neel, "search")
    neel.press("Search")
    assert neel.formula()["settings"]["sites"] == [0, 1]


def test_the_objective_is_chosen_and_refused_with_its_cause(neel):
    neel.press("Options")
    neel.choose("Objective", "SR2")
    neel.press("Search")
    neel.sees("group", "[role=alert]:visible")
    neel.choose("Objective", "SR3")
    neel.press("Search")
    assert neel.formula()["settings"]["objective"] == "sr3"


@pytest.mark.skipif("PHASESCOPE_PYSR_PYTHON" not in os.environ, reason="needs PySR")
def test_a_genetic_search_runs_and_is_cancelled(neel, server):
    neel.press("Options")
    neel.choose("Genetic search (PySR)", "on raw sites")
    neel.press("Search")
    neel.press("Cancel")
    neel.sees("was cancelled", ".details")
    job = server.api.call("GET", f"/jobs/{neel.field('formula')}")
    assert (job["state"], job["order"]["settings"]["genetic"]) == ("cancelled", "sites")

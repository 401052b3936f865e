"""The phase diagram, from an upload to a link."""

import json
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from tests import builders
from tests.browser.audit import PHONE
from tests.browser.test_main_job import checkerboard_corner
from tests.server.bench import ordering

pytestmark = pytest.mark.slow


def legend(screen):
    return screen.page.locator(".canvas .legendtext").all_text_contents()


def test_from_an_upload_to_named_phases_a_formula_and_a_link(owner, browse, audit, tmp_path):
    screen = owner()
    screen.upload("Drop your snapshots", checkerboard_corner(tmp_path / "corner.npz"))
    screen.press("Keep this data set")
    screen.sees("2 phases", ".details")
    screen.sees("Phase diagram", ".canvas")
    assert legend(screen) == ["1 Néel checkerboard", "2 disordered", "transition"]
    table = screen.numbers()
    assert (table["phase"] == 1).equals((table["a"] < 0.5) & (table["b"] < 0.5))
    order = json.loads(screen.download("Phases (JSON)"))[0]
    assert screen.typeset() == [screen.as_typeset(order["latex"])]
    crossings = pd.read_csv(BytesIO(screen.download("Boundaries (CSV)")))
    assert crossings[["a", "b"]].max(axis=1).between(4 / 9, 5 / 9).all()
    audit(screen, "diagram")

    name = "Néel <b>$x$"
    screen.press("Rename…", ".phase")
    screen.type("Name", name)
    screen.press("Save")
    screen.sees(name, ".canvas")
    screen.press("Show its map")
    screen.sees(f"Order parameter: {name}", ".canvas")
    assert legend(screen) == ["transition"]
    screen.back()
    screen.press("Select", ".phase")
    screen.sees("25 points in")
    screen.press("Clear")

    screen.lasso((-0.04, 0.5), (-0.04, 0.5))
    formula = screen.find_formula()
    assert (formula["auc_points"], formula["order"]) == (1, order["order"])
    assert screen.typeset() == [screen.as_typeset(formula[key]) for key in ("order_latex", "latex")]
    screen.sees("Best classifier", ".details")
    screen.press("Show its map")
    screen.sees("Order parameter", ".canvas figcaption")
    assert legend(screen) == ["in", "transition"]
    audit(screen, "formula")

    guest = browse(screen.share())
    assert guest.formula() == formula
    guest.press("Phases", ".rail")
    guest.press("Phases", ".details")
    assert legend(guest)[0] == f"1 {name}"
    guest.sees("would show raw shots", ".details")
    assert not guest.page.get_by_role("button", name="Rename…").count()
    audit(guest, "link", [PHONE])
    guest.press("Export")
    (tmp_path / "report.html").write_bytes(guest.download("Report"))
    report = browse((tmp_path / "report.html").as_uri())
    report.sees(f"There are 2 phases. Phase 1: {name}")
    assert report.page.locator(".legendtext").first.text_content() == f"1 {name}"


def test_along_one_parameter_the_order_is_drawn_and_can_be_lassoed(owner, stored, audit):
    screen = owner(data=stored(ordering()))
    screen.sees("A transition at a = 0.", ".details")
    order, boundary = legend(screen)
    assert (order, boundary[:20]) == ("2 ferromagnet", "transition at a = 0.")
    audit(screen, "curve")
    screen.lasso((0.52, 1.05), (0.5, 0.95))
    screen.sees("4 points in")
    screen.press("Region")
    screen.click(0, screen.numbers()["order2"][0])
    screen.press("Find a formula")
    screen.sees("4 points against all the others", ".details")
    screen.press("Tools")
    screen.press("Measure")
    screen.type("Observable", "<s_i s_j>_nn")
    screen.press("Map it")
    assert screen.numbers().iloc[:, 1].tolist() == pytest.approx([0] * 4 + [0.81] * 4, abs=0.1)
    assert legend(screen)[-1] == boundary


def test_one_phase_is_an_answer(owner, stored, audit):
    screen = owner(data=stored(builders.noise(0, (4, 4))))
    screen.sees("All of this sweep is one phase", ".canvas")
    assert np.all(screen.numbers()["name"] == "disordered")
    audit(screen, "one-phase")


def test_a_data_set_with_no_diagram_gets_one_from_a_member(server, owner, stored, browse):
    dataset = stored(ordering())
    asked = {"dataset": dataset, "kind": "phases"}
    server.api.call("DELETE", f"/jobs/{server.api.call('GET', '/jobs', params=asked)[0]['id']}")
    view = {"dataset": dataset, "view": f"data={dataset}&tab=phases"}
    guest = browse(server.origin + server.api.call("POST", "/shares", view)["path"])
    guest.sees("This link holds no phase diagram")
    assert not server.api.call("GET", "/jobs", params=asked)
    for _ in range(2):
        owner(data=dataset).sees("2 phases", ".details")
    assert len(server.api.call("GET", "/jobs", params=asked)) == 1


def test_one_click_explains_what_only_the_model_sees(owner, stored, audit):
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 8)

    def shots(a, b):
        chance = np.full(16, 0.4 + 0.2 * a)
        if a > 0.6 and b > 0.6:
            chance[[5, 15]] += [0.35, -0.35]
        return rng.random((200, 16)) < chance

    screen = owner(data=stored(builders.sweep(shots, (4, 4), a=axis, b=axis)))
    screen.train()
    screen.sees("% Density", ".details")
    screen.sees("At 9 points", ".details")
    screen.press("Show the map")
    screen.sees("Unexplained", ".canvas figcaption")
    audit(screen, "unexplained")
    screen.press("Find their formula")
    screen.sees("9 points in")
    assert screen.formula()["auc_points"] == 1
    screen.sees("None was found", ".details")
    screen.back()
    screen.sees("Click a point")

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

SPACE = ".details .js-plotly-plot"


def test_painting_with_the_mouse(owner, trained):
    screen = owner(**trained)
    screen.lasso((-0.03, 0.35), (0.07, 0.55))
    screen.sees("20 points in, against all the others")
    screen.press("Box")
    screen.press("Add", ".toolbar")
    screen.drag((0.25, 0.07), (0.55, 0.25))
    screen.sees("24 points in")
    screen.press("Subtract")
    screen.drag((-0.03, 0.07), (0.05, 0.55))
    screen.sees("19 points in")
    screen.press("Undo")
    screen.sees("24 points in")
    screen.press("New")
    screen.press("Out")
    screen.drag((0.55, 0.07), (0.85, 0.25))
    screen.sees("24 points in, against 6 out")
    screen.press("Leave a margin")
    screen.sees("24 points in, against 4 out")
    screen.press("Subtract")
    screen.drag((-0.03, 0.07), (0.75, 0.55))
    screen.sees("24 points in, against 2 out")
    screen.press("Clear")
    screen.sees("Click a point")


def test_a_regime_and_a_threshold(owner, trained, audit):
    screen = owner(**trained)
    z1 = screen.numbers().iloc[:, 2]
    screen.press("Threshold…")
    audit(screen, "threshold")
    screen.type("Above", 0.5)
    screen.page.keyboard.press("Enter")
    screen.sees(f"{(z1 > 0.5).sum()} points in")

    screen.press("Regimes", ".rail")
    screen.sees("Regimes", ".canvas figcaption")
    regimes = screen.numbers().set_index(["J2", "h"])["Regimes"]
    screen.press("Region")
    screen.click(1.5, 0.1)
    screen.sees(f"{(regimes == regimes[1.5, 0.1]).sum()} points in")
    screen.press("Select", ".details")
    screen.sees(f"{(regimes == 1).sum()} points in")


def test_the_address_holds_the_view(owner, trained):
    screen = owner(**trained)
    screen.press("Change")
    screen.lasso((-0.03, 0.35), (0.07, 0.55))
    screen.press("Colours…")
    screen.choose("Colour map", "magma")
    screen.type("High", 77)
    screen.press("Apply")
    screen.field("high")
    screen.page.reload()
    screen.sees("20 points in")
    screen.sees("Change", ".rail [aria-pressed=true]")
    colours = screen.page.locator(".canvas .js-plotly-plot").evaluate("p => p.layout.coloraxis")
    assert (colours["cmax"], colours["colorscale"][0][1]) == (77, "#000004")
    for _ in range(2):
        screen.page.go_back()
    screen.sees("Click a point")
    screen.page.go_back()
    screen.sees("Latent z1", ".canvas figcaption")


def test_selections_are_saved_and_exchanged(owner, trained, audit, tmp_path):
    screen = owner(**trained)
    screen.lasso((-0.03, 0.35), (0.07, 0.55))
    screen.press("Save…")
    screen.type("Name", "<b>Néel</b>")
    screen.press("Save")
    screen.press("Manage…")
    audit(screen, "selections")
    region = pd.read_csv(BytesIO(screen.download("Region file")))
    inside = region[region["label"] == "in"]
    assert (len(inside), inside["J2"].max(), inside["h"].max()) == pytest.approx((20, 0.3, 0.5))
    inside[:7].to_csv(tmp_path / "seven.csv", index=False)
    screen.upload("Import a region file", tmp_path / "seven.csv")
    screen.sees("7 points in")

    screen = owner(**trained, layer="all")
    screen.press("<b>Néel</b>")
    screen.sees("20 points in")
    screen.press("Outline all")
    screen.sees("<b>Néel</b>", ".canvas .legend")
    named = "plots => plots.map(plot => plot.data.some(trace => trace.name?.includes('Néel&lt;')))"
    outlined = screen.page.locator(".canvas .js-plotly-plot").evaluate_all(named)
    assert len(outlined) > 5
    assert all(outlined)
    audit(screen, "all-maps")

    screen.press("Manage…")
    screen.press("Delete…")
    screen.sees("Delete “<b>Néel</b>”?")
    screen.sees("<b>Néel</b>", ".rail")
    screen.press("Delete for good")
    expect(screen.page.locator(".rail")).not_to_contain_text("<b>Néel")


def test_the_latent_space_is_linked_both_ways(owner, trained, audit):
    screen = owner(**trained, tab="model", part="space")
    dots = screen.traces(SPACE)[0]
    x, y = np.array(dots["x"]), np.array(dots["y"])
    ordered = np.sort(x)[20:-20]
    cut = ordered[np.diff(ordered).argmax() :][:2].mean()
    screen.lasso((x.min() - 0.1, cut), (y.min() - 0.1, y.max() + 0.1), SPACE)
    screen.sees(f"{(x < cut).sum()} points in")
    screen.lasso((-0.03, 0.35), (0.07, 0.55))
    screen.sees("20 points in")
    assert len(screen.traces(SPACE)[1]["x"]) == 20
    audit(screen, "latent-space")


def test_the_keyboard_alone_reaches_a_point(owner, trained):
    screen = owner(**trained)
    for name in ("Point", "Go to θ…"):
        button = screen.page.get_by_role("button", name=name, exact=True)
        button.wait_for()
        for _ in range(150):
            screen.page.keyboard.press("Tab")
            if button.evaluate("button => button === document.activeElement"):
                break
        screen.page.keyboard.press("Enter")
    screen.type("J2", "nan")
    screen.page.keyboard.press("Enter")
    screen.refused("J2 must be a finite number.")
    screen.type("J2", 0.52)
    screen.page.keyboard.press("Enter")
    screen.sees("J2 = 0.5, h = 0.1", ".details")

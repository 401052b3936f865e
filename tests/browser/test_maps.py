"""Sweeps and lattices of every shape, and the axes, slices, colours and zoom of their maps."""

import numpy as np
import pytest
from playwright.sync_api import expect

from phasescope.data import Dataset, Lattice, Parameter
from tests import builders
from tests.server.bench import ordering

pytestmark = pytest.mark.slow

SITES = ".details .js-plotly-plot"


def filled(theta, density, shots=60):
    """Eight independent sites, with each point's `density`."""
    draws = np.random.default_rng(0).random((len(theta) * shots, 8))
    channel = builders.bits(draws < np.repeat(density, shots)[:, None])
    parameters = [Parameter(f"p{i}") for i in range(theta.shape[1])]
    return Dataset.build(parameters, theta, [shots] * len(theta), [channel], Lattice.regular((8,)))


def test_three_parameters_are_sliced(owner, stored, audit):
    theta = np.argwhere(np.ones((5, 4, 3))) / [1, 1, 2]
    screen = owner(data=stored(filled(theta, theta[:, 2])))
    screen.press("Density")
    screen.sees("p2 = 0.5", ".canvas")
    audit(screen, "slices")
    screen.page.get_by_role("slider", name="p2 = 0.5").press("ArrowRight")
    screen.sees("p2 = 1", ".canvas")
    assert screen.numbers()[["p2", "Density"]].drop_duplicates().to_numpy().tolist() == [[1, 1]]
    screen.lasso((-0.3, 1.5), (-0.3, 2.5))
    screen.sees("6 points in")

    screen.press("Point")
    screen.press("Go to θ…")
    screen.type("p2", 0)
    screen.press("Go")
    screen.sees("p2 = 0", ".canvas .gtitle")
    screen.sees("This slice shows 0 of the 6.")
    screen.press("Threshold…")
    screen.type("Above", 0.9)
    screen.press("Select")
    screen.sees("This slice shows 20 of the 20.")

    screen.choose("Up", "p2")
    screen.sees("p1 = 1", ".canvas")
    screen.press("Swap")
    assert list(screen.numbers().columns[:3]) == ["p2", "p0", "p1"]
    screen.page.get_by_label("Up", exact=True).first.click()
    expect(screen.page.get_by_role("option")).to_have_text(["p0", "p1"])


def test_scattered_points_are_clicked_and_lassoed(owner, stored, audit):
    rng = np.random.default_rng(0)
    theta = np.r_[rng.uniform(0.1, 0.4, (25, 2)), rng.uniform(0.6, 0.9, (30, 2)), [[0.2, 0.8]]]
    screen = owner(data=stored(filled(theta, theta[:, 1])))
    screen.click(0.2, 0.8)
    screen.sees("p0 = 0.2, p1 = 0.8", ".details")
    screen.lasso((0.09, 0.5), (0.09, 0.5))
    screen.sees("25 points in")
    assert screen.find_formula()["significant"]
    audit(screen, "scattered")


def test_many_parameters_are_drawn_on_principal_axes_and_then_on_latents(
    owner, stored, train, audit
):
    theta = np.random.default_rng(0).random((100, 31))
    dense = theta[:, 7] > 0.5
    data = stored(filled(theta, np.where(dense, 0.8, 0.2)))
    screen = owner(data=data)
    screen.sees("Principal axis 2 of θ", ".canvas")
    assert len(screen.numbers()) == 100
    audit(screen, "principal-axes")

    screen = owner(data=data, run=train(data, steps=200))
    screen.sees("Latent z1", ".canvas .xtitle")
    x, y = (np.array(screen.traces()[0][name]) for name in "xy")
    middle = (x[dense].mean() + x[~dense].mean()) / 2
    outer = x.max() + 0.01 if x[dense].mean() > middle else x.min() - 0.01
    screen.lasso((middle, outer), (y.min() - 0.05, y.max() + 0.05))
    screen.sees(f"{dense.sum()} points in")
    assert screen.find_formula()["auc_points"] == 1
    audit(screen, "latents")
    screen.choose("Across", "p7")
    assert min(screen.traces()[1]["x"]) > 0.5
    screen.press("Leave a margin")
    screen.sees(" out.", ".step")


def test_decades_get_a_logarithmic_axis_or_an_even_one(owner, stored, audit):
    theta = np.array([[t, g] for t in np.geomspace(1e-3, 10, 5) for g in range(3)])
    screen = owner(data=stored(filled(theta, 1 / (1 + theta[:, 0]))))
    assert screen.layout()["xaxis"]["type"] == "log"
    screen.click(0.01, 1)
    screen.sees("p0 = 0.01, p1 = 1", ".details")
    screen.lasso((5e-4, 0.03), (-0.3, 2.3))
    screen.sees("6 points in")
    audit(screen, "logarithmic")

    screen.press("Axes…")
    screen.choose("p0", "even")
    screen.press("Apply")
    screen.sees("evenly spaced", ".canvas")
    screen.hover(2, 0)
    screen.sees("p0 = 0.1", ".canvas .hovertext")
    screen.lasso((2.5, 4.3), (-0.3, 0.5))
    screen.sees("2 points in")
    assert sorted(set(screen.numbers()["p0"])) == pytest.approx(np.unique(theta[:, 0]))
    audit(screen, "even")
    screen.back()
    screen.back()
    assert screen.layout()["xaxis"]["type"] == "log"


def test_a_colour_range_stays_with_its_map(owner, stored, train):
    data = stored(ordering())
    first, _ = (train(data, f"Seed {seed}", seed=seed, steps=120) for seed in (0, 1))
    screen = owner(data=data, run=first)
    screen.press("Colours…")
    for low, high in ((1, -1), (100, "")):
        screen.type("Low", low)
        screen.type("High", high)
        screen.press("Apply")
        screen.refused("Low must be less than High")
    screen.type("High", 200)
    screen.press("Apply")
    screen.field("high")
    screen.settle()
    assert screen.layout()["yaxis"]["range"] == [100, 200]
    screen.choose("Run", "Seed 1")
    assert screen.layout()["yaxis"]["range"][1] < 100
    screen.back()
    assert screen.layout()["yaxis"]["range"] == [100, 200]
    screen.press("Model", ".tabs")
    screen.press("Delete…")
    screen.press("Delete for good")
    screen.sees("Seed 1", ".details")
    assert screen.layout()["yaxis"]["range"][1] < 100


def test_a_zoom_goes_with_the_link_and_is_undone(owner, browse, trained):
    screen = owner(**trained)
    whole = screen.layout()["xaxis"]["range"]
    screen.press("Zoom")
    screen.drag((0.2, 0.5), (0.8, 1.5))
    screen.press("Change")
    guest = browse(screen.share())
    for page in (screen, guest):
        page.sees("Zoom out")
        assert page.layout()["xaxis"]["range"] == pytest.approx([0.2, 0.8], abs=0.02)
        assert page.layout()["yaxis"]["range"] == pytest.approx([0.5, 1.5], abs=0.02)
    guest.press("Zoom out")
    screen.back()
    screen.back()
    assert guest.layout()["xaxis"]["range"] == screen.layout()["xaxis"]["range"] == whole


def test_a_site_in_any_layer_of_a_box_is_held(owner, browse, stored, train, audit, tmp_path):
    rng = np.random.default_rng(0)
    box = builders.sweep(lambda h: rng.random((150, 27)) < h, (3, 3, 3), h=[0.1, 0.2, 0.8, 0.9])
    data = stored(box)
    screen = owner(data=data, run=train(data, steps=120), point=2, tab="point")
    screen.sees("layers side by side", ".details")
    screen.click(*box.lattice.flat_positions[22], SITES)
    screen.sees("Site 22 is held at")
    assert screen.numbers(".details").set_index("site")["value"][22] == 1
    audit(screen, "box")
    screen.press("S(q)")
    screen.sees("Structure factor at qz = 0 π/a", ".details")
    screen.press("Export")
    (tmp_path / "report.html").write_bytes(screen.download("Report"))
    report = browse((tmp_path / "report.html").as_uri(), offline=True)
    report.sees("Mean image (layers side by side)")
    audit(report, "box-report")


def test_runs_are_compared_within_their_data_set(owner, stored, train, trained, audit):
    theta = np.argwhere(np.ones((4, 3, 2))).astype(float)
    data = stored(filled(theta, 0.2 + 0.2 * theta[:, 0]))
    train(data, "First", steps=120)
    train(stored(ordering()), "Stranger", steps=120)
    screen = owner(data=data)
    screen.press("Compare", ".header")
    screen.sees("This data set has one finished run.")
    screen.choose("Right", "Stranger")
    screen.sees("their held-out losses cannot be compared")
    expect(screen.page.get_by_role("cell", name="Held-out loss")).to_have_count(0)

    train(data, "Second", steps=120, seed=1)
    screen.press("Back to the data set")
    screen.press("Compare", ".header")
    screen.sees("Held-out loss")
    screen.page.get_by_role("slider", name="p2 = 0").press("ArrowRight")
    expect(screen.page.locator(".gtitle").first).to_have_text("p2 = 1")
    assert set(screen.page.locator(".gtitle").all_text_contents()) == {"p2 = 1"}
    audit(screen, "compare-slices")

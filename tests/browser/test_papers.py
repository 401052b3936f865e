"""The papers' figures on the built-in examples, from the first click to a link."""

import numpy as np
import pytest

pytestmark = pytest.mark.slow

SITES = ".details .js-plotly-plot"


def example(owner, title):
    screen = owner()
    screen.press(title, ".home > .card")
    screen.sees("First look", ".rail")
    screen.sees("simulated", ".header")
    return screen


def go_to(screen, **theta):
    screen.press("Point", ".tabs")
    screen.press("Go to θ…")
    for name, value in theta.items():
        screen.type(name, value)
    screen.press("Go")
    screen.sees("Single shots", ".details")


def test_figure_2_the_rydberg_array(owner, browse, audit):
    screen = example(owner, "Rydberg array")
    screen.train()
    audit(screen, "regimes")
    screen.press("Model", ".tabs")
    screen.sees("Each latent's log σ²", ".details")
    audit(screen, "2c")
    go_to(screen, Rb_over_a=1.13, Delta_over_Omega=4)
    conditionals = screen.numbers(".details")["value"][:169]
    assert np.corrcoef(conditionals, (-1) ** np.arange(169))[0, 1] > 0.8
    audit(screen, "2e")

    screen.lasso((1.0, 1.27), (3, 4.7))
    screen.press("Options")
    screen.type("Picked sites", "0, 1, 13, 14")
    screen.press("Set")
    screen.field("sites")
    screen.press("Search")
    formula = screen.formula()
    assert formula["auc_points"] > 0.8
    audit(screen, "2f")
    assert browse(screen.share()).formula() == formula


def test_figure_3_shadows_of_the_cluster_chain(owner, browse, audit):
    screen = example(owner, "Cluster Ising chain")
    screen.train()
    audit(screen, "regimes")
    screen.press("Model", ".tabs")
    screen.press("Check")
    screen.type("Observables, one a line", "-sum(ZXZ) - h1*sum(X) - h2*sum(XX)\nZXZ")
    screen.press("Check the model")
    screen.sees("generated", ".details")
    measured, generated = (
        screen.numbers(f".details figure >> nth={index}").iloc[:, 2] for index in (0, 1)
    )
    assert np.corrcoef(measured, generated)[0, 1] > 0.9
    audit(screen, "3c")

    go_to(screen, h1=0.05, h2=0.7)
    audit(screen, "3b")
    screen.press("Tools", ".tabs")
    screen.press("Measure")
    screen.type("Observable", "ZXZ")
    screen.press("Map it")
    screen.sees("Observables", ".rail")
    screen.lasso((0.03, 0.4), (-0.45, 0.35))
    formula = screen.find_formula()
    assert any("ZXZ" in term["name"] for term in formula["terms"])
    assert browse(screen.share()).formula() == formula


def test_figure_3g_bubbles_in_the_x_basis(owner, audit):
    screen = owner()
    screen.press("Options…", ".example:has-text('Cluster')")
    screen.unfold()
    screen.type("Basis", "X")
    screen.type("θ values", "h1=0.05;h2=-0.7,0,0.7")
    audit(screen, "options")
    screen.press("Simulate")
    screen.sees("First look", ".rail")
    go_to(screen, h2=0.7)
    screen.press("Tools", ".tabs")
    screen.press("Bubbles")
    screen.press("Count bubbles")
    screen.sees("Power law", ".details")
    audit(screen, "3g")


def test_figure_4_the_falicov_kimball_model(owner, browse, audit):
    screen = example(owner, "Falicov–Kimball model")
    screen.train()
    audit(screen, "regimes")
    go_to(screen, U=6, T=0.01)
    screen.click(0, 0, SITES)
    screen.sees("Site 0 is held at")
    f, d = screen.numbers(".details")["value"].to_numpy().reshape(2, 16)
    assert np.corrcoef(f, (-1) ** np.indices((4, 4)).sum(axis=0).ravel())[0, 1] > 0.9
    assert np.corrcoef(f, d)[0, 1] < -0.9
    screen.press("f·d product")
    screen.sees("f·d product", ".canvas figcaption")
    product = screen.numbers().query("T < 0.01").set_index("U")["f·d product"]
    assert product[10] < product[1] / 2
    audit(screen, "4e")
    browse(screen.share()).sees("f·d product", ".canvas figcaption")


def test_the_decoder_is_dragged_and_sampled(owner, trained, audit):
    screen = owner(**trained, tab="model", part="decoder", fix=0)
    images = []
    for end in ("Home", "End"):
        slider = screen.page.get_by_role("slider", name="z1")
        bound = slider.get_attribute("aria-valuemin" if end == "Home" else "aria-valuemax")
        slider.press(end)
        screen.sees(f"z1 = {float(bound):.2f}", ".details")
        images.append(screen.numbers(".details")["value"])
    assert np.abs(images[0] - images[1]).max() > 0.2
    audit(screen, "decoder")
    screen.press("Draw new shots…")
    screen.type("Shots per point", 20)
    screen.press("Draw")
    screen.sees("Shots drawn from", ".header")
    screen.press("Data", ".tabs")
    screen.sees("6,400 (20 per point)")


@pytest.mark.parametrize("title", ["Mattis Ising glass", "Mattis XY gauge glass"])
def test_a_hidden_gauge_is_found_and_removed(owner, audit, title):
    screen = example(owner, title)
    screen.press("Tools", ".tabs")
    screen.press("Run PCA")
    screen.sees("Explained variance", ".details")
    audit(screen, "pca")
    screen.press("Gauge", ".details")
    screen.press("Look for a gauge")
    screen.sees("A pure gauge", ".details")
    audit(screen, "gauge")
    screen.press("Remove the gauge")
    screen.sees("gauge removed", ".header")
    screen.press("|Magnetisation|")
    screen.sees("|Magnetisation|", ".canvas figcaption")
    assert screen.numbers()["|Magnetisation|"].iloc[0] > 0.9

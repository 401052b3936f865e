"""Boundaries and names on maps."""

import numpy as np
import pytest

from phasescope.data import Layer, sweep
from phasescope.phases.boundaries import Boundary
from phasescope_ui.boundary_text import borders
from phasescope_ui.figures import style
from phasescope_ui.figures.diagram import diagram_figure
from phasescope_ui.figures.maps import Mark, map_figure
from phasescope_ui.figures.numbers import numbers
from phasescope_ui.figures.phases import Phases
from phasescope_ui.figures.plane import enclosed
from tests.ui.test_figures import SWEEPS, as_sent, grid, layer_of, plane_of

NAMES = ["<b>warm</b>", "cold"]


def divided(theta, level, kind=lambda place: "transition"):
    """Layers and phases for a boundary at which the linear function `level` is zero."""
    height = level(theta)
    labels, boundaries = 1 + (height > 0), []
    for a, b in sweep.edges(theta).tolist():
        if labels[a] != labels[b]:
            step = theta[b] - theta[a]
            place = theta[a] + step * height[a] / (height[a] - height[b])
            error = tuple(0.1 * np.abs(step))
            boundaries.append(Boundary(tuple(place), error, (1, 2), kind(place), "Why.", (a, b)))
    layers = {
        "phase": Layer("phase", "Phases", "", labels, scale="category"),
        "order2": layer_of(height.clip(0), key="order2"),
    }
    return layers, Phases(NAMES[: labels.max()], boundaries)


def named(figure, name):
    (trace,) = (trace for trace in figure["data"] if trace.get("name") == name)
    xy = np.array([trace["x"], trace["y"]], float).T
    return xy[np.isfinite(xy).all(axis=1)], trace


@pytest.mark.parametrize("theta", [theta for theta, _ in SWEEPS.values()], ids=SWEEPS)
def test_a_diagram_of_any_sweep_names_its_phases_and_exports_them(theta):
    layers, phases = divided(theta, lambda at: at.sum(axis=1) - np.median(at.sum(axis=1)) - 1e-4)
    plane, labels = plane_of(theta), layers["phase"].values
    figure = as_sent(diagram_figure(plane, layers, phases, [Mark("in", labels == 2)], 0))
    table = numbers(figure)
    assert table["phase"].tolist() == labels[plane.points].tolist()
    assert table["name"].tolist() == [NAMES[number - 1] for number in table["phase"]]
    texts = [note["text"] for note in figure["layout"]["annotations"]]
    assert len(texts) == table["phase"].nunique()
    assert not any("<b>warm" in text for text in texts)


@pytest.mark.parametrize("cut", [0, 2])
def test_a_slice_shows_its_own_boundary_whichever_axes_it_has(cut):
    theta = grid(np.arange(5), np.arange(6), [0, 1, 2])
    layers, phases = divided(theta, lambda at: at[:, 0] - 0.7 - at[:, 2])
    plane = plane_of(theta, ["1", "0"], {2: cut})
    xy, trace = named(as_sent(map_figure(plane, layers["order2"], phases=phases)), "transition")
    assert sorted(xy[:, 0]) == list(range(6))
    assert xy[:, 1] == pytest.approx(0.7 + cut)
    assert trace["error_y"]["array"][:6] == pytest.approx([0.1] * 6)
    assert trace["error_x"]["array"][:6] == [0] * 6


@pytest.mark.parametrize(("spacing", "at"), [("log", 5.5), ("linear", 5.5), ("even", 0.5)])
def test_a_boundary_on_a_curve_follows_the_spacing_of_its_axis(spacing, at):
    theta = grid([1, 10, 100, 1000])
    layers, phases = divided(theta, lambda at: at[:, 0] - 5.5, lambda place: "crossover")
    plane = plane_of(theta, spaced={0: spacing})
    band, line = as_sent(map_figure(plane, layers["order2"], phases=phases))["layout"]["shapes"]
    assert (line["x0"], line["name"]) == (pytest.approx(at), "crossover at p0 = 5.50 ± 0.90")
    assert band["x1"] - band["x0"] == pytest.approx(0.2 if spacing == "even" else 1.8)
    assert line["line"]["dash"] != "solid"


def test_a_line_that_turns_into_a_crossover_is_dashed_from_there_on():
    theta = grid(np.arange(4), np.arange(6))
    layers, phases = divided(
        theta, lambda at: at[:, 0] - 1.3, lambda at: "crossover" if at[1] > 2 else "transition"
    )
    figure = as_sent(map_figure(plane_of(theta), layers["order2"], phases=phases))
    assert sorted(named(figure, "transition")[0][:, 1]) == [0, 1, 2]
    assert sorted(named(figure, "crossover")[0][:, 1]) == [2, 3, 4, 5]
    (border,) = borders(plane_of(theta).parameters, phases)
    assert "a transition at 3 crossings, and a crossover at 3" in border.statement


def test_a_phase_is_filled_up_to_its_boundary():
    def level(at):
        return at[:, 0] + 0.6 * at[:, 1] - 3.1

    theta = grid(np.arange(6), np.arange(5))
    figure = diagram_figure(plane_of(theta), *divided(theta, level))
    places = np.random.default_rng(0).random((2000, 2)) * [5, 4]
    painted = 1 + (level(places.round()) > 0)
    for trace in figure["data"]:
        if "fill" in trace:
            number = 1 if trace["fillcolor"] == style.tint(1) else 2
            for part in np.column_stack([trace["x"], trace["y"]]).reshape(-1, 5, 2):
                painted[enclosed(places, part[:4])] = number
    assert np.array_equal(painted, 1 + (level(places) > 0))

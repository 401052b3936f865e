"""Regime cards, boundaries and suggestions, on planted phase diagrams."""

import numpy as np
import pytest

import phasescope as ps
from tests import builders

STAGGER = np.indices((4, 4)).sum(axis=0) % 2 - 0.5


def in_pocket(a, b):
    return (abs(a - 0.75) < 0.15) & (abs(b - 0.5) < 0.15)


@pytest.fixture(scope="module")
def run():
    """Dilute below a = 0.3 and dense above, with a staggered pocket in the dense part."""
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 12)

    def shots(a, b):
        return rng.random((120, 4, 4)) < (0.15 if a < 0.3 else 0.5) + in_pocket(a, b) * STAGGER / 2

    return ps.train(builders.sweep(shots, (4, 4), a=axis, b=axis), steps=300)


def test_a_pocket_gets_a_card_with_its_pattern(run):
    cards = ps.discover(run)
    pocket = np.flatnonzero(in_pocket(*run.data.theta.T)).tolist()
    (card,) = (card for card in cards if "small regime inside" in " ".join(card.notes))
    assert len(cards) == 3
    assert card.points == pocket
    assert card.formula.significant
    assert card.formula.auc_points == 1
    for images in (card.mean_image, card.conditionals):
        assert next(iter(images.values())) == pytest.approx(0.5 + STAGGER.ravel() / 2, abs=0.07)
    assert [boundary.kind for boundary in cards[0].boundaries] == ["transition"]


def test_the_next_points_lie_on_the_boundaries(run):
    first = ps.suggest(run).head(12)
    assert all("the boundary of phases" in reason for reason in first.reason)
    on_the_step = (first.a - 0.3).abs() < 0.05
    assert np.all(on_the_step | (np.hypot(first.a - 0.75, first.b - 0.5) < 0.25))
    assert first.priority.is_monotonic_decreasing


def test_planted_boundaries_persist_over_seeds(run):
    found = ps.stability(run, 1)
    assert [boundary.repeats for boundary in found.boundaries] == [1, 1]
    a = run.data.theta[:, 0]
    assert np.all(found.layer.values[abs(a - 0.32) < 0.06] == 1)
    assert np.all(found.layer.values[a < 0.2] == 0)


def test_noise_gets_one_card_and_no_formula():
    run = ps.train(builders.noise(3, size=4), steps=100)
    (card,) = ps.discover(run)
    assert (card.formula, card.boundaries, card.notes) == (None, [], [])
    assert set(ps.suggest(run).reason) == {"large errors"}


@pytest.mark.parametrize("axes", [{}, {"u": np.arange(6)}])
def test_a_jump_in_the_last_column_is_a_transition(axes):
    rng = np.random.default_rng(1)
    data = builders.sweep(
        lambda t, *_: rng.random((200, 11)) < (0.9 if t == 1 else 0.1),
        (11,),
        t=np.linspace(0, 1, 10),
        **axes,
    )
    cards = ps.discover(ps.train(data, steps=100))
    assert [boundary.kind for card in cards for boundary in card.boundaries] == ["transition"] * 2


def test_on_a_line_the_next_points_halve_the_steepest_steps():
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 21)
    data = builders.sweep(
        lambda t: rng.random((200, 16)) < 0.5 + 0.4 * np.tanh((t - 0.52) / 0.08), (4, 4), t=axis
    )
    found = ps.suggest(ps.train(data, steps=300)).t.to_numpy()
    assert np.isclose(found[:3], 0.525).any()
    assert np.all(np.abs(found - 0.52) < 0.25)


def test_order_that_flips_shows_once_a_site_is_fixed():
    rng = np.random.default_rng(0)

    def shots(t):
        return rng.random((600, 4, 4)) < 0.5 + 0.9 * t * rng.choice([-1, 1], (600, 1, 1)) * STAGGER

    run = ps.train(builders.sweep(shots, (4, 4), t=np.linspace(0, 1, 6)), steps=400)
    free, fixed = (image.mean[0] for image in run.conditionals_at(np.array([5])).values())
    assert free == pytest.approx(0.5, abs=0.1)
    assert fixed[1:] == pytest.approx(0.5 - 0.81 * STAGGER.ravel()[1:], abs=0.1)

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Normal, kl_divergence

from phasescope.data import Lattice
from phasescope.vae.layout import PADDING, shuffled_groups
from phasescope.vae.model import divergence, total_correlation
from phasescope.vae.optimizer import Optimizer, schedule
from tests.vae.systems import batch, random_data, random_model


def test_divergence_is_that_of_two_gaussians():
    mu, log_variance = torch.linspace(-2, 2, 7), torch.linspace(-5, 1, 7)
    exact = kl_divergence(Normal(mu, (log_variance / 2).exp()), Normal(0.0, 1.0))
    torch.testing.assert_close(divergence(mu, log_variance), exact)


@pytest.mark.parametrize("rho", [0.0, 0.8])
def test_total_correlation_of_a_known_gaussian(rho):
    rng = np.random.default_rng(0)
    mu = torch.tensor(rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], 1500)).float()
    z = mu + 0.5 * torch.tensor(rng.normal(size=mu.shape)).float()
    estimate = total_correlation(z, mu, torch.full_like(mu, np.log(0.25)), 10**6).mean()
    assert estimate == pytest.approx(-np.log(1 - (rho / 1.25) ** 2) / 2, abs=0.05)


def test_alpha_weighs_the_discrete_channel_against_the_real_one():
    data = random_data("hybrid", Lattice.regular((3,)))
    model = random_model(data)
    x, z = batch(model, data.channels), torch.zeros(1, 5)
    discrete, real, mixed, plain = (
        model.log_prob(x, model.around(x), z, a) for a in (1, 0, 0.8, None)
    )
    torch.testing.assert_close(mixed, 0.8 * discrete + 0.2 * real)
    torch.testing.assert_close(plain, discrete + real)


def descend(name, steps=5):
    """Our optimiser's weights after some steps on Σ w⁴, and the weights that it began with."""
    plan = random_model(
        random_data("binary", Lattice.regular((2,))), preset="paper", optimizer=name
    ).plan
    layer = torch.nn.Linear(3, 1, bias=False)
    start = torch.tensor([[0.5, -1.0, 2.0]])
    layer.weight.data = start.clone()
    optimizer = Optimizer(layer, plan, 100)
    for rate, _ in torch.from_numpy(schedule(plan, np.arange(steps))).float():
        optimizer.step(layer.weight.pow(4).sum(), rate)
    return layer.weight.detach(), start


def test_adam_agrees_with_pytorch():
    ours, weights = descend("adam")
    reference = torch.optim.Adam([weights.requires_grad_()], lr=1e-3)
    for _ in range(5):
        reference.zero_grad()
        weights.pow(4).sum().backward()
        reference.step()
    torch.testing.assert_close(ours, weights.detach())


def test_adabelief_follows_its_published_rule():
    ours, weights = descend("adabelief")
    mean = belief = 0
    for step in range(1, 6):
        gradient = 4 * weights**3
        mean = 0.9 * mean + 0.1 * gradient
        belief = 0.999 * belief + 0.001 * (gradient - mean) ** 2
        weights = weights - 1e-3 * mean / (1 - 0.9**step) / (belief / (1 - 0.999**step)).sqrt()
    torch.testing.assert_close(ours, weights)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), st.integers(1, 16))
def test_a_group_holds_distinct_shots_of_one_point(sizes, size):
    points = np.repeat(np.arange(len(sizes)), sizes)
    groups, owners = shuffled_groups(points, np.arange(len(points)), size, np.random.default_rng(0))
    real = groups != PADDING
    assert len(np.unique(groups[real])) == real.sum()
    assert np.all((points[groups] == owners[:, None]) | ~real)
    assert set(owners) == set(range(len(sizes)))

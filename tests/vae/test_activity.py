import numpy as np
import pytest

import phasescope as ps
from tests import builders
from tests.builders import sticky


@pytest.mark.parametrize(("points", "shots"), [(3, 500), (12, 300), (150, 200)])
def test_correlated_shots_of_one_distribution_give_no_latent(points, shots):
    rng = np.random.default_rng(0)
    data = builders.sweep(lambda t: sticky(rng, 0.3, shots, 10), (4, 4), t=range(points))
    summary = ps.train(data).summary()
    assert (summary["active_latents"], summary["regimes"]) == (0, 1)


@pytest.mark.parametrize(
    ("points", "shots", "memory"),
    [pytest.param(40, 200, 10, id="correlated shots"), pytest.param(3, 20, 1, id="a tiny sweep")],
)
def test_a_plain_change_is_found(points, shots, memory):
    rng, densities = np.random.default_rng(0), np.linspace(0.3, 0.9, points)
    run = ps.train(builders.sweep(lambda p: sticky(rng, p, shots, memory), (4, 4), p=densities))
    assert abs(np.corrcoef(run.latents[:, 0], densities)[0, 1]) > 0.85

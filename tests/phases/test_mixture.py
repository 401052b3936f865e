import numpy as np
import pytest

from phasescope.data import Layer
from phasescope.phases.regimes.mixture import find_regimes


@pytest.mark.parametrize("points", [12, 90, 3000])
def test_plateaus_are_found_however_fine_the_grid(points):
    plateau = np.arange(points) * 3 // points
    values = np.array([1.0, -1.2, 0.1])[plateau] + np.random.default_rng(0).normal(0, 0.03, points)
    layer = Layer("z1", "", "", values, np.full(points, 0.03))
    assert np.array_equal(find_regimes([layer], points), plateau + 1)

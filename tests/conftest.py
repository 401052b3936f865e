import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

if "PYTEST_XDIST_WORKER" in os.environ:
    # Parallel test processes that each spin on every core slow one another many times over.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def test_data():
    """The folder with `reference/` and `public/`."""
    if "PHASESCOPE_TEST_DATA" not in os.environ:
        pytest.skip("PHASESCOPE_TEST_DATA is not set")
    return Path(os.environ["PHASESCOPE_TEST_DATA"])

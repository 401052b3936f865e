import pytest

from tests.server.bench import Bench, ordering


@pytest.fixture
def bench(tmp_path):
    """An empty server."""
    return Bench(tmp_path / "home")


@pytest.fixture
def dataset(bench):
    return bench.add(ordering())


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A server that holds one result of most kinds, by name in `ids`. Leave those as they are."""
    bench = Bench(tmp_path_factory.mktemp("finished") / "home")
    bench.ids = bench.fill()
    return bench

"""`pytest -m slow tests/browser --basetemp DIR` leaves a screenshot of every page in DIR."""

import re
from urllib.parse import urlencode, urlsplit

import pytest

from phasescope import readers
from tests.browser import audit as auditing
from tests.browser.driver import Screen, chromium
from tests.live import serving, until

_UNSIZED_FORMULA = re.compile(r"Error: <svg> attribute \w+: Expected \w+, .*NaN(ex| NaN)")


@pytest.fixture(scope="session")
def server():
    """Under a path prefix, so that every flow also proves that one works."""
    with serving(PHASESCOPE_PREFIX="/lab/scope") as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    """Playwright holds the thread's event loop, which other modules need back."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def browse(browser):
    """Opens an address in a fresh profile, which must log no error and ask no other host."""
    screens = []

    def open_address(address, **options):
        screens.append((Screen(browser, address, **options), urlsplit(address).netloc))
        return screens[-1][0]

    yield open_address
    # MathJax logs sizes of NaN for a formula that left the page before its turn. None may be on it.
    pages = [screen.page for screen, _ in screens if not screen.page.is_closed()]
    unsized = sum(page.locator('mjx-container svg[width="NaNex"]').count() for page in pages)
    for screen, _ in screens:
        screen.context.close()
    assert not unsized
    for screen, host in screens:
        assert not [error for error in screen.errors if not _UNSIZED_FORMULA.match(error)]
        assert screen.hosts <= {host}


@pytest.fixture
def owner(server, browse):
    """Opens a view of the shared server with the owner's key."""
    yield lambda **view: browse(f"{server.link}&{urlencode(view)}")
    # What a failed test leaves running must not hold up the next.
    for job in server.api.call("GET", "/jobs", params={"state": ["queued", "running"]}):
        server.api.call("POST", f"/jobs/{job['id']}/cancel")


@pytest.fixture
def audit(tmp_path):
    return lambda screen, name, *sizes: auditing.audit(screen, tmp_path / name, *sizes)


@pytest.fixture
def stored(server, tmp_path):
    """Adds a data set to the shared server, and gives its id once it has its first maps."""

    def add(data):
        readers.save(data, tmp_path / "sweep.npz")
        dataset = server.api.add(tmp_path / "sweep.npz")
        for job in server.api.call("GET", "/jobs", params={"dataset": dataset}):
            server.api.wait(job["id"])
        return dataset

    return add


@pytest.fixture(scope="session")
def train(server):
    """Gives the id of a new run, once it has its cards."""

    def run_on(dataset, name="", **settings):
        run = server.api.do("train", dataset=dataset, name=name, settings=settings)
        cards = until(lambda: server.api.call("GET", "/jobs", params={"run": run, "kind": "cards"}))
        server.api.wait(cards[0]["id"])
        return run

    return run_on


@pytest.fixture
def neel(owner, trained):
    """The Néel core against the striped one."""
    screen = owner(**trained)
    screen.lasso((-0.03, 0.35), (0.07, 0.55))
    screen.press("Out")
    screen.lasso((1.05, 1.53), (0.07, 0.55))
    screen.sees("20 points in, against 25 out")
    return screen


@pytest.fixture(scope="session")
def trained(server, train):
    """The view of a run on the J1–J2 model, with J2 and h in steps of 0.1."""
    settings = {"theta": "J2=0:1.5:16;h=0.1:2:20", "shots": 300}
    data = server.api.do("simulate", system="j1j2", settings=settings)
    return {"data": data, "run": train(data)}

"""How long the dashboard takes to answer, measured inside headless Chromium.

A time runs from the release of the mouse button to the first frame after the last change that it
causes. Clicks, changes of layer and links are timed while another run is being trained.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.clock import Row, seconds
from tests.browser.driver import Screen, chromium
from tests.live import Server, serving, until

COLUMNS = ("What", "Measured")
REPEATS = 20
LINKS = 5

_STOPWATCH = """() => {
    addEventListener("mouseup", (event) => { window.start = event.timeStamp }, true);
    const counts = ({ target }) =>
        (target.closest ? target : target.parentElement)?.matches(
            ":is(.canvas, .details) *:not(.hoverlayer, .hoverlayer *)");
    new MutationObserver((changes) => {
        if (changes.some(counts)) requestAnimationFrame(() => { window.end = performance.now() });
    }).observe(document.body, { subtree: true, childList: true, characterData: true });
}"""

_FIRST_SIGHT = """(selector, text) => {
    const look = () => document.querySelector(selector)?.textContent.includes(text)
        ? (window.seen = performance.now()) : requestAnimationFrame(look);
    window.seen = 0;
    look();
}"""


def large_grid(path: Path) -> Path:
    """100 × 100 points of 4 × 4 sites, with a disc of checkerboard order."""
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 100)
    order = 0.4 / (1 + np.exp(40 * (np.hypot(*np.meshgrid(axis - 0.6, axis - 0.4)) - 0.3)))
    chance = 0.5 + order[..., None, None, None] * (-1) ** np.indices((4, 4)).sum(axis=0)
    snapshots = rng.random((100, 100, 30, 4, 4)) < chance
    np.savez(path, snapshots=snapshots.astype(np.int8), a=axis, b=axis)
    return path


def _answered(screen: Screen) -> float:
    screen.page.wait_for_timeout(100)
    screen.settle()
    return float(screen.page.evaluate("(end - start) / 1000"))


def _until_seen(screen: Screen, button: str, selector: str, text: str) -> float:
    screen.page.evaluate(f"args => ({_FIRST_SIGHT})(...args)", [selector, text])
    screen.page.get_by_role("button", name=button, exact=True).click()
    until(lambda: screen.page.evaluate("seen"), pause=0.25)
    return float(screen.page.evaluate("(seen - start) / 1000"))


def _link_drawn(browser: Any, link: str) -> float:
    """In a fresh profile, with nothing cached."""
    screen = Screen(browser, "about:blank")
    # Chromium is still starting the new profile's processes.
    screen.page.wait_for_timeout(1000)
    screen.page.add_init_script(f"({_FIRST_SIGHT})('.canvas .hm', '')")
    screen.page.goto(link)
    seen = until(lambda: screen.page.evaluate("seen"), pause=0.25)
    screen.context.close()
    return float(seen / 1000)


def _timings(server: Server, browser: Any, data: str) -> Iterator[tuple[str, float]]:
    def idle() -> bool:
        return all(job["ended"] for job in server.api.call("GET", "/jobs"))

    until(idle)
    screen = Screen(browser, f"{server.link}&data={data}")
    screen.page.evaluate(_STOPWATCH)
    yield "click to the first latent map", _until_seen(screen, "Train", ".canvas .cbtitle", "z1")
    screen.sees("Where to measure next", ".details")
    heat = screen.traces()[0]
    screen.lasso(np.percentile(heat["x"], [5, 35]), np.percentile(heat["y"], [5, 45]))
    yield "click to a formula", _until_seen(screen, "Find a formula", ".formula mjx-container", "")
    link = screen.share()

    long = {"kind": "train", "dataset": data, "settings": {"steps": 10**7}}
    training = server.api.call("POST", "/jobs", long)["id"]
    until(lambda: server.api.call("GET", f"/jobs/{training}/live")["history"])
    rng = np.random.default_rng(0)

    def timed(gesture: Callable[[int], None]) -> float:
        times = []
        for turn in range(REPEATS):
            gesture(turn)
            times.append(_answered(screen))
        return float(np.percentile(times, 95))

    def click(_: int) -> None:
        screen.click(rng.choice(heat["x"]), rng.choice(heat["y"]))

    maps = screen.page.locator(".rail .section:has-text('First look') .item")
    yield "click on a point, p95", timed(click)
    yield "change of layer, p95", timed(lambda turn: maps.nth(turn % maps.count()).click())
    screen.context.close()
    yield (
        "shared link drawn, median",
        float(np.median([_link_drawn(browser, link) for _ in range(LINKS)])),
    )
    server.api.call("POST", f"/jobs/{training}/cancel")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, serving() as server, chromium() as browser:
        makers = {
            "J1–J2 example": lambda: server.api.do("simulate", system="j1j2"),
            "Rydberg example": lambda: server.api.do("simulate", system="rydberg"),
            "100 × 100 grid": lambda: server.api.add(large_grid(Path(folder) / "grid.npz")),
        }
        for name, make in makers.items():
            for what, measured in _timings(server, browser, make()):
                yield f"{name}: {what}", seconds(measured)

"""Take the pictures of the README and the guide: `python -m tests.browser.screenshots`."""

import tempfile
from pathlib import Path

from phasescope import readers, systems
from tests.browser.driver import Screen, chromium
from tests.live import serving

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def main():
    with tempfile.TemporaryDirectory() as folder, serving() as server, chromium() as browser:
        screen = Screen(browser, server.link, (1366, 768))

        def take(name):
            screen.page.mouse.move(0, 0)
            screen.page.wait_for_timeout(500)
            screen.page.screenshot(path=IMAGES / f"{name}.png")

        file = Path(folder) / "rydberg.npz"
        readers.save(systems.simulate("rydberg"), file)
        screen.upload("Drop your snapshots", file)
        screen.sees("Is this your data?")
        screen.type("Names of the parameters", "Rb/a, Δ/Ω")
        screen.press("Preview changes")
        screen.sees("Δ/Ω = ")
        take("upload")

        screen.press("Keep this data set")
        screen.sees("Boundaries", ".details")
        screen.typeset()
        take("phases")

        screen.train()
        screen.show("Latent z2")
        screen.typeset()
        take("regimes")

        screen.click(1.56, screen.traces()[0]["y"][-4])
        take("point")

        screen.visit(f"{server.url}/?data={screen.view['data']}&run={screen.view['run']}")
        screen.show("Phases")
        left = [(1.5, 4.72), (1.5, 4.05), (1.42, 3.9), (1.42, 2.2)]
        right = [(1.6, 2.15), (1.75, 2.55), (1.85, 3.2), (1.93, 4.4), (1.93, 4.72)]
        screen.drag(*left, *right, left[0])
        screen.press("Find a formula")
        screen.sees("Best classifier", ".details")
        screen.typeset()
        screen.show("Phases")
        take("workspace")


if __name__ == "__main__":
    main()

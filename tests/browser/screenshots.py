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
        screen.drag((1.5, 4.7), (1.5, 3.1), (1.55, 2.9), (1.7, 3.1), (1.77, 4.7), (1.5, 4.7))
        screen.press("Leave a margin")
        screen.find_formula()
        screen.show("Phases")
        take("workspace")


if __name__ == "__main__":
    main()

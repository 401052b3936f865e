"""The dashboard in headless Chromium, used with a mouse and by visible names, as a person would.

The browser tests, the guide's screenshots and the browser benchmark all drive it through this.
"""

import json
import re
import shutil
import time
from contextlib import contextmanager
from io import BytesIO
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
from playwright.sync_api import expect, sync_playwright

from tests.live import until

PATIENCE_MS = 120_000
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
MAP = ".canvas .js-plotly-plot"
_GLYPHS = """formula => String.fromCodePoint(
    ...[...formula.querySelectorAll("svg [data-c]")].map(glyph => parseInt(glyph.dataset.c, 16)))"""

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        found = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=found, args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


class Screen:
    """A browser profile of its own, with no cookie but those that `address` sets."""

    def __init__(self, browser, address, size=(1366, 768), **options):
        viewport = {"width": size[0], "height": size[1]}
        self.context = browser.new_context(viewport=viewport, **options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = self.context.new_page()
        self.errors, self.hosts, self._pending = [], set(), set()
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        self.page.on("pageerror", lambda error: self.errors.append(error.stack or str(error)))
        self.page.on("request", self._asked)
        self.page.on("requestfinished", lambda request: self._pending.discard(request))
        self.page.on("requestfailed", lambda request: self._pending.discard(request))
        self.visit(address)

    def _asked(self, request):
        self._pending.add(request)
        if request.url.startswith("http"):
            self.hosts.add(urlsplit(request.url).netloc)

    def visit(self, address):
        self._pending.clear()
        self.page.goto(address)
        self.settle()

    def settle(self):
        """Wait until no button waits, no request is on its way and every figure is drawn."""
        drawn = """() => !document.querySelector('[data-act][aria-busy]') && [
            ...document.querySelectorAll('main .dash-graph')].every(
            graph => graph.querySelector('.main-svg') && !graph.matches('.dash-graph--pending'))"""
        quiet, deadline = 0, time.monotonic() + PATIENCE_MS / 1000
        while quiet < 3:
            assert time.monotonic() < deadline, f"The page never settles: {self._pending}"
            self.page.wait_for_timeout(40)
            quiet = quiet + 1 if self.page.evaluate(drawn) and not self._pending else 0

    @property
    def view(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query))

    def field(self, name):
        """Of the view, once it is set."""
        return until(lambda: self.view.get(name))

    def _within(self, where):
        dialog = self.page.get_by_role("dialog")
        return self.page.locator(where) if where else dialog if dialog.count() else self.page

    def press(self, name, where=None):
        scope = self._within(where)
        button, link = (
            scope.get_by_role(role, name=name, exact=True) for role in ("button", "link")
        )
        button.or_(link).first.click()
        self.settle()

    def show(self, start):
        """The first map whose title starts so."""
        self.page.locator(".rail .item").filter(has_text=re.compile(f"^{start}")).first.click()
        self.settle()

    def type(self, label, text):
        self._within(None).get_by_role("textbox", name=label, exact=True).fill(str(text))

    def choose(self, label, option):
        self._within(None).get_by_label(label, exact=True).first.click()
        self.page.get_by_role("option", name=option).first.click()
        self.settle()

    def sees(self, text, where="body"):
        expect(self.page.locator(where).first).to_contain_text(text)
        self.settle()

    def unfold(self, summary="More settings"):
        self._within(None).get_by_text(summary, exact=True).first.click()

    def train(self):
        self.press("Train")
        self.sees("Where to measure next", ".details")
        self.sees("Latent z1", ".canvas figcaption")

    def find_formula(self):
        self.press("Find a formula")
        return self.formula()

    def formula(self):
        expect(self.page.locator(".details .formula svg").first).to_be_visible()
        return json.loads(self.download("JSON"))

    def typeset(self, where=".details"):
        """The characters that MathJax has drawn there, one string for each formula."""
        expect(self.page.locator(f"{where} .math svg").first).to_be_visible()
        self.settle()
        return self.page.locator(f"{where} .math").evaluate_all(f"all => all.map({_GLYPHS})")

    def as_typeset(self, latex):
        """What `typeset` gives if this is the formula shown."""
        return self.page.evaluate(f"latex => ({_GLYPHS})(MathJax.tex2svg(latex))", latex)

    def refused(self, text):
        """Wait for the notice of a failed action, whose button must be usable again."""
        notice = self.page.get_by_role("alert").filter(has_text=text).first
        expect(notice).to_be_visible()
        self.settle()
        notice.get_by_label("Dismiss").click()
        expect(notice).to_have_count(0)

    def back(self):
        self.page.go_back()
        self.settle()

    def layout(self, plot=MAP):
        return self.page.locator(plot).first.evaluate("plot => plot.layout")

    def numbers(self, where=".canvas"):
        """The CSV of the first figure there."""
        return pd.read_csv(BytesIO(self.download("CSV", where)))

    def upload(self, name, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name=name).click()
        chooser.value.set_files(paths)

    def download(self, name, where=None):
        with self.page.expect_download() as download:
            self._within(where).get_by_text(name, exact=True).first.click()
        return download.value.path().read_bytes()

    def pixels(self, points, plot=MAP):
        """Where points of a figure's own axes are on the screen."""
        figure = self.page.locator(plot).first
        figure.scroll_into_view_if_needed()
        return figure.evaluate(
            """(plot, points) => {
                const {xaxis, yaxis} = plot._fullLayout, box = plot.getBoundingClientRect();
                return points.map(([x, y]) => [
                    box.x + xaxis._offset + xaxis.d2p(x), box.y + yaxis._offset + yaxis.d2p(y)]);
            }""",
            [list(map(float, point)) for point in points],
        )

    def hover(self, x, y, plot=MAP):
        """Plotly takes a click for the point that it last showed under the mouse."""
        self.page.mouse.move(0, 0)
        self.page.mouse.move(*self.pixels([(x, y)], plot)[0], steps=2)
        self.page.locator(f"{plot} .hovertext").first.wait_for()
        self.page.wait_for_timeout(100)

    def click(self, x, y, plot=MAP):
        self.hover(x, y, plot)
        self.page.mouse.down()
        self.page.mouse.up()
        self.settle()

    def drag(self, *corners, plot=MAP):
        """A lasso through the corners, or a box between two of them."""
        first, *rest = self.pixels(corners, plot)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for corner in rest:
            self.page.mouse.move(*corner, steps=4)
        self.page.mouse.up()
        self.settle()

    def lasso(self, xs, ys, plot=MAP):
        (left, right), (bottom, top) = xs, ys
        self.drag(
            (left, bottom), (right, bottom), (right, top), (left, top), (left, bottom), plot=plot
        )

    def traces(self, plot=MAP):
        return self.page.locator(plot).first.evaluate("plot => plot.data")

    def share(self, **choices):
        self.press("Share")
        for label, option in choices.items():
            self.choose(label, option)
        self.press("Create link")
        link = self.page.get_by_role("textbox", name="Link", exact=True).input_value()
        self.press("Close")
        expect(self.page.get_by_role("dialog")).to_have_count(0)
        return link

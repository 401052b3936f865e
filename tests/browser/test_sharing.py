"""Links, figures and the report."""

import struct
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.browser.audit import PHONE
from tests.server.bench import ORDERED, ordering

pytestmark = pytest.mark.slow


def test_a_link_opens_its_view_on_a_phone_and_changes_nothing(owner, browse, trained, audit):
    screen = owner(**trained, colours="cividis")
    screen.lasso((-0.03, 0.35), (0.07, 0.55))
    screen.find_formula()
    link = screen.share()
    guest = browse(link, size=PHONE, is_mobile=True, has_touch=True)
    guest.formula()
    assert guest.view == screen.view
    guest.page.evaluate("scrollTo(0, 0)")
    audit(guest, "formula", [PHONE])
    guest.show("Latent z1")
    guest.sees("Latent z1", ".canvas figcaption")
    guest.page.touchscreen.tap(*guest.pixels([(1.2, 0.5)])[0])
    guest.sees("J2 = 1.2, h = 0.5", ".details")
    guest.sees("Raw shots were not shared")
    offered = set()
    for tab in ("Phases", "Data", "Regimes", "Point", "Formula", "Model", "Tools"):
        guest.press(tab, ".tabs")
        offered |= set(guest.page.locator("button, a").all_inner_texts())
        expect(guest.page.locator(".problem")).to_have_count(0)
        audit(guest, tab, [PHONE])
    assert not offered & {"Share", "Find a formula", "Delete…", "Download", "Run PCA", "New run…"}


def test_raw_shots_and_an_expiry_are_the_owners_choice(server, owner, browse, trained):
    screen = owner(**trained, point=5, tab="point")
    link = screen.share(**{"Raw shots": "Include them", "Expires": "After a week"})
    browse(link).sees("Single shots", ".details")
    assert server.api.call("GET", "/shares")[0]["expires"]


def test_a_figure_is_exported_as_vectors_pixels_and_numbers(owner, trained):
    screen = owner(**trained)
    drawing = ElementTree.fromstring(screen.download("SVG", ".canvas"))
    assert {"J2", "h", "transition"} <= set(drawing.itertext())
    width, _ = struct.unpack(">II", screen.download("PNG", ".canvas")[16:24])
    assert width > 1500
    table = screen.numbers()
    x, y, z1, error = table
    assert (x, y, z1[:9], error, len(table)) == ("J2", "h", "Latent z1", "standard error", 320)


def test_the_report_holds_the_present_names_and_the_users_formulas(
    server, owner, browse, stored, train, tmp_path
):
    data = stored(ordering())
    screen = owner(data=data, run=train(data, "Second try", steps=120), tab="data")
    formula = server.api.do("fit", dataset=data, inside=ORDERED, name="alignment")
    correlation = server.api.call("GET", f"/datasets/{data}")["correlation"]
    screen.sees(correlation, ".details")
    screen.press("Rename…")
    screen.type("Name", "<i>Renamed</i>")
    screen.press("Save")
    screen.press("Export")
    (tmp_path / "report.html").write_bytes(screen.download("Report"))
    report = browse((tmp_path / "report.html").as_uri(), offline=True)
    report.sees("<i>Renamed</i>", "h1")
    report.sees("Second try")
    report.sees(correlation)
    section = "section:has(h3:text('alignment'))"
    report.sees(server.api.call("GET", f"/jobs/{formula}/result")["facts"]["verdict"], section)
    report.sees("SR1 on all sites", section)


def test_the_report_opens_with_no_network(server, owner, browse, trained, audit, tmp_path):
    screen = owner(**trained)
    screen.press("Export")
    audit(screen, "export")
    (tmp_path / "report.html").write_bytes(screen.download("Report"))
    report = browse((tmp_path / "report.html").as_uri(), offline=True)
    report.sees(server.api.call("GET", f"/datasets/{trained['data']}")["checksum"])
    report.sees("Regime 1")
    assert report.page.locator("math").count()
    figures = report.page.locator("figure")
    expect(figures.filter(has=report.page.locator(".main-svg"))).to_have_count(figures.count())
    assert b"stripes" in report.download("SVG")
    assert len(report.numbers("main")) == 320
    audit(report, "report")

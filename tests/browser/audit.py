"""What must hold on every page: nothing clipped, and no serious fault of accessibility."""

from axe_playwright_python.sync_playwright import Axe

DESKTOPS = ((1920, 1080), (1366, 768))
PHONE = (390, 844)

_CLIPPED = """() => {
    const name = (part) => part.textContent.slice(0, 40);
    const frames = "html, .header, .centre, .details .scroll, .card, .step, [role=dialog]";
    const overfull = [...document.querySelectorAll(frames)].filter(
        (frame) => frame.scrollWidth > frame.clientWidth + 1);
    const cut = [...document.querySelectorAll("main .main-svg text")].filter((text) => {
        if (text.closest(".hoverlayer") || !text.textContent) return false;
        const [inner, outer] = [text, text.closest("svg")].map((e) => e.getBoundingClientRect());
        return inner.width && (inner.left < outer.left - 2 || inner.right > outer.right + 2
            || inner.top < outer.top - 3 || inner.bottom > outer.bottom + 3);
    });
    const misfit = [...document.querySelectorAll("main .js-plotly-plot")].filter(
        (plot) => Math.abs(plot.querySelector(".main-svg").clientWidth - plot.clientWidth) > 2);
    return [...overfull, ...cut, ...misfit].map(name);
}"""


def audit(screen, picture, sizes=DESKTOPS):
    """Leaves a screenshot for each size, whose name starts with the path `picture`."""
    for width, height in sizes:
        screen.page.set_viewport_size({"width": width, "height": height})
        for _ in range(20):
            screen.settle()
            if not (clipped := screen.page.evaluate(_CLIPPED)):
                break
        screen.page.screenshot(path=f"{picture}-{width}.png", animations="disabled")
        assert not clipped, clipped
    found = Axe().run(screen.page, options={"resultTypes": ["violations"]}).response["violations"]
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    faults = [(fault["id"], node["html"][:200]) for fault in serious for node in fault["nodes"]]
    assert not faults, faults

"""The frame of every page: the header, and which page the address asks for."""

from dash import html

from phasescope_server.client import ApiError
from phasescope_server.schemas import JobDetail
from phasescope_ui import widgets as w
from phasescope_ui.actions import address
from phasescope_ui.pages import access, compare, home, jobs, records, upload
from phasescope_ui.panels import Node, Panel, panel, slot
from phasescope_ui.visit import Visit
from phasescope_ui.workspace import axes, canvas, details, rail, selecting, sharing
from phasescope_ui.workspace.scene import JOB_ID

_PAGES: dict[str, tuple[str, Panel]] = {
    "compare": ("Compare", compare.compare),
    "jobs": ("Jobs", jobs.jobs),
    "links": ("Links", access.links),
    "members": ("Members", access.members),
}


async def _dataset(visit: Visit) -> JobDetail | None:
    """The data set in view. It is not watched: that would redraw the page with every action."""
    if (visit.member and visit.get("page") in _PAGES) or not JOB_ID.fullmatch(visit.get("data")):
        return None
    return await visit.api.job(visit.get("data"))


def _link(visit: Visit, page: str) -> str:
    """Compare starts from the data set and the run in view."""
    if page == "compare":
        return address(page=page, data=visit.get("data"), run=visit.get("run"))
    return address(page=page)


@panel
async def header(visit: Visit) -> Node:
    share = visit.visitor.share
    start = f"?{share.view}" if share else "?"
    items: list[Node] = [html.A("Phasescope", href=start, className="brand")]
    try:
        data = await _dataset(visit)
    except ApiError:
        data = None
    visit.watch(*filter(None, [data]))
    working = data is not None and data.state == "done" and not data.draft
    if data and working:
        items.append(html.H1(records.title(data), title=records.title(data)))
        items.append(data.summary.get("simulated") and w.badge("simulated"))
    current = visit.get("page")
    links = [
        html.A(name, href=_link(visit, page), className="current" if page == current else "")
        for page, (name, _) in _PAGES.items()
        if page != "members" or visit.visitor.role == "owner"
    ]
    leave = html.Button("Sign out", className="link")
    out = html.Form(leave, method="post", action=f"{visit.visitor.base}/signout")
    right = w.box(
        "row end",
        html.Nav([*links, out]) if visit.member else w.badge("shared, read-only"),
        working and w.button(visit, sharing.ask_export, "Export"),
        working and w.button(visit, sharing.ask_share, "Share", look="filled"),
    )
    return w.present([*items, right])


@panel
async def page(visit: Visit) -> Node:
    if visit.member and visit.get("page") in _PAGES:
        return await _PAGES[visit.get("page")][1](visit)
    data = await _dataset(visit)
    if data is None:
        back = w.box("empty", w.note("Press Phasescope, above, to return to the shared view."))
        return await home.home(visit) if visit.member else back
    if data.state != "done" or data.draft:
        visit.watch(data)
        return await upload.pending(visit, data)
    centre = w.box(
        "centre",
        await slot(visit, selecting.toolbar, className="toolbar"),
        await slot(visit, axes.slices),
        await slot(visit, canvas.canvas, className="canvas"),
        await slot(visit, canvas.next_step, role="status"),
    )
    return w.box(
        "workspace",
        await slot(
            visit, rail.rail, className="rail scroll", role="navigation", **{"aria-label": "Maps"}
        ),
        centre,
        await slot(visit, details.details, className="details"),
    )

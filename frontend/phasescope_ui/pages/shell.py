"""The frame of every page: the header, and which page the address asks for."""

from dash import html

from phasescope_server.briefs import DatasetBrief
from phasescope_server.client import ApiError
from phasescope_server.schemas import JobDetail
from phasescope_ui import widgets as w
from phasescope_ui.actions import address
from phasescope_ui.context import Context
from phasescope_ui.pages import access, compare, home, jobs, records, upload
from phasescope_ui.panels import Node, Panel, panel, slot
from phasescope_ui.workspace import axes, canvas, details, phases, rail, selecting, sharing
from phasescope_ui.workspace.current import JOB_ID

_PAGES: dict[str, tuple[str, Panel]] = {
    "compare": ("Compare", compare.compare),
    "jobs": ("Jobs", jobs.jobs),
    "links": ("Links", access.links),
    "members": ("Members", access.members),
}


async def _dataset(context: Context) -> JobDetail | None:
    """The data set in view. It is not watched: that would redraw the page with every action."""
    if (context.member and context.get("page") in _PAGES) or not JOB_ID.fullmatch(
        context.get("data")
    ):
        return None
    return await context.api.job(context.get("data"))


def _link(context: Context, page: str) -> str:
    """Compare starts from the data set and the run in view."""
    if page == "compare":
        return address(page=page, data=context.get("data"), run=context.get("run"))
    return address(page=page)


@panel
async def header(context: Context) -> Node:
    share = context.visitor.share
    start = f"?{share.view}" if share else "?"
    items: list[Node] = [html.A("Phasescope", href=start, className="brand")]
    try:
        data = await _dataset(context)
    except ApiError:
        data = None
    context.watch(*filter(None, [data]))
    working = data is not None and data.state == "done" and not data.draft
    if data and working:
        items.append(html.H1(records.title(data), title=records.title(data)))
        items.append(data.brief(DatasetBrief).simulated and w.badge("simulated"))
    opened = context.get("page")
    links = [
        html.A(name, href=_link(context, page), className="current" if page == opened else "")
        for page, (name, _) in _PAGES.items()
        if page != "members" or context.visitor.role == "owner"
    ]
    leave = html.Button("Sign out", className="link")
    out = html.Form(leave, method="post", action=f"{context.visitor.base}/signout")
    right = w.box(
        "row end",
        html.Nav([*links, out]) if context.member else w.badge("shared, read-only"),
        working and w.button(context, sharing.ask_export, "Export"),
        working and w.button(context, sharing.ask_share, "Share", look="filled"),
    )
    return w.present([*items, right])


@panel
async def page(context: Context) -> Node:
    if context.member and context.get("page") in _PAGES:
        return await _PAGES[context.get("page")][1](context)
    data = await _dataset(context)
    if data is None:
        back = w.box("empty", w.note("Press Phasescope, above, to return to the shared view."))
        return await home.home(context) if context.member else back
    if data.state != "done" or data.draft:
        context.watch(data)
        return await upload.pending(context, data)
    await phases.ask_once(context)
    centre = w.box(
        "centre",
        await slot(context, selecting.toolbar, className="toolbar"),
        await slot(context, axes.slices),
        await slot(context, canvas.canvas, className="canvas"),
        await slot(context, canvas.next_step, role="status"),
    )
    return w.box(
        "workspace",
        await slot(
            context, rail.rail, className="rail scroll", role="navigation", **{"aria-label": "Maps"}
        ),
        centre,
        await slot(context, details.details, className="details"),
    )

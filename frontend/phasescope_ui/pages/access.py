"""Who can get in: share links and members' keys."""

import dash_mantine_components as dmc
from dash import html

from phasescope_server.schemas import Share
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action
from phasescope_ui.context import Context
from phasescope_ui.forms import Form
from phasescope_ui.pages import records
from phasescope_ui.panels import Node
from phasescope_ui.text import count


def copy(text: str) -> Node:
    return dmc.CopyButton("Copy", value=text, copiedChildren="Copied", variant="default", size="xs")


async def links(context: Context) -> Node:
    context.watch()
    rows = [await _link(context, share) for share in await context.api.shares()]
    listing = w.table(["Link", "Data set", "Made", "Expires", "Raw shots", ""], rows)
    empty = w.note("No link yet. Open a data set and press Share.")
    about = w.note("Each link opens one view, read-only, for anyone who has it.")
    return w.box(
        "sheet stack",
        html.H1("Share links"),
        about,
        w.box("card listing links", listing if rows else empty),
    )


async def _link(context: Context, share: Share) -> list[Node]:
    revoke = w.button(context, revoke_link, "Revoke", share.id)
    return [
        html.A(share.name or "Open", href=share.path, target="_blank"),
        records.title(await context.job(share.dataset)),
        f"{w.ago(share.created)} by {share.maker}",
        f"{share.expires:%d %b %Y}" if share.expires else "never",
        "included" if share.shots else "private",
        w.box("row end", copy(context.origin + share.path), revoke),
    ]


@action
async def revoke_link(context: Context, share: str, _: Fields) -> Outcome:
    await context.api.delete("shares", share)
    return Outcome(notice="The link no longer opens.")


async def members(context: Context) -> Node:
    context.watch()
    rows = [
        [
            member.name,
            w.ago(member.created),
            w.box("row end", w.button(context, ask_revoke_key, "Revoke", member.id)),
        ]
        for member in await context.api.members()
    ]
    form = Form(context, add_member)
    about = "Each member signs in with a personal key, and can see and change all data sets."
    listing = w.table(["Member", "Added", ""], rows) if rows else w.note("Only you have a key.")
    add = form("Add member", form.text("name", "Name"), kind="form inline")
    return w.box(
        "sheet narrow stack",
        html.H1("Members"),
        w.note(about),
        w.box("card stack listing", listing, add),
    )


@action
async def add_member(context: Context, _: str, fields: Fields) -> Outcome:
    member = await context.api.add_member(fields["name"])
    key = dmc.TextInput(label="Key", value=member.key, readOnly=True, size="xs", className="grow")
    about = w.note("Hand it over now: it is stored hashed and cannot be shown again.")
    content = w.box("stack", w.box("form inline", key, copy(member.key)), about)
    return Outcome(dialog=(f"The key of {member.name}", content))


@action
async def ask_revoke_key(context: Context, member: str, _: Fields) -> Outcome:
    names = {known.id: known.name for known in await context.api.members()}
    if member not in names:
        return Outcome(notice="This key was revoked already.")
    made = sum(share.maker == names[member] for share in await context.api.shares())
    text = "The key stops working at once, and cannot be restored. Their data sets and runs stay."
    if made:
        text += f" This also ends the {count(made, 'share link')} that they made."
    title = f"Revoke the key of {names[member]}?"
    return records.confirmation(context, title, text, revoke_key, "Revoke the key", member)


@action
async def revoke_key(context: Context, member: str, _: Fields) -> Outcome:
    await context.api.delete("members", member)
    return Outcome(notice="The key no longer works.")

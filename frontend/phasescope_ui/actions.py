"""Actions: what a button, a form, an upload or a gesture on a figure does."""

import logging
import secrets
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from dash import set_props
from pydantic import ValidationError

from phasescope.errors import PhasescopeError
from phasescope.validation import complaints
from phasescope_ui.context import Context
from phasescope_ui.panels import Node
from phasescope_ui.text import label_of

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Outcome:
    change: str = ""
    """From `change` or `address`."""
    dialog: tuple[str, Node] | None = None
    """A title and content. Any other outcome closes the dialog that is open."""
    notice: str = ""


Action = Callable[[Context, str, Fields], Awaitable[Outcome]]
"""Takes the argument that its button was given, and the fields of the button's form."""

_ACTIONS: dict[str, Action] = {}
_VIEWING: set[str] = set()


def action(act: Action) -> Action:
    """Register an action that changes records. The API refuses it to the holder of a link."""
    _ACTIONS[act.__name__] = act
    return act


def viewing(act: Action) -> Action:
    """Register an action that changes only the view, and so is offered to every visitor."""
    _VIEWING.add(act.__name__)
    return action(act)


def offered(context: Context, act: Action) -> bool:
    return context.member or act.__name__ in _VIEWING


def change(**fields: object) -> str:
    """Set some fields of the view. None or an empty string clears one."""
    return urlencode({name: "" if value is None else value for name, value in fields.items()})


def address(**fields: object) -> str:
    """A whole view, relative to the present page."""
    return "?" + change(**fields)


async def perform(context: Context, event: Fields) -> str:
    """Run `event["action"]` on its `arg` and `fields`. Returns the change to the view.

    An event that names a `figure` is a gesture, which leaves the dialog as it is.
    """
    try:
        outcome = await _ACTIONS[event["action"]](context, event["arg"], event["fields"])
    except ValidationError as error:
        _notify(complaints(error.errors(), label_of), "red")
        return ""
    except PhasescopeError as error:
        _notify(str(error), "red")
        return ""
    except Exception:
        logging.getLogger(__name__).exception("the action %r failed", event.get("action"))
        _notify("That did not work. The server's log says why.", "red")
        return ""
    if outcome.dialog:
        title, content = outcome.dialog
        set_props("dialog", {"opened": True, "title": title, "children": content})
    elif "figure" not in event:
        set_props("dialog", {"opened": False})
    if outcome.notice:
        _notify(outcome.notice, "indigo")
    revised = "" if event["action"] in _VIEWING else f"&_revision={secrets.token_hex(8)}"
    return outcome.change + revised


def _notify(message: str, colour: str) -> None:
    notice = {
        "action": "show",
        "id": secrets.token_hex(4),
        "message": message,
        "color": colour,
        "autoClose": 15_000 if colour == "red" else 4_000,
        "closeButtonProps": {"aria-label": "Dismiss"},
    }
    set_props("notices", {"sendNotifications": [notice]})

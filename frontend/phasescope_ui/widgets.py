"""The small parts that pages are made of."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html, set_props
from dash.development.base_component import Component

from phasescope_server.schemas import Job
from phasescope_ui.actions import Action, Fields, Outcome, change, offered, viewing
from phasescope_ui.context import Context
from phasescope_ui.figures.style import CONFIG, Figure
from phasescope_ui.panels import Node
from phasescope_ui.text import duration, file_name, latex_pieces

_LOOKS = {
    "default": "button",
    "filled": "button filled",
    "danger": "button filled danger",
    "subtle": "link",
}


def present(nodes: Iterable[Node]) -> list[Node]:
    """Without what a condition left out. A component with no children is falsy, but stays."""
    return [node for node in nodes if isinstance(node, Component) or node]


def box(kind: str, *children: Node, **props: Any) -> Node:
    """A div of the CSS classes `kind`."""
    return html.Div(present(children), className=kind, **props)


def section(title: str, *children: Node, about: str = "") -> Node:
    return box("section", html.H2(title), about and note(about), *children)


def note(text: Node, kind: str = "") -> Node:
    return html.P(text, className=f"note {kind}")


def unshared(context: Context, what: str) -> Node:
    """What the holder of a link reads where a member could start a job."""
    return not context.member and note(f"This link holds no {what}.")


def badge(text: str, kind: str = "") -> Node:
    return html.Span(text, className=f"badge {kind}")


def _button(label: Node, kind: str, data: Mapping[str, str], **props: Any) -> Node:
    """The scripts in `assets` know a button by its `data`."""
    props |= {f"data-{name}": value for name, value in data.items()}
    return html.Button(label, className=kind, **{"type": "button", **props})


def button(
    context: Context, act: Action, label: str, arg: str = "", look: str = "default", **props: Any
) -> Node:
    """Nothing, if the visitor may not do it. `look` is one of `_LOOKS`, or a CSS class."""
    data = {"act": act.__name__, "arg": arg}
    return _button(label, _LOOKS.get(look, look), data, **props) if offered(context, act) else None


def go(label: Node, kind: str = "button", props: Fields | None = None, **fields: object) -> Node:
    """A button that only changes fields of the view."""
    return _button(label, kind, {"go": change(**fields)}, **props or {})


def pressed(on: bool) -> dict[str, Any]:
    return {"aria-pressed": str(on).lower()}


def switch(
    label: str,
    field: str,
    options: Mapping[str, str],
    value: str,
    kind: str = "switch",
    hints: Mapping[str, str] | None = None,
    **also: str,
) -> Node:
    """A row of buttons, one for each value of a field of the view."""
    buttons = [
        go(
            text,
            "",
            pressed(key == value) | {"title": (hints or {}).get(key)},
            **{field: key} | also,
        )
        for key, text in options.items()
    ]
    return box(kind, *buttons, role="group", **{"aria-label": label})


def select(label: str, field: str, options: Mapping[str, str], value: str, **also: str) -> Node:
    """A drop-down list for a field of the view. Choosing sets the fields `also` as well."""
    return dmc.Select(
        id={"control": field, "also": change(**also)},
        label=label,
        data=[{"value": key, "label": text} for key, text in options.items()],
        value=value,
        allowDeselect=False,
        size="xs",
    )


def slider(
    label: str,
    field: str,
    value: float,
    low: float,
    high: float,
    step: float,
    also: str = "",
    **props: Any,
) -> Node:
    name = {"control": field, "also": also}
    props |= {"min": low, "max": high, "step": step, "thumbLabel": label, "size": "sm"}
    return box("slider", html.Span(label), dmc.Slider(id=name, value=value, **props))


def pager(skip: int, size: int, more: bool) -> Node:
    newer = skip and go("Newer", skip=max(skip - size, 0) or None)
    return box("row", newer, more and go("Older", skip=skip + size))


def download(context: Context, label: str, path: str, large: bool = False) -> Node:
    """`download.js` fetches it, to show why it fails. A `large` file goes straight to the disk."""
    props: dict[str, Any] = {} if large else {"data-fetch": ""}
    return html.A(label, href=context.url(path), download="", className="button", **props)


def upload(
    context: Context,
    label: Node,
    path: str,
    then: Action,
    arg: str = "",
    kind: str = "button",
    folder: bool = False,
) -> Node:
    """Sends files to `path` and hands the answer to `then`. It belongs inside `uploading`."""
    data = {
        "upload": context.url(path),
        "then": then.__name__,
        "arg": arg,
        "folder": "1" if folder else "",
    }
    return _button(label, kind, data)


def uploading(*children: Node) -> Node:
    props: dict[str, Any] = {"aria-label": "Upload"}
    return box("upload", *children, html.Progress(hidden=True, **props))


def graph(figure: Figure, title: str, key: str = "", on: Action | None = None) -> Node:
    """A figure with its caption and exports. `on` gets its clicks and lassos, and `key`."""
    name, layout = file_name(title), figure["layout"]
    height, width = layout.pop("height", None), layout.pop("width", None)
    exports = [_button(kind.upper(), "", {"image": kind, "name": name}) for kind in ("svg", "png")]
    exports.append(_button("CSV", "", {"act": send_numbers.__name__, "arg": name}))
    caption = [html.Span(title), box("exports", *exports, role="group", **{"aria-label": "Export"})]
    plot = dcc.Graph(
        id={"action": on.__name__ if on else "", "arg": key or title, "figure": "graph"},
        figure=figure,
        config=CONFIG,  # type: ignore[arg-type]
        responsive=True,
        style={"height": height or "100%", "maxWidth": width},
    )
    return html.Figure([html.Figcaption(caption), plot], className="fill" if height is None else "")


@viewing
async def send_numbers(_: Context, name: str, figure: Fields) -> Outcome:
    # Both import pandas, which the server can start without.
    from phasescope.tables import to_csv
    from phasescope_ui.figures.numbers import numbers

    table = to_csv(numbers(dict(figure)))
    set_props("download", {"data": {"content": table, "filename": f"{name}.csv"}})
    return Outcome()


def math(latex: str) -> Node:
    """A typeset formula that wraps between its terms."""
    # Markdown must find nothing to read outside the formula, and MathJax no link within it.
    safe = re.sub(r"\$|[\r\n]|\\(href|require|style|class|cssId|unicode)", " ", latex)
    text = " ".join(f"${{}}{piece.strip()}$" for piece in latex_pieces(safe))
    # MathJax replaces the text that React would update. With another key, React starts afresh.
    return html.Div(dcc.Markdown(text, mathjax=True), className="math", key=text)


def facts(rows: Mapping[str, Node]) -> Node:
    """Names and values. Rows with no value are left out."""
    pairs = [(html.Dt(name), html.Dd(value)) for name, value in rows.items() if value]
    return html.Dl([cell for pair in pairs for cell in pair])


def table(head: Sequence[str], rows: Iterable[Sequence[Node]]) -> Node:
    header = html.Thead(html.Tr([html.Th(name) if name else html.Td() for name in head]))
    return html.Table([header, html.Tbody([html.Tr([html.Td(c) for c in row]) for row in rows])])


def picture(source: str, description: str, kind: str = "thumb") -> Node:
    return html.Img(src=source, alt=description, className=kind)


def progress(job: Job) -> Node:
    left = f" · about {duration(job.seconds_left)} left" if job.seconds_left else ""
    props: dict[str, Any] = {"aria-label": "Progress"}
    bar = html.Progress(value=f"{job.fraction:.3f}", max=1, **props)
    return box("progress", html.Span((job.message or "Waiting for a worker") + left), bar)


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment.replace(tzinfo=moment.tzinfo or UTC)).total_seconds()
    if seconds < 60:
        return "just now"
    return f"{duration(seconds)} ago" if seconds < 7 * 86_400 else f"{moment:%d %b %Y}"

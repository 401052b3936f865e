"""The page on which a draft is checked before it is kept."""

from collections.abc import Sequence

from dash import html

from phasescope.readers import Choice, FileTheta, ReadOptions, theta_text
from phasescope.readers.log import Skipped
from phasescope_server import schemas
from phasescope_server.briefs import DatasetBrief
from phasescope_ui import widgets as w
from phasescope_ui.context import Context, Sweep
from phasescope_ui.forms import Form
from phasescope_ui.pages import corrections
from phasescope_ui.pages.records import spelled
from phasescope_ui.panels import Node
from phasescope_ui.text import count
from phasescope_ui.workspace import preview

_LISTED = 200


async def review(context: Context, draft: schemas.JobDetail) -> Node:
    facts, sweep = await corrections.facts_of(context, draft), await context.sweep(draft.id)
    earlier, adding = await corrections.addition(context, draft)
    understood = w.box(
        "card stack",
        w.section("What was understood", preview.facts(sweep)),
        earlier and _growth(earlier, draft, facts.files),
        _pairing(facts.files),
        _skipped(facts.skipped),
        *await preview.images(context, sweep),
    )
    scope = "Names, units and the lattice are those of the whole. The rest is about the new files."
    form = await _form(context, draft, sweep, facts.choices)
    return w.box(
        "sheet stack",
        html.H1("Is this your data?"),
        adding,
        w.note(
            "Nothing is kept until you confirm. A flipped bit or a wrong lattice still gives a "
            "plausible map, so look at the pictures."
        ),
        w.box(
            "columns",
            understood,
            w.box("card", w.section("Correct it", form, about=scope if earlier else "")),
        ),
    )


async def _form(
    context: Context, draft: schemas.JobDetail, sweep: Sweep, choices: Sequence[Choice]
) -> Node:
    form = Form(context, corrections.correct, draft.id)
    values = await corrections.shown_options(context, draft)
    chosen = [choice.option for choice in choices]
    fields = [
        corrections.choice_field(
            form,
            option,
            [*choice.alternatives, values[option]],
            values[option],
            choice.reason,
        )
        for option, choice in zip(chosen, choices, strict=True)
    ]
    usual = ["name", "lattice", "names", "units"] if sweep.parameters else ["name", "lattice"]
    first = [name for name in usual if name not in chosen]
    beside = w.box(
        "row",
        w.button(context, corrections.discard, "Discard", draft.id, "subtle"),
        w.button(context, corrections.correct, "Preview changes", draft.id),
    )
    rest = form.settings(ReadOptions, first, values, without=chosen)
    return form(corrections.KEEP, w.box("fields", *fields), rest, beside=beside)


def _growth(earlier: schemas.Job, draft: schemas.Job, files: Sequence[FileTheta]) -> Node:
    before, after = earlier.brief(DatasetBrief), draft.brief(DatasetBrief)
    shots, points = after.shots - before.shots, after.points - before.points
    text = f"These files add {count(shots, 'shot')} and {count(points, 'point')}."
    known = sum(file.shots for file in files) - shots
    if known > 0:
        text += f" Their other {known:,} are in the data set already, and count once."
    return html.P(text)


def _pairing(files: Sequence[FileTheta]) -> Node:
    """Which file became which θ. Of very many, those at both ends of the sweep."""
    if not files:
        return None
    listed = files if len(files) <= _LISTED else [*files[: _LISTED // 2], *files[-_LISTED // 2 :]]
    rows = [[f.file, theta_text(f.theta) or "none", f"{f.shots:,}"] for f in listed]
    summary = html.Summary(f"Which file became which θ ({len(files):,})")
    cut = len(files) > _LISTED and w.note(f"The first and the last {_LISTED // 2}.")
    table = w.box("pairing scroll", w.table(["File", "θ", "Shots"], rows), tabIndex=0)
    return html.Details(w.present([summary, cut, table]), open=True)


def _skipped(skipped: Sequence[Skipped]) -> Node:
    items = [html.Li(f"{item.source}: {spelled(item.reason)}") for item in skipped[:_LISTED]]
    listing = [html.Summary(f"Skipped: {len(skipped):,}"), html.Ul(items)]
    return skipped and html.Details(listing, open=len(skipped) < 4)

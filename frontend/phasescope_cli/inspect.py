"""`phasescope inspect`: what a set of files holds."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from phasescope_cli.reading import printable, reads_data

if TYPE_CHECKING:
    from phasescope.data import Dataset

_SHOWN_MEANS = 20


@reads_data
def inspect(
    data: "Dataset",
    as_json: Annotated[bool, typer.Option("--json", help="Answer in JSON.")] = False,
) -> None:
    """Show the parameters, shots and sites that files hold, and what was dropped."""
    from phasescope.readers import describe

    facts = describe(data)
    if as_json:
        typer.echo(json.dumps(facts, indent=2))
        return
    fewest, most = facts["shots_per_point"].values()
    each = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    means = ["–" if mean is None else f"{mean:.3f}" for mean in facts["site_means"]]
    rows = [("Data", data.name + " (simulated)" * data.simulated)]
    for parameter, axis in zip(data.parameters, facts["axes"].values(), strict=True):
        span = f"{axis['values']:,} values from {axis['min']:g} to {axis['max']:g}"
        rows.append(("θ", f"{parameter.label}: {span if axis['values'] > 1 else axis['min']}"))
    rows += [
        ("Points", f"{data.points:,}"),
        ("Shots", f"{facts['shots']:,} ({each} a point)"),
        ("Sites", f"{data.sites:,} ({facts['lattice']})"),
        *(("Channel", f"{c.name}: {c.kind} {c.coding or ''}") for c in data.channels),
        ("Site means", " ".join(means[:_SHOWN_MEANS]) + " …" * (data.sites > _SHOWN_MEANS)),
    ]
    for title, text in rows:
        typer.echo(printable(f"{title:<12}{text}"))

"""`phasescope inspect`: what a set of files holds."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phasescope_cli.reading import printable, read_aloud, takes_files

if TYPE_CHECKING:
    from phasescope.readers import ReadOptions

_SHOWN_MEANS = 20
_SHOWN_FILES = 100


@takes_files
def inspect(
    source: "tuple[list[Path], ReadOptions]",
    as_json: Annotated[bool, typer.Option("--json", help="Answer in JSON.")] = False,
) -> None:
    """Show the parameters, shots and sites that files hold, and which file became which θ."""
    from phasescope.readers import describe, theta_text

    reading = read_aloud(*source)
    data = reading.data
    facts = describe(data)
    facts["files"] = [asdict(file) for file in reading.files]
    if as_json:
        typer.echo(json.dumps(facts, indent=2))
        return
    fewest, most = facts["shots_per_point"].values()
    each = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    means = ["–" if mean is None else f"{mean:.3f}" for mean in facts["site_means"]]
    if len(means) > _SHOWN_MEANS:
        means[_SHOWN_MEANS:] = ["…"]
    rows = [("Data", f"{data.name} (simulated)" if data.simulated else data.name)]
    for parameter, axis in zip(data.parameters, facts["axes"].values(), strict=True):
        span = f"{axis['values']:,} values from {axis['min']:g} to {axis['max']:g}"
        rows.append(("θ", f"{parameter.label}: {span if axis['values'] > 1 else axis['min']}"))
    rows += [
        *(("Constant", f"{name} = {value:.12g}") for name, value in data.constants.items()),
        ("Points", f"{data.points:,}"),
        ("Shots", f"{facts['shots']:,} ({each} a point)"),
        ("Sites", f"{data.sites:,} ({facts['lattice']})"),
        *(("Channel", f"{c.name}: {c.kind} {c.coding or ''}") for c in data.channels),
        ("Site means", " ".join(means)),
        ("Correlation", data.correlation.text),
    ]
    for file in reading.files[:_SHOWN_FILES]:
        where = f" at {theta_text(file.theta)}" if file.theta else ""
        rows.append(("File", f"{file.file}: {file.shots:,} shots{where}"))
    if len(reading.files) > _SHOWN_FILES:
        rows.append(("File", f"… {len(reading.files):,} in all, which --json lists"))
    for title, text in rows:
        typer.echo(printable(f"{title:<13}{text}"))

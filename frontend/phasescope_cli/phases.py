"""`phasescope phases`: named phases, order parameters and boundaries, with no training."""

from typing import TYPE_CHECKING

import typer

from phasescope_cli.output import Out, write
from phasescope_cli.reading import printable, reads_data

if TYPE_CHECKING:
    from phasescope.data import Dataset


@reads_data
def phases(data: "Dataset", out: Out) -> None:
    """Find the phases, their order parameters and their boundaries. It needs no training."""
    from phasescope.exports import diagram_files
    from phasescope.phases.api import find_phases
    from phasescope_ui.report import report

    diagram = find_phases(data)
    write(out, diagram_files(diagram) | {"report.html": report(data, diagram)})
    typer.echo("\n".join(map(printable, [diagram.summary, *diagram.notes, data.correlation.text])))

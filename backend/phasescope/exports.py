"""The files of each result, by name. Commands write them, and the API serves the same ones."""

import json
from typing import TYPE_CHECKING, Any, TypeAlias

from phasescope.tables import to_csv

if TYPE_CHECKING:
    import pandas as pd

    from phasescope.analysis.gauge import Gauge
    from phasescope.phases.diagram import PhaseDiagram
    from phasescope.symbolic.formula import Formula

Content: TypeAlias = "str | dict[str, Any] | list[Any] | pd.DataFrame"
Files: TypeAlias = dict[str, Content]


def text_of(content: Content) -> str:
    """Text as it is, a dict or a list as JSON, and a table as CSV."""
    if isinstance(content, str):
        return content
    if isinstance(content, dict | list):
        return json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    return to_csv(content)


def diagram_files(diagram: "PhaseDiagram") -> Files:
    from phasescope.phases.next_points import next_points

    return {
        "maps.csv": diagram.maps(),
        "boundaries.csv": diagram.boundary_table(),
        "phases.json": diagram.to_json(),
        "next.csv": next_points(diagram),
    }


def formula_files(formula: "Formula") -> Files:
    """A search that found nothing has only its `formula.json`."""
    files: Files = {"formula.json": formula.to_json()}
    if formula.terms:
        files |= {"formula.tex": formula.to_latex(), "formula.py": formula.to_numpy()}
    return files


def gauge_files(gauge: "Gauge") -> Files:
    return {"gauge.csv": gauge.table(), "summary.json": gauge.summary()}

"""Results as the files that the commands write."""

from typing import Literal

from fastapi import APIRouter, Response

from phasescope import exports
from phasescope.analysis.gauge import Gauge
from phasescope.data.layer import table
from phasescope_server.fields import Id
from phasescope_server.storage import results
from phasescope_server.web import disclosure
from phasescope_server.web.access import Access, Anyone
from phasescope_server.web.routes import download

router = APIRouter(prefix="/jobs", tags=["files"], default_response_class=Response)


@router.get("/{id}/maps.csv")
def maps(access: Anyone, id: Id) -> Response:
    row = access.done(id)
    frame = table(access.dataset(row.dataset), disclosure.layers(access, row).values())
    return download({"maps.csv": frame}, "maps.csv", row.name)


@router.get("/{id}/phases.json")
def phases(access: Anyone, id: Id) -> Response:
    """Each phase's number, present name and order parameter."""
    return _of_diagram(access, id, "phases.json")


@router.get("/{id}/boundaries.csv")
def boundaries(access: Anyone, id: Id) -> Response:
    """A row for each line of the sweep that crosses a boundary."""
    return _of_diagram(access, id, "boundaries.csv")


@router.get("/{id}/next.csv")
def boundary_points(access: Anyone, id: Id) -> Response:
    """Where in θ to measure next, to narrow the boundaries."""
    return _of_diagram(access, id, "next.csv")


def _of_diagram(access: Access, job: str, file: str) -> Response:
    row = access.done(job, ["phases"])
    files = exports.diagram_files(disclosure.diagram(access, row))
    return download(files, file, access.job(row.dataset).name)


@router.get("/{id}/formula.{suffix}")
def formula(access: Anyone, id: Id, suffix: Literal["json", "tex", "py"]) -> Response:
    """As `formula.json`, as LaTeX, or as a standalone NumPy function."""
    files = exports.formula_files(access.formula(id))
    return download(files, f"formula.{suffix}", access.job(id).name)


@router.get("/{id}/gauge.csv")
def gauge(access: Anyone, id: Id) -> Response:
    row = access.done(id, ["gauge"])
    if access.withheld(access.dataset(row.dataset)).any():
        access.require_shots()
    files = exports.gauge_files(Gauge.open(results.object_of(access.folder(id))))
    return download(files, "gauge.csv", row.name)

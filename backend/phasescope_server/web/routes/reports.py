"""The HTML reports. The dashboard draws them, from what the visitor may see."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, HTTPException, Request, Response
from sqlalchemy import ColumnElement

from phasescope_server.facts import CardsFacts
from phasescope_server.fields import Id
from phasescope_server.orders import KINDS, MAKE_FORMULAS
from phasescope_server.storage import results
from phasescope_server.storage.tables import JobRow
from phasescope_server.web import disclosure
from phasescope_server.web.access import Access, Anyone, Page
from phasescope_server.web.routes import download

if TYPE_CHECKING:
    from phasescope.symbolic.formula import Formula

router = APIRouter(tags=["files"], default_response_class=Response)

_REPORTED_FORMULAS = 500


@router.get("/datasets/{id}/report.html")
def dataset_report(access: Anyone, id: Id, request: Request) -> Response:
    """The phase diagram and the user's formulas. It needs no run."""
    return _report(access, request, id, access.job(id).name)


@router.get("/runs/{id}/report.html")
def report(access: Anyone, id: Id, request: Request) -> Response:
    """The report that `phasescope analyze` writes, with the user's formulas."""
    run, row = access.run(id), access.job(id)
    made = _newest(access, "cards", JobRow.run == id)
    cards = CardsFacts.model_validate(disclosure.result(access, made).facts).cards if made else []
    return _report(access, request, row.dataset, row.name, run=run, cards=cards, run_name=row.name)


def _report(access: Access, request: Request, dataset: str, name: str, **of_run: Any) -> Response:
    data = replace(access.dataset(dataset), name=access.job(dataset).name)
    if request.app.state.report is None:
        raise HTTPException(404, "This server runs without the dashboard, which draws reports.")
    if access.withheld(data).any():
        access.require_shots()
    if not access.sees_shots:
        # They may quote the files.
        data = replace(data, constants={}, notes=())
    phases = _newest(access, "phases", JobRow.dataset == dataset)
    diagram = phases and disclosure.diagram(access, phases)
    page = request.app.state.report(data, diagram, formulas=_formulas(access, dataset), **of_run)
    return download({"report.html": page}, "report.html", name)


def _newest(access: Access, kind: str, of: ColumnElement[bool]) -> JobRow | None:
    """None if it gave no result. One that has not ended is worth the wait."""
    jobs = access.listing(Page(1, 0), JobRow.kind == kind, of)
    if jobs and jobs[0].ended is None:
        raise HTTPException(409, f"“{KINDS[kind].label}” is still being made. Try again soon.")
    return access.job(jobs[0].id) if jobs and jobs[0].state == "done" else None


def _formulas(access: Access, dataset: str) -> dict[str, "Formula"]:
    """Those that the visitor may see, by name, the oldest first."""
    finished = JobRow.dataset == dataset, JobRow.kind.in_(MAKE_FORMULAS), JobRow.state == "done"
    formulas: dict[str, Formula] = {}
    for job in reversed(access.listing(Page(_REPORTED_FORMULAS, 0), *finished)):
        # Release 0.1.0 let names be empty or repeat, and kept only the map of an applied formula.
        name = job.name if job.name not in ("", *formulas) else f"{job.name or 'f'} {job.id[:4]}"
        if results.object_of(access.folder(job.id)).exists():
            formulas[name] = access.formula(job.id)
    return formulas

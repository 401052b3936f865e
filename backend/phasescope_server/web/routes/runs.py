from dataclasses import replace
from typing import TYPE_CHECKING

from fastapi import APIRouter, HTTPException, Request, Response

from phasescope.vae.plan import make_plan
from phasescope.vae.settings import TrainSettings
from phasescope_server.facts import CardsFacts
from phasescope_server.fields import Id
from phasescope_server.orders import MAKE_FORMULAS, Train
from phasescope_server.schemas import Job, JobDetail, Picture, Plan, Probe
from phasescope_server.storage import results
from phasescope_server.storage.tables import JobRow
from phasescope_server.web import intake
from phasescope_server.web.access import Access, Anyone, Member, Page
from phasescope_server.web.routes import download
from phasescope_server.web.routes.jobs import read_result

if TYPE_CHECKING:
    from phasescope.symbolic.formula import Formula

router = APIRouter(tags=["runs"])

_REPORTED_FORMULAS = 500


@router.post("/datasets/{id}/plan")
def plan(access: Member, id: Id, settings: TrainSettings) -> Plan:
    """What a training would do and cost. Nothing is started."""
    made = make_plan(access.dataset(id), settings)
    return Plan(settings=made.model_dump(), seconds=made.seconds, warning=made.warning)


@router.post("/datasets/{id}/runs")
def train(access: Member, id: Id, settings: TrainSettings | None = None) -> Job:
    """Queue a training. `{}` takes the defaults. `message` warns of one that will take hours."""
    settings = settings or TrainSettings()
    job = intake.submit(access, Train(dataset=id, settings=settings))
    job.message = plan(access, id, settings).warning or job.message
    return job


@router.get("/runs/{id}")
def get_run(access: Anyone, id: Id) -> JobDetail:
    return access.detail(id, ["train"])


@router.post("/runs/{id}/conditionals")
def conditionals(access: Anyone, id: Id, probe: Probe) -> list[Picture]:
    """The decoder's conditional probabilities, averaged over some points or at one z."""
    run = access.run(id)
    points = access.averaged(run.data, probe.points) if probe.z is None else None
    if probe.z is None and probe.fix is None:
        found = run.conditionals_at(points)
    else:
        # A decoder that is steered freely can be made to repeat shots that it knows by heart.
        access.require_shots()
        found = run.instrument().conditionals(points, probe.z, probe.fix)
    return [Picture.of(title, image.mean, image.error) for title, image in found.items()]


@router.get("/runs/{id}/next.csv", response_class=Response)
def next_points(access: Anyone, id: Id) -> Response:
    """Where in θ to measure next."""
    from phasescope.phases.regimes.next_points import suggest

    run, row = access.run(id), access.job(id)
    return download({"next.csv": suggest(run)}, "next.csv", row.name)


@router.get("/runs/{id}/report.html", response_class=Response)
def report(access: Anyone, id: Id, request: Request) -> Response:
    """The report that `phasescope analyze` writes, with the cards and the user's formulas."""
    run, row = access.run(id), access.job(id)
    if request.app.state.report is None:
        raise HTTPException(404, "This server runs without the dashboard, which draws reports.")
    if access.withheld(run.data).any():
        access.require_shots()
    made = access.listing(Page(1, 0), JobRow.run == id, JobRow.kind == "cards")
    if made and made[0].ended is None:
        raise HTTPException(409, "The regime cards are still being made. Try again in a moment.")
    cards = []
    if made and made[0].state == "done":
        cards = CardsFacts.model_validate(read_result(access, made[0].id).facts).cards
    renamed = replace(run, data=replace(run.data, name=access.job(row.dataset).name))
    page = request.app.state.report(renamed, cards, row.name, _formulas(access, row.dataset))
    return download({"report.html": page}, "report.html", row.name)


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

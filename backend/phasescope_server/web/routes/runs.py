from fastapi import APIRouter, Response

from phasescope.vae.plan import make_plan
from phasescope.vae.settings import TrainSettings
from phasescope_server.fields import Id
from phasescope_server.orders import Train
from phasescope_server.schemas import Job, JobDetail, Picture, Plan, Probe
from phasescope_server.storage import diagrams
from phasescope_server.web import intake
from phasescope_server.web.access import Anyone, Member
from phasescope_server.web.routes import download

router = APIRouter(tags=["runs"])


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
    points = suggest(run, diagram=diagrams.of_dataset(access.store, row.dataset))
    return download({"next.csv": points}, "next.csv", row.name)

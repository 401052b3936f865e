from fastapi import APIRouter, Request, Response
from sqlalchemy.exc import OperationalError

import phasescope
from phasescope.systems import SYSTEMS
from phasescope_server import jobs
from phasescope_server.schemas import Health, System, Visitor
from phasescope_server.web.access import Anyone, Member

router = APIRouter(tags=["system"])


@router.get("/health")
def health(request: Request, response: Response) -> Health:
    """Needs no key. The status is 503 while the database or the broker is away."""
    try:
        with request.app.state.store.session() as session:
            workers = jobs.staffed(session)
    except OperationalError:
        workers = {}
    broker = request.app.state.broker.answers()
    response.status_code = 200 if workers and broker else 503
    return Health(
        status="ok" if workers and broker and all(workers.values()) else "degraded",
        version=phasescope.__version__,
        database=bool(workers),
        broker=broker,
        workers=workers,
    )


@router.get("/me")
async def me(access: Anyone) -> Visitor:
    return access.visitor


@router.get("/systems")
async def systems(_: Member) -> list[System]:
    """What a `simulate` job can make."""
    return [
        System(name=name, title=system.title, description=system.description)
        for name, system in SYSTEMS.items()
    ]

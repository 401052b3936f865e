import shutil
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from tempfile import TemporaryFile
from typing import Annotated, Any

import numpy as np
from anyio import BrokenWorkerProcess, to_process
from fastapi import APIRouter, Path, Query, Request
from fastapi.responses import StreamingResponse
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool

from phasescope import readers, symbolic
from phasescope.analysis import look
from phasescope.data import PAULIS, sweep
from phasescope.errors import PhasescopeError
from phasescope.observables import structure
from phasescope_server import jobs, reading, schemas
from phasescope_server.fields import Id
from phasescope_server.orders import MAKE_DATASETS, Read
from phasescope_server.schemas import Job, Picture
from phasescope_server.storage import results
from phasescope_server.storage.tables import JobRow, new_id
from phasescope_server.web import uploads
from phasescope_server.web.access import Access, Anyone, Member, Paged
from phasescope_server.web.routes import saved_as

router = APIRouter(tags=["data sets"])

Point = Annotated[int, Path(ge=0)]


@router.post("/datasets/{id}/confirm")
def confirm(access: Member, id: Id) -> Job:
    """Keep a draft."""
    access.done(id, MAKE_DATASETS)
    with access.store.session() as session:
        followers = jobs.confirm(session, id)
    access.broker.announce(*followers)
    return access.show(access.job(id))


@router.post("/datasets", openapi_extra=uploads.OPENAPI)
async def add_dataset(access: Member, request: Request) -> Job:
    """Upload, read with the default options and confirm, in one call. It needs no worker."""
    store, job = access.store, new_id()
    order = Read(upload=(await uploads.receive(store, request)).id)
    try:
        # In another process, a file can neither hold up this one nor crash it.
        await to_process.run_sync(reading.read_and_publish, store.settings.home, order, job)
        return await run_in_threadpool(_record, access, order, job)
    except BrokenWorkerProcess:
        raise PhasescopeError("Reading crashed: a file is damaged, or memory ran out.") from None
    finally:
        await run_in_threadpool(shutil.rmtree, store.uploads / order.upload)


def _record(access: Access, order: Read, job: str) -> Job:
    with access.store.session() as session:
        jobs.add(session, order, access.visitor.name, id=job, state="running", worker=job)
        followers = jobs.finish(session, job, job, results.columns(access.folder(job)))
    access.broker.announce(*followers)
    return access.show(access.job(job))


@router.get("/datasets")
def list_datasets(access: Anyone, page: Paged) -> list[Job]:
    """The newest first, with those that are still being made."""
    return access.listing(page, JobRow.kind.in_(MAKE_DATASETS))


@router.get("/datasets/{id}")
def get_dataset(access: Anyone, id: Id) -> schemas.Dataset:
    data = access.dataset(id)
    return schemas.Dataset(
        id=id,
        parameters=[schemas.Axis(name=p.name, unit=p.unit, label=p.label) for p in data.parameters],
        theta=data.theta.T.tolist(),
        grid=sweep.is_grid(data.theta),
        shots=data.shots().tolist(),
        positions=data.lattice.positions.tolist(),
        shape=data.lattice.shape,
        periodic=data.lattice.periodic,
        channels=[
            schemas.ChannelInfo(name=c.name, kind=c.kind, coding=c.coding) for c in data.channels
        ],
        simulated=data.simulated,
        correlation=data.correlation.text,
        dropped=data.dropped,
        # They may quote the files.
        constants=data.constants if access.sees_shots else {},
        notes=data.notes if access.sees_shots else (),
        checksum=data.checksum,
    )


@router.post("/datasets/{id}/means")
def means(access: Anyone, id: Id, where: schemas.Where) -> list[Picture]:
    """The mean images of the shots at some points."""
    data = access.dataset(id)
    found = look.site_maps(data, access.averaged(data, where.points))
    return [Picture.of(title, image.mean, image.error) for title, image in found.items()]


@router.get("/datasets/{id}/points/{point}/shots")
def shots(
    access: Anyone, id: Id, point: Point, count: Annotated[int, Query(ge=1, le=64)] = 4
) -> list[Picture]:
    """A few shots in the data's coding, channel after channel."""
    data = access.dataset(id)
    access.require_shots()
    rows = data.draw(access.averaged(data, [point])[0], count)
    pictures = []
    for channel in data.channels:
        style: dict[str, Any] = {"scale": "angle"} if channel.kind == "angle" else {}
        if min(channel.coding, default=0) < 0:
            style["scale"] = "signed"
        for number, (row, values) in enumerate(zip(rows, channel.numbers(rows), strict=True), 1):
            if channel.bases is not None:
                style["labels"] = [PAULIS[basis] for basis in channel.bases[row]]
            pictures.append(Picture.of(f"{channel.name}, shot {number}", values, **style))
    return pictures


@router.get("/datasets/{id}/points/{point}/structure-factor")
def structure_factor(access: Anyone, id: Id, point: Point) -> schemas.StructureFactor:
    data = access.dataset(id)
    found = structure.structure_factor(data, int(access.averaged(data, [point])[0]))
    return schemas.StructureFactor(**{k: np.asarray(v).tolist() for k, v in vars(found).items()})


@router.get("/datasets/{id}/vocabulary")
def vocabulary(access: Member, id: Id) -> dict[str, str]:
    """The terms that a typed formula may hold, and what each means."""
    return symbolic.vocabulary(access.dataset(id))


@router.get("/datasets/{id}/data.npz", response_class=StreamingResponse)
def download_dataset(access: Anyone, id: Id) -> StreamingResponse:
    """Every shot, in Phasescope's own layout."""
    data = replace(access.dataset(id), name=access.job(id).name)
    access.require_shots()
    with ExitStack() as unless_written:
        file = unless_written.enter_context(TemporaryFile(dir=access.store.work))
        readers.save(data, file)
        unless_written.pop_all()
    headers = saved_as(f"{data.name[:70] or 'data'}.npz") | {"Content-Length": str(file.tell())}
    file.seek(0)
    chunks = iter(partial(file.read, 2**20), b"")
    return StreamingResponse(chunks, 200, headers, "application/zip", BackgroundTask(file.close))

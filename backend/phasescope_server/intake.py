"""Taking an order: what cannot work is refused before it is queued."""

from fastapi import HTTPException
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasescope import symbolic, systems
from phasescope.analysis import pauli
from phasescope.analysis.gauge import check_gauge
from phasescope.data import Dataset
from phasescope.errors import PhasescopeError
from phasescope.readers.options import Series
from phasescope.vae.plan import make_plan
from phasescope.vae.run import Run
from phasescope_server import formula_names, jobs, orders, results
from phasescope_server.access import Access
from phasescope_server.points import mask, masks
from phasescope_server.problems import DISK_FULL, UPLOAD_GONE
from phasescope_server.schemas import Job
from phasescope_server.tables import JobRow


def submit(access: Access, order: orders.Order) -> Job:
    _check(access, order)
    notes = ""
    if isinstance(order, orders.Read) and order.extends:
        earlier = access.job(order.extends, order=True)
        order, notes = _as_before(access, order, earlier), earlier.notes
    with access.store.session() as session:
        require_room(access, session)
        if isinstance(order, orders.Fit | orders.Edit | orders.Apply):
            name = formula_names.free_name(session, order.dataset, order.name)
            order = order.model_copy(update={"name": name})
        row = jobs.add(session, order, access.visitor.name, notes=notes, draft=order.kind == "read")
        session.refresh(row)
    access.broker.announce(row)
    return access.show(row)


def _as_before(access: Access, order: orders.Read, earlier: JobRow) -> orders.Read:
    """Files that extend a data set are read as its own were, or their bits could be flipped."""
    options = order.options.model_copy(update={"name": order.options.name or earlier.name or None})
    conventions = order.conventions
    if earlier.kind == "read":
        before = orders.Read.model_validate(earlier.order)
        conventions = Series(access.dataset(earlier.id), before.conventions).continued(
            before.options
        )
    return order.model_copy(update={"options": options, "conventions": conventions})


def require_room(access: Access, session: Session) -> None:
    if not access.store.has_room():
        raise HTTPException(507, DISK_FULL)
    most = access.store.settings.most_queued
    if (session.scalar(select(func.count()).where(JobRow.state == "queued")) or 0) >= most:
        raise HTTPException(429, f"{most} jobs are waiting already. Wait, or cancel some.")


def _check(access: Access, order: orders.Order) -> None:
    if isinstance(order, orders.Simulate):
        return systems.check(order.system, order.settings)
    if isinstance(order, orders.Read):
        if not (access.store.uploads / order.upload).exists():
            raise HTTPException(404, UPLOAD_GONE)
        if order.extends:
            access.dataset(order.extends)
        return None

    def own(job: str, *kinds: str) -> str:
        if access.done(job, kinds).dataset != order.dataset:
            raise PhasescopeError(f"{job} belongs to another data set.")
        return job

    data = access.dataset(order.dataset)
    if access.job(order.dataset).draft:
        raise HTTPException(409, "This data set is a draft. Confirm it first.")
    run = None
    if isinstance(order, orders.OnRun | orders.Fit) and order.run:
        run = results.run(access.folder(own(order.run, "train")), access.folder(order.dataset))
    match order:
        case orders.Train():
            make_plan(data, order.settings)
        case orders.Fit():
            symbolic.check(data, *masks(data, order.inside, order.outside), order.settings, run)
        case orders.Edit():
            _check_typed(access, data, order)
        case orders.Apply():
            access.formula(order.formula).matched(data)
        case orders.Check():
            for observable in order.observables or ():
                pauli.parse(data, observable)
        case orders.Measure():
            pauli.parse(data, order.observable)
        case orders.FindGauge():
            check_gauge(data)
        case orders.RemoveGauge():
            own(order.gauge, "gauge")
        case orders.Sample() if run:
            _check_sample(run, order)
        case orders.Bubbles():
            mask(data, order.points)
    return None


def _check_typed(access: Access, data: Dataset, order: orders.Edit) -> None:
    from phasescope.symbolic.grammar import parse
    from phasescope.symbolic.sampling import Contrast

    parse(order.text, data, {name: access.formula(job) for name, job in order.formulas.items()})
    if order.inside:
        Contrast.of(data, *masks(data, order.inside, order.outside))


def _check_sample(run: Run, order: orders.Sample) -> None:
    if order.points == [] and order.z is None:
        raise PhasescopeError("No point is selected. Select some on the map first.")
    mask(run.data, order.points or ())
    if order.z is not None and len(order.z) != len(run.active):
        raise PhasescopeError(f"z needs one number for each of {len(run.active)} active latents.")

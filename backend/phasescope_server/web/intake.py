"""Taking an order: what cannot work is refused before it is queued."""

from fastapi import HTTPException
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from phasescope.readers.options import Series
from phasescope_server import jobs, orders
from phasescope_server.declaration import OnDataset
from phasescope_server.problems import DISK_FULL
from phasescope_server.schemas import Job
from phasescope_server.storage import formula_names
from phasescope_server.storage.tables import JobRow
from phasescope_server.web.access import Access


def submit(access: Access, order: orders.Order) -> Job:
    if isinstance(order, OnDataset) and access.done(order.dataset, orders.MAKE_DATASETS).draft:
        raise HTTPException(409, "This data set is a draft. Confirm it first.")
    order.check(access)
    notes = ""
    if isinstance(order, orders.Read) and order.extends:
        earlier = access.job(order.extends, order=True)
        order, notes = _as_before(access, order, earlier), earlier.notes
    with access.store.session() as session:
        require_room(access, session)
        if isinstance(order, orders.MakesFormula):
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

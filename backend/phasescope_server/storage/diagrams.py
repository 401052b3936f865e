"""Stored phase diagrams. A result never changes, so the phases' names are in their job's row."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from phasescope.phases.diagram import PhaseDiagram
from phasescope_server.briefs import PhasesBrief
from phasescope_server.storage import results
from phasescope_server.storage.store import Store
from phasescope_server.storage.tables import JobRow


def named(row: JobRow, folder: Path) -> PhaseDiagram:
    """A finished job's diagram, with its present names."""
    names = dict(enumerate(PhasesBrief(**row.summary).names, 1))
    return results.open_diagram(folder).renamed(names)


def _newest(session: Session, dataset: str | None) -> JobRow | None:
    finished = select(JobRow).filter_by(dataset=dataset, kind="phases", state="done")
    return session.scalar(finished.order_by(JobRow.created.desc()))


def of_dataset(store: Store, dataset: str) -> PhaseDiagram | None:
    """With its derived names, if it has been found yet."""
    with store.session() as session:
        row = _newest(session, dataset)
    return results.open_diagram(store.results / row.id) if row else None


def inherited_names(store: Store, dataset: str, derived: Sequence[str]) -> list[str]:
    """For a new diagram's phases. Those of a sweep that files were added to carry over."""
    with store.session() as session:
        order = session.scalar(select(JobRow.order).filter_by(id=dataset)) or {}
        earlier = _newest(session, order.get("extends"))
    if earlier is None:
        return list(derived)
    before = [phase.name for phase in results.open_diagram(store.results / earlier.id).phases]
    given = dict(zip(before, PhasesBrief(**earlier.summary).names, strict=True))
    # Two phases of one derived name cannot be told apart.
    return [given[n] if before.count(n) == derived.count(n) == 1 else n for n in derived]


def rename(session: Session, job: str, folder: Path, names: Mapping[int, str]) -> None:
    """An empty name gives a phase its derived one again."""
    derived = {phase.number: phase.name for phase in results.open_diagram(folder).phases}
    wanted = {number: name or derived.get(number, "") for number, name in names.items()}
    # An update that changes nothing locks the row, so two renames cannot undo each other.
    locking = update(JobRow).where(JobRow.id == job).values(name=JobRow.name).returning(JobRow)
    row = session.scalars(locking).one()
    phases = named(row, folder).renamed(wanted).phases
    row.summary = PhasesBrief(names=[phase.name for phase in phases]).model_dump()

"""A typed formula calls others by name, so no two formulas of a data set share one."""

from itertools import count

from sqlalchemy import select
from sqlalchemy.orm import Session

from phasescope.errors import PhasescopeError
from phasescope_server.fields import LONGEST_NAME
from phasescope_server.orders import MAKE_FORMULAS
from phasescope_server.storage.tables import JobRow


def _taken(session: Session, dataset: str, but: str = "") -> set[str]:
    others = JobRow.dataset == dataset, JobRow.kind.in_(MAKE_FORMULAS), JobRow.id != but
    return set(session.scalars(select(JobRow.name).where(*others)))


def free_name(session: Session, dataset: str, wanted: str) -> str:
    """`wanted` if it is free, or else `wanted_2` and so on. With none wanted: `f1`, `f2`, …"""
    taken, wanted = _taken(session, dataset), wanted.strip()
    if not wanted:
        names = (f"f{number}" for number in count(len(taken) + 1))
    elif wanted in taken:
        names = (f"{wanted[: LONGEST_NAME - 8]}_{number}" for number in count(2))
    else:
        return wanted
    return next(name for name in names if name not in taken)


def require_free(session: Session, formula: JobRow, name: str) -> None:
    """Refuse a new name that another formula has."""
    if name == formula.name:
        return
    if not name:
        raise PhasescopeError("A formula needs a name, by which other formulas can use it.")
    if name in _taken(session, formula.dataset, but=formula.id):
        raise PhasescopeError(f"Another formula of this data set is called {name}.")

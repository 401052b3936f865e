"""One try at one job: claim it, compute, report, and record how it ended."""

import logging
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from phasescope.progress import Update
from phasescope_server import jobs, orders, problems
from phasescope_server.broker import Broker
from phasescope_server.storage import results
from phasescope_server.storage.store import Store, to_json
from phasescope_server.storage.tables import JobRow
from phasescope_worker.kinds import Task, perform

T = TypeVar("T")
REPORT_SECONDS = 0.25

log = logging.getLogger(__name__)


class Unwanted(BaseException):
    """The job was cancelled, deleted or given to another worker. No `except Exception` stops it."""


class Attempt:
    def __init__(self, store: Store, broker: Broker, worker: str, job: str) -> None:
        self.store = store
        self.broker = broker
        self.worker = worker
        self.job = job
        self.work = store.work / job
        self.first: tuple[float, float] | None = None
        """The time and the fraction of the first update past 0, which may be a checkpoint's."""
        self.reported = 0.0

    def make(self) -> None:
        job, worker = self.job, self.worker
        row = self._insist(lambda session: jobs.claim(session, job, worker))
        if row is None:
            return
        log.info("job %s (%s) started, attempt %d", job, row.kind, row.attempts)
        folder = self.store.results / job
        try:
            # An earlier attempt may have died with the result in place.
            if not folder.exists():
                self.work.mkdir(exist_ok=True)
                task = Task(self.store, self.work, self._progress)
                perform(orders.parse(row.order), task).publish(folder, self.work)
            columns = results.columns(folder)
            followers = self._insist(lambda session: jobs.finish(session, job, worker, columns))
            self.broker.announce(*followers)
            shutil.rmtree(self.work, ignore_errors=True)
            log.info("job %s done", job)
        except Unwanted:
            log.info("job %s is no longer wanted here", job)
        except Exception as error:
            _, problem = problems.explain(error, f"job {job}")
            self._insist(lambda session: jobs.fail(session, job, worker, problem))
            log.warning("job %s failed: %s", job, problem.detail)
        self._insist(lambda session: jobs.occupy(session, worker, None))
        if self._insist(lambda session: session.get(JobRow, job)) is None:
            for leftover in (folder, self.work):
                shutil.rmtree(leftover, ignore_errors=True)

    def _insist(self, step: Callable[[Session], T]) -> T:
        """Wait for the database rather than lose finished work."""
        while True:
            try:
                with self.store.session() as session:
                    return step(session)
            except OperationalError as error:
                log.warning("job %s waits for the database: %s", self.job, error.orig)
                time.sleep(2)

    def _progress(self, update: Update) -> None:
        clock = time.monotonic()
        if not (self.first and self.first[1]):
            self.first = clock, update.fraction
        if clock - self.reported < REPORT_SECONDS:
            return
        elapsed, gained = clock - self.first[0], update.fraction - self.first[1]
        left = elapsed * (1 - update.fraction) / gained if gained > 0 and elapsed > 1 else None
        values = {"fraction": float(update.fraction), "message": update.message}
        with suppress(OperationalError), self.store.session() as session:
            if not jobs.report(session, self.job, self.worker, seconds_left=left, **values):
                raise Unwanted
        if update.detail:
            scratch = self.work / f"live-{self.worker}"
            scratch.write_bytes(to_json(dict(update.detail)))
            scratch.replace(self.work / results.LIVE)
        self.reported = time.monotonic()

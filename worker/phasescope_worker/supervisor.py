"""Keeps Celery workers running, one process and one job each, and vouches for them.

The heartbeat comes from here, so a job that holds the interpreter for minutes is not taken for
dead, and a death is known at once, with its cause.
"""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from phasescope_server import jobs
from phasescope_server.janitor import repeating
from phasescope_server.storage.store import Store
from phasescope_server.storage.tables import JobRow, WorkerRow, new_id

GRACE = 5
"""Seconds that a worker gets to notice that its job was cancelled."""

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, store: Store, queue: str) -> None:
        self.id = new_id()
        self.queue = queue
        self.in_order = time.monotonic()
        """When it was last seen idle, or at a job that is still wanted."""
        settings = store.settings
        secrets = {"DATABASE": settings.database_url, "BROKER": settings.broker_url}
        variables = {f"PHASESCOPE_{name}": value for name, value in secrets.items()}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "phasescope_worker", self.id, queue],
            env=os.environ | variables | {"PHASESCOPE_HOME": str(settings.home)},
            # The worker ends when this pipe closes, so it cannot outlive us.
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            process_group=0,
        )

    def kill(self) -> None:
        """With whatever it started. A job is safe to cut off at any moment."""
        if self.process.stdin and not self.process.stdin.closed:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()

    def beat(self, session: Session) -> None:
        mine = update(WorkerRow).where(WorkerRow.id == self.id)
        row = session.scalar(mine.values(beats=WorkerRow.beats + 1).returning(WorkerRow))
        held = session.scalar(select(JobRow.id).where(jobs.held_by(self.id)))
        if row is None:
            session.add(WorkerRow(id=self.id, queue=self.queue, job=held))
        if row is None or row.job is None or held:
            self.in_order = time.monotonic()
        elif time.monotonic() - self.in_order > GRACE:
            log.warning("job %s did not stop when asked, so its worker is replaced", row.job)
            self.kill()


class Supervisor:
    def __init__(self, store: Store, queues: Sequence[str], pulse: Path | None) -> None:
        self.store = store
        self.pulse = pulse
        self.workers = [Worker(store, queue) for queue in queues]

    def tend(self) -> None:
        for index, worker in enumerate(self.workers):
            if (code := worker.process.poll()) is not None:
                worker.kill()
                death = f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"
                self._dismiss(worker, death)
                log.warning("a worker of the %s queue %s; starting another", worker.queue, death)
                self.workers[index] = Worker(self.store, worker.queue)
        with self.store.session() as session:
            for worker in self.workers:
                worker.beat(session)
        if self.pulse:
            self.pulse.touch()

    def stop(self) -> None:
        for worker in self.workers:
            worker.kill()
        with suppress(OperationalError):
            for worker in self.workers:
                self._dismiss(worker, None)

    def _dismiss(self, worker: Worker, death: str | None) -> None:
        with self.store.session() as session:
            jobs.dismiss(session, worker.id, self.store.settings.most_attempts, death)


@contextmanager
def working(store: Store, queues: Sequence[str], pulse: Path | None = None) -> Iterator[None]:
    """Run one worker for each entry of `queues`. Their jobs are queued again on the way out."""
    supervisor = Supervisor(store, queues, pulse)
    try:
        with repeating(supervisor.tend, min(store.settings.patience / 4, 2)):
            yield
    finally:
        supervisor.stop()

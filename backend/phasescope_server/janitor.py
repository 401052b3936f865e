"""The API's background duties: dead workers, lost messages and leftover files."""

import logging
import shutil
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

from sqlalchemy import select

from phasescope_server import jobs
from phasescope_server.broker import Broker
from phasescope_server.storage import removal
from phasescope_server.storage.store import Store
from phasescope_server.storage.tables import ACTIVE, JobRow, WorkerRow, now

LEFTOVERS = timedelta(days=1)
"""How long drafts, uploads and the checkpoints of stopped jobs are kept."""

log = logging.getLogger(__name__)


@contextmanager
def repeating(duty: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call `duty` now and then in a thread, and carry on if it fails."""
    stop = threading.Event()

    def loop() -> None:
        while not stop.is_set():
            try:
                duty()
            except Exception as error:
                log.warning("%s: %s", duty.__qualname__, str(error).partition("\n")[0])
            stop.wait(seconds)

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class Janitor:
    def __init__(self, store: Store, broker: Broker) -> None:
        self.store = store
        self.broker = broker
        self.heard: dict[tuple[str, int], float] = {}
        """When each worker's present beat was first seen. No two machines' clocks are compared."""

    def watch(self) -> None:
        # If the database is away, this round fails with all forgotten: nobody could beat meanwhile.
        heard, self.heard = self.heard, {}
        settings, clock = self.store.settings, monotonic()
        with self.store.session() as session:
            busy = set(session.scalars(select(JobRow.worker).where(JobRow.state == "running")))
            workers = session.scalars(select(WorkerRow)).all()
            heard = {(w.id, w.beats): heard.get((w.id, w.beats), clock) for w in workers}
            alive = {w for (w, _), since in heard.items() if clock - since < settings.patience}
            for worker in (busy | {w.id for w in workers}) - alive:
                jobs.dismiss(session, str(worker), settings.most_attempts, "stopped answering")
            # A job that waits beside an idle worker has lost its message.
            idle = Counter(w.queue for w in workers if w.id in alive and w.job is None)
            oldest = select(JobRow).where(JobRow.state == "queued").order_by(JobRow.created)
            waiting = [
                job
                for queue, count in idle.items()
                for job in session.scalars(oldest.where(JobRow.queue == queue).limit(count))
            ]
        self.heard = heard
        self.broker.announce(*waiting)

    def sweep(self) -> None:
        store, limit = self.store, now() - LEFTOVERS
        with store.session() as session:
            drafts = session.scalars(select(JobRow.id).where(JobRow.draft, JobRow.ended < limit))
            stale = drafts.all()
            active = select(JobRow.id, JobRow.order).where(JobRow.state.in_(ACTIVE))
            needed = {
                n for job, order in session.execute(active) for n in (job, order.get("upload"))
            }
        for job in stale:
            removal.remove(store, job)
        for folder in (*store.uploads.iterdir(), *store.work.iterdir()):
            if folder.name not in needed and folder.stat().st_mtime < limit.timestamp():
                shutil.rmtree(folder, ignore_errors=True)

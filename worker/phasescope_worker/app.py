"""The Celery worker. It has one task: to attempt the job that a message names."""

import warnings
from importlib import import_module
from typing import Any

from celery.exceptions import SecurityWarning

from phasescope_server.broker import TASK, Broker
from phasescope_server.settings import Settings, start_logging
from phasescope_server.storage.store import Store
from phasescope_worker.attempt import Attempt

WARM = {
    "train": ["phasescope.training"],
    "fit": ["phasescope.phases.api"],
    "data": ["phasescope.analysis.look", "phasescope.phases.finding"],
    "search": [],
}
"""What each queue imports before the first click."""


def prepare(worker: str, queue: str) -> Any:
    start_logging()
    # Celery warns root of what a message could make it run. Ours are JSON, and hold only an id.
    warnings.simplefilter("ignore", SecurityWarning)
    settings = Settings()
    store, broker = Store(settings), Broker(settings)
    for module in WARM[queue]:
        import_module(module)

    def perform(job: str) -> None:
        Attempt(store, broker, worker, job).make()

    broker.celery.task(perform, name=TASK)
    return broker.celery.Worker(
        hostname=f"{queue}-{worker}",
        queues=[queue],
        pool="solo",
        concurrency=1,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )

"""Celery, as the API and the workers both set it up."""

import json
import logging
from queue import Empty
from typing import Any

from celery import Celery
from kombu.transport import sqlalchemy as sql
from sqlalchemy import Engine, create_engine, event

from phasescope_server.declaration import QUEUES
from phasescope_server.settings import Settings
from phasescope_server.storage.store import SQLITE_WAIT
from phasescope_server.storage.tables import JobRow

TASK = "phasescope.perform"
log = logging.getLogger(__name__)

_NEXT = """SELECT m.id FROM kombu_message m JOIN kombu_queue q ON m.queue_id = q.id
    WHERE q.name = ? ORDER BY m.id LIMIT 1"""


class _Channel(sql.Channel):
    def _engine_from_config(self) -> Engine:
        url = self.connection.client.hostname
        engine = create_engine(url, connect_args={"timeout": SQLITE_WAIT})
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL"
        event.listen(engine, "connect", lambda connection, _: connection.executescript(pragmas))
        return engine

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        with self.session.bind.begin() as connection:
            if found := connection.exec_driver_sql(_NEXT, (queue,)).scalar():
                take = "DELETE FROM kombu_message WHERE id = ? RETURNING payload"
                if payload := connection.exec_driver_sql(take, (found,)).scalar():
                    return json.loads(payload)
        raise Empty


class SqliteTransport(sql.Transport):
    """Kombu's own polls once a second, under a write lock, and keeps every message for ever."""

    Channel = _Channel
    polling_interval = 0.05


class Broker:
    def __init__(self, settings: Settings) -> None:
        url = settings.broker_url
        self.celery = Celery("phasescope", set_as_current=False)
        self.celery.conf.update(
            broker_url=url.removeprefix("sqla+") if "sqlite" in url.split(":")[0] else url,
            broker_transport=SqliteTransport if url.startswith("sqla+sqlite") else None,
            broker_transport_options={
                "max_retries": 0,
                "socket_connect_timeout": 2,
                # An acknowledgement that Redis misses would block the worker's one slot for good.
                "ack_emulation": False,
            },
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            worker_prefetch_multiplier=1,
            worker_redirect_stdouts=False,
        )

    def announce(self, *jobs: JobRow) -> None:
        """Tell workers of queued jobs. If that fails, the janitor will tell them later."""
        for job in jobs:
            try:
                self.celery.send_task(TASK, [job.id], queue=job.queue)
            except Exception as error:
                log.warning("job %s waits for the broker: %s", job.id, error)

    def answers(self) -> bool:
        """Whether the broker is there. Asking also makes its queues."""
        try:
            with self.celery.connection_for_write() as connection:
                for queue in QUEUES:
                    connection.default_channel.queue_declare(queue)
        except Exception:
            return False
        return True

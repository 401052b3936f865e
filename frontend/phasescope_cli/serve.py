"""`phasescope serve` and `phasescope worker`: the processes of a deployment."""

import gc
import signal
import socket
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from phasescope.errors import PhasescopeError

if TYPE_CHECKING:
    import uvicorn

    from phasescope_server.settings import Settings

PORT = 8050
_EVERY_QUEUE = ("train", "fit", "data", "data", "search")
"""Two workers of the data queue, so that a long simulation does not hold up an upload."""

Home = Annotated[
    Path | None,
    typer.Option(help="The folder of all stored data. [default: PHASESCOPE_HOME or ~/.phasescope]"),
]


class Queue(StrEnum):
    TRAIN = "train"
    SEARCH = "search"
    FIT = "fit"
    DATA = "data"


def deployment(home: Path | None) -> "Settings":
    from phasescope.option_types import with_fields
    from phasescope_server.settings import Settings

    return with_fields(Settings, None, {"home": home} if home else {})


def serve(
    home: Home = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help=f"[default: {PORT}, or else a free one]")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    workers: Annotated[bool, typer.Option(help="Run workers on this machine too.")] = True,
    show_key: Annotated[bool, typer.Option(help="Put the owner's key in the link.")] = True,
) -> None:
    """Start the API, the dashboard and workers, and print the link."""
    from phasescope_server.broker import Broker
    from phasescope_server.storage.keys import owner_key
    from phasescope_server.storage.store import Store
    from phasescope_worker.supervisor import working

    settings = deployment(home)
    listener = _listen(host, port)
    _begin()
    store = Store(settings).prepare()
    Broker(settings).answers()
    queues = _EVERY_QUEUE if workers else ()
    # The training worker loads PyTorch on one core while the dashboard loads on another.
    with working(store, queues[:1]):
        server = _web_server(settings)
        # Walking all that was imported would otherwise stall a request for 0.1 s now and then.
        gc.freeze()
        gc.set_threshold(2000)
        shown = "127.0.0.1" if host == "0.0.0.0" else f"[{host}]" if ":" in host else host
        link = f"http://{shown}:{listener.getsockname()[1]}{settings.prefix}/"
        key = f"?key={quote(owner_key(settings), safe='')}" if show_key else ""
        listener.listen()
        typer.echo(f"Phasescope keeps its data in {settings.home}. Ctrl-C stops it.")
        typer.echo(f"Open {link}{key}")
        with working(store, queues[1:]):
            server.run([listener])


def _web_server(settings: "Settings") -> "uvicorn.Server":
    import uvicorn

    from phasescope_server.app import create_app
    from phasescope_ui.app import mount
    from phasescope_ui.report import report

    app = create_app(settings, report)
    mount(app, settings)
    # An access log would hold keys and the tokens of links.
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=2)
    return uvicorn.Server(config)


def worker(
    home: Home = None,
    queue: Annotated[
        list[Queue] | None,
        typer.Option(help="Start one process for this queue; repeat for more. [default: all]"),
    ] = None,
    pulse: Annotated[
        Path | None, typer.Option(help="A file to touch with each heartbeat, for health checks.")
    ] = None,
) -> None:
    """Take jobs from a server whose broker, database and home folder this machine sees."""
    from phasescope_server.storage.store import Store
    from phasescope_worker.supervisor import working

    store = Store(deployment(home)).existing()
    queues = queue or _EVERY_QUEUE
    _begin()
    with working(store, queues, pulse):
        typer.echo(f"Taking jobs of the queues {', '.join(queues)}. Ctrl-C stops it.")
        while True:
            signal.pause()


def _begin() -> None:
    """Start the log, and make each signal to stop unwind in order."""
    from phasescope_server.settings import start_logging

    start_logging()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit())


def _listen(host: str, port: int | None) -> socket.socket:
    """Take the port before anything else starts. Connections are refused until we are ready."""
    listener = socket.socket(
        socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP
    )
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise PhasescopeError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    return listener

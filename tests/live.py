"""The real `phasescope serve`, on a free loopback port and in a home folder of its own."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx

PHASESCOPE = [sys.executable, "-c", "from phasescope_cli.main import main; main()"]


def environment(**variables):
    """No setting of the machine's own deployment reaches a test's."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("PHASESCOPE_") or name == "PHASESCOPE_PYSR_PYTHON"
    }
    return inherited | {name: str(value) for name, value in variables.items()}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=120, pause=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} s."
        time.sleep(pause)
    return value


class Api:
    """Blocking calls through an httpx client whose base is a server's `/api`."""

    def __init__(self, http):
        self.http = http

    def call(self, method, path, body=None, **options):
        response = self.http.request(method, path, json=body, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def wait(self, job, seconds=180):
        """The job, which must end well."""
        ended = until(lambda: (j := self.call("GET", f"/jobs/{job}"))["ended"] and j, seconds)
        assert ended["state"] == "done", ended["error"]
        return ended

    def do(self, kind, **order):
        """The id of a job that is submitted and awaited."""
        return self.wait(self.call("POST", "/jobs", {"kind": kind, **order})["id"])["id"]

    def add(self, *paths):
        """The id of a new data set."""
        files = [("files", (path.name, path.read_bytes())) for path in paths]
        return self.call("POST", "/datasets", files=files)["id"]


def connect(url, key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return Api(httpx.Client(base_url=f"{url}/api", headers=headers, timeout=120, trust_env=False))


@dataclass
class Server:
    link: str
    """As printed, with the owner's key."""
    url: str
    """With the path prefix, and no final slash."""
    origin: str
    """What precedes a share's `path`."""
    key: str
    home: Path
    process: subprocess.Popen
    api: Api


@contextmanager
def serving(home=None, *arguments, stderr=None, **variables):
    """`arguments` go to the command, and `variables` into its environment."""
    with ExitStack() as stack:
        home = home or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        process = subprocess.Popen(
            [*PHASESCOPE, "serve", "--home", home, "--port", "0", *arguments],
            env=environment(**variables),
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )
        stack.callback(process.communicate, timeout=60)
        stack.callback(process.terminate)
        link = next((line.split()[-1] for line in process.stdout if "http://" in line), None)
        assert link, "The server ended without printing a link."
        parts = urlsplit(link)
        origin, key = f"http://{parts.netloc}", parse_qs(parts.query)["key"][0]
        url = origin + parts.path.rstrip("/")
        api = connect(url, key)
        stack.callback(api.http.close)
        yield Server(link, url, origin, key, home, process, api)

"""The services of docker-compose.yml, with their very commands and settings, as plain processes.

Only places change: container paths move into a temporary folder, and hosts and ports to loopback.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.live import connect, environment, free_port, until

COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"
SERVICES = ("postgres", "redis", "web", "worker", "train")


def compose_config(*arguments, **variables):
    compose = shutil.which("docker-compose")
    command = [*([compose] if compose else ["docker", "compose"]), "--file", COMPOSE_FILE]
    command += [*arguments, "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, env=environment(**variables)))


class Lab:
    def __init__(self, folder, **variables):
        self.folder, self.variables, self.processes = folder, variables, {}
        self.services = compose_config(**variables)["services"]
        self.ports = {port: str(free_port()) for port in ("5432", "6379", "8050")}
        self.url = f"http://127.0.0.1:{self.ports['8050']}{variables.get('PHASESCOPE_PREFIX', '')}"
        self.home = folder / "data"
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
        self.path = ":".join(map(str, [Path(sys.executable).parent, *debian, os.environ["PATH"]]))

    def _placed(self, text, service):
        text = re.sub(r"(postgres|redis)(?=:\d)|0\.0\.0\.0", "127.0.0.1", text.replace("$$", "$"))
        text = re.sub(r"\b(5432|6379|8050)\b", lambda port: self.ports[port[0]], text)
        text = re.sub(r"(?<!\w)/(secrets|data|var/lib/postgresql)\b", rf"{self.folder}/\1", text)
        return text.replace("/home/phasescope/", f"{self.folder}/{service}-")

    def _options(self, service):
        own = self.services[service].get("environment", {})
        placed = {name: self._placed(value, service) for name, value in own.items()}
        options = {
            "env": environment(**self.variables | placed, PATH=self.path),
            "cwd": self.folder,
        }
        # PostgreSQL refuses to run as root.
        return options | ({"user": "nobody"} if service == "postgres" and os.getuid() == 0 else {})

    def run(self, service, *command, check=True):
        """As `docker compose exec` would."""
        command = [self._placed(str(word), service) for word in command]
        done = subprocess.run(command, capture_output=True, text=True, **self._options(service))
        assert not (check and done.returncode), done.stderr
        return done

    def start(self, service):
        command = [self._placed(word, service) for word in self.services[service]["command"]]
        command += {
            "redis": ["--bind", "127.0.0.1"],
            "postgres": ["-h", "127.0.0.1", "-k", ""],
        }.get(service, [])
        with (self.folder / f"{service}.log").open("a") as log:
            options = self._options(service)
            self.processes[service] = subprocess.Popen(command, stdout=log, stderr=log, **options)

    def healthy(self, service):
        assert self.processes[service].poll() is None, self.log(service)
        form, *test = self.services[service]["healthcheck"]["test"]
        command = test if form == "CMD" else ["sh", "-c", *test]
        return self.run(service, *command, check=False).returncode == 0

    def up(self, *services):
        for service in services:
            self.start(service)
        for service in services:
            until(lambda service=service: self.healthy(service), pause=0.5)

    def kill(self, service):
        """SIGKILL to all its processes, as when a container or a machine dies."""
        process = self.processes.pop(service)
        with suppress(psutil.NoSuchProcess):
            root = psutil.Process(process.pid)
            root.suspend()
            family = [root, *root.children(recursive=True)]
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()
            until(lambda: not any(map(alive, family)))

    def log(self, service):
        return (self.folder / f"{service}.log").read_text()

    def install(self):
        """What the secrets service and the PostgreSQL image's entry point do on the first start."""
        self.run("secrets", *self.services["secrets"]["command"])
        cluster = self.folder / "var/lib/postgresql"
        cluster.mkdir(parents=True)
        if os.getuid() == 0:
            shutil.chown(cluster, "nobody")
            for folder in (self.folder, self.folder / "secrets"):
                folder.chmod(0o711)
        make = "initdb -N -E UTF8 -A scram-sha-256 -U $POSTGRES_USER"
        make += ' --pwfile "$POSTGRES_PASSWORD_FILE"'
        self.run("postgres", "sh", "-c", make)
        self.run(
            "postgres",
            "sh",
            "-c",
            'echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres',
        )


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def laboratory(**variables):
    # Not under pytest's own folder, which only its user may enter.
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(Path(folder), **variables)
        try:
            lab.install()
            lab.up("postgres", "redis")
            lab.up("web")
            lab.up("worker", "train")
            lab.key = lab.run("web", "phasescope", "keys", "owner").stdout.strip()
            lab.api = connect(lab.url, lab.key)
            yield lab
        finally:
            for service, process in reversed(lab.processes.items()):
                process.terminate()
                print(service, lab.log(service)[-3000:], sep="\n")
            for process in lab.processes.values():
                process.wait(60)

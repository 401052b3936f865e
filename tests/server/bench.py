"""The real API and the real worker's code in this process, with jobs done when a test says so."""

import io

import numpy as np
from sqlalchemy import select
from starlette.testclient import TestClient

from phasescope import readers
from phasescope_server.app import create_app
from phasescope_server.settings import Settings
from phasescope_server.storage import results
from phasescope_server.storage.tables import JobRow
from phasescope_ui.app import mount
from phasescope_ui.report import report
from phasescope_worker.attempt import Attempt
from tests import builders
from tests.live import Api

KEY = "the-owners-key"
ORDERED = [4, 5, 6, 7]
"""The points of `ordering` at which the spins align."""


def ordering(shots=120, seed=0):
    """Independent spins on 3×3 sites for a < 0.5, and nearly aligned ones of either sign above."""
    rng = np.random.default_rng(seed)

    def at(a):
        count = shots(a) if callable(shots) else shots
        flips = rng.random((count, 9)) < (0.05 if a > 0.5 else 0.5)
        return flips ^ (rng.random((count, 1)) < 0.5)

    return builders.sweep(at, (3, 3), a=np.linspace(0, 1, 8))


def npz(data):
    file = io.BytesIO()
    readers.save(data, file)
    return file.getvalue()


def fill(api, dataset):
    """One result of most kinds, a selection, a member and a link."""
    ids = {"dataset": dataset}
    ids["run"] = api.do("train", dataset=dataset, settings={"steps": 120})
    ids["formula"] = api.do("fit", dataset=dataset, inside=ORDERED)
    ids["pca"] = api.do("pca", dataset=dataset, components=9)
    ids["gauge"] = api.do("gauge", dataset=dataset)
    for kind in ("look", "phases", "cards"):
        (job,) = api.call("GET", "/jobs", params={"dataset": dataset, "kind": kind})
        ids[kind] = api.wait(job["id"])["id"]
    region = {"name": "ordered", "inside": ORDERED}
    ids["selection"] = api.call("POST", f"/datasets/{dataset}/selections", region)["id"]
    return ids


class Bench(Api):
    def __init__(self, home, **settings):
        fixed = {"home": home, "key": KEY, "database": None, "broker": None, "prefix": ""}
        self.settings = Settings(**fixed | settings)
        self.app = create_app(self.settings, report)
        self.store, self.broker = self.app.state.store, self.app.state.api.state.broker
        super().__init__(self.client("/api", KEY))

    def with_dashboard(self):
        mount(self.app, self.settings)
        return self

    def client(self, base="", key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return TestClient(self.app, f"http://lab{base}", headers=headers, follow_redirects=False)

    def attempt(self, job, worker="w"):
        Attempt(self.store, self.broker, worker, job).make()

    def row(self, job):
        with self.store.session() as session:
            return session.scalar(select(JobRow).filter_by(id=job))

    def submit(self, kind, **order):
        return self.call("POST", "/jobs", {"kind": kind, **order})["id"]

    def wait(self, job):
        self.attempt(job)
        return super().wait(job, 0)

    def upload(self, **files):
        return self.call("POST", "/uploads", files=[("files", f) for f in files.items()])["id"]

    def add(self, data):
        draft = self.do("read", upload=self.upload(**{"sweep.npz": npz(data)}))
        return self.call("POST", f"/datasets/{draft}/confirm")["id"]

    def fill(self, data=None):
        return fill(self, self.add(data or ordering()))

    def link(self, dataset, *jobs, **choices):
        """A client under a new link's `/api`, and the link."""
        share = self.call("POST", "/shares", {"dataset": dataset, "jobs": jobs, **choices})
        return self.client(f"{share['path']}/api"), share

    def stored(self, dataset):
        return results.open_dataset(self.store.results / dataset)

    def files(self):
        home = self.settings.home
        return sorted(p.relative_to(home).as_posix() for p in home.glob("*/*"))

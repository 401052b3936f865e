"""Every feature through Python, the command and HTTP, on a small and a large sweep."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import phasescope as ps
from benchmarks.clock import Cost, Row, command, seconds, timed
from benchmarks.inputs import KINDS, planted, region_file
from phasescope_ui.report import report_for
from tests.live import Api, serving, until

COLUMNS = ("Feature", "Sweep", "Python", "Command, peak memory", "HTTP")
SIZES = {"small": ((8, 7), 200, (6, 6)), "large": ((20, 18), 500, (16, 16))}

Times = tuple[str, float, Cost | None, float]


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch, serving(stderr=DEVNULL) as server:
        folder = Path(scratch)
        # Libraries are imported on first use. The Python and HTTP columns leave that out.
        tiny = planted(folder / "tiny.npz", (4, 5), 60, (3, 3), "binary")
        list(_Sweep(tiny, server.api, commands=False).features())
        for size, extent in SIZES.items():
            for kind in KINDS:
                sweep = _Sweep(planted(folder / "sweep.npz", *extent, kind), server.api)
                found = sweep.features() if kind == "binary" else [sweep.training(kind)]
                for feature, python, cost, http in found:
                    yield feature, size, seconds(python), str(cost or "in `analyze`"), seconds(http)
                server.api.call("DELETE", f"/jobs/{sweep.id}")


class _Sweep:
    """One file, as each interface holds it."""

    def __init__(self, path: Path, api: Api, commands: bool = True) -> None:
        self.path, self.api, self.commands = path, api, commands
        self.data, self.id = ps.load(path), api.add(path)
        self.out = path.with_name("out")
        self._settle()

    def _settle(self) -> None:
        """Wait for the jobs that start by themselves."""
        until(lambda: not self.api.call("GET", "/jobs", params={"state": ["queued", "running"]}))

    def _command(self, name: str, *arguments: object) -> Cost | None:
        return command(name, self.path, *arguments, "--out", self.out) if self.commands else None

    def _job(self, kind: str, **order: Any) -> float:
        elapsed = timed(self.api.do, kind, dataset=self.id, **order)
        self._settle()
        return elapsed

    def training(self, kind: str) -> Times:
        times = timed(ps.train, self.data), self._command("analyze"), self._job("train")
        return f"Training: {kind}", *times

    def _run(self, **settings: int) -> tuple[ps.Run, Path, str]:
        """The same run for Python, for the command and on the server."""
        run, folder = ps.train(self.data, **settings), self.path.with_name("trained")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        run.store(folder / "run")
        job = self.api.do("train", dataset=self.id, settings=settings)
        self._settle()
        return run, folder, job

    def features(self) -> Iterator[Times]:
        data, api = self.data, self.api
        reading = (
            timed(ps.load, self.path),
            command("inspect", self.path),
            timed(api.add, self.path),
        )
        self._settle()
        yield "Reading", *reading
        yield "First look", timed(ps.first_look, data), self._command("look"), self._job("look")
        yield "PCA", timed(ps.pca, data), self._command("pca"), self._job("pca")
        yield "Gauge", timed(ps.find_gauge, data), self._command("gauge"), self._job("gauge")
        yield self.training("binary")

        inside = data.theta[:, 1] > 0.7
        points = inside.nonzero()[0].tolist()
        region = region_file(self.path.with_name("region.csv"), data, inside)
        run, folder, job = self._run()
        yield (
            "Conditionals of a region",
            timed(lambda: run.instrument().conditionals(inside)),
            self._command("probe", "--run", folder, "--region", region),
            timed(api.call, "POST", f"/runs/{job}/conditionals", {"points": points}),
        )
        yield (
            "Regime cards and report",
            timed(lambda: report_for(run, ps.discover(run))),
            None,
            self._job("cards", run=job) + timed(api.http.get, f"/runs/{job}/report.html"),
        )
        for objective in ("sr1", "sr3", "sr2"):
            if objective == "sr2":
                run, folder, job = self._run(group=1)
            flags = "--region", region, "--objective", objective, "--run", folder
            yield (
                f"Formula: {objective.upper()}",
                timed(ps.explain, data, inside, objective=objective, run=run),
                self._command("explain", *flags),
                self._job("fit", inside=points, run=job, settings={"objective": objective}),
            )

"""A server under load, on loopback."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Iterator
from datetime import timedelta
from statistics import median, quantiles
from subprocess import DEVNULL
from typing import Any

import httpx
import psutil
from sqlalchemy import insert, select

from benchmarks.clock import Row
from phasescope_server.settings import Settings
from phasescope_server.storage.store import Store
from phasescope_server.storage.tables import JobRow, new_id
from tests.live import Server, serving, until
from tests.server.dashboard import CALLBACK, drawn, question

COLUMNS = ("What", "Measured")
VIEWERS = 50
SECONDS = 20
PAUSE = 3
"""Mean seconds between one viewer's clicks in the dashboard."""
REQUESTS = 10_000
RUNS = 1000

Click = Callable[[httpx.AsyncClient], Awaitable[Any]]


class Scene:
    """A trained J1–J2 example, behind a share link."""

    def __init__(self, server: Server) -> None:
        self.server, api = server, server.api
        self.dataset = api.do("simulate", system="j1j2")
        self.run = api.do("train", dataset=self.dataset)
        jobs = [api.wait(job["id"])["id"] for job in api.call("GET", "/jobs")]
        share = api.call("POST", "/shares", {"dataset": self.dataset, "jobs": jobs})
        self.link = server.origin + share["path"]
        self.points = len(api.call("GET", f"/datasets/{self.dataset}")["shots"])
        self.keys = [info["key"] for info in api.wait(self.run)["maps"]]
        self.view = {"data": self.dataset, "run": self.run, "tab": "point", "point": "0"}
        self.drawn = drawn(self.page(self.view))
        self.random = random.Random(0)

    def page(self, view: dict[str, str]) -> Any:
        return self.server.api.call("POST", self.server.url + CALLBACK, question(view))

    async def ask_api(self, http: httpx.AsyncClient) -> None:
        where = {"points": [self.random.randrange(self.points)]}
        method, path, body = self.random.choice(
            [
                ("GET", f"/jobs/{self.run}/map?key={self.random.choice(self.keys)}", None),
                ("GET", f"/jobs?dataset={self.dataset}", None),
                ("GET", f"/runs/{self.run}", None),
                ("POST", f"/runs/{self.run}/conditionals", where),
                ("POST", f"/datasets/{self.dataset}/means", where),
            ]
        )
        (await http.request(method, f"/api{path}", json=body)).raise_for_status()

    async def click(self, http: httpx.AsyncClient) -> None:
        """A point or a layer, with the callback that a browser then sends."""
        point, key = self.random.randrange(self.points), self.random.choice(self.keys)
        field, value = self.random.choice([("point", str(point)), ("layer", f"{self.run}:{key}")])
        answer = await http.post(CALLBACK, json=question(self.view | {field: value}, self.drawn))
        assert 'role":"alert' not in answer.raise_for_status().text

    async def crowd(self, click: Click, viewers: int, pause: float, most: int) -> list[float]:
        """The milliseconds of each click. Any error ends the benchmark."""
        times: list[float] = []
        clients = [
            httpx.AsyncClient(base_url=self.link, timeout=30, trust_env=False, verify=False)
            for _ in range(viewers)
        ]
        end = time.monotonic() + SECONDS

        async def view(http: httpx.AsyncClient) -> None:
            async with http:
                while len(times) < most and time.monotonic() < end:
                    await asyncio.sleep(self.random.uniform(0, 2 * pause))
                    start = time.perf_counter()
                    await click(http)
                    times.append(1000 * (time.perf_counter() - start))

        await asyncio.gather(*map(view, clients))
        return times


def viewers(scene: Scene) -> dict[str, str]:
    api = scene.server.api
    training = api.call("POST", f"/datasets/{scene.dataset}/runs", {"steps": 10**6})["id"]
    until(lambda: api.call("GET", f"/jobs/{training}/live")["history"])
    cases = {
        "1 viewer clicking in the dashboard": (scene.click, 1, 0.05),
        f"{VIEWERS} viewers in the dashboard, a click every {PAUSE} s": (
            scene.click,
            VIEWERS,
            PAUSE,
        ),
        f"{VIEWERS} clients of the API, with no pause": (scene.ask_api, VIEWERS, 0),
    }
    figures = {}
    for name, case in cases.items():
        times = asyncio.run(scene.crowd(*case, REQUESTS))
        p95 = quantiles(times, n=20)[-1]
        figures[f"{name}, during a training"] = (
            f"median {median(times):.0f} ms, p95 {p95:.0f} ms, no error in {len(times):,}"
        )
    assert api.call("GET", f"/runs/{training}")["state"] == "running"
    api.call("DELETE", f"/jobs/{training}")
    return figures


def memory(scene: Scene) -> dict[str, str]:
    process, sizes = psutil.Process(scene.server.process.pid), []
    done = 0
    while done < REQUESTS and len(sizes) < 10:
        sizes.append(process.memory_info().rss / 2**20)
        done += len(asyncio.run(scene.crowd(scene.ask_api, 8, 0, REQUESTS // 4)))
    sizes.append(process.memory_info().rss / 2**20)
    return {
        f"The API's memory over {done:,} requests": " → ".join(f"{s:.0f}" for s in sizes) + " MiB"
    }


def many_runs(scene: Scene) -> dict[str, str]:
    """Copies of the real run's row stand for more runs: opening a home reads no run's folder."""
    store = Store(Settings(home=scene.server.home, database=None))
    table, figures, have = JobRow.__table__, {}, 1
    for count in (10, RUNS):
        with store.engine.begin() as connection:
            row = dict(connection.execute(select(table).filter_by(id=scene.run)).mappings().one())
            ages = (row["created"] - timedelta(seconds=age) for age in range(have, count))
            connection.execute(insert(JobRow), [row | {"id": new_id(), "created": t} for t in ages])
        have, parts = count, []
        for name, view in (("home page", {}), ("workspace", scene.view)):
            times = []
            for _ in range(15):
                start = time.perf_counter()
                scene.page(view)
                times.append(1000 * (time.perf_counter() - start))
            parts.append(f"{name} {median(times):.0f} ms")
        figures[f"With {count:,} runs"] = ", ".join(parts)
    return figures


def rows() -> Iterator[Row]:
    with serving(stderr=DEVNULL) as server:
        scene = Scene(server)
        for measure in (viewers, memory, many_runs):
            yield from measure(scene).items()

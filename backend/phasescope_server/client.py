"""A typed async client of the API, for the dashboard and for scripts."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import cache
from typing import IO, Any, Literal, Self, TypeVar

import httpx
from pydantic import BaseModel, TypeAdapter

from phasescope.errors import PhasescopeError
from phasescope_server import schemas as s
from phasescope_server.facts import Facts
from phasescope_server.orders import Order, Train

T = TypeVar("T")
F = TypeVar("F", bound=Facts)
Files = Mapping[str, IO[bytes] | bytes]
"""Contents by name. A name may hold folders, as in `t=400/shots.csv`."""

_adapter = cache(TypeAdapter)


class ApiError(PhasescopeError):
    def __init__(self, status: int, problem: s.Problem) -> None:
        super().__init__(problem.detail)
        self.status = status
        self.problem = problem


class Client:
    """`url` is the server's address, with its path prefix, or a share link, which needs no key."""

    def __init__(
        self, url: str, key: str | None = None, transport: httpx.AsyncBaseTransport | None = None
    ) -> None:
        self.http = httpx.AsyncClient(
            base_url=f"{url.rstrip('/')}/api",
            headers={b"Authorization": f"Bearer {key}".encode()} if key else None,
            transport=transport,
            timeout=httpx.Timeout(None, connect=10),
        )

    @classmethod
    def visiting(cls, scope: Mapping[str, Any]) -> Self:
        """With the credential of the request that has this ASGI scope, inside this process."""
        state = scope["state"]
        url = f"http://phasescope{state['visitor'].base}"
        return cls(url, state["key"], httpx.ASGITransport(state["api"]))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.http.aclose()

    async def _send(
        self, method: str, path: str, body: Any = None, files: Files | None = None, **query: Any
    ) -> httpx.Response:
        response = await self.http.request(
            method,
            path,
            json=body.model_dump(mode="json") if isinstance(body, BaseModel) else body,
            files=[("files", item) for item in files.items()] if files else None,
            params={name: value for name, value in query.items() if value is not None},
        )
        if response.is_success:
            return response
        try:
            problem = s.Problem.model_validate_json(response.content)
        except ValueError:
            problem = s.Problem(detail=f"The server answered with status {response.status_code}.")
        raise ApiError(response.status_code, problem)

    async def _call(self, shape: type[T], method: str, path: str, body: Any = None, **kw: Any) -> T:
        response = await self._send(method, path, body, **kw)
        answer: T = _adapter(shape).validate_json(response.content)  # type: ignore[arg-type]
        return answer

    async def health(self) -> s.Health:
        return await self._call(s.Health, "GET", "/health")

    async def me(self) -> s.Visitor:
        return await self._call(s.Visitor, "GET", "/me")

    async def systems(self) -> list[s.System]:
        return await self._call(list[s.System], "GET", "/systems")

    async def upload(self, files: Files) -> s.Upload:
        """Store files for `Read` orders, which may be repeated with other options."""
        return await self._call(s.Upload, "POST", "/uploads", files=files)

    async def uploaded(self, upload: str) -> s.Upload:
        return await self._call(s.Upload, "GET", f"/uploads/{upload}")

    async def replace_file(self, upload: str, replacement: s.Replacement) -> s.Upload:
        return await self._call(s.Upload, "POST", f"/uploads/{upload}/replace", replacement)

    async def drafts(self) -> list[s.Job]:
        """The latest of each upload from which no data set was kept."""
        return await self._call(list[s.Job], "GET", "/drafts")

    async def confirm(self, dataset: str) -> s.Job:
        return await self._call(s.Job, "POST", f"/datasets/{dataset}/confirm")

    async def datasets(self, limit: int = 50, offset: int = 0) -> list[s.Job]:
        """The newest first, with those that are still being made but no drafts."""
        return await self._call(list[s.Job], "GET", "/datasets", limit=limit, offset=offset)

    async def dataset(self, dataset: str) -> s.Dataset:
        return await self._call(s.Dataset, "GET", f"/datasets/{dataset}")

    async def means(self, dataset: str, points: list[int] | None = None) -> list[s.Picture]:
        where = s.Where(points=points)
        return await self._call(list[s.Picture], "POST", f"/datasets/{dataset}/means", where)

    async def shots(self, dataset: str, point: int, count: int = 4) -> list[s.Picture]:
        path = f"/datasets/{dataset}/points/{point}/shots"
        return await self._call(list[s.Picture], "GET", path, count=count)

    async def structure_factor(self, dataset: str, point: int) -> s.StructureFactor:
        path = f"/datasets/{dataset}/points/{point}/structure-factor"
        return await self._call(s.StructureFactor, "GET", path)

    async def vocabulary(self, dataset: str) -> dict[str, str]:
        """The terms that a formula may hold, and what each means."""
        return await self._call(dict[str, str], "GET", f"/datasets/{dataset}/vocabulary")

    async def plan(self, order: Train) -> s.Plan:
        """What a training would do and cost. Nothing is started."""
        return await self._call(s.Plan, "POST", f"/datasets/{order.dataset}/plan", order.settings)

    async def conditionals(self, run: str, probe: s.Probe) -> list[s.Picture]:
        return await self._call(list[s.Picture], "POST", f"/runs/{run}/conditionals", probe)

    async def submit(self, order: Order) -> s.Job:
        return await self._call(s.Job, "POST", "/jobs", order)

    async def jobs(
        self,
        dataset: str | None = None,
        run: str | None = None,
        kind: Sequence[str] | None = None,
        state: Sequence[s.State] | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> list[s.Job]:
        """The newest first."""
        query = {"dataset": dataset, "run": run, "kind": kind, "state": state}
        return await self._call(list[s.Job], "GET", "/jobs", limit=limit, offset=offset, **query)

    async def job(self, job: str) -> s.JobDetail:
        return await self._call(s.JobDetail, "GET", f"/jobs/{job}")

    async def wait(self, job: str, seconds: float | None = None) -> s.JobDetail:
        """The job once it has ended, or as it is after `seconds`."""
        clock = asyncio.get_running_loop().time
        start = clock()
        while (found := await self.job(job)).ended is None:
            if seconds is not None and clock() - start >= seconds:
                break
            await asyncio.sleep(min(0.04 + (clock() - start) / 20, 1))
        return found

    async def live(self, job: str) -> s.Live:
        return await self._call(s.Live, "GET", f"/jobs/{job}/live")

    async def result(self, job: str) -> s.Result:
        return await self._call(s.Result, "GET", f"/jobs/{job}/result")

    async def facts(self, job: str, model: type[F]) -> F:
        """The `facts` of a result, as the model that its kind declares."""
        return model.model_validate((await self.result(job)).facts)

    async def map(self, job: str, key: str) -> s.Map:
        return await self._call(s.Map, "GET", f"/jobs/{job}/map", key=key)

    async def label(self, job: str, labels: s.Labels) -> s.Job:
        return await self._call(s.Job, "PATCH", f"/jobs/{job}", labels)

    async def act(self, job: str, action: Literal["cancel", "retry"]) -> s.Job:
        return await self._call(s.Job, "POST", f"/jobs/{job}/{action}")

    async def removal(self, job: str) -> s.Removal:
        return await self._call(s.Removal, "GET", f"/jobs/{job}/removal")

    async def delete(
        self, resource: Literal["jobs", "uploads", "selections", "shares", "members"], item: str
    ) -> None:
        """Delete a job or an upload with what depends on it, a selection, a link or a key."""
        await self._send("DELETE", f"/{resource}/{item}")

    async def download(self, path: str) -> bytes:
        """A file such as `/jobs/ID/maps.csv`."""
        return (await self._send("GET", path)).content

    async def selections(self, dataset: str) -> list[s.Selection]:
        return await self._call(list[s.Selection], "GET", f"/datasets/{dataset}/selections")

    async def save_selection(self, dataset: str, region: s.Region) -> s.Selection:
        """Replaces a selection of the same name."""
        return await self._call(s.Selection, "POST", f"/datasets/{dataset}/selections", region)

    async def share(self, share: s.NewShare) -> s.Share:
        return await self._call(s.Share, "POST", "/shares", share)

    async def shares(self, dataset: str | None = None) -> list[s.Share]:
        return await self._call(list[s.Share], "GET", "/shares", dataset=dataset)

    async def members(self) -> list[s.Member]:
        return await self._call(list[s.Member], "GET", "/members")

    async def add_member(self, name: str) -> s.MemberKey:
        return await self._call(s.MemberKey, "POST", "/members", s.NewMember(name=name))

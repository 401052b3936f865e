"""The context of one callback: who asks, what they are looking at, and their way to the API.

What they are looking at is the view, the query string of the address. `docs/dashboard.md` lists its
fields. Those that start with `_` stay out of the address.
"""

import math
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict, TypeVar

import numpy as np

from phasescope.data import Lattice, Layer, Parameter
from phasescope_server import schemas
from phasescope_server.client import Client
from phasescope_server.facts import Facts

T = TypeVar("T")
F = TypeVar("F", bound=Facts)
J = TypeVar("J", bound=schemas.Job)

_KEPT = 512
_cache: OrderedDict[Hashable, Any] = OrderedDict()


class Sweep:
    """Where a data set's points and sites lie, as arrays."""

    def __init__(self, info: schemas.Dataset) -> None:
        self.info = info
        self.id = info.id
        self.points = len(info.shots)
        self.parameters = [Parameter(axis.name, axis.unit) for axis in info.parameters]
        self.theta = np.array(info.theta, float).reshape(-1, self.points).T
        self.lattice = Lattice(np.array(info.positions), tuple(info.shape) if info.shape else None)


class Drawn(TypedDict):
    """What a panel that is on the page was drawn from."""

    read: dict[str, str]
    busy: bool
    digest: str


@dataclass
class Context:
    api: Client
    visitor: schemas.Visitor
    view: Mapping[str, str]
    origin: str = ""
    """The scheme and host by which the browser reaches us."""
    polling: bool = False
    """Whether the browser asks because time has passed."""
    drawn: dict[str, Drawn] = field(default_factory=dict)
    panel: str = ""
    """The path of the panel that is being drawn."""
    read: dict[str, str] = field(default_factory=dict)
    """The fields of the view that it has looked at: it is redrawn when one of them changes."""
    busy: bool = False
    """Whether it has looked at a job that has not ended: it is then redrawn every moment."""
    _asked: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def member(self) -> bool:
        """False for the holder of a share link, who can change nothing."""
        return self.visitor.role != "link"

    @property
    def sees_shots(self) -> bool:
        return self.visitor.share is None or self.visitor.share.shots

    def url(self, path: str) -> str:
        return f"{self.visitor.base}/api{path}"

    def get(self, name: str) -> str:
        return self.read.setdefault(name, self.view.get(name) or "")

    def choice(self, name: str, options: Mapping[str, Any], default: str = "") -> str:
        """A field's value if it is one of `options`, else the default or the first."""
        return self.get(name) if self.get(name) in options else default or next(iter(options))

    def number(self, name: str) -> float | None:
        try:
            value = float(self.get(name))
        except ValueError:
            return None
        return value if math.isfinite(value) else None

    def index(self, name: str, size: float = math.inf) -> int | None:
        value = self.number(name)
        return int(value) if value is not None and 0 <= value < size else None

    def watch(self, *jobs: schemas.Job) -> None:
        """Declare that the panel shows records, which actions and workers may change."""
        self.get("_revision")
        self.busy |= any(job.ended is None for job in jobs)

    async def job(self, job: str) -> schemas.JobDetail:
        async def fetch() -> list[schemas.JobDetail]:
            return [await self.api.job(job)]

        return (await self._records(job, fetch))[0]

    async def jobs(
        self, *kinds: str, run: str | None = None, limit: int = 50, dataset: str = ""
    ) -> list[schemas.Job]:
        """Of a data set, by default the one in view, the newest first."""
        query = dataset or self.get("data"), run, kinds
        return await self._records((query, limit), lambda: self.api.jobs(*query, limit=limit))

    async def _records(self, key: Hashable, fetch: Callable[[], Awaitable[list[J]]]) -> list[J]:
        """Jobs that have ended are kept until the next action. Others are asked for each time."""
        key = (self.get("_revision"), key)
        if key not in self._asked:
            self._asked[key] = jobs = await self.kept(key, fetch)
            if not (jobs and self.get("_revision") and all(job.ended for job in jobs)):
                _cache.pop((self.visitor.base, key), None)
        found: list[J] = self._asked[key]
        self.watch(*found)
        return found

    async def sweep(self, dataset: str = "") -> Sweep:
        dataset = dataset or self.get("data")

        async def fetch() -> Sweep:
            return Sweep(await self.api.dataset(dataset))

        return await self.kept(("sweep", dataset), fetch)

    async def layer(self, job: str, key: str) -> Layer:
        async def fetch() -> Layer:
            found = await self.api.map(job, key)
            values = np.array(found.values, float)
            errors = None if found.errors is None else np.array(found.errors, float)
            return Layer(found.key, found.title, found.about, values, errors, found.scale)

        return await self.kept(("layer", job, key), fetch)

    async def result(self, job: str) -> schemas.Result:
        return await self.kept(("result", job), lambda: self.api.result(job))

    async def facts(self, job: str, model: type[F]) -> F:
        """Of a result, as the model that its kind declares."""
        return await self.kept(("facts", job, model), lambda: self.api.facts(job, model))

    async def kept(self, key: Hashable, fetch: Callable[[], Awaitable[T]]) -> T:
        """What never changes. A link may see less than a member, so each has its own copy."""
        key = (self.visitor.base, key)
        answer: T = _cache.pop(key) if key in _cache else await fetch()
        _cache[key] = answer
        if len(_cache) > _KEPT:
            _cache.popitem(last=False)
        return answer

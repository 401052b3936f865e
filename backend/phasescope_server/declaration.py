"""What a kind of job declares about itself. The kinds are in `orders`."""

from typing import TYPE_CHECKING, ClassVar, Literal, Protocol

from phasescope.data import Dataset
from phasescope.vae.run import Run
from phasescope_server.facts import Facts
from phasescope_server.fields import Id, Input, Name

if TYPE_CHECKING:
    from phasescope.symbolic.formula import Formula

QUEUES = ("train", "search", "fit", "data")
"""Long work has queues of its own, so that a quick fit never waits behind it."""

Disclosure = Literal["nothing", "averages", "conclusions"]
"""What a result's maps and figures are to a link without raw shots.

Averages of shots are withheld wherever there are so few that they would give them away.
Conclusions, such as a run's latents or each point's phase, are what a link is made to show.
"""


class Records(Protocol):
    """What an order is checked against. Each call refuses what is missing or unfinished."""

    def dataset(self, dataset: str) -> Dataset: ...

    def run(self, run: str) -> Run: ...

    def formula(self, formula: str) -> "Formula": ...

    def require_part(self, dataset: str, job: str, kind: str) -> None: ...

    def require_upload(self, upload: str) -> None: ...


class Named(Input):
    label: ClassVar[str]
    """What its result is called on the pages."""
    makes: ClassVar[Literal["dataset", "run", "formula"] | None] = None
    follows: ClassVar[Literal["dataset", "run"] | None] = None
    """It starts by itself, with its defaults, for each new one of these."""
    usual_queue: ClassVar[str] = "data"
    facts: ClassVar[type[Facts]] = Facts
    discloses: ClassVar[Disclosure] = "nothing"

    name: Name = ""

    @property
    def queue(self) -> str:
        return self.usual_queue

    def check(self, records: Records) -> None:
        """Refuse what cannot work, before it is queued."""


class OnDataset(Named):
    dataset: Id


class OnRun(OnDataset):
    run: Id

    def check(self, records: Records) -> None:
        records.require_part(self.dataset, self.run, "train")

"""What each kind of job says besides its maps and figures: the `facts` of its result.

A worker writes one of these models, and `Client.facts` reads it back. Stored results never change,
so a field that is added needs a default.
"""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from phasescope.arrays import Array
from phasescope.phases.regimes.cards import Card
from phasescope.phases.regimes.stability import Persistence
from phasescope.readers import Choice, FileTheta
from phasescope.readers.log import Skipped
from phasescope.symbolic.summary import Summary


class Facts(BaseModel):
    def without_shots(self, withheld: Array) -> "Facts":
        """What a link without raw shots gets. `withheld` marks the points with too few of them."""
        return Facts()


class SharedFacts(Facts):
    """Facts from which no shot can be rebuilt."""

    def without_shots(self, withheld: Array) -> Self:
        return self


class DatasetFacts(Facts):
    """With the fields of `phasescope inspect --json`. They may quote the files."""

    model_config = ConfigDict(extra="allow")

    choices: tuple[Choice, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    files: tuple[FileTheta, ...] = ()


class RunFacts(SharedFacts):
    history: dict[str, Any]
    settings: dict[str, Any]
    """With every default filled in."""
    active: list[int]


class CardsFacts(Facts):
    cards: list[Card]

    def without_shots(self, withheld: Array) -> "CardsFacts":
        blank: dict[str, Any] = {"mean_image": {}, "conditionals": {}}
        cards = [c.model_copy(update=blank) if withheld[c.points].any() else c for c in self.cards]
        return CardsFacts(cards=cards)


class SeedsFacts(SharedFacts):
    boundaries: list[Persistence]


class Weights(BaseModel):
    """A formula on the lattice: the weight of each site, and of each pair of sites in `bonds`."""

    sites: list[float]
    bonds: list[tuple[int, int]]
    weights: list[float]


class FormulaFacts(Summary, SharedFacts):
    drawing: Weights | None = None


class PcaFacts(SharedFacts):
    explained: list[float | None]
    """Each component's share of the variance."""


class GaugeFacts(SharedFacts):
    kind: str
    pure: bool
    verdict: str
    purity: float | None
    correlation: float | None
    rotation: float | None

"""What each kind of job says besides its maps and figures: the `facts` of its result.

A worker writes one of these models, and `Client.facts` reads it back. Stored results never change,
so a field that is added needs a default.
"""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from phasescope.arrays import Array
from phasescope.phases.boundaries import Boundary
from phasescope.phases.pictures import Scale
from phasescope.phases.regimes.cards import Card
from phasescope.phases.regimes.stability import Persistence
from phasescope.readers import Choice, FileTheta
from phasescope.readers.log import Skipped
from phasescope.symbolic.summary import Summary

FEWEST_SHOTS = 10
"""An average over fewer shots gives them away, so a link without raw shots does not get it."""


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


class Pattern(BaseModel):
    """A phase's picture."""

    values: list[float | None]
    """One for each site."""
    about: str
    scale: Scale
    raw: bool
    """Whether shots could be read from it, or from its difference to the mean of all."""


class PhaseFacts(BaseModel):
    """Its present name is in the job's `PhasesBrief`."""

    number: int
    derived_name: str
    about: str
    order: str | None
    """Its order parameter, as a `measure` job takes it. The map is `order` and its number."""
    latex: str | None
    point: int
    """The θ point that shows it best."""
    pattern: Pattern | None
    """At that point."""


class ConstraintFacts(BaseModel):
    key: str
    """Of its map."""
    name: str
    text: str
    latex: str
    sites: list[int]
    """Those of one copy of its cluster."""


class PhasesFacts(Facts):
    phases: list[PhaseFacts]
    boundaries: list[Boundary]
    constraints: list[ConstraintFacts]
    notes: list[str]

    def without_shots(self, withheld: Array) -> "PhasesFacts":
        def shared(phase: PhaseFacts) -> PhaseFacts:
            private = withheld[phase.point] or (phase.pattern and phase.pattern.raw)
            return phase.model_copy(update={"pattern": None}) if private else phase

        return self.model_copy(update={"phases": [shared(phase) for phase in self.phases]})


class RunFacts(SharedFacts):
    history: dict[str, Any]
    settings: dict[str, Any]
    """With every default filled in."""
    active: list[int]
    unexplained: list[int] = []
    """The points where the latents hold clearly more than the named observables explain."""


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

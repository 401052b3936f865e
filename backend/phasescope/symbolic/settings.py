"""What can be chosen about the search for an order parameter. The defaults need no tuning."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from phasescope.observables.families import POOLED, Family
from phasescope.option_types import Several

Objective = Literal["sr1", "sr2", "sr3"]
Operator = Literal[
    "+", "-", "*", "/", "sin", "cos", "tanh", "exp", "log", "sqrt", "abs", "square", "cube"
]

MOST_SITES = 64
"""That can be picked, or searched one by one."""


class FitSettings(BaseModel):
    """Every field left as None is filled in from the data."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    objective: Objective = Field(
        "sr1",
        description="sr1 classifies shots. sr2 follows the encoder's gradient with respect to the "
        "shot, and needs a run with group 1. sr3 follows a latent map's gradient along θ.",
    )
    projector: Literal["difference", "conditional"] = Field(
        "difference",
        description="For sr3, how a shot changes with θ: by the difference between neighbouring "
        "points, or by the decoder's conditional probabilities.",
    )
    latent: int | None = Field(
        None, ge=1, le=16, description="For sr2 and sr3, the latent to follow: 1 for z1."
    )
    terms: Several[Family] = Field(
        POOLED,
        min_length=1,
        max_length=6,
        description="Products pooled by distance; by corner, edge and bulk (zones); by direction; "
        "or over symmetric copies. Structure factors. Or, alone, every pair on its own.",
    )
    order: int = Field(
        3,
        ge=1,
        le=3,
        description="The most sites in one product. 3 also admits the larger constraints and the "
        "orders of bonds and strings that the shots have.",
    )
    sites: Several[Annotated[int, Field(ge=0)]] = Field(
        (), max_length=MOST_SITES, description="Use only products of these sites, counted from 0."
    )
    symmetric: bool = Field(
        True, description="Pool picked sites, and PySR's products of sites, with symmetric copies."
    )
    coding: Literal["auto", "bits", "spins"] = Field(
        "auto", description="Write two-level sites as 0/1 (bits) or as ±1 (spins)."
    )
    l1: bool = Field(
        True, description="Pick terms by an L1 penalty. Without it, every term gets a weight."
    )
    constant: bool = Field(True, description="Add a constant, so that f = 0 at the boundary.")
    max_terms: int | None = Field(None, ge=1, le=256, description="The ladder's longest formula.")
    group: int | None = Field(
        None, ge=1, le=4096, description="Shots that are averaged before they are classified."
    )
    genetic: Literal["pooled", "sites", "distance"] | None = Field(
        None,
        description="Search with PySR: over pooled terms, over raw sites, or for a closed form "
        "g(r) of the pair weights against distance.",
    )
    operators: Several[Operator] = Field(
        ("+", "-", "*"), min_length=1, max_length=13, description="What PySR may use."
    )
    max_size: int = Field(25, ge=7, le=60, description="Nodes in PySR's longest expression.")
    iterations: int | None = Field(
        None, ge=1, le=10**6, description="Stop PySR after this many iterations."
    )
    time_limit: float = Field(
        60, ge=1, le=3600, description="Seconds that PySR may search, after Julia has started."
    )
    seed: int = Field(0, ge=0, lt=2**31, description="Seed of resamples, shuffles and PySR.")

    @property
    def scope(self) -> str:
        """What is searched, in words."""
        if self.genetic:
            return f"{self.genetic}, combined by PySR with {' '.join(self.operators)}"
        if "pairs" in self.terms:
            return "every pair of sites"
        products = f"products of up to {self.order} sites" if self.order > 1 else "single sites"
        if self.sites:
            return f"{products}, among the {len(set(self.sites))} that were picked"
        hidden = ", with any constraints and hidden orders" if self.order == 3 else ""
        return f"{products}, of the families {', '.join(self.terms)}{hidden}"

"""What is said about a formula: the content of `formula.json`."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from phasescope.symbolic.settings import FitSettings


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class WeightedTerm(Record):
    name: str = Field(description="As it is written in a formula's text.")
    latex: str
    about: str = Field(description="What the term is, in a sentence.")
    weight: float = Field(description="Its factor; in a nonlinear formula, the mean slope of f.")
    error: float | None = Field(None, description="One standard error of a fitted weight.")
    frequency: float | None = Field(
        None, description="The share of resamples of the points and shots that select it too."
    )


class Scores(Record):
    """On held-out shots. None where no region was given."""

    auc_points: float | None = Field(
        None, description="Chance that a point inside has a larger mean f than a point outside."
    )
    auc_points_error: float | None = None
    auc_shots: float | None = Field(
        None, description="Chance that a shot inside has a larger f than a shot outside."
    )
    auc_shots_error: float | None = None


class Rung(Scores):
    text: str
    latex: str
    size: int = Field(description="Terms, or for PySR nodes of the expression.")
    chosen: bool


class Summary(Scores):
    format: int = 1
    text: str = Field(description="Such as `f = 4.1 ⟨s_i s_j⟩_nnn − 2.4`. It can be edited.")
    latex: str
    coding: str = Field(description="What each symbol stands for.")
    verdict: str = Field(description="The evidence, in a sentence or two.")
    terms: tuple[WeightedTerm, ...] = Field(
        description="The most important first. Empty if nothing tells the regions apart."
    )
    constant: float = 0.0
    order: str | None = Field(
        None,
        description="The region's order parameter: the one observable that is present inside and "
        "vanishes outside. f is the best classifier, which need not be that.",
    )
    order_latex: str | None = None
    significant: bool | None = Field(
        None, description="Whether f is larger inside the region beyond noise, at the 5% level."
    )
    p_value: float | None = Field(
        None, description="Share of shuffled labellings that separate as well; at least 0.001."
    )
    shuffled_auc: float | None = Field(
        None, description="The AUC per point that 95% of shuffled labellings stay below."
    )
    converged: bool = True
    ladder: tuple[Rung, ...] = Field((), description="From the shortest formula to the longest.")
    settings: FitSettings | None = Field(None, description="None for a formula that was typed.")
    run: str | None = Field(None, description="The run and latent that sr2 or sr3 followed.")

    def noting(self, *sentences: str) -> Self:
        """With more sentences at the end of the verdict."""
        return self.model_copy(update={"verdict": " ".join([self.verdict, *sentences])})

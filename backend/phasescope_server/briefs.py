"""The few facts of a result that its job's row holds as `summary`, so that lists need no files.

A worker writes one of these models, and `Job.brief` reads it back. A field that is added needs a
default.
"""

from pydantic import BaseModel, ConfigDict


class Brief(BaseModel):
    """Of a kind that lists only by its name."""


class DatasetBrief(Brief):
    name: str
    theta: list[str]
    points: int
    shots: int
    sites: int
    lattice: str
    simulated: bool


class PhasesBrief(Brief):
    names: list[str]
    """Of phases 1, 2, …, as they are called now. Members can rename them."""


class RunBrief(Brief):
    """With the other fields of `Run.summary`."""

    model_config = ConfigDict(extra="allow")

    active_latents: int
    regimes: int
    heldout_loss: float | None
    heldout_loss_err: float | None = None
    notes: list[str] = []


class FormulaBrief(Brief):
    text: str
    latex: str
    significant: bool | None


class GaugeBrief(Brief):
    kind: str
    pure: bool
    verdict: str

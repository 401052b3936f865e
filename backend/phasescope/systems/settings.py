"""What can be chosen about a simulation."""

from typing import Annotated

from pydantic import Field

from phasescope.option_help import SIMULATE
from phasescope.option_types import Axes, Several, Shape, Typed, described_by

Chance = Annotated[float, Field(ge=0, le=0.5)]


class SimulateSettings(Typed):
    """Every field left as None takes the system's default, or the paper's value with `paper`."""

    model_config = described_by(SIMULATE)

    seed: int = Field(0, ge=0, lt=2**32)
    paper: bool = False
    size: Annotated[int, Field(ge=2, le=300)] | None = None
    shots: Annotated[int, Field(ge=1, le=10**7)] | None = None
    grid: Shape | None = None
    theta: Axes | None = None
    basis: Annotated[str, Field(pattern="^(random|[XYZxyz]{1,20})$")] | None = None
    readout_error: Chance | None = None
    loss: Chance | None = None
    sweeps: Annotated[int, Field(ge=1, le=10**4)] | None = None
    gauge: Several[float] | None = None

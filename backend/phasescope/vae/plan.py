"""From settings and the size of the data to a complete recipe, without PyTorch."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from phasescope.data import Dataset
from phasescope.errors import PhasescopeError
from phasescope.vae.settings import TrainSettings

LARGEST_GROUP = 16
PAPER_EPOCHS = 200
MOST_TOKENS = {"transformer": 2048, "dense": 512}
MOST_BATCH_BYTES = 4 * 2**30
LONG_SECONDS = 1800


class TrainingPlan(BaseModel):
    """`TrainSettings` with nothing left open."""

    model_config = ConfigDict(frozen=True)

    seed: int
    encoder: Literal["local", "transformer", "convolutional"]
    decoder: Literal["local", "transformer", "dense"]
    latents: int
    group: int
    beta: float
    total_correlation: float
    alpha: float | None
    order: Literal["snake", "row"]
    optimizer: Literal["adam", "adabelief"]
    learning_rate: float
    annealed: bool
    """One cycle of the learning rate, a warm-up of β, and the best validated weights kept."""
    batch: int
    steps: int
    seconds: float
    """A rough estimate for two cores."""

    @property
    def shots(self) -> int:
        """Shots that the optimiser sees, repeats included."""
        return self.steps * self.batch * self.group

    @property
    def warning(self) -> str | None:
        if self.seconds < LONG_SECONDS:
            return None
        return (
            f"These settings take about {self.seconds / 3600:.1f} hours on two CPU cores. "
            "Fewer epochs, a GPU or the default model are quicker."
        )


def make_plan(data: Dataset, settings: TrainSettings) -> TrainingPlan:
    """Fill in what the user left open, and refuse what cannot work."""
    paper = settings.preset == "paper"
    chosen = settings.model_dump(exclude_none=True, exclude={"preset", "device", "epochs"})
    fields = (_paper(data) if paper else _default(data)) | chosen
    group, local = fields["group"], fields["encoder"] == fields["decoder"] == "local"
    discrete = all(channel.discrete for channel in data.channels)
    fields.setdefault("batch", max(_shots_per_step(data, local) // group, 2))
    fields.setdefault("learning_rate", (2e-2 if discrete else 1e-2) if local else 3e-3)
    shots = fields["batch"] * group
    if settings.steps and settings.epochs:
        raise PhasescopeError("Give steps or epochs, not both.")
    epochs = settings.epochs or (PAPER_EPOCHS if paper else None)
    total = int(data.shots("train").sum())
    # Richer outcomes have more correlators to learn, and few sites give few examples a shot.
    most = 2000 if _inputs(data) > 1 and data.sites <= 64 else 1000
    by_size = int(np.clip(20 * total / shots, 500, most))
    fields.setdefault("steps", math.ceil(epochs * total / shots) if epochs else by_size)
    seconds, size = _cost_of_a_shot(data, fields["encoder"], fields["decoder"])
    plan = TrainingPlan(
        **fields, annealed=not paper, seconds=fields["steps"] * (2e-3 + shots * seconds)
    )
    _check(data, plan, size)
    return plan


def tokens(data: Dataset) -> int:
    """The paper's input length I: one token per site and channel, and one more for a basis."""
    return data.sites * sum(len(channel.measurement.inputs) for channel in data.channels)


def is_hybrid(data: Dataset) -> bool:
    return len({channel.discrete for channel in data.channels}) == 2


def _default(data: Dataset) -> dict[str, Any]:
    # Several groups must fit into a typical point, and into a step on a large lattice.
    typical = int(np.median(data.shots("train")))
    group = min(LARGEST_GROUP, max(typical // 3, min(typical, 2)), _shots_per_step(data, True) // 8)
    return {
        "encoder": "local",
        "decoder": "local",
        "group": group,
        "beta": 1.0,
        "total_correlation": 0.0,
        "alpha": None,
        "order": "row",
        "optimizer": "adam",
    }


def _paper(data: Dataset) -> dict[str, Any]:
    """The recipe of Appendices A and C.2 whose data this is most like."""
    recipe = {
        "encoder": "transformer",
        "decoder": "transformer",
        "group": 1,
        "beta": 0.45,
        "total_correlation": 0.0,
        "alpha": None,
        "order": "snake",
        "optimizer": "adabelief",
        "learning_rate": 1e-3,
    }
    if is_hybrid(data):
        return recipe | {"alpha": 0.8, "order": "row", "learning_rate": 1e-4}
    if data.channel().bases is not None:
        return recipe | {"beta": 0.65}
    if len(data.lattice.shape or ()) == 2 and data.sites <= 25:
        small = {"encoder": "convolutional", "decoder": "dense", "order": "row"}
        return recipe | small | {"beta": 0.5, "total_correlation": 5.0}
    return recipe


def _inputs(data: Dataset) -> int:
    return sum(len(channel.measurement.names) for channel in data.channels)


def _shots_per_step(data: Dataset, local: bool) -> int:
    if not local:
        return int(np.clip(2 ** round(math.log2(2**13 / tokens(data))), 16, 256))
    return int(np.clip(2 ** round(math.log2(2**15.5 / data.sites / _inputs(data))), 64, 512))


def _cost_of_a_shot(data: Dataset, encoder: str, decoder: str) -> tuple[float, float]:
    """Seconds and bytes of one shot's forward and backward pass."""
    length = tokens(data)
    values = data.sites * _inputs(data)
    costs = {
        "local": (5e-8 * values, 400 * values),
        "convolutional": (1.5e-6 * data.sites, 1500 * data.sites),
        "dense": (5e-9 * length**2, 200 * length),
        "transformer": (4e-6 * length + 4e-8 * length**2, 8000 * length),
    }
    return costs[encoder][0] + costs[decoder][0], costs[encoder][1] + costs[decoder][1]


def _check(data: Dataset, plan: TrainingPlan, bytes_per_shot: float) -> None:
    for network in (plan.encoder, plan.decoder):
        if tokens(data) > MOST_TOKENS.get(network, math.inf):
            raise PhasescopeError(
                f"The {network} network takes at most {MOST_TOKENS[network]:,} values a shot, and "
                f"this data has {tokens(data):,}. Use the local networks."
            )
    if plan.encoder == "convolutional" and len(data.lattice.shape or ()) not in (1, 2):
        raise PhasescopeError(
            "The convolutional encoder needs a chain or a rectangle. Use the local encoder."
        )
    if plan.alpha is not None and not is_hybrid(data):
        raise PhasescopeError("α weighs discrete against continuous channels; this data lacks one.")
    if plan.group > (most := data.shots("train").max()):
        raise PhasescopeError(
            f"A group of {plan.group} shots is more than any point has for training ({most})."
        )
    if plan.total_correlation and plan.batch < 2:
        raise PhasescopeError("The total correlation needs a batch of at least 2.")
    if plan.batch * plan.group * bytes_per_shot > MOST_BATCH_BYTES:
        raise PhasescopeError(
            f"A step of {plan.batch} groups of {plan.group} shots needs more than "
            f"{MOST_BATCH_BYTES // 2**30} GB. Lower the batch or the group."
        )

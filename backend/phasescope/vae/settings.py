"""What can be chosen about a training. The defaults need no tuning."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class TrainSettings(BaseModel):
    """Every field left as None is filled in from the preset and the data."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    seed: int = Field(0, ge=0, lt=2**32, description="Seed of the weights and of the batches.")
    preset: Literal["default", "paper"] = Field(
        "default", description="`paper` is the QDisc paper's model for this kind of data."
    )
    encoder: Literal["local", "transformer", "convolutional"] | None = None
    decoder: Literal["local", "transformer", "dense"] | None = None
    latents: int = Field(5, ge=1, le=16, description="Latent variables, active or not.")
    group: int | None = Field(
        None, ge=1, le=256, description="Shots that share one z; 1 gives a latent vector per shot."
    )
    beta: float | None = Field(None, gt=0, le=100, description="Weight β of the KL term.")
    total_correlation: float | None = Field(
        None, ge=0, le=100, description="Weight of the total correlation of the latents."
    )
    alpha: float | None = Field(
        None, gt=0, lt=1, description="Weight α of discrete channels; real ones get 1 − α."
    )
    order: Literal["snake", "row"] | None = Field(None, description="The decoder's order of sites.")
    optimizer: Literal["adam", "adabelief"] | None = None
    learning_rate: float | None = Field(None, gt=0, le=1)
    batch: int | None = Field(None, ge=1, le=8192, description="Groups in one step.")
    steps: int | None = Field(None, ge=1, le=10**8, description="Optimiser steps.")
    epochs: float | None = Field(
        None, gt=0, le=10**4, description="Passes over the shots, in place of steps."
    )
    device: Literal["auto", "cpu", "cuda"] = "auto"

"""A trained model and its maps. Opening and reading one needs no PyTorch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors.numpy import load_file, save

from phasescope.arrays import Array
from phasescope.data import Dataset, Layer
from phasescope.data.layer import read_layers, record_layers, table
from phasescope.errors import PhasescopeError
from phasescope.folders import read_record, whole_folder, write_record
from phasescope.stats.means import Estimate
from phasescope.vae.plan import TrainingPlan
from phasescope.vae.settings import TrainSettings

if TYPE_CHECKING:
    import pandas as pd

    from phasescope.vae.instrument import Instrument

Points = Sequence[int] | Array

MOST_SAMPLED_CELLS = 2**28
_FACTS = (
    "history",
    "heldout_loss",
    "heldout_error",
    "independent_loss",
    "trust",
    "seconds",
    "device",
)
_SURE = 5
"""Standard errors."""
_NOTABLE = 0.3
"""Of the latents' spread. A smooth fit leaves less than this where nothing is missing."""
_ARRAYS = ("active", "signs", "centres")


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    data: Dataset
    settings: TrainSettings
    plan: TrainingPlan
    weights: Mapping[str, Array]
    history: Mapping[str, Any]
    """Lists of `step`, `loss` and `log_variance` (one value per latent, active or not)."""
    active: Array
    """Which of the model's latents z1, z2, … are."""
    signs: Array
    """(active,) ±1: a latent's sign is arbitrary, and is shown so that it rises along θ."""
    centres: Array
    """(points, latents) mean μ of all the model's latents, in its own order and signs."""
    layers: tuple[Layer, ...]
    conditionals: Mapping[str, Array]
    """By title, (points, sites) conditionals averaged over each point's shots."""
    conditional_errors: Mapping[str, Array]
    heldout_loss: float | None
    """Nats per shot; None if no point has a shot to spare."""
    heldout_error: float | None
    seconds: float
    """Spent in the optimiser's steps."""
    device: str
    independent_loss: float | None = None
    """The held-out loss of alike and independent sites."""
    trust: float = 1.0
    """Below 1 if the decoder had to be drawn towards such sites."""

    def __repr__(self) -> str:
        return f"<Run on {self.data.name!r}: {self.summary()}>"

    def layer(self, key: str) -> Layer:
        return {layer.key: layer for layer in self.layers}[key]

    @property
    def latents(self) -> Array:
        """(points, active) the maps z1, z2, …"""
        return np.asarray(self.centres[:, self.active] * self.signs)

    @property
    def latent_errors(self) -> Array:
        errors = [self.layer(f"z{index + 1}").errors for index in range(len(self.active))]
        return np.array(errors).reshape(len(errors), self.data.points).T

    @property
    def regimes(self) -> Array:
        """(points,) numbered from 1."""
        return self.layer("regime").values

    @property
    def unexplained(self) -> Array:
        """(points,) where the latents hold clearly more than the named observables explain."""
        for layer in self.layers:
            if layer.key == "unexplained" and layer.errors is not None:
                return np.asarray(layer.values > np.maximum(_SURE * layer.errors, _NOTABLE))
        return np.zeros(self.data.points, bool)

    def conditionals_at(self, points: Array | None = None) -> dict[str, Estimate]:
        """By title, the (1, sites) stored conditionals, averaged over some points or over all."""
        chosen = slice(None) if points is None else points
        return {
            title: Estimate(mean, self.conditional_errors[title], ~np.isnan(mean))[chosen].pooled()
            for title, mean in self.conditionals.items()
        }

    def maps(self) -> "pd.DataFrame":
        """One row per θ point: θ, `shots`, the active latents, `regime`, `change` and the rest."""
        return table(self.data, self.layers)

    def summary(self) -> dict[str, Any]:
        return {
            "active_latents": len(self.active),
            "regimes": int(self.regimes.max()),
            "heldout_loss": self.heldout_loss,
            "heldout_loss_err": self.heldout_error,
            "training_seconds": round(self.seconds, 2),
            "shots_per_second": round(self.plan.shots / self.seconds),
            "device": self.device,
            "notes": list(self.notes),
        }

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader must know before relying on the model."""
        notes = []
        if self.trust < 1:
            notes.append(
                "The shots are too few for this model, which began to learn them by heart. Its "
                f"predictions were drawn {1 - self.trust:.0%} of the way to independent sites."
            )
        loss, error, plain = self.heldout_loss, self.heldout_error, self.independent_loss
        if loss is not None and plain is not None and loss - 2 * (error or 0) > plain:
            notes.append(
                f"The model predicts held-out shots worse than independent sites do ({loss:.4g} "
                f"against {plain:.4g} nats), so do not rely on its conditionals or its samples."
            )
        return tuple(notes)

    def chosen(self, points: Points | None) -> Array:
        """The indices of some points, given as such or as a mask, or of all."""
        chosen = np.arange(self.data.points) if points is None else np.asarray(points)
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else np.unique(chosen)
        if not len(chosen) or chosen[0] < 0 or chosen[-1] >= self.data.points:
            raise PhasescopeError(f"Choose points between 0 and {self.data.points - 1}.")
        return chosen

    def check_sample(self, points: Points | None, z: Sequence[float] | None, shots: int) -> Array:
        """Refuse a sample that cannot be drawn, or give the points whose bases it takes."""
        if z is not None and (len(z) != len(self.active) or not np.all(np.abs(z) <= 100)):
            raise PhasescopeError(f"z needs {len(self.active)} numbers between −100 and 100.")
        chosen = self.chosen(points if z is None else [0])
        most = MOST_SAMPLED_CELLS // (len(chosen) * self.data.sites)
        if not 0 < shots <= most:
            raise PhasescopeError(f"Ask for between 1 and {most:,} shots at each point.")
        return chosen

    def instrument(self) -> "Instrument":
        """The decoder, to probe and to sample from. This imports PyTorch."""
        return self._instrument

    @cached_property
    def _instrument(self) -> "Instrument":
        from phasescope.vae.instrument import Instrument

        return Instrument(self)

    def store(self, folder: Path) -> None:
        layers, arrays = record_layers(self.layers)
        facts = {name: getattr(self, name) for name in _FACTS} | {
            "settings": self.settings.model_dump(),
            "plan": self.plan.model_dump(),
            "data": self.data.fingerprint,
            "layers": layers,
            "conditionals": list(self.conditionals),
        }
        arrays |= {name: getattr(self, name) for name in _ARRAYS}
        arrays["conditionals"] = np.stack(list(self.conditionals.values()))
        arrays["conditional-errors"] = np.stack(list(self.conditional_errors.values()))
        with whole_folder(folder) as scratch:
            write_record(scratch, facts, arrays)
            (scratch / "weights.safetensors").write_bytes(save(dict(self.weights)))

    @classmethod
    def open(cls, folder: Path, data: Dataset) -> "Run":
        facts, arrays = read_record(folder)
        if facts["data"] != data.fingerprint and data.sequence is not None:
            # Format 1 held out blocks of rows in the file's order, whatever that was.
            data = replace(data, held=data.held[data.sequence])
        if facts["data"] != data.fingerprint:
            raise PhasescopeError(
                "This run was trained on other data, or on data read another way."
            )
        titles, stored = facts["conditionals"], dict[str, Any](facts, **arrays)
        return cls(
            data=data,
            settings=TrainSettings(**facts["settings"]),
            plan=TrainingPlan(**facts["plan"]),
            weights=load_file(folder / "weights.safetensors"),
            layers=read_layers(facts["layers"], arrays),
            conditionals=dict(zip(titles, arrays["conditionals"], strict=True)),
            conditional_errors=dict(zip(titles, arrays["conditional-errors"], strict=True)),
            **{name: stored[name] for name in _FACTS + _ARRAYS if name in stored},
        )

"""An order parameter with its evidence and its map: to store, to export and to use elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import InstanceOf, TypeAdapter

from phasescope.arrays import Array
from phasescope.data import Channel, Dataset, Lattice, Layer
from phasescope.data.layer import read_layers, record_layers
from phasescope.errors import PhasescopeError
from phasescope.folders import read_record, whole_folder, write_record
from phasescope.progress import Progress, silent
from phasescope.symbolic.drawing import Drawing, draw
from phasescope.symbolic.evidence import describe
from phasescope.symbolic.export import numpy_source
from phasescope.symbolic.model import Model, values_of
from phasescope.symbolic.search import Candidate
from phasescope.symbolic.summary import Summary
from phasescope.symbolic.table import Shots

_MODELS = TypeAdapter(list[Model])


class Formula(Summary):
    layer: InstanceOf[Layer]
    """The map of f over all of θ."""
    drawing: InstanceOf[Drawing]
    model: InstanceOf[Model]
    rungs: tuple[InstanceOf[Model], ...]
    """The model of each entry of `ladder`."""
    lattice: InstanceOf[Lattice]
    channels: tuple[InstanceOf[Channel], ...]
    """Those of the data that it was made on, without their shots."""

    @classmethod
    def of(
        cls,
        summary: Summary,
        model: Model,
        rungs: Sequence[Model],
        data: Dataset,
        progress: Progress,
    ) -> "Formula":
        return cls(
            **dict(summary),
            layer=model.layer(data, progress),
            drawing=draw(model.terms, [term.weight for term in summary.terms], data.lattice),
            model=model,
            rungs=tuple(rungs),
            lattice=data.lattice,
            channels=tuple(_empty(c.name, c.kind, c.coding) for c in data.channels),
        )

    def __repr__(self) -> str:
        return f"<Formula {self.text}>"

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, Any]:
        """The content of `formula.json`."""
        return self.model_dump(mode="json", include=set(Summary.model_fields))

    def to_latex(self) -> str:
        """The formula for math mode, under a comment that states its coding."""
        self._require_terms()
        return f"% {self.coding}\n{self.latex}\n"

    def to_numpy(self) -> str:
        """The source of a module that needs only NumPy. Its `order_parameter` gives `values`."""
        self._require_terms()
        return numpy_source(self.model, self.coding, self.channels, self.lattice)

    def values(self, data: Dataset) -> Array:
        """(rows,) f of every row of a data set, held-out ones included."""
        data, rows = self.matched(data), np.arange(data.rows)
        return np.asarray(
            values_of([self.model], Shots(data, rows, data.weights(), data.point_of(rows)))[0]
        )

    def apply(self, data: Dataset, progress: Progress = silent) -> Layer:
        """The map of f on other data. Pooled terms carry over to a lattice of another size."""
        return self.model.layer(self.matched(data), progress)

    def on(self, data: Dataset, progress: Progress = silent) -> "Formula":
        """This formula as one of other data: with its map, coding and drawing there, unscored."""
        channels = self.matched(data).channels
        model = self.model.on_channels([data.channels.index(channel) for channel in channels])
        candidate = Candidate(model, len(model.terms), self.converged)
        verdict = "It was found on another data set, and has not been scored on this one."
        return Formula.of(describe(candidate, data, verdict), model, [], data, progress)

    def matched(self, data: Dataset) -> Dataset:
        """The data with its channels in this formula's order, if the formula applies to it."""
        self._require_terms()
        channels = data.channels
        if len(self.channels) > 1 or len(channels) > 1:
            channels = tuple(data.channel(own.name) for own in self.channels)
        for own, other in zip(self.channels, channels, strict=True):
            if not (own.binary and other.binary) and (own.kind, own.coding) != (
                other.kind,
                other.coding,
            ):
                raise PhasescopeError(
                    f"The formula was made for {_kind(own)}, and this data has {_kind(other)}."
                )
        single = any(term.pool.shape in ("sites", "pattern") for term in self.model.terms)
        if single and (data.sites, data.lattice.shape) != (self.lattice.sites, self.lattice.shape):
            raise PhasescopeError(
                "The formula names single sites, so it applies only to the lattice that it was "
                "made on. Pooled terms apply to any size."
            )
        return replace(data, channels=channels)

    def store(self, folder: Path) -> None:
        layers, arrays = record_layers([self.layer])
        # The chosen model is one of the rungs, and may have thousands of terms.
        models = list(dict.fromkeys([*self.rungs, self.model]))
        facts = {
            "summary": self.to_json(),
            "layers": layers,
            "models": _MODELS.dump_python(models, mode="json", exclude_defaults=True),
            "places": [models.index(model) for model in (self.model, *self.rungs)],
            "channels": [[c.name, c.kind, c.coding] for c in self.channels],
            "lattice": [self.lattice.shape, self.lattice.periods],
        }
        arrays |= vars(self.drawing) | {"positions": self.lattice.positions}
        with whole_folder(folder) as scratch:
            write_record(scratch, facts, arrays)

    @classmethod
    def open(cls, folder: Path) -> "Formula":
        facts, arrays = read_record(folder)
        models = _MODELS.validate_python(facts["models"])
        model, *rungs = (models[place] for place in facts["places"])
        shape, periods = facts["lattice"]
        return cls(
            **facts["summary"],
            layer=read_layers(facts["layers"], arrays)[0],
            drawing=Drawing(arrays["sites"], arrays["bonds"], arrays["weights"]),
            model=model,
            rungs=tuple(rungs),
            lattice=Lattice(arrays["positions"], shape and tuple(shape), tuple(periods)),
            channels=tuple(_empty(*channel) for channel in facts["channels"]),
        )

    def _require_terms(self) -> None:
        if not self.model.terms:
            raise PhasescopeError("There is no order parameter here to export or to apply.")


def _empty(name: str, kind: Any, coding: Sequence[float]) -> Channel:
    return Channel(name, kind, np.zeros((0, 0)), tuple(map(float, coding)))


def _kind(channel: Channel) -> str:
    words = {"real": "real values", "angle": "angles", "pauli": "Pauli outcomes"}
    return words.get(channel.kind, "the levels " + ", ".join(f"{n:g}" for n in channel.coding))

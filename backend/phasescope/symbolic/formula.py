"""A formula with its evidence and its map: to store, to export and to use elsewhere."""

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
from phasescope.observables.drawing import Drawing, draw
from phasescope.observables.export import numpy_source
from phasescope.observables.measuring import Quantity, measure_all
from phasescope.observables.observable import Observable, values_of
from phasescope.observables.table import Shots
from phasescope.progress import Progress, silent
from phasescope.symbolic.evidence.verdict import describe
from phasescope.symbolic.fit.search import Candidate
from phasescope.symbolic.migration import upgrade
from phasescope.symbolic.summary import Summary

_MODELS = TypeAdapter(list[Observable])


class Formula(Summary):
    layer: InstanceOf[Layer]
    """The map of f over all of θ."""
    drawing: InstanceOf[Drawing]
    model: InstanceOf[Observable]
    rungs: tuple[InstanceOf[Observable], ...]
    """The model of each entry of `ladder`."""
    lattice: InstanceOf[Lattice]
    channels: tuple[InstanceOf[Channel], ...]
    """Those of the data that it was made on, without their shots."""
    order_layer: InstanceOf[Layer] | None = None
    """The map of `order`."""

    @classmethod
    def of(
        cls,
        summary: Summary,
        model: Observable,
        rungs: Sequence[Observable],
        data: Dataset,
        progress: Progress,
    ) -> "Formula":
        return cls(
            **dict(summary),
            layer=_map(model, data, progress),
            drawing=draw(model.terms, [term.weight for term in summary.terms], data.lattice),
            model=model,
            rungs=tuple(rungs),
            lattice=data.lattice,
            channels=tuple(Channel.empty(c.name, c.kind, c.coding) for c in data.channels),
        )

    def __repr__(self) -> str:
        return f"<Formula {self.text}>"

    def __str__(self) -> str:
        return self.text

    @property
    def layers(self) -> list[Layer]:
        return [self.layer] if self.order_layer is None else [self.layer, self.order_layer]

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
        shots = Shots.of(self.matched(data), np.arange(data.rows))
        return np.asarray(values_of([self.model], shots)[0])

    def apply(self, data: Dataset, progress: Progress = silent) -> Layer:
        """The map of f on other data. Pooled terms carry over to a lattice of another size."""
        return _map(self.model, self.matched(data), progress)

    def on(self, data: Dataset, progress: Progress = silent) -> "Formula":
        """This formula as one of other data: with its map, coding and drawing there, unscored."""
        model = self.observable_on(data)
        candidate = Candidate(model, len(model.terms), self.converged)
        verdict = "It was found on another data set, and has not been scored on this one."
        return Formula.of(describe(candidate, data, verdict), model, [], data, progress)

    def observable_on(self, data: Dataset, rung: Observable | None = None) -> Observable:
        """Its model, or one of its `rungs`, for data whose channels may come in another order."""
        places = [data.channels.index(channel) for channel in self.matched(data).channels]
        return (rung or self.model).on_channels(places)

    def matched(self, data: Dataset) -> Dataset:
        """The data with its channels in this formula's order, if the formula applies to it."""
        self._require_terms()
        channels = data.channels
        if len(self.channels) > 1 or len(channels) > 1:
            channels = tuple(data.channel(own.name) for own in self.channels)
        for own, other in zip(self.channels, channels, strict=True):
            made, given = own.measurement.words, other.measurement.words
            if made != given:
                raise PhasescopeError(
                    f"The formula was made for {made}, and this data has {given}."
                )
        placed = any(t.pool.shape in ("copies", "wave") or t.structure for t in self.model.terms)
        if placed and data.lattice.dimensions != self.lattice.dimensions:
            raise PhasescopeError(
                f"The formula has places or wave vectors with {self.lattice.dimensions} "
                f"coordinates, and this lattice has {data.lattice.dimensions}."
            )
        single = any(term.pool.shape in ("sites", "pattern") for term in self.model.terms)
        if single and (data.sites, data.lattice.shape) != (self.lattice.sites, self.lattice.shape):
            raise PhasescopeError(
                "The formula names single sites, so it applies only to the lattice that it was "
                "made on. Pooled terms apply to any size."
            )
        return replace(data, channels=channels)

    def store(self, folder: Path) -> None:
        layers, arrays = record_layers(self.layers)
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
        facts, arrays = read_record(folder, upgrade)
        channels = tuple(Channel.empty(*channel) for channel in facts["channels"])
        models = _MODELS.validate_python(facts["models"])
        model, *rungs = (models[place] for place in facts["places"])
        layers = read_layers(facts["layers"], arrays)
        shape, periods = facts["lattice"]
        return cls(
            **facts["summary"],
            layer=layers[0],
            order_layer=layers[1] if len(layers) > 1 else None,
            drawing=Drawing(arrays["sites"], arrays["bonds"], arrays["weights"]),
            model=model,
            rungs=tuple(rungs),
            lattice=Lattice(arrays["positions"], shape and tuple(shape), tuple(periods)),
            channels=channels,
        )

    def _require_terms(self) -> None:
        if not self.model.terms:
            raise PhasescopeError("There is no order parameter here to export or to apply.")


def _map(model: Observable, data: Dataset, progress: Progress) -> Layer:
    about = (
        "The mean of the formula over each point's shots. It is blank where a term was never "
        "measured or f is undefined."
    )
    return measure_all(data, [Quantity("f", "Formula f", about, model)], progress)[0]

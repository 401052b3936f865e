"""A phase diagram: what `find_phases` returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Layer
from phasescope.data.dataset import Parameter
from phasescope.data.layer import read_layers, record_layers, theta_table
from phasescope.errors import PhasescopeError
from phasescope.folders import read_record, whole_folder, write_record
from phasescope.phases.boundaries import Boundary
from phasescope.phases.curves import Curve, curves
from phasescope.phases.pictures import Scale

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Phase:
    number: int
    name: str
    about: str
    order: str | None
    """Its order parameter, as text that `measure` accepts."""
    latex: str | None
    layer: Layer | None
    """The map of `order`."""
    point: int
    """The θ point that shows it best."""
    picture: Array
    """(sites,) its pattern at that point; NaN where a site has no value."""
    picture_about: str
    picture_scale: Scale
    picture_shots: int
    """The number of shots that the picture is the mean of."""

    def __repr__(self) -> str:
        order = f", {_short(self.order)}" if self.order else ""
        return f"<Phase {self.number}: {self.name}{order}>"


@dataclass(frozen=True, eq=False, repr=False)
class Constraint:
    name: str
    text: str
    """As `measure` accepts it."""
    latex: str
    sites: tuple[int, ...]
    """Those of one copy of its cluster."""
    layer: Layer

    def __repr__(self) -> str:
        return f"<Constraint {self.name}: {_short(self.text)}>"


@dataclass(frozen=True, eq=False, repr=False)
class PhaseDiagram:
    parameters: tuple[Parameter, ...]
    theta: Array
    """(points, parameters), as in the data set."""
    shots: Array
    labels: Array
    """(points,) the number of each point's phase, from 1."""
    phases: tuple[Phase, ...]
    boundaries: tuple[Boundary, ...]
    constraints: tuple[Constraint, ...]
    extras: tuple[Layer, ...]
    """Other maps that help to read it, such as the density of vortices."""
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        names = ", ".join(phase.name for phase in self.phases)
        return f"<PhaseDiagram of {len(self.labels):,} points: {names}>"

    @property
    def layers(self) -> tuple[Layer, ...]:
        about = "; ".join(f"{phase.number} is {phase.name}" for phase in self.phases) + "."
        labels = Layer("phase", "Phases", about, self.labels, None, "category")
        orders = (phase.layer for phase in self.phases if phase.layer is not None)
        return (labels, *orders, *(one.layer for one in self.constraints), *self.extras)

    @property
    def summary(self) -> str:
        """The diagram in a few sentences."""
        count = len(self.phases)
        sentences = ["There is one phase." if count == 1 else f"There are {count} phases."]
        for phase in self.phases:
            order = f", with the order parameter {_short(phase.order)}" if phase.order else ""
            sentences.append(f"Phase {phase.number}: {phase.name}{order}.")
        varying = np.flatnonzero(np.ptp(self.theta, axis=0))
        for boundary in self.boundaries if len(varying) == 1 else ():
            parameter = self.parameters[varying[0]]
            place = _with_error(boundary.theta[varying[0]], boundary.error[varying[0]])
            place = f"{parameter.name} = {place} {parameter.unit}".strip()
            low, high = boundary.between
            sentences.append(f"Phases {low} and {high} meet in a {boundary.kind} at {place}.")
        return " ".join(sentences)

    def maps(self) -> pd.DataFrame:
        """One row for each θ point: θ, `shots`, `phase`, then each map and its `_err`."""
        columns = {"shots": self.shots}
        for layer in self.layers:
            columns[layer.key] = layer.values
            if layer.errors is not None:
                columns[f"{layer.key}_err"] = layer.errors
        return theta_table([p.name for p in self.parameters], self.theta, columns)

    def boundary_table(self) -> pd.DataFrame:
        """A row for each crossing: θ with `_err`, `kind`, `between`, `evidence`."""
        rows = self.boundaries
        places = [np.column_stack([one.theta, one.error]).ravel() for one in rows]
        names = [name for p in self.parameters for name in (p.name, f"{p.name}_err")]
        columns = {
            "kind": np.array([one.kind for one in rows], str),
            "between": np.array(["{}-{}".format(*one.between) for one in rows], str),
            "evidence": np.array([one.evidence for one in rows], str),
        }
        return theta_table(names, np.reshape(places, (len(rows), len(names))), columns)

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {
                "phase": phase.number,
                "name": phase.name,
                "order": phase.order,
                "latex": phase.latex,
                "about": phase.about,
                "points": int(np.count_nonzero(self.labels == phase.number)),
            }
            for phase in self.phases
        ]

    def curves(self) -> list[Curve]:
        """The crossings of a sweep of two parameters, strung into lines that have no gaps."""
        return curves(self.theta, self.boundaries)

    def renamed(self, names: Mapping[int, str]) -> PhaseDiagram:
        """With new names for some phases, by number."""
        if unknown := set(names) - {phase.number for phase in self.phases}:
            raise PhasescopeError(f"There is no phase {min(unknown)}.")
        phases = (replace(phase, name=names.get(phase.number, phase.name)) for phase in self.phases)
        return replace(self, phases=tuple(phases))

    def store(self, folder: Path | str) -> None:
        """Write a new folder that `PhaseDiagram.open` reads."""
        layers, arrays = record_layers(self.layers[1:])
        facts = {
            "parameters": [asdict(parameter) for parameter in self.parameters],
            "phases": [_facts(phase) for phase in self.phases],
            "boundaries": [asdict(boundary) for boundary in self.boundaries],
            "constraints": [_facts(constraint) for constraint in self.constraints],
            "layers": layers,
            "notes": self.notes,
        }
        arrays |= {"theta": self.theta, "shots": self.shots, "labels": self.labels}
        arrays["pictures"] = np.array([phase.picture for phase in self.phases])
        with whole_folder(Path(folder)) as scratch:
            write_record(scratch, facts, arrays)

    @classmethod
    def open(cls, folder: Path | str) -> PhaseDiagram:
        facts, arrays = read_record(Path(folder))
        layers = {layer.key: layer for layer in read_layers(facts["layers"], arrays)}
        phases = tuple(
            Phase(**one, layer=layers.pop(f"order{one['number']}", None), picture=picture)
            for one, picture in zip(facts["phases"], arrays["pictures"], strict=True)
        )
        constraints = tuple(
            Constraint(**_tuples(one), layer=layers.pop(f"constraint{number}"))
            for number, one in enumerate(facts["constraints"], 1)
        )
        return cls(
            parameters=tuple(Parameter(**parameter) for parameter in facts["parameters"]),
            theta=arrays["theta"],
            shots=arrays["shots"],
            labels=arrays["labels"],
            phases=phases,
            boundaries=tuple(Boundary(**_tuples(one)) for one in facts["boundaries"]),
            constraints=constraints,
            extras=tuple(layers.values()),
            notes=tuple(facts["notes"]),
        )


def _facts(part: Phase | Constraint) -> dict[str, Any]:
    return {name: value for name, value in vars(part).items() if name not in ("layer", "picture")}


def _tuples(facts: dict[str, Any]) -> dict[str, Any]:
    return {
        name: tuple(value) if isinstance(value, list) else value for name, value in facts.items()
    }


def _short(text: str) -> str:
    return text if len(text) <= 70 else f"{text[:69]}…"


def _with_error(value: float, error: float) -> str:
    """To the second digit of the error."""
    digits = 1 - int(np.floor(np.log10(error))) if error > 0 else 3
    return f"{round(value, digits):.12g} ± {round(error, digits):g}".replace("-", "−")

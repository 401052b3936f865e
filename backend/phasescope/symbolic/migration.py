"""Formulas stored in format 1, whose variables were told apart by a `kind`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from phasescope.arrays import Array
from phasescope.data import Channel
from phasescope.data.variable import Variable


def upgrade(facts: dict[str, Any], arrays: dict[str, Array]) -> None:
    channels = [Channel.empty(*channel) for channel in facts["channels"]]
    for term in (term for model in facts["models"] for term in model.get("terms", ())):
        term["variables"] = [_variable(old, channels) for old in term["variables"]]


def _variable(old: dict[str, Any], channels: Sequence[Channel]) -> dict[str, Any]:
    channel, kind, index = channels[old["channel"]], old["kind"], old.get("index", 0)
    base = Variable(old["channel"], old["symbol"])
    if kind == "number" and not channel.discrete:
        return asdict(base) | {"shift": old.get("number", 0.0), "unit": old.get("unit", 1.0)}
    coding: Any = {"bit": "bits", "spin": "spins"}.get(kind, "own")
    place = {"pauli": index, "level": 1 + index, "number": -1, "cos": 1, "sin": 2}.get(kind, 0)
    variable = channel.measurement.variables(base, coding, slice(0))[place]
    return asdict(variable) | {"symbol": old["symbol"]}

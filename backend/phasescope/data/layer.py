"""A map: one number, with its error, at each θ point."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from phasescope.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

    from phasescope.data.dataset import Dataset

Scale = Literal["signed", "magnitude", "category"]


@dataclass(frozen=True, eq=False)
class Layer:
    key: str
    """Its column in a table of maps, such as `z1`."""
    title: str
    about: str
    """One or two sentences that say what the number is."""
    values: Array
    """(points,), NaN where it cannot be measured."""
    errors: Array | None = None
    """(points,) one standard error."""
    scale: Scale = "magnitude"

    def to_record(self, prefix: str) -> tuple[dict[str, Any], dict[str, Array]]:
        """Facts and arrays for `folders.write_record`; `prefix` keeps layers apart."""
        facts = {"key": self.key, "title": self.title, "about": self.about, "scale": self.scale}
        errors = {} if self.errors is None else {f"{prefix}-errors": self.errors}
        return facts, {f"{prefix}-values": self.values, **errors}

    @classmethod
    def from_record(cls, prefix: str, facts: dict[str, Any], arrays: dict[str, Array]) -> "Layer":
        return cls(
            **facts, values=arrays[f"{prefix}-values"], errors=arrays.get(f"{prefix}-errors")
        )


def record_layers(layers: Iterable[Layer]) -> tuple[list[dict[str, Any]], dict[str, Array]]:
    """`Layer.to_record` for several layers."""
    records = [layer.to_record(f"layer-{index}") for index, layer in enumerate(layers)]
    arrays = {name: array for _, part in records for name, array in part.items()}
    return [facts for facts, _ in records], arrays


def read_layers(facts: list[dict[str, Any]], arrays: dict[str, Array]) -> tuple[Layer, ...]:
    return tuple(Layer.from_record(f"layer-{i}", one, arrays) for i, one in enumerate(facts))


def table(data: "Dataset", layers: Iterable[Layer]) -> "pd.DataFrame":
    """One row per θ point: the θ columns, `shots`, then each layer and its `_err`."""
    columns: dict[str, Array] = {"shots": data.shots()}
    for layer in layers:
        columns[layer.key] = layer.values
        if layer.errors is not None:
            columns[f"{layer.key}_err"] = layer.errors
    return theta_table(data.names, data.theta, columns)


def theta_table(names: list[str], theta: Array, columns: dict[str, Array]) -> "pd.DataFrame":
    import pandas as pd

    # A parameter that is itself called `f` or `shots` must not be overwritten.
    names = [f"theta_{name}" if name in columns else name for name in names]
    return pd.DataFrame(dict(zip(names, theta.T, strict=True)) | columns)

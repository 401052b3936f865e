"""What the settings of reading and simulating share: typed lists, typed axes and keywords."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.validation import complaints

Model = TypeVar("Model", bound=BaseModel)
Item = TypeVar("Item")

_LONGEST_AXIS = 10**5


def _items(value: Any) -> Any:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


def _shape(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return "x".join(map(str, value))
    return str(value).lower().replace("×", "x").replace(" ", "")


def _axes(value: Any) -> Any:
    if isinstance(value, str | None):
        return value
    axes = value if isinstance(value, Mapping) else {"theta": value}
    return ";".join(f"{name}={','.join(map(str, np.ravel(v)))}" for name, v in axes.items())


Axes = Annotated[str, Field(max_length=10**6), BeforeValidator(_axes)]
"""As `typed_axes` reads them, or a mapping from names to values, or one sequence of values."""

Several = Annotated[tuple[Item, ...], BeforeValidator(_items)]
"""A sequence, or its items typed with commas between them."""

Shape = Annotated[
    str, Field(pattern=r"^[1-9]\d{0,5}(x[1-9]\d{0,5}){0,2}$"), BeforeValidator(_shape)
]
"""One to three lengths, as `64`, `8x8`, `4x4x4` or `(8, 8)`."""


class Typed(BaseModel):
    """Settings that also come from flags and forms: as text, and blank where they are not set."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _blank_is_unset(cls, value: Any) -> Any:
        return None if isinstance(value, str | list | tuple) and not value else value


def described_by(texts: Mapping[str, str]) -> ConfigDict:
    """The configuration that gives each field of a model its description from `texts`."""

    def title(name: str, field: Any) -> str:
        field.description = texts[name]
        return name.replace("_", " ").capitalize()

    return ConfigDict(field_title_generator=title)


def lengths(shape: str) -> tuple[int, ...]:
    return tuple(map(int, shape.split("x")))


def typed_axes(text: str) -> dict[str, Array]:
    """The axes of `a=0,0.5,2;b=0:1:11`, where first:last:count is evenly spaced."""
    axes = {}
    for part in filter(str.strip, text.split(";")):
        name, _, values = (piece.strip() for piece in part.rpartition("="))
        try:
            if ":" in values:
                first, last, count = values.split(":")
                fits = int(count) <= _LONGEST_AXIS
                axis = np.linspace(float(first), float(last), int(count) if fits else 0)
            else:
                axis = np.array(values.replace(",", " ").split(), float)
        except ValueError:
            axis = np.zeros(0)
        if not len(axis) or not np.isfinite(axis).all() or (name or "theta") in axes:
            raise PhasescopeError(
                f"{part.strip()[:60]!r} is no new axis of θ. Write NAME=0,0.5,1 or "
                f"NAME=FIRST:LAST:COUNT (at most {_LONGEST_AXIS:,}), with ; between axes."
            )
        axes[name or "theta"] = axis
    return axes


def grid_points(axes: Mapping[str, Array]) -> Array:
    """(points, axes) every combination, the last axis running fastest."""
    return np.stack(np.meshgrid(*axes.values(), indexing="ij"), axis=-1).reshape(-1, len(axes))


def with_fields(model: type[Model], settings: Model | None, fields: Mapping[str, Any]) -> Model:
    """`settings`, or the defaults, with some fields replaced."""
    given = {} if settings is None else settings.model_dump(exclude_unset=True)
    try:
        return model.model_validate({**given, **fields})
    except ValidationError as error:
        raise PhasescopeError(complaints(error.errors())) from None

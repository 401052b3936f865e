"""What can be chosen about reading. Every option also takes its value as plain text."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from phasescope.choosing import Several, Shape
from phasescope.option_help import READ

Name = Annotated[str, Field(max_length=200)]


def _describe(name: str, field: Any) -> str:
    field.description = READ[name]
    return name.replace("_", " ").capitalize()


class ReadOptions(BaseModel):
    """None leaves an option to the format's convention, or to a choice that is then stated."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        field_title_generator=_describe,
    )

    lattice: Shape | None = None
    periodic: bool | None = None
    kind: Several[Literal["levels", "real", "angle"]] | None = None
    coding: Several[float] | None = None
    missing: float | None = None
    bit_order: Literal["left", "right"] | None = None
    bases: Literal["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"] | None = None
    empty_sites: Literal["drop", "missing"] | None = None
    layout: Literal["grid", "list"] | None = None
    axes: Several[Name] | None = None
    channels: Several[Name] | None = None
    transpose: bool | None = None
    parameters: Several[Name] | None = None
    counts: Name | None = None
    ignore: Several[Name] | None = None
    theta: Annotated[str, Field(max_length=10**6)] | None = None
    files: Name | None = None
    names: Several[Name] | None = None
    units: Several[Name] | None = None
    name: Name | None = None
    holdout: Annotated[float, Field(gt=0, lt=1)] | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _blank_is_unset(cls, value: Any) -> Any:
        return None if isinstance(value, str | list | tuple) and not value else value

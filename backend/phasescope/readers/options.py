"""What can be chosen about reading. Every option also takes its value as plain text."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from phasescope.data import Dataset
from phasescope.option_help import READ
from phasescope.option_types import Axes, Several, Shape, Typed, described_by

Name = Annotated[str, Field(max_length=200)]


class ReadOptions(Typed):
    """None leaves an option to the format's convention, or to a choice that is then stated."""

    model_config = described_by(READ)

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
    theta: Axes | None = None
    files: Name | None = None
    exclude: Annotated[str, Field(max_length=10**5)] | None = None
    hyphens: Literal["minus", "separator"] | None = None
    underscores: Literal["decimal", "separator"] | None = None
    rounding: Name | None = None
    names: Several[Name] | None = None
    units: Several[Name] | None = None
    name: Name | None = None
    holdout: Annotated[float, Field(gt=0, lt=1)] | None = None


_OF_ONE_UPLOAD = {"theta", "files", "exclude", "parameters", "names", "units", "name"}


@dataclass(frozen=True)
class Series:
    """A data set that more files are to be added to, with the options that it was read with."""

    data: Dataset
    options: ReadOptions = field(default_factory=ReadOptions)

    def continued(self, options: ReadOptions) -> ReadOptions:
        """`options`, with the series' conventions wherever they are not set."""
        conventions = self.options.model_dump(exclude=_OF_ONE_UPLOAD, exclude_none=True)
        return ReadOptions(**conventions | options.model_dump(exclude_none=True))

"""A number on each site that terms multiply: n, s, X, cos φ and so on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from phasescope.arrays import Array

Values = tuple[Array, Array | None]
"""(components, sites, rows) values, zero where unmeasured; and (sites, rows) float32, 1 where
measured, unless that is everywhere."""


@dataclass(frozen=True)
class Variable:
    """(weights · features − shift) / unit, of the features of one channel."""

    channel: int
    symbol: str
    weights: tuple[float, ...] = (1.0,)
    """None at all for a unit vector: all features at once, whose products are dot products."""
    shift: float = 0.0
    unit: float = 1.0
    square: Literal["one", "itself", "other"] = "other"
    form: str = "{}"
    """How it is written on a site, such as `cos {}`. For a vector, how a product is."""
    separator: str = ""
    """For a vector, what stands between the sites of a product."""
    operator: bool = False
    """One of several outcomes that exclude each other on a site, and that spell strings: ZXZ."""

    @property
    def vector(self) -> bool:
        return not self.weights

    @property
    def plain(self) -> bool:
        """Written as its bare symbol."""
        return self.form == "{}"

    @property
    def latex(self) -> str:
        name = self.symbol.removeprefix("δ")
        letters = {"φ": r"\varphi"}.get(name, name if len(name) == 1 else rf"\mathrm{{{name}}}")
        return letters if name == self.symbol else rf"\delta {letters}"

    def read(self, features: Array, present: Array | None) -> Values:
        """From (features, sites, rows) of its channel, and where they were measured."""
        used = np.flatnonzero(self.weights) if self.weights else np.arange(len(features))
        measured = None if present is None else present[min(used[0], len(present) - 1)]
        if self.vector:
            return features, measured
        if len(used) == 1 and self.weights[used[0]] == 1:
            values = features[used[0], None]
        else:
            values = np.tensordot(np.array([self.weights], features.dtype), features, 1)
        if self.shift or self.unit != 1:
            values = (values - self.shift) / self.unit
            values = values if measured is None else values * measured
        return values.astype(np.float32, copy=False), measured

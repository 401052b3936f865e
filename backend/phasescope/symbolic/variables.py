"""The numbers on one site that terms multiply: n, s, X, cos φ and so on."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Channel, Dataset
from phasescope.data.channel import PAULIS
from phasescope.data.features import features, present

Kind = Literal["bit", "spin", "number", "level", "levels", "pauli", "cos", "sin", "angle"]

_MOST_LEVELS = 8
_GLIMPSE_CELLS = 2**17


@dataclass(frozen=True)
class Variable:
    """`levels` and `angle` are unit vectors: their products are δ(x, x′) and cos(φ − φ′)."""

    channel: int
    kind: Kind
    symbol: str
    index: int = 0
    """Which level, Pauli basis, or of cosine and sine."""
    number: float = 0.0
    """The value of that level, or what is subtracted from a number."""
    unit: float = 1.0
    """What a number is then divided by."""

    @property
    def vector(self) -> bool:
        return self.kind in ("levels", "angle")

    @property
    def latex(self) -> str:
        name = self.symbol.removeprefix("δ")
        letters = {"φ": r"\varphi"}.get(name, name if len(name) == 1 else rf"\mathrm{{{name}}}")
        return letters if name == self.symbol else rf"\delta {letters}"

    def meaning(self, channel: Channel) -> str:
        symbol = self.symbol
        if self.kind in ("bit", "spin"):
            low, high = sorted(channel.coding)
            values = ("1", "0") if self.kind == "bit" else ("+1", "−1")
            text = (
                f"{symbol} = {values[0]} where the data has {high:g}, and {values[1]} for {low:g}"
            )
            return text.replace("-", "−")
        if self.kind == "pauli":
            return "X, Y and Z are outcomes ±1, averaged over the sites measured in those bases"
        if channel.kind == "angle":
            return f"{symbol} is the angle in radians"
        less = f" less {self.number:g}" if self.kind == "number" and self.number else ""
        unit = f", in units of {self.unit:g}" if self.unit != 1 else ""
        return f"{symbol} is the measured value{less}{unit}"

    def read(self, data: Dataset, rows: Array) -> tuple[Array, Array | None]:
        """(components, sites, rows) float32, zero where unmeasured; and (sites, rows) 1 where
        measured, unless that is everywhere."""
        channel = data.channels[self.channel]
        measured = present(channel, rows)[:, self.index if self.kind == "pauli" else 0]
        if self.kind == "number":
            values: Array = (channel.numbers(rows) - self.number) / self.unit
            values = np.where(measured, values, 0).astype(np.float32, copy=False)[:, None]
        else:
            values = features(channel, rows)
            values = values if self.vector else values[:, self.index, None]
        values = np.ascontiguousarray(values.transpose(1, 2, 0))
        if self.kind == "bit":
            np.maximum(values, 0, out=values)
        return values, None if measured.all() else np.ascontiguousarray(measured.T, np.float32)


def variables_of(data: Dataset, coding: str = "auto") -> list[Variable]:
    """The variables of every channel, with two levels written as `coding` says."""
    rows = data.rows_of("train")
    rows = rows[:: len(rows) * data.sites // _GLIMPSE_CELLS + 1]
    found: list[Variable] = []
    for place, (channel, name) in enumerate(zip(data.channels, _symbols(data), strict=True)):
        if channel.binary:
            found.append(_two_levels(data, place, name, coding, rows))
        elif channel.bases is not None:
            used = np.unique(_glimpse(channel.bases)).tolist()
            found += [Variable(place, "pauli", PAULIS[i], i) for i in used if i >= 0]
        elif channel.kind == "angle":
            found += [Variable(place, "angle", name), Variable(place, "cos", name)]
            found.append(Variable(place, "sin", name, 1))
        elif channel.kind == "real":
            found.append(_centred(Variable(place, "number", name), channel.numbers(rows)))
        else:
            if len(channel.coding) <= _MOST_LEVELS:
                found.append(Variable(place, "levels", name))
                found += [Variable(place, "level", name, *at) for at in enumerate(channel.coding)]
            found.append(Variable(place, "number", name))
    return found


def mixes_bases(data: Dataset) -> bool:
    """Whether a site's Pauli basis changes from shot to shot, as in classical shadows."""
    return any(
        np.ptp(_glimpse(c.bases), axis=0).any() for c in data.channels if c.bases is not None
    )


def _glimpse(bases: Array) -> Array:
    """An odd step, and the first rows, do not fall in with bases that take turns."""
    return np.concatenate([bases[:64], bases[:: len(bases) // 1000 * 2 + 1]])


def _symbols(data: Dataset) -> list[str]:
    """Channel names are users' text: only their letters and digits enter a formula."""
    names = [re.sub("^[0-9]+|[^A-Za-z0-9]", "", channel.name)[:12] for channel in data.channels]
    plain = [n if n[:1].isalpha() and names.count(n) == 1 else f"x{i}" for i, n in enumerate(names)]
    return ["φ" if name == "phi" else name for name in plain]


def _two_levels(data: Dataset, place: int, name: str, coding: str, rows: Array) -> Variable:
    channel, alone = data.channels[place], len(data.channels) == 1
    native = "spins" if min(channel.coding) < 0 else "bits"
    if coding == "auto":
        # At half filling n n′ is mostly the noise of the density, which s s′ leaves out.
        weights = data.weights("train", rows)
        balance = abs(weights @ features(channel, rows).mean(axis=(1, 2)))
        coding = "spins" if alone and balance < 0.2 * weights.sum() else native
    letter = "s" if coding == "spins" else "n"
    symbol = letter if alone else name if coding == native else letter + name
    return Variable(place, "spin" if coding == "spins" else "bit", symbol)


def _centred(variable: Variable, values: Array) -> Variable:
    """Products of values that lie far from zero would measure little but their mean, and those of
    very large or small ones leave the range of a float."""
    values = values[~np.isnan(values)].astype(float)
    if not len(values) or not values.std():
        return variable
    power = int(np.floor(np.log10(values.std())))
    if abs(power) > 3:
        variable = replace(variable, unit=10.0**power)
    if 3 * values.std() >= abs(values.mean()):
        return variable
    centre = round(float(values.mean()), 1 - power)
    return replace(variable, symbol=f"δ{variable.symbol}", number=centre)

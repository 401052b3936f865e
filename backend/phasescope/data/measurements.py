"""One class for each kind of measurement. All that differs between kinds is said here.

A channel's *features* are numbers whose products are correlators; a missing site is all zeros. Its
*variables* are the combinations of features that have a name.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.data.variable import Variable

if TYPE_CHECKING:
    from phasescope.data.channel import Channel

Kind = Literal["levels", "real", "angle", "pauli"]
Rows = Array | slice
Coding = Literal["auto", "bits", "spins", "own"]
"""How two levels are written. With `own`, every value stays as the data has it."""
Factors = tuple[Variable, ...]

MISSING = -1
"""The level of a site that was not measured. Real values and angles use NaN."""
PAULIS = "XYZ"
"""The letter of each basis index."""
_MOST_SEARCHED_LEVELS = 8


class Measurement(ABC):
    likelihood: ClassVar[str]
    """The name of its distribution in `vae/likelihoods.py`."""
    discrete: ClassVar[bool] = False
    """Values are level indices, and not floats."""
    bounded: ClassVar[bool] = True
    """If not, there can be stray values, and a shot has no |magnetisation|."""
    words: str
    """What it holds, as in "the formula was made for …"."""
    source: ClassVar[str]
    """NumPy for the (shots, sites, features) features, NaN where unmeasured, from the `inputs`."""

    def __init__(self, channel: "Channel") -> None:
        self.channel = channel

    @property
    def names(self) -> list[str]:
        """Of the features."""
        return [self.channel.name]

    @property
    def inputs(self) -> dict[str, str]:
        """The arrays that an exported formula takes, and what each holds."""
        return {"shots": self.words}

    @abstractmethod
    def features(self, rows: Rows) -> Array:
        """(rows, features, sites) float32, or float64 for real values that need it."""

    def present(self, rows: Rows) -> Array:
        """(rows, 1 or features, sites) bool: where each feature was measured."""
        values = self.channel.values[rows][:, None]
        return np.asarray(values != MISSING if self.discrete else ~np.isnan(values))

    def image(self, rows: Rows) -> Array:
        """(rows, features, sites) what a picture of the mean shows; NaN where unmeasured."""
        return np.where(self.present(rows), self.features(rows), np.float32("nan"))

    @abstractmethod
    def variables(self, base: Variable, coding: Coding, sample: Rows) -> list[Variable]:
        """Made from `base`, which has the channel's place and symbol; `sample` holds some rows.

        The first is the spin, which correlators and structure factors are of.
        """

    @abstractmethod
    def meaning(self, variable: Variable) -> str:
        """What a symbol stands for."""

    def products(self, variables: Sequence[Variable], order: int) -> list[Factors]:
        """The products of its `variables` on `order` sites that are worth searching."""
        if order == 1:
            return [(variable,) for variable in variables if not variable.vector]
        return [(v,) * order for v in variables if v.plain or v.vector]

    def densities(self, variables: Sequence[Variable]) -> dict[str, Variable]:
        """The variables whose means the first look shows, by the ending of their maps' keys."""
        return {"": variables[0]}

    def disorder(self) -> float:
        """The squared length of the mean spin when all values are equally common."""
        return 0.0


class TwoLevels(Measurement):
    """The feature is a spin: +1 for the larger number."""

    likelihood, discrete, words = "bernoulli", True, "two levels"
    source = "np.interp(on_sites({shots}), {levels}, [-1, 1])"

    @property
    def inputs(self) -> dict[str, str]:
        return {"shots": "{:g} or {:g}".format(*self.channel.coding)}

    def features(self, rows: Rows) -> Array:
        values, coding = self.channel.values[rows][:, None], self.channel.coding
        larger = int(coding[1] > coding[0])
        spins = (values == larger).view(np.int8) - (values == 1 - larger).view(np.int8)
        return np.asarray(spins, np.float32)

    def image(self, rows: Rows) -> Array:
        return self.channel.numbers(rows)[:, None]

    def variables(self, base: Variable, coding: Coding, sample: Rows) -> list[Variable]:
        own, alone = "spins" if min(self.channel.coding) < 0 else "bits", not base.symbol
        # At half filling n n′ is mostly the noise of the density, which s s′ leaves out.
        balanced = coding == "auto" and alone and abs(self.features(sample).mean()) < 0.2
        chosen = coding if coding in ("bits", "spins") else "spins" if balanced else own
        letter = "s" if chosen == "spins" else "n"
        symbol = base.symbol if chosen == own and not alone else letter + base.symbol
        if chosen == "spins":
            return [replace(base, symbol=symbol, square="one")]
        return [replace(base, symbol=symbol, shift=-1.0, unit=2.0, square="itself")]

    def meaning(self, variable: Variable) -> str:
        low, high = sorted(self.channel.coding)
        up, down = ("1", "0") if variable.shift else ("+1", "−1")
        text = f"{variable.symbol} = {up} where the data has {high:g}, and {down} for {low:g}"
        return text.replace("-", "−")


class Levels(Measurement):
    """The features are an indicator for each level."""

    likelihood, discrete = "categorical", True
    source = "np.where(np.isnan(on_sites({shots})), np.nan, on_sites({shots}) == {coding})"

    def __init__(self, channel: "Channel") -> None:
        super().__init__(channel)
        self.words = "the levels " + ", ".join(f"{level:g}" for level in channel.coding)

    @property
    def names(self) -> list[str]:
        return [f"{self.channel.name} = {level:g}" for level in self.channel.coding]

    def features(self, rows: Rows) -> Array:
        levels = np.arange(len(self.channel.coding))[:, None]
        return np.asarray(self.channel.values[rows][:, None] == levels, np.float32)

    def variables(self, base: Variable, coding: Coding, sample: Rows) -> list[Variable]:
        base = _named(base, self.channel)
        levels = self.channel.coding
        indicators = [
            replace(base, weights=tuple(row), square="itself", form=f"[{{}}={level:g}]")
            for row, level in zip(np.eye(len(levels)).tolist(), levels, strict=True)
        ]
        agreement = replace(base, weights=(), form="δ({})", separator=",")
        return [agreement, *indicators, replace(base, weights=tuple(map(float, levels)))]

    def meaning(self, variable: Variable) -> str:
        return f"{variable.symbol} is the measured value"

    def products(self, variables: Sequence[Variable], order: int) -> list[Factors]:
        if len(self.channel.coding) > _MOST_SEARCHED_LEVELS:
            variables = [variable for variable in variables if variable.plain]
        return super().products(variables, order)

    def densities(self, variables: Sequence[Variable]) -> dict[str, Variable]:
        return {f"_{n:g}": v for n, v in zip(self.channel.coding, variables[1:-1], strict=True)}

    def disorder(self) -> float:
        return 1 / len(self.channel.coding)


class Real(Measurement):
    likelihood, bounded, words = "gaussian", False, "real values"
    source = "on_sites({shots})"

    def features(self, rows: Rows) -> Array:
        values = self.channel.values[rows][:, None]
        return np.where(np.isnan(values), 0, values)

    def variables(self, base: Variable, coding: Coding, sample: Rows) -> list[Variable]:
        """Products of values that lie far from zero would measure little but their mean, and
        those of very large or small ones leave the range of a float."""
        variable, values = _named(base, self.channel), self.channel.values[sample]
        finest = values.dtype == np.float64
        values = values[~np.isnan(values)].astype(float)
        if not len(values) or not values.std():
            return [variable]
        power = int(np.floor(np.log10(values.std())))
        if abs(power) > (12 if coding == "own" else 3):
            variable = replace(variable, unit=10.0**power)
        if 3 * values.std() >= abs(values.mean()) or (coding == "own" and not finest):
            return [variable]
        centre = round(float(values.mean()), 1 - power)
        return [replace(variable, symbol=f"δ{variable.symbol}", shift=centre)]

    def meaning(self, variable: Variable) -> str:
        less = f" less {variable.shift:.15g}" if variable.shift else ""
        unit = f", in units of {variable.unit:g}" if variable.unit != 1 else ""
        return f"{variable.symbol} is the measured value{less}{unit}"


class Angle(Measurement):
    """The features are its cosine and its sine."""

    likelihood, words = "von Mises", "angles in radians"
    source = "np.dstack([np.cos(on_sites({shots})), np.sin(on_sites({shots}))])"

    @property
    def names(self) -> list[str]:
        return [f"cos {self.channel.name}", f"sin {self.channel.name}"]

    def features(self, rows: Rows) -> Array:
        angles = self.channel.values[rows]
        both: Array = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        both[np.isnan(both)] = 0
        return both

    def variables(self, base: Variable, coding: Coding, sample: Rows) -> list[Variable]:
        base = _named(base, self.channel)
        return [
            replace(base, weights=(), form="cos({})", separator="−"),
            replace(base, weights=(1.0, 0.0), form="cos {}"),
            replace(base, weights=(0.0, 1.0), form="sin {}"),
        ]

    def meaning(self, variable: Variable) -> str:
        return f"{variable.symbol} is the angle in radians"

    def products(self, variables: Sequence[Variable], order: int) -> list[Factors]:
        # No product of three angles is the same in every frame.
        return super().products(variables, order) if order < 3 else []

    def densities(self, variables: Sequence[Variable]) -> dict[str, Variable]:
        return {}


class Pauli(TwoLevels):
    """Outcomes ±1 with their bases. The features are X, Y and Z, of which a site has one."""

    words = "Pauli outcomes"
    source = "np.where(on_sites({recipes}) == [0, 1, 2], 1 - 2 * on_sites({bits}), np.nan)"

    @property
    def names(self) -> list[str]:
        return list(PAULIS)

    @property
    def inputs(self) -> dict[str, str]:
        return {"bits": "0 for +1 and 1 for −1", "recipes": "0, 1, 2 for X, Y, Z"}

    def features(self, rows: Rows) -> Array:
        return np.asarray(super().features(rows) * self._in_basis(rows))

    def present(self, rows: Rows) -> Array:
        return np.asarray(super().present(rows) & self._in_basis(rows))

    def image(self, rows: Rows) -> Array:
        return Measurement.image(self, rows)

    def variables(self, base: Variable, coding: Coding, sample: Rows) -> list[Variable]:
        """Those that were measured; with `own`, all three."""
        used = self.present(sample).sum(axis=(0, 2)) + (coding == "own")
        return [
            replace(base, symbol=letter, weights=tuple(row), square="one", operator=True)
            for letter, row, seen in zip(PAULIS, np.eye(3).tolist(), used, strict=True)
            if seen
        ]

    def meaning(self, variable: Variable) -> str:
        return "X, Y and Z are outcomes ±1, averaged over the sites measured in those bases"

    def products(self, variables: Sequence[Variable], order: int) -> list[Factors]:
        return list(product(variables, repeat=order))

    def _in_basis(self, rows: Rows) -> Array:
        assert self.channel.bases is not None
        return np.asarray(self.channel.bases[rows][:, None] == np.arange(3, dtype=np.int8)[:, None])


def _named(base: Variable, channel: "Channel") -> Variable:
    """A channel's name is users' text: only its letters and digits enter a formula."""
    return replace(base, symbol=base.symbol or symbol_of(channel.name) or "x0")


def symbol_of(name: str) -> str:
    letters = "".join(c for c in name if c.isascii() and c.isalnum()).lstrip("0123456789")[:12]
    return "φ" if letters == "phi" else letters


KINDS: dict[Kind, Callable[["Channel"], Measurement]] = {
    "levels": lambda channel: (TwoLevels if len(channel.coding) == 2 else Levels)(channel),
    "real": Real,
    "angle": Angle,
    "pauli": Pauli,
}

"""A field: a value for each place in a shot, made from the variables of one or more sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.data.variable import Values, Variable
from phasescope.errors import PhasescopeError
from phasescope.observables.embedding import Embedding

Kind = Literal[
    "site",
    "contrast",
    "clock",
    "axis",
    "gauged",
    "product",
    "bond",
    "nematic",
    "twist",
    "vortex",
    "parity",
    "string",
]
Role = Literal["spin", "bit", "pauli", "number", "level", "levels", "angle", "component"]

GAUGE_STEPS = 36
"""A gauge turns an angle by whole 36ths of a circle."""


@dataclass(frozen=True)
class Field:
    """What each kind is, of the variables x and x′, and what `numbers` holds:

    - `site`: x less a number; `contrast`: x − x′; `product`: x x′ on one site;
    - `clock`: exp(2πi k/K) of the level k, with K; `axis`: exp(2iφ);
    - `gauged`: x turned on each site, with the `GAUGE_STEPS` of each; half a turn is a sign;
    - `bond`: x times x at a vector; `twist`: the sine of their angle; `nematic`: the bond at one
      vector less that at another; `vortex`: |winding| around three vectors;
    - `parity`: −1 to the number of sites so far along a chain that have one of the variables'
      levels, with 0 or 1 for only the even or odd places; `string`: x − x′ times their parity.
    """

    kind: Kind
    numbers: tuple[float, ...] = ()

    def sites(self, embedding: Embedding) -> Array:
        """(places, sites in one) the sites that each place draws on, its own first."""
        if self.kind in ("bond", "twist", "nematic", "vortex"):
            shifts = embedding.shifts((0.0, 0.0, 0.0, *self.numbers))
            return np.zeros((0, 1), np.int64) if shifts is None else embedding.copies(shifts)
        if self.kind in ("parity", "string"):
            if embedding.rank > 1:
                raise PhasescopeError("A string needs a chain, and these sites form none.")
            return np.argsort(embedding.cells[:, 0])[self._stretch, None]
        if self.kind == "gauged" and len(self.numbers) != len(embedding.cells):
            raise PhasescopeError("A gauge applies only to the lattice that it was found on.")
        return np.arange(len(embedding.cells))[:, None]

    def apply(self, inputs: Sequence[Values], embedding: Embedding, sites: Array) -> Values:
        """From the values of the variables, at the places `self.sites(embedding)`."""
        masks = [mask for _, mask in inputs if mask is not None]
        measured = reduce(np.multiply, masks) if masks else None
        if sites.shape[1] > 1:
            values = self._across([inputs[0][0][:, column] for column in sites.T])
            measured = None if measured is None else measured[sites].prod(axis=1)
        elif self.kind in ("parity", "string"):
            values = self._along(np.argsort(embedding.cells[:, 0]), [x for x, _ in inputs])
            measured = None if measured is None else measured[sites[:, 0]]
        else:
            values = self._on_site(*(x for x, _ in inputs))
        return (values if measured is None else values * measured), measured

    def wave(self, q: tuple[float, ...], embedding: Embedding) -> Array:
        """(places,) exp(iq·r) for q in units of π. Unless uniform, it is blind to a shot's mean."""
        wave = np.exp(1j * np.pi * embedding.positions[self.sites(embedding)[:, 0], : len(q)] @ q)
        centred = wave - wave.mean()
        size = np.sqrt(np.mean(np.abs(centred) ** 2))
        return np.asarray(centred / size if size > 0.1 else np.ones_like(wave))

    def written(self, variables: Sequence[Variable], rank: int, latex: bool) -> str:
        """Its name. A vector has `rank` components."""
        x, *others = (_symbol(variable, latex) for variable in variables)
        at = [f"{x}({_vector(v[:rank])})" for v in np.reshape(self._vectors, (-1, 3))]
        number = self.numbers[0] if self.numbers else 0.0
        word = {
            name: rf"\mathrm{{{name}}}" if latex else name
            for name in ("exp", "sin", "parity", "gauge", "even", "odd", "vortices", "levels")
        }
        gap, pi = (r"\,", r"\pi ") if latex else (" ", "π")
        match self.kind:
            case "site" if role(variables[0]) == "levels":
                return f"{word['levels']}{gap}{x}"
            case "site":
                return f"{x} {'-' if number > 0 else '+'} {abs(number):.4g}" if number else x
            case "contrast":
                return f"{x} - {others[0]}"
            case "product":
                return f"{x}{gap}{others[0]}"
            case "clock":
                return f"{word['exp']}(2{pi}i{gap}{x}/{number:g})"
            case "axis":
                return f"{word['exp']}(2i{gap}{x})"
            case "gauged":
                return f"{x}{gap}{word['gauge']}" + ("" if latex else f" {self._digits()}")
            case "bond" | "nematic":
                same = role(variables[0]) == "levels"
                return " - ".join(f"{x}{'=' if same else gap}{partner}" for partner in at)
            case "twist":
                return f"{word['sin']}({at[0]} - {x})"
            case "vortex":
                return word["vortices"] + ("" if x in ("φ", r"\varphi") else f"{gap}{x}")
            case "parity":
                half = gap + word["odd" if number else "even"] if self.numbers else ""
                return f"{word['parity']}({', '.join([x, *others])}){half}"
            case "string":
                return f"({x} - {others[0]}){gap}{word['parity']}"

    def meaning(self, variables: Sequence[Variable]) -> str:
        x, *others = (_symbol(variable, latex=False) for variable in variables)
        odd = " or ".join([x, *others])
        parity = f"−1 to the number of sites so far along the chain that have {odd}"
        if self.kind == "site" and role(variables[0]) == "levels":
            return f"the indicator of each level of {x}, less an equal share"
        meanings = {
            "contrast": f"+1 where {x} and −1 where {''.join(others)}",
            "gauged": f"{x} turned on each site so that a pattern found in the shots is uniform",
            "bond": f"the product of {x} on a site and at that vector from it",
            "nematic": f"the difference between the bonds of {x} in two directions",
            "twist": "the sine of the angle along a bond",
            "vortex": "the number of vortices, of either sense, in a smallest loop",
            "parity": parity,
            "string": f"+1 where {x} and −1 where {''.join(others)}, times {parity}",
        }
        return meanings.get(self.kind) or self.written(variables, 3, latex=False)

    def source(self, names: Sequence[str], embedding: Embedding) -> str:
        """NumPy for (shots, places, components) values, from such arrays with NaN for missing."""
        x, sites = names[0], self.sites(embedding)
        at = [f"{x}[:, {column}]" for column in sites.T.tolist()]
        chain = np.argsort(embedding.cells[:, 0]).tolist()
        odd = f"np.nan_to_num({' + '.join(names)})[:, {chain}]"
        parity = f"(1 - 2 * {odd}).cumprod(axis=1)[:, {self._stretch}]"
        match self.kind:
            case "site":
                return f"{x} - {self.numbers[0]}" if self.numbers else x
            case "contrast" | "product":
                return (" - " if self.kind == "contrast" else " * ").join(names)
            case "clock":
                return f"{x} @ np.array({self._clock().T.tolist()})"
            case "axis":
                return f"parts(turned({x}) ** 2)"
            case "gauged":
                return f"parts(turned({x}) * np.exp(1j * np.array({self._turns().tolist()})))"
            case "bond":
                return f"({at[0]} * {at[1]}).sum(axis=2, keepdims=True)"
            case "nematic":
                return f"({at[0]} * ({at[1]} - {at[2]})).sum(axis=2, keepdims=True)"
            case "twist":
                return f"(turned({at[1]}) * turned({at[0]}).conj()).imag[..., None]"
            case "vortex":
                steps = (
                    f"np.angle(turned({at[i]}) * turned({at[i - 1]}).conj())" for i in range(4)
                )
                return f"np.abs(np.round(({' + '.join(steps)}) / (2 * np.pi)))[..., None]"
            case "parity":
                return f"{parity} + 0 * {at[0]}"
            case "string":
                return f"{parity} * ({' - '.join(names)})[:, {chain}]"

    def _on_site(self, x: Array, other: Array | None = None) -> Array:
        match self.kind:
            case "contrast":
                return np.asarray(x - other)
            case "product":
                return np.asarray((x * other).sum(axis=0, keepdims=True))
            case "clock":
                return np.tensordot(self._clock().astype(np.float32), x, 1)
            case "axis":
                return np.array([x[0] ** 2 - x[1] ** 2, 2 * x[0] * x[1]])
            case "gauged":
                cos, sin = (f(self._turns()).astype(np.float32)[:, None] for f in (np.cos, np.sin))
                if len(x) == 1:
                    return np.asarray(x * cos)
                return np.array([x[0] * cos - x[1] * sin, x[0] * sin + x[1] * cos])
        return np.asarray(x - np.float32(self.numbers[0])) if self.numbers else x

    def _across(self, x: list[Array]) -> Array:
        if self.kind == "twist":
            return np.asarray(x[0][:1] * x[1][1:] - x[0][1:] * x[1][:1])
        if self.kind == "vortex":
            z = [cos + 1j * sin for cos, sin in x]
            turn = np.sum([np.angle(z[i] * z[i - 1].conj()) for i in range(4)], axis=0)
            return np.asarray(np.abs(np.round(turn / (2 * np.pi)))[None], np.float32)
        partner = x[1] - x[2] if self.kind == "nematic" else x[1]
        return np.asarray((x[0] * partner).sum(axis=0, keepdims=True))

    def _along(self, chain: Array, levels: list[Array]) -> Array:
        """A site that was not measured counts as even."""
        parity = np.cumprod(1 - 2 * reduce(np.add, levels)[:, chain], axis=1)
        if self.kind == "string":
            parity *= (levels[0] - levels[1])[:, chain]
        return np.asarray(parity[:, self._stretch])

    @property
    def _stretch(self) -> slice:
        """The parity of a whole chain is often conserved, and so is no place of the field."""
        if self.kind != "parity":
            return slice(None)
        return slice(int(self.numbers[0]), -1, 2) if self.numbers else slice(-1)

    @property
    def _vectors(self) -> tuple[float, ...]:
        return self.numbers if self.kind in ("bond", "twist", "nematic") else ()

    def _clock(self) -> Array:
        turns = 2 * np.pi * np.arange(self.numbers[0]) / self.numbers[0]
        return np.array([np.cos(turns), np.sin(turns)])

    def _turns(self) -> Array:
        return np.asarray(2 * np.pi * np.array(self.numbers) / GAUGE_STEPS)

    def _digits(self) -> str:
        """+ and − for signs, else a digit in base 36 for each site."""
        if set(self.numbers) <= {0, GAUGE_STEPS // 2}:
            return "".join("-" if number else "+" for number in self.numbers)
        return "".join(np.base_repr(int(number), GAUGE_STEPS) for number in self.numbers).lower()


def role(variable: Variable) -> Role:
    """What a variable is to a field. `levels` and `angle` are unit vectors; `level` is 0 or 1."""
    if variable.vector:
        return "levels" if variable.separator == "," else "angle"
    if variable.operator:
        return "pauli"
    if not variable.plain:
        return "level" if variable.square == "itself" else "component"
    roles: dict[str, Role] = {"one": "spin", "itself": "bit", "other": "number"}
    return roles[variable.square]


def _symbol(variable: Variable, latex: bool) -> str:
    symbol = variable.latex if latex else variable.symbol
    if role(variable) == "level":
        return variable.form.format(symbol).strip("[]")
    return symbol


def _vector(vector: Array) -> str:
    return ",".join(f"{component:g}" for component in vector)

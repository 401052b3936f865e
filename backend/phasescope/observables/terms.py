"""A term: a product of site variables averaged over a pool of sites, and what it is called."""

import re
import zlib
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from phasescope.arrays import Array
from phasescope.data.variable import Variable
from phasescope.observables.expression import Node, Style, compute, written
from phasescope.observables.fields import Field
from phasescope.observables.pools import Geometry, Pool

_MOST_SIGNS = 64
_SHELL_TAGS = ("nn", "nnn", "3rd", "4th", "5th")
_SHELL_WORDS = ("nearest", "next-nearest", "third", "fourth", "fifth")
_ZONE_WORDS = {
    "": "",
    "corner": " at the corners",
    "edge": " on the edge",
    "bulk": " in the bulk",
    "even": ", starting on the sublattice of site 0",
    "odd": ", starting on the other sublattice than site 0",
}


@dataclass(frozen=True)
class Term:
    variables: tuple[Variable, ...]
    """One for each factor; a structure factor has one."""
    pool: Pool
    kernel: Node | None = None
    """g(r), which weights each of all pairs by its distance in spacings."""
    field: Field | None = None
    """What is made of the variables on each place, before its structure factor or mean is taken."""

    @property
    def structure(self) -> bool:
        return self.pool.shape in ("structure", "star", "pattern")

    @property
    def plain(self) -> bool:
        """A bare product of single sites, such as `n_0 n_4`."""
        return self.pool.shape == "sites" and all(v.plain for v in self.variables)

    @property
    def string(self) -> bool:
        """A Pauli string on given sites."""
        return self.plain and self.variables[0].operator

    def products(self, geometry: Geometry) -> tuple[Array, Array]:
        """(products, factors) sites, and (products,) the weight of each in the mean."""
        sites = geometry.tuples(self.pool)
        if sites.shape[1] < len(self.variables):
            sites = np.repeat(sites, len(self.variables), axis=1)
        elif self.pool.shape == "shell" and len({v.channel for v in self.variables}) > 1:
            sites = np.concatenate([sites, sites[:, ::-1]])
        weights = np.ones(len(sites))
        if self.pool.shape == "wave":
            weights = geometry.waves(self.pool)[0].real
        if self.kernel is not None:
            weights = weights * compute(self.kernel, {"r": geometry.lengths(sites)})
        return sites, weights

    @cached_property
    def name(self) -> str:
        return self._written("text")

    @cached_property
    def latex(self) -> str:
        return self._written("latex")

    def about(self, geometry: Geometry) -> str:
        shape, numbers = self.pool.shape, self.pool.numbers
        if self.field is not None:
            return self._about_field(self.field)
        if shape == "pattern":
            signs = "".join("+" if sign > 0 else "−" for sign in numbers[:_MOST_SIGNS])
            return (
                f"Overlap (Σ ε {self.variables[0].symbol})²/N² with a pattern found in the shots: "
                f"ε = {signs}{'…' * (len(numbers) > _MOST_SIGNS)}. It ignores the order's sign."
            )
        if self.structure:
            turned = ", averaged over symmetric directions" if shape == "star" else ""
            return (
                f"Structure factor |Σ exp(iq·r) {self.variables[0].symbol}|²/N² at "
                f"q = ({self.wave('text')}) per spacing{turned}. It ignores the order's sign."
            )
        product = self._product("text", self._indices())
        if shape == "sites":
            return f"{product}, with sites counted from 0 in the data's order."
        if shape in ("shell", "step"):
            distance = geometry.shells[int(numbers[0])][0]
            over = f"{_SHELL_WORDS[int(numbers[0])]} neighbours ({distance:.3g} × the spacing"
            over += ": the diagonal bonds)" if abs(distance**2 - 2) < 0.1 else ")"
            over += f" at {numbers[1]:g}° to the x axis" if shape == "step" else ""
            over += f" and {numbers[2]:g}° to the plane" if numbers[2:] else ""
        elif shape == "cluster":
            over = "every place where these sites fit"
        elif shape == "path":
            bend = "in a line" if numbers[0] == 180 else f"with a bend of {numbers[0]:g}°"
            over = f"three neighbouring sites {bend}"
        else:
            over = {
                "site": "the sites",
                "wave": "the sites, with alternating signs",
                "pairs": "all pairs, weighted by their distance r in spacings",
                "copies": "these sites, by position from the first corner, and their mirror images",
            }[shape]
        return f"Mean of {product} over {over}{_ZONE_WORDS[self.pool.zone]}."

    def _about_field(self, field: Field) -> str:
        meaning = field.meaning(self.variables)
        if not self.structure:
            return f"Mean of {meaning}."
        less = ", less its mean in the shot" if any(self.pool.numbers) else ""
        return (
            f"Structure factor |Σ exp(iq·r) ψ|²/N² at q = ({self.wave('text')}) per spacing, where "
            f"ψ is {meaning}{less}. It ignores the order's sign."
        )

    def _written(self, style: Style) -> str:
        latex, shape = style == "latex", self.pool.shape
        if self.field is not None:
            inner = self.field.written(self.variables, len(self.pool.numbers), latex)
            if self.structure:
                return f"S[{inner}]({self.wave(style)})"
            return rf"\langle {inner} \rangle" if latex else f"⟨{inner}⟩"
        tags = ",".join(self._tags())
        suffix = (
            rf"_{{\mathrm{{{tags}}}}}" if latex else f"_{{{tags}}}" if "," in tags else f"_{tags}"
        )
        suffix = suffix if tags else ""
        if self.structure:
            (variable,) = self.variables
            symbol = variable.symbol * (2 if variable.operator else 1)
            return f"S_{f'{{{variable.latex}}}' if latex else symbol}({self.wave(style)}){suffix}"
        body = self._product(style, self._indices())
        if self.plain:
            return body
        if shape == "wave":
            axes = "+".join(axis for axis, q in zip("xyz", self.pool.numbers, strict=False) if q)
            power = f"({axes})" if "+" in axes else axes
            body = f"(-1)^{{{axes}}} {body}" if latex else f"(−1)^{power} {body}"
        if self.kernel is not None:
            body = f"({written(self.kernel, style)}) {body}"
        return rf"\langle {body} \rangle{suffix}" if latex else f"⟨{body}⟩{suffix}"

    def _tags(self) -> list[str]:
        shape, numbers = self.pool.shape, self.pool.numbers
        tags = []
        if shape in ("shell", "step"):
            tags.append(_SHELL_TAGS[int(numbers[0])])
        if shape == "step":
            axes: dict[tuple[float, ...], str] = {(0,): "x", (90,): "y", (0, 90): "z"}
            tags.append(axes.get(numbers[1:], "".join(f"{angle:g}deg" for angle in numbers[1:])))
        if shape == "path":
            tags.append("line" if numbers[0] == 180 else f"bend{numbers[0]:g}")
        if shape == "cluster" and not self.pool.zone:
            tags.append("all")
        tags += [{"copies": "sym", "star": "sym", "pairs": "pairs"}.get(shape, ""), self.pool.zone]
        return [tag for tag in tags if tag]

    def _indices(self) -> list[str]:
        numbers = [f"{number:g}" for number in self.pool.numbers]
        if self.pool.shape == "sites":
            return numbers
        if self.pool.shape == "cluster":
            places = np.reshape(self.pool.numbers, (-1, 3))
            used = int(np.flatnonzero(places.any(axis=0)).max(initial=0)) + 1
            texts = [",".join(f"{x:g}" for x in place[:used]) for place in places]
            return texts if used == 1 else [f"({text})" for text in texts]
        if self.pool.shape == "copies":
            places = np.reshape(numbers, (len(self.variables), -1))
            if np.all(places[:, 1:] == "0"):
                return list(places[:, 0])
            return [f"({','.join(place)})" for place in places]
        return list("iii" if self.pool.shape == "site" else "ijk")

    def _product(self, style: Style, indices: list[str]) -> str:
        latex, first = style == "latex", self.variables[0]
        sites = [
            f"{v.latex}_{{{index}}}" if latex else f"{v.symbol}_{index}"
            for v, index in zip(self.variables, indices, strict=False)
        ]
        if first.vector:
            text = first.form.format(first.separator.join(sites))
        elif indices[0] == "i" and not latex and all(v.operator for v in self.variables):
            text = "".join(v.symbol for v in self.variables)
        else:
            text = " ".join(v.form.format(at) for v, at in zip(self.variables, sites, strict=True))
        if latex:
            text = re.sub(r"(?<![{\w])(cos|sin)\b", r"\\\1", text)
            return text.replace("δ", r"\delta").replace("−", "-")
        return text

    def wave(self, style: Style) -> str:
        """The wave vector of a structure factor, such as `π,π/2`."""
        if self.pool.shape == "pattern":
            # Formulas are combined by their terms' names, so each pattern needs its own.
            label = f"{zlib.crc32(bytes(sign > 0 for sign in self.pool.numbers)) % 16**4:04x}"
            return rf"\mathrm{{pattern\ {label}}}" if style == "latex" else f"pattern {label}"
        pi = r"\pi" if style == "latex" else "π"
        parts = []
        for q in self.pool.numbers:
            share = Fraction(q).limit_denominator(1000 if self.field is None else 24)
            if self.field is not None and abs(share - q) > 1e-9:
                parts.append(f"{q:g}{pi}")
            else:
                parts.append(f"{share.numerator}{pi}/{share.denominator}" if q else "0")
        text = ",".join(re.sub(r"(?<![\d.])1(?=\\pi|π)|/1$", "", part) for part in parts)
        return text if style == "latex" else text.replace("-", "−")

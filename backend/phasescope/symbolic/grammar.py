"""Typed formulas: which terms and formulas their names stand for."""

import difflib
import re
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction

from phasescope.data import Dataset
from phasescope.errors import PhasescopeError
from phasescope.symbolic import library
from phasescope.symbolic.expression import Node, named
from phasescope.symbolic.formula import Formula
from phasescope.symbolic.model import Model
from phasescope.symbolic.pools import Pool, geometry_of
from phasescope.symbolic.settings import FitSettings
from phasescope.symbolic.syntax import key_of, read
from phasescope.symbolic.terms import Term
from phasescope.symbolic.variables import variables_of

LONGEST_TEXT = 20_000

_STRUCTURE = re.compile(r"(S_\w+)\(([^,]*),?([^,]*)\)(_sym)?")
_PLACE = r"[0-9]{1,5}(?:\.[0-9]{1,2})?"
_PLACED = rf"([A-Za-z][A-Za-z0-9]*)_(?:\(({_PLACE}),({_PLACE})\)|({_PLACE}))"
_WAVE = re.compile(r"0|(-?)([0-9]{0,4})\*?pi(?:/([1-9][0-9]{0,2}))?")


def vocabulary(data: Dataset) -> dict[str, str]:
    """The pooled terms that can be typed, and what each is, with examples of the other kinds."""
    geometry, variables = geometry_of(data.lattice), variables_of(data)
    pooled = FitSettings(terms=("distance", "zones", "directions"))
    staggered = Pool("structure", (1.0, 0.0 if geometry.chain else 1.0))
    terms = library.candidates(data, variables, pooled)
    terms += library.structure_factors(variables, staggered) + library.single_sites(variables, [0])
    return {term.name: term.about(geometry) for term in terms}


def parse(text: str, data: Dataset, formulas: Mapping[str, Formula]) -> Model:
    """A leading `f =` is ignored. Terms may be typed in ASCII: `<cos(phi_i-phi_j)>_nn`."""
    if len(text) > LONGEST_TEXT:
        raise PhasescopeError(f"A formula may have at most {LONGEST_TEXT:,} characters.")
    names = _Names(data, formulas)
    model = Model.of(read(re.sub(r"^\s*\w+\s*=", "", text), names.look_up), names.used)
    if not model.terms:
        raise PhasescopeError("The formula does not depend on the shots: it needs a term.")
    if not all(abs(value) < 1e100 for value in (*model.weights, model.constant)):
        raise PhasescopeError("A number in the formula is undefined or too large.")
    return model


class _Names:
    def __init__(self, data: Dataset, formulas: Mapping[str, Formula]) -> None:
        self.data, self.formulas = data, {key_of(name): f for name, f in formulas.items()}
        self.used: dict[str, Term] = {}
        terms = []
        for coding in ("bits", "spins"):
            variables = variables_of(data, coding)
            terms += library.candidates(data, variables, FitSettings())
            terms += library.single_sites(variables, range(data.sites))
            terms += library.structure_factors(variables, Pool("structure", (0.0, 0.0)))
        for formula in formulas.values():
            with suppress(PhasescopeError):
                self._require_applicable(formula)
                for model in (formula.model, *formula.rungs):
                    terms += [term for term in model.terms if not term.plain]
        self.known = {key_of(term.name): term for term in terms}

    def look_up(self, name: str) -> Node:
        key = key_of(name)
        if key in self.formulas:
            formula = self.formulas[key]
            self._require_applicable(formula)
            self.used |= {term.name: term for term in formula.model.terms}
            return formula.model.node
        term = self.known.get(key) or self._structure_factor(key) or self._copies(key)
        if term is None:
            raise PhasescopeError(
                f"{name[:40]!r} is no term, formula or function here. {self._hint(key)}"
            )
        self.used[term.name] = term
        return named(term.name)

    def _hint(self, key: str) -> str:
        keys = list(self.known)[:2000]
        for near in difflib.get_close_matches(key[:80], [*self.formulas, *keys], 1):
            return f"Did you mean {self.known[near].name if near in self.known else near}?"
        return f"Terms look like {self.known[keys[0]].name}."

    def _structure_factor(self, key: str) -> Term | None:
        """At any q whose components are fractions of π."""
        match = _STRUCTURE.fullmatch(key)
        uniform = match and self.known.get(f"{match[1]}(0,0)")
        if not match or not uniform:
            return None
        parts = [part for text in match.group(2, 3) if (part := _WAVE.fullmatch(text or "0"))]
        q = (Fraction(f"{p[1]}{p[2] or 1}/{p[3] or 1}") if p[0] != "0" else 0 for p in parts)
        pool = Pool("star" if match[4] else "structure", tuple(map(float, q)))
        return Term(uniform.variables, pool) if len(parts) == 2 else None

    def _copies(self, key: str) -> Term | None:
        """Any product of up to four sites, pooled with its symmetric copies."""
        if not re.fullmatch(f"<({_PLACED}){{1,4}}>_sym", key):
            return None
        factors = re.findall(_PLACED, key)
        singles = [term for symbol, *_ in factors if (term := self.known.get(f"{symbol}_0"))]
        places = tuple(float(n) for _, x, y, along in factors for n in (x or along, y or 0))
        variables = tuple(term.variables[0] for term in singles)
        return Term(variables, Pool("copies", places)) if len(singles) == len(factors) else None

    def _require_applicable(self, formula: Formula) -> None:
        matched = formula.matched(self.data).channels
        if any(a is not b for a, b in zip(matched, self.data.channels, strict=False)):
            raise PhasescopeError(
                "That formula was made on data with its channels in another order."
            )

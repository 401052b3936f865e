"""Typed formulas. The text is parsed by this grammar, and no part of it is ever run.

sum     = product {("+" | "-") product}
product = factor {["*" | "/"] factor}
factor  = ("+" | "-") factor | atom ["^" factor]
atom    = number | term | formula | [function] "(" sum ")"
"""

import difflib
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction

from phasescope.data import Dataset
from phasescope.errors import PhasescopeError
from phasescope.symbolic import library
from phasescope.symbolic.expression import FUNCTIONS, Node, named, number, times
from phasescope.symbolic.formula import Formula
from phasescope.symbolic.model import Model
from phasescope.symbolic.pools import Pool, geometry_of
from phasescope.symbolic.settings import FitSettings
from phasescope.symbolic.terms import Term
from phasescope.symbolic.variables import variables_of

LONGEST_TEXT = 20_000
_DEEPEST = 50
_MOST_NODES = 300_000

_ASCII = str.maketrans(
    {
        "⟨": "<",
        "⟩": ">",
        "−": "-",
        "·": "*",
        "×": "*",
        "²": "^2",
        "π": "pi",
        "φ": "phi",
        "δ": "delta",
    }
)
_TOKEN = re.compile(
    r"<[^<>]*>(?:_\{[^{}]*\}|_\w+)?|S_\w+\([^()]*\)(?:_sym)?"
    r"|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|\w+|\S"
)
_STRUCTURE = re.compile(r"(S_\w+)\(([^,]*),?([^,]*)\)(_sym)?")
_WAVE = re.compile(r"0|(-?)([0-9]{0,4})\*?pi(?:/([1-9][0-9]{0,2}))?")


def vocabulary(data: Dataset) -> dict[str, str]:
    """The pooled terms that can be typed, and what each is, with examples of the other kinds."""
    geometry, variables = geometry_of(data.lattice), variables_of(data)
    terms = library.candidates(
        data, variables, FitSettings(terms=("distance", "zones", "directions"))
    )
    terms += library.structure_factors(
        variables, Pool("structure", (1.0, 0.0 if geometry.chain else 1.0))
    )
    return {t.name: t.about(geometry) for t in terms + library.single_sites(variables, [0])}


def parse(text: str, data: Dataset, formulas: Mapping[str, Formula]) -> Model:
    """A leading `f =` is ignored. Terms may be typed in ASCII: `<cos(phi_i-phi_j)>_nn`."""
    if len(text) > LONGEST_TEXT:
        raise PhasescopeError(f"A formula may have at most {LONGEST_TEXT:,} characters.")
    parser = _Parser(re.sub(r"^\s*\w+\s*=", "", text), data, formulas)
    tree = parser.sum(0)
    if parser.tokens:
        raise PhasescopeError(f"The formula has an unexpected {parser.tokens[-1][:40]!r}.")
    level, count = [tree], 0
    for _ in range(2 * _DEEPEST):
        count += sum(len(node.args) for node in level)
        level = [arg for node in level for arg in node.args] if count <= _MOST_NODES else level
    if level:
        raise PhasescopeError("The formula is too long, or too deeply nested.")
    model = Model.of(tree, parser.used)
    if not model.terms:
        raise PhasescopeError("The formula does not depend on the shots: it needs a term.")
    if not all(abs(value) < 1e100 for value in (*model.weights, model.constant)):
        raise PhasescopeError("A number in the formula is undefined or too large.")
    return model


def _key(name: str) -> str:
    return re.sub(r"[\s{}]", "", name.translate(_ASCII))


class _Parser:
    def __init__(self, text: str, data: Dataset, formulas: Mapping[str, Formula]) -> None:
        self.tokens = _TOKEN.findall(text.translate(_ASCII).replace("**", "^"))[::-1]
        self.data, self.formulas = data, {_key(name): f for name, f in formulas.items()}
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
                terms += [
                    t
                    for model in (formula.model, *formula.rungs)
                    for t in model.terms
                    if not t.plain
                ]
        self.known = {_key(term.name): term for term in terms}

    def sum(self, depth: int) -> Node:
        parts = [self.product(depth)]
        while self._next() in ("+", "-"):
            parts.append(self.product(depth))
        return parts[0] if len(parts) == 1 else Node("+", tuple(parts))

    def product(self, depth: int) -> Node:
        node = self.factor(depth)
        while self._next() not in ("+", "-", ")", ""):
            operator = self.tokens.pop() if self._next() in ("*", "/") else "*"
            depth += 1
            node = Node(operator, (node, self.factor(depth)))
        return node

    def factor(self, depth: int) -> Node:
        if depth > _DEEPEST:
            raise PhasescopeError("The formula is too deeply nested.")
        if self._next() in ("+", "-"):
            return times(-1 if self.tokens.pop() == "-" else 1, self.factor(depth + 1))
        node = self.atom(depth)
        return Node("^", (node, self.factor(depth + 1))) if self._took("^") else node

    def atom(self, depth: int) -> Node:
        if not self.tokens:
            raise PhasescopeError("The formula ends too soon: a term or a number is missing.")
        token = _key(self.tokens.pop())
        if token == "(" or (token in FUNCTIONS and self._took("(")):
            inner = self.sum(depth + 1)
            if not self._took(")"):
                raise PhasescopeError("The formula lacks a closing bracket.")
            return inner if token == "(" else Node(token, (inner,))
        if re.match(r"\.?[0-9]", token):
            if not math.isfinite(float(token)):
                raise PhasescopeError(f"The number {token[:40]} is too large.")
            return number(float(token))
        if token in self.formulas:
            formula = self.formulas[token]
            self._require_applicable(formula)
            self.used |= {term.name: term for term in formula.model.terms}
            return formula.model.node
        term = self.known.get(token) or self._structure_factor(token)
        if term is None:
            near = difflib.get_close_matches(
                token[:80], [*self.formulas, *list(self.known)[:2000]], 1
            )
            name = near and (self.known[near[0]].name if near[0] in self.known else near[0])
            hint = (
                f"Did you mean {name}?"
                if name
                else f"Terms look like {next(iter(self.known.values())).name}."
            )
            raise PhasescopeError(f"{token[:40]!r} is no term, formula or function here. {hint}")
        self.used[term.name] = term
        return named(term.name)

    def _structure_factor(self, token: str) -> Term | None:
        """At any q whose components are fractions of π."""
        match = _STRUCTURE.fullmatch(token)
        uniform = match and self.known.get(f"{match[1]}(0,0)")
        if not match or not uniform:
            return None
        parts = [part for text in match.group(2, 3) if (part := _WAVE.fullmatch(text or "0"))]
        q = (Fraction(f"{p[1]}{p[2] or 1}/{p[3] or 1}") if p[0] != "0" else 0 for p in parts)
        pool = Pool("star" if match[4] else "structure", tuple(map(float, q)))
        return Term(uniform.variables, pool) if len(parts) == 2 else None

    def _require_applicable(self, formula: Formula) -> None:
        matched = formula.matched(self.data).channels
        if any(a is not b for a, b in zip(matched, self.data.channels, strict=False)):
            raise PhasescopeError(
                "That formula was made on data with its channels in another order."
            )

    def _next(self) -> str:
        return str(self.tokens[-1]) if self.tokens else ""

    def _took(self, token: str) -> bool:
        return self._next() == token and bool(self.tokens.pop())

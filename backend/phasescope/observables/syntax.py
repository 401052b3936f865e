"""Text to a tree, by this grammar. No part of the text is ever run.

sum     = product {("+" | "-") product}
product = factor {["*" | "/"] factor}
factor  = ("+" | "-") factor | atom ["^" factor]
atom    = number | name | [function] "(" sum ")"
"""

import math
import re
from collections.abc import Callable
from fractions import Fraction

from phasescope.errors import PhasescopeError
from phasescope.observables.expression import FUNCTIONS, Node, number, times

_DEEPEST = 50
_MOST_NODES = 300_000
_POWERS = {"square": 2, "cube": 3}

_SPELLINGS = {"⟨": "<", "⟩": ">", "−": "-", "–": "-", "·": "*", "×": "*", "²": "^2"}
_ASCII = str.maketrans(_SPELLINGS | {"π": "pi", "φ": "phi", "δ": "delta"})
_WAVE = re.compile(r"0|(-?)([0-9]{1,4}(?:\.[0-9]{1,6})?)?\*?pi(?:/([1-9][0-9]{0,3}))?")
_TOKEN = re.compile(
    r"<[^<>]*>(?:_\{[^{}]*\}|_\w+)?|S\[[^\]]*\]\([^()]*\)|S_\w+\([^()]*\)(?:_sym)?|(?i:sum)\(\s*\w+\s*\)"
    r"|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|\w+|\S"
)


def key_of(name: str) -> str:
    """What is left of a name however it is typed."""
    return re.sub(r"[\s{}]", "", name.translate(_ASCII))


def wave_vector(key: str) -> tuple[float, ...] | None:
    """q/π from a key such as `2pi/3,0`."""
    parts = [_WAVE.fullmatch(part) for part in key.split(",")]
    q = [float(p[0] != "0" and Fraction(p[1] + (p[2] or "1")) / int(p[3] or 1)) for p in parts if p]
    return tuple(q) if len(q) == len(parts) else None


def read(text: str, look_up: Callable[[str], Node]) -> Node:
    """`look_up` gives the meaning of a name, or raises."""
    parser = _Parser(text, look_up)
    tree = parser.sum(0)
    if parser.tokens:
        raise PhasescopeError(f"The formula has an unexpected {parser.tokens[-1][:40]!r}.")
    level, count = [tree], 0
    for _ in range(2 * _DEEPEST):
        count += sum(len(node.args) for node in level)
        level = [arg for node in level for arg in node.args] if count <= _MOST_NODES else level
    if level:
        raise PhasescopeError("The formula is too long, or too deeply nested.")
    return tree


class _Parser:
    def __init__(self, text: str, look_up: Callable[[str], Node]) -> None:
        self.tokens = _TOKEN.findall(text.translate(_ASCII).replace("**", "^"))[::-1]
        self.look_up = look_up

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
        token = self.tokens.pop()
        if token == "(" or ((token in FUNCTIONS or token in _POWERS) and self._took("(")):
            inner = self.sum(depth + 1)
            if not self._took(")"):
                raise PhasescopeError("The formula lacks a closing bracket.")
            if token in _POWERS:
                return Node("^", (inner, number(_POWERS[token])))
            return inner if token == "(" else Node(token, (inner,))
        if re.match(r"\.?[0-9]", token):
            if not math.isfinite(float(token)):
                raise PhasescopeError(f"The number {token[:40]} is too large.")
            return number(float(token))
        return self.look_up(token)

    def _next(self) -> str:
        return str(self.tokens[-1]) if self.tokens else ""

    def _took(self, token: str) -> bool:
        return self._next() == token and bool(self.tokens.pop())

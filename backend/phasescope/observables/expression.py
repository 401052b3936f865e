"""Arithmetic on named quantities, as a tree that is computed and printed but never executed."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import numpy as np

from phasescope.arrays import Array

FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name) for name in ("sin", "cos", "tanh", "exp", "log", "sqrt", "abs", "sign")
}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}
_MOST_PRODUCTS = 10**5

Style = Literal["text", "latex", "numpy"]
Polynomial = dict[tuple["Node", ...], float]
"""The factor of each product of names and parameters; the empty product is the constant."""


@dataclass(frozen=True)
class Node:
    """`op` is `number`, `name`, `parameter`, one of `FUNCTIONS`, or + * / ^.

    A sum has any number of `args`.
    """

    op: str
    args: tuple["Node", ...] = ()
    number: float = 0.0
    name: str = ""


def number(value: float) -> Node:
    return Node("number", number=float(value))


def named(name: str) -> Node:
    return Node("name", name=name)


def times(factor: float, node: Node) -> Node:
    if node.op == "number":
        return number(factor * node.number)
    if node.op in "*/":
        return Node(node.op, (times(factor, node.args[0]), node.args[1]))
    return node if factor == 1 else Node("*", (number(factor), node))


def names_in(node: Node, op: str = "name") -> Iterator[str]:
    if node.op == op:
        yield node.name
    for arg in node.args:
        yield from names_in(arg, op)


def compute(node: Node, values: Mapping[str, Array], theta: Mapping[str, Array] = {}) -> Any:
    """NaN or infinite where the expression is undefined."""
    if node.op == "number":
        return np.float64(node.number)
    if not node.args:
        return (values if node.op == "name" else theta)[node.name]
    args = (compute(arg, values, theta) for arg in node.args)
    with np.errstate(all="ignore"):
        return (
            FUNCTIONS[node.op](*args) if node.op in FUNCTIONS else reduce(_OPERATORS[node.op], args)
        )


def expand(node: Node) -> Polynomial | None:
    """The expression multiplied out, if it is a polynomial of modest size."""
    if not any(names_in(node)) and not any(names_in(node, "parameter")):
        return {(): float(compute(node, {}))}
    if not node.args:
        return {(node,): 1.0}
    parts = [part for arg in node.args if (part := expand(arg)) is not None]
    if len(parts) < len(node.args):
        return None
    fixed = parts[-1][()] if list(parts[-1]) == [()] else None
    if node.op == "+":
        total: Polynomial = defaultdict(float)
        for part in parts:
            for product, factor in part.items():
                total[product] += factor
        return total
    if node.op == "/" and fixed:
        parts[1] = {(): 1 / fixed}
    elif node.op == "^" and fixed in (1, 2, 3):
        parts = parts[:1] * int(fixed)
    elif node.op != "*":
        return None
    return reduce(_multiply, parts) if math.prod(map(len, parts)) <= _MOST_PRODUCTS else None


def _multiply(left: Polynomial, right: Polynomial) -> Polynomial:
    product: Polynomial = defaultdict(float)
    for first, a in left.items():
        for second, b in right.items():
            product[tuple(sorted(first + second, key=lambda leaf: leaf.name))] += a * b
    return product


def written(node: Node, style: Style, names: Mapping[str, str] | None = None) -> str:
    """As `style` writes it, with `names` replaced."""

    def write(node: Node, bracket: str = "") -> str:
        text = bare(node)
        if node.op in bracket.split() or ("-" in bracket and text.startswith("-")):
            return rf"\left({text}\right)" if style == "latex" else f"({text})"
        return text

    def bare(node: Node) -> str:
        op, args = node.op, node.args
        if op == "number":
            return _numeral(node.number, style)
        if op == "name":
            return (names or {}).get(node.name, node.name)
        if op == "parameter":
            return _parameter(node.name, style)
        if op == "+":
            return " + ".join(write(arg) for arg in args).replace(" + -", " - ")
        if op in FUNCTIONS:
            return _call(op, write(args[0]), style)
        if op == "^":
            base = write(args[0], "+ * / ^ -")
            if style == "latex":
                return f"{{{base}}}^{{{write(args[1])}}}"
            return base + ("**" if style == "numpy" else "^") + write(args[1], "+ * / ^ -")
        if op == "/" and style == "latex":
            return rf"\frac{{{write(args[0])}}}{{{write(args[1])}}}"
        left, right = write(args[0], "+ /"), write(args[1], "+ * / -" if op == "/" else "+ / -")
        if op == "/":
            return f"{left}/{right}"
        if left == "-1":
            return f"-{right}"
        if style == "latex":
            return left + (r" \cdot " if right[0].isdigit() else r"\,") + right
        return left + (" * " if style == "numpy" or right[0].isdigit() else " ") + right

    return re.sub(r"(?<!\de)-", "−", write(node)) if style == "text" else write(node)


def _numeral(value: float, style: Style) -> str:
    text = f"{value:.12g}"
    mantissa, _, exponent = text.partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent and style == "latex" else text


def _parameter(name: str, style: Style) -> str:
    """Only a name of letters, digits and underscores can have been typed."""
    if style == "numpy":
        return f"theta[{name!r}]"
    return r"\mathrm{" + name.replace("_", r"\_") + "}" if style == "latex" else name


def _call(function: str, argument: str, style: Style) -> str:
    if style != "latex":
        return f"{'np.' if style == 'numpy' else ''}{function}({argument})"
    special = {"abs": rf"\left|{argument}\right|", "sqrt": rf"\sqrt{{{argument}}}"}
    return special.get(function, rf"\operatorname{{{function}}}\left({argument}\right)")

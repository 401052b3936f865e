"""The fields of a data set in which order is looked for, each as a structure factor."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np

from phasescope.data import Dataset
from phasescope.data.measurements import Coding
from phasescope.data.variable import Variable
from phasescope.observables.embedding import embedding_of
from phasescope.observables.fields import Field, Kind, role
from phasescope.observables.pools import Pool
from phasescope.observables.table import Shots
from phasescope.observables.terms import Term
from phasescope.observables.variables import Variables

_MOST_CONTRASTED = 4
"""Channels of more levels than this have too many pairs and subsets of levels to try."""
_MOST_LEVELS = 16
_SHORTEST_STRING = 8
_VARIABLES: WeakKeyDictionary[Dataset, dict[Coding, list[Variable]]] = WeakKeyDictionary()


def variables_of(data: Dataset, coding: Coding = "auto") -> list[Variable]:
    """Those of all channels, but for the indicators of more levels than a search can afford."""
    if coding not in (known := _VARIABLES.setdefault(data, {})):
        known[coding] = [
            variable
            for channel, own in zip(
                data.channels, Variables.of(data, coding).by_channel, strict=True
            )
            for variable in own
            if variable.plain or len(channel.coding) <= _MOST_LEVELS
        ]
    return known[coding]


def site_fields(data: Dataset) -> list[Term]:
    """Fields of single sites. Of two that show an order equally well, the first is the plainer."""
    variables = variables_of(data, "spins")
    plain = [v for v in variables if role(v) not in ("level", "component")]
    found = [uniform(data, "site", v, numbers=_middle(data, v)) for v in plain]
    for variable in variables:
        coding = data.channels[variable.channel].coding
        if role(variable) == "angle":
            found.append(uniform(data, "axis", variable))
        elif role(variable) == "levels":
            if len(coding) > 3:
                found.append(uniform(data, "clock", variable, numbers=(len(coding),)))
            found += [
                uniform(data, "contrast", *two) for two in combinations(_levels(data, variable), 2)
            ]
    return found


def composite_fields(data: Dataset) -> list[Term]:
    """Products across channels on one site, and along the bonds of each direction."""
    embedding, variables = embedding_of(data.lattice), _factors(data)
    found = [
        uniform(data, "product", a, b)
        for a, b in combinations(variables, 2)
        if a.channel != b.channel and _width(data, a) == _width(data, b)
    ]
    bonds = [embedding.vectors(shift) for shift in embedding.bonds]
    for variable in variables:
        found += [uniform(data, "bond", variable, numbers=bond) for bond in bonds]
        if role(variable) == "angle":
            found += [uniform(data, "twist", variable, numbers=bond) for bond in bonds]
        found += [
            uniform(data, "nematic", variable, numbers=a + b) for a, b in combinations(bonds, 2)
        ]
    return [term for term in found if term.field and len(term.field.sites(embedding)) > 5]


def composite_orders(data: Dataset) -> tuple[list[Term], list[Term]]:
    """The composite fields that can order at q = 0, and those that can at other wave vectors.

    The uniform part of a bond is its energy, and a modulated nematic is one of its bonds.
    """
    fields = [(term, term.field.kind) for term in composite_fields(data) if term.field]
    return [t for t, kind in fields if kind != "bond"], [
        t for t, kind in fields if kind != "nematic"
    ]


def string_fields(data: Dataset) -> list[Term]:
    """On a chain: the parity so far, for each way of calling levels odd, and a spin times it."""
    if embedding_of(data.lattice).rank > 1 or data.sites < _SHORTEST_STRING:
        return []
    strings, parities = [], []
    for variable in variables_of(data, "bits"):
        if role(variable) == "bit":
            parities += [
                uniform(data, "parity", variable, numbers=half) for half in ((), (0,), (1,))
            ]
        elif role(variable) == "levels":
            levels = _levels(data, variable)
            strings += [uniform(data, "string", *two) for two in combinations(levels, 2)]
            parities += [uniform(data, "parity", *odd) for odd in _halves(levels)]
    # Each step of a string may bring a sign.
    return [
        at_wave(term, (q,))
        for term in strings + parities
        for q in (0.0, 0.5 if term.field and term.field.numbers else 1.0)
    ]


def vortex_terms(data: Dataset) -> list[Term]:
    """For each channel of angles in a plane, the share of the smallest loops that wind."""
    embedding = embedding_of(data.lattice)
    if embedding.rank != 2:
        return []
    field = Field("vortex", embedding.vectors(np.array([[1, 0], [1, 1], [0, 1]])))
    angles = [variable for variable in variables_of(data) if role(variable) == "angle"]
    return [Term((v,), Pool("site"), field=field) for v in angles if len(field.sites(embedding))]


def at_wave(term: Term, q: tuple[float, ...]) -> Term:
    return replace(term, pool=Pool("structure", q))


def uniform(
    data: Dataset, kind: Kind, *variables: Variable, numbers: tuple[float, ...] = ()
) -> Term:
    q = (0.0,) * embedding_of(data.lattice).dimensions
    return Term(variables, Pool("structure", q), field=Field(kind, numbers))


def _middle(data: Dataset, variable: Variable) -> tuple[float, ...]:
    """What a variable is where no sign or level is preferred, unless that is zero."""
    channel = data.channels[variable.channel]
    if role(variable) == "levels":
        return (1 / len(channel.coding),)
    if role(variable) != "number":
        return ()
    middle = (min(channel.coding, default=0) + max(channel.coding, default=0)) / 2
    if channel.kind == "real":
        rows = np.linspace(0, data.rows - 1, 256).astype(int)
        values = Shots.of(data, rows).read(variable)[0]
        one_signed = min((values < 0).mean(), (values > 0).mean()) < 0.05
        middle = float(f"{values.mean():.2g}") if one_signed else 0
    return (middle,) if middle else ()


def _factors(data: Dataset) -> list[Variable]:
    kinds = ("spin", "pauli", "angle", "levels", "number")
    return [variable for variable in variables_of(data, "spins") if role(variable) in kinds]


def _width(data: Dataset, variable: Variable) -> int:
    widths = {"angle": 2, "levels": len(data.channels[variable.channel].coding)}
    return widths.get(role(variable), 1)


def _levels(data: Dataset, variable: Variable) -> list[Variable]:
    """The indicator of each level, the highest first."""
    levels = [v for v in variables_of(data) if v.channel == variable.channel and role(v) == "level"]
    return levels[::-1] if len(levels) <= _MOST_CONTRASTED else []


def _halves(levels: list[Variable]) -> Iterator[tuple[Variable, ...]]:
    """One of each subset and its complement, whose parities differ only by an alternating sign."""
    for size in range(1, len(levels) // 2 + 1):
        for subset in combinations(levels, size):
            if 2 * size < len(levels) or levels[0] in subset:
                yield subset

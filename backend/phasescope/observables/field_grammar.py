"""The terms that the names of fields and clusters stand for."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import cast

from phasescope.data import Dataset
from phasescope.observables import field_library
from phasescope.observables.fields import GAUGE_STEPS, Field
from phasescope.observables.pools import Pool, Zone
from phasescope.observables.syntax import key_of, wave_vector
from phasescope.observables.terms import Term

_STRUCTURE = re.compile(r"S\[([^\]]*)\]\(([^()]*)\)")
_LESS = re.compile(r"(\w+)([-+][0-9]+\.?[0-9]*(?:e[-+][0-9]{1,2})?)")
_GAUGED = re.compile(r"(\w+?)gauge([-+]+|[0-9a-z]+)")
_NUMBER = r"-?[0-9]{1,5}(?:\.[0-9]{1,2})?"
_PLACED = rf"([A-Za-z][A-Za-z0-9]*)_(\({_NUMBER}(?:,{_NUMBER}){{1,2}}\)|{_NUMBER})"
_MOST_FACTORS = 256


class FieldNames:
    """Names are given as `key_of` leaves them."""

    def __init__(self, data: Dataset) -> None:
        self.data = data

    def term(self, key: str, known: Mapping[str, Term]) -> Term | None:
        """`known` has the terms of single sites."""
        if match := _STRUCTURE.fullmatch(key):
            term, q = self._field(match[1]), wave_vector(match[2])
            if term is None or q is None or any(q[len(term.pool.numbers) :]):
                return None
            return field_library.at_wave(term, (*q, 0.0, 0.0)[: len(term.pool.numbers)])
        vortices = {key_of(term.name): term for term in field_library.vortex_terms(self.data)}
        return vortices.get(key) or _cluster(key, known)

    def _field(self, key: str) -> Term | None:
        if key in self._fields:
            return self._fields[key]
        if (match := _LESS.fullmatch(key)) and match[1] in self._fields:
            return replace(self._fields[match[1]], field=Field("site", (-float(match[2]),)))
        if (match := _GAUGED.fullmatch(key)) and match[1] in self._fields:
            signs = {"+": 0, "-": GAUGE_STEPS // 2}
            turns = (
                signs[digit] if digit in signs else int(digit, GAUGE_STEPS) for digit in match[2]
            )
            return replace(self._fields[match[1]], field=Field("gauged", tuple(map(float, turns))))
        return None

    @cached_property
    def _fields(self) -> dict[str, Term]:
        data = self.data
        terms = [
            field_library.uniform(data, "site", variable)
            for coding in ("bits", "spins")
            for variable in field_library.variables_of(data, coding)
            if variable.plain
        ]
        terms += field_library.site_fields(data) + field_library.composite_fields(data)
        terms += field_library.string_fields(data)
        return {match[1]: t for t in terms if (match := _STRUCTURE.fullmatch(key_of(t.name)))}


def _cluster(key: str, known: Mapping[str, Term]) -> Term | None:
    """A product of sites at given vectors from each other, averaged over where it fits."""
    match = re.fullmatch(r"<(.*)>_(all|even|odd)", key)
    factors = re.findall(_PLACED, match[1]) if match else []
    if not match or not 0 < len(factors) <= _MOST_FACTORS or re.sub(_PLACED, "", match[1]):
        return None
    if any(f"{symbol}_0" not in known for symbol, _ in factors):
        return None
    places = [[*map(float, place.strip("()").split(",")), 0.0, 0.0][:3] for _, place in factors]
    numbers = tuple(
        round(x - x0, 2) for place in places for x, x0 in zip(place, places[0], strict=True)
    )
    pool = Pool("cluster", numbers, cast(Zone, match[2].removeprefix("all")))
    return Term(tuple(known[f"{symbol}_0"].variables[0] for symbol, _ in factors), pool)

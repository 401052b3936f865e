"""Typed observables: which terms, Pauli strings, parameters and formulas their names stand for."""

import difflib
import re
from collections.abc import Callable, Mapping
from functools import cached_property

from phasescope.data import Dataset
from phasescope.data.variable import Variable
from phasescope.errors import PhasescopeError
from phasescope.observables import families
from phasescope.observables.expression import Node, named, times
from phasescope.observables.field_grammar import FieldNames
from phasescope.observables.observable import Observable
from phasescope.observables.pools import Pool, geometry_of
from phasescope.observables.syntax import key_of, read, wave_vector
from phasescope.observables.terms import Term
from phasescope.observables.variables import Variables

LONGEST_TEXT = 20_000
MOST_STRINGS = 5000

_STRUCTURE = re.compile(r"(S_\w+)\(([^()]*)\)(_sym)?")
_PLACE = r"[0-9]{1,5}(?:\.[0-9]{1,2})?"
_PLACED = rf"([A-Za-z][A-Za-z0-9]*)_(\({_PLACE}(?:,{_PLACE}){{1,2}}\)|{_PLACE})"

Earlier = Mapping[str, Callable[[], Observable]]
"""Observables that the text may use by name. Each is asked for only if it is used."""


def vocabulary(data: Dataset) -> dict[str, str]:
    """The pooled terms that can be typed, and what each is, with examples of the other kinds."""
    geometry, variables = geometry_of(data.lattice), Variables.of(data)
    staggered = Pool("structure", tuple(map(float, geometry.extends)))
    terms = families.candidates(variables, ("distance", "zones", "directions"))
    terms += [Term((spin,), staggered) for spin in variables.spins()]
    terms += families.single_sites(variables, [0])
    return {term.name: term.about(geometry) for term in terms}


def parse(
    text: str, data: Dataset, earlier: Earlier | None = None, terms: tuple[Term, ...] = ()
) -> Observable:
    """A leading `f =` is ignored. Terms may be typed in ASCII: `<cos(phi_i-phi_j)>_nn`.

    `terms` are known besides those that can be read off their names.
    """
    if len(text) > LONGEST_TEXT:
        raise PhasescopeError(f"A formula may have at most {LONGEST_TEXT:,} characters.")
    names = _Names(data, earlier or {}, terms)
    observable = Observable.of(read(re.sub(r"^\s*\w+\s*=", "", text), names.look_up), names.used)
    if not observable.terms:
        raise PhasescopeError("The formula does not depend on the shots: it needs a term.")
    if not all(abs(value) < 1e100 for value in (*observable.weights, observable.constant)):
        raise PhasescopeError("A number in the formula is undefined or too large.")
    return observable


class _Names:
    def __init__(self, data: Dataset, earlier: Earlier, terms: tuple[Term, ...]) -> None:
        self.data, self.given = data, terms
        self.earlier = {key_of(name): observable for name, observable in earlier.items()}
        self.parameters = {key_of(name): name for name in data.names}
        self.codings = [Variables.of(data, coding) for coding in ("own", "bits", "spins")]
        self.fields = FieldNames(data)
        self.used: dict[str, Term] = {}

    @cached_property
    def known(self) -> dict[str, Term]:
        terms, uniform = [], Pool("structure", (0.0,) * self.data.lattice.dimensions)
        for variables in self.codings:
            terms += families.candidates(variables)
            terms += families.single_sites(variables, range(self.data.sites))
            terms += [Term((spin,), uniform) for spin in variables.spins()]
        return {key_of(term.name): term for term in (*terms, *self.given)}

    def look_up(self, name: str) -> Node:
        key = key_of(name)
        if key in self.earlier:
            observable = self.earlier[key]()
            self.used |= {term.name: term for term in observable.terms}
            return observable.node
        if key in self.parameters:
            return Node("parameter", name=self.parameters[key])
        if node := self._pauli_string(key.upper()):
            return node
        term = self.known.get(key) or self._structure_factor(key) or self._copies(key)
        if term := term or self.fields.term(key, self.known):
            return self._use(term)
        raise PhasescopeError(
            f"{name[:40]!r} is no term, parameter, formula or function here. {self._hint(key)}"
        )

    def _use(self, term: Term) -> Node:
        self.used[term.name] = term
        return named(term.name)

    def _hint(self, key: str) -> str:
        keys = list(self.known)[:2000]
        for near in difflib.get_close_matches(key[:80], [*self.earlier, *keys], 1):
            return f"Did you mean {self.known[near].name if near in self.known else near}?"
        return f"Terms look like {self.known[keys[0]].name}."

    def _structure_factor(self, key: str) -> Term | None:
        """At any q whose components are fractions of π; those that are left out are 0."""
        match, dimensions = _STRUCTURE.fullmatch(key), self.data.lattice.dimensions
        uniform = match and self.known.get(f"{match[1]}({','.join('0' * dimensions)})")
        if not match or not uniform:
            return None
        if (q := wave_vector(match[2])) is None or len(q) > dimensions:
            return None
        if not geometry_of(self.data.lattice).chain:
            q += (0.0,) * (dimensions - len(q))
        return Term(uniform.variables, Pool("star" if match[3] else "structure", q))

    def _copies(self, key: str) -> Term | None:
        """Any product of up to four sites, pooled with its symmetric copies."""
        if not re.fullmatch(f"<({_PLACED}){{1,4}}>_sym", key):
            return None
        variables, places, dimensions = list[Variable](), [], self.data.lattice.dimensions
        for symbol, place in re.findall(_PLACED, key):
            numbers = [float(number) for number in place.strip("()").split(",")]
            if f"{symbol}_0" not in self.known or len(numbers) > dimensions:
                return None
            variables += self.known[f"{symbol}_0"].variables
            places += numbers + [0.0] * (dimensions - len(numbers))
        return Term(tuple(variables), Pool("copies", tuple(places)))

    def _pauli_string(self, key: str) -> Node | None:
        """`Z0X1` on its sites, `ZIZ` averaged over its places along a row, or `SUM(ZIZ)`."""
        own = (variable for channel in self.codings[0].by_channel for variable in channel)
        letters = {variable.symbol: variable for variable in own if variable.operator}
        pattern = re.fullmatch(r"(SUM\()?(I*[XYZ][IXYZ]*)(?(1)\))", key)
        if re.fullmatch(r"([XYZ][0-9]{1,6})+", key):
            strings = [[(int(site), p) for p, site in re.findall(r"([XYZ])([0-9]+)", key)]]
        elif pattern:
            strings = self._places(pattern[2])
        else:
            return None
        if not letters:
            raise PhasescopeError("Pauli strings need shots with their measurement bases.")
        nodes = []
        for string in strings:
            sites, word = zip(*sorted(string), strict=True)
            if len(set(sites)) < len(sites) or sites[-1] >= self.data.sites:
                last = self.data.sites - 1
                raise PhasescopeError(f"A string names each site once, from 0 to {last}.")
            nodes.append(self._use(Term(tuple(letters[p] for p in word), Pool("sites", sites))))
        if len(self.used) > MOST_STRINGS:
            raise PhasescopeError(f"A sum may have at most {MOST_STRINGS:,} Pauli strings.")
        return times(1 / len(nodes) if pattern and not pattern[1] else 1, Node("+", tuple(nodes)))

    def _places(self, pattern: str) -> list[list[tuple[int, str]]]:
        """The pattern at each place along a row of sites, wrapping around if the row does."""
        lattice = self.data.lattice
        length = (lattice.shape or (lattice.sites,))[-1]
        if len(pattern) > length:
            raise PhasescopeError(f"{pattern[:30]} is longer than a row of {length} sites.")
        return [
            [(row + (start + shift) % length, p) for shift, p in enumerate(pattern) if p != "I"]
            for row in range(0, lattice.sites, length)
            for start in range(length if lattice.periods[0] else length - len(pattern) + 1)
        ]

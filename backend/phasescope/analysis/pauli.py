"""Pauli observables and their sums, from classical shadows."""

import re
from typing import Literal

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Channel, Dataset, Layer
from phasescope.data.channel import PAULIS
from phasescope.data.features import features
from phasescope.errors import PhasescopeError
from phasescope.stats.means import PerShot, point_means

FEWEST_MATCHES = 10
"""A string that fewer shots of a point match is not measurable there."""
MOST_STRINGS = 5000
_GROUPS = 10

String = tuple[tuple[int, int], ...]
"""(site, basis) pairs."""

_TOKEN = re.compile(
    r"\s*(?:(?P<sign>[-+])|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|sum\(\s*(?P<sum>[IXYZ]+)\s*\)|(?P<word>\w+)|[*·])",
    re.IGNORECASE,
)
_HELP = "Write, for example, ZXZ, or -sum(ZXZ) - 0.5*sum(X) + Z0 X1, with sites counted from 0."


def measure(data: Dataset, text: str, method: Literal["mean", "median"] = "mean") -> Layer:
    """The map of a sum of Pauli strings, NaN where one of them is not measurable.

    `Z0 X1 Z2` names its sites. `ZXZ` is the mean over its places along the sites, and `sum(ZXZ)`
    the sum; `I` skips a site. A factor is a number or a parameter's name. `mean` averages each
    string over the shots that match it; `median` is the median of means of ten groups of shots.
    """
    weights = parse(data, text)
    channel = next(channel for channel in data.channels if channel.kind == "pauli")
    strings, factors = list(weights), np.column_stack(list(weights.values()))
    each = point_means(data, lambda rows: _outcomes(channel, strings, rows))
    measurable = np.all((each.count >= FEWEST_MATCHES) | (factors == 0), axis=1)
    scale = factors * data.shots()[:, None] / np.maximum(each.count, 1)
    means = np.nan_to_num(each.mean)

    def estimate(rows: Array) -> Array:
        """A value per shot with the sum's mean and, since strings share shots, its true scatter."""
        points, outcomes = data.point_of(rows), _outcomes(channel, strings, rows)
        excess = np.nansum((outcomes - means[points]) * scale[points], axis=1)
        return np.asarray(excess + (factors * means).sum(axis=1)[points])[:, None]

    found = point_means(data, estimate)[:, 0]
    values, errors = found.mean, found.error
    if method == "median":
        values, errors = np.array([_median(data, p, estimate) for p in range(data.points)]).T
    about = f"The {'median of means' if method == 'median' else 'mean'} over matching shots."
    if lacking := np.count_nonzero(~measurable):
        about += (
            f" Not measurable at {lacking} of {data.points} points, where fewer than "
            f"{FEWEST_MATCHES} shots match a string."
        )
    values, errors = (np.where(measurable, array, np.nan) for array in (values, errors))
    return Layer("pauli", f"⟨{text.strip()}⟩", about, values, errors, "signed")


def parse(data: Dataset, text: str) -> dict[String, Array]:
    """Each string of a sum, with its (points,) factor."""
    if all(channel.kind != "pauli" for channel in data.channels):
        raise PhasescopeError("Pauli strings need shots with their measurement bases.")
    text = text.replace("−", "-").strip()
    if stray := _TOKEN.sub("", text).strip():
        raise PhasescopeError(f"{stray[0]!r} has no meaning in a sum of Pauli strings. {_HELP}")
    terms: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(text):
        if token["sign"] and any(
            earlier["word"] or earlier["sum"] or earlier["number"] for earlier in terms[-1]
        ):
            terms.append([])
        terms[-1].append(token)
    weights: dict[String, Array] = {}
    for tokens in terms:
        factor, strings = _term(data, tokens)
        for string in strings:
            weights[string] = weights.get(string, 0) + factor
        if len(weights) > MOST_STRINGS:
            raise PhasescopeError(f"A sum may have at most {MOST_STRINGS:,} Pauli strings.")
    return weights


def _term(data: Dataset, tokens: list[re.Match[str]]) -> tuple[Array, list[String]]:
    factor = np.ones(data.points)
    placed: list[tuple[int, int]] = []
    patterns: list[list[String]] = []
    for token in tokens:
        word = (token["word"] or token["sum"] or "").upper()
        if token["sign"] or token["number"]:
            factor = factor * float(token["number"] or f"{token['sign']}1")
        elif token["word"] in data.names:
            factor = factor * data.theta[:, data.names.index(token["word"])]
        elif re.fullmatch(r"([XYZ]\d{1,6})+", word):
            placed += [
                (int(site), PAULIS.index(p)) for p, site in re.findall(r"([XYZ])(\d+)", word)
            ]
        elif re.fullmatch(r"I*[XYZ][IXYZ]*", word):
            patterns.append(_places(data, word))
            factor = factor / (1 if token["sum"] else len(patterns[-1]))
        elif word:
            raise PhasescopeError(f"{token[0].strip()!r} is no Pauli string or parameter. {_HELP}")
    if len(patterns) + bool(placed) != 1 or not np.isfinite(factor).all():
        raise PhasescopeError(
            f"Each term needs exactly one Pauli string and a finite factor. {_HELP}"
        )
    sites = [site for site, _ in placed]
    if len(set(sites)) < len(sites) or max(sites, default=0) >= data.sites:
        raise PhasescopeError(f"A string names each site once, from 0 to {data.sites - 1}.")
    return factor, patterns[0] if patterns else [tuple(sorted(placed))]


def _places(data: Dataset, pattern: str) -> list[String]:
    """The pattern at each place along a row of sites, wrapping around if the row does."""
    length = (data.lattice.shape or (data.sites,))[-1]
    if len(pattern) > length:
        raise PhasescopeError(f"{pattern[:30]} is longer than a row of {length} sites.")
    letters = [(shift, PAULIS.index(p)) for shift, p in enumerate(pattern) if p != "I"]
    starts = length if data.lattice.periods[0] else length - len(pattern) + 1
    return [
        tuple(sorted((row + (start + shift) % length, basis) for shift, basis in letters))
        for row in range(0, data.sites, length)
        for start in range(starts)
    ]


def _outcomes(channel: Channel, strings: list[String], rows: Array) -> Array:
    """(rows, strings) ±1, or NaN where the shot's bases do not match."""
    signs = np.ascontiguousarray(features(channel, rows).transpose(2, 1, 0), np.int8)
    products = np.array(
        [signs[tuple(np.array(s).T)].prod(axis=0, dtype=np.int8) for s in strings]
    ).T
    return np.where(products == 0, np.float32("nan"), products)


def _median(data: Dataset, point: int, estimate: PerShot) -> tuple[float, float]:
    """Shots are dealt to the groups in turn, since files often list them basis by basis."""
    shots = estimate(data.draw(point, 10**5))[:, 0]
    means = [shots[group::_GROUPS].mean() for group in range(min(_GROUPS, len(shots)))]
    # The median of ten normal values scatters 1.18 times as much as their mean.
    return float(np.median(means)), float(1.18 * shots.std() / np.sqrt(len(shots)))

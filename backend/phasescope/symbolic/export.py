"""A formula as the source of a NumPy function that needs nothing of ours."""

import textwrap
from collections.abc import Sequence

import numpy as np

from phasescope.data import Channel, Lattice
from phasescope.symbolic.expression import written
from phasescope.symbolic.model import Model
from phasescope.symbolic.pools import geometry_of
from phasescope.symbolic.variables import Variable

_MODULE = '''\
"""{text}

{coding}
"""

import numpy as np


def order_parameter({arguments}):
    """f of each shot, for shots of one θ point.

    Each argument has the shape (shots, {sites}) or the lattice's, with NaN for a missing site.
{inputs}
    """
{variables}
    t = [
{terms}
    ]
    return {result}


def on_sites(values):
    return np.asarray(values, float).reshape(-1, {sites}, 1)
'''
_MEAN = '''

def mean(factors, sites, weights=1.0):
    """The sum of the measured products, over their mean number in a shot."""
    products = np.prod([x[:, i] for x, i in zip(factors, np.transpose(sites))], axis=0).sum(axis=2)
    return np.nansum(weights * products, axis=1) / np.isfinite(products).sum(axis=1).mean()
'''
_STRUCTURE = '''

def structure_factor(x, phases):
    """|Σ exp(iq·r) x|²/N², averaged over the rows of q·r. Missing sites are made up for."""
    size, measured = x.shape[1], np.isfinite(x[:, :, 0]).sum(axis=1)
    x, count = np.nan_to_num(x), np.maximum(measured, 2)
    power = (np.abs(np.exp(1j * np.array(phases)) @ x) ** 2).sum(axis=2).mean(axis=1)
    own = (x**2).sum(axis=(1, 2))
    whole = (own + (power - own) * (size - 1) / (count - 1)) / (count * size)
    return whole * (measured > 1) / (measured > 1).mean()
'''


def numpy_source(model: Model, coding: str, channels: Sequence[Channel], lattice: Lattice) -> str:
    """Channels are numbered, since their names are users' text."""
    geometry = geometry_of(lattice)
    suffixes = [f"_{index}" * (len(channels) > 1) for index in range(len(channels))]
    inputs = [entry for pair in zip(channels, suffixes, strict=True) for entry in _inputs(*pair)]
    used = dict.fromkeys(variable for term in model.terms for variable in term.variables)
    names = {variable: f"v{index}" for index, variable in enumerate(used)}
    lines = []
    for term in model.terms:
        factors = ", ".join(names[variable] for variable in term.variables)
        if term.structure:
            phases = np.angle(geometry.waves(term.pool)).round(9).tolist()
            call = f"structure_factor({factors}, {phases})"
        else:
            sites, weights = term.products(geometry)
            weighted = "" if np.all(weights == 1) else f", {weights.round(12).tolist()}"
            call = f"mean([{factors}], {sites.tolist()}{weighted})"
        lines += [f"# {term.name}", *textwrap.wrap(f"{call},", 92, subsequent_indent="    ")]
    if model.tree is None:
        result = f"np.dot({list(model.weights)}, t) + {model.constant}"
    else:
        result = written(
            model.tree, "numpy", {t.name: f"t[{i}]" for i, t in enumerate(model.terms)}
        )
    source = _MODULE.format(
        text=model.written("text"),
        coding=textwrap.fill(coding, 100),
        arguments=", ".join(name for name, _ in inputs),
        sites=lattice.sites,
        inputs="\n".join(f"    `{name}`: {meaning}." for name, meaning in inputs),
        variables="\n".join(
            f"    {name} = {_reading(v, channels[v.channel], suffixes[v.channel])}  # {v.symbol}"
            for v, name in names.items()
        ),
        terms=textwrap.indent("\n".join(lines), " " * 8),
        result=result,
    )
    return source + "".join(
        dict.fromkeys(_STRUCTURE if t.structure else _MEAN for t in model.terms)
    )


def _inputs(channel: Channel, suffix: str) -> list[tuple[str, str]]:
    if channel.kind == "pauli":
        return [
            (f"bits{suffix}", "0 for +1 and 1 for −1"),
            (f"recipes{suffix}", "0, 1, 2 for X, Y, Z"),
        ]
    levels = "one of " + ", ".join(f"{level:g}" for level in channel.coding)
    meaning = {"real": "the measured values", "angle": "angles in radians"}.get(
        channel.kind, levels
    )
    return [(f"shots{suffix}", meaning)]


def _reading(variable: Variable, channel: Channel, suffix: str) -> str:
    """An expression for (shots, sites, components) values, NaN where unmeasured."""
    x = f"on_sites(shots{suffix})"
    low, high = min(channel.coding, default=0), max(channel.coding, default=0)
    outcome = f"1 - 2 * on_sites(bits{suffix})"
    return {
        "bit": f"np.interp({x}, [{low:g}, {high:g}], [0, 1])",
        "spin": f"np.interp({x}, [{low:g}, {high:g}], [-1, 1])",
        "number": f"({x} - {variable.number}) / {variable.unit}",
        "level": f"np.where(np.isnan({x}), np.nan, {x} == {variable.number})",
        "levels": f"np.where(np.isnan({x}), np.nan, {x} == {list(channel.coding)})",
        "pauli": f"np.where(on_sites(recipes{suffix}) == {variable.index}, {outcome}, np.nan)",
        "cos": f"np.cos({x})",
        "sin": f"np.sin({x})",
        "angle": f"np.dstack([np.cos({x}), np.sin({x})])",
    }[variable.kind]

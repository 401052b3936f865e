"""A formula as the source of a NumPy function that needs nothing of ours."""

import textwrap
from collections.abc import Sequence

import numpy as np

from phasescope.data import Channel, Lattice
from phasescope.data.variable import Variable
from phasescope.observables.embedding import embedding_of
from phasescope.observables.expression import written
from phasescope.observables.observable import Observable
from phasescope.observables.pools import geometry_of
from phasescope.observables.terms import Term

_MODULE = '''\
"""{text}

{coding}
"""

import numpy as np


def order_parameter({arguments}):
    """f of each shot, for shots of one θ point.

    Each array has the shape (shots, {sites}) or the lattice's, with NaN for a missing site.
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
_FIELD = '''

def turned(x):
    """(shots, places) complex, from one or two components."""
    return x @ np.array([1, 1j])[: x.shape[2]]


def parts(z):
    return np.dstack([z.real, z.imag])


def field_mean(x):
    return np.nansum(x, axis=(1, 2)) / np.isfinite(x).sum(axis=(1, 2)).mean()


def field_structure_factor(x, wave):
    """|Σ wave · x|²/N² over the N places of a field. Missing places are made up for."""
    size, measured = x.shape[1], np.isfinite(x[:, :, 0]).sum(axis=1)
    x, count = np.nan_to_num(x), np.maximum(measured, 2)
    power = (np.abs(np.array(wave) @ x) ** 2).sum(axis=1)
    own = (x**2).sum(axis=2) @ np.abs(wave) ** 2
    whole = (own + (power - own) * (size - 1) / (count - 1)) / (count * size)
    return whole * (measured > 1) / (measured > 1).mean()
'''


def numpy_source(
    model: Observable, coding: str, channels: Sequence[Channel], lattice: Lattice
) -> str:
    """Channels are numbered, since their names are users' text."""
    geometry = geometry_of(lattice)
    inputs, readings = [], []
    for index, channel in enumerate(channels):
        suffix = f"_{index}" if len(channels) > 1 else ""
        inputs += [(name + suffix, about) for name, about in channel.measurement.inputs.items()]
        readings.append(f"    x{index} = {_features(channel, suffix)}")
    if model.parameters:
        inputs.append(("theta", "the point's parameters, by name"))
    used = dict.fromkeys(variable for term in model.terms for variable in term.variables)
    names = {variable: f"v{index}" for index, variable in enumerate(used)}
    readings += [
        f"    {n} = {_reading(v, f'x{v.channel}')}  # {v.symbol}" for v, n in names.items()
    ]
    lines = []
    for term in model.terms:
        factors = ", ".join(names[variable] for variable in term.variables)
        if term.field is not None:
            call = _field_call(term, [names[variable] for variable in term.variables], lattice)
        elif term.structure:
            phases = np.angle(geometry.waves(term.pool)).round(9).tolist()
            call = f"structure_factor({factors}, {phases})"
        else:
            sites, weights = term.products(geometry)
            weighted = "" if np.all(weights == 1) else f", {weights.round(12).tolist()}"
            call = f"mean([{factors}], {sites.tolist()}{weighted})"
        lines += [
            f"# {term.name}",
            *textwrap.wrap(f"{call},", 92, subsequent_indent="    ", break_on_hyphens=False),
        ]
    if model.tree is None:
        result = f"np.dot({list(model.weights)}, t) + {model.constant}"
    else:
        result = written(
            model.tree, "numpy", {t.name: f"t[{i}]" for i, t in enumerate(model.terms)}
        )
    source = _MODULE.format(
        text="f = " + model.written("text"),
        coding=textwrap.fill(coding, 100),
        arguments=", ".join(name for name, _ in inputs),
        sites=lattice.sites,
        inputs="\n".join(f"    `{name}`: {meaning}." for name, meaning in inputs),
        variables="\n".join(readings),
        terms=textwrap.indent("\n".join(lines), " " * 8),
        result=result,
    )
    helpers = (_FIELD if t.field else _STRUCTURE if t.structure else _MEAN for t in model.terms)
    return source + "".join(dict.fromkeys(helpers))


def _field_call(term: Term, names: Sequence[str], lattice: Lattice) -> str:
    assert term.field is not None
    embedding = embedding_of(lattice)
    values = term.field.source(names, embedding)
    if not term.structure:
        return f"field_mean({values})"
    wave = term.field.wave(term.pool.numbers, embedding).round(9)
    return f"field_structure_factor({values}, {wave.tolist()})"


def _features(channel: Channel, suffix: str) -> str:
    measurement = channel.measurement
    arguments = {name: name + suffix for name in measurement.inputs}
    coding = [float(level) for level in channel.coding]
    return measurement.source.format(**arguments, coding=coding, levels=sorted(coding))


def _reading(variable: Variable, features: str) -> str:
    """An expression for (shots, sites, components) values, NaN where unmeasured."""
    if variable.vector:
        return features
    used = np.flatnonzero(variable.weights).tolist()
    text = f"{features}[:, :, {used}]"
    if (weights := [variable.weights[index] for index in used]) != [1]:
        text = f"{text} @ np.c_[{weights}]"
    if variable.shift or variable.unit != 1:
        text = f"({text} - {variable.shift}) / {variable.unit}"
    return text

"""A picture of each phase: one value for each site."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from phasescope.analysis.sample import Sample
from phasescope.arrays import Array
from phasescope.observables.pools import geometry_of
from phasescope.observables.terms import Term
from phasescope.phases.candidates import Candidate

Scale = Literal["signed", "magnitude", "category", "angle"]


@dataclass(frozen=True, eq=False)
class Picture:
    values: Array
    """(sites,), NaN where there is none."""
    about: str
    scale: Scale
    shots: int
    """How many it is the mean of."""


def of_order(candidate: Candidate, point: int) -> Picture:
    """The shots of a point, averaged over those that broke the symmetry as the clearest one did."""
    found, term = candidate.reach, candidate.terms[0]
    sample, variable = found.sample, term.variables[0]
    assert term.field is not None
    rows = np.arange(*sample.data.offsets[point : point + 2])
    clearest = int(rows[found.power[rows].argmax()])
    own_sites = term.field.kind in ("site", "gauged", "contrast", "clock", "axis")
    channel = sample.data.channels[variable.channel]
    overlap = (found.amplitude[:, clearest].conj() @ found.amplitude[:, rows]).real
    alike = rows[overlap >= 0.8 * np.sqrt(found.power[rows] * found.power[clearest]) - 1e-9]
    if own_sites and (channel.kind == "angle" or len(channel.coding) > 2):
        return _commonest(sample, variable.channel, alike)
    about = f"The mean of the {len(alike)} shots that are ordered as the clearest one is"
    if own_sites and channel.kind != "pauli":
        numbers = channel.numbers(alike)
        values = _mean(np.nan_to_num(numbers).T, np.isfinite(numbers).T)
        return Picture(
            values, f"{about}.", "signed" if np.nanmin(numbers) < 0 else "magnitude", len(alike)
        )
    sites, (field, measured) = sample.field(term)
    if own_sites:
        field, measured = sample.variable(variable)
    values = np.full(sample.data.sites, np.nan)
    values[sites] = _mean(field[0][:, alike], None if measured is None else measured[:, alike])
    name = term.field.written(term.variables, len(term.pool.numbers), latex=False)
    return Picture(
        values, f"{about}, of {variable.symbol if own_sites else name}.", "signed", len(alike)
    )


def of_constraint(sample: Sample, term: Term, point: int) -> Picture:
    """The mean of each copy of a cluster, on its middle site."""
    rows = slice(*sample.data.offsets[point : point + 2])
    copies = geometry_of(sample.data.lattice).tuples(term.pool)
    factors = zip(term.variables, copies.T, strict=True)
    products = np.prod([sample.variable(v)[0][0][sites, rows] for v, sites in factors], axis=0)
    values = np.full(sample.data.sites, np.nan)
    values[copies[:, copies.shape[1] // 2]] = _mean(products, products != 0)
    return Picture(
        values, "The mean of the constraint around each site.", "signed", products.shape[1]
    )


def of_disorder(sample: Sample, point: int) -> Picture:
    """A typical shot; of Pauli outcomes, each site's mean along the most polarised axis."""
    rows = np.arange(*sample.data.offsets[point : point + 2])
    channel = sample.data.channels[0]
    if channel.bases is None:
        return _shot(sample, 0, int(rows[len(rows) // 2]), "One shot.")
    numbers = channel.numbers(rows).T
    masks = [(basis == channel.bases[rows].T) & np.isfinite(numbers) for basis in range(3)]
    means = [_mean(np.where(mask, numbers, 0), mask) for mask in masks]
    basis = int(np.argmax(np.nansum(np.square(means), axis=1)))
    return Picture(means[basis], f"The mean of {'XYZ'[basis]} on each site.", "signed", len(rows))


def _commonest(sample: Sample, place: int, rows: Array) -> Picture:
    """Each site's mean angle or commonest level."""
    channel = sample.data.channels[place]
    means = channel.measurement.features(rows).mean(axis=0)
    seen = channel.measurement.present(rows).any(axis=(0, 1))
    shots = f"in the {len(rows)} shots that are ordered as the clearest one is."
    if channel.kind == "angle":
        angles = np.where(seen, np.arctan2(means[1], means[0]), np.nan)
        return Picture(angles, f"The mean angle {shots}", "angle", len(rows))
    levels = np.where(seen, np.array(channel.coding)[means.argmax(axis=0)], np.nan)
    return Picture(levels, f"The commonest level {shots}", "category", len(rows))


def _shot(sample: Sample, place: int, row: int, about: str) -> Picture:
    channel = sample.data.channels[place]
    values = channel.numbers(np.array([row]))[0].astype(float)
    if channel.kind == "angle":
        return Picture(values, about, "angle", 1)
    if len(channel.coding) > 2:
        return Picture(values, about, "category", 1)
    signed = min(channel.coding, default=np.nan_to_num(values).min()) < 0
    return Picture(values, about, "signed" if signed else "magnitude", 1)


def _mean(values: Array, measured: Array | None) -> Array:
    """(sites,) of (sites, shots) values that are zero where unmeasured."""
    counts = values.shape[1] if measured is None else measured.sum(axis=1)
    return np.where(counts > 0, values.sum(axis=1, dtype=float) / np.maximum(counts, 1), np.nan)

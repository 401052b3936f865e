"""A channel as numbers whose products are correlators. A missing site is all zeros."""

import numpy as np

from phasescope.arrays import Array
from phasescope.data.channel import MISSING, PAULIS, Channel, Rows


def feature_names(channel: Channel) -> list[str]:
    if channel.kind == "pauli":
        return list(PAULIS)
    if channel.kind == "angle":
        return [f"cos {channel.name}", f"sin {channel.name}"]
    if channel.kind == "real" or channel.binary:
        return [channel.name]
    return [f"{channel.name} = {level:g}" for level in channel.coding]


def features(channel: Channel, rows: Rows) -> Array:
    """(rows, features, sites) float32, or float64 for real values that need it.

    Two levels give a spin ±1, K levels their indicators, an angle its cosine and sine, and a Pauli
    outcome its sign in the place of its basis.
    """
    if channel.binary or channel.kind == "pauli":
        values = channel.values[rows]
        larger = int(channel.coding[1] > channel.coding[0])
        spins = ((values == larger).view(np.int8) - (values == 1 - larger).view(np.int8))[:, None]
        if channel.bases is not None:
            spins = spins * (channel.bases[rows][:, None] == np.arange(3, dtype=np.int8)[:, None])
        return np.asarray(spins, np.float32)
    values = channel.values[rows][:, None]
    if channel.kind == "levels":
        return np.asarray(values == np.arange(len(channel.coding))[:, None], np.float32)
    if channel.kind == "angle":
        values = np.concatenate([np.cos(values), np.sin(values)], axis=1)
    return np.where(np.isnan(values), np.float32(0), values)


def present(channel: Channel, rows: Rows) -> Array:
    """(rows, 1 or features, sites) bool: where each feature was measured."""
    values = channel.values[rows][:, None]
    measured: Array = values != MISSING if channel.discrete else ~np.isnan(values)
    if channel.bases is not None:
        return np.asarray(measured & (channel.bases[rows][:, None] == np.arange(3)[:, None]))
    return measured


def measured_features(channel: Channel, rows: Rows) -> Array:
    """(rows, features·sites) with NaN where a feature was not measured."""
    values = np.where(present(channel, rows), features(channel, rows), np.float32("nan"))
    return values.reshape(len(values), -1)

"""Tiny data sets of every kind, and models with random weights, for tests of exact properties."""

import numpy as np
import torch

from phasescope.data import Channel, Dataset, Lattice, Parameter
from phasescope.vae.model import VAE
from phasescope.vae.plan import make_plan
from phasescope.vae.settings import TrainSettings

KINDS = ["binary", "levels", "pauli", "real", "angle", "hybrid"]
DECODERS = ["local", "transformer", "dense"]


def random_data(kind, lattice, shots=40, points=3, seed=0, missing=0.0):
    rng = np.random.default_rng(seed)
    shape = (shots * points, lattice.sites)

    def levels(count):
        return np.where(rng.random(shape) < missing, -1, rng.integers(count, size=shape)).astype(
            np.int8
        )

    def reals():
        return np.where(rng.random(shape) < missing, np.nan, rng.normal(2, 1, shape)).astype(
            np.float32
        )

    binary = Channel("n", "levels", levels(2), (0, 1))
    real = Channel("d", "real", reals())
    channels = {
        "binary": [binary],
        "levels": [Channel("q", "levels", levels(3), (0, 1, 2))],
        "pauli": [
            Channel("p", "pauli", levels(2), (1, -1), rng.integers(3, size=shape, dtype=np.int8))
        ],
        "real": [real],
        "angle": [Channel("phi", "angle", reals())],
        "hybrid": [binary, real],
    }[kind]
    return Dataset.build([Parameter("t")], np.arange(points), [shots] * points, channels, lattice)


def random_model(data, **settings):
    """Every weight is disturbed, so that no path is hidden by a zero."""
    model = VAE(data, make_plan(data, TrainSettings(**settings))).requires_grad_(False)
    generator = torch.Generator().manual_seed(0)
    for weights in model.parameters():
        weights += 0.15 * torch.randn(weights.shape, generator=generator)
    return model


def batch(model, channels):
    """All rows as one group."""
    return torch.from_numpy(model.layout.encode(channels, slice(None))).T[None].contiguous()


def scattered(sites, seed=0):
    return Lattice(np.random.default_rng(seed).random((sites, 2)) * 10)

"""Small data sets with a known answer."""

import itertools

import numpy as np

from phasescope.data import Channel, Dataset, Lattice, Parameter


def bits(values, name="n"):
    return Channel(name, "levels", np.asarray(values, np.int8), (0, 1))


def sweep(shots_at, shape, periodic=False, channel=bits, **axes):
    """A grid over `axes`, where `shots_at(*theta)` gives a point's (shots, sites) values."""
    theta = np.array(list(itertools.product(*axes.values())), float)
    blocks = [np.asarray(shots_at(*point)) for point in theta]
    values = np.concatenate([block.reshape(len(block), -1) for block in blocks])
    return Dataset.build(
        [Parameter(name) for name in axes],
        theta,
        [len(block) for block in blocks],
        [channel(values)],
        Lattice.regular(shape, periodic),
    )


def noise(seed, shape=(4, 4), shots=200, size=8, density=0.3):
    """One distribution at every θ."""
    rng = np.random.default_rng(seed)
    axis = np.linspace(0, 1, size)
    return sweep(lambda a, b: rng.random((shots, *shape)) < density, shape, a=axis, b=axis)


def sticky(rng, density, shots, memory):
    """16 sites that are each drawn anew once in `memory` shots, as in a slow Markov chain."""
    fresh = rng.random((shots, 16)) < density
    anew = rng.random((shots, 16)) < 1 / memory
    last = np.maximum.accumulate(np.where(anew, np.arange(shots)[:, None], 0))
    return np.take_along_axis(fresh, last, 0)

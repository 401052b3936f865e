"""Sweeps of one parameter whose upper half has a known order."""

from dataclasses import replace

import numpy as np

from phasescope.data import Channel
from tests import builders

AXIS = np.arange(8.0)
UPPER = AXIS >= 4


def halves(below, above, shape, shots=300, seed=0, **options):
    """`below` and `above` take a generator and the array's size, and give shots."""
    rng = np.random.default_rng(seed)
    size = (shots, *shape)
    return builders.sweep(
        lambda a: (above if a >= 4 else below)(rng, size), shape, a=AXIS, **options
    )


def coins(rng, size):
    return rng.random(size) < 0.5


def flipping(pattern, noise=0.25):
    """The pattern or its negative, anew in each shot, so that every site's mean is one half."""

    def shots(rng, size):
        sign = coins(rng, (size[0], *[1] * (len(size) - 1)))
        return pattern ^ sign ^ (rng.random(size) < noise)

    return shots


def ising_chain(coupling):
    """Exact shots of p ∝ exp(coupling Σ s s′) along the last axis, with open ends."""

    def shots(rng, size):
        walls = rng.random(size) < 1 / (1 + np.exp(2 * coupling))
        walls[..., 0] = coins(rng, size[:-1])
        return np.cumsum(walls, axis=-1) % 2

    return shots


def chain(sites=12, **options):
    return halves(coins, ising_chain(0.4), (sites,), **options)


def with_loss(data, share=0.1):
    """Sites go missing at random."""
    rng, channels = np.random.default_rng(1), []
    for channel in data.channels:
        lost = rng.random(channel.values.shape) < share
        values = np.where(lost, -1 if channel.discrete else np.nan, channel.values)
        channels.append(replace(channel, values=values.astype(channel.values.dtype)))
    return replace(data, channels=tuple(channels))


def potts():
    def ordered(rng, size):
        level = rng.integers(3, size=(size[0], 1, 1))
        return np.where(rng.random(size) < 0.5, level, rng.integers(3, size=size))

    return halves(
        lambda rng, size: rng.integers(3, size=size),
        ordered,
        (4, 4),
        channel=lambda values: Channel("q", "levels", values.astype(np.int8), (0, 1, 2)),
    )


def rotors():
    def walk(step):
        return lambda rng, size: (
            np.cumsum(rng.normal(0, step, size), axis=1) + rng.uniform(0, 2 * np.pi, (size[0], 1))
        )

    return halves(
        walk(3), walk(1.2), (10,), channel=lambda v: Channel("phi", "angle", v.astype(np.float32))
    )


def brightness(unit=1.0, offset=0.0):
    """Real values whose scatter grows."""
    return halves(
        lambda rng, size: offset + unit * rng.normal(0, 1, size),
        lambda rng, size: offset + unit * rng.normal(0, 1.5, size),
        (3, 3),
        channel=lambda values: Channel("I", "real", values.astype(np.float32)),
    )


def two_species():
    """d avoids f on the same site in the upper half, and neither changes on its own."""
    data, rng = halves(coins, coins, (3, 3)), np.random.default_rng(2)
    f = data.channel().values
    avoided = np.where(UPPER[data.point_of(np.arange(data.rows)), None], f, coins(rng, f.shape))
    d = (0.8 - 0.6 * avoided + rng.normal(0, 0.2, f.shape)).astype(np.float32)
    return replace(data, channels=(builders.bits(f, "f"), Channel("d", "real", d)))


def shadows(shots=1000, ordered=True):
    """Random bases on a cluster state in the upper half, where every Z X Z gives +1."""
    data, rng = halves(coins, coins, (9,), shots), np.random.default_rng(3)
    bits = data.channel().values.copy()
    bases = rng.integers(3, size=bits.shape).astype(np.int8)
    upper = UPPER[data.point_of(np.arange(data.rows))] & ordered
    for site in range(1, 8):
        matched = upper & (bases[:, site - 1 : site + 2] == [2, 0, 2]).all(axis=1)
        bits[matched, site] = bits[matched, site - 1] ^ bits[matched, site + 1]
    return replace(data, channels=(Channel("pauli", "pauli", bits, (1, -1), bases),))


def names(formula):
    return [term.name for term in formula.terms]

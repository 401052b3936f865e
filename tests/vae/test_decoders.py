import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from phasescope.data import Lattice
from phasescope.vae.instrument import generate
from tests.vae.systems import DECODERS, KINDS, batch, random_data, random_model, scattered

Z = torch.linspace(-1, 1, 5)[None]
lattices = st.one_of(
    st.builds(Lattice.regular, st.tuples(st.integers(1, 7), st.integers(1, 6)), st.booleans()),
    st.builds(scattered, st.integers(1, 40), st.integers(0, 99)),
)


def log_prob(model, channels):
    x = batch(model, channels)
    return model.log_prob(x, model.around(x), Z)[0].double().numpy()


@pytest.mark.parametrize("decoder", DECODERS)
@settings(max_examples=15)
@given(st.sampled_from(KINDS), lattices, st.sampled_from(["snake", "row"]), st.data())
def test_a_value_reaches_only_later_conditionals(decoder, kind, lattice, order, draw):
    data = random_data(kind, lattice, shots=8)
    model = random_model(data, decoder=decoder, order=order)
    place = draw.draw(st.integers(0, lattice.sites - 1))
    channel = draw.draw(st.integers(0, len(data.channels) - 1))
    other = batch(model, random_data(kind, lattice, shots=8, seed=1).channels)
    x = batch(model, data.channels)
    changed, span = x.clone(), model.layout.spans[channel]
    sites, others = model.layout.on_sites(changed), model.layout.on_sites(other)
    sites[:, :, place + 1 :] = others[:, :, place + 1 :]
    # A measurement basis is given, so only the outcome may change.
    sites[:, span.start :, place] *= -1
    before, after = (model.decode(v, model.around(v), Z) for v in (x, changed))
    for index, (a, b) in enumerate(zip(before, after, strict=True)):
        known = place + (index <= channel)
        torch.testing.assert_close(a[:, :, :known], b[:, :, :known], atol=1e-5, rtol=1e-5)
    if place < lattice.sites - 1:
        assert not torch.allclose(before[0], after[0])


def all_outcomes(data):
    channel = data.channel()
    values = np.array(
        list(itertools.product(range(len(channel.coding)), repeat=data.sites)), np.int8
    )
    bases = None if channel.bases is None else np.tile(np.int8([0, 1, 2, 1]), (len(values), 1))
    return replace(channel, values=values, bases=bases)


@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.parametrize("kind", ["binary", "levels", "pauli"])
def test_probabilities_sum_to_one_and_samples_follow_them(decoder, kind):
    data = random_data(kind, Lattice.regular((2, 2)))
    model = random_model(data, decoder=decoder, order="snake")
    outcomes = all_outcomes(data)
    p = np.exp(log_prob(model, [outcomes]))
    assert p.sum() == pytest.approx(1, abs=1e-5)

    template = batch(model, [outcomes.take(np.zeros(6000, int))])
    drawn = generate(model, template, Z, np.random.default_rng(0))[0]
    shots = model.layout.likelihoods[0].decode(drawn)
    index = np.ravel_multi_index(shots.values.T, (len(outcomes.coding),) * 4)
    counts = np.bincount(index, minlength=len(p))
    rare = p * 6000 < 5
    observed, expected = (np.r_[v[~rare], v[rare].sum()] for v in (counts, 6000 * p / p.sum()))
    assert stats.chisquare(observed[expected > 0], expected[expected > 0]).pvalue > 1e-4


@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.parametrize(("kind", "low", "high"), [("real", -12, 16), ("angle", 0, 2 * np.pi)])
def test_densities_integrate_to_one_and_samples_follow_them(decoder, kind, low, high):
    data = random_data(kind, Lattice.regular((2,)))
    model = random_model(data, decoder=decoder)
    edges = np.linspace(low, high, 201)
    axis = (edges[1:] + edges[:-1]) / 2
    grid = np.array(list(itertools.product(axis, axis)), np.float32)
    p = np.exp(log_prob(model, [replace(data.channel(), values=grid)])) * (axis[1] - axis[0]) ** 2
    assert p.sum() == pytest.approx(1, abs=0.02)

    template = batch(model, [data.channel().take(np.zeros(2000, int))])
    drawn = generate(model, template, Z, np.random.default_rng(0))[0]
    second = model.layout.likelihoods[0].decode(drawn).values[:, 1]
    cumulative = np.r_[0, p.reshape(200, 200).sum(axis=0).cumsum()]
    assert stats.kstest(second, lambda v: np.interp(v, edges, cumulative)).pvalue > 1e-4


@pytest.mark.parametrize("kind", KINDS)
def test_a_missing_site_is_summed_over_and_not_taken_for_zero(kind):
    data = random_data(kind, Lattice.regular((3,)))
    model = random_model(data)
    empty = random_data(kind, Lattice.regular((3,)), missing=1.0)
    assert np.all(log_prob(model, empty.channels) == 0)
    if kind in ("binary", "levels"):
        outcomes = all_outcomes(data)
        count = len(outcomes.coding)
        marginal = np.exp(log_prob(model, [outcomes])).reshape(-1, count).sum(axis=1)
        outcomes.values[:, -1] = -1
        assert np.exp(log_prob(model, [outcomes]))[::count] == pytest.approx(marginal, rel=1e-4)

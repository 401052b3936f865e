from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import phasescope as ps
from phasescope.data import Channel, Dataset, Lattice, Parameter
from phasescope.vae import training
from phasescope.vae.model import VAE
from phasescope.vae.plan import make_plan
from phasescope.vae.settings import TrainSettings
from tests import builders
from tests.vae.systems import KINDS, random_data, scattered


def chain(rng, agree, shots=400, sites=8):
    """A Markov chain whose neighbours agree with a known probability."""
    flips = rng.random((shots, sites)) > agree
    flips[:, 0] = rng.random(shots) < 0.5
    return np.cumsum(flips, axis=1) % 2


@pytest.fixture(scope="module")
def run():
    rng = np.random.default_rng(0)
    data = builders.sweep(lambda p: chain(rng, p, 1000), (8,), agree=np.linspace(0.1, 0.9, 9))
    return ps.train(data)


def test_one_latent_follows_the_one_parameter_and_the_loss_is_the_entropy(run):
    p = run.data.theta[:, 0]
    entropy = np.log(2) - 7 * np.mean(p * np.log(p) + (1 - p) * np.log(1 - p))
    assert run.heldout_loss == pytest.approx(entropy, abs=0.05 + 3 * run.heldout_error)
    assert list(run.maps())[:6] == ["agree", "shots", "z1", "z1_err", "regime", "change"]
    assert np.corrcoef(run.latents[:, 0], p)[0, 1] > 0.99


def test_fixing_a_site_shows_the_order_that_symmetry_hides(run):
    (free,) = run.instrument().conditionals([0]).values()
    (fixed,) = run.instrument().conditionals([0], fix=(0, 1)).values()
    assert free.mean == pytest.approx(0.5, abs=0.08)
    assert (fixed.mean[0], fixed.error[0]) == (1, 0)
    assert fixed.mean[1:4] == pytest.approx(0.5 + (-0.8) ** np.arange(1, 4) / 2, abs=0.08)
    (at_z,) = run.instrument().conditionals(z=run.latents[0], fix=(0, 1)).values()
    assert at_z.mean[1:4] == pytest.approx(fixed.mean[1:4], abs=0.1)


def test_generated_shots_have_the_correlators_of_the_data(run):
    pairs = {real.key: (real, generated) for real, generated in run.instrument().check()}
    assert pairs["nn"][1].values == pytest.approx(2 * run.data.theta[:, 0] - 1, abs=0.08)


def test_a_stored_run_opens_unchanged_and_only_with_its_data(run, tmp_path):
    run.store(tmp_path / "run")
    opened = ps.Run.open(tmp_path / "run", run.data)
    assert opened.maps().equals(run.maps())
    assert opened.instrument().sample(shots=5).checksum == run.instrument().sample(shots=5).checksum
    with pytest.raises(ps.PhasescopeError, match="other data"):
        ps.Run.open(tmp_path / "run", run.data.resplit(0.5))


def test_held_out_shots_enter_no_latent():
    rng = np.random.default_rng(0)
    data = builders.sweep(lambda p: chain(rng, p), (8,), agree=[0.1, 0.5, 0.9])
    values = np.where(data.held[:, None] > 0, 0, data.channel().values)
    spoiled = replace(data, channels=(builders.bits(values),))
    first, second = (ps.train(one, steps=80) for one in (data, spoiled))
    assert np.array_equal(first.latents, second.latents)
    assert first.heldout_loss != second.heldout_loss


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda rng: rng.random((100, 36)) < 0.3, id="free spins"),
        pytest.param(lambda rng: chain(rng, 0.95, 100, 36), id="a broken symmetry"),
        pytest.param(lambda rng: np.repeat(rng.random((25, 36)) < 0.5, 4, 0), id="repeated shots"),
    ],
)
def test_one_distribution_gives_no_latent_and_one_regime(make):
    rng = np.random.default_rng(0)
    summary = ps.train(builders.sweep(lambda t: make(rng), (36,), t=range(20)), steps=300).summary()
    assert (summary["active_latents"], summary["regimes"]) == (0, 1)


@pytest.mark.parametrize("sizes", [[5] * 10, [2] * 40, [1, 2, 3000, 3, 10, 5, 1, 20]])
def test_a_few_shots_are_predicted_as_well_as_by_a_coin(sizes):
    rng = np.random.default_rng(0)
    data = builders.sweep(
        lambda t: rng.random((sizes[int(t)], 16)) < 0.5, (4, 4), t=range(len(sizes))
    )
    run = ps.train(data, steps=200)
    assert run.heldout_loss < 16 * np.log(2) + 3 * run.heldout_error + 0.1
    assert "independent sites" in " ".join(run.notes)


def test_a_model_that_predicts_worse_than_independent_sites_says_so():
    rng = np.random.default_rng(0)
    data = builders.sweep(lambda t: rng.random((10, 16)) < 0.5, (4, 4), t=range(10))
    run = ps.train(data, preset="paper", learning_rate=0.01, batch=64, steps=300)
    assert "worse than independent sites" in run.summary()["notes"][-1]


def test_two_points_give_one_latent():
    rng = np.random.default_rng(0)
    data = builders.sweep(lambda p: rng.random((200, 16)) < p, (4, 4), p=[0.2, 0.8])
    assert ps.train(data, steps=300).summary()["active_latents"] == 1


def test_counts_are_weights():
    states = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 2)
    counts = np.array([7, 1, 1, 1, 1, 1, 1, 7]) * 10**8
    lattice = Lattice.regular((2,))
    data = Dataset.build([Parameter("t")], [0, 1], [4, 4], [builders.bits(states)], lattice, counts)
    run = ps.train(data, steps=200)
    assert run.heldout_loss == pytest.approx(-0.7 * np.log(0.7) - 0.3 * np.log(0.1), abs=0.02)
    assert np.ptp(run.latents) > 20 * run.latent_errors.max()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_every_kind_trains_and_samples_with_missing_sites(kind, preset):
    data = random_data(kind, Lattice.regular((2, 3)), missing=0.1)
    run = ps.train(data, preset=preset, steps=4, batch=8)
    assert np.isfinite(run.heldout_loss)
    assert all(np.isfinite(image).all() for image in run.conditionals.values())
    generated = run.instrument().sample(shots=3)
    assert [c.kind for c in generated.channels] == [c.kind for c in data.channels]
    assert generated.shots().tolist() == [3, 3, 3]


@pytest.mark.parametrize(
    ("lattice", "shots", "points"),
    [(scattered(1), 30, 3), (scattered(30), 1, 40), (scattered(5), 2, 2), (scattered(4), 1, 1)],
)
def test_awkward_sizes_give_a_row_for_each_point(lattice, shots, points):
    run = ps.train(random_data("binary", lattice, shots, points), steps=10)
    assert len(run.maps()) == points
    assert (run.heldout_loss is None) == (shots == 1)


def test_a_resumed_training_ends_as_an_unbroken_one(run, tmp_path, monkeypatch):
    def interrupt(update):
        if update.fraction > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        ps.train(run.data, steps=80, checkpoint=tmp_path / "saved", progress=interrupt)
    fractions = []
    resumed = ps.train(
        run.data,
        steps=80,
        checkpoint=tmp_path / "saved",
        progress=lambda u: fractions.append(u.fraction),
    )
    assert fractions[1] > 0.5
    assert resumed.maps().equals(ps.train(run.data, steps=80).maps())


def test_a_diverging_loss_says_what_to_do():
    data = random_data("real", Lattice.regular((4,)))
    with pytest.raises(ps.PhasescopeError, match="Lower the learning rate"):
        ps.train(data, preset="paper", encoder="local", decoder="local", learning_rate=1, steps=400)


def test_an_outlier_does_not_hide_a_real_channel_s_transition():
    rng = np.random.default_rng(0)
    data = builders.sweep(
        lambda t: rng.normal(1000 + (t > 4), 1, (200, 6)),
        (6,),
        channel=lambda values: Channel("d", "real", values.astype(np.float32)),
        t=range(10),
    )
    data.channel().values[data.rows_at(2)[::90], 3] = 65535
    regimes = ps.train(data, steps=300).regimes
    assert not set(regimes[:5]) & set(regimes[5:])


@pytest.mark.parametrize(
    ("lattice", "settings", "cause"),
    [
        (scattered(6), {"encoder": "convolutional"}, "chain or a rectangle"),
        (Lattice.regular((50, 50)), {"preset": "paper"}, "at most 2,048"),
        (scattered(6), {"alpha": 0.8}, "α"),
        (scattered(6), {"group": 100}, "more than any point has"),
        (scattered(6), {"steps": 5, "epochs": 5}, "not both"),
        (Lattice.regular((50, 50)), {"batch": 8000}, "Lower the batch"),
    ],
)
def test_settings_that_cannot_work_are_refused(lattice, settings, cause):
    with pytest.raises(ps.PhasescopeError, match=cause):
        make_plan(random_data("binary", lattice), TrainSettings(**settings))


def test_the_paper_s_recipe_follows_the_data_and_warns_of_hours():
    def plan(kind, shape, shots=40):
        return make_plan(
            random_data(kind, Lattice.regular(shape), shots), TrainSettings(preset="paper")
        )

    assert (plan("binary", (3, 3)).decoder, plan("binary", (3, 3)).total_correlation) == (
        "dense",
        5,
    )
    assert (plan("pauli", (15,)).beta, plan("hybrid", (4, 4)).alpha) == (0.65, 0.8)
    assert plan("binary", (3, 3)).warning is None
    assert "hours" in plan("binary", (13, 13), 5000).warning


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_step_stays_on_its_device_and_never_waits_for_it(kind, preset):
    """As a CUDA graph needs. A meta tensor has no values, so reading one on the host raises."""
    data = random_data(kind, Lattice.regular((3, 3)))
    model = VAE(data, make_plan(data, TrainSettings(preset=preset, steps=8))).to("meta")
    trainer = training.Trainer(model, data.thinned(30))
    trainer._load(0, 1)
    with Devices() as devices:
        trainer._step()
    assert devices.seen == {"meta"}


class Devices(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.seen |= {arg.device.type for arg in args if torch.is_tensor(arg) and arg.ndim}
        return operation(*args, **kwargs or {})

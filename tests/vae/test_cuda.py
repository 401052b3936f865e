import numpy as np
import pytest
import torch

import phasescope as ps
from phasescope.data import Lattice
from phasescope.vae import training
from tests import builders
from tests.vae.systems import KINDS, random_data

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")]


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    stagger = np.indices((6, 6)).sum(axis=0) % 2 - 0.5
    axis = np.linspace(0, 1, 8)
    return builders.sweep(
        lambda a, b: rng.random((200, 6, 6)) < 0.3 + 0.3 * a + 0.5 * b * stagger,
        (6, 6),
        a=axis,
        b=axis,
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_captured_steps_are_those_of_the_cpu(kind, preset):
    data = random_data(kind, Lattice.regular((3, 3)), missing=0.1)
    cpu, gpu = (ps.train(data, preset=preset, steps=8, device=name) for name in ("cpu", "cuda"))
    assert gpu.device == "cuda"
    assert gpu.history["loss"] == pytest.approx(cpu.history["loss"], rel=0.01)


def test_a_whole_training_gives_the_maps_of_the_cpu(data):
    cpu, gpu = (ps.train(data, device=name) for name in ("cpu", "auto"))
    assert gpu.device == "cuda"
    assert gpu.heldout_loss == pytest.approx(cpu.heldout_loss, abs=0.03)
    assert gpu.latents.shape == cpu.latents.shape
    assert np.abs(gpu.latents - cpu.latents).max() < 0.2
    assert gpu.instrument().sample(shots=2).rows == 2 * data.points


def test_a_training_that_began_on_the_gpu_resumes(data, tmp_path, monkeypatch):
    def interrupt(update):
        if update.fraction > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        ps.train(data, steps=80, checkpoint=tmp_path / "saved", progress=interrupt)
    resumed = ps.train(data, steps=80, checkpoint=tmp_path / "saved")
    assert resumed.centres == pytest.approx(ps.train(data, steps=80).centres, abs=0.02)

"""The rows of "Adding things" in docs/architecture.md, each tried with nothing else changed."""

import runpy
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import phasescope as ps
from phasescope.data import Channel, measurements
from phasescope.readers import formats
from phasescope.readers.records import Record
from phasescope.systems import SYSTEMS, Simulation
from tests import builders
from tests.symbolic.planted import UPPER, halves, names


def test_a_file_format(tmp_path, monkeypatch):
    def read(file, log):
        h, *rows = file.path.read_text().split()
        shots = np.array([[cell == "#" for cell in row] for row in rows], np.int8)
        yield Record({"n": shots}, {"h": np.array([float(h)])})

    ours = SimpleNamespace(claims=lambda file: file.suffix == ".dots", read=read)
    monkeypatch.setattr(formats, "FORMATS", (ours, *formats.FORMATS))
    (tmp_path / "one.dots").write_text("0.5 #.. ##.")
    (tmp_path / "other.dots").write_text("1.5 ### ###")
    data = ps.load(tmp_path)
    assert (data.names, data.theta.ravel().tolist()) == (["h"], [0.5, 1.5])
    assert ps.measure(data, "<n_i>").values == pytest.approx([0.5, 1])


def test_a_kind_of_measurement(tmp_path, monkeypatch):
    class Photons(measurements.Real):
        """Counts, whose root has a nearly constant noise."""

        words, source = "photon counts", "np.sqrt(on_sites({shots}))"

        def features(self, rows):
            return np.sqrt(super().features(rows))

    monkeypatch.setitem(measurements.KINDS, "photons", Photons)
    data = halves(
        lambda rng, size: rng.poisson(1, size),
        lambda rng, size: rng.poisson(2, size),
        (3, 3),
        channel=lambda values: Channel("c", "photons", values.astype(np.float32)),
    )
    roots = np.sqrt(data.channel().values)
    (density,) = (layer for layer in ps.first_look(data) if layer.key == "density")
    assert density.values == pytest.approx(roots.reshape(8, -1).mean(axis=1), rel=1e-5)
    assert abs(np.corrcoef(ps.train(data, steps=100).latents[:, 0], UPPER)[0, 1]) > 0.95
    formula = ps.explain(data, UPPER)
    # The square of the root is the count, which is all that a Poisson mean depends on.
    assert names(formula)[0] == "⟨c_i c_i⟩"
    (tmp_path / "formula.py").write_text(formula.to_numpy(), encoding="utf-8")
    exported = runpy.run_path(tmp_path / "formula.py")["order_parameter"]
    assert exported(data.channel().values) == pytest.approx(formula.values(data), abs=1e-4)


def test_a_simulator(monkeypatch):
    def simulate(plan, progress):
        up = plan.generator().random(plan.empty(bool).shape) < 1 / plan.theta[:, :, None]
        return Simulation(plan.dataset([builders.bits(up)]))

    monkeypatch.setitem(sys.modules, "phasescope.systems.coins", SimpleNamespace(simulate=simulate))
    monkeypatch.setitem(SYSTEMS, "coins", replace(SYSTEMS["ising"], title="Coins", module="coins"))
    data = ps.simulate("coins", size=8, grid=4, shots=200)
    assert ps.measure(data, "<n_i>").values == pytest.approx(1 / data.theta[:, 0], abs=0.02)

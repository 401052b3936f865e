"""The commands that analyse a file, on sweeps with a planted answer."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import phasescope as ps
from phasescope_cli.main import app
from tests.live import PHASESCOPE, environment

STAGGER = np.indices((4, 4)).sum(axis=0) % 2 - 0.5
AXIS = np.linspace(0, 1, 8)


def command(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """A checkerboard above t = 0.5, and the folder that `analyze` wrote for it."""
    folder = tmp_path_factory.mktemp("sweep")
    chance = 0.5 + 0.8 * (AXIS > 0.5)[:, None, None, None] * STAGGER
    shots = np.random.default_rng(0).random((8, 200, 4, 4)) < chance
    np.savez(folder / "sweep.npz", snapshots=shots, t=AXIS)
    (folder / "region.csv").write_text("t,label\n1,in\n0,out\n")
    flags = "--set", "steps=150", "--seeds", 2
    command("analyze", folder / "sweep.npz", "--out", folder / "out", *flags)
    return folder


def test_phases_and_analyze_write_the_same_named_phases(sweep, tmp_path):
    said = command("phases", sweep / "sweep.npz", "--out", tmp_path)
    assert "checkerboard" in said
    assert "checkerboard" in (tmp_path / "report.html").read_text(encoding="utf-8")
    for name in ("phases.json", "boundaries.csv"):
        assert (tmp_path / name).read_bytes() == (sweep / "out" / name).read_bytes()
    first, second = json.loads((tmp_path / "phases.json").read_text(encoding="utf-8"))
    (boundary,) = pd.read_csv(tmp_path / "boundaries.csv").itertuples()
    assert (first["order"], boundary.kind) == (None, "transition")
    assert abs(boundary.t - 0.5) < 2 * boundary.t_err
    command("measure", sweep / "sweep.npz", "--text", second["order"], "--out", tmp_path / "typed")
    typed = pd.read_csv(tmp_path / "typed" / "maps.csv")
    for folder in (tmp_path, sweep / "out"):
        maps = pd.read_csv(folder / "maps.csv")
        assert maps.phase.tolist() == [1] * 4 + [2] * 4
        assert "order1" not in maps
        assert maps.order2.to_numpy() == pytest.approx(typed.f.to_numpy())


def test_analyze_writes_maps_a_summary_and_a_report(sweep):
    maps = pd.read_csv(sweep / "out/maps.csv")
    summary = json.loads((sweep / "out/summary.json").read_text())
    assert list(maps)[:6] == ["t", "shots", "z1", "z1_err", "regime", "change"]
    assert maps.regime.tolist() == [1] * 4 + [2] * 4
    assert maps.persistence.tolist() == [0, 0, 0, 1, 1, 0, 0, 0]
    assert (summary["active_latents"], summary["regimes"]) == (1, 2)
    entropy = 8 * (np.log(2) - 0.9 * np.log(0.9) - 0.1 * np.log(0.1))
    assert summary["heldout_loss"] == pytest.approx(entropy, abs=4 * summary["heldout_loss_err"])
    assert pd.read_csv(sweep / "out/next.csv").t[0] == pytest.approx(0.5)
    report = (sweep / "out/report.html").read_text()
    assert ps.load(sweep / "sweep.npz").checksum in report
    assert "Regime 2" in report


def test_the_decoder_is_probed_sampled_and_checked(sweep, tmp_path):
    inputs = sweep / "sweep.npz", "--run", sweep / "out"
    pattern = pytest.approx(0.5 + 0.8 * STAGGER.ravel(), abs=0.08)
    command("probe", *inputs, "--region", sweep / "region.csv", "--out", tmp_path)
    assert pd.read_csv(tmp_path / "conditionals.csv")["P(n = 1)"].to_numpy() == pattern
    z = pd.read_csv(sweep / "out/maps.csv").z1.iloc[-1]
    command("sample", *inputs, "--z", z, "--shots", 500, "--out", tmp_path / "new.npz")
    generated = ps.load(tmp_path / "new.npz")
    assert generated.simulated
    assert generated.channel().numbers().mean(axis=0) == pattern
    command("check", *inputs, "--out", tmp_path)
    check = pd.read_csv(tmp_path / "check.csv")
    assert check.nn_generated.to_numpy() == pytest.approx(check.nn.to_numpy(), abs=0.12)


def test_a_run_is_refused_for_other_data(sweep, tmp_path):
    np.savez(tmp_path / "other.npz", snapshots=np.eye(16, dtype=bool).reshape(2, 8, 4, 4), t=[0, 1])
    with pytest.raises(ps.PhasescopeError, match="trained on other data"):
        command("probe", tmp_path / "other.npz", "--run", sweep / "out", "--out", tmp_path)


def test_analyze_replaces_its_own_run_and_nothing_else(sweep, tmp_path):
    arguments = "analyze", sweep / "sweep.npz", "--out", tmp_path, "--set", "steps=2"
    command(*arguments)
    command(*arguments, "--seed", 1)
    assert json.loads((tmp_path / "summary.json").read_text())["settings"]["seed"] == 1
    (tmp_path / "run/weights.safetensors").rename(tmp_path / "run/notes.txt")
    with pytest.raises(ps.PhasescopeError, match="run"):
        command(*arguments)
    assert (tmp_path / "run/notes.txt").exists()


def test_the_first_look_and_pca_see_the_checkerboard(sweep, tmp_path):
    command("look", sweep / "sweep.npz", "--out", tmp_path)
    maps = pd.read_csv(tmp_path / "maps.csv")
    assert np.all(np.abs(maps.nn + 0.64 * (AXIS > 0.5)) < 4 * maps.nn_err)
    assert set(maps.change.nlargest(2).index) == {3, 4}
    command("pca", sweep / "sweep.npz", "--out", tmp_path, "--components", 2)
    assert abs(pd.read_csv(tmp_path / "components.csv").pc1 @ STAGGER.ravel()) / 2 > 0.99


def test_the_gauge_is_written_and_removed(sweep, tmp_path):
    said = command("gauge", sweep / "sweep.npz", "--out", tmp_path, "--remove")
    assert "A pure gauge" in said
    assert pd.read_csv(tmp_path / "gauge.csv").gauge.tolist() == (-2 * STAGGER).ravel().tolist()
    assert ps.load(tmp_path / "gauge-removed.npz").channel().numbers()[-200:].mean() < 0.15


def test_pauli_strings_are_measured(tmp_path):
    rng = np.random.default_rng(0)
    recipes = rng.integers(3, size=(2, 900, 3))
    # Every qubit is |1⟩.
    bits = np.where(recipes == 2, 1, rng.integers(2, size=recipes.shape))
    np.savez(tmp_path / "shadows.npz", bits=bits, recipes=recipes, t=[0, 1])
    command("measure", tmp_path / "shadows.npz", "--pauli", "Z0 Z1 - 2*Z2", "--out", tmp_path)
    assert pd.read_csv(tmp_path / "maps.csv").iloc[:, 2].tolist() == pytest.approx([3, 3])


@pytest.mark.parametrize(
    ("flag", "cause"), [("beta=-1", "beta"), ("epoch=3", "epoch"), ("group=250", "250 shots")]
)
def test_a_bad_setting_ends_in_one_line_and_writes_nothing(sweep, tmp_path, flag, cause):
    words = "analyze", sweep / "sweep.npz", "--out", tmp_path / "out", "--set", flag
    done = subprocess.run([*PHASESCOPE, *words], env=environment(), capture_output=True, text=True)
    assert done.returncode == 1
    assert cause in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()

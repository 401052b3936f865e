import json

import numpy as np
import pytest
from typer.testing import CliRunner

from phasescope.errors import PhasescopeError
from phasescope.option_help import READ, SIMULATE
from phasescope.readers import ReadOptions, load
from phasescope.systems import SimulateSettings
from phasescope_cli.main import app
from tests import live
from tests.readers import writers


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


def test_every_option_is_a_flag():
    assert ReadOptions.model_fields.keys() == READ.keys()
    assert SimulateSettings.model_fields.keys() == SIMULATE.keys()
    for command, options in (("inspect", READ), ("simulate", SIMULATE)):
        shown = run(command, "--help").stdout
        assert all(f"--{option.replace('_', '-')}" in shown for option in options)


def test_inspect_says_what_it_chose_and_takes_corrections(tmp_path):
    sweep = writers.Sweep.random(sites=6)
    writers.named_files(tmp_path, sweep)
    result = run("inspect", tmp_path, "--json")
    assert json.loads(result.stdout)["site_means"] == pytest.approx(sweep.rows.mean(axis=0))
    assert "Chose --lattice 6." in result.stderr
    assert "--lattice 3x2 or 2x3" in result.stderr
    shown = run("inspect", tmp_path, "--lattice", "2x3", "--periodic", "--units", "MHz").stdout
    assert "2×3, periodic" in shown
    assert "delta=0.25.txt: 30 shots at delta = 0.25" in shown
    assert json.loads(result.stdout)["files"][0]["theta"] == {"delta": [-1.5, -1.5]}
    with pytest.raises(PhasescopeError, match="option --bases has nothing to act on"):
        run("inspect", tmp_path, "--bases", "ZXY")
    assert "delta (MHz): 3 values from -1.5 to 2" in shown


def test_a_written_gauge_can_be_given_again(tmp_path):
    common = "simulate", "mattis-ising", "--size", 4, "--theta", "T=0.1", "--shots", 5, "--out"
    run(*common, tmp_path / "a.npz", "--truth", tmp_path)
    run(*common, tmp_path / "b.npz", "--seed", 1, "--gauge", tmp_path / "gauge.csv")
    first, second = (load(tmp_path / name).channel().spins() for name in ("a.npz", "b.npz"))
    assert np.all(np.abs(first @ second.T) == 16)


@pytest.mark.slow
def test_upload_and_extend(tmp_path):
    for name, delta in (("first", (1.0, 2.0)), ("more", (3.0,))):
        (tmp_path / name).mkdir()
        writers.named_files(tmp_path / name, writers.Sweep.random(delta=delta))
    with live.serving() as server:
        sent = run("upload", tmp_path / "first", "--url", server.link, "--units", "MHz")
        first = sent.stdout.strip().rpartition("=")[2]
        run(
            "upload", tmp_path / "more", "--url", server.url, "--key", server.key, "--extend", first
        )
        assert [job["summary"]["points"] for job in server.api.call("GET", "/datasets")] == [3, 2]
        assert server.key not in sent.output
        with pytest.raises(PhasescopeError, match="do not split"):
            run("upload", tmp_path / "first", "--url", server.link, "--theta", "a=1,2,3")
        with pytest.raises(PhasescopeError, match="key"):
            run("upload", tmp_path / "first", "--url", server.url, "--key", "wrong")

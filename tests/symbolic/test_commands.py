import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import phasescope as ps
from phasescope.readers.region import region_table
from phasescope_cli.main import app
from tests.symbolic import planted
from tests.symbolic.planted import AXIS, UPPER


def call(line, *more):
    return CliRunner().invoke(app, [*line.split(), *more], catch_exceptions=False).output


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = planted.chain()
    ps.save(data, "short.npz")
    ps.save(planted.chain(30), "long.npz")
    region_table(data, UPPER).to_csv("upper.csv", index=False)
    region_table(data, AXIS < 2, (AXIS >= 2) & ~UPPER).to_csv("noise.csv", index=False)


def test_a_formula_is_found_edited_and_applied(tmp_path):
    assert "⟨s_i s_j⟩_nn" in call("explain short.npz --region upper.csv --out f")
    facts = json.loads((tmp_path / "f" / "formula.json").read_text(encoding="utf-8"))
    assert facts["significant"]
    assert {"text", "latex", "terms", "auc_points", "auc_shots"} <= facts.keys()
    maps = pd.read_csv("f/maps.csv")
    assert list(maps) == ["a", "shots", "f", "f_err"]
    call("edit short.npz --formula g=f --out twice --region upper.csv --text", "2 g")
    assert pd.read_csv("twice/maps.csv")["f"].tolist() == pytest.approx(2 * maps["f"])
    call("apply long.npz --formula f --out long")
    assert np.array_equal(pd.read_csv("long/maps.csv")["f"] > 0, UPPER)


def test_a_second_result_leaves_no_export_of_the_first(tmp_path):
    call("explain short.npz --region upper.csv --out f --set terms=distance,zones --set order=2")
    assert (tmp_path / "f" / "formula.py").exists()
    said = call("explain short.npz --region noise.csv --out f")
    assert ("no order parameter" in said) != (tmp_path / "f" / "formula.py").exists()


def test_bubbles_are_written_for_each_point():
    call("bubbles long.npz --out b")
    sizes = pd.read_csv("b/sizes.csv")
    assert sizes.groupby("a")["probability"].sum().tolist() == pytest.approx([1] * 8)
    assert {"eta", "eta_err", "xi", "power_r2"} <= set(pd.read_csv("b/maps.csv"))


def test_a_folder_with_no_formula_is_named():
    with pytest.raises(ps.PhasescopeError, match="elsewhere holds no formula"):
        call("apply long.npz --formula elsewhere --out long")

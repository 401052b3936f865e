"""What each release wrote for the library's users opens, and means the same."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import phasescope as ps
from phasescope.symbolic import evaluate
from phasescope.symbolic.formula import Formula
from tests.vae.systems import KINDS, random_data


@pytest.fixture(
    scope="module", params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda p: p.stem
)
def kept(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    shutil.unpack_archive(request.param, folder)
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_a_formula_gives_the_values_that_it_gave(kept, kind):
    data, values = ps.load(kept / kind / "data.npz"), np.load(kept / kind / "values.npy")
    formula = Formula.open(kept / kind / "formula")
    assert data.fingerprint == ps.Dataset.open(kept / kind / "data").fingerprint
    for same in (formula, evaluate(formula.text, data), evaluate("f", data, {"f": formula})):
        assert same.values(data) == pytest.approx(values, abs=1e-3, nan_ok=True)
        assert "f = " + same.model.written("text") == formula.text


def test_a_run_opens_with_its_data_however_that_is_read(kept):
    stored = ps.Dataset.open(kept / "binary" / "data")
    afresh = random_data("binary", stored.lattice, shots=12, points=2, missing=0.05)
    for data in (stored, afresh):
        run = ps.Run.open(kept / "binary" / "run", data)
        assert np.array_equal(run.data.held, stored.held)
        assert run.instrument().sample(shots=3).rows == 6

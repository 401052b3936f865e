"""Every option is applied to all files, or refused."""

import numpy as np
import pandas as pd
import pytest

from phasescope.option_help import spell_options
from phasescope.readers import Question, ReadError, ReadOptions, Series, load, read
from tests.readers import writers
from tests.readers.writers import COUNTED, ORDERED, Sweep, counts_of, dump

SWEEP = Sweep.random(sites=6)
FORMS = ["grid", "list", "csv", "strings", "names", "netcdf", "cirq", "qiskit", "counts by key"]
VALUES = {
    "lattice": "2x3",
    "periodic": True,
    "kind": "real",
    "coding": "1,0",
    "missing": 0,
    "bit_order": "right",
    "bases": "ZXY",
    "layout": "grid",
    "axes": "other",
    "channels": "other",
    "transpose": True,
    "parameters": "none",
    "counts": "other",
    "ignore": "other",
    "theta": "other=1,2,3",
    "files": "other",
    "exclude": "other",
    "hyphens": "minus",
    "underscores": "decimal",
    "rounding": "delta=10",
    "names": "other",
    "units": "MHz",
    "name": "other",
    "holdout": 0.5,
}


def content(data):
    return data.checksum, data.name, data.parameters, data.held.tolist()


@pytest.mark.parametrize("form", FORMS)
def test_an_option_changes_the_result_or_is_refused(form, tmp_path):
    assert ReadOptions.model_fields.keys() - VALUES.keys() == {"empty_sites"}
    (ORDERED | COUNTED)[form](tmp_path, SWEEP)
    plain = content(load(tmp_path))
    already_so = {"grid": "layout", "qiskit": "bit_order"}.get(form)
    for option in VALUES.keys() - {already_so}:
        try:
            changed = content(load(tmp_path, **{option: VALUES[option]}))
        except ReadError:
            continue
        assert changed != plain, option


def test_a_refusal_names_the_option_as_each_interface_does():
    with pytest.raises(Question) as refusal:
        load(SWEEP.frame, ignore="s0,typo")
    assert refusal.value.option == "ignore"
    assert "option --ignore names 'typo'" in spell_options(str(refusal.value), "--{}".format)


def test_bit_order_applies_to_columns_and_arrays():
    for source in (SWEEP.frame, {"snapshots": SWEEP.shots, "delta": SWEEP.delta}):
        assert np.array_equal(load(source, bit_order="right").channel().values, SWEEP.rows[:, ::-1])


def test_shots_with_missing_sites_are_dropped_on_request():
    rows = SWEEP.rows.astype(float)
    rows[[3, 8], 2] = np.nan
    assert load(rows).rows == 90
    data = load(rows, empty_sites="drop")
    assert (data.rows, data.dropped) == (88, {"a site is missing": 2})


def test_an_option_that_fits_only_some_files_names_another(tmp_path):
    np.save(tmp_path / "h=1.npy", SWEEP.shots[0].T)
    dump(tmp_path / "h=2.json", counts_of(SWEEP.shots[1]))
    with pytest.raises(Question, match=r"h=2\.json: The option `transpose`"):
        load(tmp_path, transpose=True)


def test_files_that_suggest_different_choices_are_named(tmp_path):
    shots = np.random.default_rng(0).integers(2, size=(2, 2, 30, 4))
    np.savez(tmp_path / "first.npz", snapshots=shots, a=[1, 2], b=[3, 4])
    np.savez(tmp_path / "second.npz", snapshots=1 - shots, b=[5, 6], a=[1, 2])
    with pytest.raises(Question, match=r"first\.npz reads as a,b, but second\.npz as b,a"):
        load(tmp_path)
    assert load(tmp_path, axes="a,b").points == 8


def test_the_file_at_fault_can_be_left_out(tmp_path):
    writers.named_files(tmp_path, SWEEP)
    (tmp_path / "delta=3,5.txt").write_text("0 1 0 1 1 0\n" * 3 + "0 1")
    with pytest.raises(ReadError) as error:
        load(tmp_path)
    SWEEP.check(load(tmp_path, exclude=error.value.file))


def test_one_unit_for_two_parameters_is_asked_about():
    with pytest.raises(Question) as asked:
        load(SWEEP.frame.assign(h=SWEEP.column**2), units="MHz")
    assert asked.value.alternatives == ("MHz,MHz", "MHz,")


def test_one_more_file_takes_the_parameters_and_conventions_of_its_series(tmp_path):
    writers.named_files(tmp_path, SWEEP, "delta_{}.txt")
    options = ReadOptions(names="Δ", bit_order="right")
    series = Series(load(tmp_path, options), options)
    pd.DataFrame(SWEEP.shots[0]).to_csv(more := tmp_path / "delta_2.5.csv", index=False)
    data = read(more, series=series).data
    assert (data.names, data.theta.tolist()) == (["Δ"], [[2.5]])
    assert np.array_equal(data.channel().values, SWEEP.shots[0, :, ::-1])
    assert any("delta in place of Δ" in note for note in data.notes)

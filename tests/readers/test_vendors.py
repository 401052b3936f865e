"""Formats that name themselves. The files in `vendors` come from the vendors' own packages."""

import json
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from phasescope.errors import PhasescopeError
from phasescope.readers import Question, describe, load
from tests.readers import writers
from tests.readers.writers import Sweep, counts_of, dump

VENDORS = Path(__file__).parent / "vendors"
SWEEP = Sweep.random()


@pytest.mark.parametrize(
    "path",
    [*VENDORS.glob("[qp][iy]*.json"), *VENDORS.glob("[cx]*.*"), VENDORS / "braket-gates.json"],
    ids=lambda p: p.stem,
)
def test_qubits_keep_their_order_and_sign(path):
    *certain, plus, last = describe(load(path))["site_means"]
    assert (certain, last) == ([1, 1, 0], 0)
    assert 0.2 < plus < 0.8


@pytest.mark.parametrize(
    "name",
    [
        "qiskit-result.json",
        "qiskit-runtime.json",
        "cirq-sweep.json",
        "cells.mat",
        "xarray-scipy.nc",
        "xarray-netcdf4.nc",
        "xarray-h5netcdf.nc",
    ],
)
def test_the_swept_value_is_theta(name):
    data = load(VENDORS / name)
    assert (data.names, data.theta.ravel().tolist()) == (["h"], [0.5, 1.5])


@pytest.mark.parametrize("name", ["pulser-counts", "pulser-results", "braket-atoms"])
def test_the_excited_atom_is_one(name):
    first, *others = describe(load(VENDORS / f"{name}.json"))["site_means"]
    assert first == 1
    assert max(others) < 0.6


@pytest.mark.parametrize("name", ["pennylane.npz", "pennylane.npy"])
def test_pennylane_shadows_keep_bases_and_signs(name):
    channel = load(VENDORS / name).channel()
    for site, (basis, value) in enumerate([(2, -1), (0, 1), (1, -1)]):
        assert set(channel.numbers()[channel.bases[:, site] == basis, site]) == {value}


def test_bases_in_qiskits_metadata_and_registers_whose_keys_were_sorted():
    data = load(VENDORS / "bases-qiskit.json")
    channel = data.channel()
    assert (data.names, data.points, channel.kind) == (["h"], 2, "pauli")
    assert np.unique(channel.bases, axis=0).tolist() == [[0, 1, 1, 1, 1], [2, 1, 1, 1, 1]]
    assert channel.numbers().mean(axis=0)[[0, 1, 2, 4]].tolist() == [-1, -1, 1, 1]
    assert load(VENDORS / "qiskit-runtime.json", channels="a").sites == 3


def test_typed_values_replace_the_bindings_of_a_qiskit_sweep():
    path = VENDORS / "sweep-qiskit.json"
    assert load(path).names == ["binding_1", "binding_2", "circuit"]
    for theta in ("a=0,1;b=0,1,2", "c=5,6;a=0,1;b=0,1,2"):
        data = load(path, theta=theta)
        a, b = (data.theta[:, data.names.index(name)] for name in "ab")
        first = data.channel().values[data.offsets[:-1]]
        assert data.points == 12
        assert np.array_equal(first[:, :2], np.column_stack([a == 1, b == 1]))
    with pytest.raises(PhasescopeError, match=r"shape \(2, 3\)"):
        load(path, theta="b=0,1,2;a=0,1")
    with pytest.raises(PhasescopeError, match="6 points, but 4 values"):
        load(path, theta="a=0:1:4")


def test_typed_bindings_beside_theta_in_the_names(tmp_path):
    for h in (1, 2):
        dump(tmp_path / f"h={h}.json", writers.qiskit_result([writers.qiskit_pub(SWEEP.shots)]))
    data = load(tmp_path, theta="t=0:1:3")
    assert (data.names, data.points) == (["t", "h"], 6)


def test_circuits_at_one_theta_are_pooled_only_if_their_metadata_agrees():
    def result(*states):
        pubs = [writers.qiskit_pub(SWEEP.rows, p={"h": h}, state=s) for h in (1, 2) for s in states]
        return writers.qiskit_result(pubs)

    assert load(result("ghz", "ghz")).shots().tolist() == [180, 180]
    assert load(result("ghz", "neel")).theta.tolist() == [[1, 1], [1, 2], [2, 1], [2, 2]]


def test_the_energy_of_each_sample_is_no_parameter():
    frame = pd.DataFrame(2 * SWEEP.rows.astype(int) - 1).assign(energy=SWEEP.rows.sum(axis=1))
    for source in (frame, frame.sort_values("energy").assign(num_occurrences=1)):
        assert load(source).names == []


def test_a_saved_frame_of_a_chips_qubits(tmp_path):
    frame = pd.DataFrame(SWEEP.rows, columns=[30, 31, 45, 120, 121, 2940, 2955])
    frame.assign(energy=-1.5, num_occurrences=2).to_csv(tmp_path / "a.csv")
    data = load(tmp_path)
    assert (data.channel().values.tolist(), data.shots()) == (SWEEP.rows.tolist(), 180)


def test_cirqs_measurements_with_one_key_a_qubit():
    measurements = {f"q({site})": SWEEP.rows[:, [site]] for site in range(7)}
    assert np.array_equal(load(measurements).channel().values, SWEEP.rows)


def test_netcdf_3_has_its_names_in_utf_8(tmp_path):
    name = "Δ".encode().decode("latin-1")
    shots, axis = ([name, "shot", "site"], SWEEP.shots), ([name], SWEEP.delta)
    writers.netcdf(tmp_path / "a.nc", {name: 3, "shot": 30, "site": 7}, n=shots, **{name: axis})
    assert load(tmp_path).names == ["Δ"]


def test_one_bit_order_holds_for_a_result_and_bare_counts(tmp_path):
    dump(tmp_path / "h=1.json", writers.qiskit_pub(np.array([[1, 0, 0]])))
    dump(tmp_path / "h=2.json", {"001": 1})
    with pytest.raises(Question, match=r"h=1\.json is Qiskit's.* h=2\.json does not say"):
        load(tmp_path)
    assert load(tmp_path, bit_order="right").channel().values.tolist() == [[1, 0, 0]] * 2


def test_counts_of_registers_of_one_bit_are_qiskits():
    assert describe(load({"0 0 1": 3, "0 1 1": 1}))["site_means"] == [1, 0.25, 0]


def test_a_vendors_object_is_known_by_its_package():
    counts = type("Counts", (dict,), {"__module__": "qiskit.result.counts"})
    data = load({0.5: counts({"001": 3}), 1.5: counts({"011": 2})})
    assert data.theta.ravel().tolist() == [0.5, 1.5]
    assert data.channel().values.tolist() == [[1, 0, 0], [1, 1, 0]]


def test_dimod_unpacks_and_sorts_its_variables():
    facts = describe(load(VENDORS / "spins-dimod.json"))
    assert (facts["shots"], facts["site_means"]) == (40, [1, 1, -1, 0, -1] * 7)


def test_pulsers_times_are_theta_and_its_ids_are_not(tmp_path):
    data = load(VENDORS / "times-pulser.json")
    assert (data.parameters[0].label, data.theta.ravel().tolist()) == ("time (ns)", [50, 500])
    text = (VENDORS / "pulser-results.json").read_text()
    [tag] = json.loads(text)["tagmap"].values()
    for run, other in enumerate(["93c3353c-9419-4866-9dff-1a2f86ee588a", tag], 1):
        (tmp_path / f"run_{run}_{other}.json").write_text(text.replace(tag, other))
    assert load(tmp_path).names == ["run"]


def test_netcdf_uses_fill_values_units_and_no_results():
    data = load(VENDORS / "xarray-netcdf4.nc")
    assert (data.parameters[0].label, data.constants) == ("h (MHz)", {"omega": 2})
    assert np.argwhere(np.isnan(data.channel().numbers())).tolist() == [[0, 4]]


@pytest.mark.parametrize(
    ("dimensions", "shots", "along"),
    [
        ({"shot": 90, "site": 7}, SWEEP.rows, SWEEP.column),
        ({"point": 3, "rep": 30, "q": 7}, SWEEP.shots, SWEEP.delta),
        (
            {"point": 3, "run": 5, "shot": 6, "atom": 7},
            SWEEP.shots.reshape(3, 5, 6, 7),
            SWEEP.delta,
        ),
        ({"dim_0": 3, "dim_1": 30, "dim_2": 7}, SWEEP.shots, SWEEP.delta),
    ],
    ids=range(4),
)
def test_netcdf_dimensions_by_other_names(dimensions, shots, along, tmp_path):
    first = [next(iter(dimensions))]
    writers.netcdf(tmp_path / "a.nc", dimensions, n=(list(dimensions), shots), delta=(first, along))
    SWEEP.check(load(tmp_path))


def labelled(**variables):
    """A data set of (dimensions, values)."""
    return xr.Dataset(variables)


def test_xarray_objects_as_they_are_and_as_json():
    durations = (1000 * SWEEP.delta).astype("timedelta64[ns]")
    shots = xr.DataArray(SWEEP.shots, {"delta": SWEEP.delta}, ("delta", "shot", "site"))
    for source in (shots, shots.T.to_dataset(name="n"), shots.to_dict()):
        SWEEP.check(data := load(source))
        assert not np.shares_memory(data.channel().values, SWEEP.shots)
    assert load(shots.assign_coords(delta=durations)).theta.ravel().tolist() == [-1500, 250, 2000]


def test_named_dimensions_of_bases_and_couplings():
    source = labelled(
        bits=(["point", "shot", "site"], SWEEP.shots),
        bases=(["shot"], ["XYZXYZX", "ZZZZZZZ"] * 15),
        J=(["point", "bond"], np.arange(6).reshape(3, 2) / 2),
    )
    data = load(source)
    assert (data.names, data.theta[-1].tolist()) == (["J_1", "J_2"], [2, 2.5])
    assert data.channel().bases[:2, :3].tolist() == [[0, 1, 2], [2, 2, 2]]


def test_netcdf_groups_are_points_and_links_are_not_followed(tmp_path):
    path = tmp_path / "a.nc"
    groups = {
        f"run{n}": labelled(n=(["shot", "site"], shots)).assign_attrs(delta=delta)
        for n, (delta, shots) in enumerate(SWEEP.points())
    }
    SWEEP.check(load(tree := xr.DataTree.from_dict(groups)))
    tree.to_netcdf(path, engine="h5netcdf")
    SWEEP.check(load(path))
    writers.hdf5(tmp_path / "other.h5", n=SWEEP.rows)
    with h5py.File(path, "r+") as file:
        file["run0/more"] = h5py.ExternalLink(tmp_path / "other.h5", "n")
    with pytest.raises(PhasescopeError, match="not followed"):
        load(path)


def test_named_dimensions_tell_shots_from_larger_results_and_align_channels():
    source = labelled(
        delta=(["delta"], SWEEP.delta),
        f=(["delta", "shot", "site"], SWEEP.shots),
        d=(["site", "shot", "delta"], SWEEP.shots.T + 0.1),
        image=(["delta", "u", "v"], np.ones((3, 20, 20))),
    )
    data = load(source)
    SWEEP.check(data)
    assert np.allclose(data.channel("d").values, SWEEP.rows + 0.1)


def test_named_dimensions_with_counts_of_bit_strings():
    counts = (["delta", "outcome"], [[1, 2], [3, 0], [5, 6]])
    source = labelled(
        delta=(["delta"], SWEEP.delta), bitstrings=(["outcome"], ["01", "11"]), counts=counts
    )
    data = load(source)
    assert (data.shots().tolist(), describe(data)["site_means"]) == ([3, 3, 11], [8 / 17, 1])


def test_a_labscript_shot_that_was_not_analysed_is_named(tmp_path):
    writers.labscript(tmp_path, Sweep.random(shots=2))
    assert load(tmp_path).parameters[0].label == "delta (MHz)"
    with h5py.File(last := max(tmp_path.iterdir()), "r+") as file:
        del file["results"]
    with pytest.raises(PhasescopeError, match="no array of results") as error:
        load(tmp_path)
    assert error.value.file == last.name


def test_brakets_probabilities_are_counts_where_it_states_its_shots():
    result = {"measurementProbabilities": {"10": 0.29, "11": 0.71}, "measuredQubits": [1, 0]}
    data = load(result | {"taskMetadata": {"shots": 100}})
    assert (data.counts.tolist(), data.channel().values.tolist()) == ([29, 71], [[0, 1], [1, 1]])
    with pytest.raises(PhasescopeError, match="no error bars"):
        load(result)


def test_bloqades_emulator_with_a_vacant_trap(tmp_path):
    task = writers.bloqade_task([[1, 0, 1]], [[0, 0, 1]], [])
    geometry = {"Geometry": {"sites": [[0, 0], [5, 0], [10, 0]], "filling": [1, 0, 1]}}
    del task["task_ir"]
    register = {"sites": [[0, 0], [10, 0]], "geometry": geometry}
    writers.bloqade(tmp_path / "a.json", [{"emulator_ir": {"register": register}} | task])
    data = load(tmp_path)
    assert (data.channel().values.tolist(), data.lattice.spacing) == ([[1, 0]], 10)


@pytest.mark.parametrize("traps", [3, 9])
def test_bloqades_report_writes_a_rydberg_atom_as_zero(traps, tmp_path):
    full, short = "1" * traps, "0" + "1" * (traps - 1)
    index = [(task, (0, 0), full, pre) for task in (0, 1) for pre in (full, full, short)]
    names = ["task_number", "cluster", "perfect_sorting", "pre_sequence"]
    post = [[0] + [1] * (traps - 1)] * 6
    frame = pd.DataFrame(post, pd.MultiIndex.from_tuples(index, names=names))
    frame.to_csv(tmp_path / "a.csv")
    for source in (frame, tmp_path):
        facts = describe(load(source, theta="t=0.5,1"))
        assert facts["site_means"] == [1] + [0] * (traps - 1)
        assert (facts["theta"], facts["dropped"]) == (["t"], {"a trap was empty": 2})


def test_bare_counts_warn_of_bloqades_convention():
    assert any("Bloqade" in note for note in load(Counter(counts_of(SWEEP.rows))).notes)


def test_sequences_before_and_after_are_one_channel_in_any_format():
    pre, post = (
        np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]]),
        np.array([[0, 1, 1], [0, 0, 1], [0, 0, 1]]),
    )
    arrays = {"pre_sequence": pre, "post_sequence": post}
    lists = pd.DataFrame({name: bits.tolist() for name, bits in arrays.items()})
    spelled = lists.map(lambda bits: "".join(map(str, bits)))
    for source in (arrays, {"measurements": lists.to_dict("records")}, spelled):
        [channel] = load(source).channels
        assert channel.values.tolist() == [[1, 0, 0], [1, 1, 0]]


def test_pennylanes_stacked_shadows_in_a_sweep(tmp_path):
    shadow = np.load(VENDORS / "pennylane.npy")
    for h in (1, 2):
        np.save(tmp_path / f"run_{h}.npy", shadow)
    stacked = {"shadows": np.stack([shadow] * 2), "h": np.array([1, 2])}
    for data in (load(tmp_path, theta="h=1,2"), load(stacked)):
        assert (data.shots().tolist(), data.sites, data.channel().kind) == ([300, 300], 3, "pauli")

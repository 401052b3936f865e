"""Each kind of job, from the order to the downloads."""

import io
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests import builders
from tests.live import PHASESCOPE
from tests.server.bench import ORDERED, ordering


def values(bench, job, key):
    return np.array(bench.call("GET", f"/jobs/{job}/map", params={"key": key})["values"], float)


def separates(found):
    return found[ORDERED].min() > found[:4].max() or found[ORDERED].max() < found[:4].min()


def test_a_run_has_maps_conditionals_and_a_report(finished):
    run = finished.ids["run"]
    assert separates(values(finished, run, "z1"))
    table = pd.read_csv(io.StringIO(finished.http.get(f"/jobs/{run}/maps.csv").text))
    assert list(table.columns[:4]) == ["a", "shots", "z1", "z1_err"]
    active = finished.call("GET", f"/runs/{run}")["summary"]["active_latents"]
    for probe in ({"points": [7]}, {"z": [0.0] * active}):
        picture = finished.call("POST", f"/runs/{run}/conditionals", probe)[0]
        assert np.mean(picture["values"]) == pytest.approx(0.5, abs=0.25)
    fixed = finished.call("POST", f"/runs/{run}/conditionals", {"points": [7], "fix": [0, 1]})[0]
    assert np.mean(fixed["values"][1:]) > 0.7
    assert finished.stored(finished.ids["dataset"]).checksum[:12] in (
        finished.http.get(f"/runs/{run}/report.html").text
    )
    assert finished.http.get(f"/runs/{run}/next.csv").text.startswith("a,")
    cards = finished.call("GET", f"/jobs/{finished.ids['cards']}/result")["facts"]["cards"]
    assert sorted(point for card in cards for point in card["points"]) == list(range(8))


def test_jobs_on_a_run(finished):
    on = {"dataset": finished.ids["dataset"], "run": finished.ids["run"]}
    sample = finished.call(
        "GET", f"/datasets/{finished.do('sample', **on, points=[1, 7], shots=9)}"
    )
    assert (sample["shots"], sample["simulated"]) == ([9, 9], True)
    maps = finished.wait(finished.submit("check", **on))["maps"]
    assert maps[1]["key"] == f"{maps[0]['key']}_generated"
    assert values(finished, finished.do("seeds", **on, count=2), "persistence")[3:5].max() > 0.5


def test_a_formula_is_exported_edited_and_applied(finished):
    dataset, formula = finished.ids["dataset"], finished.ids["formula"]
    found = values(finished, formula, "f")
    assert found[ORDERED].min() > 0 > found[:4].max()
    facts = finished.call("GET", f"/jobs/{formula}/formula.json")
    assert facts["significant"]
    assert facts["latex"] in finished.http.get(f"/jobs/{formula}/formula.tex").text.splitlines()
    assert "import numpy" in finished.http.get(f"/jobs/{formula}/formula.py").text
    edited = finished.do("edit", dataset=dataset, text="2*g", formulas={"g": formula})
    assert values(finished, edited, "f") == pytest.approx(2 * found, abs=1e-3)
    other = finished.add(ordering(seed=1))
    assert separates(values(finished, finished.do("apply", dataset=other, formula=formula), "f"))
    assert finished.call("GET", f"/datasets/{dataset}/vocabulary")


def test_a_formula_of_bits_becomes_a_whole_formula_of_data_in_spins(finished):
    bits = finished.do("edit", dataset=finished.ids["dataset"], text="<n_i n_j>_nn")
    data = ordering(seed=2)
    spins = finished.add(replace(data, channels=(replace(data.channel(), coding=(-1, 1)),)))
    applied = finished.do("apply", dataset=spins, formula=bits)
    facts = finished.call("GET", f"/jobs/{applied}/formula.json")
    assert facts["coding"] != finished.call("GET", f"/jobs/{bits}/formula.json")["coding"]
    assert facts["coding"] in finished.http.get(f"/jobs/{applied}/formula.tex").text
    found, module = values(finished, applied, "f"), {}
    exec(finished.http.get(f"/jobs/{applied}/formula.py").text, module)
    shots = finished.stored(spins).channel().numbers(data.rows_at(7))
    assert module["order_parameter"](shots).mean() == pytest.approx(found[7])
    for again in (
        finished.do("edit", dataset=spins, text=facts["text"], formulas={"f": applied}),
        finished.do("apply", dataset=spins, formula=applied),
    ):
        assert values(finished, again, "f") == pytest.approx(found)


def test_pca_and_the_first_look_see_the_order(finished):
    assert separates(values(finished, finished.ids["pca"], "abs_pc1"))
    assert values(finished, finished.ids["look"], "change").argmax() in (3, 4)
    path = f"/datasets/{finished.ids['dataset']}/points/7/structure-factor"
    assert np.max(finished.call("GET", path)["values"]) > 0.5
    assert np.shape(finished.call("GET", f"/jobs/{finished.ids['dataset']}")["thumbnail"]) == (1, 8)


def test_a_gauge_is_found_and_removed(bench, tmp_path):
    settings = {"size": 6, "shots": 60, "theta": "T=1,1.5,4"}
    dataset = bench.do("simulate", system="mattis-ising", settings=settings)
    gauge = bench.do("gauge", dataset=dataset)
    assert bench.call("GET", f"/jobs/{gauge}/result")["facts"]["pure"]
    signs = pd.read_csv(io.StringIO(bench.http.get(f"/jobs/{gauge}/gauge.csv").text))
    assert set(signs["gauge"]) == {-1, 1}
    (tmp_path / "data.npz").write_bytes(bench.http.get(f"/datasets/{dataset}/data.npz").content)
    command = [*PHASESCOPE, "gauge", tmp_path / "data.npz", "--out", tmp_path / "out"]
    subprocess.run(command, check=True)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out" / "gauge.csv"), signs)
    plain = bench.stored(bench.do("ungauge", dataset=dataset, gauge=gauge))
    assert np.abs(plain.channel().spins(plain.rows_at(0)).mean(axis=1)).mean() > 0.95


def test_a_pauli_observable_agrees_with_the_simulators_exact_one(bench):
    settings = {"size": 7, "shots": 3000, "theta": "h1=0.05,1.5;h2=0"}
    dataset = bench.do("simulate", system="cluster", settings=settings)
    job = bench.wait(bench.submit("measure", dataset=dataset, observable="ZXZ"))
    measured = values(bench, job["id"], job["maps"][0]["key"])
    assert measured == pytest.approx(values(bench, dataset, "stabilizer"), abs=0.2)
    shot = bench.call("GET", f"/datasets/{dataset}/points/0/shots")[0]
    assert set(shot["labels"]) <= set("XYZ")


def test_any_typed_observable_is_measured_on_any_data(finished):
    job = finished.do("measure", dataset=finished.ids["dataset"], observable="<s_i s_j>_nn")
    assert values(finished, job, "f") == pytest.approx([0] * 4 + [0.81] * 4, abs=0.1)


def test_bubbles_of_independent_spins_halve_with_each_site(bench):
    dataset = bench.add(builders.noise(0, (40,), shots=400, size=2, density=0.5))
    result = bench.call("GET", f"/jobs/{bench.do('bubbles', dataset=dataset, points=[0])}/result")
    found = result["plots"][0]["series"][0]["y"]
    assert found[1] / found[0] == pytest.approx(0.5, abs=0.08)


def test_bubbles_of_one_size_get_no_fit(bench):
    dataset = bench.add(builders.sweep(lambda a: np.ones((20, 12), int) * a, (12,), a=[0, 1]))
    result = bench.http.get(f"/jobs/{bench.do('bubbles', dataset=dataset, points=[0, 1])}/result")
    assert result.json()["plots"]
    assert "nan" not in result.text


def test_the_report_has_todays_names_and_the_formulas_that_the_visitor_may_see(bench, dataset):
    run = bench.do("train", dataset=dataset, settings={"steps": 20})
    for job in bench.call("GET", "/jobs", params={"kind": ["cards", "phases"]}):
        assert bench.http.get(f"/runs/{run}/report.html").status_code == 409
        bench.wait(job["id"])
    shared, private = (bench.do("edit", dataset=dataset, text=text) for text in ("n_0", "n_1"))
    names = {dataset: "Cold sweep", run: "Second try", shared: "leftmost", private: "hunch"}
    for job, name in names.items():
        bench.call("PATCH", f"/jobs/{job}", {"name": name})
    page = bench.http.get(f"/runs/{run}/report.html").text
    assert all(name in page for name in names.values())
    page = bench.link(dataset, run, shared)[0].get(f"/runs/{run}/report.html").text
    assert "Cold sweep" in page
    assert "hunch" not in page

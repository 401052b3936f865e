"""The phase diagram over HTTP: its files, its names, and what a link gets of it."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from phasescope.exports import diagram_files, text_of
from phasescope.phases.finding import find_phases
from phasescope_server.facts import PhasesFacts
from tests import builders
from tests.server.bench import ORDERED, npz, ordering


def diagram_of(bench, dataset):
    (job,) = bench.call("GET", "/jobs", params={"dataset": dataset, "kind": "phases"})
    return bench.wait(job["id"])["id"]


def names(client, job):
    return [phase["name"] for phase in client.get(f"/jobs/{job}/phases.json").json()]


def test_every_data_set_gets_a_diagram_whose_files_are_those_of_the_command(finished):
    job = finished.ids["phases"]
    table = pd.read_csv(io.StringIO(finished.http.get(f"/jobs/{job}/maps.csv").text))
    assert np.flatnonzero(table["phase"] == 2).tolist() == ORDERED
    assert names(finished.http, job) == ["disordered", "ferromagnet"]
    (boundary,) = finished.call("GET", f"/jobs/{job}/result")["facts"]["boundaries"]
    assert 3 / 7 < boundary["theta"][0] < 4 / 7
    files = diagram_files(find_phases(finished.stored(finished.ids["dataset"])))
    for name, content in files.items():
        assert finished.http.get(f"/jobs/{job}/{name}").text == text_of(content)
    assert finished.http.get(f"/jobs/{finished.ids['pca']}/phases.json").status_code == 404


def test_a_lasso_gives_the_order_parameter_beside_the_classifier(finished):
    cold = finished.call("GET", f"/jobs/{finished.ids['phases']}/phases.json")[1]
    hot = finished.do("fit", dataset=finished.ids["dataset"], inside=[0, 1, 2, 3])
    for job, order in ((finished.ids["formula"], cold["order"]), (hot, None)):
        assert finished.call("GET", f"/jobs/{job}/formula.json")["order"] == order
        table = pd.read_csv(io.StringIO(finished.http.get(f"/jobs/{job}/maps.csv").text))
        assert ("order" in table) == bool(order)


def test_a_new_name_reaches_links_files_and_the_report(bench, dataset):
    job, name = diagram_of(bench, dataset), "<i>Néel</i>, =1"
    link, _ = bench.link(dataset, job)
    bench.call("PATCH", f"/jobs/{job}", {"phases": {2: f" {name} "}})
    bench.call("PATCH", f"/jobs/{job}", {"phases": {1: "hot"}})
    assert names(link, job) == link.get(f"/jobs/{job}").json()["summary"]["names"] == ["hot", name]
    report = link.get(f"/datasets/{dataset}/report.html").text
    assert "Phase 2: &lt;i&gt;Néel&lt;/i&gt;, =1" in report
    assert name not in report
    bench.call("PATCH", f"/jobs/{job}", {"phases": {1: ""}})
    assert names(bench.http, job) == ["disordered", name]


@pytest.mark.parametrize("phases", [{1: "fine", 3: "none"}, {0: ""}, {"one": "x"}, {1: "x" * 999}])
def test_a_rename_that_cannot_work_changes_nothing(bench, dataset, phases):
    job = diagram_of(bench, dataset)
    answer = bench.http.patch(f"/jobs/{job}", json={"name": "mine", "phases": phases})
    assert answer.status_code == 422
    assert (bench.row(job).name, names(bench.http, job)) == ("", ["disordered", "ferromagnet"])
    assert bench.http.patch(f"/jobs/{dataset}", json={"phases": {1: "x"}}).status_code == 404


def test_names_carry_over_when_files_are_added(bench, dataset):
    bench.call("PATCH", f"/jobs/{diagram_of(bench, dataset)}", {"phases": {2: "aligned"}})
    upload = bench.upload(**{"more.npz": npz(ordering(seed=1))})
    grown = bench.do("read", upload=upload, extends=dataset, keep=True)
    assert names(bench.http, diagram_of(bench, grown)) == ["disordered", "aligned"]


def test_a_link_without_raw_shots_gets_no_picture_that_is_one(finished):
    dataset, job = finished.ids["dataset"], finished.ids["phases"]
    for shots in (False, True):
        link, _ = finished.link(dataset, job, shots=shots)
        hot, cold = link.get(f"/jobs/{job}/result").json()["facts"]["phases"]
        assert (bool(hot["pattern"]), bool(cold["pattern"])) == (shots, True)
        report = link.get(f"/datasets/{dataset}/report.html").text
        assert report.count("<span>Pattern</span>") == 1 + shots
    private, _ = finished.link(dataset)
    assert "ferromagnet" not in private.get(f"/datasets/{dataset}/report.html").text


def test_with_few_shots_a_link_gets_the_phases_but_no_average(bench):
    dataset = bench.add(ordering(lambda a: 8 if a == 1 else 100))
    job = diagram_of(bench, dataset)
    link, _ = bench.link(dataset, job)
    table = pd.read_csv(io.StringIO(link.get(f"/jobs/{job}/maps.csv").text))
    assert table["phase"].tolist() == [1] * 4 + [2] * 4
    assert table["order2"].isna().tolist() == [False] * 7 + [True]


@pytest.mark.parametrize("shots", [1, 3])
def test_very_few_shots_still_give_a_diagram_and_its_report(bench, shots):
    rng, pattern = np.random.default_rng(0), np.arange(64) % 2
    data = builders.sweep(
        lambda a: (rng.random((shots, 64)) < (0.02 if a > 0.5 else 0.5)) ^ pattern,
        (64,),
        a=np.linspace(0, 1, 30),
    )
    dataset = bench.add(data)
    facts = bench.call("GET", f"/jobs/{diagram_of(bench, dataset)}/result")["facts"]
    assert len(PhasesFacts(**facts).phases) == len(find_phases(data).phases)
    assert "Phase 1: " in bench.http.get(f"/datasets/{dataset}/report.html").text


def test_a_links_report_does_not_quote_the_files(bench):
    dataset = bench.add(replace(ordering(), notes=("From lab_book_7.",), constants={"hidden": 2}))
    job = diagram_of(bench, dataset)
    for shots in (False, True):
        page = bench.link(dataset, job, shots=shots)[0].get(f"/datasets/{dataset}/report.html").text
        assert ("lab_book_7" in page, "hidden = 2" in page) == (shots, shots)

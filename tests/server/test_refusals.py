"""What cannot work is refused in plain words, and leaves no record behind."""

import pytest

from tests.server.bench import ORDERED


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ({"kind": "train", "settings": {"steps": 5, "epochs": 1}}, "not both"),
        ({"kind": "train", "settings": {"latents": 1000}}, "latents must be at most 16"),
        ({"kind": "fit", "inside": [99]}, "no point 99"),
        ({"kind": "fit", "inside": [1], "settings": {"objective": "sr2"}}, "run"),
        ({"kind": "edit", "text": "2 * nonsense"}, "'nonsense' is no term"),
        ({"kind": "edit", "text": "2 * (n_0"}, "bracket"),
        ({"kind": "edit", "text": "n_0", "inside": list(range(8))}, "No point is left outside"),
        ({"kind": "check", "observables": ["ZQZ"]}, "'ZQZ' is no term"),
        ({"kind": "sample", "points": []}, "No point is selected"),
        ({"kind": "sample", "z": [0.0] * 16}, "z needs"),
    ],
)
def test_what_cannot_work_is_refused_before_it_is_queued(finished, order, cause):
    on = {"dataset": finished.ids["dataset"]}
    if order["kind"] in ("check", "sample"):
        on["run"] = finished.ids["run"]
    before = finished.call("GET", "/jobs")
    response = finished.http.post("/jobs", json=on | order)
    assert response.status_code == 422
    assert cause.lower() in response.json()["detail"].lower()
    assert finished.call("GET", "/jobs") == before


def test_no_two_formulas_of_a_data_set_share_a_name(bench, dataset):
    wanted = ["", "order", "order", " order ", ""]
    made = [bench.submit("fit", dataset=dataset, inside=ORDERED, name=name) for name in wanted]
    assert [bench.row(job).name for job in made] == ["f1", "order", "order_2", "order_3", "f5"]
    for name in ("order", "order ", ""):
        assert bench.http.patch(f"/jobs/{made[0]}", json={"name": name}).status_code == 422
    assert bench.call("PATCH", f"/jobs/{made[1]}", {"name": "order", "notes": "x"})["notes"] == "x"
    assert bench.call("PATCH", f"/jobs/{dataset}", {"name": "order"})["name"] == "order"


@pytest.mark.parametrize("name", ["owner", " Owner ", "", "  "])
def test_a_member_cannot_pass_for_the_owner_or_go_without_a_name(bench, name):
    assert bench.http.post("/members", json={"name": name}).status_code == 422
    assert bench.call("GET", "/members") == []

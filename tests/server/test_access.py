"""Who gets what. The walks take their routes from the running app, so a new one is covered."""

import re
from datetime import timedelta

import pytest
from sqlalchemy import update

from phasescope_server.declaration import Named
from phasescope_server.orders import Pca
from phasescope_server.storage.tables import ShareRow, now
from phasescope_ui.panels import _PANELS
from tests.server.bench import KEY, ORDERED, Bench, ordering
from tests.server.dashboard import CALLBACK, only, question

PUBLIC = {("GET", "/api/health")}
LISTS = {"/api/me", "/api/datasets", "/api/jobs"}
"""A link may ask these, and gets only its own."""
READ_BY_POST = {"/api/datasets/{id}/means", "/api/runs/{id}/conditionals"}
SECRET = "unpublished"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Results named `SECRET`, in `ids`, and another data set."""
    lab = Bench(tmp_path_factory.mktemp("lab")).with_dashboard()
    lab.ids = lab.fill(ordering(lambda a: 2 if a == 0 else 100))
    lab.results = [job for name, job in lab.ids.items() if name != "selection"]
    for job in lab.results:
        lab.call("PATCH", f"/jobs/{job}", {"name": SECRET, "notes": "private note"})
    lab.other = lab.add(ordering(20, seed=1))
    return lab


def requests(lab, ids):
    """Every operation of the schema with every id: (method, template, path, body)."""
    order = {"kind": "pca", "dataset": lab.ids["dataset"]}
    fixed = {"point": 5, "suffix": "json", "selection": lab.ids["selection"]}
    for template, operations in lab.app.state.api.openapi()["paths"].items():
        body = order if template == "/api/jobs" else {}
        for method in operations:
            for path in {template.format(id=job, **fixed) for job in ids}:
                yield method.upper(), template, f"{path}?key=z1" * ("/map" in path) or path, body


def callbacks(lab):
    """A request for every Dash callback that runs on the server."""
    listed = lab.client(key=KEY).get("/_dash-dependencies").json()
    view = {"data": lab.ids["dataset"], "run": lab.ids["run"]}
    found = [
        {"output": c["output"], "inputs": c["inputs"], "state": [{"value": view}]}
        for c in listed
        if not c["clientside_function"]
    ]
    assert found
    return found


def state(lab):
    return [lab.call("GET", path) for path in ("/jobs", "/shares", "/members")] + [lab.files()]


@pytest.mark.parametrize(
    "who", ["no key", "wrong key", "revoked key", "revoked link", "expired link"]
)
def test_without_a_valid_credential_nothing_answers(lab, who):
    client = lab.client(key="wrong" if who == "wrong key" else None)
    if who == "revoked key":
        member = lab.call("POST", "/members", {"name": "leaver"})
        client = lab.client(key=member["key"])
        assert client.get("/api/datasets").json()
        lab.call("DELETE", f"/members/{member['id']}")
    if "link" in who:
        _, share = lab.link(lab.ids["dataset"], *lab.results, shots=True, days=1)
        client = lab.client(share["path"])
        assert client.get("/api/datasets").json()
        if who == "revoked link":
            lab.call("DELETE", f"/shares/{share['id']}")
        with lab.store.session() as session:
            past = now() - timedelta(seconds=1)
            session.execute(update(ShareRow).filter_by(id=share["id"]).values(expires=past))
    before = state(lab)
    walk = [(m, p, b) for m, t, p, b in requests(lab, [lab.ids["run"]]) if (m, t) not in PUBLIC]
    pages = ("/", "/anything", "/openapi.json", "/_dash-layout", "/_dash-dependencies")
    walk += [("GET", path, None) for path in pages]
    walk += [("POST", CALLBACK, body) for body in callbacks(lab)]
    for method, path, body in walk:
        response = client.request(method, path, json=body)
        assert response.status_code == (404 if "link" in who else 401), (method, path)
        assert SECRET not in response.text
    assert state(lab) == before


def test_another_results_link_gets_no_data(lab):
    _, share = lab.link(lab.other, shots=True)
    # Even in the owner's browser.
    client, before = lab.client(share["path"], KEY), state(lab)
    for method, template, path, body in requests(lab, [*lab.ids.values(), share["id"]]):
        response = client.request(method, path, json=body)
        if (method, template) in PUBLIC or (method == "GET" and template in LISTS):
            assert not any(job in response.text for job in lab.results)
        else:
            assert response.status_code in (403, 404), (method, path, response.text)
    assert state(lab) == before


def test_another_results_link_draws_no_panel_of_this_one(lab):
    owner, ids = lab.client(key=KEY), lab.ids
    link = lab.client(lab.link(lab.other, shots=True)[1]["path"])
    view = {"data": ids["dataset"], "run": ids["run"], "formula": ids["formula"], "point": "5"}
    # The owner goes first, so that whatever the dashboard caches is there to leak.
    assert SECRET in owner.post(CALLBACK, json=question(view)).text
    for name in _PANELS:
        for data in (ids["dataset"], lab.other):
            answer = link.post(CALLBACK, json=question(view | {"data": data}, only(name)))
            assert answer.is_success
            assert SECRET not in answer.text
            assert data == lab.other or '"figure"' not in answer.text, name


def test_a_link_changes_nothing_and_shows_no_raw_shot(lab):
    ids = lab.ids
    link, share = lab.link(ids["dataset"], *lab.results, selections=[ids["selection"]])
    client, before, answered = lab.client(share["path"]), state(lab), set()
    for method, template, path, body in requests(lab, ids.values()):
        response = client.request(method, path, json=body)
        assert "private note" not in response.text
        if method != "GET" and template not in READ_BY_POST:
            assert response.status_code == 403, (method, path)
        elif response.is_success:
            answered.add(re.sub(r".*/|\W", "", template))
    assert state(lab) == before
    assert answered == {
        *("health", "me", "datasets", "jobs", "id", "live", "result", "map", "mapscsv", "means"),
        *("structurefactor", "conditionals", "nextcsv", "formulasuffix", "selections", "regioncsv"),
        *("phasesjson", "boundariescsv"),
    }
    pca = link.get(f"/jobs/{ids['pca']}/result").json()
    assert pca["plots"] == pca["pictures"] == []
    assert link.post(f"/runs/{ids['run']}/conditionals", json={"fix": [0, 1]}).status_code == 403


def test_a_point_with_few_shots_stays_hidden_even_in_a_difference(lab):
    dataset, ids = lab.ids["dataset"], lab.ids
    link, _ = lab.link(dataset, *lab.results)
    for path in (f"/datasets/{dataset}/means", f"/runs/{ids['run']}/conditionals"):
        alone, among, without = (link.post(path, json={"points": p}) for p in ([0], [0, 1], [1]))
        assert (alone.status_code, among.json()) == (403, without.json())
    assert link.get(f"/datasets/{dataset}/points/0/structure-factor").status_code == 403
    projection = link.get(f"/jobs/{ids['pca']}/map?key=pc1").json()["values"]
    assert [value is None for value in projection] == [True] + [False] * 7
    for card in link.get(f"/jobs/{ids['cards']}/result").json()["facts"]["cards"]:
        assert bool(card["mean_image"]) == (0 not in card["points"])
    open_link, _ = lab.link(dataset, shots=True)
    assert len(open_link.get(f"/datasets/{dataset}/points/0/shots").json()) == 2


def test_a_link_opens_only_its_jobs_and_keeps_its_view(lab):
    dataset, ids = lab.ids["dataset"], lab.ids
    path = f"/datasets/{dataset}/selections"
    saved = lab.call("POST", path, {"name": "then", "inside": ORDERED})
    link, share = lab.link(dataset, ids["run"], selections=[saved["id"]], view="layer=z1&x=0")
    lab.call("POST", path, {"name": "then", "inside": [0]})
    assert link.get(path).json() == [saved]
    assert {job["id"] for job in link.get("/jobs").json()} == {dataset, ids["run"]}
    assert link.get(f"/jobs/{ids['formula']}/result").status_code == 404
    assert lab.client().get(share["path"]).headers["location"] == f"{share['path']}/?layer=z1&x=0"
    foreign = {"dataset": lab.other, "jobs": [ids["run"]]}
    assert lab.http.post("/shares", json=foreign).status_code == 422


def test_a_kind_of_result_is_private_until_it_declares_otherwise(lab, monkeypatch):
    pca = lab.ids["pca"]
    link, _ = lab.link(lab.ids["dataset"], pca)
    assert link.get(f"/jobs/{pca}/result").json()["facts"]["explained"]
    monkeypatch.setattr(Pca, "facts", Named.facts)
    assert link.get(f"/jobs/{pca}/result").json()["facts"] == {}
    monkeypatch.setattr(Pca, "discloses", Named.discloses)
    assert link.get(f"/jobs/{pca}").json()["maps"] == []
    assert link.get(f"/jobs/{pca}/map?key=pc1").status_code == 404
    assert "pc1" not in link.get(f"/jobs/{pca}/maps.csv").text


def test_a_link_says_why_its_maps_are_empty(lab):
    dataset, look = lab.ids["dataset"], lab.ids["look"]
    path = f"/jobs/{look}/map?key={lab.row(look).maps[0]['key']}"
    link, _ = lab.link(dataset, look)
    assert "empty at 1 of 8 points: an average over fewer than 10" in link.get(path).json()["about"]
    assert "empty" not in lab.call("GET", path)["about"]


def test_a_link_made_during_training_gets_the_cards(bench, dataset):
    shared, other = (bench.submit("train", dataset=dataset, settings={"steps": 5}) for _ in "ab")
    link, _ = bench.link(dataset, shared)
    for run in (shared, other):
        bench.wait(run)
    (cards,) = link.get("/jobs", params={"kind": "cards"}).json()
    bench.wait(cards["id"])
    assert cards["run"] == shared
    assert link.get(f"/jobs/{cards['id']}/result").json()["facts"]["cards"]


def test_members_see_who_made_a_link_and_its_holder_does_not(bench, dataset):
    key = bench.call("POST", "/members", {"name": "Ada"})["key"]
    made = bench.client("/api", key).post("/shares", json={"dataset": dataset}).json()
    bench.link(dataset)
    assert [share["maker"] for share in bench.call("GET", "/shares")] == ["owner", "Ada"]
    assert "Ada" not in bench.client(made["path"]).get("/api/me").text


def test_members_keys_are_hashed_and_their_links_end_with_them(bench, dataset):
    member = bench.call("POST", "/members", {"name": "visitor"})
    client = bench.client("/api", member["key"])
    assert client.post("/members", json={"name": "friend"}).status_code == 403
    link = bench.client(client.post("/shares", json={"dataset": dataset}).json()["path"])
    for file in bench.settings.home.glob("records.db*"):
        assert member["key"].encode() not in file.read_bytes()
    assert link.get("/api/me").is_success
    bench.call("DELETE", f"/members/{member['id']}")
    assert link.get("/api/me").status_code == 404


def test_the_key_leaves_the_address_for_a_cookie(lab):
    browser = lab.client()
    assert 'type="password"' in browser.get("/?data=x").text
    entry = browser.get(f"/?data=x&key={KEY}")
    assert entry.headers["location"] == "/?data=x"
    assert {"HttpOnly", "SameSite=lax"} <= set(entry.headers["set-cookie"].split("; "))
    assert browser.get("/api/me").json()["role"] == "owner"
    browser.post("/signout")
    assert browser.get("/api/me").status_code == 401
    assert browser.get(f"/api/me?key={KEY}").status_code == 401
    assert browser.post("/signin", data={"key": "wrong"}).status_code == 401
    assert browser.post("/signin?data=x", data={"key": KEY}).headers["location"] == "/?data=x"
    assert browser.get("/").is_success


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({"sec-fetch-site": "cross-site"}, False),
        ({"sec-fetch-site": "same-site", "origin": "http://lab:8888"}, False),
        ({"origin": "http://lab:8888"}, False),
        ({"origin": "null"}, False),
        ({"origin": "http://lab"}, True),
        ({"sec-fetch-site": "same-origin", "origin": "https://behind-a-proxy"}, True),
    ],
)
def test_other_sites_cannot_make_a_signed_in_browser_act(lab, headers, allowed):
    browser = lab.client()
    browser.get(f"/?key={KEY}")
    assert browser.patch(f"/api/jobs/{lab.other}", json={}, headers=headers).is_success == allowed
    if not allowed:
        assert browser.post(CALLBACK, headers=headers).status_code == 403


def test_under_a_prefix_whether_the_proxy_strips_it_or_not(tmp_path):
    bench = Bench(tmp_path, prefix="/lab/phases/").with_dashboard()
    _, share = bench.link(bench.add(ordering(20)))
    assert share["path"].startswith("/lab/phases/s/")
    entry = bench.client().get(f"/lab/phases/?key={KEY}", headers={"x-forwarded-proto": "https"})
    assert entry.headers["location"] == "/lab/phases/"
    assert {"Path=/lab/phases", "Secure"} <= set(entry.headers["set-cookie"].split("; "))
    for path in (share["path"], share["path"].removeprefix("/lab/phases")):
        page = bench.client().get(f"{path}/").text
        addresses = re.findall(r'(?:src|href)="([^"]+)"', page)
        assert addresses
        for address in addresses:
            assert address.startswith("/lab/phases/")
            assert bench.client().get(address).is_success


@pytest.mark.parametrize(
    "path", ["/assets/none", "/assets/%2e%2e/app.py", "/_dash-component-suites/x"]
)
def test_the_static_paths_lead_to_nothing_else(lab, path):
    assert lab.client().get(path).status_code == 404


def test_an_unknown_api_path_gives_an_error_and_no_page(lab):
    response = lab.http.get("/nothing")
    assert (response.status_code, response.json()) == (404, {"detail": "Not Found"})

"""Writes this release's small home folder, which later releases must open.

Run `python -m tests.server.keep_home` at each release that changes what is stored.
"""

import json
import shutil
import tempfile
from pathlib import Path

import phasescope
from phasescope_server.storage.backup import back_up
from tests.server.bench import Bench, ordering


def answers(api):
    """By path, what the API says of all that is stored."""
    paths = ["/shares", "/members"]
    for job in api.call("GET", "/jobs", params={"state": "done"}):
        own = f"/jobs/{job['id']}"
        paths += [own, *(f"{own}/map?key={info['key']}" for info in job["maps"][:1])]
        if job["id"] == job["dataset"]:
            paths += [f"/datasets/{job['id']}", f"/datasets/{job['id']}/selections"]
        if job["kind"] == "fit":
            paths += [f"{own}/result", f"{own}/formula.json"]
    return {path: api.call("GET", path) for path in paths}


def main():
    with tempfile.TemporaryDirectory() as scratch:
        bench, copy = Bench(Path(scratch, "home")), Path(scratch, "copy")
        ids = bench.fill(ordering(60))
        _, share = bench.link(ids["dataset"], ids["formula"], selections=[ids["selection"]])
        member = bench.call("POST", "/members", {"name": "member"})["key"]
        kept = {"ids": ids, "link": share["path"], "member": member, "answers": answers(bench)}
        back_up(bench.settings, copy)
        (copy / "kept.json").write_text(json.dumps(kept))
        archive = Path(__file__).with_name("homes") / phasescope.__version__
        print(shutil.make_archive(str(archive), "zip", copy))


if __name__ == "__main__":
    main()

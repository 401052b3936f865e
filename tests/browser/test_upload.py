import h5py
import numpy as np
import pytest

from phasescope import load

pytestmark = pytest.mark.slow

DROP = "Drop your snapshots"
PUBLIC = {
    "aquila-quench/multi-qubit-blockaded-job.json": ["18,158", "7 sites", "21 values"],
    "aquila-quench/time-sweep-job.json": ["time-sweep-job.json", "None of its 20 tasks has shots"],
    "aquila-ladder/16_atom_aquila.json": ["812", "16 sites", "188"],
    "aquila-ladder/1_billion_3.0_4_rungs.txt": ["1,000,000,000", "8 sites"],
    "rydberg-chain/nY=20": ["70,000", "7 values", "20 sites", "Skipped: 14"],
    "two-qubit-bases": ["2 sites", "Pauli outcomes"],
}


def test_every_public_file_gives_its_right_answer(owner, test_data):
    screen = owner()
    for name, answers in PUBLIC.items():
        path = test_data / "public" / name
        screen.upload("Choose a folder" if path.is_dir() else DROP, path)
        for answer in answers:
            screen.sees(answer, "main")
        screen.press("Phasescope")


def table(path, fields):
    """Twelve sites, of which only the first is mostly 1."""
    rng = np.random.default_rng(0)
    bits = rng.random((40 * len(fields), 12)) < [0.9, *[0.1] * 11]
    header = ",".join(["field", *(f"q{site}" for site in range(12))])
    rows = np.column_stack([np.repeat(fields, 40), bits])
    np.savetxt(path, rows, "%g", ",", header=header, comments="")
    return path


def test_a_reading_is_corrected_extended_and_downloaded(server, owner, tmp_path):
    screen = owner()
    screen.upload(DROP, table(tmp_path / "first.csv", [0.5, 1.5]))
    screen.sees("12 sites, a chain")
    assert "first" not in [data["name"] for data in server.api.call("GET", "/datasets")]
    screen.choose("Lattice", "3x4")
    screen.choose("Coding", "1,0")
    screen.type("Units", "mT")
    screen.press("Preview changes")
    screen.sees("12 sites, 3 × 4")
    means = screen.numbers("main")["value"]
    assert means[0] < 0.3 < means[1:].min()
    screen.press("Keep this data set")
    screen.sees("field (mT)", ".canvas")

    screen.press("Data", ".tabs")
    screen.upload("Add files", table(tmp_path / "more.csv", [2.5]))
    screen.sees("field = 0.5 to 2.5 mT (3 values)")
    screen.press("Keep this data set")
    screen.sees("field (mT)", ".canvas")
    screen.press("Data", ".tabs")
    (tmp_path / "all.npz").write_bytes(screen.download("Download"))
    data = load(tmp_path / "all.npz")
    assert (data.shots().tolist(), data.lattice.shape) == ([40] * 3, (3, 4))
    # The new shots were flipped like the old.
    assert data.channels[0].numbers(np.arange(120))[:, 0].mean() < 0.25


def test_an_ambiguous_file_gets_a_question(owner, audit, tmp_path):
    with h5py.File(tmp_path / "square.h5", "w") as file:
        file["snapshots"] = np.random.default_rng(0).integers(2, size=(3, 3, 20, 5))
        file["a"], file["b"] = [1, 2, 3], [4, 5, 6]
    screen = owner()
    screen.upload(DROP, tmp_path / "square.h5")
    screen.sees("One question")
    assert "--axes" not in screen.page.inner_text("main")
    audit(screen, "question")
    screen.choose("Axes", "b,a")
    screen.press("Read again")
    screen.sees("b = 4 to 6 (3 values)a = 1 to 3")


def test_a_damaged_file_is_named_and_not_kept(server, owner, audit, tmp_path):
    (tmp_path / "broken.npz").write_bytes(b"PK\x03\x04 cut short")
    screen, before = owner(), server.api.call("GET", "/datasets")
    screen.upload(DROP, tmp_path / "broken.npz")
    screen.sees("broken.npz", ".problem")
    audit(screen, "refusal")
    assert len(server.api.call("GET", "/datasets")) == len(before)

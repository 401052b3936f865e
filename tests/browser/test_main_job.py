"""From a file to a shared formula: upload, train, look, click, lasso, share."""

from urllib.parse import urlsplit

import httpx
import numpy as np
import pytest

from tests.live import serving

pytestmark = pytest.mark.slow


def checkerboard_corner(path):
    """A checkerboard of either sign where a < 0.5 and b < 0.5, and noise elsewhere."""
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 10)
    ordered = np.outer(axis < 0.5, axis < 0.5)[..., None] * rng.choice([-1, 1], (10, 10, 300))
    chance = 0.5 + 0.4 * ordered[..., None, None] * (-1) ** np.indices((4, 4)).sum(axis=0)
    np.savez(path, snapshots=(rng.random(chance.shape) < chance).astype(np.int8), a=axis, b=axis)
    return path


def test_the_six_steps_and_a_restart(browse, audit, tmp_path):
    with serving(tmp_path / "home") as server:
        screen = browse(server.link)
        assert server.key not in screen.page.url
        audit(screen, "home")
        screen.upload("Drop your snapshots", checkerboard_corner(tmp_path / "corner.npz"))
        screen.sees("30,000 (300 per point)")
        audit(screen, "upload")
        screen.press("Keep this data set")
        screen.sees("S(q) at (π, π)", ".rail")
        audit(screen, "first-look")

        screen.train()
        screen.sees("2 regimes", ".details")
        audit(screen, "regimes")
        z1 = screen.numbers()
        corner = (z1["a"] < 0.5) & (z1["b"] < 0.5)
        assert abs(np.corrcoef(z1.iloc[:, 2], corner)[0, 1]) > 0.95

        screen.click(1 / 9, 2 / 9)
        screen.sees("a = 0.1111, b = 0.2222", ".details")
        screen.sees("Conditional probabilities", ".details")
        screen.sees("Single shots", ".details")
        audit(screen, "point")

        screen.lasso((-0.04, 0.5), (-0.04, 0.5))
        screen.sees("25 points in")
        formula = screen.find_formula()
        assert formula["auc_points"] == 1
        screen.sees("Formula f", ".canvas")
        audit(screen, "formula")
        link = urlsplit(screen.share()).path
        screen.page.close()

    with serving(tmp_path / "home") as server:
        guest = browse(server.origin + link)
        assert guest.formula() == formula
        guest.sees("25 points in")
        guest.click(1 / 9, 2 / 9)
        guest.sees("Raw shots were not shared")
        screen = browse(f"{server.link}&page=links")
        audit(screen, "links")
        screen.press("Revoke")
        screen.sees("No link yet")
        assert httpx.get(server.origin + link, trust_env=False).status_code == 404


def test_a_quench_on_real_hardware(owner, browse, audit, test_data):
    screen = owner()
    screen.upload("Drop your snapshots", test_data / "public/aquila-quench/lgt-job.json")
    screen.sees("9,693")
    screen.press("Keep this data set")
    screen.train()
    curve = screen.numbers()
    z1 = curve.iloc[:, 1].to_numpy()
    assert (curve["standard error"] > 0).all()
    # The staggered order decays until 0.35, and has partly revived at 0.65.
    assert 0.2 < (z1[13] - z1[7]) / (z1[0] - z1[7]) < 0.9
    screen.click(0.35, z1[7])
    screen.sees("run_time = 0.35", ".details")
    audit(screen, "curve")
    screen.lasso((-0.02, 0.12), (z1[:3].min() - 0.1, z1[:3].max() + 0.1))
    screen.sees("3 points in")
    formula = screen.find_formula()
    assert formula["significant"]
    assert browse(screen.share()).formula() == formula


def test_data_with_no_signal_is_said_to_have_none(server, owner, audit, tmp_path):
    shots, axis = np.random.default_rng(0).integers(2, size=(6, 6, 300, 3, 3)), np.arange(6)
    np.savez(tmp_path / "noise.npz", snapshots=shots, a=axis, b=axis)
    screen = owner(data=server.api.add(tmp_path / "noise.npz"))
    screen.press("Train")
    screen.sees("No structure found", ".details")
    audit(screen, "no-structure")
    screen.lasso((-0.3, 2.5), (-0.3, 2.5))
    screen.press("Find a formula")
    screen.sees("No formula", ".details")

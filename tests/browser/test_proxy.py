"""Sign-in, uploads and links behind a proxy with a path prefix."""

import pytest

from tests.browser.proxy import proxying
from tests.shot_files import series, written

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("strips", [False, True], ids=["passed on", "stripped"])
def test_a_member_signs_in_uploads_and_shares_through_a_proxy(server, browse, tmp_path, strips):
    prefix, name = server.url.removeprefix(server.origin), f"remote {int(strips)}"
    member = server.api.call("POST", "/members", {"name": name})
    with proxying(server.origin, prefix, strips) as origin:
        screen = browse(f"{origin}{prefix}/?page=jobs")
        screen.page.get_by_label("Key").fill(member["key"])
        screen.press("Sign in")
        screen.sees("Queues:")
        screen.press("Phasescope")
        screen.upload("Drop your snapshots", *written(tmp_path, series(0, 1, 2)))
        screen.sees("Is this your data?")
        screen.press("Keep this data set")
        screen.sees("delta", ".canvas")
        link = screen.share()
        assert link.startswith(f"{origin}{prefix}/s/")

        guest = browse(link)
        guest.sees("delta", ".canvas")
        assert guest.view == screen.view
        screen.press("Links")
        screen.sees(f"by {name}", "tbody tr")
        screen.press("Revoke")
        guest.page.get_by_role("button", name="Point", exact=True).click()
        guest.sees("This link has expired or was revoked")

        screen.press("Sign out")
        screen.sees("Enter your key")
        assert screen.page.url == f"{origin}{prefix}/"
    server.api.call("DELETE", f"/members/{member['id']}")
    # The browser logs the status of each refusal.
    screen.errors = [error for error in screen.errors if "401" not in error]
    guest.errors = [error for error in guest.errors if "404" not in error]

"""One router for each resource. Plain `def` routes run in threads, off the event loop."""

import re
from urllib.parse import quote

from fastapi import Response


def saved_as(*parts: str) -> dict[str, str]:
    """Headers that make a browser save a response, under a name that is harmless anywhere."""
    name = re.sub(r"[^\w.=+-]+", "_", "-".join(part[:80] for part in parts if part)).lstrip(".-=+")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}


def download(text: str, media_type: str, *name: str) -> Response:
    return Response(text, media_type=media_type, headers=saved_as(*name))

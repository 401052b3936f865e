"""One router for each resource. Plain `def` routes run in threads, off the event loop."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from fastapi import HTTPException, Response

from phasescope.exports import Content, text_of

_MEDIA_TYPES = {"csv": "text/csv", "html": "text/html", "json": "application/json"}


def saved_as(*parts: str) -> dict[str, str]:
    """Headers that make a browser save a response, under a name that is harmless anywhere."""
    name = re.sub(r"[^\w.=+-]+", "_", "-".join(part[:80] for part in parts if part)).lstrip(".-=+")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}


def download(files: Mapping[str, Content], file: str, owner: str = "") -> Response:
    """One of a result's files, to be saved under its own name after its `owner`'s."""
    if file not in files:
        raise HTTPException(404, f"This result has no {file}.")
    media_type = _MEDIA_TYPES.get(file.rpartition(".")[2], "text/plain")
    return Response(text_of(files[file]), media_type=media_type, headers=saved_as(owner, file))

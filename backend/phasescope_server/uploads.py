"""Files from a multipart request, streamed to disk under the names that they came with."""

import errno
from collections.abc import AsyncIterator
from pathlib import Path, PurePosixPath

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import File, FormParser, parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from phasescope.errors import PhasescopeError
from phasescope.folders import whole_folder
from phasescope.readers.limits import FILES
from phasescope_server.schemas import Upload
from phasescope_server.store import Store
from phasescope_server.tables import new_id

_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_FORM = {"type": "object", "required": ["files"], "properties": {"files": _FILES}}
OPENAPI = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}


async def receive(store: Store, request: Request) -> Upload:
    """The upload appears whole or not at all."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind != b"multipart/form-data" or b"boundary" not in options:
        raise PhasescopeError("Send the files as multipart/form-data, in the field `files`.")
    upload = Upload(id=new_id(), files=[])
    writing = whole_folder(store.uploads / upload.id)
    scratch = writing.__enter__()
    try:
        await _parse(request.stream(), options[b"boundary"], scratch, upload.files)
    except BaseException as error:
        writing.__exit__(type(error), error, error.__traceback__)
        raise
    # Waiting for gigabytes to reach the disk must not hold up other requests.
    await run_in_threadpool(writing.__exit__, None, None, None)
    return upload


async def _parse(
    body: AsyncIterator[bytes], boundary: bytes, folder: Path, names: list[str]
) -> None:
    ended = []

    def keep(file: File) -> None:
        if len(names) == FILES:
            raise PhasescopeError(f"An upload may hold {FILES:,} files. Send fewer, larger ones.")
        if file.in_memory:
            file.flush_to_disk()
        file.close()
        name = (file.file_name or b"").decode(errors="replace")
        names.append(_place(Path((file.actual_file_name or b"").decode()), folder, name))

    config = {"UPLOAD_DIR": str(folder), "UPLOAD_DELETE_TMP": False, "MAX_FIELD_SIZE": 2**16}
    try:
        parser = FormParser(
            "multipart/form-data", None, keep, lambda: ended.append(True), boundary, config=config
        )
        async for chunk in body:
            await run_in_threadpool(parser.write, chunk)
    except FormParserError as error:
        if isinstance(error.__context__, OSError):
            raise error.__context__ from None
        raise PhasescopeError(f"The upload is not valid multipart data: {error}") from None
    if not ended:
        raise PhasescopeError("The upload was cut short. Send it again.")
    if not names:
        raise PhasescopeError("The upload holds no file. Send them in the field `files`.")


def _place(file: Path, folder: Path, name: str) -> str:
    parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
    if not parts or ".." in parts or "\0" in name or len(parts) > 32:
        raise PhasescopeError(f"{name!r} cannot be the name of an uploaded file.")
    target = folder.joinpath(*parts)
    try:
        if target.exists():
            raise FileExistsError
        target.parent.mkdir(parents=True, exist_ok=True)
        file.rename(target)
    except (FileExistsError, NotADirectoryError):
        raise PhasescopeError(
            f"{name}: two files have this name. Send their folder, or a zip of it."
        ) from None
    except OSError as error:
        if error.errno != errno.ENAMETOOLONG:
            raise
        raise PhasescopeError(f"{name[:60]}…: the name is too long.") from None
    return "/".join(parts)

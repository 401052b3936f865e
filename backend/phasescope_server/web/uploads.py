"""Files from a multipart request, streamed to disk under the names that they came with."""

import errno
import shutil
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from fastapi import HTTPException
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from phasescope.errors import PhasescopeError
from phasescope.folders import whole_folder
from phasescope.readers.limits import FILES
from phasescope_server.problems import DISK_FULL, UPLOAD_GONE
from phasescope_server.schemas import Upload
from phasescope_server.storage.store import Store
from phasescope_server.storage.tables import new_id

_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_FORM = {"type": "object", "required": ["files"], "properties": {"files": _FILES}}
OPENAPI = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}


async def receive(store: Store, request: Request) -> Upload:
    """The upload appears whole or not at all."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind != b"multipart/form-data" or b"boundary" not in options:
        raise PhasescopeError("Send the files as multipart/form-data, in the field `files`.")
    if not store.has_room(int(request.headers.get("content-length", 0))):
        raise HTTPException(507, DISK_FULL)
    upload = new_id()
    writing = whole_folder(store.uploads / upload)
    scratch = writing.__enter__()
    try:
        names = await _parse(request.stream(), options[b"boundary"], scratch)
    except BaseException as error:
        writing.__exit__(type(error), error, error.__traceback__)
        raise
    # Waiting for gigabytes to reach the disk must not hold up other requests.
    await run_in_threadpool(writing.__exit__, None, None, None)
    return Upload(id=upload, files=names)


def file_names(store: Store, upload: str) -> list[str]:
    """Empty once the upload is no longer kept."""
    folder = store.uploads / upload
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def replace_file(store: Store, upload: str, name: str, by: str) -> None:
    """Put the one file of the upload `by` where `name` was. It keeps its name, which may give θ."""
    names, new = file_names(store, upload), file_names(store, by)
    if name not in names:
        raise HTTPException(404, f"This upload holds no {name}." if names else UPLOAD_GONE)
    if len(new) != 1 or by == upload:
        raise PhasescopeError(f"Choose one file to take the place of {name}.")
    old = store.uploads / upload / name
    target = old.with_name(PurePosixPath(new[0]).name)
    if target != old and target.exists():
        raise PhasescopeError(f"{target.name} is another file of this upload. Choose a new one.")
    (store.uploads / by / new[0]).replace(target)
    if target != old:
        old.unlink()
    shutil.rmtree(store.uploads / by)


async def _parse(body: AsyncIterator[bytes], boundary: bytes, folder: Path) -> list[str]:
    with closing(_Parts(folder)) as parts:
        try:
            parser = parts.parser(boundary)
            async for chunk in body:
                await run_in_threadpool(parser.write, chunk)
        except FormParserError as error:
            raise PhasescopeError(f"The upload is not valid multipart data: {error}") from None
    if not parts.complete:
        raise PhasescopeError("The upload was cut short. Send it again.")
    if not parts.names:
        raise PhasescopeError("The upload holds no file. Send them in the field `files`.")
    return parts.names


class _Parts:
    """Writes each part that has a file name into a folder.

    The library's `FormParser` hides the file that it is writing. After a refusal that file would
    stay open, and hold on to its room on the disk.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.names: list[str] = []
        self.complete = False
        self.file: BinaryIO | None = None
        self.header, self.value = bytearray(), bytearray()

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self.header.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self.value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_part_data": self._write,
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )

    def close(self) -> None:
        # What is left in the buffer of an abandoned file may not fit on the disk.
        with suppress(OSError):
            self._end_part()

    def _end_header(self) -> None:
        if self.header.lower() == b"content-disposition":
            name = parse_options_header(bytes(self.value))[1].get(b"filename")
            if name is not None:
                self._start_file(name.decode(errors="replace"))
        self.header.clear()
        self.value.clear()

    def _start_file(self, name: str) -> None:
        if len(self.names) == FILES:
            raise PhasescopeError(f"An upload may hold {FILES:,} files. Send fewer, larger ones.")
        parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
        if not parts or ".." in parts or "\0" in name or len(parts) > 32:
            raise PhasescopeError(f"{name!r} cannot be the name of an uploaded file.")
        self._end_part()
        self.file = _create(self.folder.joinpath(*parts), name)
        self.names.append("/".join(parts))

    def _write(self, data: bytes, start: int, end: int) -> None:
        if self.file:
            self.file.write(data[start:end])

    def _end_part(self) -> None:
        file, self.file = self.file, None
        if file:
            file.close()

    def _end(self) -> None:
        self.complete = True


def _create(target: Path, name: str) -> BinaryIO:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        return target.open("xb")
    except (FileExistsError, NotADirectoryError):
        raise PhasescopeError(
            f"{name}: two files have this name. Send their folder, or a zip of it."
        ) from None
    except OSError as error:
        if error.errno != errno.ENAMETOOLONG:
            raise
        raise PhasescopeError(f"{name[:60]}…: the name is too long.") from None

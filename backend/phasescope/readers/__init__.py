"""Reading the files that labs have. Each reader yields records; one step makes the Dataset."""

import os
import re
import tempfile
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from phasescope.choosing import with_fields
from phasescope.data import Dataset
from phasescope.progress import Progress, reporting
from phasescope.readers import limits
from phasescope.readers.assemble import Reading, assemble
from phasescope.readers.growing import extend
from phasescope.readers.options import ReadOptions
from phasescope.readers.records import Log, Question
from phasescope.readers.summary import describe
from phasescope.readers.writing import save

__all__ = [
    "Question",
    "ReadOptions",
    "Reading",
    "describe",
    "extend",
    "limits",
    "load",
    "read",
    "save",
]


def read(
    source: Any, options: ReadOptions | None = None, progress: Progress | None = None
) -> Reading:
    """The data in `source`, with what was chosen and skipped. An ambiguity raises `Question`."""
    from phasescope.readers import atoms, files, formats, selection

    log = Log(options or ReadOptions())
    paths = [source] if isinstance(source, str | os.PathLike) else source
    if isinstance(paths, list | tuple) and all(map(_is_path, paths)):
        given = [Path(path).expanduser() for path in paths]
        with tempfile.TemporaryDirectory() as scratch, reporting(progress) as report:
            root, found = files.gather(given, Path(scratch), log)
            records = selection.read_all(found, log, report)
        tops = {PurePosixPath(record.source).parts[0] for record in records}
        name = files.stem(tops.pop()) if len(tops) == 1 else root.name
    else:
        name = type(source).__name__
        objects = formats.read_object(source, log)
        records = [replace(record, source=record.source or name) for record in objects]
    return assemble(atoms.post_select(records, log), name, log)


def _is_path(item: Any) -> bool:
    bits = isinstance(item, str) and re.fullmatch("[01]+", item) and not os.access(item, os.F_OK)
    return isinstance(item, str | os.PathLike) and not bits


def load(
    source: Any,
    options: ReadOptions | None = None,
    *,
    progress: Progress | None = None,
    **fields: Any,
) -> Dataset:
    """Read a file, a folder, a zip or a list of them; or an array, named arrays, counts or a frame.

    Keywords are the fields of `ReadOptions`. What was chosen is in the data set's `notes`.
    """
    return read(source, with_fields(ReadOptions, options, fields), progress).data

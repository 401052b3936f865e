"""Reading the files that labs have. Each reader yields records; one step makes the Dataset."""

import os
import re
import tempfile
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from phasescope.data import Dataset
from phasescope.option_types import with_fields
from phasescope.progress import Progress, reporting
from phasescope.readers import limits
from phasescope.readers.assembly.pairing import FileTheta, theta_text
from phasescope.readers.assembly.reading import Reading, assemble
from phasescope.readers.errors import Question, ReadError
from phasescope.readers.joining import extend
from phasescope.readers.log import Choice, Log
from phasescope.readers.options import ReadOptions, Series
from phasescope.readers.summary import describe
from phasescope.readers.writing import save

__all__ = [
    "Choice",
    "FileTheta",
    "Question",
    "ReadError",
    "ReadOptions",
    "Reading",
    "Series",
    "describe",
    "extend",
    "limits",
    "load",
    "read",
    "save",
    "theta_text",
]


def read(
    source: Any,
    options: ReadOptions | None = None,
    progress: Progress | None = None,
    series: Series | None = None,
) -> Reading:
    """The data in `source`, with what was chosen and skipped. An ambiguity raises `Question`.

    With `series`, it is read as more of that data set: with its parameters and conventions.
    """
    from phasescope.readers import files, selection
    from phasescope.readers.formats.objects import read_object

    log = Log(options or ReadOptions())
    if series is not None:
        unset = frozenset(name for name, value in log.options if value is None)
        log = Log(series.continued(log.options), joined=series.data, inherited=unset)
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
        if not (objects := read_object(source, log)):
            raise ReadError(f"This {name} holds no shots.")
        records = [replace(record, source=record.source or name) for record in objects]
    reading = assemble(records, name, log)
    log.check_applied()
    return reading


def _is_path(item: Any) -> bool:
    bits = isinstance(item, str) and re.fullmatch("[-+01]+", item) and not os.access(item, os.F_OK)
    return isinstance(item, str | os.PathLike) and not bits


def load(
    source: Any,
    options: ReadOptions | None = None,
    *,
    progress: Progress | None = None,
    **fields: Any,
) -> Dataset:
    """Read a file, a folder, a zip or a list of them, or shots that are already in Python.

    These may be arrays, bit strings, counts, a frame, an xarray object, a vendor's result, or a
    list or dict of such. Keywords are the fields of `ReadOptions`, and one that applies to nothing
    is refused. What was chosen is in the data set's `notes`.

        data = load("sweep/", lattice="8x8")
        data = load(job.result(), theta="t=0:3:4")
    """
    return read(source, with_fields(ReadOptions, options, fields), progress).data

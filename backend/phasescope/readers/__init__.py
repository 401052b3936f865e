"""Reading the files that labs have. Each reader yields records; one step makes the Dataset."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from phasescope.choosing import with_fields
from phasescope.data import Dataset
from phasescope.progress import Progress, reporting
from phasescope.readers import atoms, files, formats, limits
from phasescope.readers.assemble import Reading, assemble
from phasescope.readers.growing import extend
from phasescope.readers.options import ReadOptions
from phasescope.readers.records import Log, Question, naming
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
    paths: Any, options: ReadOptions | None = None, progress: Progress | None = None
) -> Reading:
    log = Log(options or ReadOptions())
    given = [Path(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    records = []
    with tempfile.TemporaryDirectory() as scratch:
        found = files.gather(given, Path(scratch), log)
        for file in found:
            with naming(file.name):
                records += formats.read_file(file, log)
    return assemble(atoms.post_select(records, log), Path(found[0].name).stem, log)


def load(
    source: Any,
    options: ReadOptions | None = None,
    *,
    progress: Progress | None = None,
    **fields: Any,
) -> Dataset:
    return read(source, with_fields(ReadOptions, options, fields), progress).data

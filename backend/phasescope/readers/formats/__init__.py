"""Which module reads a file. To add a format, write one like these and enter it in `FORMATS`.

A vendor's result, which comes as JSON or as an object in Python, is entered in `vendors`.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol

from phasescope.errors import PhasescopeError
from phasescope.readers.errors import NotShots
from phasescope.readers.files import File, blaming_the_file
from phasescope.readers.formats import (
    hdf5,
    json_files,
    labscript,
    matlab,
    netcdf,
    npy,
    parquet,
    pickles,
    sheets,
    text_files,
    yaml_files,
)
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.theta.sidecars import Item


class Format(Protocol):
    def claims(self, file: File) -> bool:
        """Whether the file's first bytes or its name say that it is in this format."""

    def read(self, file: File, log: Log) -> Iterable[Item]:
        """Its records of shots, or its settings for other files."""


FORMATS: tuple[Format, ...] = (
    pickles,
    matlab,
    netcdf,
    labscript,
    hdf5,
    parquet,
    sheets,
    npy,
    yaml_files,
    json_files,
    text_files,
)
"""The first that claims a file reads it, so a format comes before the one that it is built on."""


def read_file(file: File, log: Log) -> list[Item]:
    try:
        with blaming_the_file():
            if not file.start:
                raise NotShots("It is empty.")
            reader = next((entry for entry in FORMATS if entry.claims(file)), None)
            if reader is None:
                raise NotShots("It is in no format that Phasescope reads.")
            items = list(reader.read(file, log))
    except PhasescopeError:
        # If `advance` raised it, it was a cancellation and no fault of the file.
        log.advance(1)
        raise
    if not items:
        raise NotShots("It holds no shots.")
    return [
        replace(i.within(file.name), file=file.name)
        if isinstance(i, Record)
        else replace(i, source=file.name)
        for i in items
    ]

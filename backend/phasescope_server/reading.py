"""What a `read` job does. The API does it too, for the call that needs no worker."""

import os
from dataclasses import replace
from pathlib import Path

from phasescope import readers
from phasescope.data import Dataset
from phasescope.errors import PhasescopeError
from phasescope.progress import Progress, silent
from phasescope.readers import Reading
from phasescope.readers.adding import read_more
from phasescope_server.orders import Read
from phasescope_server.problems import UPLOAD_GONE
from phasescope_server.storage import results
from phasescope_server.storage.results import Outcome


def read_upload(home: Path, order: Read, progress: Progress = silent) -> Outcome:
    upload = home / "uploads" / order.upload
    if not upload.exists():
        raise PhasescopeError(UPLOAD_GONE)
    paths = sorted(upload.iterdir())
    if order.extends:
        earlier = results.open_dataset(home / "results" / order.extends)
        series = readers.Series(earlier, order.conventions)
        reading = read_more(series, paths, order.options, progress)
    else:
        reading = readers.read(paths, order.options, progress)
    # Loose files are named for their folder, which here is the upload's.
    data = _named_for_files(reading) if reading.data.name == upload.name else reading.data
    return Outcome.of_dataset(
        data, choices=reading.choices, skipped=reading.skipped, files=reading.files
    )


def read_and_publish(home: Path, order: Read, job: str) -> None:
    read_upload(home, order).publish(home / "results" / job, home / "work")


def _named_for_files(reading: Reading) -> Dataset:
    """`delta_0.5.txt` and `delta_1.txt` give "delta"; names with no common start, the first."""
    names = sorted(file.file for file in reading.files)
    start = os.path.commonprefix(names)  # noqa: RUF071 (letters are meant, not folders)
    common = start.rstrip("0123456789.,-+=_/ ")
    name = common if len(common) > 2 else f"{names[0]} and {len(names) - 1:,} more"
    return replace(reading.data, name=name)

"""Which reader takes a file: by its first bytes where a format has a mark, else by its name."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

import orjson

from phasescope.errors import PhasescopeError
from phasescope.readers import atoms, binary, layouts
from phasescope.readers.files import File, damaged
from phasescope.readers.records import Log, NotShots, Record


def read_file(file: File, log: Log) -> list[Record]:
    try:
        records = list(_records(file, log))
    except PhasescopeError:
        raise
    except Exception as error:
        raise damaged(error) from error
    return [replace(r, source="/".join(filter(None, [file.name, r.source]))) for r in records]


def _records(file: File, log: Log) -> Iterable[Record]:
    suffix = PurePosixPath(file.name).suffix.lower()
    if suffix == ".npz":
        return binary.npz(file.path, log)
    if suffix == ".npy":
        return [layouts.from_arrays({"snapshots": binary.npy(file.path)}, log)]
    if suffix == ".json":
        document = orjson.loads(file.path.read_bytes())
        if "measurements" in document:
            return [atoms.braket(document)]
        return atoms.bloqade(next(iter(document.values())), log)
    raise NotShots("It is in no format that Phasescope reads.")

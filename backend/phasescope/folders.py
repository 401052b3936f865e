"""Stored records: a folder of `.npy` arrays beside a versioned `record.json`."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError

FORMAT = 2


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `folder` once all of it is on disk, or else vanishes.

    `folder` must not hold anything yet: records never change.
    """
    if folder.exists() and any(folder.iterdir()):
        raise PhasescopeError(f"{folder} already holds other files. Move it, or write elsewhere.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=folder.parent, prefix=".partial-"))
    try:
        yield scratch
        for path in scratch.rglob("*"):
            if path.is_file():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
        scratch.chmod(folder.parent.stat().st_mode)
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_record(folder: Path, facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Write into a folder from `whole_folder`. Array names are ours, never a user's."""
    (folder / "record.json").write_text(json.dumps({"format": FORMAT, **facts}), encoding="utf-8")
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def read_record(
    folder: Path, upgrade: Callable[[dict[str, Any], dict[str, Array]], None] | None = None
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The facts and the read-only arrays of a record. Large arrays are mapped, not read.

    `upgrade` rewrites those of format 1 in place, if this kind of record has changed since.
    """
    facts = json.loads((folder / "record.json").read_text(encoding="utf-8"))
    if (version := facts.pop("format")) > FORMAT:
        raise PhasescopeError(
            f"{folder.name} was written by a newer Phasescope. Upgrade to open it."
        )
    arrays = {
        path.stem: np.asarray(np.load(path, mmap_mode="r" if path.stat().st_size > 2**20 else None))
        for path in folder.glob("*.npy")
    }
    if version == 1 and upgrade:
        upgrade(facts, arrays)
    return facts, arrays

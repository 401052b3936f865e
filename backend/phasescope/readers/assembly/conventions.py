"""What is settled once for all files: where site 0 is, and what two images of atoms mean."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import named_for
from phasescope.readers.errors import ReadError, naming
from phasescope.readers.log import Log
from phasescope.readers.records import Record


def with_site_order(records: Sequence[Record], log: Log) -> list[Record]:
    """With site 0 first. The option holds for every file, and without it each format's rule."""
    first = {record.bit_order: record for record in records[::-1]}
    sides = ["left", "right"]
    if "right" in first and "unstated" in first:
        question = (
            f"{first['right'].source} is Qiskit's, with site 0 on the right, but "
            f"{first['unstated'].source} does not say. Where is it in all files?"
        )
        log.ask("bit_order", sides[::-1], question)
    elif "right" in first:
        log.choose("bit_order", "right", sides, "Qiskit writes qubit 0 on the right.")
    elif "unstated" in first:
        reason = "The files do not say where site 0 is. Qiskit's counts have it on the right."
        log.choose("bit_order", "left", sides, reason)
    elif log.options.bit_order:
        log.choose("bit_order", "left", sides, "")
    return [
        _mirrored(record) if (log.options.bit_order or record.bit_order) == "right" else record
        for record in records
    ]


def _mirrored(record: Record) -> Record:
    return replace(
        record,
        channels={name: values[:, ::-1] for name, values in record.channels.items()},
        bases=None if record.bases is None else record.bases[:, ::-1],
    )


def rydberg(pre: Array, post: Array) -> Array:
    """Rydberg occupations from whether each trap was filled before and after; NaN if never."""
    if not np.isin([pre, post], (0, 1)).all():
        raise ReadError("The sequences before and after a shot must hold only 0 and 1.")
    # An atom in the Rydberg state is pushed out of its trap, so it is absent afterwards.
    return np.where(pre == 1, 1 - post, np.nan).astype(np.float16)


def with_occupations(record: Record) -> Record:
    """Two channels `pre_sequence` and `post_sequence`, from any format, are one of occupations."""
    pre = next(filter(named_for.pre_sequence, record.channels), None)
    post = next(filter(named_for.post_sequence, record.channels), None)
    if pre is None or post is None:
        return record
    with naming(record.source, record.file):
        excited = rydberg(record.channels[pre], record.channels[post])
    return replace(record, channels={"n": excited}, atoms=True, bit_order="left")

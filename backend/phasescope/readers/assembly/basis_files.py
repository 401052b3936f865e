"""Bases that are not in the file of outcomes: in a file of their own, or in the file's name."""

import re
from collections.abc import Sequence

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import named_for
from phasescope.readers.errors import naming
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables import strings
from phasescope.readers.theta.labels import NUMBER


def numbered_bases(numbers: Array, stem: str, log: Log) -> Record | None:
    """Numbers in a file named for bases, among other files, are bases."""
    named = named_for.bases.regex.search(stem)
    if not (named and log.files and numbers.ndim == 2 and np.isin((2, 3), numbers).any()):
        return None
    name = "recipes" if named[0].lower().startswith("recipe") else "bases"
    return Record({}, bases=strings.basis_indices(numbers, name, log))


def with_bases(found: Sequence[Record]) -> list[Record]:
    """The records of outcomes, completed by those that hold bases alone."""
    records = [record for record in found if record.channels]
    basis_files = [record for record in found if not record.channels]
    if not basis_files:
        return _with_named_bases(records)
    by_numbers: dict[tuple[str, ...], list[Record]] = {}
    for partner in basis_files:
        by_numbers.setdefault(_numbers(partner), []).append(partner)
    others = basis_files if len(records) == 1 else by_numbers.get((), [])
    return [_with_partner(record, by_numbers.get(_numbers(record), others)) for record in records]


def _numbers(record: Record) -> tuple[str, ...]:
    return tuple(re.findall(NUMBER, record.source))


def _with_partner(record: Record, basis_files: Sequence[Record]) -> Record:
    """Of the files with the right numbers in their names, the one with the most words in common."""
    if record.bases is not None:
        return record

    def likeness(partner: Record) -> tuple[bool, int]:
        ours, theirs = (set(re.split(r"[\W_]+", r.source.casefold())) for r in (record, partner))
        return partner.rows == record.rows, len(ours & theirs)

    ranked = sorted(basis_files, key=likeness, reverse=True)
    if not ranked or (len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1])):
        raise record.error("No one file of bases has a name that matches it.")
    with naming(f"{ranked[0].source} beside {record.source}", ranked[0].file):
        return record.with_bases(ranked[0].matrix)


def _with_named_bases(records: list[Record]) -> list[Record]:
    """One file for each string of bases, such as `counts_XXZ.json`, or for X, Y and Z."""
    words = [re.findall(r"(?<![^\W_])[XYZxyz]+(?![^\W_]|=|_-?\d)", r.source) for r in records]
    found = [
        next((word.upper() for word in own[::-1] if len(word) in (1, record.sites)), "")
        for own, record in zip(words, records, strict=True)
    ]
    if not all(found) or len(set(found)) < 2 or any(r.bases is not None for r in records):
        return records
    return [strings.in_basis(record, word) for record, word in zip(records, found, strict=True)]

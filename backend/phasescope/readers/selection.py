"""Reading many files, of which some are shots, some describe those, and some are something else."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from phasescope.errors import PhasescopeError
from phasescope.progress import Progress, Update
from phasescope.readers import named_for
from phasescope.readers.assembly import basis_files
from phasescope.readers.assembly.values import is_discrete
from phasescope.readers.errors import NotShots, Question, ReadError, naming
from phasescope.readers.files import File, stem
from phasescope.readers.formats import read_file
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.theta import sidecars
from phasescope.readers.theta.labels import NUMBER, labels, pattern
from phasescope.readers.theta.sidecars import Item

_OF_EACH_FILE = ("layout", "axes", "channels", "transpose", "counts")
"""Options that would mix two readings if they applied to some files only."""


class _Kind(NamedTuple):
    discrete: bool
    sites: int


@dataclass(frozen=True, eq=False)
class _Attempt:
    file: File
    log: Log
    items: Sequence[Item] = ()
    error: PhasescopeError | None = None

    @property
    def shots(self) -> list[Record]:
        return [item for item in self.items if isinstance(item, Record) and item.channels]

    @cached_property
    def kinds(self) -> list[tuple[_Kind, Record]]:
        return [(_Kind(is_discrete(r), r.sites), r) for r in self.shots if r.rows]


def read_all(files: Sequence[File], log: Log, progress: Progress) -> list[Record]:
    """A file that fails or differs is an error if it resembles the shots, and else is skipped."""
    files = _bundled(files)
    names = {name for file in files for name in sidecars.spellings(file.name)}
    known = frozenset(name for name in names if len(files) > 1 and not re.fullmatch(NUMBER, name))

    def attempt(index: int, sites: int | None = None) -> _Attempt:
        def advance(fraction: float) -> None:
            progress(Update((index + fraction) / len(files), "Reading"))

        own = Log(log.options, known, sites, advance, inherited=log.inherited)
        advance(0)
        try:
            return _Attempt(files[index], own, read_file(files[index], own))
        except PhasescopeError as error:
            return _Attempt(files[index], own, error=error)

    attempts = [attempt(index) for index in range(len(files))]
    weights: Counter[_Kind] = Counter()
    for kind, record in (pair for tried in attempts for pair in tried.kinds):
        # Correlators and other results that lie beside shots are real numbers.
        weights[kind] += record.matrix.size * (100 if kind.discrete and kind.sites > 1 else 1)
    if not weights:
        return _nothing(attempts)
    [(best, _)] = weights.most_common(1)
    for index, tried in enumerate(attempts):
        # Bit strings that lost their leading zeros are as wide as those of the other files.
        if getattr(tried.error, "option", None) == "lattice":
            attempts[index] = attempt(index, best.sites)
    kept = _like_the_best(attempts, best, log)
    _merge_logs(kept, log)
    items = [item for tried in kept for item in tried.items]
    records = basis_files.with_bases([item for item in items if isinstance(item, Record)])
    tables = [item for item in items if isinstance(item, sidecars.Settings)]
    return _without_copies(sidecars.with_settings(records, tables, log), log)


def _like_the_best(attempts: Sequence[_Attempt], best: _Kind, log: Log) -> list[_Attempt]:
    """Without the files that resemble the usual shots neither in name nor in content."""
    usual = [tried.file for tried in attempts if best in dict(tried.kinds)]
    patterns, suffixes = {pattern(file.name) for file in usual}, {file.suffix for file in usual}
    smallest = min(file.path.stat().st_size for file in usual)
    kept = []
    for tried in attempts:
        file, in_series = tried.file, pattern(tried.file.name) in patterns
        alike = file.suffix in suffixes and 2 * file.path.stat().st_size >= smallest
        if tried.error is not None:
            needed = b"\0" in file.start or alike or named_for.bases.regex.search(file.name)
            if in_series or (needed and not isinstance(tried.error, NotShots)):
                with naming(file.name, file.name):
                    raise tried.error
            log.skip(file.name, str(tried.error).partition("\n")[0])
            continue
        kind, record = tried.kinds[0] if tried.kinds else (best, None)
        like_shots = kind.discrete == best.discrete and (alike or kind.sites > 3)
        if not record or in_series or like_shots:
            kept.append(tried)
        else:
            what = f"{record.rows:,} rows of {record.sites:,} values"
            log.skip(file.name, f"Its {what} are unlike the shots in the other files.")
    return kept


def _merge_logs(attempts: Sequence[_Attempt], log: Log) -> None:
    """What was chosen or asked for holds for every file of shots, or the conflict is named."""
    chooser: dict[str, str] = {}
    for tried in attempts:
        name, own = tried.file.name, tried.log
        for option, choice in own.choices.items():
            first = log.choices.setdefault(option, choice)
            # Files may call their channels and columns differently, which is checked later.
            if first.value != choice.value and option not in ("channels", "parameters"):
                question = (
                    f"{chooser[option]} reads as {first.value}, but {name} as {choice.value}. "
                    "Which holds for all files?"
                )
                raise Question(question, option, [first.value, choice.value])
            chooser.setdefault(option, name)
        if tried.shots:
            with naming(name, name):
                own.check_applied(_OF_EACH_FILE)
        log.applied |= own.applied
        log.skipped += [replace(s, source=f"{name}, {s.source}") for s in own.skipped]


def _without_copies(records: list[Record], log: Log) -> list[Record]:
    """A file that lies there twice, say zipped and unzipped, must not count twice."""
    kept, namesakes = [], dict[object, list[Record]]()
    for record in records:
        path = stem(record.source)
        key = PurePosixPath(path).name, frozenset(labels(path)), tuple(record.metadata.items())
        earlier = namesakes.setdefault(key, [])
        copies = (r for r in earlier if r.source != record.source and _same(r, record))
        if original := next(copies, None):
            log.skip(record.source, f"It holds the same shots as {original.source}.")
        else:
            earlier.append(record)
            kept.append(record)
    return kept


def _same(one: Record, other: Record) -> bool:
    parts = [[r.matrix, r.counts, r.bases, *r.theta.values()] for r in (one, other)]
    return len(parts[0]) == len(parts[1]) and all(map(np.array_equal, *parts))


def _nothing(attempts: Sequence[_Attempt]) -> list[Record]:
    """Raise the most telling error. Records with no rows are left to say what was dropped."""
    for tried in sorted(attempts, key=lambda tried: isinstance(tried.error, NotShots)):
        if tried.error:
            with naming(tried.file.name, tried.file.name):
                raise tried.error
    if empty := [record for tried in attempts for record in tried.shots]:
        return empty
    raise ReadError(f"{attempts[0].file.name}: It holds bases or θ, but no shots.")


def _bundled(files: Sequence[File]) -> list[File]:
    """`snapshots.npy` beside `J2.npy` and `h.npy` is one `.npz`, unpacked."""
    folders: dict[PurePosixPath, list[File]] = {}
    for file in files:
        if file.suffix == ".npy":
            folders.setdefault(PurePosixPath(file.name).parent, []).append(file)
    bundles, taken = {}, set()
    for arrays in folders.values():
        stems = {file.stem: file for file in arrays}
        # With samples_2.npy beside it, samples.npy is one of a series.
        series = {re.sub(r"[\W_]*\d.*", "", name) for name in stems if re.search(r"\d", name)}
        shots = (stems[name] for name in stems if named_for.shots(name) and name not in series)
        if main := next(shots, None):
            beside = tuple(file for file in arrays if file is not main)
            bundles[main.name] = replace(main, beside=beside)
            taken |= {file.name for file in beside}
    return [bundles.get(file.name, file) for file in files if file.name not in taken]

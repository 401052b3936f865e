"""Reading many files, of which some are shots, some describe those, and some are something else."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np

from phasescope.errors import PhasescopeError
from phasescope.progress import Progress, Update
from phasescope.readers.assembly import basis_files
from phasescope.readers.assembly.values import is_discrete
from phasescope.readers.errors import NotShots, Question, naming
from phasescope.readers.files import File, stem
from phasescope.readers.formats import read_file
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.theta import sidecars
from phasescope.readers.theta.labels import NUMBER, labels, pattern
from phasescope.readers.theta.sidecars import Item
from phasescope.readers.vocabulary import BASES_NAME, SHOTS_NAME

_OF_EACH_FILE = ("layout", "axes", "channels", "transpose", "counts")
"""Options that would mix two readings if they applied to some files only."""


@dataclass(frozen=True, eq=False)
class _Attempt:
    file: File
    log: Log
    items: Sequence[Item] = ()
    error: PhasescopeError | None = None

    @property
    def shots(self) -> list[Record]:
        return [item for item in self.items if isinstance(item, Record) and item.channels]


def read_all(files: Sequence[File], log: Log, progress: Progress) -> list[Record]:
    """A file that fails or differs is an error if it resembles the shots, and else is skipped."""
    files = _bundled(files)
    known = frozenset(_spellings(files) if len(files) > 1 else ())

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
    kinds = {id(r): (is_discrete(r), r.sites) for a in attempts for r in a.shots if r.rows}
    weights: Counter[tuple[bool, int]] = Counter()
    for record in (r for a in attempts for r in a.shots if r.rows):
        weights[kinds[id(record)]] += record.matrix.size
    if not weights:
        return _nothing(attempts)
    # Correlators and other results that lie beside shots are real numbers.
    best = max(weights, key=lambda kind: weights[kind] * (100 if kind[0] and kind[1] > 1 else 1))
    winners = [a.file for a in attempts if any(kinds.get(id(r)) == best for r in a.shots)]
    patterns, suffixes = {pattern(file.name) for file in winners}, {file.suffix for file in winners}
    smallest = min(file.path.stat().st_size for file in winners)
    names = {file.name for file in winners}
    kept: list[_Attempt] = []
    for index, tried in enumerate(attempts):
        file = tried.file
        if getattr(tried.error, "option", None) == "lattice":
            # Bit strings that lost their leading zeros are as wide as those of the other files.
            tried = attempt(index, best[1])
            names |= {file.name} if tried.shots else set()
        other = [r for r in tried.shots if r.rows and file.name not in names]
        alike = file.suffix in suffixes and 2 * file.path.stat().st_size >= smallest
        if tried.error is not None:
            needed = b"\0" in file.start or alike or BASES_NAME.search(file.name)
            if pattern(file.name) in patterns or (needed and not isinstance(tried.error, NotShots)):
                with naming(file.name, file.name):
                    raise tried.error
            log.skip(
                file.name,
                str(tried.error).split("\n")[0].removesuffix(" If you trust it, convert it:"),
            )
        elif other and not (
            pattern(file.name) in patterns
            or (kinds[id(other[0])][0] == best[0] and (alike or kinds[id(other[0])][1] > 3))
        ):
            what = f"{other[0].rows:,} rows of {other[0].sites:,} values"
            log.skip(file.name, f"Its {what} are unlike the shots in the other files.")
        else:
            kept.append(tried)
    _merge_logs(kept, log)
    items = [item for tried in kept for item in tried.items]
    records = basis_files.with_bases([item for item in items if isinstance(item, Record)])
    tables = [item for item in items if isinstance(item, sidecars.Settings)]
    return _without_copies(sidecars.with_settings(records, tables, log), log)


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
    failed = sorted((a for a in attempts if a.error), key=lambda a: isinstance(a.error, NotShots))
    for tried in failed[:1]:
        assert tried.error is not None
        with naming(tried.file.name, tried.file.name):
            raise tried.error
    if empty := [record for tried in attempts for record in tried.shots]:
        return empty
    raise PhasescopeError(f"{attempts[0].file.name}: It holds bases or θ, but no shots.")


def _spellings(files: Sequence[File]) -> set[str]:
    names = {name for file in files for name in sidecars.spellings(file.name)}
    return {name for name in names if not re.fullmatch(NUMBER, name)}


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
        for main in [f for s, f in stems.items() if SHOTS_NAME.fullmatch(s) and s not in series][
            :1
        ]:
            beside = tuple(file for file in arrays if file is not main)
            bundles[main.name] = replace(main, beside=beside)
            taken |= {file.name for file in beside}
    return [bundles.get(file.name, file) for file in files if file.name not in taken]

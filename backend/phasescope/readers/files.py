"""Files, folders and zips, as one list of named files."""

import errno
import fnmatch
import gzip
import itertools
import os
import re
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from phasescope.errors import PhasescopeError
from phasescope.readers import limits
from phasescope.readers.errors import Question, ReadError, naming
from phasescope.readers.log import Log, Skipped


@dataclass(frozen=True)
class File:
    name: str
    """Its path below the folder that all files share, which is all that messages show."""
    path: Path
    beside: "tuple[File, ...]" = ()
    """Arrays in files of their own that belong with this one."""

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def matches(self, *patterns: str) -> bool:
        """Whether its path or its name is one of these, which may have wildcards."""
        spellings = self.name, PurePosixPath(self.name).name
        return any(p in spellings or fnmatch.filter(spellings, p) for p in patterns)

    @cached_property
    def start(self) -> bytes:
        """Enough to tell its format: the signature of HDF5 may follow a header of 512 bytes."""
        with self.path.open("rb") as stream:
            return stream.read(520)


def listed(paths: Sequence[Path]) -> tuple[Path, list[File]]:
    """The folder that the paths share, and the files in them that are not hidden."""
    if not paths:
        raise ReadError("No files were given.")
    for path in paths:
        if not path.is_file() and not path.is_dir():
            raise ReadError(f"{path}: There is no such file or folder.")
    # Resolving links would lose the names that give θ.
    paths = [Path(os.path.normpath(path.absolute())) for path in paths]
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    inner = itertools.islice(itertools.chain(*map(_walk, paths)), limits.FILES + 1)
    files = [File(path.relative_to(root).as_posix(), path) for path in dict.fromkeys(inner)]
    limits.check(len(files), limits.FILES, "files or more")
    return root, files


def gather(paths: Sequence[Path], scratch: Path, log: Log) -> tuple[Path, list[File]]:
    """The common folder and the chosen files in natural order, with zips unpacked in `scratch`."""
    root, outer = listed(paths)
    excluded = [part.strip() for part in (log.apply("exclude") or "").split(";") if part.strip()]
    found: dict[str, File] = {}
    room = limits.UNPACKED_BYTES
    for number, packed in enumerate(outer):
        files = [packed]
        unpack = {".zip": _unzip, ".gz": _gunzip}.get(packed.path.suffix.lower())
        if unpack and not packed.matches(*excluded):
            with naming(packed.name, packed.name), blaming_the_file():
                files = unpack(packed, scratch / str(number), room)
            room -= sum(file.path.stat().st_size for file in files)
        found |= {file.name: file for file in files}
        limits.check(len(found), limits.FILES, "files")
    chosen = _chosen(list(found.values()), excluded, log)
    if not chosen:
        raise ReadError(f"{paths[0].name}: There are no files to read in it.")
    return root, sorted(chosen, key=lambda file: natural(file.name))


def _chosen(files: list[File], excluded: list[str], log: Log) -> list[File]:
    for pattern in excluded:
        if not any(file.matches(pattern) for file in files):
            raise Question(f"No file matches {pattern!r}.", "exclude")
    log.skipped += [Skipped(f.name, "You left it out.") for f in files if f.matches(*excluded)]
    wanted, files = log.apply("files") or "*", [f for f in files if not f.matches(*excluded)]
    chosen = [file for file in files if file.matches(wanted)]
    if files and not chosen:
        raise Question(f"No file matches {wanted!r}.", "files")
    return chosen


def stem(name: str) -> str:
    """A name without its extension, which the decimals of `δ=1.04` are not."""
    return re.sub(r"\.[A-Za-z]\w{0,6}(?=$|/)", "", name)


def natural(name: str) -> list[str | float]:
    """Sorts run_2 before run_10, and h_-2 before h_-1."""
    parts = re.split(r"((?<![^\W_])-\d+(?:\.\d+)?|\d+(?:\.\d+)?)", name, flags=re.ASCII)
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "__pycache__")


def _walk(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if not _hidden(name)]
        paths = (Path(folder, name) for name in names if not _hidden(name))
        yield from (file for file in paths if file.is_file())


def _unzip(zipped: File, folder: Path, room: int) -> list[File]:
    """Entries are written under numbers, so their names cannot lead outside `folder`."""
    files = []
    folder.mkdir()
    with zipfile.ZipFile(zipped.path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        limits.check(len(entries), limits.FILES, "files")
        limits.check(sum(entry.file_size for entry in entries), room, "unpacked bytes")
        for number, entry in enumerate(entries):
            name = PurePosixPath(_entry_name(entry).replace("\\", "/"))
            if name.is_absolute() or ".." in name.parts:
                raise ReadError(f"Its entry {name} lies outside the archive's folder.")
            if not any(map(_hidden, name.parts)):
                files.append(File(f"{zipped.name}/{name}", folder / str(number)))
                with archive.open(entry) as packed, files[-1].path.open("wb") as plain:
                    shutil.copyfileobj(packed, plain)
    return files


def _gunzip(zipped: File, target: Path, room: int) -> list[File]:
    with gzip.open(zipped.path) as packed, target.open("wb") as plain:
        while piece := packed.read(2**22):
            limits.check(plain.tell() + len(piece), room, "unpacked bytes or more")
            plain.write(piece)
    return [File(zipped.name[:-3], target)]


def _entry_name(entry: zipfile.ZipInfo) -> str:
    # macOS and Linux write UTF-8 names such as δ=1.04 without setting the flag that says so.
    flagged = entry.flag_bits & 0x800
    return entry.filename if flagged else entry.filename.encode("cp437").decode(errors="replace")


@contextmanager
def blaming_the_file() -> Iterator[None]:
    """Make our own error of whatever a library raises on a file."""
    try:
        yield
    except PhasescopeError:
        raise
    except MemoryError:
        raise ReadError("It does not fit in this machine's memory.") from None
    except Exception as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        detail = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        detail = getattr(error, "strerror", None) or detail
        cause = f"It is damaged, cut short or not what its name says ({detail[:200]})."
        raise ReadError(cause) from error

"""What every reader yields, and the log of what was chosen and skipped on the way."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.readers.options import ReadOptions


@dataclass(frozen=True, eq=False)
class Record:
    """Rows of shots from one file or task, as the file has them."""

    channels: Mapping[str, Array]
    """(rows, sites) numbers of any type, NaN where missing. Empty for a file of bases alone."""
    theta: Mapping[str, Array] = field(default_factory=dict)
    """One value for each block of rows."""
    sizes: Array | None = None
    """(blocks,) rows in each block, if the blocks are not all equal."""
    counts: Array | None = None
    bases: Array | None = None
    """(rows, sites) index into `PAULIS`."""
    reversed: bool = False
    """Whether the file had site 0 on the right, as its bases in another file then do."""
    shape: tuple[int, ...] | None = None
    positions: Array | None = None
    metadata: Mapping[str, float] = field(default_factory=dict)
    """Numbers that may be θ or constants."""
    pulse: Mapping[str, float] = field(default_factory=dict)
    """The same from a pulse program, used only where nothing else tells points apart."""
    units: Mapping[str, str] = field(default_factory=dict)
    dropped: Mapping[str, int] = field(default_factory=dict)
    lines: Array | None = None
    """(rows,) each row's number in its file."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What one of our own files says of itself."""
    source: str = ""

    @property
    def matrix(self) -> Array:
        return np.asarray(next(iter(self.channels.values()), self.bases))

    @property
    def rows(self) -> int:
        return len(self.matrix)

    @property
    def sites(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def blocks(self) -> Array:
        """(blocks,) rows in each block of one θ."""
        count = len(next(iter(self.theta.values()), [0]))
        return np.full(count, self.rows // max(count, 1)) if self.sizes is None else self.sizes

    def within(self, part: str) -> Self:
        """With the name of the file, group or key that holds it put before its source."""
        return replace(self, source="/".join(filter(None, [part, self.source])))

    def place(self, row: int) -> str:
        return f"shot {row + 1}" if self.lines is None else f"row {self.lines[row]}"


@dataclass(frozen=True)
class Choice:
    """Something that the files left open. Setting `option` to an alternative changes it."""

    option: str
    value: str
    alternatives: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class Skipped:
    source: str
    reason: str


class NotShots(PhasescopeError):
    """A file that holds something else. It is skipped where other files hold shots."""


class Question(PhasescopeError):
    """An ambiguity that changes the physics. With no alternatives, the answer is free text."""

    def __init__(self, question: str, option: str, alternatives: Iterable[str] = ()) -> None:
        self.question, self.option, self.alternatives = question, option, tuple(alternatives)
        super().__init__(question, option, self.alternatives)

    def __str__(self) -> str:
        answers = f": {' or '.join(self.alternatives)}" if self.alternatives else ""
        return f"{self.question} Set the option {flag(self.option)}{answers}."


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


@dataclass
class Log:
    """The options going into a reader, and its choices coming out."""

    options: ReadOptions
    files: frozenset[str] = frozenset()
    """Every name by which a side table may refer to a file being read."""
    sites: int | None = None
    """The sites of the other files, once they are known."""
    advance: Callable[[float], None] = lambda fraction: None
    choices: dict[str, Choice] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)

    def choose(self, option: str, default: str, others: Iterable[str], reason: str) -> str:
        """The option's value as text if it is set, else `default`. Either way it is stated."""
        given = getattr(self.options, option)
        value = default if given is None else _text(given)
        alternatives = tuple(dict.fromkeys([value, default, *others]))
        reason = reason if given is None else "As you asked."
        self.choices.setdefault(option, Choice(option, value, alternatives, reason))
        return value

    def ask(self, option: str, alternatives: Iterable[str], question: str) -> str:
        """The option's value as text, which must be set."""
        given = getattr(self.options, option)
        if given is None:
            raise Question(question, option, alternatives)
        return self.choose(option, _text(given), alternatives, "")

    def skip(self, part: str, reason: str) -> None:
        self.skipped.append(Skipped(part, reason))


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Put the name of a file, or of a part of one, before the errors raised inside."""
    prefix = f"{source}: " if source else ""
    try:
        yield
    except Question as error:
        raise Question(prefix + error.question, error.option, error.alternatives) from None
    except PhasescopeError as error:
        raise type(error)(f"{prefix}{error}") from error.__cause__


def runs(values: Array) -> int:
    """The number of stretches of one value."""
    return int(np.count_nonzero(values[1:] != values[:-1])) + 1


def is_bit_like(values: Array) -> bool:
    """Whether the first rows hold nothing but 0, ±1 and NaN."""
    seen = values[:20_000]
    return bool(np.isin(seen[seen == seen], (-1, 0, 1)).all())


def compact(numbers: Array) -> Array:
    """The same numbers in a small type, if they are small integers or NaN."""
    if numbers.dtype.itemsize == 1 and (numbers.dtype != np.uint8 or numbers.max(initial=0) < 128):
        return numbers.view(np.int8)
    with np.errstate(invalid="ignore"):
        small = numbers.astype(np.int8)
    exact = small == numbers
    if exact.all():
        return small
    return numbers.astype(np.float16) if (exact | np.isnan(numbers)).all() else numbers

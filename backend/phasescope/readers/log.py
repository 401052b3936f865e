"""The options going into the readers, and what was chosen and skipped coming out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from phasescope.data import Dataset
from phasescope.readers.errors import Question
from phasescope.readers.options import ReadOptions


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


@dataclass
class Log:
    options: ReadOptions
    files: frozenset[str] = frozenset()
    """Every name by which a sidecar may refer to a file being read."""
    sites: int | None = None
    """The sites of the other files, once they are known."""
    advance: Callable[[float], None] = lambda fraction: None
    joined: Dataset | None = None
    """The data set that the files are to be added to."""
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

"""The options going into the readers, and what was chosen and skipped coming out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from phasescope.data import Dataset
from phasescope.readers.errors import Question, UnusedOption
from phasescope.readers.options import ReadOptions

_NOTHING_TO_DO = (("transpose", False), ("rounding", "none"), ("parameters", ("none",)))
_LISTS_OF_NAMES = ("channels", "ignore", "parameters")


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
    """An option counts as applied only once a reader says so. `check_applied` refuses the rest."""

    options: ReadOptions
    files: frozenset[str] = frozenset()
    """Every name by which a sidecar may refer to a file being read."""
    sites: int | None = None
    """The sites of the other files, once they are known."""
    advance: Callable[[float], None] = lambda fraction: None
    joined: Dataset | None = None
    """The data set that the files are to be added to."""
    inherited: frozenset[str] = frozenset()
    """The options that come from that data set, and so need not apply to anything."""
    applied: set[tuple[str, str]] = field(default_factory=set)
    """Options that took effect, each with "" and with those of its names that were found."""
    choices: dict[str, Choice] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)

    def apply(self, option: str, *names: str) -> Any:
        """The option's value, for the reader that acts on it, or on these names in it."""
        self.applied |= {(option, name) for name in ("", *names)}
        return getattr(self.options, option)

    def listed(self, option: str, names: Iterable[str]) -> list[str]:
        """Those of `names` that the option lists, in its order. Case matters only if it must."""
        names = list(names)
        found: list[str] = []
        for item in getattr(self.options, option) or ():
            alike = [name for name in names if name.casefold() == item.casefold()]
            if alike:
                self.apply(option, item)
                found += [item] if item in alike else alike
        return found

    def check_applied(self, options: Iterable[str] = ReadOptions.model_fields) -> None:
        for option in options:
            value = getattr(self.options, option)
            if value is None or option in self.inherited or (option, value) in _NOTHING_TO_DO:
                continue
            if (option, "") not in self.applied and option not in _LISTS_OF_NAMES:
                raise UnusedOption(f"The option `{option}` has nothing to act on here.", option)
            for name in value if option in _LISTS_OF_NAMES else ():
                if (option, name) not in self.applied:
                    cause = f"The option `{option}` names {name!r}, which is not there."
                    raise UnusedOption(cause, option)

    def choose(self, option: str, default: str, others: Iterable[str], reason: str) -> str:
        """The option's value as text if it is set, else `default`. Either way it is stated."""
        given = self.apply(option)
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

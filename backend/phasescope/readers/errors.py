"""Why reading stops. Messages name an option by its keyword in backticks: see `spell_options`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from phasescope.errors import PhasescopeError


class ReadError(PhasescopeError):
    """Files that cannot be read as they are."""

    file: str | None = None
    """The one file at fault, as the option `exclude` names it."""


class NotShots(ReadError):
    """A file that holds something else. It is skipped where other files hold shots."""


class Question(ReadError):
    """An ambiguity that changes the physics. With no alternatives, the answer is free text."""

    def __init__(self, question: str, option: str, alternatives: Iterable[str] = ()) -> None:
        self.option, self.alternatives = option, tuple(alternatives)
        super().__init__(question, option, self.alternatives)

    @property
    def question(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        answers = f": {' or '.join(self.alternatives)}" if self.alternatives else ""
        return f"{self.question} Set the option `{self.option}`{answers}."


class UnusedOption(Question):
    """An option that was given, but has nothing to act on."""

    def __str__(self) -> str:
        return f"{self.question} Correct it or leave it out."


@contextmanager
def naming(source: str, file: str | None = None) -> Iterator[None]:
    """Put the name of a file, or of a part of one, before the errors raised inside."""
    try:
        yield
    except PhasescopeError as error:
        named = error if isinstance(error, ReadError) else ReadError(str(error))
        if source:
            named.args = (f"{source}: {named.args[0]}", *named.args[1:])
        named.file = file or named.file
        raise named from error.__cause__

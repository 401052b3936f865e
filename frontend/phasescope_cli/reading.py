"""`FILE...` and the flags that say how to read them, for every command that takes data."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from phasescope.errors import PhasescopeError
from phasescope.option_help import READ, spell_options

if TYPE_CHECKING:
    from phasescope.readers import Reading, ReadOptions
    from phasescope.readers.log import Choice

_SWITCHES = {"periodic": "--periodic/--open", "transpose": "--transpose/--no-transpose"}
_KEYWORD = inspect.Parameter.KEYWORD_ONLY


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _parameter(name: str) -> inspect.Parameter:
    spelling = _SWITCHES.get(name, flag(name))
    option = typer.Option(spelling, help=READ[name], show_default=False)
    annotation = Annotated[bool | None if name in _SWITCHES else str | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(f"read_{name}", _KEYWORD, default=None, annotation=annotation)


def takes_files(command: Callable[..., None]) -> Callable[..., None]:
    """Put `FILE...` and the read flags in place of the first parameter: (paths, options)."""

    @functools.wraps(command)
    def wrapper(files: list[Path], **arguments: Any) -> None:
        from phasescope.option_types import with_fields
        from phasescope.readers import ReadOptions

        fields = {name: arguments.pop(f"read_{name}") for name in READ}
        try:
            command((files, with_fields(ReadOptions, None, fields)), **arguments)
        except PhasescopeError as error:
            raise PhasescopeError(spell_options(str(error), flag)) from error

    argument = typer.Argument(metavar="FILE...", help="Files, folders or zips of shots.")
    files = inspect.Parameter("files", _KEYWORD, annotation=Annotated[list[Path], argument])
    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = [files, *(p.replace(kind=_KEYWORD) for p in own), *map(_parameter, READ)]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
    return wrapper


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """The same for a first parameter that is a Dataset. What was chosen goes to stderr."""

    @functools.wraps(command)
    def wrapper(source: "tuple[list[Path], ReadOptions]", **arguments: Any) -> None:
        command(read_aloud(*source).data, **arguments)

    return takes_files(wrapper)


def read_aloud(paths: list[Path], options: "ReadOptions") -> "Reading":
    from phasescope.readers import read

    reading = read(paths, options)
    tell(reading.choices, reading.data.notes, reading.data.dropped)
    return reading


def tell(choices: "Iterable[Choice]", notes: Iterable[str], dropped: Mapping[str, int]) -> None:
    """Say what was chosen and which flag changes it, and what was skipped and dropped."""
    lines = []
    for choice in choices:
        others = choice.alternatives[1:5]
        if choice.option in _SWITCHES:
            on, off = _SWITCHES[choice.option].split("/")
            chosen, change = (on, off) if choice.value == "true" else (off, on)
        else:
            chosen = f"{flag(choice.option)} {choice.value}"
            change = f"{flag(choice.option)} {' or '.join(others) or '…'}"
        lines.append(f"Chose {chosen}. {choice.reason} To change it: {change}")
    lines += [note for note in notes if note.startswith("Skipped")]
    lines += [f"Dropped {n:,} shots: {why}." for why, n in dropped.items()]
    for line in lines:
        typer.echo(printable(spell_options(line, flag)), err=True)


def printable(text: str) -> str:
    """Names come from users' files, so they must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)

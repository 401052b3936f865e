"""How long computations report on themselves."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Update:
    """`fraction` of the work is done. `detail` holds live results, as JSON values."""

    fraction: float
    message: str
    detail: Mapping[str, Any] = field(default_factory=dict)


Progress = Callable[[Update], None]
"""Called at least every few seconds. It cancels the computation by raising."""


def silent(update: Update) -> None:
    """Ignore an update."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """Report a stage's own 0…1 as `start`…`end` of the whole."""
    return lambda u: progress(Update(start + (end - start) * u.fraction, u.message, u.detail))


@contextmanager
def reporting(progress: Progress | None) -> Iterator[Progress]:
    """Yield `progress` or, for None, a bar that shows in a terminal or a notebook."""
    if progress is not None:
        yield progress
        return
    from rich.console import Console
    from rich.progress import BarColumn, TextColumn, TimeRemainingColumn
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    hidden = not (console.is_terminal or console.is_jupyter)
    with Bar(*columns, console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task("", total=1.0)
        yield lambda u: bar.update(task, completed=u.fraction, description=u.message)

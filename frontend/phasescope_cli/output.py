"""The folder into which a command writes its results."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from phasescope.exports import Content, text_of

Out = Annotated[Path, typer.Option(help="The folder to write into.", file_okay=False)]


def make_way(folder: Path, own_file: str) -> bool:
    """Remove an earlier record, known by `own_file`, and never a folder of the user's own."""
    earlier = all((folder / name).is_file() for name in ("record.json", own_file))
    if earlier:
        shutil.rmtree(folder)
    return earlier


def write(out: Path, files: Mapping[str, Content]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (out / name).write_text(text_of(content), encoding="utf-8")
    typer.echo(f"Wrote {', '.join(files)} to {out}")

"""The folder into which a command writes its results."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from phasescope.tables import to_csv

if TYPE_CHECKING:
    import pandas as pd

Out = Annotated[Path, typer.Option(help="The folder to write into.", file_okay=False)]


def make_way(folder: Path, own_file: str) -> bool:
    """Remove an earlier record, known by `own_file`, and never a folder of the user's own."""
    earlier = all((folder / name).is_file() for name in ("record.json", own_file))
    if earlier:
        shutil.rmtree(folder)
    return earlier


def write(out: Path, files: "Mapping[str, str | dict[str, Any] | pd.DataFrame]") -> None:
    """Write text as it is, a dict as JSON and a table as CSV."""
    out.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if isinstance(content, dict):
            content = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        text = content if isinstance(content, str) else to_csv(content)
        (out / name).write_text(text, encoding="utf-8")
    typer.echo(f"Wrote {', '.join(files)} to {out}")

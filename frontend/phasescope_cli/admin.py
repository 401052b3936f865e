"""`phasescope keys`, `backup` and `restore`: looking after a deployment from its own machine."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phasescope.errors import PhasescopeError
from phasescope_cli.reading import printable
from phasescope_cli.serve import Home, deployment

if TYPE_CHECKING:
    from phasescope_server.storage.store import Store

keys = typer.Typer(help="Add, list and revoke members' keys.", no_args_is_help=True)


def _store(home: Path | None) -> "Store":
    from phasescope_server.storage.store import Store

    return Store(deployment(home)).existing()


@keys.command()
def owner(home: Home = None) -> None:
    """Print the owner's key."""
    from phasescope_server.storage.keys import owner_key

    typer.echo(owner_key(_store(home).settings))


@keys.command()
def add(name: str, home: Home = None) -> None:
    """Print a new member's key. It cannot be shown again."""
    from phasescope_server.storage.keys import add_member

    typer.echo(add_member(_store(home), name).key)


@keys.command("list")
def list_members(home: Home = None) -> None:
    """List the members."""
    from phasescope_server.storage.keys import members

    for member in members(_store(home)):
        typer.echo(printable(f"{member.created:%Y-%m-%d}  {member.name}"))


@keys.command()
def revoke(name: str, home: Home = None) -> None:
    """End a member's key, and the links that were made with it."""
    from phasescope_server.storage import keys

    if not keys.revoke(_store(home), name):
        raise PhasescopeError(f"There is no member {name!r}. See `phasescope keys list`.")


def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder.")], home: Home = None
) -> None:
    """Copy all records and results into one folder. The server may be running."""
    from phasescope_server.storage.backup import back_up

    typer.echo(f"Copied {back_up(deployment(home), folder):,} jobs to {folder}.")


def restore(
    folder: Annotated[Path, typer.Argument(help="Made by `backup`.")], home: Home = None
) -> None:
    """Fill an empty deployment from a backup."""
    from phasescope_server.storage import backup

    typer.echo(f"Restored {backup.restore(folder, deployment(home)):,} jobs.")


def make_secrets(
    folder: Path,
    database: Annotated[str, typer.Option(help="PostgreSQL's host and port.")],
    broker: Annotated[str, typer.Option(help="Redis's host and port.")],
) -> None:
    """Make passwords for PostgreSQL and Redis, once, in a folder for PHASESCOPE_SECRETS."""
    import secrets

    # The folder guards the files: the databases read them under accounts of their own.
    folder.mkdir(0o700, parents=True, exist_ok=True)

    def password(name: str, lead: str = "") -> str:
        file = folder / name
        if not file.exists() or not file.stat().st_size:
            file.write_text(f"{lead}{secrets.token_hex(24)}\n")
        return file.read_text().split()[-1]

    postgres, redis = password("postgres_password"), password("redis.conf", "requirepass ")
    url = f"postgresql+psycopg://phasescope:{postgres}@{database}/phasescope"
    (folder / "PHASESCOPE_DATABASE").write_text(url)
    (folder / "PHASESCOPE_BROKER").write_text(f"redis://:{redis}@{broker}/0")

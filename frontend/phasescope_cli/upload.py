"""`phasescope upload`: send files to a running server."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import parse_qs, urlsplit

import typer

from phasescope.errors import PhasescopeError
from phasescope_cli.reading import takes_files, tell

if TYPE_CHECKING:
    from phasescope.readers import ReadOptions
    from phasescope_server.client import Client

_SMALL = 2**20


@takes_files
def upload(
    source: "tuple[list[Path], ReadOptions]",
    url: Annotated[
        str,
        typer.Option(
            "--url", envvar="PHASESCOPE_URL", help="The server, or the link that it printed."
        ),
    ],
    key: Annotated[
        str | None, typer.Option(envvar="PHASESCOPE_KEY", help="Your key, if the link has none.")
    ] = None,
    extend: Annotated[
        str | None, typer.Option(metavar="ID", help="Add the shots to this data set, as a new one.")
    ] = None,
) -> None:
    """Send files to a running server, and print the link to their data set."""
    import asyncio

    import httpx

    from phasescope_server.client import Client

    try:
        link = urlsplit(url)
        server = link._replace(query="", fragment="").geturl().rstrip("/")
        client = Client(server, parse_qs(link.query).get("key", [key])[0])
    except (ValueError, httpx.InvalidURL):
        raise PhasescopeError("--url is no web address.") from None
    try:
        dataset = asyncio.run(_send(client, *source, extend))
    except httpx.HTTPError as error:
        raise PhasescopeError(f"{server} cannot be reached: {error}") from None
    typer.echo(f"{server}/?data={dataset}")


async def _send(
    client: "Client", paths: list[Path], options: "ReadOptions", extends: str | None
) -> str:
    from phasescope.option_types import with_fields
    from phasescope.readers import files, limits
    from phasescope_server.facts import DatasetFacts
    from phasescope_server.orders import Read

    root, found = files.listed(paths)
    sizes = [file.path.stat().st_size for file in found]
    limits.check(sum(sizes), limits.UPLOAD_BYTES, "bytes to upload")
    folder = f"{root.name}/" if len(found) > 1 and root.name else ""
    async with client:
        await client.me()  # A wrong key is refused before anything is sent.
        with ExitStack() as stack:
            # Thousands of small files cannot all be open at once.
            contents = {
                folder + file.name: file.path.read_bytes()
                if size < _SMALL
                else stack.enter_context(file.path.open("rb"))
                for file, size in zip(found, sizes, strict=True)
            }
            sent = await client.upload(contents)
        order = with_fields(Read, None, {"upload": sent.id, "options": options, "extends": extends})
        job = await client.wait((await client.submit(order)).id)
        if job.state != "done":
            raise PhasescopeError(job.error.detail if job.error else f"Reading was {job.state}.")
        await client.confirm(job.id)
        choices = (await client.facts(job.id, DatasetFacts)).choices
        data = await client.dataset(job.id)
    tell(choices, data.notes, data.dropped)
    return job.id

"""The entry point. Command modules import the heavy parts only when they run."""

import gc
import sys

import typer

from phasescope.errors import PhasescopeError
from phasescope_cli import admin, decoder, explain, look
from phasescope_cli.analyze import analyze
from phasescope_cli.inspect import inspect
from phasescope_cli.phases import phases
from phasescope_cli.serve import serve, worker
from phasescope_cli.simulate import simulate
from phasescope_cli.upload import upload

app = typer.Typer(
    help="Phase diagrams and order parameters from the snapshots of a quantum simulator.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(serve)
app.command()(inspect)
app.command()(phases)
app.command()(analyze)
for command in (explain.explain, explain.edit, explain.apply, explain.bubbles):
    app.command()(command)
for command in (look.look, look.pca, look.gauge, look.measure):
    app.command()(command)
for command in (decoder.probe, decoder.sample, decoder.check):
    app.command()(command)
app.command()(simulate)
app.command()(upload)
app.command()(worker)
app.add_typer(admin.keys, name="keys")
app.command()(admin.backup)
app.command()(admin.restore)
app.command("secrets")(admin.make_secrets)


def main() -> None:
    # Imports make a million objects that stay. Walking them again and again, and once more on the
    # way out, takes a second.
    gc.set_threshold(100_000)
    try:
        app()
    except (PhasescopeError, OSError) as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()

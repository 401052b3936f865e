"""`phasescope analyze`: find the phases, train the VAE and write the report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phasescope.errors import PhasescopeError
from phasescope_cli.output import Out, make_way, write
from phasescope_cli.reading import printable, reads_data

if TYPE_CHECKING:
    from phasescope.data import Dataset
    from phasescope.vae.run import Run

RunFolder = Annotated[
    Path, typer.Option(help="The folder that `analyze` wrote for these files.", exists=True)
]


@reads_data
def analyze(
    data: "Dataset",
    out: Out,
    seed: Annotated[int, typer.Option(help="Seed of the weights and of the batches.")] = 0,
    paper: Annotated[bool, typer.Option("--paper", help="The QDisc paper's own model.")] = False,
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A training setting, such as beta=0.5."),
    ] = None,
    seeds: Annotated[
        int, typer.Option(min=1, max=10, help="Trainings, to see which boundaries persist.")
    ] = 1,
) -> None:
    """Find the phases, train the VAE, and write the maps, a summary and a report."""
    from phasescope.option_types import with_fields
    from phasescope.vae.plan import make_plan
    from phasescope.vae.settings import TrainSettings

    fields = {"seed": seed, "preset": "paper" if paper else "default"}
    fields |= dict(pair.partition("=")[::2] for pair in setting or [])
    settings = with_fields(TrainSettings, None, fields)
    if warning := make_plan(data, settings).warning:
        typer.echo(warning, err=True)
    # A folder that cannot be written should fail now, not after the training.
    out.mkdir(parents=True, exist_ok=True)

    from phasescope.data.layer import table
    from phasescope.exports import diagram_files
    from phasescope.phases.api import find_phases
    from phasescope.phases.regimes.cards import discover
    from phasescope.phases.regimes.next_points import suggest
    from phasescope.training import train
    from phasescope_ui.report import report_for

    run = train(data, settings)
    layers = run.layers
    diagram = find_phases(data)
    if seeds > 1:
        from phasescope.phases.regimes.stability import stability

        layers += (stability(run, seeds - 1).layer,)
    make_way(out / "run", "weights.safetensors")
    run.store(out / "run")
    summary = run.summary()
    write(
        out,
        diagram_files(diagram)
        | {
            "maps.csv": table(data, [*layers, *diagram.layers]),
            "summary.json": summary
            | {"simulated": data.simulated, "settings": run.plan.model_dump(exclude={"seconds"})},
            "next.csv": suggest(run),
            "report.html": report_for(run, discover(run), diagram=diagram),
        },
    )
    typer.echo("\n".join(map(printable, [diagram.summary, *find_phases(data, run).notes])))
    if not summary["active_latents"]:
        typer.echo("No latent is active: the model found no change of the shots with θ.")
    else:
        typer.echo(f"Active latents: {summary['active_latents']}. Regimes: {summary['regimes']}.")
    if run.heldout_loss is not None:
        typer.echo(f"Held-out loss: {run.heldout_loss:.3f} ± {run.heldout_error:.3f} nats a shot.")
    typer.echo("\n".join([*run.notes, data.correlation.text]))


def open_run(folder: Path, data: "Dataset") -> "Run":
    from phasescope.vae.run import Run

    if not (folder / "run" / "record.json").is_file():
        raise PhasescopeError(f"{folder} holds no run. Give the --out folder of `analyze`.")
    return Run.open(folder / "run", data)

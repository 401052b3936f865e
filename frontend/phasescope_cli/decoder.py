"""`phasescope probe`, `sample` and `check`: the trained decoder as an instrument."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phasescope_cli.analyze import RunFolder, open_run
from phasescope_cli.output import Out, write
from phasescope_cli.reading import reads_data

if TYPE_CHECKING:
    from phasescope.arrays import Array
    from phasescope.data import Dataset

Region = Annotated[
    Path | None, typer.Option(help="A region file; its `in` points are used.", exists=True)
]
Latents = Annotated[
    list[float] | None, typer.Option("--z", help="In place of points: z1, and again for z2, …")
]


@reads_data
def probe(
    data: "Dataset",
    run: RunFolder,
    out: Out,
    region: Region = None,
    z: Latents = None,
    fix: Annotated[
        tuple[int, int] | None,
        typer.Option(metavar="SITE LEVEL", help="Use only shots with this level on this site."),
    ] = None,
) -> None:
    """Write the decoder's conditional probabilities on each site."""
    import pandas as pd

    found = open_run(run, data).instrument().conditionals(_inside(region, data), z, fix)
    axes = list("xyz"[: data.lattice.dimensions])
    frame = pd.DataFrame(data.lattice.positions, columns=axes).reset_index(names="site")
    for title, estimate in found.items():
        frame[title], frame[f"{title}_err"] = estimate.mean, estimate.error
    write(out, {"conditionals.csv": frame})


@reads_data
def sample(
    data: "Dataset",
    run: RunFolder,
    out: Annotated[Path, typer.Option(help="The .npz file to write.")],
    region: Region = None,
    z: Latents = None,
    shots: Annotated[int, typer.Option(help="Shots at each point.")] = 200,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Generate new shots with the decoder."""
    from phasescope.readers import save

    generated = open_run(run, data).instrument().sample(_inside(region, data), z, shots, seed)
    save(generated, out)
    typer.echo(f"Wrote {generated.rows:,} generated shots to {out}")


@reads_data
def check(
    data: "Dataset",
    run: RunFolder,
    out: Out,
    pauli: Annotated[
        list[str] | None, typer.Option(help="For shadows, a sum of Pauli strings to compare.")
    ] = None,
) -> None:
    """Set observables of generated shots beside those of the data."""
    from phasescope.data.layer import table

    pairs = open_run(run, data).instrument().check(pauli)
    write(out, {"check.csv": table(data, [layer for pair in pairs for layer in pair])})


def _inside(region: Path | None, data: "Dataset") -> "Array | None":
    from phasescope.readers.region import read_region

    return None if region is None else read_region(region, data)[0]

"""`phasescope explain`, `edit`, `apply` and `bubbles`: finding order parameters and using them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from phasescope.errors import PhasescopeError
from phasescope.exports import formula_files
from phasescope_cli.analyze import open_run
from phasescope_cli.output import Out, make_way, write
from phasescope_cli.reading import reads_data

if TYPE_CHECKING:
    from phasescope.data import Dataset
    from phasescope.symbolic.formula import Formula

_REGION = "A CSV file with the θ columns and a label, in or out."
_STORED = "formula"


@reads_data
def explain(
    data: "Dataset",
    region: Annotated[Path, typer.Option(help=_REGION, exists=True, dir_okay=False)],
    out: Out,
    objective: Annotated[
        Literal["sr1", "sr2", "sr3"],
        typer.Option(help="Classify shots, or follow a run's gradients in the shot or along θ."),
    ] = "sr1",
    run: Annotated[
        Path | None,
        typer.Option(help="For sr2 and sr3, the folder that `analyze` wrote.", exists=True),
    ] = None,
    genetic: Annotated[
        Literal["pooled", "sites", "distance"] | None,
        typer.Option(help="Search with PySR: pooled terms, raw sites, or g(r) of pair weights."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Seed of resamples, shuffles and PySR.")] = 0,
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A search setting, such as sites=0,1,13."),
    ] = None,
) -> None:
    """Find a short formula that tells a region of θ from the rest."""
    from phasescope.option_types import with_fields
    from phasescope.phases import api
    from phasescope.readers.region import read_region
    from phasescope.symbolic.settings import FitSettings

    fields: dict[str, Any] = {"objective": objective, "genetic": genetic, "seed": seed}
    fields |= dict(pair.partition("=")[::2] for pair in setting or [])
    settings = with_fields(FitSettings, None, fields)
    trained = None if run is None else open_run(run, data)
    # A folder that cannot be written should fail now, not after a long search.
    out.mkdir(parents=True, exist_ok=True)
    _write(
        out,
        data,
        api.explain(data, *read_region(region, data), run=trained, settings=settings),
    )


@reads_data
def edit(
    data: "Dataset",
    text: Annotated[str, typer.Option(help="Such as 'f - 2 <n_i n_j>_{nn,bulk}'.")],
    out: Out,
    formula: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FOLDER", help="An earlier result that the text uses by name."),
    ] = None,
    region: Annotated[
        Path | None, typer.Option(help=f"{_REGION} To score on.", exists=True, dir_okay=False)
    ] = None,
) -> None:
    """Map a typed formula, or a combination of earlier ones."""
    from phasescope import symbolic
    from phasescope.readers.region import read_region

    pairs = (entry.split("=", 1) if "=" in entry else ("f", entry) for entry in formula or [])
    formulas = {name: _open(Path(folder)) for name, folder in pairs}
    masks = read_region(region, data) if region else ()
    _write(out, data, symbolic.evaluate(text, data, formulas, *masks))


@reads_data
def apply(
    data: "Dataset",
    formula: Annotated[Path, typer.Option(help="The folder that `explain` or `edit` wrote.")],
    out: Out,
) -> None:
    """Map a formula on other data, of another size too."""
    from phasescope.data.layer import table
    from phasescope.progress import reporting

    found = _open(formula)
    if out.resolve() == formula.resolve():
        raise PhasescopeError("This would overwrite the formula's own map. Give another --out.")
    with reporting(None) as report:
        layer = found.apply(data, report)
    write(out, {"maps.csv": table(data, [layer])})
    typer.echo(found.text)


@reads_data
def bubbles(
    data: "Dataset",
    out: Out,
    basis: Annotated[
        Literal["X", "Y", "Z"] | None, typer.Option(help="Of Pauli outcomes; X if they are mixed.")
    ] = None,
) -> None:
    """Count runs of aligned spins, and fit a power law and an exponential to their sizes."""
    from phasescope.analysis import bubbles as runs
    from phasescope.data.layer import table

    found = runs.bubbles(data, basis)
    theta = table(data, []).drop(columns="shots")
    sizes = theta.loc[theta.index.repeat(len(found.sizes))].assign(
        bubble_size=found.sizes.tolist() * data.points,
        probability=found.probability.ravel(),
        probability_err=found.errors.ravel(),
    )
    write(out, {"maps.csv": table(data, found.layers), "sizes.csv": sizes})


def _open(folder: Path) -> "Formula":
    from phasescope.symbolic.formula import Formula

    if not (folder / _STORED / "record.json").is_file():
        raise PhasescopeError(f"{folder} holds no formula. Give the --out folder of `explain`.")
    return Formula.open(folder / _STORED)


def _write(out: Path, data: "Dataset", formula: "Formula") -> None:
    from phasescope.data.layer import table

    if make_way(out / _STORED, "bonds.npy"):
        for export in ("formula.tex", "formula.py"):
            (out / export).unlink(missing_ok=True)
    formula.store(out / _STORED)
    write(out, formula_files(formula) | {"maps.csv": table(data, formula.layers)})
    typer.echo("\n".join(filter(None, [formula.text, formula.coding, formula.verdict])))
    if formula.settings:
        typer.echo(
            f"f is the best classifier. The order parameter is: {formula.order or 'none found'}"
        )

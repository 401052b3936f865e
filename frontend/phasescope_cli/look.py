"""`phasescope look`, `measure`, `pca` and `gauge`: what needs no training."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from phasescope.exports import gauge_files
from phasescope_cli.output import Out, write
from phasescope_cli.reading import printable, reads_data

if TYPE_CHECKING:
    from phasescope.data import Dataset


@reads_data
def look(data: "Dataset", out: Out) -> None:
    """Map density, correlators, structure-factor peaks and `change`."""
    from phasescope.analysis.look import first_look
    from phasescope.data.layer import table

    layers = first_look(data)
    columns = {layer.key: f"{layer.title}. {layer.about}" for layer in layers}
    write(out, {"maps.csv": table(data, layers), "columns.json": columns})


@reads_data
def measure(
    data: "Dataset",
    text: Annotated[
        str,
        typer.Option("--text", "--pauli", help="Such as 'S_s(pi,pi)' or '-sum(ZXZ) - h1*sum(X)'."),
    ],
    out: Out,
    method: Annotated[
        Literal["mean", "median"], typer.Option(help="Over the shots, or median of means.")
    ] = "mean",
) -> None:
    """Map a typed observable, such as a sum of Pauli strings."""
    from phasescope.data.layer import table
    from phasescope.observables import measuring

    layer = measuring.measure(data, text, method)
    write(out, {"maps.csv": table(data, [layer])})
    typer.echo(layer.about)


@reads_data
def pca(
    data: "Dataset",
    out: Out,
    part: Annotated[Literal["both", "cos", "sin"], typer.Option(help="Of angles.")] = "both",
    components: Annotated[int, typer.Option(min=1, max=50)] = 10,
) -> None:
    """Find the principal components of the shots."""
    import pandas as pd

    from phasescope.analysis.pca import pca as find
    from phasescope.data.layer import table

    found = find(data, part, components)
    names = [f"pc{index + 1}" for index in range(len(found.explained))]
    sites = pd.MultiIndex.from_product(
        [found.features, range(data.sites)], names=["feature", "site"]
    )
    theta = table(data, []).drop(columns="shots").iloc[found.points].reset_index(drop=True)
    explained = {"component": names, "share": found.explained, "share_err": found.explained_errors}
    vectors = found.components.reshape(len(names), -1).T
    write(
        out,
        {
            "maps.csv": table(data, found.layers),
            "explained.csv": pd.DataFrame(explained),
            "components.csv": pd.DataFrame(vectors, sites, names).reset_index(),
            "projections.csv": pd.concat(
                [theta, pd.DataFrame(found.projections, columns=names)], axis=1
            ),
        },
    )


@reads_data
def gauge(
    data: "Dataset",
    out: Out,
    remove: Annotated[
        bool, typer.Option("--remove", help="Also write the shots with the gauge removed.")
    ] = False,
) -> None:
    """Recover a hidden Mattis gauge, and say whether the data is one."""
    from phasescope.analysis.gauge import find_gauge
    from phasescope.data.layer import table
    from phasescope.readers import save

    found = find_gauge(data)
    write(out, gauge_files(found) | {"maps.csv": table(data, found.layers)})
    if remove:
        save(found.remove(data), out / "gauge-removed.npz")
    typer.echo(printable(found.verdict))

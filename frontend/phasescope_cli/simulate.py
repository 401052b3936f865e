"""`phasescope simulate`: a data set of one of the papers' systems."""

from pathlib import Path
from typing import Annotated

import typer

from phasescope.errors import PhasescopeError
from phasescope.option_help import SIMULATE

_SYSTEMS = "j1j2, cluster, fkm, rydberg, ising, xy, potts, mattis-ising or mattis-xy."


def simulate(
    system: Annotated[str, typer.Argument(help=_SYSTEMS)],
    out: Annotated[Path, typer.Option(help="The .npz file to write.")],
    seed: Annotated[int, typer.Option(help=SIMULATE["seed"])] = 0,
    paper: Annotated[bool, typer.Option("--paper", help=SIMULATE["paper"])] = False,
    size: Annotated[int | None, typer.Option(help=SIMULATE["size"])] = None,
    shots: Annotated[int | None, typer.Option(help=SIMULATE["shots"])] = None,
    grid: Annotated[str | None, typer.Option(help=SIMULATE["grid"])] = None,
    theta: Annotated[str | None, typer.Option(help=SIMULATE["theta"])] = None,
    basis: Annotated[str | None, typer.Option(help=SIMULATE["basis"])] = None,
    readout_error: Annotated[float | None, typer.Option(help=SIMULATE["readout_error"])] = None,
    loss: Annotated[float | None, typer.Option(help=SIMULATE["loss"])] = None,
    sweeps: Annotated[int | None, typer.Option(help=SIMULATE["sweeps"])] = None,
    gauge: Annotated[
        Path | None, typer.Option(help=f"{SIMULATE['gauge']} A CSV with site and gauge.")
    ] = None,
    truth: Annotated[
        Path | None, typer.Option(help="A folder for the exact maps and the planted gauge.")
    ] = None,
) -> None:
    """Simulate one of the papers' systems."""
    fields = {name: value for name, value in locals().items() if name in SIMULATE}
    from phasescope.readers import save
    from phasescope.systems import simulation

    if out.suffix.lower() != ".npz":
        raise PhasescopeError(f"{out.name}: The file's name must end in .npz.")
    fields["gauge"] = gauge and _read_gauge(gauge)
    result = simulation(system, **fields)
    data = result.data
    save(data, out)
    if truth is not None:
        import pandas as pd

        from phasescope.data.layer import table

        truth.mkdir(parents=True, exist_ok=True)
        table(data, result.layers).to_csv(truth / "maps.csv", index=False)
        if result.gauge is not None:
            pd.Series(result.gauge, name="gauge").to_csv(truth / "gauge.csv", index_label="site")
    typer.echo(f"{out}: {data.rows:,} shots of {data.sites:,} sites at {data.points:,} points")


def _read_gauge(path: Path) -> list[float]:
    from phasescope.readers.errors import naming
    from phasescope.readers.tables.text import read_table

    with naming(path.name):
        table = read_table(path)
        names = [name.lower() for name in table.names]
        if not {"site", "gauge"} <= set(names):
            raise PhasescopeError("It needs the columns site and gauge.")
        site, gauge = (table.numbers(names.index(name)) for name in ("site", "gauge"))
    return [float(value) for value in gauge[site.argsort()]]

"""The systems that can be simulated, with their sizes and ranges."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Axis:
    name: str
    usual: tuple[float, float]
    allowed: tuple[float, float]
    paper: tuple[float, ...] = ()
    """The paper's values, if they are not evenly spaced."""


@dataclass(frozen=True)
class Scale:
    size: int
    grid: tuple[int, ...]
    shots: int


@dataclass(frozen=True)
class System:
    title: str
    description: str
    module: str
    """The module of this package whose `simulate` makes the shots."""
    axes: tuple[Axis, ...]
    default: Scale
    paper: Scale
    sizes: tuple[int, int]
    """The smallest and the largest size."""
    options: tuple[str, ...] = ()
    """The settings that only some systems take."""
    dimensions: int = 2
    periodic: bool = False


_BLOCKADE_RADII = (1.01, 1.05, 1.13, 1.23, 1.3, 1.39, 1.46, 1.56, 1.65, 1.71, 1.81, 1.89, 1.97)

_ISING = System(
    "Ising model",
    "The ferromagnet on a periodic square lattice, which orders below T = 2.269.",
    "classical",
    (Axis("T", (1, 4), (0.01, 1000)),),
    Scale(20, (31,), 500),
    Scale(20, (50,), 1000),
    (3, 300),
    periodic=True,
)
_XY = replace(
    _ISING,
    title="XY model",
    description="Angles on a periodic square lattice, with a Kosterlitz–Thouless transition near "
    "T = 0.89.",
    axes=(Axis("T", (0.2, 1.8), (0.01, 1000)),),
    default=Scale(16, (33,), 400),
    paper=Scale(30, (50,), 500),
)

SYSTEMS = {
    "j1j2": System(
        "J1–J2 model",
        "Exact ground states of a frustrated Ising square in a transverse field: Néel, striped "
        "and polarised.",
        "j1j2",
        (Axis("J2", (0, 1.5), (-10, 10)), Axis("h", (0.1, 2), (0.01, 100))),
        Scale(3, (21, 20), 1000),
        Scale(3, (21, 20), 1000),
        (2, 4),
    ),
    "cluster": System(
        "Cluster Ising chain",
        "Classical shadows of exact ground states: topological, paramagnetic and "
        "antiferromagnetic.",
        "cluster",
        (Axis("h1", (0.05, 1.2), (-100, 100)), Axis("h2", (-1.5, 1.5), (-100, 100))),
        Scale(15, (16, 31), 2000),
        Scale(15, (24, 30), 2000),
        (3, 18),
        ("basis",),
        dimensions=1,
    ),
    "fkm": System(
        "Falicov–Kimball model",
        "Occupations of heavy fermions and densities of light ones, sampled exactly, with a "
        "checkerboard dome.",
        "fkm",
        (Axis("U", (0, 12), (-100, 100)), Axis("T", (0.005, 0.3), (1e-4, 1000))),
        Scale(4, (25, 20), 400),
        Scale(4, (60, 49), 1000),
        (2, 4),
        periodic=True,
    ),
    "rydberg": System(
        "Rydberg array",
        "Atoms on a square lattice after a detuning ramp, by quantum Monte Carlo: disordered, "
        "checkerboard and striated.",
        "rydberg",
        (
            Axis("Rb_over_a", (1.01, 1.97), (0, 2.5), _BLOCKADE_RADII),
            Axis("Delta_over_Omega", (-2.33, 4.65), (-10, 10)),
        ),
        Scale(13, (13, 31), 128),
        Scale(13, (13, 31), 250),
        (2, 21),
        ("readout_error", "loss", "sweeps"),
    ),
    "ising": _ISING,
    "xy": _XY,
    "potts": replace(
        _ISING,
        title="Three-state Potts model",
        description="Three levels on a periodic square lattice, which order below T = 0.995.",
        axes=(Axis("T", (0.6, 1.5), (0.01, 1000)),),
    ),
    "mattis-ising": replace(
        _ISING,
        title="Mattis Ising glass",
        description="An Ising ferromagnet hidden by a random sign on every site.",
        paper=Scale(50, (50,), 1000),
        options=("gauge",),
    ),
    "mattis-xy": replace(
        _XY,
        title="Mattis XY gauge glass",
        description="An XY ferromagnet hidden by one of five random angles on every site.",
        options=("gauge",),
    ),
}

"""Hidden gauges of Mattis models, from the leading principal component.

Spins and angles are treated alike, as unit numbers: s = ±1 or s = exp(iφ). The gauge g = ε or
exp(ib) makes gᵢsᵢ the plain ferromagnet.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from phasescope.analysis.bonds import BondTest, examine_bonds, unit_numbers
from phasescope.analysis.modes import leading_modes
from phasescope.analysis.pca import shown_rows
from phasescope.analysis.stored import Stored
from phasescope.arrays import WORK_CELLS, Array
from phasescope.data import MISSING, Dataset, Layer
from phasescope.errors import PhasescopeError
from phasescope.progress import Progress, Update, reporting, within
from phasescope.stats.means import point_means

if TYPE_CHECKING:
    import pandas as pd

SMALLEST_ORDER = 0.2
"""⟨|m|²⟩ beyond that of free spins, at the most ordered point, below which there is no order."""
MOST_CONFLICTS = 0.02
"""The share of bonds, or of plaquettes, that may contradict a pure gauge."""


@dataclass(frozen=True, eq=False)
class Gauge(Stored):
    kind: Literal["ising", "xy"]
    gauge: Array
    """(sites,) εᵢ = ±1, or bᵢ in (−π, π] with φᵢ + bᵢ the plain model. Site 0 has +1 or 0."""
    learned: Array
    """(sites,) the first component times √sites, near εᵢ; for angles, its length at each site."""
    errors: Array
    """(sites,) standard errors of `learned` for spins, and of bᵢ for angles."""
    product: Array
    """(sites,) the first two components multiplied, times the number of sites."""
    bonds: Array
    """(bonds,) measured ⟨sᵢsⱼ⟩ of nearest neighbours; for angles, the phase of ⟨exp i(φᵢ − φⱼ)⟩."""
    plaquettes: Array
    """(plaquettes,) their product, scaled to about ±1; for angles, their sum around the loop."""
    purity: float
    """The share of the bond correlations that the gauge makes ferromagnetic; 1 for a pure gauge."""
    pure: bool
    verdict: str
    projection: Array
    """(shots,) a sample's projection on the first component, per site."""
    magnetisation: Array
    """(shots,) its τ-magnetisation per site; for angles, both are taken along `rotation`."""
    points: Array
    correlation: float
    rotation: float
    """For angles, the global rotation α of the plain model's first real component."""
    layers: tuple[Layer, ...]

    def table(self) -> "pd.DataFrame":
        """One row per site. For spins the error is that of `learned`, whose sign is the gauge."""
        import pandas as pd

        error = "gauge_err" if self.kind == "xy" else "learned_err"
        columns = {"gauge": self.gauge, "learned": self.learned, error: self.errors}
        return pd.DataFrame(columns).reset_index(names="site")

    def summary(self) -> dict[str, Any]:
        names = ("kind", "pure", "verdict", "purity", "correlation", "rotation")
        return {name: getattr(self, name) for name in names}

    def remove(self, data: Dataset) -> Dataset:
        """The same shots with the gauge removed."""
        channel = data.channel()
        if self.kind == "ising":
            values = channel.values ^ ((self.gauge < 0) & (channel.values != MISSING))
        else:
            values = (channel.values + self.gauge.astype(np.float32)) % np.float32(2 * np.pi)
        return replace(
            data,
            channels=(replace(channel, values=values), *data.channels[1:]),
            name=f"{data.name} (gauge removed)",
            notes=(*data.notes, f"The learned gauge was removed. {self.verdict}"),
        )


def check_gauge(data: Dataset) -> None:
    if not (data.channel().binary or data.channel().kind == "angle") or data.sites < 2:
        raise PhasescopeError("A gauge needs two or more sites with two levels or an angle each.")


def find_gauge(data: Dataset, *, progress: Progress | None = None) -> Gauge:
    """The gauge of the first channel, and whether the data is a pure gauge at all.

    The second moment is not centred: a sweep that never flips its order would lose it otherwise.
    """
    check_gauge(data)
    data, sites = data.limited(64 * WORK_CELLS), data.sites
    spins = partial(unit_numbers, data.channel())
    xy = data.channel().kind == "angle"
    with reporting(progress) as report:
        variances, modes, _ = leading_modes(data, spins, 2, 4, within(report, 0, 0.7))
        first, second = modes.conj() * np.exp(1j * np.angle(modes[0, 0])) * np.sqrt(sites)
        gauge = np.exp(1j * np.angle(first)) if xy else np.where(first.real < 0, -1.0, 1.0)
        report(Update(0.7, "Measuring the order"))
        order = point_means(data, lambda rows: _order(spins(rows), gauge))
        report(Update(0.85, "Testing bonds and plaquettes"))
        test = examine_bonds(data, gauge, order.mean[:, 1])
    pure, verdict = _verdict(np.nanmax(order.mean[:, 1]), test, sites)
    rows = shown_rows(data)
    sample = spins(rows)
    projection, magnetisation = (sample @ (v / sites).astype(np.complex64) for v in (first, gauge))
    rotation = (
        -float(np.angle(np.mean((magnetisation - magnetisation.mean()) ** 2))) / 2 if xy else 0.0
    )
    projection, magnetisation = (
        (v * np.exp(1j * rotation)).real for v in (projection, magnetisation)
    )
    unexplained = np.maximum(1 - variances[0] * np.abs(first) ** 2 / sites, 0)
    errors = np.sqrt(unexplained * sites / (variances[0] * data.shots().sum()))
    about = "The length of each shot's mean spin once the gauge is removed."
    return Gauge(
        kind="xy" if xy else "ising",
        gauge=np.angle(gauge) if xy else gauge.astype(np.int64),
        learned=np.abs(first) if xy else first.real,
        errors=errors / (np.sqrt(2) * np.abs(first) + 1e-12) if xy else errors,
        product=(first * second.conj()).real,
        bonds=test.bonds,
        plaquettes=test.plaquettes,
        purity=test.purity,
        pure=pure,
        verdict=verdict,
        projection=projection,
        magnetisation=magnetisation,
        points=data.point_of(rows),
        correlation=_correlation(projection, magnetisation),
        rotation=rotation,
        layers=(Layer("tau", "|τ-magnetisation|", about, order.mean[:, 0], order.error[:, 0]),),
    )


def _order(spins: Array, gauge: Array) -> Array:
    """(rows, 2) |m| and |m|²."""
    length = np.abs(spins @ gauge.astype(spins.dtype)) / np.maximum(
        np.count_nonzero(spins, axis=1), 1
    )
    return np.column_stack([length, length**2])


def _correlation(a: Array, b: Array) -> float:
    spread = a.std() * b.std()
    return float(np.mean((a - a.mean()) * (b - b.mean())) / spread) if spread > 1e-12 else 1.0


def _verdict(order: float, test: BondTest, sites: int) -> tuple[bool, str]:
    if test.frustration > MOST_CONFLICTS:
        return (
            False,
            f"No pure gauge: {test.frustration:.0%} of the measured plaquettes are frustrated.",
        )
    if (order - 1 / sites) / (1 - 1 / sites) < SMALLEST_ORDER:
        return False, "No pure gauge: no point has long-range order, as in a paramagnet."
    if test.conflicts > MOST_CONFLICTS:
        return (
            False,
            f"No pure gauge: {test.conflicts:.0%} of the measured bonds contradict the best one.",
        )
    return True, f"A pure gauge: it makes {test.purity:.1%} of the bond correlation ferromagnetic."

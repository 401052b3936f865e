"""Principal components of the shots."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from phasescope.analysis.modes import leading_modes
from phasescope.analysis.stored import Stored
from phasescope.arrays import WORK_CELLS, Array
from phasescope.data import Dataset, Layer
from phasescope.data.measurements import Rows
from phasescope.errors import PhasescopeError
from phasescope.progress import Progress, reporting, within
from phasescope.stats.means import point_means

SHOWN_SHOTS = 4000
_MAPPED = 3


@dataclass(frozen=True, eq=False)
class PCA(Stored):
    explained: Array
    """(components,) shares of the total variance, as is `explained_errors`."""
    explained_errors: Array
    components: Array
    """(components, features, sites), each of length 1."""
    features: list[str]
    projections: Array
    """(shots, components) of a sample of shots, divided by √sites: a magnetisation reads ±1."""
    points: Array
    """(shots,) the θ point of each."""
    layers: tuple[Layer, ...]


def pca(
    data: Dataset,
    part: Literal["both", "cos", "sin"] = "both",
    components: int = 10,
    *,
    progress: Progress | None = None,
) -> PCA:
    """Each site's mean over the shots is removed, and stands in where a site is missing.

    For angles, `part` picks their cosines, their sines or both.
    """
    names = [name for channel in data.channels for name in channel.measurement.names]
    if part != "both" and data.channel().kind != "angle":
        raise PhasescopeError("Only angles have cosines and sines. Leave the part at `both`.")
    kept = {"both": slice(None), "cos": slice(0, 1), "sin": slice(1, 2)}[part]
    data = data.limited(64 * WORK_CELLS)

    def raw(rows: Rows) -> tuple[Array, Array]:
        values = [channel.measurement.features(rows) for channel in data.channels]
        masks = [
            np.broadcast_to(c.measurement.present(rows), v.shape)
            for c, v in zip(data.channels, values, strict=True)
        ]
        both = (np.concatenate(parts, axis=1)[:, kept] for parts in (values, masks))
        flat, measured = (array.reshape(len(array), -1) for array in both)
        return flat, measured

    sums = sum(
        np.array([data.weights("all", rows).astype(float) @ array for array in raw(rows)], float)
        for rows in data.chunks()
    )
    total, count = np.asarray(sums)
    centre = total / np.maximum(count, 1)

    def centred(rows: Rows) -> Array:
        values, measured = raw(rows)
        values -= centre.astype(values.dtype)
        values *= measured
        return values.astype(np.float32, copy=False)

    with reporting(progress) as report:
        variances, modes, trace = leading_modes(
            data, centred, components, 4, within(report, 0, 0.9)
        )
    modes = np.where(modes.sum(axis=1, keepdims=True) < 0, -modes, modes).astype(np.float32)

    def project(rows: Array) -> Array:
        return np.asarray(centred(rows) @ modes.T / np.float32(np.sqrt(data.sites)))

    def moments(rows: Array) -> Array:
        projected = project(rows)
        return np.hstack([projected, np.abs(projected), projected**2])

    means, size = point_means(data, moments), len(modes)
    layers = []
    for index in range(min(size, _MAPPED)):
        name, plain, absolute = f"{index + 1}", means[:, index], means[:, size + index]
        about = f"The mean projection of the shots on principal component {name}."
        layers.append(
            Layer(f"pc{name}", f"Component {name}", about, plain.mean, plain.error, "signed")
        )
        about += " Its absolute value shows order whose sign changes from shot to shot."
        layers.append(
            Layer(f"abs_pc{name}", f"|Component {name}|", about, absolute.mean, absolute.error)
        )
    share = data.shots() / data.shots().sum()
    spread = np.sqrt(share**2 @ np.nan_to_num(means.error[:, 2 * size :]) ** 2) * data.sites
    rows = shown_rows(data)
    return PCA(
        explained=variances / (trace or 1),
        explained_errors=spread / (trace or 1),
        components=modes.reshape(size, -1, data.sites),
        features=names[kept],
        projections=project(rows),
        points=data.point_of(rows),
        layers=tuple(layers),
    )


def shown_rows(data: Dataset) -> Array:
    """As many shots as a scatter plot can show, spread evenly over the points."""
    most = -(-SHOWN_SHOTS // data.points)
    return np.concatenate([data.draw(point, most) for point in range(data.points)])

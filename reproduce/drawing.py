"""The panels that many figures share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import CenteredNorm

from phasescope.arrays import Array
from phasescope.data import Dataset, Lattice, Layer, sweep

if TYPE_CHECKING:
    from phasescope.analysis.pca import PCA
    from phasescope.vae.run import Run


def heat(
    ax: Any, data: Dataset, values: Layer | Array, title: str = "", flip: bool = False
) -> None:
    """A map over two parameters, the first along x unless `flip`. NaN stays blank."""
    category = isinstance(values, Layer) and values.scale == "category"
    title = title or (values.title if isinstance(values, Layer) else "")
    numbers = values.values if isinstance(values, Layer) else values
    order = slice(None, None, -1 if flip else 1)
    axes, (x, y) = sweep.axes(data.theta)[order], data.names[order]
    grid = np.full([len(axis) for axis in axes], np.nan)
    grid[tuple(map(np.searchsorted, axes, data.theta.T[order]))] = numbers
    style = {"cmap": colormaps["tab10"], "vmin": 0.5, "vmax": 10.5} if category else _style(grid)
    mesh = ax.pcolormesh(*axes, grid.T, **style)
    ax.set(xlabel=x, ylabel=y, title=title)
    if not category:
        ax.figure.colorbar(mesh, ax=ax)


def on_lattice(ax: Any, lattice: Lattice, values: Array, title: str, **style: Any) -> None:
    """One number for each site of a chain or a rectangle."""
    image = np.reshape(values, (1, *(lattice.shape or (-1,)))[-2:])
    ax.figure.colorbar(ax.imshow(image, **(style or _style(image))), ax=ax, shrink=0.8)
    ax.set(title=title, xticks=[], yticks=[])


def training(ax: Any, run: "Run", model: str = "default") -> None:
    """Each latent's log σ², which falls below 0 if it becomes active."""
    ax.plot(run.history["step"], run.history["log_variance"])
    ax.set(xlabel="step", ylabel="log σ²", title=f"{model}: {len(run.active)} active")


def latent_maps(
    axes: Sequence[Any], run: "Run", prefix: str = "", flip: bool = False, title: str = ""
) -> None:
    """One panel for each of the first active latents. Panels that are left over stay empty."""
    for number, ax in enumerate(axes, 1):
        if number <= len(run.active):
            found = run.layer(f"{prefix}z{number}")
            heat(ax, run.data, found, title + found.title.partition(":")[0], flip)
        else:
            ax.axis("off")


def spectrum(ax: Any, found: "PCA", title: str) -> None:
    ax.semilogy(np.arange(len(found.explained)) + 1, found.explained, "o", markersize=3)
    ax.set(xlabel="component", ylabel="explained variance", title=title)


def clusters(ax: Any, data: Dataset, found: "PCA", title: str) -> None:
    """Shots on the first two components, coloured by the first parameter."""
    dots = ax.scatter(*found.projections.T[:2], c=data.theta[found.points, 0], s=1, cmap="plasma")
    ax.set(xlabel="ℓ₁", ylabel="ℓ₂", title=title)
    ax.figure.colorbar(dots, ax=ax, label=data.names[0])


def _style(values: Array) -> dict[str, Any]:
    """Diverging around zero where both signs occur in earnest."""
    low, high = np.nanmin(values), np.nanmax(values)
    signed = min(-low, high) > 0.05 * (high - low)
    return {"cmap": "PuOr_r", "norm": CenteredNorm()} if signed else {"cmap": "viridis"}

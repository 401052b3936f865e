"""The paper's objectives (Appendix C.1), each as targets for f or for differences of f.

SR2 and SR3 minimise Eq. 10 against unit gradients. f's own gradient gets one common scale, which
maximises the cosine over all samples together and keeps the problem convex.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, eye_array

from phasescope.arrays import Array, runs_of
from phasescope.data import Layer
from phasescope.data.sweep import edges, scaled
from phasescope.errors import PhasescopeError
from phasescope.observables.table import Shots
from phasescope.symbolic.contrast import Blocks, Contrast
from phasescope.symbolic.settings import FitSettings
from phasescope.vae.run import Run

_STEP = 0.02
"""Of a central difference in the spins. It is exact up to two-site terms."""


@dataclass(frozen=True, eq=False)
class Task:
    """A sample is a row of `shots`, or with a `group` above 1 one of its batches."""

    shots: Shots
    target: Array
    """(samples,) 1 inside and 0 outside; or, with `before`, the wanted f(shots) − f(before)."""
    weights: Array
    """(samples,) summing to 1."""
    blocks: Blocks
    """Of samples."""
    before: Shots | None = None
    group: int = 1
    blur: float = 0
    """How much of f's own scatter is added to each difference, so that a slope must be large."""
    followed: str | None = None
    """The run and the map that gave the gradients."""


def classification(contrast: Contrast, group: int, most: int) -> Task:
    """SR1, on single shots or on the means of a `group` of them."""
    shots = samples = contrast.shots("fit", most, single=group > 1)
    signed = contrast.balanced(shots)
    if group > 1:
        shots = shots.grouped(group)
        signed, samples = np.add.reduceat(signed, shots.starts), samples.merged(shots)
    target = (signed > 0).astype(float)
    return Task(shots, target, np.abs(signed), contrast.blocks(samples), group=group)


def alignment(contrast: Contrast, settings: FitSettings, run: Run, most: int) -> Task:
    """SR2 or SR3, on the points on both sides of the region's boundary."""
    crossing = boundary(contrast)
    points = np.unique(crossing)
    latent, layer = _followed(run, crossing, settings.latent)
    slopes = _slopes(
        contrast, points, np.column_stack([contrast.inside, layer.values, run.latents])
    )
    # Whichever way the map runs, f is to rise into the region.
    inwards = np.where((slopes[:, 0] * slopes[:, 1]).sum(axis=1) < 0, -1.0, 1.0)
    direction = _unit(slopes[:, 1]) * inwards[:, None]
    if settings.objective == "sr3" and settings.projector == "difference":
        task = _differences(contrast, points, direction, most)
    else:
        asked = min(contrast.data.sites, 16) if settings.objective == "sr2" else 1
        quota = np.bincount(points, minlength=contrast.data.points)
        shots = contrast.shots_at("fit", quota * max(most // asked // len(points), 1), single=True)
        place = np.searchsorted(points, shots.batches)
        z = run.latents[shots.batches]
        rates = np.einsum("plk,pk->pl", slopes[:, 2:], direction)[place]
        if run.plan.group == 1:
            # Each shot has a z of its own, and its sign decides which way |z| rises.
            found = [run.instrument().input_gradients(shots.rows, i) for i in range(z.shape[1])]
            z = np.column_stack([mu for mu, _ in found])
            rates = np.zeros(z.shape)
            rates[:, latent] = inwards[place]
            rates[:, latent] *= np.sign(z[:, latent]) if layer.key.startswith("abs") else 1
        if settings.objective == "sr2":
            gradients = _unit(found[latent][1]) * rates[:, latent, None]
            task = _in_the_shot(contrast, shots, gradients, asked)
        else:
            task = _by_conditionals(contrast, shots, run, z, rates)
    origin = f"{layer.key} of the run with seed {run.settings.seed} and group {run.plan.group}"
    return replace(task, followed=origin)


def _in_the_shot(contrast: Contrast, shots: Shots, gradients: Array, asked: int) -> Task:
    """One sample for each of `asked` sites of a shot. Terms are linear in a spin, or quadratic."""
    own = np.repeat(np.arange(len(shots)), asked)
    site = np.argsort(np.random.default_rng(contrast.seed).random(gradients.shape), axis=1)[
        :, :asked
    ].ravel()
    shift = (site[:, None] == np.arange(gradients.shape[1])).astype(np.float32)
    return _derivative(contrast, shots[own], shift, gradients[own, site])


def _by_conditionals(contrast: Contrast, shots: Shots, run: Run, z: Array, rates: Array) -> Task:
    """The projector ∂cp/∂z · ∂z/∂θ, with `rates` the latter along the followed map's gradient."""
    shift = np.zeros((len(shots), shots.data.sites))
    for latent in np.flatnonzero(rates.any(axis=0)).tolist():
        shift += (
            run.instrument().conditional_gradients(shots.rows, z, latent) * rates[:, latent, None]
        )
    task = _derivative(contrast, shots, shift * _STEP / (shift.std() or 1), np.ones(len(shots)))
    # The first site's conditional depends on z alone. Its slope, however slight, would fit exactly.
    return replace(task, blur=_STEP / 4)


def _derivative(contrast: Contrast, shots: Shots, shift: Array, target: Array) -> Task:
    weights = np.full(len(shots), 1 / len(shots))
    after, before = replace(shots, shift=shift), replace(shots, shift=-shift)
    return Task(after, target, weights, contrast.blocks(shots), before)


def boundary(contrast: Contrast) -> Array:
    """(edges, 2) neighbouring points of which one is inside. The sweep's rim is no boundary."""
    pairs = edges(contrast.data.theta)
    crossing = pairs[contrast.inside[pairs].sum(axis=1) == 1]
    if not len(crossing):
        raise PhasescopeError("No point of the region has a neighbour outside it. Use sr1.")
    facing = crossing[contrast.outside[crossing].any(axis=1)]
    return np.asarray(facing if len(facing) else crossing)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-30))


def _followed(run: Run, crossing: Array, wanted: int | None) -> tuple[int, Layer]:
    """The latent, and its map of z or |z|, that changes most clearly across the boundary."""

    def clarity(layer: Layer) -> float:
        noise = 0.0 if layer.errors is None else np.nan_to_num(layer.errors[crossing]).mean()
        return float(np.abs(np.diff(layer.values[crossing])).mean() / (noise + 1e-6))

    latents = range(len(run.active)) if wanted is None else [wanted - 1]
    keys = {f"{prefix}z{latent + 1}": latent for latent in latents for prefix in ("", "abs_")}
    layer = max((layer for layer in run.layers if layer.key in keys), key=clarity)
    return keys[layer.key], layer


def _slopes(contrast: Contrast, points: Array, maps: Array) -> Array:
    """(points, maps, parameters) gradients along θ of the columns of `maps`.

    A plane through the points within two steps smooths the map, as the paper's network g does.
    """
    theta, count = scaled(contrast.data.theta), contrast.data.points
    pairs = edges(contrast.data.theta)
    step = csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    step = step + step.T + eye_array(count)
    near = csr_array(step[points] @ step)
    slopes = []
    for row, point in enumerate(points):
        own = slice(*near.indptr[row : row + 2])
        others, weights = near.indices[own], near.data[own, None]
        plane = np.column_stack([np.ones(len(others)), theta[others] - theta[point]])
        slopes.append(np.linalg.lstsq(plane * weights, maps[others] * weights)[0][1:])
    return np.transpose(slopes, (0, 2, 1))


def _differences(contrast: Contrast, points: Array, directions: Array, most: int) -> Task:
    """A shot of each boundary point is paired with one of each neighbour."""
    data = contrast.data
    direction = np.zeros(data.theta.shape)
    direction[points] = directions
    pairs = edges(data.theta)
    pairs = pairs[np.isin(pairs, points).any(axis=1)]
    quota = np.isin(np.arange(data.points), pairs) * max(most // len(pairs), 1)
    shots = contrast.shots_at("fit", quota, single=True)
    sizes = np.bincount(shots.batches, minlength=data.points)
    edge, place = runs_of(sizes[pairs].min(axis=1))
    before, after = (
        replace(shots[(np.cumsum(sizes) - sizes)[end[edge]] + place], batches=edge)
        for end in pairs.T
    )
    steps = np.diff(scaled(data.theta)[pairs], axis=1)[:, 0]
    rise = (_unit(direction[pairs].sum(axis=1)) * steps).sum(axis=1)
    return Task(
        after, rise[edge], np.full(len(edge), 1 / len(edge)), contrast.blocks(after), before
    )

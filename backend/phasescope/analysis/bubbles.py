"""Bubbles: runs of aligned spins, and how their sizes are distributed (Appendix F)."""

from dataclasses import dataclass

import numpy as np

from phasescope.arrays import WORK_CELLS, Array
from phasescope.data import MISSING, PAULIS, Channel, Dataset, Lattice, Layer
from phasescope.errors import PhasescopeError
from phasescope.stats.jackknife import jackknife_errors, leave_one_out

LARGEST = 128
"""Larger bubbles count towards the total, and are not fitted."""
_END = -2
"""The level beyond the end of a line."""
_MOST_SHOTS = 20_000
_BLOCKS = 10
_FEWEST_WINDOWS = 30
"""Fully measured stretches without which a size is not measurable."""


@dataclass(frozen=True, eq=False)
class Decay:
    """A least-squares fit of P(s) = A exp(slope · x), with x = log s or x = s. Over points."""

    slope: Array
    error: Array
    curve: Array
    """(points, sizes)."""
    r2: Array
    rmse: Array


@dataclass(frozen=True, eq=False)
class Bubbles:
    sizes: Array
    probability: Array
    """(points, sizes) the share of bubbles that have each size; NaN where not measurable."""
    errors: Array
    power: Decay
    exponential: Decay

    @property
    def layers(self) -> list[Layer]:
        power, decay = self.power, self.exponential
        length = -1 / decay.slope
        about = "Of the fit P(s) ∝ {} to the sizes s of runs of aligned spins. "
        about += "It is blank where P(s) does not fall."
        laws = {"power": about.format("s^η"), "exponential": about.format("exp(−s/ξ)")}
        layers = [
            Layer("eta", "Bubble exponent η", laws["power"], power.slope, power.error),
            Layer("xi", "Bubble length ξ", laws["exponential"], length, decay.error * length**2),
        ]
        for name, law in laws.items():
            fit = getattr(self, name)
            layers.append(Layer(f"{name}_r2", f"R² of the {name} law", law, fit.r2))
            layers.append(Layer(f"{name}_rmse", f"RMSE of the {name} law", law, fit.rmse))
        return layers


def bubbles(data: Dataset, basis: str | None = None) -> Bubbles:
    """Runs of equal outcomes along a chain, or along the axes of a rectangle or a box.

    A run counts where it and the sites that end it were measured, in `basis` for Pauli outcomes.
    Each is weighted by how rare that is, so that lost atoms and random bases do not shorten them.
    """
    axis = _basis(data.channel(), basis)
    lines = _lines(data.lattice)
    sizes = np.arange(1, min(max(sites.shape[1] for sites, _ in lines), LARGEST) + 1)
    counts = np.zeros((data.points, _BLOCKS, 1 + len(sizes)))
    for point in range(data.points):
        rows = data.draw(point, min(data.share(8 * WORK_CELLS), _MOST_SHOTS))
        shots = data.channel().take(rows)
        values = (
            shots.values if axis is None else np.where(shots.bases == axis, shots.values, MISSING)
        )
        counts[point] = sum(_count(values[:, sites], ring, len(sizes)) for sites, ring in lines)
    parts = leave_one_out(counts)
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = parts[..., 1:] / parts[..., :1]
    if np.isnan(shares[:, 0]).all():
        raise PhasescopeError("Too few neighbouring sites were measured together to count bubbles.")
    power, exponential = _fit(shares, np.log(sizes), data), _fit(shares, sizes, data)
    return Bubbles(sizes, shares[:, 0], jackknife_errors(shares, data), power, exponential)


def _basis(channel: Channel, basis: str | None) -> int | None:
    if not channel.discrete:
        raise PhasescopeError("Bubbles need spins or levels, not real values or angles.")
    if channel.bases is None:
        if basis is not None:
            raise PhasescopeError("These shots have no Pauli bases to choose from.")
        return None
    if basis is None:
        used = np.unique(channel.bases[:: len(channel.bases) // 1000 + 1])
        return int(used[0]) if len(used) == 1 else PAULIS.index("X")
    if basis not in tuple(PAULIS):
        raise PhasescopeError("The basis is X, Y or Z.")
    return PAULIS.index(basis)


def _lines(lattice: Lattice) -> list[tuple[Array, bool]]:
    """For each direction, (lines, length) sites and whether the lines close into rings."""
    sites = np.arange(lattice.sites)
    if lattice.shape is not None:
        grid = sites.reshape(lattice.shape).T
        lines = [
            (np.moveaxis(grid, axis, -1).reshape(-1, length), bool(lattice.periods[axis]))
            for axis, length in enumerate(grid.shape)
            if length > 2
        ]
        if lines:
            return lines
    elif lattice.sites > 2:
        steps = np.linalg.norm(lattice.displacement(sites, np.roll(sites, -1)), axis=1)
        joined = steps < 1.3 * lattice.spacing
        if joined[:-1].all():
            return [(sites[None], bool(joined[-1]))]
    raise PhasescopeError(
        "Bubbles are counted along a chain, a ring or a rectangle, at least three sites long."
    )


def _count(values: Array, ring: bool, largest: int) -> Array:
    """(blocks, 1 + largest) bubbles of all sizes and of each, in (shots, lines, length) levels."""
    shots, lines, length = values.shape
    values = values.reshape(-1, length)
    block = np.repeat(np.arange(shots) * _BLOCKS // shots, lines)
    seen = _measured_share(values != MISSING, ring)
    line, size, level, before, after = _runs(values, ring)
    needed = np.minimum(size + (before != _END) + (after != _END), length)
    known = (level != MISSING) & (before != MISSING) & (after != MISSING) & (size <= largest)
    place = block[line] * (1 + largest) + size
    sums = np.bincount(place[known], 1 / seen[needed[known]], _BLOCKS * (1 + largest))
    counts = sums.reshape(_BLOCKS, -1).astype(float)
    # Every wall ends a bubble, so their total is known even where long ones are never seen.
    walls = (level != MISSING) & (after >= 0)
    counts[:, 0] = np.bincount(block[line[walls]], minlength=_BLOCKS) / (seen[2] or np.nan)
    unbroken = (level != MISSING) & (size == length)
    ends = np.bincount(block[line[unbroken]], minlength=_BLOCKS) / (seen[length] or 1)
    counts[:, 0] += ends if ring else np.bincount(block, minlength=_BLOCKS)
    each = np.arange(1, min(largest, length) + 1)
    share = seen[np.minimum(each + 2, length)]
    windows = share * len(values) * (length if ring else length + 1 - each)
    counts[:, each[(share < 0.5) & (windows < _FEWEST_WINDOWS)]] = np.nan
    return counts


def _runs(values: Array, ring: bool) -> tuple[Array, Array, Array, Array, Array]:
    """Of each run in (lines, length) values: its line, size and level, and the levels beside it."""
    length = values.shape[1]
    if ring:
        # Turned to start at a wall, a ring has no run across its seam.
        first = (values != np.roll(values, 1, axis=1)).argmax(axis=1)
        values = np.take_along_axis(values, (first[:, None] + np.arange(length)) % length, axis=1)
    padded = np.pad(values, ((0, 0), (1, 1)), constant_values=_END)
    if ring:
        broken = values[:, 0] != values[:, -1]
        padded[broken, 0], padded[broken, -1] = values[broken, -1], values[broken, 0]
    starts = np.flatnonzero(values != padded[:, :-2])
    line, site = np.divmod(starts, length)
    size = np.diff(starts, append=values.size)
    return line, size, values[line, site], padded[line, site], padded[line, site + size + 1]


def _measured_share(measured: Array, ring: bool) -> Array:
    """(1 + length,) for each k, the share of stretches of k sites that were fully measured."""
    lines, length = measured.shape
    k = np.arange(length + 1)
    if measured.all():
        return np.ones(length + 1)
    _, size, level, _, _ = _runs(measured.astype(np.int8), ring)
    stretches = np.bincount(size[level == 1], minlength=length + 1)
    windows = np.cumsum(np.cumsum(stretches[::-1]))[::-1]
    if ring:
        return np.asarray((windows + stretches[-1] * (k - 1)) / (lines * length))
    return np.asarray(windows / (lines * (length + 1 - k)))


def _fit(shares: Array, x: Array, data: Dataset) -> Decay:
    """Both laws get the same loss, so that their R² can be compared.

    A fit is blank with fewer than three sizes, or if P(s) does not fall, as in a ferromagnet.
    """
    known = ~np.isnan(shares)
    shares = np.nan_to_num(shares)

    def curves(slope: Array) -> Array:
        exponent = np.where(known, slope[..., None] * x, -1e9)
        shape = np.exp(exponent - exponent.max(axis=2, keepdims=True))
        return np.asarray(
            shape * ((shape * shares).sum(axis=2) / (shape**2).sum(axis=2))[..., None]
        )

    def squares(slope: Array) -> Array:
        return np.asarray(((curves(slope) - shares) ** 2).sum(axis=2))

    # A scan finds the valley, and halving steps its floor.
    scan = np.sinh(np.linspace(-3, 3, 25))
    best = np.argmin([squares(np.full(shares.shape[:2], s)) for s in scan], axis=0)
    slope, step = scan[best], np.gradient(scan)[best] / 2
    for _ in range(14):
        trials = slope + np.multiply.outer([0, -1, 1], step)
        slope = np.choose(np.argmin([squares(trial) for trial in trials], axis=0), trials)
        step = step / 2
    blank = np.where((np.count_nonzero(shares[:, 0], axis=1) > 2) & (slope[:, 0] < 0), 0, np.nan)
    count, missed = np.maximum(known[:, 0].sum(axis=1), 1), squares(slope)[:, 0] + blank
    spread = (shares[:, 0] ** 2).sum(axis=1) - shares[:, 0].sum(axis=1) ** 2 / count
    return Decay(
        slope=slope[:, 0] + blank,
        error=jackknife_errors(slope, data) + blank,
        curve=curves(slope)[:, 0] + blank[:, None],
        r2=1 - missed / np.maximum(spread, 1e-30),
        rmse=np.sqrt(missed / count),
    )

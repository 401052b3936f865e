"""QDisc Fig. 2f: is there a regime of the Rydberg array in which only the corners are ordered?"""

import numpy as np

import phasescope as ps
from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.symbolic import evaluate
from reproduce.drawing import heat
from reproduce.frame import Page, means, simulated, trained

_ORDERED = 0.25
"""The excess of a site's density over its neighbour's at which a place counts as ordered."""
_MARGIN = 0.05
_RADII = (1.23, 1.39, 1.56, 1.71, 1.89)
_PUBLISHED = "<{0}_(0,0) {0}_(1,1)>_sym + 2 <{0}_(1,0) {0}_(0,1)>_sym"
_SUBTRACTED = " - <s_i s_j>_{nn,edge} - <s_i s_j>_{nn,bulk}"


def _contrasts(data: Dataset, size: int) -> dict[str, Array]:
    """A site's density less its neighbour's, averaged over four turns of the array."""
    places = {"corner": (0, 0), "edge": (0, size // 2), "centre": (size // 2, size // 2)}

    def observable(rows: Array) -> Array:
        shots = data.channel().numbers(rows).reshape(-1, size, size)
        n = np.mean([np.rot90(shots, turns, (1, 2)) for turns in range(4)], axis=0)
        return np.column_stack([n[:, y, x] - n[:, y, x + 1] for y, x in places.values()])

    return dict(zip(places, means(data, observable), strict=True))


def _onset(data: Dataset, contrast: Array, radius: float) -> str:
    reached = (data.theta[:, 0] == radius) & (contrast > _ORDERED)
    return f"{data.theta[reached, 1].min():.1f}" if reached.any() else "never"


def main(page: Page) -> None:
    data = simulated("rydberg", paper=True).data
    size = round(data.sites**0.5)
    contrasts = _contrasts(data, size)
    corner, edge, bulk = contrasts.values()
    inside = (corner > _ORDERED + _MARGIN) & (np.maximum(edge, bulk) < _ORDERED - _MARGIN)
    # Below this radius neighbours are hardly blockaded, and the checkerboard's sign is not fixed.
    inside &= data.theta[:, 0] > 1.1
    edges = (edge > _ORDERED + _MARGIN) & (bulk < _ORDERED - _MARGIN)
    rest = (corner < _ORDERED - _MARGIN) | (np.maximum(edge, bulk) > _ORDERED + _MARGIN)
    spins, four = _PUBLISHED.format("s"), (0, 1, size, size + 1)
    formulas = {
        "paper's f, 0/1": evaluate(_PUBLISHED.format("n"), data, None, inside, edges),
        "paper's f, ±1": evaluate(spins, data, None, inside, edges),
        "ours, four corner sites": ps.explain(data, inside, edges, sites=four, order=2),
        "ours, no hint": ps.explain(data, inside, edges),
        "paper's f̃, against all": evaluate(spins + _SUBTRACTED, data, None, inside, rest),
        "ours, against all": ps.explain(data, inside, rest),
    }
    with page.figure("corners", 3, 4, "Corner, edge and bulk order of the Rydberg array") as axes:
        maps = {f"{name} contrast": values for name, values in contrasts.items()}
        maps["corners only (+), edges too (−)"] = inside - edges.astype(float)
        maps |= {name: formula.layer.values for name, formula in formulas.items()}
        for ax, (title, values) in zip(axes, maps.items(), strict=False):
            heat(ax, data, values, title, flip=True)
        for ax, radius in zip(axes[len(maps) :], _RADII[2::2], strict=True):
            line = data.theta[:, 0] == radius
            for name, values in contrasts.items():
                ax.plot(data.theta[line, 1], values[line], label=name)
            ax.set(xlabel=data.names[1], title=f"contrasts at Rb/a = {radius}")
            ax.legend()
    page.table(
        ["Δ/Ω at which order sets in, for Rb/a =", *map(str, _RADII)],
        [[name, *(_onset(data, own, r) for r in _RADII)] for name, own in contrasts.items()],
    )
    page.table(
        ["Corners only, against edges too", "Formula", "AUC per point"],
        [[name, f"`{f.text}`", f"{f.auc_points:.2f}"] for name, f in formulas.items()],
    )
    regimes = trained(data).regimes
    masks = regimes == np.unique(regimes)[:, None]
    overlap = np.max((masks & inside).sum(axis=1) / (masks | inside).sum(axis=1))
    page.say(
        f"A place counts as ordered where a site's density exceeds its neighbour's by {_ORDERED}. "
        "As in the experiment, order spreads from the corners to the edges and then to the bulk, "
        f"and only the corners are ordered at {inside.sum()} of {data.points} points. But in these "
        "simulated shots that is a stage of a smooth onset, and no cluster of its own: of the "
        f"default run's {len(masks)} regimes, the nearest overlaps it by {overlap:.2f} "
        "(intersection over union). So the regions here come from the contrasts, not from a "
        "latent. The experiment's shots are not public, and the paper does not state the coding "
        "of x, so its formula is scored in both. It does not carry over to our regions, which "
        "are told apart by the lack of order away from the corners."
    )

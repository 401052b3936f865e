"""QDisc Fig. 6 and C.2.4: maps and weights of each objective, and PySR on raw spins."""

from typing import Any

import numpy as np
from matplotlib.patches import FancyArrowPatch

import phasescope as ps
from phasescope.symbolic.formula import Formula
from reproduce.drawing import heat, latent_maps, training
from reproduce.frame import Page
from reproduce.j1j2 import EVERY_PAIR, exact, objectives, papers_run, phases, shifted_regions, sweep

_ITERATIONS = 60
_OPERATORS = ("+", "-", "*", "/", "sin", "cos", "tanh", "exp", "log")
_DIAGONAL = "⟨s_i s_j⟩_nnn"


def _weights(ax: Any, formula: Formula, title: str) -> None:
    """Orange is positive and purple negative. Bonds that pass over a site are bent."""
    positions, drawing = formula.lattice.positions, formula.drawing
    for (start, end), weight in zip(positions[drawing.bonds], drawing.weights, strict=True):
        style = {
            "connectionstyle": f"arc3,rad={0.15 * np.all((end - start) % 2 == 0)}",
            "color": "darkorange" if weight > 0 else "rebeccapurple",
            "linewidth": 4 * abs(weight) / np.abs(drawing.weights).max(),
        }
        ax.add_patch(FancyArrowPatch(start, end, arrowstyle="-", **style))
    ax.scatter(*positions.T, color="black", zorder=3)
    ax.set(title=title, aspect=1, xlim=(-0.4, 2.4), ylim=(-0.4, 2.4))
    ax.axis("off")


def _figure(page: Page) -> None:
    data, run, neel = sweep(), papers_run(), phases()["Néel"].inside
    with page.figure("j1j2", 5, 4, "Maps and weights of each objective for the Néel phase") as axes:
        heat(axes[0], data, exact("nnn"), "6a: exact NNN correlator")
        training(axes[1], run, "the paper's VAE")
        latent_maps(axes[2:4], run, "abs_")
        for column, (name, keywords) in enumerate(objectives(run).items()):
            free, sparse = (
                ps.explain(data, neel, l1=l1, **EVERY_PAIR, **keywords) for l1 in (False, True)
            )
            heat(axes[4 + column], data, free.layer.values, f"6f: {name}")
            _weights(axes[8 + column], free, f"6g: {name}")
            _weights(axes[12 + column], sparse, f"6g: {name}, with L1")
        for number, region in enumerate(shifted_regions(), 1):
            _weights(axes[15 + number], ps.explain(data, region, **EVERY_PAIR), f"6h: set {number}")
        _weights(
            axes[19], ps.explain(data, phases()["striped"].inside, **EVERY_PAIR), "striped, SR1"
        )


def _search(seed: int, **keywords: Any) -> list[str]:
    """The shortest rung with the diagonal-bond correlator, and the chosen one."""
    formula = ps.explain(
        sweep(),
        phases()["Néel"].inside,
        genetic="sites",
        iterations=_ITERATIONS,
        time_limit=900,
        seed=seed,
        **keywords,
    )
    found = next((r for r in formula.rungs if _DIAGONAL in [t.name for t in r.terms]), None)
    return [f"`f = {found.written('text')}`" if found else "not on the ladder", f"`{formula.text}`"]


def main(page: Page) -> None:
    _figure(page)
    page.say(
        "Orange weights are positive. As in the paper, one latent is active and follows the "
        "magnetisation, and SR1 with L1 keeps the diagonal bonds."
    )
    rows = [["Paper", "", "`f = 5.12 ⟨s_i s_j⟩_nnn − 2.44`", ""]]
    for name, seeds, keywords in (
        ("Default", 3, {}),
        ("No symmetry", 2, {"symmetric": False}),
        ("The paper's operators", 2, {"operators": _OPERATORS}),
    ):
        rows += [[name * (not s), str(s), *_search(s, **keywords)] for s in range(seeds)]
    page.table(["PySR on raw spins", "Seed", "The eight diagonal bonds", "Chosen formula"], rows)
    page.say(
        f"Each search has {_ITERATIONS} iterations; the paper does not give its budget. In that "
        "time PySR itself finds some of the eight bonds, not all. By default the products that it "
        "found are then pooled with their symmetric copies, which completes them."
    )

"""QDisc III.2 and Fig. 7c, d: a formula for the extra cluster, and its closed form g(r)."""

from dataclasses import replace
from typing import Any

import numpy as np

import phasescope as ps
from phasescope.arrays import Array
from phasescope.data import Channel, Dataset
from phasescope.observables.expression import compute
from phasescope.observables.observable import Observable
from phasescope.symbolic.formula import Formula
from reproduce.drawing import heat
from reproduce.frame import Page, layer, simulated

_ITERATIONS = 20


def fixed_basis(basis: str) -> Dataset:
    """Shots that all have one basis, as plain levels with 1 for the outcome +1."""
    data = simulated("cluster", paper=True, basis=basis).data
    values = (1 - data.channel().values).astype(np.int8)
    return replace(data, channels=(Channel("x", "levels", values, (0, 1)),))


def extra_cluster(data: Dataset) -> tuple[Array, Array]:
    """A box where the paper draws it, with the sign of h2 of Eq. 17, and all beyond a margin."""
    h1, gap = data.theta[:, 0], np.abs(data.theta[:, 1] - 0.7)
    return (h1 < 0.22) & (gap < 0.2), (h1 > 0.32) | (gap > 0.4)


def _published(r: Array) -> Array:
    return -0.20 + 0.07 / (r - 0.95)


def _pair_weights(model: Observable, r: Array) -> Array:
    """At every distance of a chain. The term is a mean over pairs, and the paper's f a sum."""
    (term,), (weight,) = model.terms, model.weights
    assert term.kernel is not None
    return np.asarray(weight / r.sum() * compute(term.kernel, {"r": r}) * np.ones(len(r)))


def main(page: Page) -> None:
    x, z = fixed_basis("X"), fixed_basis("Z")
    region = extra_cluster(x)
    every: dict[str, Any] = {"terms": ["pairs"], "l1": False, "constant": False}
    search: dict[str, Any] = {
        "genetic": "distance",
        "constant": False,
        "max_size": 9,
        "time_limit": 900,
    }
    fits: dict[str, Formula] = {}
    for coding in ("spins", "bits"):
        fits[f"X, every pair, {coding}"] = ps.explain(x, *region, coding=coding, **every)
        fits[f"X, g(r), {coding}"] = ps.explain(
            x, *region, coding=coding, iterations=_ITERATIONS, **search
        )
    fits["Z, every pair, spins"] = ps.explain(z, *region, coding="spins", **every)
    shadows = simulated("cluster", paper=True)
    fits["Shadows, default search"] = ps.explain(shadows.data, *region)

    with page.figure("cluster-formula", 2, 4, "Formulas for the extra cluster") as axes:
        heat(axes[0], x, region[0] - region[1].astype(float), "7c: in (+) and out (−)")
        shown = [
            "X, g(r), spins",
            "X, g(r), bits",
            "Z, every pair, spins",
            "Shadows, default search",
        ]
        for ax, name in zip(axes[[1, 2, 3, 4]], shown, strict=True):
            heat(ax, x, fits[name].layer.values, name)
        r = np.arange(1.0, x.sites)
        for ax, coding in zip(axes[5:7], ("spins", "bits"), strict=True):
            free, closed = fits[f"X, every pair, {coding}"], fits[f"X, g(r), {coding}"]
            ax.plot(np.ptp(free.drawing.bonds, axis=1), free.drawing.weights, ".", label="pairs")
            ax.plot(r, _pair_weights(closed.model, r), label="ours, chosen")
            ax.plot(r, _pair_weights(closed.rungs[-1], r), label="ours, longest")
            ax.plot(r, _published(r), "--", label="paper")
            ax.set(xlabel="r", ylabel="weight", title=f"g(r), {coding}")
            ax.legend()
        topological = ps.explain(
            shadows.data, layer(shadows.layers, "alternate_string").values > 0.5
        )
        heat(axes[7], x, topological.layer.values, "Shadows, topological phase")

    def row(name: str, formula: Formula) -> list[str]:
        text = f"`{formula.text}`" if len(formula.terms) < 10 else f"{len(formula.terms)} terms"
        h1, h2 = x.theta[np.nanargmax(formula.layer.values)]
        return [name, text, f"{formula.auc_points:.3f}", f"({h1:.2f}, {h2:.2f})"]

    paper = ["Paper, X", "`g = −0.20 + 0.07/(r − 0.95)`", "", "(0.05, ±0.7)"]
    rows = [row(*fit) for fit in fits.items()] + [row("Shadows, topological phase", topological)]
    page.table(
        ["Shots and search", "Formula", "AUC per point", "Largest at (h1, h2)"], [paper, *rows]
    )
    pairs, closed = fits["X, every pair, bits"].drawing, fits["X, g(r), bits"]
    apart = np.ptp(pairs.bonds, axis=1)
    nearest, far = pairs.weights[apart == 1].mean(), pairs.weights[apart > 2].mean()
    page.say(
        "The region is a box where the paper draws its extra cluster. With the signs of Eq. 17 "
        "that is h2 ≈ +0.7, the ferromagnetic side. X shots tell it from the rest and Z shots do "
        f"so poorly, as published. On 0/1 values our pair weights average {nearest:.2f} for "
        f"neighbours and {far:.2f} from r = 3 on, where the paper's g gives 1.20 and about −0.19. "
        f"PySR's longest form for them is `{closed.ladder[-1].text}`. The ladder chooses the "
        "shortest form that separates the regions as well. The same competition of near and far "
        "XX correlations shows in random-basis shadows, on which the paper attempts no fit."
    )

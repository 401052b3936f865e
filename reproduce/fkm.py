"""QDisc Figs. 4 and 8: hybrid data of the Falicov–Kimball model."""

import re

import numpy as np
from scipy.stats import spearmanr

import phasescope as ps
from phasescope.arrays import Array
from reproduce.drawing import heat, latent_maps, on_lattice, training
from reproduce.frame import Page, explained, layer, means, simulated, trained


def main(page: Page) -> None:
    result = simulated("fkm", paper=True)
    data, order = result.data, layer(result.layers, "checkerboard").values
    run, (u, temperature) = trained(data), data.theta.T
    i, j = data.lattice.shells(1)[0][1].T

    def correlators(rows: Array) -> Array:
        f, d = (2 * channel.numbers(rows) - 1 for channel in data.channels)
        return np.column_stack([np.mean(f * d, axis=1), np.mean(f[:, i] * f[:, j], axis=1)])

    on_site, neighbours = means(data, correlators)
    inside, outside = (order > 0.9) & (u < 2), (order > 0.9) & (u > 4)
    formula = ps.explain(data, inside, outside)
    dense = ps.explain(data, inside, outside, terms=("pairs",), order=2, l1=False)
    largest = [term.name for term in dense.terms[: data.sites]]
    on_one_site = sum(bool(re.fullmatch(r"\w_(\d+) \w_\1", name)) for name in largest)
    with page.figure("fkm", 4, 4, "Latents, conditionals and correlators") as axes:
        heat(axes[0], data, order, "4a: exact checkerboard order")
        training(axes[1], run, "4c")
        heat(axes[2], data, run.layer("regime"))
        heat(axes[3], data, run.layer("product_f_d"), "4f: product of conditionals")
        latent_maps(axes[4:7], run, title="4d: ")
        heat(axes[7], data, run.layer("ipr"), "8a: IPR")
        for at, strength in ((8, 0.2), (10, 10)):
            point = np.hypot(u - strength, 10 * (temperature - 0.01)).argmin()
            found = run.instrument().conditionals([int(point)], fix=(0, 1))
            for ax, (title, estimate) in zip(axes[at : at + 2], found.items(), strict=False):
                title = f"4e: {title}, U = {u[point]:.1f}"
                on_lattice(ax, data.lattice, estimate.mean, title, vmin=0, vmax=1)
        heat(axes[12], data, inside - outside.astype(float), "8b: in (+) and out (−)")
        heat(axes[13], data, formula.layer, "our f")
        heat(axes[14], data, on_site, "8d: ⟨f d⟩, as ±1")
        heat(axes[15], data, on_site - neighbours, "8d: ⟨f d⟩ − ⟨f f⟩ of neighbours")
    ordered = order > 0.9
    page.table(
        ["", "Paper", "Ours"],
        [
            ["Active latents", 2, len(run.active)],
            ["R² of the exact order from the latents", "", f"{explained(run, order):.3f}"],
            [
                "Spearman of the f·d product with U, ordered phase",
                "falls with U",
                f"{spearmanr(u[ordered], run.layer('product_f_d').values[ordered]).statistic:.3f}",
            ],
            ["Weak against strong U, pooled terms", "", f"`{formula.text}`"],
            ["On-site f·d among the 16 largest of all pair weights (8c)", 16, on_one_site],
        ],
    )

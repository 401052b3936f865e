"""The Mattis paper's Figs. 1–3, 7 and 8: the gauge of the Ising glass by PCA."""

import numpy as np

import phasescope as ps
from reproduce.drawing import clusters, on_lattice, spectrum
from reproduce.frame import Page, simulated


def main(page: Page) -> None:
    glass, plain = simulated("mattis-ising", paper=True), simulated("ising", paper=True).data
    data, found = glass.data, ps.find_gauge(glass.data)
    assert glass.gauge is not None
    known = glass.gauge * glass.gauge[0]
    again = simulated("mattis-ising", paper=True, seed=1, gauge=found.gauge.tolist())
    temperatures, (i, j) = data.theta[:, 0], data.lattice.shells(1)[0][1].T
    rows = np.concatenate([data.draw(point, 80) for point in range(data.points)])
    spins = data.channel().spins(rows)
    projection, magnetisation = spins @ found.learned / data.sites, spins @ known / data.sites
    components = ps.pca(data, components=2).components[:, 0] * np.sqrt(data.sites)
    with page.figure("mattis-ising", 4, 4, "The gauge of the Mattis Ising glass") as axes:
        for ax, values, title in (
            (axes[0], projection, "1a: ℓ₁"),
            (axes[1], magnetisation, "1b: M"),
        ):
            ax.plot(temperatures[data.point_of(rows)], values, ",")
            ax.set(xlabel="T", title=title)
        axes[2].plot(magnetisation, projection, ",")
        axes[2].set(xlabel="M", ylabel="ℓ₁", title="1c")
        clusters(axes[3], data, ps.pca(data, components=2), "glass")
        histograms = {
            "2a: learned εᵢ": found.learned,
            "2b: learned εᵢεⱼ": found.learned[i] * found.learned[j],
            "measured bonds": found.bonds,
            "2c: measured plaquettes": found.plaquettes,
        }
        for ax, (title, values) in zip(axes[4:], histograms.items(), strict=False):
            ax.hist(values, np.linspace(-1.3, 1.3, 100))
            ax.set(title=title)
        pictures = {
            "3a: first": components[0],
            "3b: second": components[1],
            "3c: product": components.prod(axis=0),
        }
        for ax, (title, values) in zip(axes[8:], pictures.items(), strict=False):
            on_lattice(ax, data.lattice, values, title)
        axes[11].axis("off")
        for ax, true, learned in zip(axes[12:14], glass.layers, again.layers, strict=True):
            ax.errorbar(temperatures, true.values, true.errors, label="known gauge")
            ax.errorbar(temperatures, learned.values, learned.errors, fmt=".", label="learned")
            ax.set(xlabel="T", title=f"7: {true.title.lower()}")
        axes[12].legend(loc="lower right", fontsize=6, handlelength=1)
        regular = ps.pca(plain, components=20)
        clusters(axes[14], plain, regular, "8a: plain Ising")
        spectrum(axes[15], regular, "8b")
    pulls = [
        (a.values - b.values) / np.hypot(*np.array([a.errors, b.errors]))
        for a, b in zip(glass.layers, again.layers, strict=True)
    ]
    page.table(
        ["L = 50, 50,000 shots", "Paper", "Ours"],
        [
            [
                "Signs εᵢ that are right",
                "bimodal at ±1",
                f"{np.sum(found.gauge == known):,} of {data.sites:,}",
            ],
            ["Slope of ℓ₁ against M", 1, f"{np.polyfit(magnetisation, projection, 1)[0]:.5f}"],
            ["Their correlation", "", f"{np.corrcoef(magnetisation, projection)[0, 1]:.6f}"],
            [
                "Positive plaquettes",
                "centred near 1",
                f"{np.mean(found.plaquettes > 0):.1%}, from measured bonds",
            ],
            [
                "Energy and specific heat, learned − known, rms in errors",
                "identical",
                ", ".join(f"{np.sqrt(np.mean(p**2)):.2f}" for p in pulls),
            ],
            [
                "Peak of the specific heat (Onsager: 2.269)",
                "",
                f"T = {temperatures[glass.layers[1].values.argmax()]:.2f}",
            ],
        ],
    )

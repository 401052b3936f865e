"""The Mattis paper's Figs. 4, 5 and 9–12: the gauge of the XY glass, and the plain XY model."""

import numpy as np

import phasescope as ps
from phasescope.arrays import Array
from reproduce.drawing import clusters, spectrum
from reproduce.frame import Page, simulated


def _deviations(angles: Array) -> Array:
    """From their circular mean."""
    phases = np.exp(1j * angles)
    return np.asarray(np.angle(phases / phases.mean()))


def main(page: Page) -> None:
    glass, plain = simulated("mattis-xy", paper=True), simulated("xy", paper=True).data
    found, rows = ps.find_gauge(glass.data), []
    first, second = ps.pca(plain, components=2).components * np.sqrt(plain.sites)
    # M along α has the weights (cos α, −sin α) on the cosines and the sines.
    alphas = np.arctan2(-first[1], first[0])
    alpha = np.angle(np.exp(1j * alphas).mean())
    turn = np.array([[np.cos(alpha), -np.sin(alpha)], [np.sin(alpha), np.cos(alpha)]])
    with page.figure("mattis-xy", 4, 4, "The gauge of the Mattis XY glass") as axes:
        for at, figure, name, data in ((0, 4, "glass", glass.data), (4, 9, "plain", plain)):
            for index, part in enumerate(("cos", "sin")):
                analysis = ps.pca(data, "sin" if index else "cos", components=20)
                clusters(axes[at + index], data, analysis, f"{figure}: {name}, {part}")
                spectrum(axes[at + 2 + index], analysis, f"{figure}: {name}, {part}")
                if not index:
                    ratio = analysis.explained[1] / analysis.explained[0]
                    shape = "a disc" if name == "glass" else "a line"
                    rows.append([f"λ₂/λ₁ of the cosines, {name}", shape, f"{ratio:.2f}"])
        axes[8].hist((found.gauge + np.pi / 5) % (2 * np.pi) - np.pi / 5, 120)
        axes[8].set(xlabel="bᵢ", title="5: learned gauge")
        axes[9].hist(alpha + _deviations(alphas), 40)
        axes[9].set(xlabel="α", title="11: rotation of the plain model")
        clusters(axes[10], glass.data, ps.pca(glass.data, components=2), "glass, both")
        axes[11].axis("off")
        weights = {"10a": first, "10b": second, "12a": turn @ first, "12b": turn @ second}
        for ax, (title, values) in zip(axes[12:], weights.items(), strict=True):
            ax.plot(values.ravel(), ",")
            ax.set(xlabel="cosines, then sines", ylim=(-1.15, 1.15), title=title)
    counts, _ = np.histogram((found.gauge + np.pi / 20) % (2 * np.pi), 20, (0, 2 * np.pi))
    peaks = np.sum((counts > 0) & (np.roll(counts, 1) == 0))
    error = np.sqrt(np.mean(_deviations(found.gauge - glass.gauge) ** 2))
    cosines, sines = (turn @ first).mean(axis=1)
    page.table(
        ["L = 30, 25,000 shots", "Paper", "Ours"],
        [
            ["Peaks of bᵢ", 5, peaks],
            ["rms error of bᵢ", "", f"{error:.4f} rad"],
            *rows,
            [
                "Rotation α of the plain model",
                "one peak",
                f"{alpha:.3f} rad, spread {_deviations(alphas).std():.3f}",
            ],
            [
                "First component after the rotation",
                "1 and 0",
                f"{cosines:.3f} and {abs(sines):.3f}",
            ],
        ],
    )

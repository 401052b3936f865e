"""QDisc Figs. 2a–e and 5: what the VAE finds in a simulated 13×13 Rydberg array."""

import numpy as np

from phasescope.arrays import Array
from reproduce.drawing import heat, latent_maps, on_lattice, training
from reproduce.frame import Page, explained, means, simulated, trained

_ORDERS = {"checkerboard": (1, 1), "striated": (1, 0), "star": (1, 0.5)}
"""Wave vectors, in units of π."""
_PER_SHOT = {"group": 1, "beta": 0.45}


def main(page: Page) -> None:
    data = simulated("rydberg", paper=True).data
    run, positions = trained(data), data.lattice.positions
    waves = np.exp(
        1j * np.pi * np.array([[positions @ q, positions @ q[::-1]] for q in _ORDERS.values()])
    )

    def amplitudes(rows: Array) -> Array:
        n = data.channel().numbers(rows)
        return np.asarray(
            np.abs(waves @ (n - n.mean(axis=1, keepdims=True)).T).mean(axis=1).T / data.sites
        )

    peaks = means(data, amplitudes)
    # Striated order has the checkerboard's peak too, and the star's peak shows the noise under it.
    orders = dict(zip(_ORDERS, peaks - [*peaks[1:], 0 * peaks[0]], strict=True))
    with page.figure(
        "rydberg", 3, 4, "Order, latents and conditionals of the Rydberg array"
    ) as axes:
        for ax, (name, values) in zip(axes, orders.items(), strict=False):
            heat(ax, data, values, f"2a: {name} order", flip=True)
        training(axes[3], run, "2c")
        latent_maps(axes[4:7], run, flip=True, title="2d: ")
        heat(axes[7], data, run.layer("regime"), flip=True)
        for ax, detuning in zip(axes[8:], (-1, 0.7, 1.6, 3.5), strict=True):
            point = np.abs(data.theta - (1.56, detuning)).sum(axis=1).argmin()
            conditionals = next(iter(run.conditionals.values()))[point]
            title = "2e: Rb/a = {:.2f}, Δ/Ω = {:.1f}".format(*data.theta[point])
            on_lattice(ax, data.lattice, conditionals, title, vmin=0, vmax=1)
    plain, correlated = trained(data, **_PER_SHOT), trained(data, **_PER_SHOT, total_correlation=5)
    with page.figure("rydberg-objectives", 2, 3, "Per-shot latents, without and with TC") as axes:
        latent_maps(axes[:3], plain, flip=True, title="5a, analytic KL: ")
        latent_maps(axes[3:], correlated, flip=True, title="5b, total correlation: ")
    runs = run, plain, correlated
    page.table(
        ["", "Paper", "Default", "Per shot, β = 0.45", "With total correlation"],
        [
            ["Active latents", 2, *(len(one.active) for one in runs)],
            ["Held-out loss", "", *(f"{one.heldout_loss:.2f}" for one in runs)],
            *(
                [
                    f"R² of {name} order (at most {values.max():.2f})",
                    "",
                    *(f"{explained(one, values):.2f}" for one in runs),
                ]
                for name, values in orders.items()
            ),
        ],
    )

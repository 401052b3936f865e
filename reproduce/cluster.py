"""QDisc Figs. 3a–f and 7a, b: the VAE on classical shadows of the cluster Ising chain."""

import numpy as np

from phasescope.arrays import Array
from phasescope.vae.run import Run
from reproduce.drawing import heat, latent_maps, training
from reproduce.frame import Page, explained, layer, means, simulated, trained

_PAPER_STEPS = 2000
_OBSERVABLES = {
    "energy": "-sum(ZXZ) - X0 Z1 - Z13 X14 - h1*sum(X) - h2*sum(XX)",
    "⟨ZXZ⟩": "ZXZ",
}


def main(page: Page) -> None:
    result = simulated("cluster", paper=True)
    data, exact = result.data, {found.key: found.values for found in result.layers}
    run, per_shot = trained(data), trained(data, preset="paper", steps=_PAPER_STEPS)
    checks = dict(zip(_OBSERVABLES, run.instrument().check([*_OBSERVABLES.values()]), strict=True))
    channel = data.channel()

    def magnetisation(rows: Array) -> Array:
        assert channel.bases is not None
        return np.asarray(
            3 * np.mean(channel.numbers(rows) * (channel.bases[rows] == 2), axis=1, keepdims=True)
        )

    along_z = means(data, magnetisation)[0]
    with page.figure("cluster", 3, 4, "Exact, measured and generated maps, and latents") as axes:
        heat(axes[0], data, layer(result.layers, "string"), "3a: string order, Eq. 18")
        heat(axes[1], data, exact["alternate_string"], "string order, every second X")
        heat(axes[2], data, along_z, "7b: Z magnetisation")
        training(axes[3], run)
        for index, (name, pair) in enumerate(checks.items()):
            for ax, found, origin in zip(
                axes[4 + 2 * index :], pair, ("shadows", "generated"), strict=False
            ):
                heat(ax, data, found, f"3{'cd'[index]}: {name}, {origin}")
        latent_maps(axes[8:11], run)
        heat(axes[11], data, run.layer("regime"))
    with page.figure("cluster-paper", 2, 5, "The latents of the paper's transformer") as axes:
        training(axes[0], per_shot, "3e: paper's model")
        latent_maps(axes[1:5], per_shot, title="3f: ")
        axes[5].axis("off")
        latent_maps(axes[6:], per_shot, "abs_", title="7a: ")

    def following(one: Run) -> str:
        return f"{max(abs(np.corrcoef(z, along_z)[0, 1]) for z in one.latents.T):.3f}"

    runs = run, per_shot
    page.table(
        ["", "Paper", "Default", "The paper's transformer"],
        [
            ["Epochs", "", *(f"{r.plan.shots / data.shots('train').sum():.1f}" for r in runs)],
            ["Active latents", 3, *(len(one.active) for one in runs)],
            [
                f"Held-out loss (guessing: {data.sites * np.log(2):.2f})",
                "",
                *(f"{r.heldout_loss:.2f}" for r in runs),
            ],
            [
                "R² of the exact stabiliser",
                "",
                *(f"{explained(r, exact['stabilizer']):.3f}" for r in runs),
            ],
            ["Best correlation of one latent with ⟨Z⟩ (7b)", "close", *map(following, runs)],
        ],
    )
    energy, (measured, generated) = checks["energy"][0], checks["⟨ZXZ⟩"]
    deep = exact["alternate_string"] > 0.5
    pulls = (energy.values - exact["energy"]) / energy.errors
    page.table(
        ["", "Paper", "Ours"],
        [
            [
                "Shadow energy − exact, in errors",
                "",
                f"mean {pulls.mean():.2f}, rms {np.sqrt(np.mean(pulls**2)):.2f}",
            ],
            [
                "Generated ÷ measured energy",
                "close to 1",
                f"{checks['energy'][1].values.mean() / energy.values.mean():.3f}",
            ],
            [
                "Generated ÷ measured ⟨ZXZ⟩, topological phase",
                "slightly below 1",
                f"{generated.values[deep].mean() / measured.values[deep].mean():.3f}",
            ],
            ["Largest string order, Eq. 18 as printed", "", f"{exact['string'].max():.2f}"],
            ["Largest string order, every second X", "", f"{exact['alternate_string'].max():.2f}"],
        ],
    )

"""The trained decoder as an instrument: conditionals at any z, new shots and gradients."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from phasescope.analysis.standard import standard_quantities
from phasescope.arrays import CACHE_CELLS, WORK_CELLS, Array
from phasescope.data import Dataset, Layer, Parameter
from phasescope.errors import PhasescopeError
from phasescope.observables.measuring import measure, measure_all
from phasescope.progress import Progress, Update, silent
from phasescope.stats.means import Estimate
from phasescope.vae import conditionals
from phasescope.vae.model import VAE
from phasescope.vae.run import Points, Run
from phasescope.vae.scoring import pieces, scores

_GROUP = 32


class Instrument:
    """`z` has one value for each active latent, as on the maps; the others follow linearly."""

    def __init__(self, run: Run) -> None:
        self.run, self.data = run, run.data
        self.model = VAE(run.data, run.plan)
        self.model.load_state_dict({name: torch.tensor(w) for name, w in run.weights.items()})
        self.model.requires_grad_(False).trust = run.trust

    def conditionals(
        self,
        points: Points | None = None,
        z: Sequence[float] | None = None,
        fix: tuple[int, int] | None = None,
    ) -> dict[str, Estimate]:
        """By title, (sites,) conditionals averaged over the shots of `points`, or generated at `z`.

        `fix` is a site and a level of the first channel. Only shots that have it are used, which
        picks one side of a broken symmetry.
        """
        count = int(np.clip(CACHE_CELLS // 2 // self.data.sites, 32, 512))
        centres: Array | None
        if z is not None:
            shots, centres = self.sample(z=z, shots=count), self._full(np.array([z], float))
        else:
            chosen = self.run.chosen(points)
            shots = self.data.thinned(max(count // len(chosen), 32), points=chosen)
            centres = self.run.centres[chosen] if self.run.plan.group > 1 else None
        found = conditionals.on_shots(self.model, shots, centres)
        if fix is not None:
            found[~self._having(shots, *fix)] = np.nan
        means = conditionals.averaged(self.model, shots, found)
        images = {title: estimate.pooled()[0] for title, estimate in means.items()}
        if fix is not None:
            conditionals.hold(self.model, images, *fix)
        return images

    def sample(
        self,
        points: Points | None = None,
        z: Sequence[float] | None = None,
        shots: int = 200,
        seed: int = 0,
        progress: Progress = silent,
    ) -> Dataset:
        """New shots at `points` (by default at all) or at `z`. Shadows reuse the data's bases."""
        data, rng = self.data, np.random.default_rng(seed)
        chosen = self.run.check_sample(points, z, shots)
        per_shot = self.run.plan.group == 1 and z is None
        size = 1 if per_shot else min(shots, _GROUP)
        groups = -(-shots // size)
        rows = np.stack(
            [np.resize(data.draw(int(p), groups * size), groups * size) for p in chosen]
        )
        step = max(WORK_CELLS // (rows.shape[1] * self.model.layout.width), 1)
        parts = []
        for start in range(0, len(chosen), step):
            progress(Update(start / len(chosen), "Sampling"))
            some = slice(start, start + step)
            template = self._vectors(rows[some].ravel())
            if per_shot:
                mu, log_variance = np.split(scores(self.model, template), 2, axis=1)
                latents = mu + np.exp(log_variance / 2) * rng.normal(size=mu.shape)
            else:
                centres = self.run.centres[chosen[some]] if z is None else self._full(np.array([z]))
                latents = np.repeat(centres, groups, axis=0)
            x = torch.unflatten(template, 0, (-1, size)).mT.contiguous()
            sites = generate(self.model, x, torch.from_numpy(latents).to(x), rng)
            parts.append(sites.reshape(-1, groups * size, *sites.shape[2:])[:, :shots])
        return self._dataset(np.concatenate(parts), chosen, z)

    def check(
        self, observables: Sequence[str] | None = None, progress: Progress = silent
    ) -> list[tuple[Layer, Layer]]:
        """Maps of the data beside those of generated shots (Fig. 3c, d).

        These are the first look's maps or, if given, typed observables.
        """
        data = self.data
        standard = [] if observables else standard_quantities(data)

        def maps(shots: Dataset) -> list[Layer]:
            if not observables:
                return measure_all(shots, standard)
            return [
                replace(measure(shots, o), key=f"pauli{i + 1}") for i, o in enumerate(observables)
            ]

        real = maps(data)
        count = min(data.share(2 * WORK_CELLS), int(data.shots().max()), 2000)
        generated = maps(self.sample(shots=count, progress=progress))
        return [
            (one, replace(other, key=f"{other.key}_generated", title=f"{other.title}, generated"))
            for one, other in zip(real, generated, strict=True)
        ]

    def input_gradients(self, rows: Array, latent: int) -> tuple[Array, Array]:
        """Each shot's μ of an active latent (from 0), and its (rows, sites) slope in the spins."""
        model, means, gradients = self.model, [], []
        for piece in pieces(model, len(rows), 1):
            x = self._vectors(rows[piece])[..., None].requires_grad_()
            mu = model.posterior(x, model.around(x))[0][:, int(self.run.active[latent])]
            (gradient,) = torch.autograd.grad(mu.sum(), x)
            means.append(mu.detach().numpy())
            gradients.append(model.layout.on_sites(gradient)[:, 0, :, 0].numpy())
        sign = self.run.signs[latent]
        return sign * np.concatenate(means), sign * np.concatenate(gradients)[:, model.layout.place]

    def conditional_gradients(self, rows: Array, z: Array, latent: int) -> Array:
        """(rows, sites) d⟨spin | earlier sites⟩/dz of an active latent, at (rows, active) `z`."""
        step = 0.02 * np.eye(len(self.run.active))[latent]
        slopes = []
        for piece in pieces(self.model, len(rows), 1):
            x = self._vectors(rows[piece])[..., None]
            above, below = (
                conditionals.expected(self.model, x, torch.from_numpy(self._full(at)).to(x))
                for at in (z[piece] + step, z[piece] - step)
            )
            # A spin is 2p − 1, which cancels the 2 of the central difference.
            slopes.append((above - below)[:, 0, 0].numpy() / step[latent])
        return np.concatenate(slopes)

    def _vectors(self, rows: Array) -> Tensor:
        return torch.from_numpy(self.model.layout.encode(self.data.channels, rows))

    def _full(self, z: Array) -> Array:
        """(rows, latents) in the model's own order and signs."""
        run = self.run
        middle = run.centres.mean(axis=0), run.latents.mean(axis=0)
        slopes = np.linalg.lstsq(run.latents - middle[1], run.centres - middle[0])[0]
        full: Array = middle[0] + (z - middle[1]) @ slopes
        full[:, run.active] = z * run.signs
        return full

    def _having(self, shots: Dataset, site: int, level: int) -> Array:
        channel = shots.channel()
        if not (0 <= site < shots.sites and 0 <= level < len(channel.coding)):
            raise PhasescopeError("Fix one of the sites, at one of the first channel's levels.")
        having: Array = channel.values[:, site] == level
        if not having.any():
            value = channel.coding[level]
            raise PhasescopeError(f"No shot here has {channel.name} = {value:g} on site {site}.")
        return having

    def _dataset(self, found: Array, chosen: Array, z: Sequence[float] | None) -> Dataset:
        """`found` is (points, shots, inputs, sites)."""
        data, layout = self.data, self.model.layout
        rows = found.reshape(-1, *found.shape[2:])
        channels = [
            lk.decode(rows[:, s]) for lk, s in zip(layout.likelihoods, layout.spans, strict=True)
        ]
        parameters = (
            data.parameters if z is None else [Parameter(f"z{i + 1}") for i in range(len(z))]
        )
        theta = data.theta[chosen] if z is None else np.array([z], float)
        built = Dataset.build(
            parameters, theta, [found.shape[1]] * len(found), channels, data.lattice
        )
        note = "These shots were generated by a trained model, not measured."
        return replace(built, name=f"{data.name} (generated)", simulated=True, notes=(note,))


@torch.no_grad()
def generate(model: VAE, x: Tensor, z: Tensor, rng: np.random.Generator) -> Array:
    """(groups, shots, inputs, sites) drawn site by site. `x` gives the bases and is overwritten."""
    layout, sites = model.layout, model.layout.on_sites(x)
    for place in range(layout.sites):
        at = slice(place, place + 1)
        for index, (likelihood, span) in enumerate(
            zip(layout.likelihoods, layout.spans, strict=True)
        ):
            out = model.decode(x, model.around(x, at), z, at)[index]
            sites[:, span, at] = likelihood.sample(out, sites[:, span, at], rng)
    return sites.permute(0, 3, 1, 2).numpy()[..., layout.place]

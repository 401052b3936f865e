"""The VAE and its objective. A group of shots from one θ point shares one z."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from phasescope.data import Dataset
from phasescope.vae import paper
from phasescope.vae.layout import Layout
from phasescope.vae.local import ALL_SITES, LocalDecoder, LocalEncoder, Surroundings
from phasescope.vae.plan import TrainingPlan

_SAMPLE_SHOTS = 2048


class VAE(nn.Module):
    """`x` is a batch (see `Layout`), and `near` is `self.around(x)`."""

    def __init__(self, data: Dataset, plan: TrainingPlan) -> None:
        """A sample of the training shots sets the scales and the collective modes."""
        super().__init__()
        self.plan = plan
        shots = data.thinned(-(-_SAMPLE_SHOTS // data.points), "train")
        self.layout = layout = Layout(shots, shots.lattice.order(plan.order))
        rows = np.random.default_rng(0).permutation(shots.rows)[:_SAMPLE_SHOTS]
        sample = torch.from_numpy(layout.encode(shots.channels, rows))
        sites = layout.on_sites(sample[..., None])[..., 0]
        self._independent = [
            likelihood.independent(sites[:, span])[:, None, None]
            for likelihood, span in zip(layout.likelihoods, layout.spans, strict=True)
        ]
        self.trust = 1.0
        """The decoder's outputs lie this share of the way from independent sites to its own."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(plan.seed)
            self.around = Surroundings(layout, sample)
            self.encoder: nn.Module
            self.decoder: nn.Module
            if plan.encoder == "local":
                self.encoder = LocalEncoder(layout, self.around, plan.latents, sample)
            elif plan.encoder == "transformer":
                self.encoder = paper.TransformerEncoder(layout, plan.latents)
            else:
                self.encoder = paper.ConvolutionalEncoder(layout, plan.latents)
            if plan.decoder == "local":
                self.decoder = LocalDecoder(layout, self.around, plan.latents)
            elif plan.decoder == "transformer":
                self.decoder = paper.TransformerDecoder(layout, plan.latents)
            else:
                self.decoder = paper.DenseDecoder(layout, plan.latents)

    @property
    def device(self) -> torch.device:
        return self.around.centre.device

    def posterior(self, x: Tensor, near: Tensor) -> tuple[Tensor, Tensor]:
        """(groups, latents) μ and log σ²: the means of the encoder's scores over each group.

        So μ is the mean of an observable, whatever the number of shots, and has a plain error bar.
        """
        real = x[:, -1, :, None]
        mu, log_variance = ((self.encoder(x, near) * real).sum(1) / real.sum(1)).chunk(2, dim=1)
        return mu, log_variance

    def decode(self, x: Tensor, near: Tensor, z: Tensor, at: slice = ALL_SITES) -> list[Tensor]:
        """Each channel's (groups, outputs, sites, shots), given z and all that comes earlier."""
        outputs: list[Tensor] = self.decoder(x, near, z, at)
        if self.trust == 1:
            return outputs
        pairs = zip(self._independent, outputs, strict=True)
        return [plain.to(own).lerp(own, self.trust) for plain, own in pairs]

    def log_prob(self, x: Tensor, near: Tensor, z: Tensor, alpha: float | None = None) -> Tensor:
        """(groups, shots) log p(shot | z), with channels weighed by the paper's α if given."""
        return self._scored(x, self.decode(x, near, z), alpha)

    def independent_log_prob(self, x: Tensor) -> Tensor:
        """(groups, shots) log p(shot) if all sites were alike and independent, at every θ."""
        return self._scored(x, [plain.to(x)[None] for plain in self._independent], None)

    def _scored(self, x: Tensor, outputs: list[Tensor], alpha: float | None) -> Tensor:
        layout, sites = self.layout, self.layout.on_sites(x)
        terms = []
        for out, lk, span in zip(outputs, layout.likelihoods, layout.spans, strict=True):
            term = lk.log_prob(out, sites[:, span]).sum(1)
            if alpha is not None:
                term = term * (alpha if lk.channel.discrete else 1 - alpha)
            terms.append(term)
        return sum(terms[1:], terms[0])

    def loss(
        self, x: Tensor, noise: Tensor, beta: Tensor | float, population: int
    ) -> tuple[Tensor, Tensor]:
        """The negative bound per shot, and each latent's mean log σ².

        `noise` is (groups, latents) standard normal; `population` counts the groups in the data.
        """
        near = self.around(x)
        mu, log_variance = self.posterior(x, near)
        z = mu.addcmul(noise, (log_variance / 2).exp())
        total = (
            beta * divergence(mu, log_variance).sum()
            - self.log_prob(x, near, z, self.plan.alpha).sum()
        )
        if self.plan.total_correlation:
            excess = total_correlation(z, mu, log_variance, population)
            total = total + self.plan.total_correlation * excess.sum()
        return total / x[:, -1].sum(), log_variance.detach().mean(0)


def divergence(mu: Tensor, log_variance: Tensor) -> Tensor:
    """KL from the standard normal prior, for each latent (Eq. 8)."""
    return (mu.square() + log_variance.expm1() - log_variance) / 2


def total_correlation(z: Tensor, mu: Tensor, log_variance: Tensor, population: int) -> Tensor:
    """(groups,) log q(z) − Σⱼ log q(zⱼ), with q estimated from the batch by stratified sampling."""
    groups = len(z)
    population = max(population, groups)
    log_q = -((z[:, None] - mu).square() * (-log_variance).exp() + log_variance) / 2
    others = math.log((population - 1) / (groups - 1))
    log_weight = (1 - torch.eye(groups, device=z.device)) * others - math.log(population)
    joint = (log_q.sum(2) + log_weight).logsumexp(1)
    return joint - (log_q + log_weight[..., None]).logsumexp(1).sum(1)

"""Adam and AdaBelief on one flat vector of weights.

PyTorch has no AdaBelief, and its optimisers import the compiler, which takes longer than a small
training. One vector also makes a step a handful of kernels, none of which waits on the host.
"""

import numpy as np
import torch
from torch import Tensor, nn

from phasescope.arrays import Array
from phasescope.vae.plan import TrainingPlan

_WARM_UP = 0.1
_BETA_WARM_UP = 0.3
_SITE_PRIOR = 0.3
"""Width of the Gaussian prior on a site's own weights, which keeps small data sets from being
learned by heart."""
_SPIKE = 2.0


class Optimizer:
    def __init__(self, model: nn.Module, plan: TrainingPlan, shots: int) -> None:
        named = dict(model.named_parameters())
        self.parameters = list(named.values())
        self.weights = nn.utils.parameters_to_vector(self.parameters).detach()
        nn.utils.vector_to_parameters(self.weights, self.parameters)
        self.prior = torch.cat(
            [
                torch.full_like(weights, (".site_" in name) / (shots * _SITE_PRIOR**2)).flatten()
                for name, weights in named.items()
            ]
        )
        self.mean, self.variance = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self.usual = torch.full((), torch.inf, device=self.weights.device)
        """A running mean of the gradient's norm."""
        self.belief = plan.optimizer == "adabelief"
        self.decays = _decays(plan)

    def step(self, loss: Tensor, rate: Tensor) -> None:
        """`rate` is from `schedule`, and so holds the correction of the moments' bias."""
        parts = torch.autograd.grad(loss, self.parameters)
        gradient = torch.cat([part.reshape(-1) for part in parts]).addcmul_(
            self.prior, self.weights
        )
        # A narrow Gaussian that misses once gives a gradient which would wreck the weights.
        norm = gradient.norm() + 1e-12
        clipped = torch.minimum(norm, _SPIKE * self.usual)
        self.usual.copy_(
            clipped.lerp(self.usual.nan_to_num(posinf=0).maximum(clipped / _SPIKE), 0.9)
        )
        gradient *= clipped / norm
        self.mean.lerp_(gradient, 1 - self.decays[0])
        surprise = gradient - self.mean if self.belief else gradient
        self.variance.lerp_(surprise.square() + 1e-16, 1 - self.decays[1])
        self.weights.addcmul_(self.mean * self.variance.rsqrt(), rate, value=-1)

    def restart(self, weights: Tensor) -> None:
        self.weights.copy_(weights)
        self.mean.zero_()
        self.variance.nan_to_num_(nan=1.0, posinf=1.0)
        self.usual.fill_(torch.inf)


def schedule(plan: TrainingPlan, steps: Array) -> Array:
    """(steps, 2) the learning rate and β at these steps, counted from 0."""
    first, second = _decays(plan)
    rate = plan.learning_rate * np.sqrt(1 - second ** (steps + 1.0)) / (1 - first ** (steps + 1.0))
    beta = np.full(len(steps), plan.beta)
    if plan.annealed:
        done = (steps + 1) / (plan.steps + 1)
        rate *= np.minimum(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        # A weak latent must find its use before the KL term can switch it off.
        beta *= np.minimum(0.2 + 0.8 * done / _BETA_WARM_UP, 1)
    return np.column_stack([rate, beta])


def _decays(plan: TrainingPlan) -> tuple[float, float]:
    return 0.9, 0.99 if plan.annealed else 0.999

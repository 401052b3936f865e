"""One likelihood for each kind of measurement. The networks know only their sizes.

`x` is (groups, inputs, sites, shots) as in `data.measurements`, and `out` is the decoder's
(groups, outputs, sites, shots). A missing site is all zeros and scores 0.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, one_hot, softplus

from phasescope.arrays import Array
from phasescope.data import Channel
from phasescope.data.measurements import Rows

SMALLEST_WIDTH = 0.05
"""Floor on a Gaussian's width, in units of the channel's spread. Without it, a channel that is
nearly a function of another would outweigh all else."""
FARTHEST = 10.0
"""Real values are clipped this many spreads from their mean, so that a hot pixel does no harm."""


class Likelihood(ABC):
    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.inputs = self.outputs = len(channel.measurement.names)

    def encode(self, channel: Channel, rows: Rows) -> Array:
        """(rows, inputs, sites)."""
        return channel.measurement.features(rows)

    @property
    @abstractmethod
    def titles(self) -> list[str]:
        """What each row of `expected` is."""

    @abstractmethod
    def independent(self, x: Tensor) -> Tensor:
        """(outputs,) that fit (shots, inputs, sites) values with alike and independent sites."""

    @abstractmethod
    def log_prob(self, out: Tensor, x: Tensor) -> Tensor:
        """(groups, sites, shots) in nats."""

    @abstractmethod
    def expected(self, out: Tensor) -> Tensor:
        """(groups, titles, sites, shots) conditional probabilities or means."""

    @abstractmethod
    def sample(self, out: Tensor, x: Tensor, rng: np.random.Generator) -> Tensor:
        """New inputs. Of `x`, only the measurement bases are read."""

    @abstractmethod
    def decode(self, x: Array) -> Channel:
        """The inverse of `encode`, for shots with no missing site."""


class Bernoulli(Likelihood):
    """A spin. For shadows there is one logit per basis, and only the measured one is scored."""

    @property
    def titles(self) -> list[str]:
        top = max(self.channel.coding)
        return [f"P({name} = {top:g})" for name in self.channel.measurement.names]

    def independent(self, x: Tensor) -> Tensor:
        return (((x > 0).sum((0, 2)) + 1) / ((x < 0).sum((0, 2)) + 1)).log()

    def log_prob(self, out: Tensor, x: Tensor) -> Tensor:
        return logsigmoid((out * x).sum(1)) * x.abs().sum(1)

    def expected(self, out: Tensor) -> Tensor:
        return out.sigmoid()

    def sample(self, out: Tensor, x: Tensor, rng: np.random.Generator) -> Tensor:
        spins = torch.where(out > _like(rng.logistic(size=out.shape), out), 1.0, -1.0)
        return spins if self.channel.binary else spins * x.abs()

    def decode(self, x: Array) -> Channel:
        rising = self.channel.coding[1] > self.channel.coding[0]
        values = ((x.sum(axis=1) > 0) == rising).astype(np.int8)
        bases = None if self.channel.binary else np.abs(x).argmax(axis=1).astype(np.int8)
        return replace(self.channel, values=values, bases=bases)


class Categorical(Likelihood):
    @property
    def titles(self) -> list[str]:
        return [f"P({name})" for name in self.channel.measurement.names]

    def independent(self, x: Tensor) -> Tensor:
        return (x.sum((0, 2)) + 1).log().log_softmax(0)

    def log_prob(self, out: Tensor, x: Tensor) -> Tensor:
        return (out.log_softmax(1) * x).sum(1)

    def expected(self, out: Tensor) -> Tensor:
        return out.softmax(1)

    def sample(self, out: Tensor, x: Tensor, rng: np.random.Generator) -> Tensor:
        levels = (out + _like(rng.gumbel(size=out.shape), out)).argmax(1)
        return one_hot(levels, self.inputs).movedim(-1, 1).to(out)

    def decode(self, x: Array) -> Channel:
        return replace(self.channel, values=x.argmax(axis=1).astype(np.int8))


class VonMises(Likelihood):
    """The outputs are κ·(cos, sin) of the mean direction."""

    @property
    def titles(self) -> list[str]:
        return [f"Mean of {name}" for name in self.channel.measurement.names]

    def independent(self, x: Tensor) -> Tensor:
        mean = x.sum((0, 2)) / (x.square().sum() + 1)
        # The usual approximation of κ from the length of the mean.
        return mean * (2 - mean.square().sum()) / (1 - mean.square().sum())

    def log_prob(self, out: Tensor, x: Tensor) -> Tensor:
        kappa = self._kappa(out)
        normaliser: Tensor = torch.special.i0e(kappa).log() + kappa + math.log(2 * math.pi)
        return (out * x).sum(1) - normaliser * x.square().sum(1)

    def expected(self, out: Tensor) -> Tensor:
        kappa = self._kappa(out)
        length: Tensor = torch.special.i1e(kappa) / torch.special.i0e(kappa)
        return out * (length / kappa).unsqueeze(1)

    def sample(self, out: Tensor, x: Tensor, rng: np.random.Generator) -> Tensor:
        cos, sin = out.cpu().numpy().swapaxes(0, 1)
        angles = rng.vonmises(np.arctan2(sin, cos), np.hypot(cos, sin))
        return _like(np.stack([np.cos(angles), np.sin(angles)], axis=1), out)

    def decode(self, x: Array) -> Channel:
        return replace(self.channel, values=np.arctan2(x[:, 1], x[:, 0]) % np.float32(2 * np.pi))

    @staticmethod
    def _kappa(out: Tensor) -> Tensor:
        return (out.square().sum(1) + 1e-8).sqrt()


class Gaussian(Likelihood):
    """The inputs are the standardised value and a flag that the site was measured."""

    def __init__(self, channel: Channel) -> None:
        super().__init__(channel)
        self.inputs = self.outputs = 2
        values = channel.values[~np.isnan(channel.values)].astype(float)
        values = values if len(values) else np.zeros(1)
        bulk = np.clip(values, *np.quantile(values, [0.005, 0.995]))
        self.centre = float(bulk.mean())
        self.spread = float(bulk.std() or values.std() or 1.0)

    @property
    def titles(self) -> list[str]:
        return [f"Mean of {self.channel.name}"]

    def encode(self, channel: Channel, rows: Rows) -> Array:
        measured = channel.measurement.present(rows)
        values = (channel.measurement.features(rows) - self.centre) / self.spread * measured
        return np.concatenate([values.clip(-FARTHEST, FARTHEST), measured], axis=1)

    def independent(self, x: Tensor) -> Tensor:
        # The inputs are standardised: a mean of 0 and a width of 1.
        return torch.tensor([0, math.log(math.expm1(1 - SMALLEST_WIDTH))])

    def log_prob(self, out: Tensor, x: Tensor) -> Tensor:
        width = self._width(out)
        constant = math.log(math.sqrt(2 * math.pi) * self.spread)
        return -(((x[:, 0] - out[:, 0]) / width).square() / 2 + width.log() + constant) * x[:, 1]

    def expected(self, out: Tensor) -> Tensor:
        return out[:, :1] * self.spread + self.centre

    def sample(self, out: Tensor, x: Tensor, rng: np.random.Generator) -> Tensor:
        values = out[:, 0] + self._width(out) * _like(rng.normal(size=out[:, 0].shape), out)
        return torch.stack([values, torch.ones_like(values)], dim=1)

    def decode(self, x: Array) -> Channel:
        return replace(self.channel, values=x[:, 0] * self.spread + self.centre)

    @staticmethod
    def _width(out: Tensor) -> Tensor:
        return softplus(out[:, 1]) + SMALLEST_WIDTH


_BY_NAME: dict[str, Callable[[Channel], Likelihood]] = {
    "bernoulli": Bernoulli,
    "categorical": Categorical,
    "von Mises": VonMises,
    "gaussian": Gaussian,
}


def likelihood_of(channel: Channel) -> Likelihood:
    return _BY_NAME[channel.measurement.likelihood](channel)


def _like(array: Array, tensor: Tensor) -> Tensor:
    return torch.from_numpy(array).to(tensor)

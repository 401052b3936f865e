"""The training loop: rounds of steps that run without the host, with checks between them."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.data.split import hold_out
from phasescope.errors import PhasescopeError
from phasescope.vae.layout import batch_of, cut, shuffled_groups
from phasescope.vae.model import VAE
from phasescope.vae.optimizer import Optimizer, schedule

CHECKPOINT_SECONDS = 15
_VALIDATION = 0.1
_VALIDATION_STEPS = 4
_VALIDATIONS = 12
_SETBACK = 0.03
"""A validation loss this many nats per input above the best one is more than noise."""
_HISTORY = 200


class Trainer:
    """Trains on `shots`, less a validation part that picks the weights and tests the latents.

    Batches and noise depend on the seed and the step alone, so a run that resumes, or runs on
    another device, follows the same path.
    """

    def __init__(self, model: VAE, shots: Dataset) -> None:
        self.model, self.plan, device = model, model.plan, model.device
        plan = self.plan
        self.shots = shots
        self.table = model.layout.table(shots).to(device)
        self.points = shots.point_of(np.arange(shots.rows))
        spare = hold_out(shots.offsets, None, _VALIDATION) > 0
        sizes = np.diff(shots.offsets)[self.points]
        # Points that can hardly spare a shot take turns.
        spare = np.where(sizes > 2, spare, (spare | (plan.group == 1)) & (self.points % 4 == 3))
        self.fitted, self.spare = np.flatnonzero(~spare), np.flatnonzero(spare)
        self.population = len(self.fitted) // plan.group
        self.optimizer = Optimizer(model, plan, len(self.fitted))
        self.round = int(np.clip(plan.steps / plan.seconds, 1, min(32, plan.steps // 40 + 1)))
        self.history = torch.full((_HISTORY, 2 + plan.latents), torch.nan, dtype=torch.float64)
        """Rows of step, loss and each latent's log σ²."""
        self.best = self.optimizer.weights.clone()
        self.steps_done = torch.tensor(0)
        self.best_loss = torch.tensor(torch.inf, dtype=torch.float64)
        self.rate_factor = torch.tensor(1.0)
        """On the learning rate; each setback halves it."""
        self._groups = torch.zeros(
            self.round, plan.batch, plan.group, dtype=torch.long, device=device
        )
        self._noise = torch.zeros(self.round, plan.batch, plan.latents, device=device)
        self._rates = torch.zeros(self.round, 2, device=device)
        self._turn = torch.zeros(1, dtype=torch.long, device=device)
        self._sums = torch.zeros(1 + plan.latents, device=device)
        self._epoch: tuple[int, Array] = (-1, np.zeros(0))

    def run(self, checkpoint: Path | None = None) -> Iterator[int]:
        """Train, yielding the steps done after each round."""
        plan, saved = self.plan, time.monotonic()
        state = load_file(checkpoint) if checkpoint and checkpoint.exists() else {}
        # A training that another release began starts again.
        if state.keys() == self._state().keys():
            for name, tensor in state.items():
                self._state()[name].copy_(tensor)
        step = self._captured() if self.model.device.type == "cuda" else self._step
        for start in range(int(self.steps_done), plan.steps, self.round):
            stop = min(start + self.round, plan.steps)
            self._load(start, stop)
            for _ in range(start, stop):
                step()
            self._record(start, stop)
            if checkpoint and time.monotonic() - saved > CHECKPOINT_SECONDS:
                partial = checkpoint.with_suffix(".partial")
                save_file(
                    {k: v.cpu().contiguous().clone() for k, v in self._state().items()}, partial
                )
                partial.replace(checkpoint)
                saved = time.monotonic()
            yield stop
        if self.best_loss.isfinite():
            self.optimizer.weights.copy_(self.best)
            if self.rate_factor < 1:
                self._temper()

    def curves(self) -> dict[str, list[float] | list[list[float]]]:
        rows = self.history[self.history[:, 0].isfinite()].numpy().round(4)
        return {
            "step": rows[:, 0].astype(int).tolist(),
            "loss": rows[:, 1].tolist(),
            "log_variance": rows[:, 2:].tolist(),
        }

    def _step(self) -> None:
        groups, noise, rates = (
            table.index_select(0, self._turn)[0]
            for table in (self._groups, self._noise, self._rates)
        )
        x = batch_of(self.table, groups)
        loss, log_variance = self.model.loss(x, noise, rates[1], self.population)
        self.optimizer.step(loss, rates[0])
        self._sums += torch.cat([loss.detach()[None], log_variance])
        self._turn += 1

    def _captured(self) -> Callable[[], None]:
        """The step as a CUDA graph: launching its small kernels singly takes far longer."""
        before = {name: tensor.clone() for name, tensor in self._state().items()}
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(2):
                self._load(0, 1)
                self._step()
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            self._step()
        for name, tensor in self._state().items():
            tensor.copy_(before[name])
        return graph.replay

    def _state(self) -> dict[str, Tensor]:
        return {
            "weights": self.optimizer.weights,
            "mean": self.optimizer.mean,
            "variance": self.optimizer.variance,
            "usual": self.optimizer.usual,
            "best": self.best,
            "history": self.history,
            "steps_done": self.steps_done,
            "best_loss": self.best_loss,
            "rate_factor": self.rate_factor,
            **dict(self.model.named_buffers()),
        }

    def _load(self, start: int, stop: int) -> None:
        """Put a round's batches, noise and rates on the device."""
        plan, steps = self.plan, stop - start
        size = len(self._groups_of(max(self._epoch[0], 0)))
        epochs, places = np.divmod(np.arange(start * plan.batch, stop * plan.batch), size)
        groups = np.concatenate(
            [self._groups_of(e)[places[epochs == e]] for e in np.unique(epochs)]
        )
        noise = np.random.default_rng([plan.seed, 1, start]).normal(size=self._noise[:steps].shape)
        self._groups[:steps] = torch.from_numpy(groups).view(steps, plan.batch, -1)
        self._noise[:steps] = torch.from_numpy(noise)
        self._rates[:steps] = torch.from_numpy(schedule(plan, np.arange(start, stop)))
        self._rates[:, 0] *= float(self.rate_factor)
        self._turn.zero_()
        self._sums.zero_()

    def _groups_of(self, epoch: int) -> Array:
        if self._epoch[0] != epoch:
            rng = np.random.default_rng([self.plan.seed, 0, epoch])
            groups, _ = shuffled_groups(self.points[self.fitted], self.fitted, self.plan.group, rng)
            self._epoch = epoch, groups[rng.permutation(len(groups))]
        return self._epoch[1]

    def _record(self, start: int, stop: int) -> None:
        plan, means = self.plan, self._sums.cpu() / (stop - start)
        self.steps_done.fill_(stop)
        if not (means.isfinite().all() and self.optimizer.weights.isfinite().all()):
            self._retreat()
            return
        # Evenly in log(step), so that a training of days has a curve within seconds.
        place = np.log(start / self.round + 1) / np.log(plan.steps / self.round + 1)
        row = self.history[int(place * _HISTORY)]
        row[0], row[1:] = stop, means
        due = stop * _VALIDATIONS // plan.steps > start * _VALIDATIONS // plan.steps
        # A few shots are learned by heart long before the first of the regular checks.
        due |= stop * _VALIDATIONS < plan.steps and stop * plan.batch > self.population
        if plan.annealed and due and len(self.spare):
            loss = self._validate()
            if loss < self.best_loss:
                self.best_loss.fill_(loss)
                self.best.copy_(self.optimizer.weights)
            elif not loss < self.best_loss + _SETBACK * self.model.layout.width:
                self._retreat()

    def _temper(self) -> None:
        """After a setback, trust the decoder over independent sites only as far as is validated."""
        losses = {}
        for trust in (1, 0.8, 0.6, 0.4, 0.2, 0):
            self.model.trust = trust
            losses[trust] = self._validate()
        self.model.trust = min(losses, key=losses.__getitem__)

    def _retreat(self) -> None:
        """Go back to the best weights and halve the learning rate, if there are any to go to."""
        if not self.best_loss.isfinite():
            raise PhasescopeError(
                f"The loss diverged by step {int(self.steps_done)}. Lower the learning rate from "
                f"{self.plan.learning_rate:g}, or look for outliers in real-valued channels."
            )
        self.rate_factor /= 2
        self.optimizer.restart(self.best)

    @torch.no_grad()
    def _validate(self) -> float:
        """The loss on a fixed set of spare groups, with fixed noise."""
        plan, rng = self.plan, np.random.default_rng(0)
        groups, _ = cut(self.points[self.spare], self.spare, plan.group)
        groups = rng.permutation(groups)[: _VALIDATION_STEPS * plan.batch]
        x = batch_of(self.table, torch.from_numpy(groups).to(self.model.device))
        noise = torch.from_numpy(rng.normal(size=(len(groups), plan.latents))).to(x)
        return float(self.model.loss(x, noise, plan.beta, self.population)[0])

"""How shots become the tensors that every network reads."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from phasescope.arrays import Array
from phasescope.data import Channel, Dataset
from phasescope.data.measurements import Rows
from phasescope.vae.likelihoods import likelihood_of

PADDING = -1
"""Fills a group that has too few shots. It indexes the all-zero last row of a table."""


class Layout:
    """A shot is a vector of `width` numbers: each input on each site, in the decoder's order of
    sites, then a 0 that stands for absent neighbours and a 1 that marks a real shot.

    A batch `x` is (groups, width, shots). Shots come last so that a neighbour is gathered for a
    whole group by one copy.
    """

    def __init__(self, data: Dataset, order: Array) -> None:
        self.lattice = data.lattice
        self.order = order
        self.place = np.argsort(order)
        """Each site's place in the order."""
        self.sites = data.sites
        self.likelihoods = [likelihood_of(channel) for channel in data.channels]
        ends = list(accumulate(likelihood.inputs for likelihood in self.likelihoods))
        self.spans = [slice(*span) for span in zip([0, *ends], ends, strict=False)]
        """The inputs of each channel."""
        self.inputs = ends[-1]
        self.width = self.inputs * self.sites + 2

    def encode(self, channels: Sequence[Channel], rows: Rows) -> Array:
        """(rows, width) float32."""
        parts = [lk.encode(c, rows) for lk, c in zip(self.likelihoods, channels, strict=True)]
        vectors = np.zeros((len(parts[0]), self.width), np.float32)
        vectors[:, -1] = 1
        in_order = np.array_equal(self.order, np.arange(self.sites))
        for span, part in zip(self.spans, parts, strict=True):
            columns = slice(span.start * self.sites, span.stop * self.sites)
            vectors[:, columns] = (part if in_order else part[..., self.order]).reshape(
                len(part), -1
            )
        return vectors

    def table(self, data: Dataset) -> Tensor:
        """(rows + 1, width) float16 of all shots, and the row that `PADDING` indexes."""
        table = torch.zeros(data.rows + 1, self.width, dtype=torch.float16)
        for rows in data.chunks():
            table[:-1][rows] = torch.from_numpy(self.encode(data.channels, rows))
        return table

    def on_sites(self, x: Tensor) -> Tensor:
        """A (groups, inputs, sites, shots) view of a batch."""
        return torch.unflatten(x[:, :-2], 1, (self.inputs, self.sites))


def batch_of(table: Tensor, groups: Tensor) -> Tensor:
    """The batch whose (groups, shots) rows of `table` are given."""
    return table[groups].mT.to(torch.float32, memory_format=torch.contiguous_format)


def cut(points: Array, rows: Array, size: int) -> tuple[Array, Array]:
    """Cut `rows`, whose `points` ascend, into padded (groups, size) rows and each group's point."""
    counts = np.bincount(points)
    groups = -(-counts // size)
    shift = (np.cumsum(groups) - groups) * size - (np.cumsum(counts) - counts)
    slots = np.full(groups.sum() * size, PADDING)
    slots[np.arange(len(rows)) + shift[points]] = rows
    return slots.reshape(-1, size), np.repeat(np.arange(len(counts)), groups)


def group_means(values: Array, groups: Array) -> Array:
    """(groups, columns) the means of (rows, columns) `values` over padded `groups` of rows."""
    real = (groups != PADDING)[..., None]
    return np.asarray((values[groups] * real).sum(axis=1) / real.sum(axis=1))


def shuffled_groups(
    points: Array, rows: Array, size: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Random groups, each of distinct shots of one point. Only small points give padded ones."""
    groups, owners = cut(points, rows[np.argsort(points + rng.random(len(rows)))], size)
    keep = (groups[:, -1] != PADDING) | (np.diff(owners, prepend=-1) > 0)
    return groups[keep], owners[keep]

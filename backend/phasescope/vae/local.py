"""The default networks, which cost O(N) a shot."""

import numpy as np
import torch
from torch import Tensor, nn

from phasescope.vae.layout import Layout
from phasescope.vae.neighbourhoods import ABSENT, earlier_neighbours

ENCODER_WIDTH = 12
UNITS_PER_OUTPUT = 16
MOST_UNITS = 48
STATE_WIDTH = 32
SITE_PATTERNS = 6
MODES = 4
BLOCKS = 16
BOND_SLOTS = 4
ALL_SITES = slice(None)


class Surroundings(nn.Module):
    """Gathers each site's neighbourhood, and holds the data's strongest collective modes."""

    index: Tensor
    modes: Tensor
    """(MODES, width) principal components of the shots, each with unit variance."""
    centre: Tensor

    def __init__(self, layout: Layout, sample: Tensor) -> None:
        super().__init__()
        slots = earlier_neighbours(layout.lattice, layout.order)[:, None]
        index = np.where(
            slots == ABSENT,
            layout.width - 2,
            slots + layout.sites * np.arange(layout.inputs)[:, None],
        ).reshape(-1, layout.sites)
        index = np.vstack([index, np.full(layout.sites, layout.width - 1)])
        self.register_buffer("index", torch.from_numpy(index), persistent=False)
        self.size = len(index)
        self.bonds = slice(layout.inputs, min(layout.inputs * (1 + BOND_SLOTS), self.size))
        """The rows of the nearest neighbours."""
        self.register_buffer("centre", sample.mean(0))
        _, strengths, modes = torch.svd_lowrank(sample - self.centre, q=MODES + 4, niter=3)
        spreads = strengths / len(sample) ** 0.5
        modes = (modes * torch.where(spreads > 1e-3, 1 / spreads, 0)).T[:MODES]
        self.register_buffer("modes", nn.functional.pad(modes, (0, 0, 0, MODES - len(modes))))

    def forward(self, x: Tensor, at: slice = ALL_SITES) -> Tensor:
        """(groups, size, sites, shots): inputs of the site and its earlier neighbours, and 1."""
        return torch.unflatten(x.index_select(1, self.index[:, at].flatten()), 1, (self.size, -1))

    def centred(self, directions: Tensor) -> Tensor:
        """Directions whose product with a shot has mean zero, through the shot's final 1."""
        return torch.cat([directions[:, :-1], -(directions @ self.centre)[:, None]], dim=1)


class LocalEncoder(nn.Module):
    """Scores each shot from pooled neighbourhoods, a linear map, collective modes and bonds."""

    modes: Tensor
    bond_weights: Tensor
    """(inputs, bond rows, sites) measured covariances. They see through quenched disorder."""

    def __init__(self, layout: Layout, around: Surroundings, latents: int, sample: Tensor) -> None:
        super().__init__()
        self.inputs, self.bonds = layout.inputs, around.bonds
        self.filters = nn.Parameter(torch.randn(ENCODER_WIDTH, around.size) / around.size**0.5)
        self.linear = nn.Parameter(torch.randn(SITE_PATTERNS, layout.width) * 0.1)
        self.register_buffer("modes", around.centred(around.modes))
        near = around(sample[:512].T[None])[0]
        near = near - near.mean(-1, keepdim=True)
        weights = (
            torch.einsum("fns,kns->fkn", near[: self.inputs], near[self.bonds]) / near.shape[-1]
        )
        energy = weights.square().sum((1, 2), keepdim=True)
        self.register_buffer("bond_weights", weights / (energy + 0.01 * layout.sites))
        size = ENCODER_WIDTH + SITE_PATTERNS + 2 * MODES + self.inputs
        self.hidden = nn.Linear(size, STATE_WIDTH)
        self.head = nn.Linear(size + STATE_WIDTH, 2 * latents)

    def forward(self, x: Tensor, near: Tensor) -> Tensor:
        """(groups, shots, 2·latents) μ and log σ² of each shot."""
        groups, _, sites, shots = near.shape
        local = torch.bmm(self.filters.expand(groups, -1, -1), near.flatten(2)).relu_()
        modes = self.modes @ x
        fields = _per_site(self.bond_weights, near[:, self.bonds])
        summary = torch.cat(
            [
                local.view(groups, -1, sites, shots).sum(2) * (4 / sites) - 1.6,
                self.linear @ x * (4 / x.shape[1]),
                modes,
                modes.abs() - 0.8,
                (fields * near[:, : self.inputs]).sum(2),
            ],
            dim=1,
        ).mT
        hidden = nn.functional.silu(self.hidden(summary))
        scores: Tensor = self.head(torch.cat([summary, hidden], dim=2))
        return scores


class LocalDecoder(nn.Module):
    """Predicts each site from its earlier neighbours and from sums over all earlier blocks."""

    running: Tensor
    """(MODES·blocks, width) each mode, summed over the sites before each block."""
    block_of: Tensor

    def __init__(self, layout: Layout, around: Surroundings, latents: int) -> None:
        super().__init__()
        blocks = min(BLOCKS, layout.sites)
        block = torch.arange(layout.sites) * blocks // layout.sites
        before = block.repeat(layout.inputs) < torch.arange(blocks)[:, None]
        partial = around.modes[:, None] * nn.functional.pad(before, (0, 2))
        seen = before.float().mean(1).clamp_min(1 / blocks)
        self.register_buffer("running", around.centred((partial / seen[:, None]).flatten(0, 1)))
        self.register_buffer("block_of", torch.eye(blocks)[block], persistent=False)
        self.state = nn.Sequential(
            nn.Linear(latents, STATE_WIDTH),
            nn.SiLU(),
            nn.Linear(STATE_WIDTH, STATE_WIDTH),
            nn.SiLU(),
        )
        self.channels = nn.ModuleList(
            _ChannelDecoder(layout, around, span, likelihood.outputs, latents)
            for span, likelihood in zip(layout.spans, layout.likelihoods, strict=True)
        )

    def forward(self, x: Tensor, near: Tensor, z: Tensor, at: slice) -> list[Tensor]:
        """Each channel's (groups, outputs, sites, shots) on the sites `at`."""
        state = torch.cat([z, self.state(z)], dim=1)
        running = torch.unflatten(self.running @ x, 1, (MODES, -1))
        return [decode(near, running, self.block_of[at], state, at) for decode in self.channels]


class _ChannelDecoder(nn.Module):
    """A small MLP shared by all sites, with terms of each site's own. z sets their weights."""

    visible: Tensor
    """(size,) hides the site's own value in this channel and in later ones."""

    def __init__(
        self, layout: Layout, around: Surroundings, span: slice, outputs: int, latents: int
    ) -> None:
        super().__init__()
        size, sites = around.size, layout.sites
        units = min(UNITS_PER_OUTPUT * outputs, MOST_UNITS)
        visible = torch.ones(size)
        visible[span.start : layout.inputs] = 0
        self.register_buffer("visible", visible, persistent=False)
        # A small system can afford a coupling for every pair.
        self.bonds = slice(layout.inputs, size) if sites <= 32 else around.bonds
        self.shapes = {
            "bias": (units, 1),
            "out": (outputs, units),
            "direct": (outputs, size),
            "patterns": (SITE_PATTERNS,),
            "modes": (MODES, 1, 1),
            "gain": (1, 1, 1),
        }
        self.sizes = [int(np.prod(shape)) for shape in self.shapes.values()]
        self.weights_of = nn.Linear(latents + STATE_WIDTH, sum(self.sizes))
        with torch.no_grad():
            self.weights_of.weight.mul_(0.3)
        self.filters = nn.Parameter(torch.randn(units, size) / size**0.5)
        self.site_embedding = nn.Parameter(torch.zeros(units, sites, 1))
        self.site_patterns = nn.Parameter(torch.randn(SITE_PATTERNS, outputs, sites) * 0.02)
        rows = self.bonds.stop - self.bonds.start
        self.site_couplings = nn.Parameter(torch.zeros(outputs, rows, sites))
        self.site_modes = nn.Parameter(torch.zeros(outputs, sites, MODES, 1))

    def forward(
        self, near: Tensor, running: Tensor, block_of: Tensor, state: Tensor, at: slice
    ) -> Tensor:
        groups, size, sites, shots = near.shape
        parts = self.weights_of(state).split(self.sizes, dim=1)
        bias, out, direct, patterns, modes, gain = (
            part.unflatten(1, shape)
            for part, shape in zip(parts, self.shapes.values(), strict=True)
        )
        flat = near.flatten(2)
        # The last input is 1, so its weight is the bias.
        filters = self.filters * self.visible + nn.functional.pad(bias, (size - 1, 0))
        embedding = self.site_embedding[:, at].expand(-1, -1, shots).flatten(1)
        hidden = torch.baddbmm(embedding, filters, flat).relu_()
        shared = torch.baddbmm(torch.bmm(direct * self.visible, flat), out, hidden)
        couplings = _per_site(self.site_couplings[..., at], near[:, self.bonds])
        reach = (self.site_modes[:, at] * block_of[:, None]).flatten(2).flatten(0, 1)
        distant = torch.bmm(
            reach.expand(groups, -1, -1), (running * (1 + modes)).tanh().flatten(1, 2)
        )
        own = (patterns + 0.3) @ self.site_patterns[..., at].flatten(1)
        total = (shared.view_as(distant) + distant + own[..., None]).view(groups, -1, sites, shots)
        return torch.addcmul(total, couplings, 1 + gain)


def _per_site(weights: Tensor, near: Tensor) -> Tensor:
    """(outputs, rows, sites) weights on (groups, rows, sites, shots) give (groups, outputs, …)."""
    if len(weights) == 1:
        return (weights[..., None] * near).sum(1, keepdim=True)
    return torch.einsum("okn,bkns->bons", weights, near)

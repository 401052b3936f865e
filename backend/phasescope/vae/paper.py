"""The networks of the QDisc paper (Tables 1 to 3), for any channels."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention, selu

from phasescope.vae.layout import Layout

LAYERS = 3
DENSE_UNITS_PER_TOKEN = 4
FILTERS = 32


class _Tokens(nn.Module):
    """Embeds a shot site by site and channel by channel. A basis precedes its outcome."""

    positions: Tensor

    def __init__(self, layout: Layout, size: int) -> None:
        super().__init__()
        self.layout = layout
        self.parts: list[tuple[slice, bool]] = []
        self.scored: list[int] = []
        """Each channel's token among those of a site."""
        for span, likelihood in zip(layout.spans, layout.likelihoods, strict=True):
            if likelihood.channel.bases is not None:
                self.parts.append((span, True))
            self.scored.append(len(self.parts))
            self.parts.append((span, False))
        self.embed = nn.ModuleList(
            nn.Linear(span.stop - span.start, size) for span, _ in self.parts
        )
        self.length = layout.sites * len(self.parts)
        angles = torch.arange(self.length)[:, None] * 1e4 ** (-torch.arange(0, size, 2) / size)
        positions = torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)
        self.register_buffer("positions", positions, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """(groups·shots, length, size)."""
        sites = self.layout.on_sites(x).permute(0, 3, 2, 1).flatten(0, 1)
        tokens = [
            embed(sites[..., span].abs() if is_basis else sites[..., span])
            for embed, (span, is_basis) in zip(self.embed, self.parts, strict=True)
        ]
        return torch.stack(tokens, dim=2).flatten(1, 2) + self.positions


class _Layer(nn.Module):
    def __init__(self, size: int, heads: int, causal: bool) -> None:
        super().__init__()
        self.heads, self.causal = heads, causal
        self.attend = nn.Sequential(nn.LayerNorm(size), nn.Linear(size, 3 * size))
        self.merge = nn.Linear(size, size)
        self.dense = nn.Sequential(nn.Linear(size, 4 * size), nn.ReLU(), nn.Linear(4 * size, size))
        self.norm = nn.LayerNorm(size)

    def forward(self, tokens: Tensor, context: Tensor | float = 0.0) -> Tensor:
        query, key, value = (
            self.attend(tokens).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        attended = scaled_dot_product_attention(query, key, value, is_causal=self.causal)
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2)) + context
        normed: Tensor = self.norm(tokens + self.dense(tokens))
        return normed


def _is_plain(layout: Layout) -> bool:
    """One token a site, as for the Rydberg array. Shadows and hybrids have the wider networks."""
    return len(layout.likelihoods) == 1 and layout.likelihoods[0].channel.bases is None


class TransformerEncoder(nn.Module):
    def __init__(self, layout: Layout, latents: int) -> None:
        super().__init__()
        size, heads = (8, 4) if _is_plain(layout) else (16, 2)
        tokens = _Tokens(layout, size)
        layers = [_Layer(size, heads, causal=False) for _ in range(LAYERS)]
        head = nn.Linear(tokens.length * size, 2 * latents)
        self.network = nn.Sequential(tokens, *layers, nn.Flatten(), head)

    def forward(self, x: Tensor, near: Tensor) -> Tensor:
        return torch.unflatten(self.network(x), 0, (len(x), -1))


class TransformerDecoder(nn.Module):
    def __init__(self, layout: Layout, latents: int) -> None:
        super().__init__()
        size = 8 if _is_plain(layout) else 32
        self.tokens = _Tokens(layout, size)
        self.layers = nn.ModuleList(_Layer(size, 4, causal=True) for _ in range(LAYERS))
        # Attention to a single key has weight 1, so cross-attention to z is a linear map of z.
        self.contexts = nn.ModuleList(nn.Linear(latents, size) for _ in range(LAYERS))
        self.heads = nn.ModuleList(
            nn.Linear(size, lk.outputs)
            if len(layout.likelihoods) == 1
            else nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, lk.outputs))
            for lk in layout.likelihoods
        )

    def forward(self, x: Tensor, near: Tensor, z: Tensor, at: slice) -> list[Tensor]:
        groups, _, shots = x.shape
        tokens = pad(self.tokens(x)[:, :-1], (0, 0, 1, 0))
        z = z[:, None].expand(-1, shots, -1).reshape(groups * shots, 1, -1)
        for layer, context in zip(self.layers, self.contexts, strict=True):
            tokens = layer(tokens, context(z))
        tokens = tokens.view(groups, shots, -1, len(self.tokens.parts), tokens.shape[-1])[:, :, at]
        return [
            head(tokens[:, :, :, token]).permute(0, 3, 2, 1)
            for head, token in zip(self.heads, self.tokens.scored, strict=True)
        ]


class ConvolutionalEncoder(nn.Module):
    place: Tensor

    def __init__(self, layout: Layout, latents: int) -> None:
        super().__init__()
        self.layout = layout
        self.shape = (1, *(layout.lattice.shape or ()))[-2:]
        self.register_buffer("place", torch.from_numpy(layout.place), persistent=False)
        self.network = nn.Sequential(
            nn.Conv2d(layout.inputs, FILTERS, 3, padding=1, padding_mode="circular"),
            nn.ReLU(),
            nn.Conv2d(FILTERS, FILTERS, 3, padding=1, padding_mode="circular"),
            nn.ReLU(),
        )
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(FILTERS, FILTERS), nn.ReLU(), nn.Linear(FILTERS, latents))
            for _ in ("mean", "variance")
        )

    def forward(self, x: Tensor, near: Tensor) -> Tensor:
        sites = self.layout.on_sites(x).index_select(2, self.place)
        images = sites.permute(0, 3, 1, 2).reshape(-1, self.layout.inputs, *self.shape)
        pooled = self.network(images).mean((2, 3))
        scores = torch.cat([head(pooled) for head in self.heads], dim=1)
        return torch.unflatten(scores, 0, (len(x), -1))


class _Masked(nn.Linear):
    """A layer in which a unit sees only the units whose turn is not later than its own."""

    mask: Tensor

    def __init__(self, turns_in: Tensor, turns_out: Tensor) -> None:
        super().__init__(len(turns_in), len(turns_out))
        self.register_buffer("mask", turns_in <= turns_out[:, None], persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        return nn.functional.linear(input, self.weight * self.mask, self.bias)


class DenseDecoder(nn.Module):
    """The masked feed-forward network of Appendix C.2."""

    def __init__(self, layout: Layout, latents: int) -> None:
        super().__init__()
        self.sites = layout.sites
        channels = len(layout.likelihoods)
        turn = torch.arange(layout.sites * channels).view(-1, channels).T
        known = [(turn[c] + 1).repeat(lk.inputs) for c, lk in enumerate(layout.likelihoods)]
        turns = torch.cat([*known, torch.zeros(latents, dtype=torch.long)])
        hidden = turn.flatten().repeat(DENSE_UNITS_PER_TOKEN)
        self.layers = nn.ModuleList(_Masked(t, hidden) for t in (turns, hidden, hidden))
        self.heads = nn.ModuleList(
            _Masked(hidden, turn[c].repeat(lk.outputs)) for c, lk in enumerate(layout.likelihoods)
        )

    def forward(self, x: Tensor, near: Tensor, z: Tensor, at: slice) -> list[Tensor]:
        units = torch.cat([x[:, :-2].mT, z[:, None].expand(-1, x.shape[2], -1)], dim=2)
        for layer in self.layers:
            units = selu(layer(units))
        return [head(units).mT.unflatten(1, (-1, self.sites))[:, :, at] for head in self.heads]

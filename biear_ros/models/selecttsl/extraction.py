"""The prompt-guided extraction network, which finds the target in one ear's magnitudes."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from biear_ros.models.selecttsl.config import BINS, CLAP_SIZE, GUIDANCE, SelectConfig


class Guidance(nn.Module):
    """Projects CLAP's two vectors, and joins them. A cue that is not given is all zeros."""

    def __init__(self) -> None:
        super().__init__()
        half = GUIDANCE // 2
        self.cue, self.text = (
            nn.Sequential(nn.Linear(CLAP_SIZE, half), nn.SiLU(), nn.Linear(half, half))
            for _ in range(2)
        )

    def forward(self, cue: Tensor, text: Tensor) -> Tensor:
        """The guidance [batch, GUIDANCE] from two embeddings [batch, CLAP_SIZE]."""
        parts = [
            project(x * CLAP_SIZE**0.5) * x.any(dim=-1, keepdim=True)
            for project, x in ((self.cue, cue), (self.text, text))
        ]
        return torch.cat(parts, dim=-1)


class Film(nn.Module):
    """Feature-wise linear modulation (FiLM): γ(c) · H + β(c), for H [batch, ..., features]."""

    def __init__(self, condition: int, features: int) -> None:
        super().__init__()
        self.linear = nn.Linear(condition, 2 * features)

    def forward(self, hidden: Tensor, condition: Tensor) -> Tensor:
        shape = (len(hidden), *[1] * (hidden.ndim - 2), -1)
        scale, shift = self.linear(condition).view(shape).chunk(2, dim=-1)
        return (1 + scale) * hidden + shift


class Extraction(nn.Module):
    """Encoder, FiLM cascade, dual-path blocks with cross-attention, mask and decoder."""

    def __init__(self, config: SelectConfig) -> None:
        super().__init__()
        self.config = config
        wide, width = config.embedding, config.width
        self.encoder = nn.Conv1d(BINS, wide, 3, padding=1)
        if config.fusion == "film":
            self.first, self.second = Film(GUIDANCE, wide), Film(GUIDANCE // 4, width)
        joined = wide + (GUIDANCE if config.fusion == "concatenate" else 0)
        self.project = nn.Sequential(nn.Linear(joined, width), nn.SiLU())
        self.blocks = nn.ModuleList(_DualPath(width) for _ in range(config.blocks))
        self.attentions = nn.ModuleList(
            _CrossAttention(width) for _ in range(config.blocks // 2 * config.cross_attention)
        )
        self.mask = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, wide), nn.Sigmoid())
        self.decoder = nn.Linear(wide, BINS)
        self.eies = nn.ModuleList(nn.Linear(width, BINS) for _ in range(config.eie_blocks))
        if config.recognises:
            # These begin near zero, so that a trained network can take a recogniser on.
            self.hint = nn.Linear(BINS, wide, bias=False)
            nn.init.zeros_(self.hint.weight)
            self.trust = nn.Parameter(torch.full((BINS,), 0.3))

    def forward(
        self, levels: Tensor, guidance: Tensor, relevance: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """The decoder's output and the extraction-informed embeddings (EIEs) of magnitudes.

        `relevance` is the recogniser's log-odds. All but `guidance` are [batch, frames, BINS].
        """
        encoded = self.encoder(levels.mT).mT
        if relevance is not None:
            encoded = encoded + self.hint(relevance / 3 + 0.5)
        encoded = encoded.relu()
        if self.config.fusion == "film":
            hidden = self.project(self.first(encoded, guidance))
            hidden = self.second(hidden, guidance.unflatten(-1, (-1, 4)).mean(dim=-1))
        else:
            spread = guidance[:, None].expand(-1, encoded.shape[1], -1)
            hidden = self.project(torch.cat([encoded, spread], dim=-1))
        frames, outputs = hidden.shape[1], []
        chunks = segment(hidden, self.config.chunk)
        for index, block in enumerate(self.blocks):
            chunks = block(chunks)
            if index % 2 == 0 and index // 2 < len(self.attentions):
                chunks = self.attentions[index // 2](chunks, guidance)
            outputs.append(chunks)
        decoded = self.decoder(self.mask(overlap_add(chunks, frames)) * encoded)
        if relevance is not None:
            decoded = decoded + self.trust * (relevance + 1.5)
        last = outputs[len(outputs) - len(self.eies) :]
        return decoded, [
            eie(overlap_add(x, frames)) for eie, x in zip(self.eies, last, strict=True)
        ]


def segment(hidden: Tensor, length: int) -> Tensor:
    """Cut [batch, frames, width] into half-overlapping chunks [batch, chunks, length, width]."""
    half = length // 2
    halves = functional.pad(hidden, (0, 0, half, half + -hidden.shape[1] % half))
    halves = halves.unflatten(1, (-1, half))
    return torch.cat([halves[:, :-1], halves[:, 1:]], dim=2)


def overlap_add(chunks: Tensor, frames: int) -> Tensor:
    """The inverse of `segment`."""
    early, late = chunks.chunk(2, dim=2)
    return (late[:, :-1] + early[:, 1:]).flatten(1, 2)[:, :frames] / 2


class _DualPath(nn.Module):
    """A recurrent pass within each chunk, then one across the chunks."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.rnns = nn.ModuleList(
            nn.LSTM(width, width // 2, batch_first=True, bidirectional=True) for _ in range(2)
        )
        self.outs = nn.ModuleList(nn.Linear(width, width) for _ in range(2))

    def forward(self, chunks: Tensor) -> Tensor:
        for norm, rnn, out in zip(self.norms, self.rnns, self.outs, strict=True):
            change = out(rnn(norm(chunks).flatten(0, 1))[0]).view(chunks.shape)
            chunks = (chunks + change).transpose(1, 2)
        return chunks


class _CrossAttention(nn.Module):
    """The frames are keys and values. The query is the guidance, which all frames share."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.norm = nn.Linear(GUIDANCE, width), nn.LayerNorm(width)
        self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(3))

    def forward(self, chunks: Tensor, guidance: Tensor) -> Tensor:
        frames = self.norm(chunks).flatten(1, 2)
        query = self.query(guidance)[:, None]
        weights = (query @ self.key(frames).mT / query.shape[-1] ** 0.5).softmax(dim=-1)
        return chunks + self.out(self.value(weights @ frames))[:, None]

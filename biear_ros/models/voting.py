"""The default model: each time-frequency cell votes for a direction on the given head."""

from dataclasses import dataclass, replace
from itertools import product

import torch
from torch import Tensor, nn

from biear_ros.errors import BiearError
from biear_ros.microphones.head import TAPS
from biear_ros.microphones.steering import BINS, DIRECTIONS, LATERALS, TRAITS
from biear_ros.models.card import FrontEndConfig, VotingConfig
from biear_ros.models.cells import WEIGHTS, Cells, CellWeigher
from biear_ros.models.frontend import FrontEnd, State
from biear_ros.models.io import FIELDS
from biear_ros.models.layers import DirectionBlock, Memory, leaky
from biear_ros.units import FRAMES_PER_UPDATE, WINDOW

GROUP_BINS = 10
CACHED_BINS = 20
GROUPS = BINS // GROUP_BINS
TALLIES = 2 * GROUPS * (WEIGHTS + 1)
# Audio of unit power gives this Σ |X|², over an update and both ears.
_PARSEVAL = FRAMES_PER_UPDATE * WINDOW**2 * 3 / 8


@dataclass(frozen=True)
class Votes:
    """What the model says after each update."""

    lateral: Tensor  # [batch, updates, LATERALS]: logit of a source there, ahead or behind
    fields: Tensor  # [batch, updates, DIRECTIONS, FIELDS]: see models.io
    energy: Tensor | None  # [batch, updates, DIRECTIONS]: mean square, shared out; not in training
    masks: Tensor  # [batch, cells, BINS, MASKS]
    q: Tensor  # [batch, 2, frames, BANDS]


class VotingModel(nn.Module):
    """Adaptive front-end, weighted votes, and a network that reads the tally."""

    generic_head: Tensor

    def __init__(self, frontend: FrontEndConfig, config: VotingConfig) -> None:
        super().__init__()
        self.frames, self.steps = config.cell_frames, FRAMES_PER_UPDATE // config.cell_frames
        if frontend.period % self.frames or (self.frames > 1 and frontend.levels == "complex"):
            raise BiearError("Cells of two frames need an even period, and levels of magnitudes.")
        self.frontend = FrontEnd(replace(frontend, period=frontend.period // self.frames))
        self.voter = Voter(self.steps)
        self.weigher = CellWeigher(config)
        self.reader = TallyReader(config)
        self.register_buffer("generic_head", torch.zeros(360, 2, TAPS))

    def initial_state(self, batch: int) -> State:
        """As after a long silence."""
        parts = (self.frontend, self.weigher, self.reader)
        return {name: x for part in parts for name, x in part.initial_state(batch).items()}

    def forward(
        self, audio: Tensor, table: Tensor, traits: Tensor, state: State, half: bool = False
    ) -> Votes:
        """Hear whole updates of audio [batch, 2, samples]. Updates `state`.

        `table` and `traits` describe each item's head (see microphones.steering).
        `half` runs the learned layers in bfloat16.
        """
        real, imaginary = self.frontend.stft(audio, state)
        cells = Cells.from_stft(real, imaginary, self.frames, state)
        if self.frames > 1:  # Such a cell has no phase of its own.
            real, imaginary = cells.ears, torch.zeros_like(cells.ears)
        gain = 1 / cells.loudness[:, None]
        magnitude = cells.magnitude[:, None] * gain
        extra = [x.expand_as(real) for x in (magnitude, *(magnitude * cells.unit).split(1, dim=1))]
        bands = self.frontend(real * gain, imaginary * gain, state, *extra)

        cues = torch.stack([cells.unit, cells.broad], dim=1)[..., 1:]
        votes, fits = self.voter(cues, table, torch.bfloat16 if half else audio.dtype)
        logits, context = self.weigher(cells, bands, fits, traits, state, half)
        learned = self._by_group(torch.sigmoid(logits[..., : 2 * WEIGHTS] - 2), cues=2)
        # A tally by loudness alone shows each source's spectrum, and how much of it is direct.
        loudness = 0.05 * magnitude[:, 0, :, 1:].clamp(max=30.0)
        power = cells.magnitude[..., 1:].square()
        plain = torch.stack([loudness] if self.training else [loudness, power], dim=-1)
        plain = self._by_group(plain.to(votes.dtype), cues=1)
        weights = torch.cat([learned, torch.cat([plain, plain], dim=2)], dim=-2)
        sums = (weights @ votes).float() * self.frames
        tally = sums[..., : WEIGHTS + 1, :].flatten(2, 4)
        energy = None if self.training else sums[:, :, 1, :, -1].sum(dim=2) / _PARSEVAL

        context = context.unflatten(1, (-1, self.steps)).mean(dim=2)
        lateral, fields = self.reader(tally, context, traits, state, half)
        q = bands.q[:, :, :, None].expand(-1, -1, -1, self.frames, -1).flatten(2, 3)
        return Votes(lateral, fields, energy, logits[..., 2 * WEIGHTS :], q)

    def _by_group(self, values: Tensor, cues: int) -> Tensor:
        """[batch, cells, BINS, cues · n] as [batch, updates, cues, GROUPS, n, a group's cells]."""
        batch, updates = values.shape[0], values.shape[1] // self.steps
        shape = (batch, updates, self.steps, GROUPS, GROUP_BINS, cues, -1)
        return values.reshape(shape).permute(0, 1, 5, 3, 6, 4, 2).flatten(-2)


class Voter(nn.Module):
    """Compares cues with the head. It has no weights."""

    factors: Tensor

    def __init__(self, steps: int) -> None:
        super().__init__()
        self.steps = steps  # in each update
        picks = torch.tensor(
            [["xyz1".index(x) for x in row] for row in ("xyzxyzxyz1", "111xyzyzx1")]
        )
        # Each monomial of microphones.steering is the product of two of x, y, z and 1.
        self.register_buffer("factors", torch.eye(4)[picks].mT, persistent=False)

    def forward(self, cues: Tensor, table: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        """Each cell's vote, and how well it fits its best direction.

        From cues [batch, 2, 3, frames, BINS] come votes [batch, updates, 2, GROUPS, cells in a
        group and update, DIRECTIONS] and fits [batch, 2, frames, BINS].
        """
        cues = cues.unflatten(3, (-1, self.steps)).permute(0, 3, 1, 5, 4, 2)
        first, second = (cues.contiguous() @ pick[:3] + pick[3] for pick in self.factors)
        monomials = first * second  # [batch, updates, 2, BINS, frames of an update, 10]
        if torch.compiler.is_exporting() or cues.device.type != "cpu":
            logits = monomials @ table[:, None]
            votes, fits = torch.softmax(logits, dim=-1).to(dtype), logits.amax(dim=-1)
        else:
            votes, fits = _votes_within_cache(monomials, table, dtype)
        fits = fits.permute(0, 2, 1, 4, 3).flatten(2, 3)
        return votes.unflatten(3, (GROUPS, GROUP_BINS)).flatten(4, 5), fits


def _votes_within_cache(monomials: Tensor, table: Tensor, dtype: torch.dtype) -> tuple[Tensor, ...]:
    """The same, for a few bins at a time. On a processor that is several times as fast."""
    votes = monomials.new_empty(*monomials.shape[:-1], len(DIRECTIONS), dtype=dtype)
    fits = monomials.new_empty(monomials.shape[:-1])
    for item, cue, start in product(range(len(table)), range(2), range(0, BINS, CACHED_BINS)):
        bins = slice(start, start + CACHED_BINS)
        cells = monomials[item, :, cue, bins].transpose(0, 1)
        logits = (cells.flatten(1, 2) @ table[item, cue, bins]).unflatten(1, cells.shape[1:3])
        votes[item, :, cue, bins] = torch.softmax(logits, dim=-1).transpose(0, 1)
        fits[item, :, cue, bins] = logits.amax(dim=-1).transpose(0, 1)
    return votes, fits


class TallyReader(nn.Module):
    """Convolutions along the lateral angle, with a direction and its mirror side by side."""

    def __init__(self, config: VotingConfig) -> None:
        super().__init__()
        width = config.width
        self.embed = nn.Linear(2 * TALLIES, width // 2)
        self.overall = nn.Linear(2 * TALLIES + config.context + TRAITS, width)
        self.place = nn.Parameter(torch.zeros(len(LATERALS), width))
        self.before = nn.Sequential(DirectionBlock(width, 1), DirectionBlock(width, 2))
        self.norm = nn.LayerNorm(width)
        self.memory = Memory(width, config.recall)
        self.recall = nn.Linear(config.recall, width)
        self.after = nn.Sequential(
            DirectionBlock(width, 1), DirectionBlock(width, 2), nn.LayerNorm(width)
        )
        self.last = nn.Linear(width, 1 + 2 * FIELDS)
        with torch.no_grad():
            self.last.weight.mul_(0.2)
            self.last.bias[[0, 1, 1 + FIELDS]] = -2.0

    def initial_state(self, batch: int) -> State:
        """No votes yet."""
        zeros = self.place.new_zeros
        return {
            "recent_votes": zeros(batch, 1, TALLIES * len(DIRECTIONS)),
            "older_votes": zeros(batch, 1, TALLIES * len(DIRECTIONS)),
            "directions": zeros(batch, len(LATERALS), 2, self.recall.in_features),
        }

    def forward(
        self, tally: Tensor, context: Tensor, traits: Tensor, state: State, half: bool
    ) -> tuple[Tensor, Tensor]:
        """`Votes.lateral` and `Votes.fields`."""
        batch, updates = tally.shape[:2]
        flat = tally.flatten(2)
        sums = [leaky(flat, 0.3, state, "recent_votes"), leaky(flat, 0.87, state, "older_votes")]
        votes = torch.cat(sums, dim=-1).reshape(batch, updates, 2 * TALLIES, -1) + 0.005
        totals = torch.log(votes.mean(dim=-1))
        contrast = torch.log(votes) - totals[..., None]
        overall = torch.cat([totals / 2 + 1, context, traits[:, None].expand(-1, updates, -1)], -1)
        with torch.autocast(tally.device.type, torch.bfloat16, enabled=half):
            hidden = torch.cat(self.embed(contrast.mT).chunk(2, dim=2), dim=-1)
            hidden = self.before(hidden + self.overall(overall)[:, :, None] + self.place)
            hidden = hidden + self.recall(self.memory(self.norm(hidden), state, "directions"))
            hidden = self.after(hidden)
        outputs = self.last(hidden.float())
        return outputs[..., 0], torch.cat(outputs[..., 1:].chunk(2, dim=-1), dim=2)

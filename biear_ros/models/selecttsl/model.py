"""SelectTSL extracts the sound that a prompt names, and that guides the DOA estimate."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from biear_ros.dsp.cues import power
from biear_ros.microphones.head import TAPS
from biear_ros.models.clap_patches import ClapPatches
from biear_ros.models.selecttsl.config import BINS, MAX_TARGETS, SIZE, STEP, SelectConfig
from biear_ros.models.selecttsl.enhancer import Enhancer
from biear_ros.models.selecttsl.estimator import Estimator, Heads
from biear_ros.models.selecttsl.extraction import Extraction, Guidance
from biear_ros.models.selecttsl.guide import ClapGuide
from biear_ros.models.selecttsl.peaks import DEGREES, pick
from biear_ros.models.selecttsl.recogniser import PatchMatcher, Recogniser
from biear_ros.models.selecttsl.votes import VoteReader

EPSILON = 1e-3  # This is the floor of magnitudes, for audio of unit level.
USUAL_MAGNITUDE = (3 * SIZE / 8) ** 0.5  # This is the RMS of its magnitudes.
Peaks = list[dict[float, float]]  # Each update has azimuths, with their heights.


@dataclass(frozen=True)
class Selection:
    """The model's answer to one prompt for each item."""

    spectra: Tensor  # [batch, 2, frames, BINS]: the target's magnitude, with the mixture's phase
    directions: Tensor  # [batch, updates, ANGLES]: logits
    count: Tensor | None  # [batch, updates, MAX_TARGETS + 1]: logits


def stft(audio: Tensor) -> Tensor:
    """Complex spectra [..., frames, BINS] of whole updates of audio [..., samples]."""
    edge = (SIZE - STEP) // 2
    frames = nn.functional.pad(audio, (edge, edge)).unfold(-1, SIZE, STEP)
    return torch.fft.rfft(frames * torch.hann_window(SIZE, device=audio.device))[..., 1:]


def istft(spectra: Tensor) -> Tensor:
    """The inverse of `stft`, except that DC is lost."""
    window = torch.hann_window(SIZE, device=spectra.device)
    frames = torch.fft.irfft(nn.functional.pad(spectra, (1, 0))) * window

    def added(x: Tensor) -> Tensor:
        edge, tails = (SIZE - STEP) // 2, nn.functional.pad(x[..., STEP:], (0, 2 * STEP - SIZE))
        total = nn.functional.pad(x[..., :STEP], (0, 0, 0, 1))
        total = total + nn.functional.pad(tails, (0, 0, 1, 0))
        return total.flatten(-2)[..., edge : edge - STEP]

    return added(frames) / added(window.square().expand(frames.shape[-2:]))


@dataclass(frozen=True)
class Extracted:
    """What is known of the target before any direction is."""

    shares: Tensor  # [batch, ears, frames, BINS]: of the mixture's magnitude
    eies: list[Tensor]  # each [batch, frames, BINS]
    relevance: Tensor | None  # [batch, frames, BINS]: the recogniser's log-odds


class Selecting(nn.Module):
    """The part that extracts the named sound. The paper also puts it before its baselines."""

    head: Tensor  # the responses of the head that it was trained for

    def __init__(self, config: SelectConfig) -> None:
        super().__init__()
        self.config = config
        self.guidance, self.extraction = Guidance(), Extraction(config)
        self.recogniser: PatchMatcher | None = None
        if config.recogniser:
            self.recogniser = Recogniser(config.recogniser)
        if config.clap_guide:
            self.recogniser = ClapGuide(config.clap_guide)
        self.register_buffer("head", torch.zeros(360, 2, TAPS))

    def use_clap(self, name: str, threads: int = 1) -> None:
        """Load the frozen CLAP that guides the model, if one does."""
        if isinstance(self.recogniser, ClapGuide):
            self.recogniser.clap = ClapPatches(name, threads)

    def recognise(self, spectra: Tensor) -> Tensor | None:
        """What any recogniser hears in spectra. It is the same for every prompt."""
        if not self.recogniser:
            return None
        mels = (power(spectra).mean(dim=1) @ self.recogniser.filters).float()
        return self.recogniser.hear(mels, istft(spectra[:, 0]))

    def extract(
        self, spectra: Tensor, cue: Tensor, text: Tensor, recognised: Tensor | None = None
    ) -> Extracted:
        """Find the target in spectra [batch, ears, frames, BINS]. `recognised` saves time."""
        batch, ears = spectra.shape[:2]
        guidance = self.guidance(cue, text).repeat_interleave(ears, dim=0)
        relevance = for_each_ear = None
        recognised = self.recognise(spectra) if recognised is None else recognised
        if self.recogniser and recognised is not None:
            relevance = self.recogniser.relevance(recognised, spectra.shape[2], cue, text)
            for_each_ear = relevance.repeat_interleave(ears, dim=0)
        magnitude = power(spectra).sqrt()
        levels = self._level(magnitude).flatten(0, 1)
        decoded, eies = self.extraction(levels, guidance, for_each_ear)
        decoded = decoded.float().view(spectra.shape)
        if self.config.decoder == "mask":
            shares = decoded.sigmoid()
        else:
            shares = USUAL_MAGNITUDE * nn.functional.softplus(decoded) / (magnitude + EPSILON)
        return Extracted(shares, [x.unflatten(0, (batch, ears)).mean(1) for x in eies], relevance)

    def _level(self, magnitude: Tensor) -> Tensor:
        if self.config.compression == "none":
            return magnitude / USUAL_MAGNITUDE
        return torch.log(magnitude + 0.05) / 1.5 - 0.3


class SelectTSL(Selecting):
    """The whole model. It is not causal, and takes a whole window of audio at once."""

    def __init__(self, config: SelectConfig) -> None:
        super().__init__(config)
        self._ipd, self._ild = config.cues in ("both", "ipd"), config.cues in ("both", "ild")
        enhanced = config.enhancer in ("full", "acoustic") or (
            config.enhancer == "semantic" and config.eie_blocks
        )
        self.enhancer = Enhancer(config) if enhanced and self._ipd else None
        maps = 1 + self._ild + self._ipd * (1 if config.enhancer == "angle" else 2)
        self.estimator, self.heads = Estimator(config, maps * BINS), Heads(config)
        self.votes = VoteReader(config) if config.votes else None

    def forward(
        self, audio: Tensor, cue: Tensor, text: Tensor, recognised: Tensor | None = None
    ) -> Selection:
        """It takes audio [batch, 2, samples] of unit level, and CLAP's embeddings [batch, 512]."""
        config, spectra = self.config, stft(audio)
        extracted = self.extract(spectra, cue, text, recognised)
        shares = extracted.shares
        magnitude = power(spectra).sqrt()
        share = shares if config.magnitude == "target" else torch.ones_like(shares)
        level = self._level(magnitude[:, 0] * share[:, 0])
        ild = torch.log((magnitude[:, 0] + EPSILON) / (magnitude[:, 1] + EPSILON)) * self._ild
        cross = torch.sgn(spectra[:, 0] * spectra[:, 1].conj()) * self._ipd
        phase = torch.stack([cross.real, cross.imag], dim=1)
        if self.enhancer:
            phase = self.enhancer(level, phase, ild, extracted.eies)
        ipd = [cross.angle()] if config.enhancer == "angle" else list(phase.unbind(1))
        hidden = self.estimator(torch.cat([level, *ipd * self._ipd, *[ild] * self._ild], dim=-1))
        voted = torch.zeros((), device=audio.device)
        if self.votes:
            mask = share.mean(dim=1).clamp(max=1)
            voted, summary = self.votes(
                self.head, spectra, mask, phase, hidden, extracted.relevance
            )
            hidden = hidden + summary
        directions, count = self.heads(hidden)
        return Selection(spectra * shares, directions.float() + voted, count)

    @torch.inference_mode()
    def peaks(self, audio: Tensor, cues: Tensor, texts: Tensor) -> list[Peaks]:
        """The paper's output for each of several prompts, on one clip [2, samples] of any level."""
        clip = (audio / (audio.std() + 1e-12))[None]
        recognised = self.recognise(stft(clip))
        prompts = zip(cues[:, None], texts[:, None], strict=True)
        return [self._picked(self(clip, *prompt, recognised)) for prompt in prompts]

    def _picked(self, found: Selection) -> Peaks:
        posterior = found.directions[0].sigmoid().numpy()
        counts = [MAX_TARGETS] * len(posterior)
        if found.count is not None:
            counts = found.count[0].argmax(dim=-1).tolist()
        wrap_around = self.config.wrap_around
        return [
            {x: float(row[round(x - DEGREES[0])]) for x in pick(row, count, wrap_around)}
            for row, count in zip(posterior, counts, strict=True)
        ]

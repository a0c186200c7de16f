"""Renders a scene's plan into audio, on the training device."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor
from torch.nn import functional

from biear_ros.microphones.head import LEAD
from biear_ros.simulation.scenes import ACTIVE_RANGE_DB, BLOCK
from biear_ros.units import FRAMES_PER_UPDATE, HOP, UPDATE_SAMPLES, Array
from biear_training.data.banks import ClipBanks
from biear_training.data.electronics import with_faults
from biear_training.data.feed import Batch
from biear_training.data.scene_plan import Noise, ScenePlan, Sound, Source

MIN_LEVEL = 0.03  # Clips have unit level, so an excerpt below this is all pause.


@dataclass(frozen=True)
class Image:
    """One source: at the microphones, and dry at the same gain."""

    heard: Tensor  # [microphones, samples]
    dry: Tensor
    active: Tensor  # whether it sounds, in each update


@dataclass(frozen=True)
class Rendered:
    """`sound` is what reaches the microphones, and `audio` is what they make of it."""

    audio: Tensor
    sound: Tensor
    images: list[Image]


class Renderer:
    """It renders the plans that refer to these banks."""

    def __init__(self, banks: ClipBanks, device: torch.device) -> None:
        self._banks, self._device = banks, device

    def render(self, plan: ScenePlan) -> Rendered:
        """The scene's audio [microphones, samples], and its sources."""
        samples = plan.updates * UPDATE_SAMPLES
        images = [self._image(source, samples) for source in plan.sources]
        parts = [x.heard for x in images] + [self.noise(x, samples) for x in plan.noises]
        parts += [self._image(source, samples).heard for source in plan.crowd]
        audio = sound = torch.stack(parts).sum(dim=0)
        if electronics := plan.electronics:
            audio = self.filtered(sound, electronics.colours)
            audio = sum((self.noise(x, samples) for x in electronics.noises), audio)
            audio = with_faults(audio, electronics)
        return Rendered(audio, sound, images)

    def tensor(self, values: Array) -> Tensor:
        """The values on the device, in single precision."""
        kind = np.complex64 if np.iscomplexobj(values) else np.float32
        return torch.from_numpy(np.asarray(values, kind)).to(self._device)

    def filtered(self, audio: Tensor, gains: Array) -> Tensor:
        """Audio [..., samples] through the filters of a plan."""
        spectra = torch.fft.rfft(audio)
        return torch.fft.irfft(spectra * _stretched(self.tensor(gains), spectra.shape[-1]))

    def dry(self, sound: Sound, samples: int) -> tuple[Tensor, Tensor]:
        """A sound before any room, and whether it sounds in each update."""
        excerpt = self._excerpt(sound)
        dry = _played(excerpt, samples, None if sound.colour is None else self.tensor(sound.colour))
        active = activity(dry) & (excerpt.std() > MIN_LEVEL)
        if sound.envelope is not None:
            envelope = self.tensor(sound.envelope)
            dry, active = dry * _ramped(envelope), active & (envelope > 0)
        return dry, active

    def _image(self, source: Source, samples: int) -> Image:
        (dry, active), place = self.dry(source.sound, samples), source.place
        ears = heard(dry, self.tensor(place.steady), self.tensor(place.changing))
        powers = ears.unflatten(1, (-1, UPDATE_SAMPLES)).square().mean(dim=(0, 2))
        gain = source.level * (active.sum() / (powers * active).sum().clamp(min=1e-20)).sqrt()
        return Image(gain * ears, gain * dry, active)

    def noise(self, noise: Noise, samples: int) -> Tensor:
        """A noise [microphones, samples]."""
        audio = torch.stack([self._excerpt(sound) for sound in noise.sounds])
        if (colour := noise.sounds[0].colour) is not None:
            audio = self.filtered(audio, colour)
        if noise.sounds[0].envelope is not None:
            audio = audio * _ramped(self.tensor(np.array([x.envelope for x in noise.sounds])))
        if noise.mixing is not None:
            spectra = torch.fft.rfft(audio)
            stretch = partial(_stretched, size=spectra.shape[-1])
            mixed = [(stretch(row) * spectra).sum(dim=0) for row in self.tensor(noise.mixing)]
            audio = torch.fft.irfft(torch.stack(mixed), samples)
        return audio * (noise.level / (audio.std() + 1e-12))

    def _excerpt(self, sound: Sound) -> Tensor:
        clip = self._banks[sound.bank].samples.on(self._device)[sound.start :][: sound.length]
        end = sound.offset + sound.samples
        if end > sound.length:
            clip = functional.pad(clip, (0, sound.period - sound.length))
            clip = clip.repeat(-(-end // sound.period))
        return clip[sound.offset : end]


def activity(signal: Tensor) -> Tensor:
    """simulation.scenes.activity, for a signal of whole updates."""
    powers = signal.unflatten(0, (-1, 2 * HOP)).var(dim=-1, correction=0)
    loud = powers.square().sum() / (powers.sum() + 1e-30)
    by_update = powers.unflatten(0, (-1, FRAMES_PER_UPDATE // 2)).mean(dim=1)
    return by_update > loud * 10 ** (-ACTIVE_RANGE_DB / 10)


def heard(signal: Tensor, steady: Tensor, changing: Tensor) -> Tensor:
    """Convolve a dry signal with the responses from simulation.scenes.responses."""
    samples = len(signal)
    # PyTorch's FFT is fastest on sizes with many factors of two.
    size = BLOCK * next_fast_len(-(-(samples + steady.shape[-1]) // BLOCK), real=True)
    ears = _convolved(signal, steady, size)[:, LEAD : LEAD + samples]
    if not len(changing):
        return ears
    blocks = functional.pad(signal, (BLOCK, 2 * BLOCK)).unfold(0, 2 * BLOCK, BLOCK)[: len(changing)]
    blocks = blocks * torch.hann_window(2 * BLOCK, device=signal.device)
    thirds = _convolved(blocks[:, None], changing, 3 * BLOCK).transpose(0, 1).chunk(3, dim=-1)
    shifted = [functional.pad(x, (0, 0, lag, 2 - lag)) for lag, x in enumerate(thirds)]
    return ears + torch.stack(shifted).sum(dim=0).flatten(1)[:, BLOCK + LEAD :][:, :samples]


def together(scenes: list[Batch]) -> Batch:
    """Stack rendered scenes into a batch."""
    return {name: torch.stack([scene[name] for scene in scenes]) for name in scenes[0]}


def _played(excerpt: Tensor, samples: int, colour: Tensor | None) -> Tensor:
    """An excerpt resampled to this many samples, and then filtered."""
    bins = samples // 2 + 1
    spectrum = torch.fft.rfft(excerpt)[:bins]
    if colour is not None:
        spectrum = spectrum * _stretched(colour, bins)[: len(spectrum)]
    return torch.fft.irfft(spectrum, samples)


def _stretched(values: Tensor, size: int) -> Tensor:
    """Linear interpolation along the last axis, from its first value to its last."""
    if values.is_complex():
        return torch.complex(_stretched(values.real, size), _stretched(values.imag, size))
    rows = values.reshape(1, -1, values.shape[-1])
    stretched = functional.interpolate(rows, size, mode="linear", align_corners=True)
    return stretched.reshape(*values.shape[:-1], size)


def _ramped(envelope: Tensor) -> Tensor:
    """From a gain for each update to one for each sample, which changes within 10 ms."""
    by_frame = envelope.repeat_interleave(FRAMES_PER_UPDATE, dim=-1)
    return _stretched(by_frame, envelope.shape[-1] * UPDATE_SAMPLES)


def _convolved(signal: Tensor, response: Tensor, size: int) -> Tensor:
    return torch.fft.irfft(torch.fft.rfft(signal, size) * torch.fft.rfft(response, size), size)

"""What microphones and their electronics do to a scene.

All are coloured, a little unequal and noisy. Cheap ones also differ in phase and delay, may have no
bass, pick up hum, and may pass through an automatic gain control, a limiter or a lossy codec.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from biear_ros.dsp.filters import high_pass, random_gains
from biear_ros.units import HOP, SAMPLE_RATE
from biear_training.data.scene_plan import FILTER_HZ, FILTER_SIZE, Electronics
from biear_training.data.signals import Signals

# These are the largest standard deviations of a cheap microphone's own phase and delay.
PHASE_RADIANS, DELAY_SAMPLES = 0.2, 0.06
FAULT_STRENGTHS = {"agc": (0.3, 0.9), "codec": (0.3, 1.5), "clip": (1.5, 4.0)}
_CODEC_SIZE = 512


def draw(rng: np.random.Generator, signals: Signals, count: int, cheap: bool) -> Electronics:
    """Draw the electronics of `count` microphones."""
    shared = random_gains(rng, FILTER_SIZE, rng.uniform(0, 4))
    shared = shared * FILTER_HZ / (FILTER_HZ + rng.uniform(1, 120))
    if rng.random() < 0.15:
        edge_hz = rng.choice([3700, 3900, rng.uniform(4000, 7800)])
        shared *= np.clip((edge_hz - FILTER_HZ) / 300, 0, 1)
    ripple_db, gain_db = (0.4, 1.0) if rng.random() < 0.5 else (0.0, 0.0)
    phase_radians = delay_samples = 0.0
    gain_all_db = rng.uniform(-65, -15)
    noises = [signals.noise(rng, "white", count, gain_all_db + rng.uniform(-85, -32))]
    faults = {}
    if cheap:
        ripple_db, gain_db = rng.uniform(0.3, 1.2), 1.6
        phase_radians, delay_samples = PHASE_RADIANS * rng.random(), DELAY_SAMPLES * rng.random()
        if rng.random() < 0.2:
            shared *= high_pass(FILTER_SIZE, rng.uniform(150, 1000), rng.uniform(1, 5))
        if rng.random() < 0.15:  # Electrical noise is the same in all channels.
            bank = "hum" if rng.random() < 0.7 else "hiss"
            hum = signals.noise(rng, bank, 1, gain_all_db + rng.uniform(-50, -22))
            noises.append(replace(hum, sounds=hum.sounds * count))
        faults = {
            name: rng.uniform(*x) for name, x in FAULT_STRENGTHS.items() if rng.random() < 0.1
        }
    colours = []
    for _ in range(count):
        knots = np.geomspace(100, 8000, 7)
        phase = np.interp(FILTER_HZ, knots, rng.normal(0, phase_radians, len(knots)))
        phase += 2 * np.pi * FILTER_HZ / SAMPLE_RATE * rng.normal(0, delay_samples)
        gain = 10 ** (rng.normal(gain_all_db, gain_db) / 20)
        colours.append(
            gain * shared * random_gains(rng, FILTER_SIZE, ripple_db) * np.exp(1j * phase)
        )
    return Electronics(np.array(colours), noises, **faults)


def with_faults(audio: Tensor, electronics: Electronics) -> Tensor:
    """Pass audio [microphones, samples] through the gain control, the limiter and the codec."""
    if electronics.agc:
        audio = _levelled(audio, electronics.agc)
    if electronics.clip:
        limit = electronics.clip * audio.std()
        audio = audio.clamp(-limit, limit)
    return _coded(audio, electronics.codec) if electronics.codec and len(audio) == 2 else audio


def _levelled(audio: Tensor, strength: float) -> Tensor:
    """An automatic gain control, which follows the level of the last half second."""
    power = audio.square().mean(dim=0).unflatten(0, (-1, HOP)).mean(dim=1)[None, None]
    power = functional.pad(power / power.mean(), (50, 0), value=1.0)
    recent = functional.avg_pool1d(power, 51, stride=1)
    gains = (recent + 0.01) ** (-strength / 2)
    return audio * functional.interpolate(gains, audio.shape[-1], mode="linear")[0]


def _coded(audio: Tensor, coarseness: float) -> Tensor:
    """A transform codec: the sum and the difference of the ears share each band's step size.

    A small difference is rounded to nothing, and then the sound seems to come from straight ahead.
    """
    size, half = _CODEC_SIZE, _CODEC_SIZE // 2
    window = torch.hann_window(size, device=audio.device).sqrt()
    left, right = functional.pad(audio, (half, size)).unfold(-1, size, half) * window
    spectra = torch.fft.rfft(torch.stack([left + right, left - right]) / 2)
    power = spectra.abs().square().sum(dim=0, keepdim=True)
    step = coarseness * functional.avg_pool1d(power, 17, stride=1, padding=8).sqrt() + 1e-12
    middle, side = torch.view_as_complex(torch.view_as_real(spectra / step).round()) * step
    frames = torch.fft.irfft(torch.stack([middle + side, middle - side])) * window
    return (frames[:, :-1, half:] + frames[:, 1:, :half]).flatten(1)[:, : audio.shape[-1]]

"""The equal of simulation.scenes.render in PyTorch, which runs on the training device."""

import torch
from scipy.fft import next_fast_len
from torch import Tensor
from torch.nn import functional

from biear_ros.microphones.head import LEAD
from biear_ros.simulation.scenes import BLOCK
from biear_ros.units import HOP, UPDATE_SAMPLES, WINDOW, Array
from biear_training.data.feed import Batch, Plan


def planned(slot: int, signal: Array, responses: tuple[Array, Array], gains: Array) -> Plan:
    """One source's part of a plan. `gains` is its level in each update, and 0 in a pause."""
    parts = {"signal": signal, "steady": responses[0], "changing": responses[1], "gains": gains}
    return {f"{name}/{slot}": x.astype("float32") for name, x in parts.items()}


def images(scene: Batch, early: int = 0) -> list[tuple[Tensor, Tensor]]:
    """Pop a plan's sources, and give each at the ears [2, samples] and clean, at one gain.

    The clean one is the dry signal, or else the ears' with just the `early` taps of the room.
    """
    found = []
    for slot in range(sum(name.startswith("signal/") for name in scene)):
        signal, steady, changing, gains = (
            scene.pop(f"{name}/{slot}") for name in ("signal", "steady", "changing", "gains")
        )
        ears = heard(signal, steady, changing)
        power = ears.unflatten(1, (-1, UPDATE_SAMPLES)).square().mean(dim=(0, 2))
        sounding = gains > 0
        gain = gains.max() * (sounding.sum() / (power * sounding).sum().clamp(min=1e-20)).sqrt()
        clean = heard(signal, steady[:, :early], changing[..., :early]) if early else signal
        found.append((gain * ears, gain * clean))
    return found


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


def power(audio: Tensor) -> Tensor:
    """|STFT|² [..., frames, bins], framed as the model frames it."""
    frames = functional.pad(audio, (HOP, 0)).unfold(-1, WINDOW, HOP)
    spectra = torch.fft.rfft(frames * torch.hann_window(WINDOW, device=audio.device))[..., 1:]
    return spectra.real.square() + spectra.imag.square()


def together(scenes: list[Batch]) -> Batch:
    """Stack rendered scenes into a batch."""
    return {name: torch.stack([scene[name] for scene in scenes]) for name in scenes[0]}


def _convolved(signal: Tensor, response: Tensor, size: int) -> Tensor:
    return torch.fft.irfft(torch.fft.rfft(signal, size) * torch.fft.rfft(response, size), size)

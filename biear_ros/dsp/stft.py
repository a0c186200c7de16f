"""The short-time Fourier transform (STFT) on NumPy."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from biear_ros.units import Array


def hann(size: int) -> Array:
    """The periodic Hann window, in single precision."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


def stft(audio: Array, window: Array, hop: int, remove_dc: bool = False) -> Array:
    """Complex spectra [..., frames, bins] of audio [..., samples], without padding."""
    audio = np.ascontiguousarray(audio)
    # This view is that of `sliding_window_view`, whose checks cost as much as a block's FFT.
    shape = (*audio.shape[:-1], (audio.shape[-1] - len(window)) // hop + 1, len(window))
    strides = (*audio.strides[:-1], hop * audio.itemsize, audio.itemsize)
    frames: Array = np.ndarray(shape, audio.dtype, audio, strides=strides)
    if remove_dc:
        frames = frames - frames.mean(axis=-1, keepdims=True)
    return fft.rfft(frames * window)


@dataclass(frozen=True, eq=False)
class Stft:
    """The STFT of a stream. Stages ask a Block for its `spectra`, so that they share them."""

    window: Array
    hop: int
    remove_dc: bool = False

    def continued(self, past: Array, audio: Array) -> Array:
        """The spectra of the frames that end in `audio`, which follows `past`."""
        overlap = past[..., self.hop - len(self.window) :]
        return stft(
            np.concatenate([overlap, audio], axis=-1), self.window, self.hop, self.remove_dc
        )

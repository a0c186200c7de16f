"""Classical localisers to compare with. Each hears the last second, and is told the count."""

from collections.abc import Callable

import numpy as np

from biear_ros.microphones.head import AZIMUTHS, Head
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, UPDATE_SAMPLES, Array, wrap
from biear_training.benchmark.cases import Scene, load

EVERY = 5  # updates; the windows overlap so much that the others would add nothing
SEPARATION_DEG = 10.0
SIZE = 512
BINS = np.arange(10, 225)  # 300 to 7000 Hz
_AHEAD = np.arange(-90.0, 91)

# From an STFT [2, bins, frames] and the true head: azimuths, and the response at each.
Peer = Callable[[Array, Head], tuple[Array, Array]]


def steered_response(stft: Array, head: Head) -> tuple[Array, Array]:
    """How well the head's own responses explain the cells, each cell counting alike."""
    steering = np.fft.rfft(head.responses, SIZE)[..., BINS]
    steering /= np.linalg.norm(steering, axis=1, keepdims=True)
    cells = stft[:, BINS] / (np.linalg.norm(stft[:, BINS], axis=0) + 1e-12)
    covariance = np.einsum("aft,bft->abf", cells, cells.conj())
    response = np.einsum("daf,abf,dbf->d", steering.conj(), covariance, steering).real
    azimuths = _AHEAD if head.symmetric else wrap(AZIMUTHS)
    return azimuths, response[azimuths.astype(int)]


def _pyroomacoustics(algorithm: str) -> Peer:
    def respond(stft: Array, head: Head) -> tuple[Array, Array]:
        from pyroomacoustics import doa

        # The bare pair with this head's longest delay. Two microphones leave MUSIC room for one
        # source in each bin, so several talkers come from the peaks of the sum over bins.
        half = head.max_delay * SPEED_OF_SOUND / 2
        microphones = np.array([[0, 0], [half, -half]])
        finder = doa.algorithms[algorithm](
            microphones, SAMPLE_RATE, SIZE, azimuth=np.radians(_AHEAD)
        )
        finder.locate_sources(stft, num_src=1, freq_bins=BINS)
        return np.degrees(finder.grid.azimuth), finder.grid.values

    return respond


PEERS = {
    "SRP": _pyroomacoustics("SRP"),
    "NormMUSIC": _pyroomacoustics("NormMUSIC"),
    "Steered": steered_response,
}


def reports(peer: Peer, scene: Scene) -> list[list[float] | None]:
    """The azimuths that a peer gives in each update, or None where it is not asked."""
    said: list[list[float] | None] = [None] * (scene.audio.shape[1] // UPDATE_SAMPLES)
    for end in range(10, len(said) + 1, EVERY):
        count = sum(any(truth.sounding[end - 10 : end]) for truth in scene.truths)
        window = scene.audio[:, (end - 10) * UPDATE_SAMPLES : end * UPDATE_SAMPLES]
        frames = np.lib.stride_tricks.sliding_window_view(window, SIZE, axis=1)[:, :: SIZE // 2]
        stft = np.fft.rfft(frames * np.hanning(SIZE)).swapaxes(1, 2)
        said[end - 1] = peaks(*peer(stft, load(scene.true_head)), count) if count else []
    return said


def peaks(azimuths: Array, response: Array, count: int) -> list[float]:
    """The azimuths of the `count` highest local maxima."""
    apart = np.abs(wrap(azimuths[:, None] - azimuths))
    highest = response >= np.where(apart < SEPARATION_DEG, response, -np.inf).max(axis=1)
    return list(azimuths[highest][np.argsort(-response[highest])][:count])

"""Classical localisers to compare with. Each hears the last second, and is told the count."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np

from biear_ros.dsp.stft import hann, stft
from biear_ros.evaluation.metrics import Score, Truth
from biear_ros.microphones.head import AZIMUTHS
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, UPDATE_SAMPLES, Array, wrap
from biear_training.benchmark.protocol import Figures, by_method
from biear_training.benchmark.scenes import Scene, load
from biear_training.benchmark.shoeboxes import array_of, bare_pair

SEPARATION_DEG = 10.0
FFT_SIZE = 512
BINS = np.arange(10, 225)  # 300 to 7000 Hz
_AHEAD = np.arange(-90.0, 91)

# From a second of audio, the true head's name and the count: azimuths, and the response at each.
Peer = Callable[[Array, str, int], tuple[Array, Array]]


def _spectra(audio: Array) -> Array:
    """[channels, bins, frames]"""
    return stft(audio, np.hanning(FFT_SIZE), FFT_SIZE // 2).swapaxes(1, 2)


def _steered_response(audio: Array, name: str, _: int) -> tuple[Array, Array]:
    """How well the head's own responses explain the cells, each cell counting alike."""
    head, cells = load(name), _spectra(audio)[:, BINS]
    steering = np.fft.rfft(head.responses, FFT_SIZE)[..., BINS]
    steering /= np.linalg.norm(steering, axis=1, keepdims=True)
    cells /= np.linalg.norm(cells, axis=0) + 1e-12
    covariance = np.einsum("aft,bft->abf", cells, cells.conj())
    response = np.einsum("daf,abf,dbf->d", steering.conj(), covariance, steering).real
    azimuths = _AHEAD if head.symmetric else wrap(AZIMUTHS)
    return azimuths, response[azimuths.astype(int)]


def _on_a_pair(algorithm: str, audio: Array, head: str, _: int) -> tuple[Array, Array]:
    """pyroomacoustics' method, on the bare pair that has this head's longest delay."""
    from pyroomacoustics import doa

    positions = bare_pair(load(head).max_delay * SPEED_OF_SOUND)[:, :2].T
    finder = doa.algorithms[algorithm](positions, SAMPLE_RATE, FFT_SIZE, azimuth=np.radians(_AHEAD))
    # Two microphones leave MUSIC room for one source in each bin, so several talkers come from
    # the peaks of the sum over bins.
    finder.locate_sources(_spectra(audio), num_src=1, freq_bins=BINS)
    return np.degrees(finder.grid.azimuth), finder.grid.values


def _on_an_array(algorithm: str, audio: Array, head: str, count: int) -> tuple[Array, Array]:
    """pyroomacoustics' method on all microphones. Each azimuth has the best of three elevations."""
    from pyroomacoustics import doa

    array, azimuths, elevations = array_of(head), np.arange(0.0, 360, 3), np.array([5.0, 25, 45])
    grid = {"azimuth": np.radians(azimuths), "colatitude": np.radians(90 - elevations)}
    finder = doa.algorithms[algorithm](array.positions.T, SAMPLE_RATE, FFT_SIZE, dim=3, **grid)
    spectra = stft(audio[list(array.channels)], hann(FFT_SIZE), FFT_SIZE // 2).swapaxes(1, 2)
    finder.locate_sources(spectra, num_src=count, freq_bins=BINS)
    own = np.round(np.degrees(finder.grid.azimuth) / 3).astype(int) % len(azimuths)
    response = np.zeros(len(azimuths))
    np.maximum.at(response, own, finder.grid.values)
    return azimuths, response


PEERS: dict[str, Peer] = {
    "SRP": partial(_on_a_pair, "SRP"),
    "NormMUSIC": partial(_on_a_pair, "NormMUSIC"),
    "Steered": _steered_response,
}
ARRAY_PEERS: dict[str, Peer] = {x: partial(_on_an_array, x) for x in ("SRP", "NormMUSIC")}


def figures(peers: Mapping[str, Peer], scenes: Iterable[Scene], every: int = 5) -> Figures:
    """Each peer's F1. Its windows overlap so much that it is asked only in `every` nth update."""
    scores = {name: (Score(), Score(folded=True)) for name in peers}
    for scene in scenes:
        for name, peer in peers.items():
            said = reports(peer, scene, every)
            for score in scores[name]:
                score.add(said, scene.truths)
    return by_method({x: {"f1": a.f1, "folded_f1": b.f1} for x, (a, b) in scores.items()})


def reports(peer: Peer, scene: Scene, every: int = 5) -> list[list[float] | None]:
    """The azimuths that a peer gives in each update, or None where it is not asked."""
    said: list[list[float] | None] = [None] * (scene.audio.shape[1] // UPDATE_SAMPLES)
    for end in range(10, len(said) + 1, every):
        count = sum(any(truth.sounding[end - 10 : end]) for truth in scene.truths)
        window = scene.audio[:, (end - 10) * UPDATE_SAMPLES : end * UPDATE_SAMPLES]
        said[end - 1] = _peaks(*peer(window, scene.true_head, count), count) if count else []
    return said


def _peaks(azimuths: Array, response: Array, count: int) -> list[float]:
    """The azimuths of the `count` highest local maxima."""
    apart = np.abs(wrap(azimuths[:, None] - azimuths))
    highest = response >= np.where(apart < SEPARATION_DEG, response, -np.inf).max(axis=1)
    return list(azimuths[highest][np.argsort(-response[highest])][:count])


def gcc_phat_reports(audio: Array, spacing_m: float, truth: Truth) -> list[list[float]]:
    """The lateral angle of GCC-PHAT's peak, in just those updates that require a report."""
    delays = spacing_m * np.sin(np.radians(_AHEAD)) / SPEED_OF_SOUND * SAMPLE_RATE
    steering = np.exp(-2j * np.pi * np.outer(delays, BINS) / FFT_SIZE)
    said: list[list[float]] = [[] for _ in truth.sounding]
    for update in np.flatnonzero(truth.masks()[0]):
        end = (update + 1) * UPDATE_SAMPLES
        left, right = _spectra(audio[:, max(end - SAMPLE_RATE, 0) : end])[:, BINS]
        phases = np.exp(1j * np.angle(left * right.conj())).sum(axis=1)
        said[update] = [float(_AHEAD[(steering @ phases).real.argmax()])]
    return said

"""How well people who talk at once come apart, beside the better ear and two other methods."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
from pyroomacoustics.bss import auxiva, projection_back
from pystoi import stoi
from scipy.signal import ShortTimeFFT

from biear_ros import ListenerConfig, Utterance
from biear_ros.dsp.cues import power
from biear_ros.dsp.stft import hann
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array, fold
from biear_training.benchmark import utterances
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite, by_method
from biear_training.benchmark.scenes import draw
from biear_training.benchmark.scoring import best_match, separated, si_sdr, timeline
from biear_training.benchmark.voice_scenes import PAIR, Maker, VoiceScene, VoiceScenes
from biear_training.benchmark.words import Transcriber, word_errors

NEAR_DEG = 15.0  # An utterance belongs to a talker who is this near, with front and back folded.
_SHORT = ShortTimeFFT(hann(512), 256, SAMPLE_RATE)
_LONG = ShortTimeFFT(hann(2048), 512, SAMPLE_RATE)  # A demixing filter must span the early sound.


def suite(settings: Settings) -> Suite:
    """The size is a number of scenes."""
    scenes, config = VoiceScenes(settings.kit), settings.listener
    transcriber = cache(lambda: Transcriber(settings.whisper, settings.bfloat16))

    def at_once(maker: Maker, count: int) -> Figures:
        return measure(draw(maker, count, stream=5), config, transcriber(), not settings.no_peers)

    def turns(count: int) -> Figures:
        return utterances.measure(draw(scenes.turns, count, stream=5), config)

    return {
        "two": Case(partial(at_once, scenes.together(2))),
        "three": Case(partial(at_once, scenes.together(3)), 0.4),
        "pair": Case(partial(at_once, scenes.together(2, PAIR)), 0.6),
        "walking": Case(partial(at_once, scenes.together(2, PAIR, walk=8)), 0.4),
        "machine": Case(partial(at_once, scenes.together(1, machine=True)), 0.8),
        "one": Case(partial(at_once, scenes.together(1))),
        "turns": Case(turns, 0.5),
    }


def measure(
    scenes: Iterable[VoiceScene], config: ListenerConfig, transcriber: Transcriber, peers: bool
) -> Figures:
    """By method. The words that were said are Whisper's transcript of the dry speech."""
    marks = defaultdict(list)
    for scene in scenes:
        methods = {
            "ours": _by_talker(scene, separated(scene.audio, replace(config, head=scene.head))),
            "better_ear": [scene.audio] * len(scene.talkers),
        }
        if peers:
            methods["AuxIVA"] = [_demixed(scene.audio)] * len(scene.talkers)
            methods["ideal_mask"] = [_ideally_masked(scene.audio, x.early) for x in scene.talkers]
        for method, outputs in methods.items():
            for talker, candidates in zip(scene.talkers, outputs, strict=True):
                output, reference = best_match(candidates, talker.early)
                said, heard = transcriber([talker.phrases[0][1], output])
                quality = si_sdr(output, reference), stoi(reference, output, SAMPLE_RATE)
                marks[method].append((*quality, word_errors(said, heard), len(said)))
    figures = {}
    for method, rows in marks.items():
        si_sdr_db, intelligibility, errors, words = np.mean(rows, axis=0).tolist()
        rate = errors / words if words else 0.0
        figures[method] = {"si_sdr_db": si_sdr_db, "stoi": intelligibility, "word_error_rate": rate}
    return by_method(figures)


def _by_talker(scene: VoiceScene, found: Sequence[Utterance]) -> list[Array]:
    """Each talker's utterances at their times [1, samples]."""
    owned: list[list[Utterance]] = [[] for _ in scene.talkers]
    for utterance in found:
        last = (round(utterance.end * SAMPLE_RATE) - 1) // UPDATE_SAMPLES
        azimuths = np.array([talker.azimuths[last] for talker in scene.talkers])
        apart = np.abs(fold(azimuths) - fold(utterance.azimuth_deg))
        if apart.min() <= NEAR_DEG:
            owned[apart.argmin()].append(utterance)
    return [timeline(own, scene.audio.shape[1])[None] for own in owned]


def _ideally_masked(audio: Array, early: Array) -> Array:
    """Each ear through the ideal ratio mask, which is made from the truth."""
    mixture, own = _SHORT.stft(audio), _SHORT.stft(early)
    mask = np.sqrt(power(own) / (power(own) + power(mixture - own) + 1e-20))
    return _SHORT.istft(mask * mixture, k1=audio.shape[1])


def _demixed(audio: Array) -> Array:
    """AuxIVA on the whole clip: each of its two outputs, as each ear hears it."""
    spectra = _LONG.stft(audio).T
    outputs = auxiva(spectra, n_iter=30, proj_back=False)
    at_ears = [outputs * projection_back(outputs, ear).conj() for ear in spectra.transpose(2, 0, 1)]
    return _LONG.istft(np.concatenate(at_ears, axis=2).T, k1=audio.shape[1])

"""The speech filter's examples: the speech of one scene over the other sound of another."""

from dataclasses import replace
from itertools import cycle

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from biear_ros.dsp import cells
from biear_ros.dsp.machines import log_uniform
from biear_ros.dsp.stft import stft
from biear_ros.microphones.geometric import pair
from biear_ros.models.speech_filter import BANDS
from biear_ros.units import SAMPLE_RATE, Array
from biear_training.data.feed import CPU, Batch, Plan, stacked
from biear_training.data.planner import ScenePlanner
from biear_training.data.pool import Pool
from biear_training.data.rendering import Renderer

CELL_HZ = np.cumsum(cells.WIDTHS) * SAMPLE_RATE / cells.SIZE
BACKGROUND_UPDATES = 30  # The background is each band's lowest power in this time,
ABOVE_BACKGROUND = 6.0  # and a new sound has this many times that power.
FIRST_UPDATES = 10  # For this long nothing is background, since a machine may be running already.
LEAST_SHARE = 0.03  # A sound counts from this share of the mixture's recent power.
KEEP = 0.9  # of that recent power, in an update
TALKER_POWER = cells.SIZE**2 / 2  # in a frame at both ears
BEEP_SHARE = 0.35  # of the examples, in which tones begin besides
Generator = np.random.Generator


class SpeechFilterSampler:
    """The pool holds magnitudes, so that any two scenes mix with little work."""

    def __init__(self, planner: ScenePlanner, size: int) -> None:
        self._planner, self._head = planner, pair(0.1)
        self._pool = Pool(planner.corpus, ("speech_filter", planner.config), size, self._new)

    def draw(self, rng: Generator) -> Plan:
        """Powers [frames, CELLS] of `speech`, the `other` sound and both, and what is `present`."""
        colour = _colour(rng)
        speech = self._pool.draw(rng)["speech"] * colour * np.float32(10 ** rng.normal(0, 0.15))
        other = self._pool.draw(rng)["other"] * colour
        if rng.random() < BEEP_SHARE:
            quieter = np.float32(10 ** rng.uniform(-1.5, 0))
            other = np.hypot(quieter * other, _beeps(rng, len(other)) * colour)
        other += np.float32(10 ** rng.uniform(-3.5, -1)) * rng.random(other.shape, np.float32)
        cosines = rng.random(other.shape, np.float32) * 2 - 1  # of the phase between the two
        mixture = speech**2 + other**2 + 1.2 * cosines * speech * other
        parts = {"speech": speech**2, "other": other**2}
        return {**parts, "mixture": mixture, "present": present(**parts)}

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """The device has only to stack them."""
        return stacked(plans, device)

    def _new(self, number: int) -> list[Plan]:
        rng, planner = np.random.default_rng((0, 8, number)), self._planner
        plan = planner.plan(rng, planner.simulated_room(rng, self._head))
        scene = Renderer(planner.banks, CPU).render(replace(plan, electronics=None))
        voices = [x.heard for x, y in zip(scene.images, plan.sources, strict=True) if y.speech]
        speech = sum(voices, torch.zeros_like(scene.audio))
        parts = {"speech": speech, "other": scene.audio - speech}
        return [{name: _magnitudes(x.numpy()) for name, x in parts.items()}]


def _magnitudes(audio: Array) -> Array:
    spectra = stft(np.pad(audio, ((0, 0), (cells.STEP, 0))), cells.WINDOW, cells.STEP)
    return np.sqrt(cells.covariance(spectra)[:, 0]).astype(np.float16)


def _beeps(rng: Generator, frames: int) -> Array:
    """The magnitudes of a few notes that hold or die away. The kit has few, and they matter most.

    A steady tone among a voice's harmonics is also what the filter finds hardest.
    """
    powers, bins = np.zeros((frames, cells.SIZE // 2)), np.arange(1, cells.SIZE // 2 + 1)
    ratios = np.append(1, rng.choice([2, 3, 4, 5, *rng.uniform(1.1, 6, 4)], rng.integers(4)))
    levels = 10 ** np.append(0, rng.uniform(-2, 0.3, len(ratios) - 1))
    first_bin = log_uniform(rng, 250, 4500) * cells.SIZE / SAMPLE_RATE
    pitches = first_bin * rng.uniform(0.7, 1.3, rng.integers(1, 4))
    length, pause = log_uniform(rng, 3, 160), log_uniform(rng, 1, 40)
    dying = rng.choice([0, rng.uniform(0.02, 0.3)])
    echo = 6 * np.log(10) * cells.STEP / SAMPLE_RATE / rng.uniform(0.1, 1)
    starts = np.arange(rng.integers(frames * 3 // 4), frames, length + pause)[: rng.integers(1, 20)]
    for start, pitch in zip(starts, cycle(pitches), strict=False):
        age = np.arange(frames) - start
        decay = dying * age.clip(min=0) + echo * (age - length).clip(min=0)
        apart = bins - pitch * ratios[:, None]
        leakage = np.square(np.sinc(apart - 0.5) + np.sinc(apart + 0.5))  # of the sine window
        powers += np.outer(np.exp(-decay) * (age >= 0), levels @ leakage)
    level = TALKER_POWER * 10 ** rng.uniform(-1.2, 0.7) / (powers.sum(axis=1).max() + 1e-9)
    return np.sqrt(level * cells.summed(powers)).astype(np.float32)


def _colour(rng: Generator) -> Array:
    """The gains [CELLS] of a microphone, which may lack bass or treble."""
    knots_db = rng.normal(0, rng.uniform(0, 5), 8)
    gains = 10 ** (np.interp(CELL_HZ, np.geomspace(80, 8000, 8), knots_db) / 20)
    if rng.random() < 0.2:
        gains /= 1 + (rng.uniform(150, 1000) / CELL_HZ) ** rng.uniform(1, 4)
    if rng.random() < 0.15:
        gains *= np.clip((rng.uniform(3700, 7800) - CELL_HZ) / 300, 0, 1)
    return gains.astype(np.float32)


def present(speech: Array, other: Array) -> Array:
    """Whether each update has a new sound that is not speech, and speech [updates, 2]."""
    talk, bands = (
        x.reshape(-1, cells.FRAMES, BANDS, cells.CELLS // BANDS).sum(axis=(1, 3))
        for x in (speech, other)
    )
    padded = np.pad(bands, ((BACKGROUND_UPDATES - 1, 0), (0, 0)), constant_values=np.inf)
    background = sliding_window_view(padded, BACKGROUND_UPDATES, axis=0).min(axis=-1)
    background[:FIRST_UPDATES] = 0
    new = (bands - ABOVE_BACKGROUND * background).clip(min=0).sum(axis=1)
    decay = KEEP ** np.arange(len(bands))
    recent = np.maximum.accumulate((talk + bands).sum(axis=1) / decay) * decay
    return (np.stack([new, talk.sum(axis=1)], axis=1) > LEAST_SHARE * recent[:, None]).astype("f")

"""The dry signals of training scenes: talkers, other sources, and the noise all around."""

import numpy as np
import soxr
from scipy import fft

from biear_ros.dsp import machines
from biear_ros.dsp.filters import high_pass, random_gains
from biear_ros.dsp.machines import log_uniform
from biear_ros.microphones.head import Head
from biear_ros.simulation.rooms import Receivers, diffuse, ear_count
from biear_ros.simulation.scenes import activity
from biear_ros.units import HOP, SAMPLE_RATE, UPDATE_SAMPLES, Array
from biear_training.data.corpus import Corpus, excerpt
from biear_training.data.scene_config import SceneConfig, happens

Generator = np.random.Generator


class Signals:
    """It draws signals that last for `updates` updates of 100 ms."""

    def __init__(self, config: SceneConfig, corpus: Corpus, updates: int) -> None:
        self.config, self.corpus = config, corpus
        self.updates, self.samples = updates, updates * UPDATE_SAMPLES
        self._babble = murmur(np.random.default_rng(0), corpus.speech, 10, 60 * SAMPLE_RATE)

    def source(self, rng: Generator, speech: bool) -> tuple[Array, Array]:
        """A signal with onsets and pauses, and the updates in which it sounds."""
        signal = self._voice(rng) if speech else self._sound(rng)
        gains = random_gains(rng, self.samples, rng.uniform(1, 4 if speech else 7))
        if happens(rng, self.config.no_bass_share):
            gains *= high_pass(self.samples, rng.uniform(300, 1200), rng.uniform(2, 6))
        signal = fft.irfft(fft.rfft(signal) * gains, self.samples)
        active = activity(signal)
        if rng.random() < 0.55:
            switches = np.cumsum(rng.uniform(4, 35, self.updates // 4 + 1)) - rng.uniform(0, 4)
            gate = (np.searchsorted(switches, np.arange(self.updates)) + rng.integers(2)) % 2
            edges = np.arange(0, self.samples, HOP)
            ramp = np.interp(np.arange(self.samples), edges, gate[edges // UPDATE_SAMPLES])
            signal, active = signal * ramp.astype(np.float32), active & (gate > 0)
        return (signal if active.any() else 0 * signal), active

    def noise(self, rng: Generator, head: Receivers) -> Array:
        """Background noise at the ears [ears, samples], relative to a talker of unit level."""
        ears = range(ear_count(head))
        if happens(rng, self.config.crowd_share):
            noise = diffuse(head, np.stack([self._crowd(rng) for _ in ears]))
            return noise * (10 ** (-rng.uniform(-2, 12) / 20) / noise.std())
        kind = rng.random()
        if kind < 0.65:
            clip = self._babble if kind < 0.13 else _pick(rng, self.corpus.noise)
            noise = np.stack([excerpt(clip, self.samples, rng) for _ in ears])
        else:
            one = (machines.hiss if kind < 0.9 else machines.fan)(rng, self.samples)
            noise = np.stack([np.roll(one, ear * self.samples // (len(ears) + 1)) for ear in ears])
        if rng.random() < 0.6:
            noise = diffuse(head, noise)
        low, high = self.config.snr_db
        return noise * (10 ** (-(low + (high - low) * rng.random() ** 1.3) / 20) / noise.std())

    def rumble(self, rng: Generator, head: Head) -> Array:
        """Ventilation, which both ears hear alike, or gusts of wind on each microphone."""
        hertz = fft.rfftfreq(self.samples, 1 / SAMPLE_RATE).astype(np.float32)
        gains = 1 / (1 + (hertz / log_uniform(rng, 20, 200)) ** rng.uniform(1.3, 3))
        noise = fft.irfft(fft.rfft(rng.standard_normal((2, self.samples), np.float32)) * gains)
        if rng.random() < 0.6:
            noise = diffuse(head, noise)
        else:
            for ear in noise:
                gusts = rng.lognormal(0, 0.8, 2 + self.updates // 3)
                ear *= np.interp(np.linspace(0, len(gusts) - 1, len(ear)), range(len(gusts)), gusts)
        return noise * (10 ** (rng.uniform(-15, 15) / 20) / noise.std())

    def _voice(self, rng: Generator) -> Array:
        more = happens(rng, self.config.more_speech_share)
        return self._played(rng, self.corpus.speech_more if more else self.corpus.speech, 0.12)

    def _sound(self, rng: Generator) -> Array:
        if happens(rng, self.config.more_sounds_share):
            kind = rng.random()
            if kind < 0.1:
                return machines.tone(rng, self.samples)
            if kind < 0.14:
                return self._crowd(rng)
            if kind < 0.34:  # Most rooms have a steady noise from somewhere.
                return (machines.hiss if kind < 0.24 else machines.fan)(rng, self.samples)
            # A short clip gets a pause after it, so that a bump is not a rattle.
            clip = _pick(rng, self.corpus.sounds)
            pause = int(rng.choice([0, rng.uniform(0, 3)]) * SAMPLE_RATE)
            return self._played(rng, [np.pad(clip, (0, pause))], 0.4)
        if rng.random() < 0.4:
            clips = self.corpus.noise if rng.random() < 0.15 else self.corpus.events
            return self._played(rng, clips, 0.5)
        return machines.KINDS[rng.integers(len(machines.KINDS))](rng, self.samples)

    def _played(self, rng: Generator, clips: list[Array], most: float) -> Array:
        """One of the clips, faster or slower by up to a factor of exp(`most`)."""
        speed = np.exp(rng.uniform(-1, 1) * most)
        signal = excerpt(_pick(rng, clips), int(self.samples * speed) + 16, rng)
        return soxr.resample(signal, speed, 1, "LQ")[: self.samples]

    def _crowd(self, rng: Generator) -> Array:
        return murmur(rng, self.corpus.speech, int(rng.integers(7, 24)), self.samples)


def murmur(rng: Generator, speech: list[Array], voices: int, samples: int) -> Array:
    """Babble noise: the sum of this many voices."""
    return np.sum([excerpt(_pick(rng, speech), samples, rng) for _ in range(voices)], axis=0)


def _pick(rng: Generator, clips: list[Array]) -> Array:
    return clips[rng.integers(len(clips))]

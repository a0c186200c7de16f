"""The suppressor's examples: what the linear canceller leaves, with and without other sound."""

from dataclasses import replace

import numpy as np
import torch
from scipy.signal import lfilter

from biear_ros.dsp import machines
from biear_ros.dsp.cues import power
from biear_ros.dsp.filters import convolve
from biear_ros.dsp.machines import log_uniform
from biear_ros.echo.cues import POOLING, ResidualCues, frames_of
from biear_ros.echo.follower import EchoFollower
from biear_ros.ingest.reference import Reference
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.geometric import pair
from biear_ros.models.io import ECHO_BANDS, ECHO_FEATURES, ECHO_FRAMES
from biear_ros.simulation import scenes
from biear_ros.simulation.loudspeaker import played
from biear_ros.simulation.rooms import Receivers, Room, random_room
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array
from biear_training.data.feed import CPU, Batch, Plan, stacked
from biear_training.data.planner import ScenePlanner
from biear_training.data.pool import Pool
from biear_training.data.rendering import Renderer
from biear_training.data.scene_plan import Sound

Generator = np.random.Generator


class EchoSampler:
    """`pool` counts scenes."""

    def __init__(self, planner: ScenePlanner, pool: int) -> None:
        self._planner, self._renderer = planner, Renderer(planner.banks, CPU)
        self._samples = planner.updates * UPDATE_SAMPLES
        square = load_array("array:respeaker_usb")
        assert square
        self._heads: list[Receivers] = [*map(pair, (0.05, 0.1, 0.15, 0.25)), square]
        self.pool = Pool(
            planner.corpus, ("echo", replace(planner.config, pool=0)), pool, self._make
        )

    def draw(self, rng: Generator) -> Plan:
        """Each frame's cues, and the log levels of the error, of all wanted and of others."""
        return self.pool.draw(rng)

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """Stack the examples."""
        return stacked(plans, device)

    def _make(self, number: int) -> list[Plan]:
        rng = np.random.default_rng((0, 12 + (self._planner.corpus.split != "train"), number))
        head, room = self._heads[rng.integers(len(self._heads))], random_room(rng, (0.15, 0.9))
        signals = self._planner.signals
        reference = self._reference(rng)
        echo = self._echo(rng, reference, head, room)
        others = 0 * echo
        if rng.random() < 0.8:
            talk = self._dry(signals.source(rng, rng.random() < 0.85))
            talk[: rng.integers(self._samples * 3 // 4)] = 0
            others = _heard(rng, talk, head, room, rng.uniform(0.5, 2.5))
            others *= 10 ** (rng.triangular(-28, -15, 12) / 20) / _loud_rms(others)
        noise = self._renderer.noise(signals.background(rng, head), self._samples).numpy()
        noise *= 10 ** (rng.uniform(-65, -28) / 20) / noise.std()
        audio = echo + others + noise
        if rng.random() < 0.1:
            limit = np.abs(audio).max() * rng.uniform(0.3, 0.9)
            audio = audio.clip(-limit, limit)
        used = slice(1 if rng.random() < 0.12 else None)
        wanted = np.stack([others, noise])[:, used].astype(np.float32)
        return self._examples(audio[used].astype(np.float32), reference, wanted)

    def _dry(self, sound: Sound) -> Array:
        return np.array(self._renderer.dry(sound, self._samples)[0].numpy())

    def _reference(self, rng: Generator) -> Array:
        signals, kind = self._planner.signals, rng.random()
        if kind < 0.25:
            make = [machines.music, machines.alarm, machines.tone][rng.choice(3, p=[0.6, 0.2, 0.2])]
            signal = make(rng, self._samples)
        else:
            sound = signals.voice(rng) if kind < 0.7 else signals.source(rng, kind < 0.88)
            signal = self._dry(sound)
        signal[: rng.integers(SAMPLE_RATE)] = 0
        return (log_uniform(rng, 0.1, 1) * signal / (np.abs(signal).max() + 1e-9)).astype("f4")

    def _echo(self, rng: Generator, reference: Array, head: Receivers, room: Room) -> Array:
        """At a level of one. The loudspeaker's faults are often such as no filter or curve fits."""
        seconds = np.arange(self._samples) / SAMPLE_RATE
        settled_s = min(2, seconds[-1] / 2)  # The canceller has found the echo by then.
        signal, delay_s = reference, log_uniform(rng, 0.005, 0.5)
        if rng.random() < 0.35:  # A cone distorts by its excursion, which is mostly the bass.
            bass = lfilter([1], [1, -rng.uniform(0.7, 0.97)], signal)
            excursion = bass / (np.abs(bass).max() + 1e-9)
            signal = signal * (1 + rng.uniform(0.05, 0.6) * excursion ** rng.integers(1, 3))
        if rng.random() < 0.15:  # a limiter
            level = lfilter([0.002], [1, -0.998], np.abs(signal))
            signal = signal / np.maximum(level / (rng.uniform(0.2, 0.8) * level.max() + 1e-9), 1)
        if rng.random() < 0.2:
            limit = np.abs(signal).max() * rng.uniform(0.15, 0.8)
            signal = signal.clip(-limit, limit)
        drift_ppm = rng.uniform(-250, 250) * (rng.random() < 0.6)
        output = played(signal, delay_s, drift_ppm, log_uniform(rng, 0.2, 5))
        if rng.random() < 0.2:  # The delay jumps.
            jump = round(log_uniform(rng, 1, 2000))
            output = np.where(
                seconds < rng.uniform(settled_s, seconds[-1]), output, np.roll(output, jump)
            )
        if rng.random() < 0.15:  # The volume changes, maybe to nothing.
            output = output * np.where(
                seconds < rng.uniform(settled_s, seconds[-1]), 1, rng.choice([0, 0.4, 0.7, 2])
            )
        azimuth, distance = rng.uniform(-180, 180), log_uniform(rng, 0.12, 0.8)
        echo = _heard(rng, output, head, room, distance, azimuth)
        if rng.random() < 0.4:  # The head turns, or somebody moves beside it.
            turned = replace(room, facing=room.facing + rng.uniform(-90, 90))
            other = _heard(
                rng,
                output,
                head,
                turned,
                distance,
                azimuth + rng.normal(0, 20) * (rng.random() < 0.4),
            )
            moments = np.sort(rng.uniform(settled_s / 2, seconds[-1], 4))
            echo += (
                (other - echo)
                * np.interp(seconds, moments, [0, 1, *rng.random(2)])
                * rng.choice([1, rng.random()])
            )
        return echo / _loud_rms(echo)

    def _examples(self, audio: Array, played: Array, wanted: Array) -> list[Plan]:
        """`wanted` holds the others' sound and the noise. A frame without cues has no weight."""
        reference, cues, rows = Reference(), None, []
        follower = EchoFollower(reference)
        reference.queue(played, SAMPLE_RATE, 0)
        for start in range(0, self._samples, UPDATE_SAMPLES):
            block = slice(start, start + UPDATE_SAMPLES)
            if cancelled := follower.follow(audio[:, block], start):
                cues = cues or ResidualCues(list(follower.earlier)[:-1])
                residual = cues.of(cancelled)
                spectra = frames_of(wanted[..., :start], wanted[..., block])
                others, noise = power(spectra).mean(axis=1) @ POOLING
                error = power(residual.errors).mean(axis=0) @ POOLING
                floor = residual.noise.mean(axis=0) + 1e-12
                levels = np.stack([error, others + noise, others], axis=-1) / floor[:, None]
                rows.append((residual.features, np.log(levels + 1e-3)))
        if len(rows) < self._planner.updates // 2:
            return []
        frames = self._planner.updates * ECHO_FRAMES
        features = np.zeros((frames, ECHO_BANDS, ECHO_FEATURES), np.float16)
        levels, count = np.zeros((frames, ECHO_BANDS, 3), np.float16), len(rows) * ECHO_FRAMES
        features[:count], levels[:count] = (np.concatenate(x) for x in zip(*rows, strict=True))
        return [{"cues": features, "levels": levels, "counts": np.arange(frames) < count}]


def _heard(
    rng: Generator,
    signal: Array,
    head: Receivers,
    room: Room,
    distance: float,
    azimuth: float | None = None,
) -> Array:
    place = np.full(1, rng.uniform(-180, 180) if azimuth is None else azimuth)
    source = scenes.Source(
        signal[:UPDATE_SAMPLES], place, distance, directivity=rng.uniform(0, 0.3)
    )
    return convolve(signal, scenes.responses(source, head, room, rng)[0])


def _loud_rms(audio: Array) -> float:
    powers = audio[0].reshape(-1, UPDATE_SAMPLES).var(axis=1)
    return float(np.sqrt(np.sum(powers**2) / (powers.sum() + 1e-20) / 2)) + 1e-9

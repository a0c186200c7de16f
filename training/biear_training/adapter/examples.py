"""Pairs of what the listener really asks CLAP about, and CLAP's embedding of the dry clip."""

from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import soxr

from biear_ros import Listener, ListenerConfig
from biear_ros.dsp import cells
from biear_ros.dsp.cues import power
from biear_ros.dsp.stft import stft
from biear_ros.models.clap import CLIP_SAMPLES, SIZE, Clap
from biear_ros.prompts.adapter import RANGE_DB, features
from biear_ros.prompts.scorer import Prepared, Request
from biear_ros.prompts.segment import Excerpt
from biear_ros.units import SAMPLE_RATE, Array, fold
from biear_training.adapter.scenes import FULL_RATE, Part, Scene

NEAR_DEG = 12.0  # A track belongs to a source that is this near, with front and back folded,
OWN_SHARE = 0.1  # and that has this share of the excerpt.
PER_SOURCE = 5  # More excerpts of one sound teach little, and each costs a pass of CLAP.
CUE_SHARE = 0.25  # This many sources are also heard dry, as a cue is.


class Collector:
    """It stands in for a listener's prompt engine, and keeps what it is asked."""

    progress = ""

    def __init__(self) -> None:
        self.excerpts: list[Excerpt] = []

    def submit(self, request: Request) -> Future[Any]:
        """See Scorer."""
        answer: Future[Any] = Future()
        answer.set_result(Prepared() if isinstance(request, tuple) else np.zeros(1))
        if isinstance(request, Excerpt):
            self.excerpts.append(request)
        return answer

    def close(self) -> None:
        """It holds nothing."""


class Examples:
    """One listener for each head hears all scenes."""

    def __init__(self, config: ListenerConfig) -> None:
        self._clap = Clap(config.clap)
        self._listener = cache(lambda head: Listener(replace(config, head=head)))

    def of(self, scene: Scene, rng: np.random.Generator) -> Iterator[tuple[Array, Array, str]]:
        """The adapter's inputs, each with the embedding of its dry clip, and its caption."""
        listener = self._listener(scene.head)
        listener.reset()
        listener.selector.worker = collector = Collector()
        listener.set_prompts(["any sound"])
        start = round(listener.time * SAMPLE_RATE)
        listener.push(scene.audio.T)
        excerpts = [replace(x, start=x.start - start) for x in collector.excerpts]
        owners = [_owner(x, scene) for x in excerpts]
        for part in scene.parts:
            own = [x for x, owner in zip(excerpts, owners, strict=True) if owner is part]
            chosen = [own[index] for index in rng.permutation(len(own))[:PER_SOURCE]]
            dry = _loudest(part.dry)
            if rng.random() < CUE_SHARE and part is not scene.parts[-1]:
                chosen.append(Excerpt(soxr.resample(dry, FULL_RATE, SAMPLE_RATE)))
            if chosen:
                teacher = self._clap.features(dry, RANGE_DB, FULL_RATE)[:SIZE]
                yield from ((features(self._clap, x), teacher, part.caption) for x in chosen)


def _owner(excerpt: Excerpt, scene: Scene) -> Part:
    """The source at the track's place, or else the one that most of the excerpt comes from."""

    def powers(audio: Array) -> Array:
        return power(stft(audio, cells.WINDOW, cells.STEP))

    early = max(-excerpt.start, 0)  # An excerpt may begin before its scene.
    span = slice(excerpt.start + early, excerpt.start + len(excerpt.samples))
    each = np.stack([powers(part.ears[:, span]).sum(axis=0) for part in scene.parts])
    shares = (each / (each.sum(axis=0) + 1e-30) * powers(excerpt.samples[early:])).sum(axis=(1, 2))
    shares /= shares.sum() + 1e-30
    if track := excerpt.track:
        for index, part in enumerate(scene.parts):
            if part.azimuth is not None and shares[index] >= OWN_SHARE:
                shares[index] += abs(fold(part.azimuth) - fold(track.azimuth_deg)) <= NEAR_DEG
    return scene.parts[int(shares.argmax())]


def _loudest(dry: Array) -> Array:
    """The stretch of a dry clip that CLAP can hear at once, and that has most of its sound."""
    length = min(CLIP_SAMPLES * FULL_RATE // SAMPLE_RATE, len(dry))
    energy = np.cumsum(np.square(np.append(0.0, dry)))
    start = int((energy[length:] - energy[:-length]).argmax())
    return dry[start : start + length]

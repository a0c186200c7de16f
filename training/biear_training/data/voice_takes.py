"""Known voices in rooms and in noise, as our separator gives them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from biear_ros import ListenerConfig
from biear_ros.dsp import machines
from biear_ros.dsp.filters import convolve, random_gains
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.loading import load_head
from biear_ros.models.card import stored_generic_head
from biear_ros.separation.separator import Aim, Separator, SourceStream
from biear_ros.simulation import scenes
from biear_ros.simulation.rooms import diffuse, random_room
from biear_ros.types import Block
from biear_ros.units import UPDATE_SAMPLES, Array
from biear_training.data.corpus import Corpus, excerpt

HEADS = ("generic", "generic", "pair:0.08", "pair:0.15", "array:respeaker_usb")
UPDATES = 25
Generator = np.random.Generator


def voices(corpus: Corpus) -> dict[str, list[Array]]:
    """Each speaker's utterances."""
    found = defaultdict(list)
    for row, clip in zip(corpus.rows("speech"), corpus.speech, strict=True):
        found[row["speaker"]].append(clip)
    return found


def takes(corpus: Corpus, clips: list[Array], count: int, rng: Generator) -> Iterator[Array]:
    """Excerpts of one voice, each in another room. The first is dry, as a user's clip may be."""
    for number in range(count):
        dry = excerpt(clips[rng.integers(len(clips))], UPDATES * UPDATE_SAMPLES, rng)
        gains = random_gains(rng, len(dry), rng.uniform(0, 3))
        dry = np.fft.irfft(np.fft.rfft(dry) * gains).astype(np.float32)
        yield _separated(corpus, dry, rng) if number else dry


@cache
def _separator(head: str) -> Separator:
    microphones = load_array(head) or load_head(head, (), stored_generic_head())
    return Separator(ListenerConfig(), microphones)


def _separated(corpus: Corpus, dry: Array, rng: Generator) -> Array:
    separator, azimuth = _separator(HEADS[rng.integers(len(HEADS))]), rng.uniform(-180, 180)
    microphones: scenes.Receivers = separator.microphones  # type: ignore[assignment]
    source = scenes.Source(dry[:UPDATE_SAMPLES], np.full(1, azimuth), rng.uniform(0.6, 2.5))
    heard = convolve(
        dry, scenes.responses(source, microphones, random_room(rng, (0.2, 0.8)), rng)[0]
    )
    ambience = corpus.noise[rng.integers(len(corpus.noise))]
    is_hiss = rng.random() < 0.4
    noises = [
        machines.hiss(rng, len(dry)) if is_hiss else excerpt(ambience, len(dry), rng) for _ in heard
    ]
    noise = diffuse(microphones, np.stack(noises))
    audio = heard / heard.std() + noise / noise.std() * 10 ** (-rng.triangular(5, 15, 40) / 20)
    stream, block, pieces = SourceStream(separator, (azimuth, np.nan)), None, []
    for number, samples in enumerate(np.hsplit((0.03 * audio).astype(np.float32), UPDATES), 1):
        block = Block(number=number, audio=samples).after(block)
        pieces += separator.step(block, {stream: Aim((azimuth, np.nan), [], 1.0)})
    return np.concatenate(pieces)

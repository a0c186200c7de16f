"""SelectTSL's training scenes. Each is rendered once, and asked about with two prompts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import soxr
import torch
from scipy import fft

from biear_ros.dsp.filters import random_gains
from biear_ros.evaluation.metrics import Truth
from biear_ros.microphones.head import Head
from biear_ros.models.selecttsl.config import MAX_TARGETS
from biear_ros.simulation.rooms import Room, random_room
from biear_ros.simulation.scenes import Source, activity, responses
from biear_ros.units import UPDATE_SAMPLES, UPDATE_SECONDS, Array, fold
from biear_training.data import rendering, sounds
from biear_training.data.corpus import Corpus, excerpt
from biear_training.data.feed import Batch, Plan, on_device, stacked
from biear_training.data.pool import Pool
from biear_training.data.prompted_config import PromptedConfig

PROMPTS = 2
SPEED = 0.16  # The log of a clip's speed is up to this far from zero.
LATE_SHARE = 0.3  # of the sources, which start late
COLOUR_DB, LEVEL_DB, NOISE_DB = 3, 3, (15, 45)
LEAST_LEVEL = 0.03  # An excerpt below this is all pause.
Generator = np.random.Generator


def paper_room(rng: Generator) -> Room:
    """The paper's room, with the head near its middle."""
    listener = np.append(rng.uniform(1.8, 2.2, 2), rng.uniform(0.9, 1.2))
    return Room(np.array([4.0, 4.0, 2.0]), listener, rng.uniform(0, 360), t60=0.2)


def wander(rng: Generator, room: Room, speed: float, updates: int) -> tuple[Array, float]:
    """A path at `speed` degrees a second that stays in the room, and its distance."""
    while True:
        path = rng.uniform(-180, 180) + speed * UPDATE_SECONDS * np.arange(updates)
        distance = rng.uniform(0.3, 2.5)
        far = distance > 0.8 or rng.random() < 0.02  # A small room may allow no more.
        if far and all(room.holds(azimuth, distance) for azimuth in set(path[::4])):
            return path, distance


class PromptedSampler:
    """Draws a scene with PROMPTS prompts, and what is right for each."""

    def __init__(
        self,
        config: PromptedConfig,
        corpus: Corpus,
        head: Head,
        embed: sounds.Embed = sounds.vectors,
    ) -> None:
        self.config, self.corpus, self.head = config, corpus, head
        self.library = sounds.Library(config, corpus, embed)
        self.clips, self.vectors = self.library.clips, self.library.vectors
        self.updates = round(config.seconds / UPDATE_SECONDS)
        self.samples = self.updates * UPDATE_SAMPLES

    def draw(self, rng: Generator) -> Plan:
        """Draw a scene. Its labels and prompts have PROMPTS as their first axis."""
        room = self.room(rng)
        labels, sources, picks = self.cast(rng)
        plan: Plan = {}
        truths = []
        for slot, (label, pick) in enumerate(zip(sources, picks, strict=True)):
            source, sounding = self._source(rng, room, label, pick)
            paths = responses(source, self.head, room, rng)
            gains = sounding * 10 ** (rng.uniform(-LEVEL_DB, LEVEL_DB) / 20)
            plan |= rendering.planned(slot, source.signal, paths, gains)
            truths.append(Truth(source.azimuths, sounding))
        ambience = self.corpus.noise[rng.integers(len(self.corpus.noise))]
        noise = np.stack([excerpt(ambience, self.samples, rng) for _ in range(2)])
        plan["noise"] = noise * 10 ** (-rng.uniform(*NOISE_DB) / 20)

        asked = []
        for own, cue, text in self.questions(rng, labels, sources, picks):
            azimuths, present = np.zeros((2, self.updates, MAX_TARGETS), np.float32)
            for slot, number in enumerate(own):
                azimuths[:, slot] = fold(truths[number].azimuths)
                for start, end in truths[number].segments():
                    present[start:end, slot] = 1
            asked.append(
                {
                    "cue": cue,
                    "text": text,
                    "named": np.isin(np.arange(len(sources)), own),
                    "azimuth": azimuths,
                    "present": present,
                }
            )
        plan |= {name: np.stack([x[name] for x in asked]) for name in asked[0]}
        return {name: x.astype(np.float32) for name, x in plan.items()}

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """Audio [2, samples] of unit level, and each prompt's target in it."""
        scenes = [on_device(plan, device) for plan in plans]
        for scene in scenes:
            images = torch.stack([ears for ears, _ in rendering.images(scene)])
            audio = images.sum(dim=0) + scene.pop("noise")
            scene["target"] = torch.tensordot(scene.pop("named"), images, 1) / audio.std()
            scene["audio"] = audio / audio.std()
        return rendering.together(scenes)

    def room(self, rng: Generator) -> Room:
        """A room of the kind that the recipe names."""
        return paper_room(rng) if self.config.rooms == "paper" else random_room(rng)

    def path(self, rng: Generator, room: Room) -> tuple[Array, float]:
        """A still or moving source's azimuths, and its distance."""
        moves = rng.random() < self.config.moving_share
        degrees_per_second = rng.uniform(-1, 1) * rng.uniform(0, 50) * moves
        return wander(rng, room, degrees_per_second, self.updates)

    def cast(self, rng: Generator) -> tuple[list[str], list[str], list[int]]:
        """All labels with the heard ones first, each source's label, and the number of its clip."""
        labels = self.library.shuffled(rng)
        heard = labels[: min(2 + (rng.random() < self.config.third_class_share), len(labels))]
        if rng.random() < 0.08:
            heard = heard[:1]
        sources = [*heard, *heard[: rng.random() < self.config.pair_share]]
        return labels, sources, [int(rng.integers(len(self.clips[label]))) for label in sources]

    def questions(
        self, rng: Generator, labels: list[str], sources: list[str], picks: list[int]
    ) -> Iterator[tuple[list[int], Array, Array]]:
        """For each prompt, the numbers of the sources that it names, its cue and its text."""
        for index, label in enumerate(labels[:PROMPTS]):
            if rng.random() < self.config.absent_share:
                label = labels[-1 - index]
            own = [number for number, source in enumerate(sources) if source == label]
            yield own, *self._prompt(rng, label, [picks[number] for number in own])

    def _source(self, rng: Generator, room: Room, label: str, pick: int) -> tuple[Source, Array]:
        clip = self.library.clip(rng, label, pick)
        clip = clip[cue_samples(len(clip)) :]
        speed = np.exp(rng.uniform(-SPEED, SPEED))
        needed = int(self.samples * speed) + 16
        if len(clip) < needed:
            clip = np.pad(clip, (0, int(rng.integers(needed - len(clip) + 1))))
        signal = soxr.resample(excerpt(clip, needed, rng), speed, 1, "LQ")[: self.samples]
        if rng.random() < LATE_SHARE:
            signal[: rng.integers(self.samples * 2 // 3)] = 0
        signal = fft.irfft(
            fft.rfft(signal) * random_gains(rng, self.samples, COLOUR_DB), self.samples
        )
        sounding = activity(signal) & (signal.std() > LEAST_LEVEL)
        return Source(signal, *self.path(rng, room)), sounding

    def _prompt(self, rng: Generator, label: str, picks: list[int]) -> tuple[Array, Array]:
        """A cue and a text. `picks` are the target's clips, and no cue is heard in the scene."""
        shares = np.array(self.config.cue_shares)
        kind = rng.choice(3, p=shares / shares.sum())
        texts, cues = self.vectors.texts[label], self.vectors.cues[label]
        clips = self.clips[label]
        unheard = [n for n, clip in enumerate(clips) if n not in picks or cue_samples(len(clip))]
        if not unheard:
            kind, pick = 0, 0
        elif picks and picks[0] in unheard and rng.random() < 0.5:
            pick = picks[0]
        else:
            pick = int(rng.choice(unheard))
        pair = np.stack([cues[pick], texts[rng.integers(len(texts))]])
        pair = pair + rng.standard_normal(pair.shape) * 0.015  # This prepares for unseen wordings.
        return pair[0] * (kind > 0), pair[1] * (kind != 1)


class PooledScenes:
    """A sampler's scenes from a pool on disk, which all rows of a study share."""

    def __init__(self, sampler: PromptedSampler) -> None:
        self._sampler = sampler
        scenes = replace(sampler.config, trains="all", prompts=True, input="mix", pool=0)
        self._pool = Pool(sampler.corpus, scenes, sampler.config.pool, self._rendered)

    def draw(self, rng: Generator) -> Plan:
        """A scene that is already rendered."""
        return self._pool.draw(rng)

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """The device has only to stack them."""
        return stacked(plans, device)

    def _rendered(self, number: int) -> list[Plan]:
        plan = self._sampler.draw(np.random.default_rng((0, 5, number)))
        scene = self._sampler.render([plan], torch.device("cpu"))
        return [{name: x[0].numpy() for name, x in scene.items()}]


def cue_samples(length: int) -> int:
    """How much of a clip's start stays out of scenes: its cue, if it is long enough to spare it."""
    return sounds.CUE_SAMPLES * (length >= 2 * sounds.CUE_SAMPLES)

"""SelectTSL's training scenes. Each is rendered once, and asked about with two prompts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from biear_ros.dsp.filters import random_gains
from biear_ros.evaluation.metrics import PAUSE
from biear_ros.microphones.head import Head
from biear_ros.models.selecttsl.config import MAX_TARGETS
from biear_ros.simulation import scenes
from biear_ros.simulation.rooms import Room, random_room
from biear_ros.units import UPDATE_SAMPLES, UPDATE_SECONDS, Array, fold
from biear_training.data import rendering, sounds, wordings
from biear_training.data.acoustics import SimulatedRoom
from biear_training.data.banks import ClipBank, ClipBanks, excerpt_samples
from biear_training.data.corpus import Corpus
from biear_training.data.feed import CPU, Batch, Plan, on_device, stacked
from biear_training.data.pool import Pool
from biear_training.data.prompted_config import PromptedConfig
from biear_training.data.scene_config import SceneConfig
from biear_training.data.scene_plan import FILTER_SIZE, Noise, Place, ScenePlan, Sound, Source

PROMPTS = 2
MAX_LOG_SPEED = 0.16
LATE_SHARE = 0.3  # of the sources, which start late
COLOUR_DB, LEVEL_DB, NOISE_DB = 3, 3, (15, 45)
BANKED_PLACES = 12  # in each room that is kept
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
        self._banks = ClipBanks(self._bank)
        rng, count = np.random.default_rng((0, 6)), config.banked_rooms * (corpus.split == "train")
        rooms = trange(count, desc="Rooms", leave=False, disable=None)
        self._banked_rooms = [self._places(rng, BANKED_PLACES) for _ in rooms]

    def draw(self, rng: Generator) -> tuple[ScenePlan, Plan]:
        """A scene, and its prompts and labels, which have PROMPTS as their first axis."""
        labels, heard, picks = self.cast(rng)
        scene = self.staged(rng, heard, picks)
        places = [source.place for source in scene.sources]
        asked = []
        for own, cue, text in self.questions(rng, labels, heard, picks):
            slots = np.zeros((len(places), MAX_TARGETS))  # It says which source each target is.
            slots[own, range(len(own))] = 1
            azimuths = np.stack([fold(x.azimuths) for x in places], axis=1) @ slots
            asked.append({"cue": cue, "text": text, "slots": slots, "azimuth": azimuths})
        stack = {name: np.stack([x[name] for x in asked], dtype=np.float32) for name in asked[0]}
        return scene, stack

    def staged(self, rng: Generator, labels: list[str], picks: list[int]) -> ScenePlan:
        """These clips in a room, over an ambience."""
        if self._banked_rooms:
            room = self._banked_rooms[rng.integers(len(self._banked_rooms))]
            places = [room[x] for x in rng.choice(BANKED_PLACES, len(labels), replace=False)]
        else:
            places = self._places(rng, len(labels))
        levels = 10 ** (rng.uniform(-LEVEL_DB, LEVEL_DB, len(labels)) / 20)
        played = [self._sound(rng, *x) for x in zip(labels, picks, strict=True)]
        ambience = [self._banks.sound(rng, "noise", self.updates) for _ in range(2)]
        noise = Noise(ambience, 10 ** (-rng.uniform(*NOISE_DB) / 20))
        return ScenePlan(self.updates, list(map(Source, played, places, levels)), [noise])

    def renderer(self, device: torch.device) -> rendering.Renderer:
        """What renders its plans on a device."""
        return rendering.Renderer(self._banks, device)

    def render(self, plans: list[tuple[ScenePlan, Plan]], device: torch.device) -> Batch:
        """Audio [2, samples] of unit level, and each prompt's target in it."""
        examples = []
        for plan, asked in plans:
            scene = self.renderer(device).render(plan)
            example, level = on_device(asked, device), scene.audio.std()
            slots, images = example.pop("slots"), torch.stack([x.heard for x in scene.images])
            example["present"] = bridged(torch.stack([x.active for x in scene.images])).T @ slots
            example["target"] = torch.tensordot(slots.sum(dim=2), images, 1) / level
            examples.append({**example, "audio": scene.audio / level})
        return rendering.together(examples)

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

    def _bank(self, name: str) -> ClipBank:
        if name == wordings.SPEECH:
            return ClipBank(*self.corpus.joined("speech"))
        return ClipBank.of(
            self.corpus.noise if name == "noise" else self.clips[name.removeprefix("label ")]
        )

    def _places(self, rng: Generator, count: int) -> list[Place]:
        """Still and moving places in one room of the kind that the recipe names."""
        room = paper_room(rng) if self.config.rooms == "paper" else random_room(rng)
        acoustics = SimulatedRoom(SceneConfig(), self.head, room, np.zeros(self.updates), {})
        silence, places = np.empty(self.updates * UPDATE_SAMPLES), []
        for _ in range(count):
            moves = rng.random() < self.config.moving_share
            degrees_per_second = rng.uniform(-1, 1) * rng.uniform(0, 50) * moves
            path, distance = wander(rng, room, degrees_per_second, self.updates)
            places.append(acoustics.heard(rng, scenes.Source(silence, path, distance)))
        return places

    def _sound(self, rng: Generator, label: str, pick: int) -> Sound:
        """That clip of the label, without its cue. For speech it is any utterance."""
        name = label if label == wordings.SPEECH else f"label {label}"
        bank = self._banks[name]
        clip = rng.integers(len(bank.starts)) if label == wordings.SPEECH else pick
        cue = cue_samples(int(bank.lengths[clip]))
        start, length = int(bank.starts[clip]) + cue, int(bank.lengths[clip]) - cue
        samples = excerpt_samples(rng, self.updates, MAX_LOG_SPEED)
        period = length + int(rng.integers(max(samples - length, 0) + 1))
        offset = int(rng.integers(length - samples + 1 if length >= samples else period))
        onset = rng.integers(self.updates * 2 // 3) if rng.random() < LATE_SHARE else 0
        colour, envelope = (
            random_gains(rng, FILTER_SIZE, COLOUR_DB),
            np.arange(self.updates) >= onset,
        )
        return Sound(name, start, length, period, offset, samples, colour, envelope)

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
        scene = self._sampler.render([plan], CPU)
        return [{name: x[0].numpy() for name, x in scene.items()}]


def bridged(active: Tensor) -> Tensor:
    """The updates [sources, updates] within Truth.segments, which go on through short pauses."""
    steps = torch.arange(active.shape[1], device=active.device).expand_as(active)
    last = steps.where(active, -PAUSE - 1).cummax(dim=1).values
    following = steps.where(active, active.shape[1] + PAUSE).flip(1).cummin(dim=1).values
    return (following.flip(1) - last <= PAUSE).float()


def cue_samples(length: int) -> int:
    """How much of a clip's start stays out of scenes: its cue, if it is long enough to spare it."""
    return sounds.CUE_SAMPLES * (length >= 2 * sounds.CUE_SAMPLES)

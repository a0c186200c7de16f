"""The fusion network's examples: scenes on arrays, as the listener's own code has heard them."""

from dataclasses import replace

import numpy as np
import torch

from biear_ros.config import ListenerConfig
from biear_ros.dsp.machines import log_uniform
from biear_ros.localization.array_localizer import ArrayEvidence
from biear_ros.microphones.array import MicArray, rays
from biear_ros.microphones.head import TAPS
from biear_ros.simulation.rooms import Room, random_room
from biear_ros.simulation.scenes import Source, active_rms, heard, responses
from biear_ros.types import Block
from biear_ros.units import UPDATE_SAMPLES, UPDATE_SECONDS, Array, fold, wrap
from biear_training.data import arrays, surroundings
from biear_training.data.corpus import Corpus
from biear_training.data.feed import Batch, Plan, stacked
from biear_training.data.pool import Pool
from biear_training.data.sampler import MAX_SOURCES, SEPARATION_DEG, within
from biear_training.data.scene_config import SceneConfig, happens
from biear_training.data.signals import Signals

SCENES = 4  # on each array, whose tables take as long to make as a scene does
Generator = np.random.Generator


class FusionSampler:
    """`pool` counts scenes."""

    def __init__(self, config: SceneConfig, corpus: Corpus, pool: int) -> None:
        self._config, self._training = config, corpus.split == "train"
        self._updates = round(config.seconds / UPDATE_SECONDS)
        self._signals = Signals(config, corpus, self._updates)
        self.pool = Pool(corpus, ("fusion", replace(config, pool=0)), pool // SCENES, self._make)
        self._evidence: ArrayEvidence | None = None  # The next one shares its network.

    def draw(self, rng: Generator) -> Plan:
        """A scene of the pool. In training it is turned by 5°, or mirrored, at random."""
        scene = self.pool.draw(rng)
        if self._training and rng.random() < 0.5:
            scene["maps"], scene["azimuth"] = (
                np.roll(scene["maps"][:, ::-1], 1, 1),
                -scene["azimuth"],
            )
        if self._training and not scene["traits"][0] and rng.random() < 0.5:
            scene["maps"], scene["azimuth"] = np.roll(scene["maps"], 1, 1), scene["azimuth"] + 5
        return scene

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """Stack the scenes."""
        return stacked(plans, device)

    def _make(self, number: int) -> list[Plan]:
        rng = np.random.default_rng((0, 6 + (not self._training), number))
        array = arrays.random_array(rng)
        self._evidence = evidence = ArrayEvidence(ListenerConfig(), array)
        built, scenes = arrays.as_built(rng, array), []
        for _ in range(SCENES):
            audio, labels = self._scene(rng, array, built)
            evidence.reset()
            maps = []
            for update, samples in enumerate(np.hsplit(audio, self._updates), 1):
                found = evidence.of(Block(number=update, audio=samples), [], may_rest=False)
                maps.append(found.maps)
            scenes.append({**labels, "maps": np.array(maps, np.float16), "traits": evidence.traits})
        return scenes

    def _scene(self, rng: Generator, array: MicArray, built: MicArray) -> tuple[Array, Plan]:
        """Audio [microphones, samples], and labels [updates, MAX_SOURCES]."""
        config = self._config
        room = None if happens(rng, config.anechoic_share) else random_room(rng, config.t60)
        if room and happens(rng, config.furnished_share):
            room = surroundings.furnished(rng, room)
        shares = np.array(config.source_count_shares)
        azimuth, elevation, active = np.zeros((3, self._updates, MAX_SOURCES), np.float32)
        audio = self._signals.noise(rng, built)
        starts: list[float] = []
        for slot in range(rng.choice(len(shares), p=shares / shares.sum())):
            speech = happens(rng, config.speech_share)
            signal, active[:, slot] = self._signals.source(rng, speech)
            source = self._placed(rng, signal, room, starts)
            starts.append(source.azimuths[0])
            steady, changing = responses(source, built, room, rng)
            if room and not len(changing):
                _add_echoes(rng, steady, built)
            sound = heard(signal, steady, changing)
            level = 10 ** (rng.normal(0, 2.5) / 20) / active_rms(sound, active[:, slot] > 0)
            audio = audio + level * sound
            azimuth[:, slot], elevation[:, slot] = _as_heard(array, source)
        labels = {"azimuth": azimuth, "elevation": elevation}
        labels |= {"present": within(active, 10), "sounding": within(active, 2)}
        return arrays.recorded(rng, audio[:, : self._updates * UPDATE_SAMPLES]), labels

    def _placed(
        self, rng: Generator, signal: Array, room: Room | None, taken: list[float]
    ) -> Source:
        """A source in the room, which starts apart from the azimuths that are `taken`."""
        config = self._config
        speed = rng.uniform(-40, 40) * happens(rng, config.moving_share)
        raised = happens(rng, config.raised_share)
        while True:
            path = rng.uniform(-180, 180) + speed * UPDATE_SECONDS * np.arange(self._updates)
            distance = log_uniform(rng, 0.6, 5)
            elevation = rng.triangular(-25, 15, 70) if raised else rng.normal(0, 3)
            inside = not room or all(room.holds(x, distance, elevation) for x in set(path[::4]))
            if inside and all(abs(wrap(path[0] - x)) >= SEPARATION_DEG for x in taken):
                break
            speed *= 0.9
            raised = raised or rng.random() < 0.02  # A low array has nothing at its own height.
        away = rng.uniform(-180, 180) * happens(rng, config.facing_away_share)
        directivity = rng.uniform(0, 0.5) * happens(rng, 0.7)
        return Source(
            signal, path, distance, directivity=directivity, elevation=elevation, away=away
        )


def _add_echoes(rng: Generator, response: Array, array: MicArray) -> None:
    """What things near the array reflect, and what its own board scatters at each microphone."""
    for _ in range(rng.integers(3)):
        towards = rays(rng.uniform(0, 360, 1), rng.uniform(-40, 40, 1))
        delay = int(log_uniform(rng, 4, 200))
        response[:, delay : delay + TAPS] += rng.uniform(0.1, 0.6) * array.arriving(towards)[0]
    direct, strength = response[:, :TAPS].copy(), rng.uniform(0, 0.12) * happens(rng, 0.6)
    for delay in range(1, 5):
        response[:, delay : delay + TAPS] += rng.normal(0, strength, (len(direct), 1)) * direct


def _as_heard(array: MicArray, source: Source) -> tuple[Array, float]:
    """The azimuths and the elevation that the array can know. A line hears only a cone."""
    azimuths = source.azimuths - array.facing_deg
    if array.symmetric and not array.hears_elevation:
        return np.degrees(np.arcsin(rays(azimuths, source.elevation)[:, 1])), 0.0
    elevation = abs(source.elevation) if array.flat else source.elevation
    return fold(azimuths) if array.symmetric else wrap(azimuths), elevation

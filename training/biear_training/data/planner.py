"""Draws the plans of training scenes. A plan depends on its generator alone."""

from dataclasses import replace

import numpy as np

from biear_ros.microphones.head import Head
from biear_ros.simulation.rooms import Receivers, Room, diffuse_mixing, random_room
from biear_ros.units import UPDATE_SECONDS, Array, mirror
from biear_training.data import electronics, surroundings
from biear_training.data.acoustics import Acoustics, SimulatedRoom
from biear_training.data.corpus import Corpus
from biear_training.data.scene_config import SceneConfig
from biear_training.data.scene_plan import ScenePlan, Source
from biear_training.data.signals import Signals

Generator = np.random.Generator


class ScenePlanner:
    """`banks` holds the sounds that its plans refer to."""

    def __init__(self, config: SceneConfig, corpus: Corpus) -> None:
        self.config, self.corpus = config, corpus
        self.updates = round(config.seconds / UPDATE_SECONDS)
        self.signals = Signals(config, corpus, self.updates)
        self.banks = self.signals.banks

    def simulated_room(
        self,
        rng: Generator,
        microphones: Receivers,
        raised: dict[int, Head] | None = None,
        room: Room | None = None,
    ) -> SimulatedRoom:
        """These microphones in this room, or in a random one or none. The head may turn."""
        config = self.config
        if room is None and rng.random() >= config.anechoic_share:
            room = random_room(rng, config.t60)
        furnished = room is not None and rng.random() < config.furnished_share
        if room and furnished:
            room = surroundings.furnished(rng, room)
        yaws = self._turn(rng) if rng.random() < config.turning_share else np.zeros(self.updates)
        return SimulatedRoom(config, microphones, room, yaws, raised or {}, furnished)

    def plan(self, rng: Generator, acoustics: Acoustics) -> ScenePlan:
        """Sources, noise and electronics."""
        config, microphones = self.config, acoustics.microphones
        shares = np.array(config.source_count_shares)
        sources: list[Source] = []
        for _ in range(rng.choice(len(shares), p=shares / shares.sum())):
            sources.append(self._source(rng, acoustics, sources))

        # A source that is labelled must not drown in the noise.
        loudest_noise = 2 * min((x.level for x in sources), default=1.0)
        noise, crowd = self.signals.background(rng, microphones), []
        if rng.random() < config.crowd_share and getattr(acoustics, "room", True):
            level = min(10 ** (rng.uniform(-12, 2) / 20), loudest_noise)
            crowd = self._crowd(rng, acoustics, level)
            murmur_db = 20 * np.log10(level) + rng.uniform(-20, -3)
            count, mixing = len(microphones.labels), diffuse_mixing(microphones)
            noise = self.signals.noise(rng, "murmur", count, murmur_db, mixing)
        noises = [replace(noise, level=min(noise.level, loudest_noise))]
        if rng.random() < config.rumble_share:
            noises.append(self.signals.rumble(rng, microphones))

        # Those who build a head with pinnae seldom put cheap microphones into it.
        has_pinnae = isinstance(microphones, Head) and not microphones.smooth
        cheap = rng.random() < config.cheap_share / (4 if has_pinnae else 1)
        recorder = electronics.draw(rng, self.signals, len(microphones.labels), cheap)
        return ScenePlan(self.updates, sources, noises, crowd, recorder)

    def _source(self, rng: Generator, acoustics: Acoustics, others: list[Source]) -> Source:
        config, wanted = self.config, None
        speech = rng.random() < config.speech_share
        if others and rng.random() < config.mirror_share:
            wanted = mirror(others[-1].place.azimuths[0]) + rng.normal(0, 5)
        if others and others[-1].speech != speech and rng.random() < config.same_place_share:
            wanted = others[-1].place.azimuths[0] + rng.normal(0, 4)
        alike = [x.place for x in others if x.speech == speech or not config.same_place_share]
        level_db = rng.normal(0, 2.5)
        if not speech and rng.random() < config.sound_level_share:
            level_db = rng.uniform(-22, 10)
        sound, place = self.signals.source(rng, speech), acoustics.place(rng, alike, wanted)
        return Source(sound, place, 10 ** (level_db / 20), speech)

    def _crowd(self, rng: Generator, acoustics: Acoustics, level: float) -> list[Source]:
        """The voices that stand out of a crowd's murmur. A far one is only a reverberant tail.

        A near crowd has so many that each is well under any source that is labelled.
        """
        share = self.config.near_crowd_share
        is_near = share > 0 and rng.random() < share
        count = int(rng.integers(10, 17) if is_near else rng.integers(4, 9))
        crowd = []
        for _ in range(count):
            voice = self.signals.voice(rng)
            place = acoustics.place(rng, [], None) if is_near else acoustics.reverberation(rng)
            crowd.append(Source(voice, place, level / count**0.5))
        return crowd

    def _turn(self, rng: Generator) -> Array:
        start = rng.uniform(0.5, max(self.config.seconds - 1, 0.5))
        seconds = np.arange(self.updates) * UPDATE_SECONDS - start
        degrees = np.clip(seconds * rng.uniform(30, 180), 0, rng.uniform(20, 150))
        return rng.choice([-1, 1]) * degrees

"""The distance network's examples: a source at some moment, in a room that may be known by then."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch

from biear_ros.dsp.machines import log_uniform
from biear_ros.microphones.head import TAPS
from biear_ros.position.distance_cues import RoomCues, SourceCues
from biear_ros.simulation.rooms import Room
from biear_ros.simulation.scenes import Source, active_rms, heard, horizontal_equivalent, responses
from biear_ros.tracking.directional_features import SIZE, STEP, DirectionalFeatures, cells
from biear_ros.units import UPDATE_SECONDS, Array, mirror
from biear_training.data import microphones, surroundings
from biear_training.data.corpus import Corpus
from biear_training.data.feed import Batch, Plan, on_device, stacked
from biear_training.data.heads import HeadBank, Rig
from biear_training.data.pool import Pool
from biear_training.data.room_kinds import any_room, critical_distance
from biear_training.data.sampler import within
from biear_training.data.scene_config import SceneConfig, happens
from biear_training.data.signals import Signals

SCENES = 4  # in each room
MOMENTS = 5  # Each source of a scene gives so many examples.
DISTANCES_M = (0.4, 7.0)
ROOM_DB, PLACE_DB = 1.5, 1.0  # Real reverberation is this far from the theory's, as a rule.
Generator = np.random.Generator
Moment = tuple[SourceCues, Array, float]  # a source's cues, the room's decays so far, the distance


class DistanceSampler:
    """`pool` counts scenes."""

    def __init__(self, config: SceneConfig, corpus: Corpus, heads: HeadBank, pool: int) -> None:
        self._config, self._heads, self._training = config, heads, corpus.split == "train"
        self._updates = round(config.seconds / UPDATE_SECONDS)
        self._signals = Signals(config, corpus, self._updates)
        self._features = cache(lambda head: DirectionalFeatures(head, spatial=False))
        self.pool = Pool(corpus, ("distance", replace(config, pool=0)), pool // SCENES, self._make)

    def draw(self, rng: Generator) -> Plan:
        """The cues, and the logarithms of the distance, of the critical distance and of T60."""
        return self.pool.draw(rng)

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """Stack the examples."""
        return stacked(plans, device)

    def _make(self, number: int) -> list[Plan]:
        rng = np.random.default_rng((0, 8 + (not self._training), number))
        rig, room, room_db = self._heads.draw(rng), any_room(rng), rng.normal(0, ROOM_DB)
        # Outdoors there is next to no reverberation, and so nothing to judge a distance by.
        room_db -= rng.uniform(20, 40) * happens(rng, self._config.anechoic_share)
        scenes = [self._scene(rng, rig, room, room_db) for _ in range(SCENES)]
        critical = critical_distance(room) * 10 ** (-max(room_db, -10) / 20)
        examples: list[Plan] = []
        for own, (moments, _) in enumerate(scenes):
            others = [decays for index, (_, decays) in enumerate(scenes) if index != own]
            for cues, decays, distance in moments:
                earlier = sum(others[: rng.integers(SCENES)]) * rng.choice([1, rng.uniform(1, 8)])
                labels = np.log([distance, critical, room.t60]).astype(np.float32)
                features = cues.features(decays + earlier).astype(np.float16)
                examples.append({"cues": features, "labels": labels})
        return examples

    def _scene(
        self, rng: Generator, rig: Rig, room: Room, room_db: float
    ) -> tuple[list[Moment], Array]:
        """Some moments of each source, and the room's decays at the end."""
        config, shares = self._config, np.array(self._config.source_count_shares)
        margin = np.minimum(0.5, room.size[:2] / 4)
        listener = np.append(rng.uniform(margin, room.size[:2] - margin), rng.uniform(0.5, 1.75))
        room = replace(room, listener=listener, facing=rng.uniform(0, 360))
        audio, sources, sounding = self._signals.noise(rng, rig.head), [], []
        for _ in range(rng.choice(len(shares), p=shares / shares.sum())):
            signal, active = self._signals.source(rng, happens(rng, config.speech_share))
            sources.append(self._placed(rng, signal, room))
            sounding.append(within(active[:, None], 2)[:, 0])
            sound = self._heard(rng, sources[-1], rig, room, room_db + rng.normal(0, PLACE_DB))
            audio = audio + sound / active_rms(sound, active) * 10 ** (rng.normal(0, 2) / 20)
        plan = microphones.draw(rng, audio.shape[1], happens(rng, config.cheap_share))
        recording = on_device({**plan, "audio": audio.astype(np.float32)}, torch.device("cpu"))
        audio = microphones.recorded(recording.pop("audio"), recording).numpy()
        return self._listened(rng, rig, audio, sources, np.array(sounding))

    def _placed(self, rng: Generator, signal: Array, room: Room) -> Source:
        config, raised = self._config, happens(rng, self._config.raised_share)
        while True:
            # A far place fits in few directions, so it is tried in many.
            distance = log_uniform(rng, *DISTANCES_M) if rng.random() < 0.6 else rng.uniform(0.8, 5)
            rise = (rng.uniform(1.1, 1.75) - room.listener[2]) * raised
            elevation = np.degrees(np.arcsin(np.clip(rise / distance, -0.7, 0.7)))
            fitting = [x for x in rng.uniform(-180, 180, 12) if room.holds(x, distance, elevation)]
            if fitting:
                break
        return Source(
            signal,
            np.full(self._updates, fitting[0]),
            distance,
            directivity=rng.uniform(0.1, 0.5) * happens(rng, 0.8),
            beaming_db=rng.uniform(0, 8) * happens(rng, config.loudspeaker_share),
            elevation=elevation,
            away=rng.uniform(-180, 180) * happens(rng, config.facing_away_share),
        )

    def _heard(self, rng: Generator, source: Source, rig: Rig, room: Room, room_db: float) -> Array:
        """The source at the ears, with all but its direct sound louder by `room_db`."""
        steady, changing = responses(source, rig.head, room, rng)
        direct = responses(source, rig.head, None, rng)[0][:, :TAPS]
        steady[:, :TAPS] -= direct
        steady *= 10 ** (room_db / 20)
        steady[:, :TAPS] += direct
        if happens(rng, self._config.furnished_share):
            surroundings.add_echoes(rng, steady, rig.head, source.azimuths[0])
        return heard(source.signal, steady, changing)

    def _listened(
        self, rng: Generator, rig: Rig, audio: Array, sources: list[Source], sounding: Array
    ) -> tuple[list[Moment], Array]:
        """Gather the cues as the listener would, with its errors in direction."""
        true = [
            rig.apparent(horizontal_equivalent(x.azimuths[:1], x.elevation))[0] for x in sources
        ]
        found = [x + rng.normal(0, 1 + 3 * np.sin(np.radians(x)) ** 4) for x in true]
        found = [mirror(x) if happens(rng, 0.3 * rig.described.generic) else x for x in found]
        room, cues = RoomCues(), [SourceCues(self._features(rig.described)) for _ in sources]
        kept = rng.random(sounding.shape) < MOMENTS / (sounding.sum(axis=-1, keepdims=True) + 1)
        moments = []
        all_cells = cells(np.pad(audio, ((0, 0), (SIZE - STEP, 0))))
        for update, own in enumerate(np.split(all_cells, self._updates, axis=1)):
            now = room.hear(own)
            for index in np.flatnonzero(sounding[..., update] if sources else []):
                others = [x for n, x in enumerate(found) if n != index and sounding[n, update]]
                cues[index].add(room, now, found[index], others)
                if kept[index, update] and cues[index].updates > 1.5:
                    moments.append((cues[index].copy(), room.decays, sources[index].distance))
        return moments, room.decays

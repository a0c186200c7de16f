"""The distance network's examples: a source at some moment, in a room that may be known by then."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch

from biear_ros.position.distance_cues import RoomCues, Sounding, SourceCues
from biear_ros.simulation.rooms import Room
from biear_ros.tracking.directional_features import SIZE, STEP, DirectionalFeatures, cells
from biear_ros.units import Array, mirror
from biear_training.data.feed import CPU, Batch, Plan, stacked
from biear_training.data.heads import Rig
from biear_training.data.pool import Pool
from biear_training.data.room_kinds import any_room, critical_distance
from biear_training.data.voting_sampler import PairScene, PairScenes

SCENES = 4  # in each room
MOMENTS = 5  # Each source of a scene gives this many examples.
ROOM_DB, PLACE_DB = 2.0, 1.0  # the standard deviations of real reverberation about the theory's
DOUBLING_DB = (-2.5, 0.0)  # Furniture absorbs and screens, so less of it arrives from far away.
# In the measured rooms, dummy heads hear less reverberation than bare microphones do.
HEAD_DB, BARE_DB = -1.5, 3.0
Generator = np.random.Generator
Moment = tuple[SourceCues, Array, float]  # a source's cues, the room's decays so far, the distance


class DistanceSampler:
    """`pool` counts scenes."""

    def __init__(self, scenes: PairScenes, pool: int) -> None:
        self._scenes, corpus = scenes, scenes.planner.corpus
        self._config, self._training = scenes.planner.config, corpus.split == "train"
        self._features = cache(lambda head: DirectionalFeatures(head, spatial=False))
        recipe = ("distance", replace(self._config, pool=0))
        self.pool = Pool(corpus, recipe, pool // SCENES, self._make)

    def draw(self, rng: Generator) -> Plan:
        """The cues, and the logarithms of the distance, of the critical distance and of T60."""
        return self.pool.draw(rng)

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """Stack the examples."""
        return stacked(plans, device)

    def _make(self, number: int) -> list[Plan]:
        rng = np.random.default_rng((0, 8 + (not self._training), number))
        rig, room = self._scenes.heads.draw(rng), any_room(rng)
        room_db = rng.normal(BARE_DB if rig.described.symmetric else HEAD_DB, ROOM_DB)
        # Outdoors there is next to no reverberation, and so nothing to judge a distance by.
        room_db -= rng.uniform(20, 40) * (rng.random() < self._config.anechoic_share)
        doubling_db = rng.uniform(*DOUBLING_DB)
        scenes = [self._scene(rng, rig, room, room_db, doubling_db) for _ in range(SCENES)]
        examples: list[Plan] = []
        for own, (moments, _) in enumerate(scenes):
            others = [decays for index, (_, decays) in enumerate(scenes) if index != own]
            for cues, decays, distance in moments:
                earlier = sum(others[: rng.integers(SCENES)]) * rng.choice([1, rng.uniform(1, 8)])
                departure_db = max(room_db + doubling_db * np.log2(distance), -10)
                critical = critical_distance(room) * 10 ** (-departure_db / 20)
                labels = np.log([distance, critical, room.t60]).astype(np.float32)
                features = cues.features(decays + earlier).astype(np.float16)
                examples.append({"cues": features, "labels": labels})
        return examples

    def _scene(
        self, rng: Generator, rig: Rig, room: Room, room_db: float, doubling_db: float
    ) -> tuple[list[Moment], Array]:
        """Some moments of each source, and the room's decays at the end."""
        planner, margin = self._scenes.planner, np.minimum(0.5, room.size[:2] / 4)
        listener = np.append(rng.uniform(margin, room.size[:2] - margin), rng.uniform(0.5, 1.75))
        room = replace(room, listener=listener, facing=rng.uniform(0, 360))
        acoustics = planner.simulated_room(rng, rig.head, rig.raised, room)
        here_db = room_db + rng.normal(0, PLACE_DB)
        acoustics = replace(acoustics, reverberation_db=here_db, doubling_db=doubling_db)
        return self._listened(rng, rig, self._scenes.scene(rig, planner.plan(rng, acoustics)))

    def _listened(self, rng: Generator, rig: Rig, scene: PairScene) -> tuple[list[Moment], Array]:
        """Gather the cues as the listener would, with its errors in direction."""
        rendered, labels = self._scenes.render(scene, CPU)
        sources, audio = scene.plan.sources, rendered.audio.numpy()
        true, sounding = scene.azimuths[0, : len(sources)], labels["sounding"].numpy().T
        found = [x + rng.normal(0, 1 + 3 * np.sin(np.radians(x)) ** 4) for x in true]
        found = [mirror(x) if rng.random() < 0.3 * rig.described.generic else x for x in found]
        room, cues = RoomCues(), [SourceCues(self._features(rig.described)) for _ in sources]
        kept = rng.random(sounding.shape) < MOMENTS / (sounding.sum(axis=-1, keepdims=True) + 1)
        moments = []
        all_cells = cells(np.pad(audio, ((0, 0), (SIZE - STEP, 0))))
        for update, own in enumerate(np.split(all_cells, scene.plan.updates, axis=1)):
            now = room.hear(own[:, None])
            for index in np.flatnonzero(sounding[:, update]):
                others = [x for n, x in enumerate(found) if n != index and sounding[n, update]]
                cues[index].add(now, [Sounding(0, found[index], others)])
                if kept[index, update] and cues[index].updates > 1.5:
                    moments.append((cues[index].copy(), room.decays, sources[index].place.distance))
        return moments, room.decays

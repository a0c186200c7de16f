"""The fusion network's examples: scenes on arrays, as the listener's own code has heard them."""

from dataclasses import replace

import numpy as np
import torch

from biear_ros.config import ListenerConfig
from biear_ros.localization.array_localizer import ArrayEvidence
from biear_ros.microphones.array import MicArray
from biear_ros.types import Block
from biear_ros.units import Array, fold, rays, wrap
from biear_training.data import arrays
from biear_training.data.acoustics import Acoustics, MeasuredRoom
from biear_training.data.feed import CPU, Batch, Plan, stacked
from biear_training.data.labels import by_source, source_labels
from biear_training.data.measured import ArrayResponses
from biear_training.data.planner import ScenePlanner
from biear_training.data.pool import Pool
from biear_training.data.rendering import Renderer
from biear_training.data.scene_plan import Place

SCENES = 4  # on each array, whose tables take as long to make as a scene does
Generator = np.random.Generator


class FusionSampler:
    """`pool` counts scenes."""

    def __init__(self, planner: ScenePlanner, pool: int) -> None:
        config, corpus = planner.config, planner.corpus
        self._planner, self._training = planner, corpus.split == "train"
        self._rooms = [
            ArrayResponses.read(corpus.folder / x).located() for x in config.measured_rooms
        ]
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
        planner, room = self._planner, None
        if self._rooms and rng.random() < planner.config.measured_room_share:
            room = arrays.some_of(rng, self._rooms[rng.integers(len(self._rooms))])
            array = built = MicArray("array", tuple(range(len(room.microphones))), room.microphones)
        else:
            array = arrays.random_array(rng)
            built = arrays.as_built(rng, array)
        self._evidence = evidence = ArrayEvidence(ListenerConfig(), array)
        scenes = []
        for _ in range(SCENES):
            acoustics: Acoustics = planner.simulated_room(rng, built)
            if room:
                acoustics = MeasuredRoom(built, room.responses, room.sources, planner.updates)
            audio, labels = self._scene(rng, array, acoustics)
            evidence.reset()
            maps = []
            for update, samples in enumerate(np.hsplit(audio, planner.updates), 1):
                found = evidence.of(Block(number=update, audio=samples), [], may_rest=False)
                maps.append(found.maps)
            scenes.append({**labels, "maps": np.array(maps, np.float16), "traits": evidence.traits})
        return scenes

    def _scene(self, rng: Generator, array: MicArray, acoustics: Acoustics) -> tuple[Array, Plan]:
        """Audio [microphones, samples], and labels [updates, MAX_SOURCES]."""
        plan = self._planner.plan(rng, acoustics)
        rendered = Renderer(self._planner.banks, CPU).render(plan)
        heard = [_as_heard(array, source.place) for source in plan.sources]
        azimuths = by_source([azimuths for azimuths, _ in heard], plan.updates)
        labels = source_labels(plan, rendered, azimuths, array.symmetric)
        elevations = by_source([np.array(elevation) for _, elevation in heard], plan.updates)
        values = {name: x.contiguous().numpy() for name, x in labels.items()}
        return rendered.audio.numpy(), values | {"elevation": elevations}


def _as_heard(array: MicArray, place: Place) -> tuple[Array, float]:
    """The azimuths and the elevation that the array can know. A line hears only a cone."""
    azimuths = place.azimuths - array.facing_deg
    if array.symmetric and not array.hears_elevation:
        return np.degrees(np.arcsin(rays(azimuths, place.elevation)[:, 1])), 0.0
    elevation = abs(place.elevation) if array.flat else place.elevation
    return fold(azimuths) if array.symmetric else wrap(azimuths), elevation

"""Where the sources of a scene stand, and their impulse responses: simulated, or measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from biear_ros.dsp.machines import log_uniform
from biear_ros.microphones.head import LEAD, TAPS, Head
from biear_ros.simulation import scenes
from biear_ros.simulation.rooms import EARLY, Receivers, Room, tail_response
from biear_ros.units import UPDATE_SAMPLES, UPDATE_SECONDS, Array, wrap
from biear_training.data import surroundings
from biear_training.data.scene_config import SceneConfig
from biear_training.data.scene_plan import Place

DISTANCE_RANGES_M = ((0.35, 0.75), (0.75, 1.5), (1.5, 2.5), (2.5, 3.5), (3.5, 6.0))
DISTANCE_SHARES = (0.13, 0.19, 0.19, 0.21, 0.28)  # Far places fit in fewer rooms.
SEPARATION_DEG = 15.0
MAX_SPEED_DEG_S, WALKING_SPEED_DEG_S = 130.0, 45.0
MAX_SPEED_M_S = 3.0
DIRECT_TAPS = LEAD + 24  # of a measured response
Generator = np.random.Generator


class Acoustics(Protocol):
    """The room and the microphones of one scene."""

    @property
    def microphones(self) -> Receivers:
        """As they really are, as far as that is known."""

    def place(self, rng: Generator, others: Sequence[Place], wanted: float | None) -> Place:
        """A place that starts apart from the others, and at the `wanted` azimuth if it can."""

    def reverberation(self, rng: Generator) -> Place:
        """A place so far away that only its reverberation is heard."""


@dataclass(frozen=True)
class SimulatedRoom:
    """Without a `room` it is anechoic. `raised` holds the head as measured at some elevations."""

    config: SceneConfig
    microphones: Receivers
    room: Room | None
    yaws: Array  # of the head, in each update
    raised: dict[int, Head]
    furnished: bool = False
    # Real rooms depart from the theory: at a metre, and by more with each doubling of the distance.
    reverberation_db: float = 0.0
    doubling_db: float = 0.0

    def place(self, rng: Generator, others: Sequence[Place], wanted: float | None) -> Place:
        """See Acoustics."""
        config = self.config
        source = self._on_a_path(rng, [x.azimuths[0] for x in others], wanted)
        source = replace(source, directivity=rng.uniform(0.05, 0.5))
        if rng.random() < config.loudspeaker_share:
            source = replace(source, beaming_db=rng.uniform(2, 11))
        if rng.random() < config.facing_away_share:
            source = replace(source, away=rng.uniform(-180, 180))
        return self.heard(rng, source)

    def heard(self, rng: Generator, source: scenes.Source) -> Place:
        """The place of a source whose path is given. Only the length of its signal matters."""
        head, raised = self.microphones, self.raised.get(round(source.elevation))
        steady, changing = scenes.responses(source, head, self.room, rng, self.yaws, raised)
        azimuths = wrap(source.azimuths - self.yaws)
        direct = scenes.direct_sound(source, raised or head, azimuths[0])
        if not len(changing):
            steady[:, :TAPS] -= direct
            steady *= 10 ** (self.departure_db(source.distance) / 20)
            steady[:, :TAPS] += direct
            if self.furnished:
                surroundings.add_echoes(rng, steady, head, azimuths[0], source.elevation)
        return Place(azimuths, source.elevation, source.distance, steady, changing, direct)

    def departure_db(self, distance_m: float) -> float:
        """How much more reverberation than in theory a source at this distance gives."""
        return float(self.reverberation_db + self.doubling_db * np.log2(distance_m))

    def reverberation(self, rng: Generator) -> Place:
        """See Acoustics."""
        assert self.room
        return _still(tail_response(self.microphones, self.room, 4.0, 0.3, rng), len(self.yaws))

    def _on_a_path(self, rng: Generator, taken: list[float], wanted: float | None) -> scenes.Source:
        """A path that stays in the room. Where it does not fit, it is made shorter and lower."""
        path, elevation = self._path(rng), self._elevation(rng)
        silence = np.empty(len(path) * UPDATE_SAMPLES, np.float32)
        attempt = 0
        while True:
            distance = rng.uniform(*DISTANCE_RANGES_M[rng.choice(5, p=DISTANCE_SHARES)])
            radians_per_second = np.radians(np.abs(np.diff(path)).max()) / UPDATE_SECONDS
            distance = min(distance, MAX_SPEED_M_S / (radians_per_second + 1e-6))
            if elevation > 50:
                distance = rng.uniform(0.4, 1.3)
            for start in rng.uniform(-180, 180, 8) if wanted is None or attempt > 3 else [wanted]:
                is_apart = all(abs(wrap(start - x)) >= SEPARATION_DEG for x in taken)
                if is_apart and self._holds(start + path[::2], distance, elevation):
                    return scenes.Source(silence, start + path, distance, elevation=elevation)
            attempt += 1
            path = path * (1.0 if attempt < 5 else 0.7)
            elevation = elevation if attempt < 10 else 0.0

    def _holds(self, azimuths: Array, distance: float, elevation: float) -> bool:
        room = self.room
        return room is None or all(room.holds(x, distance, elevation) for x in set(azimuths))

    def _path(self, rng: Generator) -> Array:
        """Degrees from the start. One who moves may stop on the way, and turn back."""
        speeds = np.zeros(len(self.yaws))
        if rng.random() < self.config.moving_share:
            hurries = rng.random() < self.config.hurrying_share
            speed = rng.uniform(-1, 1) * (MAX_SPEED_DEG_S if hurries else WALKING_SPEED_DEG_S)
            legs = rng.choice([1, 0, -1], len(speeds), p=[0.7, 0.2, 0.1])
            speeds = speed * legs.repeat(rng.integers(8, 40, len(legs)))[: len(speeds)]
        return (np.cumsum(speeds) - speeds[0]) * UPDATE_SECONDS

    def _elevation(self, rng: Generator) -> float:
        if self.raised:
            return float(rng.choice(list(self.raised)))
        if rng.random() >= self.config.raised_share:
            return 0.0
        overhead = rng.random() < self.config.overhead_share
        return rng.uniform(50, 88) if overhead else rng.triangular(-25, 15, 60)


@dataclass(frozen=True)
class MeasuredRoom:
    """Responses [sources, microphones, taps], with the sources' positions from the centre."""

    microphones: Receivers
    responses: Array
    positions: Array
    updates: int

    def place(self, rng: Generator, others: Sequence[Place], wanted: float | None) -> Place:
        """See Acoustics. The direct sound is often weakened, as if the source were further away."""
        x, y, z = self.positions.T
        azimuths = np.degrees(np.arctan2(y, x))
        taken = np.array([other.azimuths[0] for other in others])
        apart = np.abs(wrap(azimuths[:, None] - taken)).min(axis=1, initial=SEPARATION_DEG)
        index = rng.choice(np.flatnonzero(apart == apart.max()))
        steady = self._from_the_direct_sound(index)
        further = log_uniform(rng, 1, 4) if rng.random() < 0.6 else 1.0
        steady *= np.interp(np.arange(steady.shape[1]), [DIRECT_TAPS, TAPS], [1, further])
        distance = float(np.linalg.norm(self.positions[index]))
        return replace(
            _still(steady, self.updates),
            azimuths=np.full(self.updates, azimuths[index]),
            elevation=float(np.degrees(np.arcsin(z[index] / distance))),
            distance=distance * further,
            direct=steady[:, :DIRECT_TAPS],
        )

    def reverberation(self, rng: Generator) -> Place:
        """See Acoustics."""
        response = self._from_the_direct_sound(int(rng.integers(len(self.responses))))
        return _still(response[:, rng.integers(200, 1600) :], self.updates)

    def _from_the_direct_sound(self, index: int) -> Array:
        """A response whose direct sound is at sample LEAD, as a simulated one's is."""
        response = np.pad(self.responses[index], ((0, 0), (LEAD, 0)))
        peaks = np.abs(response).argmax(axis=1)
        return response[:, max(int(np.median(peaks)) - LEAD, 0) :].astype(np.float32)


def _still(response: Array, updates: int) -> Place:
    changing = np.zeros((0, len(response), EARLY + TAPS), np.float32)
    return Place(np.zeros(updates), 0.0, np.inf, response, changing, response[:, :0])

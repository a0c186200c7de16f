"""One track's way through the position stage: its cues are gathered, and then renew its belief."""

import math

import numpy as np

from biear_ros.position.belief import Belief
from biear_ros.position.distance import Distance
from biear_ros.position.distance_estimator import RENEWAL_UPDATES, Measured
from biear_ros.position.elevation import rise_m, with_elevation
from biear_ros.position.mounting import Mounting
from biear_ros.position.place import Place, likeliest_place
from biear_ros.position.room import Room
from biear_ros.position.sightings import Sightings
from biear_ros.tracking.track_state import TrackState
from biear_ros.types import Block, Pose
from biear_ros.units import LEAST_FLATNESS, rays

IDLE_UPDATES = 30  # Without odometry or news of its range, a place is renewed only this often.
SIDE_DOUBT = 0.02  # The sound alone never makes a side surer than this.
SETTLED_UPDATES = 8  # With less of a source's sound, its cues are rough, and teach nothing.


class Source:
    """`sensed` is another sensor's latest distance, and `flatness` the cosine of the elevation."""

    def __init__(self, mounting: Mounting, room: Room) -> None:
        self._mounting, self._room = mounting, room
        self.sightings = Sightings()
        self.sensed: Distance | None = None
        self.place: Place | None = None
        self.flatness = 1.0
        self._belief: Belief | None = None
        self._renewed = -RENEWAL_UPDATES

    @property
    def proven_point(self) -> complex | None:
        """Its place, if the bearings have shown on which side that lies."""
        place, belief = self.place, self._belief
        if place and place.covariance is not None and belief and belief.knows_its_side:
            return place.point
        return None

    def follow(
        self,
        state: TrackState,
        is_speech: bool,
        measured: Measured | None,
        block: Block,
        head: Pose,
    ) -> bool:
        """Renew the place if that is due, or if the sound has just been measured."""
        has_news = block.pose or self.sensed or not self._belief
        wait = RENEWAL_UPDATES if has_news else IDLE_UPDATES
        if not measured and block.number - self._renewed < wait:
            return False
        sighting = self.sightings.take(self._mounting)
        if self._belief:
            moment = (sighting.time_s, sighting.place) if sighting else (block.time, head.place)
            self._belief.advance(*moment)
        if sighting and not (self._belief and self._belief.explains(sighting)):
            self._belief = Belief(sighting, rise_m(self._mounting.height_m))
        if not (belief := self._belief):
            return False
        self._renewed = block.number
        if sighting:
            belief.see(sighting)
        if measured:
            heard = self._heard(state, is_speech, measured, head)
            belief.hear(measured, heard)
        if self.sensed:
            belief.measure(self.sensed._replace(metres=self.sensed.metres * self.flatness))
            self.sensed = None
        settled = measured and is_speech and measured.updates >= SETTLED_UPDATES
        if measured and settled and (known := belief.known_range()):
            self._room.teach(
                state.id, measured, known._replace(metres=known.metres / self.flatness)
            )
        self.place = likeliest_place(belief, *self._sides(state, head))
        return True

    def _heard(
        self, state: TrackState, is_speech: bool, measured: Measured, head: Pose
    ) -> Distance:
        """The range along the floor that the sound and its elevation show."""
        heard = self._room.distance(state.id, measured, is_speech)
        if not math.isnan(elevation_deg := state.direction[1]):
            towards = self._mounting.to_room(head.yaw_deg) @ rays(
                state.bearing.azimuth, elevation_deg
            )
            self.flatness = max(math.hypot(*towards[:2]), LEAST_FLATNESS)
            if is_speech and self._mounting.height_m:
                elevation_deg = math.degrees(np.arcsin(towards[2].clip(-1, 1)))
                heard = with_elevation(heard, elevation_deg, self._mounting.height_m)
        return heard._replace(metres=heard.metres * self.flatness)

    def _sides(self, state: TrackState, head: Pose) -> tuple[complex, float]:
        """Where the microphones face in the room, and the probability that the source is ahead."""
        x, y, _ = self._mounting.to_room(head.yaw_deg)[:, 0]
        return complex(x, y), min(max(state.heard_ahead, SIDE_DOUBT), 1 - SIDE_DOUBT)

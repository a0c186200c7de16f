"""Between the listener's updates and our messages, be they rclpy's classes or a bag's."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from biear_ros.audio.pcm import PcmFormat, nanoseconds
from biear_ros.dsp.erb import BANDS, BASELINE_Q, CENTRES_HZ
from biear_ros.types import Event, Interruption, Target, Track, Update, Utterance
from biear_ros.units import (
    DISTANCE_CLASSES,
    FRAMES_PER_UPDATE,
    HOP,
    SAMPLE_RATE,
    UPDATE_SAMPLES,
    Array,
    wrap,
)

Clock = Callable[[float], int]  # from seconds of audio to nanoseconds of ROS time
DISTANCES = ("unknown", *DISTANCE_CLASSES)  # by their number in a message
SELF_SPEECH = "The robot is speaking, and listens again soon after robot_speaking is false."
NO_Q = np.zeros((2, 0, BANDS), np.float32)
# Our own audio topics. They are mono, and so never what a user wants to have localised.
SEPARATED_TOPIC = re.compile(r"(^|/)(focus/audio(_stamped)?|humans/voices/\w+/audio)$")
_AS_THEY_ARE = (
    *("id", "front_back_ambiguous", "confidence", "speech_probability", "level_db", "active"),
    "distance_confidence",
)
_SPEAKER_FLOATS = (
    *("azimuth", "azimuth_stddev", "mirror_azimuth", "elevation", "confidence"),
    *("speech_probability", "level_db", "distance_confidence"),
)


@dataclass(frozen=True)
class Maker:
    """Makes messages, given each class by its short name, and a way to fill a float32[]."""

    kind: Callable[[str], Any]
    floats: Callable[[Array], Any]

    def time(self, stamp_ns: int) -> Any:
        """A stamp."""
        return self.kind("Time")(sec=stamp_ns // 10**9, nanosec=stamp_ns % 10**9)

    def header(self, stamp_ns: int, frame_id: str = "") -> Any:
        """A header."""
        return self.kind("Header")(stamp=self.time(stamp_ns), frame_id=frame_id)

    def audio_info(self, pcm: PcmFormat) -> Any:
        """As audio_capture describes raw audio."""
        return self.kind("AudioInfo")(
            channels=pcm.channels,
            sample_rate=pcm.sample_rate,
            sample_format=pcm.sample_format,
            bitrate=8 * pcm.frame_bytes * pcm.sample_rate,
            coding_format="wave",
        )

    def speaker_array(
        self, update: Update, clock: Clock, frame_id: str, with_q: bool, prompts: Sequence[str] = ()
    ) -> Any:
        """The message for one update."""
        kind = self.kind("SpeakerArray")
        status = kind.BAD_INPUT if update.problem else kind.OK
        detail = update.problem or " ".join(update.lasting_warnings)
        if update.self_speech:
            status, detail = kind.SELF_SPEECH, SELF_SPEECH
        return kind(
            header=self.header(clock(update.time), frame_id),
            status=status,
            detail=detail,
            motion_compensated=update.motion_compensated,
            speakers=[self._speaker(track, clock) for track in update.speakers],
            sounds=[self._speaker(track, clock) for track in update.sounds],
            targets=[
                self.kind("TargetTrack")(
                    prompt=target.prompt,
                    score=target.score,
                    last_matched=self.time(clock(target.last_matched)),
                    source=self._speaker(target.source, clock),
                )
                for target in update.targets
            ],
            prompts=list(prompts),
            prompt_status=kind.READY if prompts else kind.NONE,
            q=self._trajectory(update, clock, with_q),
        )

    def position_array(self, update: Update, clock: Clock, odometry_frame: str) -> Any:
        """The distances and positions of one update."""
        positions = []
        for track in (*update.speakers, *update.sounds):
            x, y = track.position_m or (math.nan, math.nan)
            positions.append(
                self.kind("Position")(
                    id=track.id,
                    distance=track.distance_m,
                    distance_spread=track.distance_spread,
                    has_position=track.position_m is not None,
                    x=x,
                    y=y,
                    covariance=np.array(track.position_covariance or [math.nan] * 4),
                )
            )
        header = self.header(clock(update.time), odometry_frame)
        return self.kind("PositionArray")(header=header, positions=positions)

    def person_array(self, update: Update, clock: Clock, frame_id: str) -> Any:
        """Whose voice each speaker of one update is."""
        people = [
            self.kind("Person")(
                id=track.id,
                name=track.person or "",
                enrolled=track.enrolled,
                probability=track.person_probability,
                background=track.background,
                focus=track.id == update.focus_id,
            )
            for track in update.speakers
        ]
        return self.kind("PersonArray")(
            header=self.header(clock(update.time), frame_id), people=people
        )

    def utterance(self, utterance: Utterance, clock: Clock, frame_id: str) -> Any:
        """The message for one utterance."""
        return self.kind("Utterance")(
            header=self.header(clock(utterance.end), frame_id),
            id=utterance.id,
            start=self.time(clock(utterance.start)),
            end=self.time(clock(utterance.end)),
            azimuth=math.radians(utterance.azimuth_deg),
            continues=utterance.continues,
            sample_rate=SAMPLE_RATE,
            samples=self.floats(utterance.samples),
        )

    def event(self, event: Event, time: float, clock: Clock, frame_id: str) -> Any:
        """The message for an event that the update of this time has raised."""
        source = self._speaker(event.source, clock) if event.source else self._nobody()
        return self.kind("Event")(
            header=self.header(clock(time), frame_id),
            prompt=event.prompt,
            score=float(event.score),
            start=self.time(clock(event.start)),
            has_source=event.source is not None,
            source=source,
        )

    def interruption(self, raised: Interruption, time: float, clock: Clock, frame_id: str) -> Any:
        """The message for an interruption that the update of this time has raised."""
        return self.kind("Interruption")(
            header=self.header(clock(time), frame_id),
            start=self.time(clock(raised.start)),
            source=self._speaker(raised.source, clock),
        )

    def voice_array(self, update: Update, start: float, clock: Clock, frame_id: str) -> Any:
        """Every speaker, and any sound in mid-utterance. `start` is that of their samples."""
        separated = {voice.id: voice for voice in update.voices}
        tracks = [*update.speakers, *(x for x in update.sounds if x.id in separated)]
        voices = []
        for track in tracks:
            voice = separated.get(track.id)
            voices.append(
                self.kind("Voice")(
                    source=self._speaker(track, clock),
                    speaking=bool(voice and voice.speaking),
                    samples=self.floats(voice.samples if voice else np.zeros(0)),
                )
            )
        return self.kind("VoiceArray")(
            header=self.header(clock(update.time), frame_id),
            start=self.time(clock(start)),
            sample_rate=SAMPLE_RATE,
            sample_count=UPDATE_SAMPLES,
            voices=voices,
        )

    def _speaker(self, track: Track, clock: Clock) -> Any:
        return self.kind("Speaker")(
            azimuth=math.radians(track.azimuth_deg),
            azimuth_stddev=math.radians(track.azimuth_stddev_deg),
            mirror_azimuth=math.radians(track.mirror_azimuth_deg),
            elevation=math.radians(track.elevation_deg),
            active_since=self.time(clock(track.active_since)),
            last_heard=self.time(clock(track.last_heard)),
            distance_class=DISTANCES.index(track.distance_class),
            **{name: getattr(track, name) for name in _AS_THEY_ARE},
        )

    def _nobody(self) -> Any:
        return self.kind("Speaker")(
            id=0,
            front_back_ambiguous=False,
            active=False,
            active_since=self.time(0),
            last_heard=self.time(0),
            distance_class=DISTANCES.index("unknown"),
            **dict.fromkeys(_SPEAKER_FLOATS, math.nan),
        )

    def _trajectory(self, update: Update, clock: Clock, filled: bool) -> Any:
        period = HOP / SAMPLE_RATE
        first = clock(update.time - (update.q.shape[1] - 1) * period)
        arrays = {"centre_frequencies": CENTRES_HZ, "baseline_q": BASELINE_Q}
        arrays |= {"left": update.q[0], "right": update.q[1]}
        return self.kind("QTrajectory")(
            first_frame=self.time(first * filled),
            frame_period=period * filled,
            **{name: self.floats(x if filled else x[:0]) for name, x in arrays.items()},
        )


def read_update(message: Any) -> Update:
    """A SpeakerArray as an update. Its times are seconds of ROS time, and its `q` may be NO_Q."""
    left, right = message.q.left, message.q.right
    filled = len(left) == len(right) == FRAMES_PER_UPDATE * BANDS
    return Update(
        time=_seconds(message.header.stamp),
        speakers=tuple(map(_track, message.speakers)),
        sounds=tuple(map(_track, message.sounds)),
        targets=tuple(
            Target(
                prompt=x.prompt,
                score=x.score,
                last_matched=_seconds(x.last_matched),
                source=_track(x.source),
            )
            for x in message.targets
        ),
        q=np.array([left, right], np.float32).reshape(2, -1, BANDS) if filled else NO_Q,
        problem=message.detail if message.status == message.BAD_INPUT else "",
        warnings=(),
        motion_compensated=message.motion_compensated,
        self_speech=message.status == message.SELF_SPEECH,
    )


def _track(speaker: Any) -> Track:
    distance = speaker.distance_class
    return Track(
        azimuth_deg=wrap(math.degrees(speaker.azimuth)),
        azimuth_stddev_deg=math.degrees(speaker.azimuth_stddev),
        mirror_azimuth_deg=math.degrees(speaker.mirror_azimuth),
        elevation_deg=math.degrees(speaker.elevation),
        active_since=_seconds(speaker.active_since),
        last_heard=_seconds(speaker.last_heard),
        distance_class=DISTANCES[distance if distance < len(DISTANCES) else 0],
        **{name: getattr(speaker, name) for name in _AS_THEY_ARE},
    )


def _seconds(stamp: Any) -> float:
    return nanoseconds(stamp) / 1e9

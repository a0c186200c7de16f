"""Rooms for the benchmarks in which people come, go and take turns."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from biear_ros import Listener
from biear_ros.simulation.rooms import diffuse
from biear_ros.units import SAMPLE_RATE, Array, fold, rays, wrap
from biear_training.benchmark.protocol import Figures, Settings, shares
from biear_training.benchmark.scenes import (
    Generator,
    apart,
    apart_folded,
    draw,
    in_its_channels,
    load,
)
from biear_training.benchmark.shoeboxes import SQUARE, Shoebox, array_of, bare_pair
from biear_training.data.corpus import excerpt
from biear_training.data.voice_takes import voices

PAIR, SMALL_PAIR, ROOM = "pair:0.15", "pair:0.06", "generic"
WALL_M = 0.35  # The small pair is this near to a wall, whose echo is then often a second speaker.
LEAST_SECONDS = 9  # A voice with less speech is left out.
LEVEL = 0.02


class MeetingRoom:
    """The measured room for the head ROOM, or one of pyroomacoustics' for a pair or SQUARE."""

    def __init__(self, settings: Settings, head: str, rng: Generator) -> None:
        self.settings, self._head, self._rng = settings, head, rng
        known = [np.concatenate(x) for x in voices(settings.kit.corpus).values()]
        known = [x for x in known if len(x) >= LEAST_SECONDS * SAMPLE_RATE]
        self.voices = [known[x] for x in rng.permutation(len(known))]
        self._room = Shoebox.office(rng).reverberant(rng)
        if head == SMALL_PAIR:
            self._room.centre[1] = WALL_M

    def places(self, count: int) -> list[tuple[float, Array]]:
        """Azimuths that are 20° apart or more, with their responses. They are 1 to 3 m away."""
        if self._head == ROOM:
            return self.settings.kit.room_places(self._rng, count)
        is_square = self._head == SQUARE
        while True:
            azimuths, elevations = (
                self._rng.uniform(-180, 180, count),
                self._rng.uniform(5, 25, count),
            )
            places = self._rng.uniform(1, 3, (count, 1)) * rays(azimuths, elevations)
            if self._room.holds(places) and (
                count == 1 or (apart if is_square else apart_folded)(azimuths)
            ):
                break
        microphones = array_of(SQUARE).positions if is_square else bare_pair(float(self._head[5:]))
        return [
            (x, self._room.responses(y, microphones)) for x, y in zip(azimuths, places, strict=True)
        ]

    def error_deg(self, azimuth_deg: float, true_deg: float) -> float:
        """Two microphones mix up front and back, so theirs is folded."""
        if self._head != SQUARE:
            azimuth_deg, true_deg = fold(azimuth_deg), fold(true_deg)
        return float(abs(wrap(azimuth_deg - true_deg)))

    def nearest(self, azimuth_deg: float, places: list[tuple[float, Array]]) -> int:
        """The number of the place that a report is of."""
        return int(np.argmin([self.error_deg(azimuth_deg, x) for x, _ in places]))

    def speech(self, person: int, seconds: float, after_s: float = 0) -> Array:
        """Some of a person's speech, from after its first seconds."""
        clip = self.voices[person][round(after_s * SAMPLE_RATE) :]
        return excerpt(clip, round(seconds * SAMPLE_RATE), self._rng)

    def recorded(self, audio: Array, snr_db: float) -> Array:
        """Audio [microphones, samples] of unit level in diffuse noise, as [frames, channels]."""
        kit, is_square = self.settings.kit, self._head == SQUARE
        microphones = (
            array_of(SQUARE)
            if is_square
            else load(kit.heads[0] if self._head == ROOM else self._head)
        )
        ambience = kit.corpus.noise[self._rng.integers(len(kit.corpus.noise))]
        noises = [excerpt(ambience, audio.shape[1], self._rng) for _ in audio]
        noise = diffuse(microphones, np.stack(noises))
        audio = LEVEL * (audio + noise / noise.std() * 10 ** (-snr_db / 20))
        return (in_its_channels(audio, array_of(SQUARE)) if is_square else audio).T

    def listener(self, people: str = "") -> Listener:
        """One for these microphones, which gives utterances."""
        listener = Listener(replace(self.settings.listener, head=self._head, people=people))
        listener.separate(utterances=True)
        return listener


def measure_scenes(
    settings: Settings,
    scene: Callable[[MeetingRoom, Generator], Counter[str]],
    head: str,
    stream: int,
    count: int,
) -> Figures:
    """The shares of what some scenes count, each in a room of its own."""
    return shares(draw(lambda rng, _: scene(MeetingRoom(settings, head, rng), rng), count, stream))

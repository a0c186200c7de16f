"""Rooms in which talkers stand at known distances: simulated ones, and measured ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from biear_ros.dsp.filters import convolve
from biear_ros.evaluation.metrics import Truth
from biear_ros.simulation.scenes import active_rms
from biear_ros.units import Array, rays
from biear_training.benchmark.scenes import (
    UPDATES,
    Generator,
    Kit,
    in_its_channels,
    measurements,
    random_gain,
    standing,
)
from biear_training.benchmark.shoeboxes import RING, SQUARE, Shoebox, array_of, bare_pair, turned
from biear_training.data.measured import ArrayResponses

LESSONS = 3  # The first places of a venue serve to calibrate it.
TALKS = 6  # The others are heard one after the other, and are scored.
LESSONS_M = (1.0, 2.5, 1.6)
LOUDNESS_DB = 4.0
SPACINGS_M = (0.07, 0.15, 0.3)
HEIGHTS_M = (0.25, 0.45, 0.75)  # of an array on a low base, on a tall one, and on a table
MOUTHS_M = ((1.05, 1.25), (1.4, 1.7))  # of people who sit, and who stand
ORDER = 35


@dataclass(frozen=True)
class Venue:
    """A room, as responses [microphones, taps] at true distances. An unknown height is 0."""

    head: str
    places: list[tuple[float, Array]]
    height_m: float = 0.0


Venues = Callable[[Generator, int], Venue]
Talk = tuple[float, Array, Truth]  # its distance in metres, and its audio [samples, channels]


def pair_in_a_shoebox(rng: Generator, number: int) -> Venue:
    """A pair with talkers 0.5 to 5 m away, who are about level with it."""
    room, spacing = _shoebox(rng, rng.uniform(0.9, 1.4)), SPACINGS_M[number % len(SPACINGS_M)]
    places = _places(rng, room, bare_pair(spacing), lambda: rng.uniform(0, 0.3))
    return Venue(f"pair:{spacing}", places)


def array_in_a_shoebox(rng: Generator, number: int) -> Venue:
    """An array near the floor or on a table, with people who sit or stand up to 5 m away."""
    head, height_m = (SQUARE, RING)[number % 2], HEIGHTS_M[number % len(HEIGHTS_M)]

    def rise_m() -> float:
        return rng.uniform(*MOUTHS_M[rng.integers(2)]) - height_m

    places = _places(rng, _shoebox(rng, height_m), array_of(head).positions, rise_m)
    return Venue(head, places, height_m)


def _shoebox(rng: Generator, height_m: float) -> Shoebox:
    """Anything from a small office to a lecture room."""
    width = 3.5 * 3 ** rng.random()
    size = np.array([width * rng.uniform(1.1, 1.6), width, 2.4 + width / 8])
    centre = np.append(rng.uniform(0.8, size[:2] / 2), height_m)
    return Shoebox(size, centre, rng.uniform(0.25, 0.55) * (width / 3.5) ** 0.5)


def _places(
    rng: Generator, room: Shoebox, positions: Array, rise_m: Callable[[], float]
) -> list[tuple[float, Array]]:
    microphones = turned(positions, rng.uniform(0, 360))
    places: list[tuple[float, Array]] = []
    while len(places) < LESSONS + TALKS:
        along_m = LESSONS_M[len(places)] if len(places) < LESSONS else 0.5 * 10 ** rng.random()
        ring = along_m * rays(rng.uniform(0, 360, 20)) + [0, 0, rise_m()]
        for place in [x for x in ring if room.holds(x)][:1]:
            places.append((float(np.linalg.norm(place)), room.responses(place, microphones, ORDER)))
    return places


def head_in_a_room(path: Path, rng: Generator, _: int) -> Venue:
    """The lessons have the nearest, the farthest and a middle distance. The rest is elsewhere.

    A room that was measured in only three places has no elsewhere, so all three are heard.
    """
    measured = measurements(path)
    distances = measured.distances.round(2)
    wanted = (distances.min(), distances.max(), np.quantile(distances, 0.5, method="nearest"))
    first = [rng.choice(np.flatnonzero(distances == x)) for x in wanted]
    others = np.setdiff1d(np.arange(len(distances)), first if len(distances) > LESSONS else [])
    rows = [*first, *np.resize(rng.permutation(others), TALKS)]
    # The files do not keep the level of each distance, so the direct sound is given its own.
    responses = measured.responses[rows]
    peaks = np.abs(responses).max(axis=1).argmax(axis=1)
    direct = [
        np.linalg.norm(x[:, max(peak - 16, 0) : peak + 32])
        for x, peak in zip(responses, peaks, strict=True)
    ]
    scaled = responses / (np.array(direct) * distances[rows])[:, None, None]
    return Venue("generic", list(zip(distances[rows].tolist(), scaled, strict=True)))


def pair_of_an_array(path: Path, rng: Generator, _: int) -> Venue:
    """Two microphones of a measured array, with its sources in a random order."""
    array = ArrayResponses.read(path)
    pair = array.as_a_pair(rng.choice(array.level_pairs(0.05)).tolist())
    rows = np.resize(rng.permutation(len(pair.sources)), LESSONS + TALKS)
    places = [(float(np.linalg.norm(pair.sources[x])), pair.responses[x]) for x in rows]
    return Venue(f"pair:{pair.spacing:.3f}", places)


def talks(kit: Kit, venue: Venue, rng: Generator) -> Iterator[Talk]:
    """Each place with another voice, at one gain. People's own loudness differs."""
    gain = 0.03 / np.linalg.norm(venue.places[0][1])
    for distance, response in venue.places:
        signal = kit.speech(rng, UPDATES, int(rng.integers(3, 8)))
        truth, loudness = standing(0.0, signal), random_gain(rng, -LOUDNESS_DB, LOUDNESS_DB)
        signal = signal * gain * loudness / active_rms(signal, truth.sounding)
        audio = convolve(signal, response) + rng.normal(0, 1e-4, (len(response), len(signal)))
        if venue.head.startswith("array:"):
            audio = in_its_channels(audio, array_of(venue.head))
        yield distance, audio.T.astype(np.float32), truth

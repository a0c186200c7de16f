"""Distance from sound alone, with and without a calibrated room, beside the best constant guess."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from biear_ros import Listener, ListenerConfig
from biear_ros.audio.pcm import Packet
from biear_ros.calibration import room_calibration
from biear_ros.dsp.filters import convolve
from biear_ros.evaluation.metrics import Truth, ratio
from biear_ros.position.room import write_room
from biear_ros.simulation.scenes import active_rms
from biear_ros.units import DISTANCE_CLASSES, Array, distance_index, rays
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.scenes import (
    UPDATES,
    Generator,
    Kit,
    draw,
    measurements,
    random_gain,
    standing,
)
from biear_training.benchmark.scoring import talking
from biear_training.benchmark.shoeboxes import Shoebox, bare_pair, turned
from biear_training.benchmark.speed import FLOATS

AACHEN = {"val": ("aachen_office", "aachen_booth"), "test": ("aachen_stairway",)}
TALKS = 6  # in each room, which a listener hears one after the other
LOUDNESS_DB = 4.0
SPACINGS_M = (0.07, 0.15, 0.3)
ORDER = 35


@dataclass(frozen=True)
class Venue:
    """A room, as responses [2, taps] at true distances. Calibration takes the first two."""

    head: str
    places: list[tuple[float, Array]]


Venues = Callable[[Generator, int], Venue]
Talk = tuple[float, Array, Truth]  # its distance in metres, and its audio [samples, 2]


def suite(settings: Settings) -> Suite:
    """The size is a number of talks."""
    venues: dict[str, Venues] = {"simulated": _shoebox}
    for name in (*AACHEN[settings.split], settings.kit.room):
        venues[name] = partial(_measured, settings.data / f"rooms/{name}.sofa")
    suite = {name: Case(partial(_measure, settings, x, False)) for name, x in venues.items()}
    del venues[settings.kit.room]  # It was measured at one distance only.
    for name, own in venues.items():
        suite[f"{name}_calibrated"] = Case(partial(_measure, settings, own, True))
    return suite


def _shoebox(rng: Generator, number: int) -> Venue:
    """A pair in anything from a small office to a lecture room, with talkers 0.5 to 5 m away."""
    width = 3.5 * 3 ** rng.random()
    size = np.array([width * rng.uniform(1.1, 1.6), width, 2.4 + width / 8])
    centre = np.append(rng.uniform(0.8, size[:2] / 2), rng.uniform(0.9, 1.4))
    room = Shoebox(size, centre, rng.uniform(0.25, 0.55) * (width / 3.5) ** 0.5)
    spacing = SPACINGS_M[number % len(SPACINGS_M)]
    microphones = turned(bare_pair(spacing), rng.uniform(0, 360))
    places: list[tuple[float, Array]] = []
    while len(places) < 2 + TALKS:
        distance = (1.0, 2.5)[len(places)] if len(places) < 2 else 0.5 * 10 ** rng.random()
        rise = np.degrees(np.arcsin(rng.uniform(0, 0.3) / distance))
        fitting = [x for x in distance * rays(rng.uniform(0, 360, 20), rise) if room.holds(x)]
        places += [(distance, room.responses(x, microphones, ORDER)) for x in fitting[:1]]
    return Venue(f"pair:{spacing}", places)


def _measured(path: Path, rng: Generator, _: int) -> Venue:
    """Calibration has the nearest and the farthest distance, and the rest is heard elsewhere.

    A room that was measured in only three places has no elsewhere, so all three are heard.
    """
    measured = measurements(path)
    distances = measured.distances.round(2)
    first = [rng.choice(np.flatnonzero(distances == x)) for x in (distances.min(), distances.max())]
    others = np.setdiff1d(np.arange(len(distances)), first if len(distances) > 3 else [])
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


def _talks(kit: Kit, venue: Venue, rng: Generator) -> Iterator[Talk]:
    """Each place with another voice, at one gain. People's own loudness differs."""
    gain = 0.03 / np.linalg.norm(venue.places[0][1])
    for distance, response in venue.places:
        signal = kit.speech(rng, UPDATES, int(rng.integers(3, 8)))
        truth, loudness = standing(0.0, signal), random_gain(rng, -LOUDNESS_DB, LOUDNESS_DB)
        signal = signal * gain * loudness / active_rms(signal, truth.sounding)
        audio = convolve(signal, response) + rng.normal(0, 1e-4, (2, len(signal)))
        yield distance, audio.T.astype(np.float32), truth


def _calibrated_room(talks: list[Talk], config: ListenerConfig, path: Path) -> str:
    listener, clips = room_calibration.room_listener(config), []
    for distance_m, audio, _ in talks:
        measured = room_calibration.measure_clip([Packet(audio.tobytes(), FLOATS)], listener)
        clips.append((distance_m, measured))
    write_room(room_calibration.calibrated_room(clips, config.head), path)
    return str(path)


def _measure(settings: Settings, venues: Venues, calibrated: bool, count: int) -> Figures:
    def visit(rng: Generator, number: int) -> tuple[str, list[Talk]]:
        venue = venues(rng, number)
        return venue.head, list(_talks(settings.kit, venue, rng))

    rows: list[tuple[float, ...]] = []
    for head, talks in draw(visit, max(count // TALKS, 1), stream=10):
        config = replace(settings.listener, head=head)
        if calibrated:
            room = _calibrated_room(talks[:2], config, settings.scratch / "room.yaml")
            config = replace(config, room=room)
        listener = Listener(config)
        for distance, audio, truth in talks[2:]:
            listener.reset()
            updates = listener.push(audio)
            for index in np.flatnonzero(truth.masks()[0]):
                track = max(talking(updates[index]), key=lambda x: x.confidence, default=None)
                if track and track.distance_class != "unknown":
                    said = DISTANCE_CLASSES.index(track.distance_class)
                    rows.append((distance, said, track.distance_confidence, track.distance_m))
                else:
                    rows.append((distance, np.nan, np.nan, np.nan))
    return figures(*np.array(rows).T)


def figures(true_m: Array, said: Array, confidence: Array, said_m: Array) -> Figures:
    """Of the updates in which a report is required. All but `given` count those with a class."""
    given = np.isfinite(said)
    true = distance_index(true_m[given])
    apart, count = np.abs(said[given] - true), int(given.sum())
    constants = np.abs(np.arange(len(DISTANCE_CLASSES))[:, None] - true)
    errors = np.log(said_m / true_m)[given] if count else np.full(1, np.nan)
    return {
        "given": float(given.mean()),
        "exact": ratio(int((apart == 0).sum()), count),
        "constant_exact": ratio(int((constants == 0).sum(axis=1).max()), count),
        "within_one": ratio(int((apart <= 1).sum()), count),
        "constant_within_one": ratio(int((constants <= 1).sum(axis=1).max()), count),
        "confidence": ratio(float(confidence[given].sum()), count),
        "median_factor": float(np.exp(np.median(np.abs(errors)))),
        "constant_factor": float(np.exp(np.median(np.abs(np.log(true_m / np.median(true_m)))))),
        "bias_factor": float(np.exp(np.median(errors))),
    }

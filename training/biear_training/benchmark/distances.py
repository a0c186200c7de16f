"""Distance from sound: unaided, with a known height, and in a room that has been calibrated."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from biear_ros import Listener, ListenerConfig, Update
from biear_ros.audio.pcm import Packet
from biear_ros.calibration import room_calibration
from biear_ros.evaluation.metrics import Truth, ratio
from biear_ros.position.room_file import write_room
from biear_ros.tables import Row, read_table
from biear_ros.units import DISTANCE_CLASSES, SAMPLE_RATE, Array, distance_index
from biear_training.benchmark import recordings, venues
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.scenes import Generator, draw
from biear_training.benchmark.scoring import hear, talking
from biear_training.benchmark.speed import FLOATS
from biear_training.benchmark.venues import LESSONS, TALKS, Talk, Venue, Venues

AACHEN = {"val": ("aachen_office", "aachen_booth"), "test": ("aachen_stairway",)}
SENSOR_SAMPLES = SAMPLE_RATE // 2  # A sensor gives a distance twice a second.
Report = tuple[float, ...]  # the true metres, and the class, confidence, metres and spread said


def suite(settings: Settings) -> Suite:
    """The size is a number of talks. The real devices always hear all their recordings."""
    rooms: dict[str, Venues] = {"simulated": venues.pair_in_a_shoebox}
    for name in (*AACHEN[settings.split], settings.kit.room):
        rooms[name] = partial(venues.head_in_a_room, settings.data / f"rooms/{name}.sofa")
    rooms["array"] = venues.array_in_a_shoebox
    rooms["office"] = partial(venues.pair_of_an_array, settings.data / "arrays/office_line32.npz")
    suite = {name: Case(partial(_measure, settings, x, "")) for name, x in rooms.items()}
    suite["array_height"] = Case(partial(_measure, settings, rooms["array"], "height"))
    for name in ("simulated", *AACHEN[settings.split]):
        for aid in ("calibrated", "taught"):
            suite[f"{name}_{aid}"] = Case(partial(_measure, settings, rooms[name], aid))
    for device, rows in _recordings(settings.data).items():
        suite[device] = Case(partial(_real_device, settings, rows))
    return suite


def _measure(settings: Settings, make: Venues, aid: str, count: int) -> Figures:
    def visit(rng: Generator, number: int) -> tuple[Venue, list[Talk]]:
        venue = make(rng, number)
        return venue, list(venues.talks(settings.kit, venue, rng))

    by_room = []
    for venue, talks in draw(visit, max(count // TALKS, 1), stream=10):
        config = replace(settings.listener, head=venue.head)
        if aid == "height":
            config = replace(config, head_height_m=venue.height_m)
        if aid == "calibrated":
            room = _calibrated_room(talks[:LESSONS], config, settings.scratch / "room.yaml")
            config = replace(config, room=room)
        listener = Listener(config)
        reports: list[Report] = []
        if aid == "taught":
            _teach(listener, talks[:LESSONS])
        for distance_m, audio, truth in talks[LESSONS:]:
            listener.reset()
            reports += _reports(listener.push(audio), truth, distance_m)
        by_room.append(np.array(reports).T)
    rooms = [figures(*x) for x in by_room]
    covered = [x["within_two_spreads"] >= 0.9 for x in rooms if x["given"]]
    return figures(*np.hstack(by_room)) | {"rooms_covered": ratio(sum(covered), len(covered))}


def _calibrated_room(talks: list[Talk], config: ListenerConfig, path: Path) -> str:
    listener, clips = room_calibration.room_listener(config), []
    for distance_m, audio, _ in talks:
        packet = Packet(audio.tobytes(), replace(FLOATS, channels=audio.shape[1]))
        clips.append((distance_m, room_calibration.measure_clip([packet], listener)))
    write_room(room_calibration.calibrated_room(clips, config.head), path)
    return str(path)


def _teach(listener: Listener, talks: list[Talk]) -> None:
    """A sensor gives the distance of whoever talks."""
    for distance_m, audio, _ in talks:
        listener.reset()
        for start in range(0, len(audio), SENSOR_SAMPLES):
            for track in talking(listener.push(audio[start : start + SENSOR_SAMPLES])[-1])[:1]:
                listener.add_distance(track.id, distance_m)


def _recordings(data: Path) -> dict[str, list[Row]]:
    """The real recordings that have a distance, by their device."""
    devices = defaultdict(list)
    for table in filter(Path.exists, (data / "recordings.csv", data / "recordings_more.csv")):
        for row in read_table(table, ("path", "microphones"), optional=("distance_m",)):
            if row.cells.get("distance_m"):
                devices[Path(row.text("microphones")).stem].append(row)
    return devices


def _real_device(settings: Settings, rows: list[Row], _: int) -> Figures:
    """Each recording is heard through all microphones, and through each pair of them."""
    reports: list[Report] = []
    for row in rows:
        audio, array = recordings.read_recording(row, settings.data)
        truth = recordings.truth_of(row, audio)
        pairs = recordings.pairs_of(array, recordings.MIN_SPACING_M)
        takes = [(audio, array.name), *((audio[x], f"pair:{spacing}") for x, spacing, _ in pairs)]
        for channels, head in takes:
            updates = hear(channels, head, settings.listener)
            reports += _reports(updates, truth, row.number("distance_m"))
    return figures(*np.array(reports).T)


def _reports(updates: list[Update], truth: Truth, distance_m: float) -> Iterator[Report]:
    for index in np.flatnonzero(truth.masks()[0]):
        track = max(talking(updates[index]), key=lambda x: x.confidence, default=None)
        if track and track.distance_class != "unknown":
            said = DISTANCE_CLASSES.index(track.distance_class)
            yield (
                distance_m,
                said,
                track.distance_confidence,
                track.distance_m,
                track.distance_spread,
            )
        else:
            yield distance_m, *[np.nan] * 4


def figures(
    true_m: Array, said: Array, confidence: Array, said_m: Array, spreads: Array
) -> Figures:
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
        "within_two_spreads": ratio(int((np.abs(errors) <= 2 * spreads[given]).sum()), count),
        "median_factor": float(np.exp(np.median(np.abs(errors)))),
        "constant_factor": float(np.exp(np.median(np.abs(np.log(true_m / np.median(true_m)))))),
        "bias_factor": float(np.exp(np.median(errors))),
    }

"""Learning a room from talk at known distances, as the listener itself hears it.

A device's sensitivity is no substitute. In real recordings, talk at one distance spans 9 dB,
while twice the distance is only 3 dB quieter.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from biear_ros.audio.pcm import Packet
from biear_ros.config import ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.evaluation.log import Log
from biear_ros.evaluation.replay import listened
from biear_ros.evaluation.scorecard import Scorecard
from biear_ros.evaluation.truth import TruthSource
from biear_ros.ingest.recordings import rechunk
from biear_ros.ingest.stream import Stream
from biear_ros.listener import Listener
from biear_ros.position.distance_estimator import Measured
from biear_ros.position.room_file import MAX_CLIPS, VERSION, RoomClip, RoomFile
from biear_ros.types import Update
from biear_ros.units import UPDATE_SECONDS

LEAST_RATIO = 1.3  # The farthest clip must be this many times as far as the nearest.
AGREEING = 1.35  # Clips agree if each reads within this factor of its label.
MISLABELLED = 2.0  # Past this factor, the labels or the recordings are wrong.
LEAST_UPDATES = 8  # A clip needs this many updates of talk.
LONGEST_SECONDS = 60.0  # The rest of a longer clip is not heard.
SAME_DISTANCE = 1.15  # A recording's talk within this factor of one distance makes one clip.


def room_listener(config: ListenerConfig) -> Listener:
    """A listener that knows no room yet."""
    listener = Listener(replace(config, room="", people="", prompt="", prompts=()))
    if not listener.distances:
        raise BiearError("A sector model gives its own distance classes. Use the model `default`.")
    return listener


def measure_clip(packets: Iterable[Packet], listener: Listener) -> list[Measured]:
    """The cues of the talker who is heard the longest. The listener remembers the room."""
    listener.reset()
    stream, start, problem = Stream(listener), listener.time, ""
    heard: dict[int, list[Measured]] = defaultdict(list)
    for packet in rechunk(packets, UPDATE_SECONDS):
        for update in stream.push(packet):
            problem = update.problem or problem
            for id_, measured in _talking(update, listener):
                heard[id_].append(measured)
        if listener.time - start >= LONGEST_SECONDS:
            break
    if problem:
        raise BiearError(problem)
    longest = max(heard.values(), key=len, default=[])
    if len(longest) < LEAST_UPDATES:
        raise BiearError("Under a second of talk was heard in it. Record five seconds or more.")
    return longest


def measure_recording(
    packets: Iterable[Packet], truth: TruthSource, config: ListenerConfig
) -> list[tuple[float, list[Measured]]]:
    """The cues at each distance at which a recording's truth has talk."""
    listener, log = room_listener(config), Log()
    cues: dict[tuple[int, int], Measured] = {}
    for number, (moment, update) in enumerate(listened(rechunk(packets, UPDATE_SECONDS), listener)):
        log.add(moment, update)
        cues |= {(number, id_): x for id_, x in _talking(update, listener)}
    if not len(log.seconds):
        return []
    true = truth.over(log.seconds, log.stamps, log.yaws, log.poses)
    card = Scorecard(log.speakers.table, true.speakers, len(log.seconds), config.mounting_yaw_deg)
    places = {(x["update"], x["id"]): float(x["metres"]) for x in true.places}
    groups: dict[int, list[tuple[float, Measured]]] = defaultdict(list)
    for source, report in card.matches():
        metres = places.get((source["update"], source["id"]), np.nan)
        if metres > 0 and (measured := cues.get((report["update"], report["id"]))):
            groups[round(np.log(metres) / np.log(SAME_DISTANCE))].append((metres, measured))
    longest = Counter({key: len(x) for key, x in groups.items() if len(x) >= LEAST_UPDATES})
    return [
        (float(np.median([metres for metres, _ in groups[key]])), [x for _, x in groups[key]])
        for key in sorted(dict(longest.most_common(MAX_CLIPS)))
    ]


def calibrated_room(clips: list[tuple[float, list[Measured]]], head: str) -> RoomFile:
    """A room from the cues at each distance. Those that rest on more talk count for more."""
    check_distances([metres for metres, _ in clips])
    rows, decays = [], []
    for metres, measured in clips:
        cues = [(x.relative, x.level_db, x.t60_s) for x in measured]
        relative, level_db, t60_s = np.average(cues, 0, [x.updates for x in measured])
        rows.append(
            RoomClip(round(metres, 2), round(float(relative), 3), round(float(level_db), 1))
        )
        decays.append(t60_s)
    return RoomFile(VERSION, head, tuple(rows), round(float(np.median(decays or 0)), 2))


def check_distances(metres: list[float]) -> None:
    """Refuse distances that are too alike to check each other."""
    if not metres or max(metres) < LEAST_RATIO * min(metres):
        raise BiearError(
            "A room needs talk at two or more distances, such as 1 m and 3 m. The farthest "
            f"must be at least {LEAST_RATIO} times the nearest."
        )


def check_labels(room: RoomFile) -> None:
    """Refuse a room whose clips contradict their distances, as they do when two are swapped."""
    if room.misreading() > MISLABELLED:
        raise BiearError(agreement(room))


def agreement(room: RoomFile) -> str:
    """In words, how well the clips agree with each other."""
    if (factor := room.misreading()) <= AGREEING:
        return f"The clips agree well: each reads within a factor of {factor:.2f} of its distance."
    return (
        f"The clips disagree: one reads a factor of {factor:.2f} from its distance. Check the "
        "distances, face the robot while you talk, and add clips from other places."
    )


def _talking(update: Update, listener: Listener) -> Iterator[tuple[int, Measured]]:
    assert listener.distances
    for track in update.speakers:
        if track.last_heard == update.time and track.id in listener.distances.measured:
            yield track.id, listener.distances.measured[track.id]

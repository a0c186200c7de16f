"""Distance from the sound alone, and in a calibrated room."""

import csv
import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import yaml

from biear_ros import BiearError, Listener, ListenerConfig
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.geometric import pair
from biear_ros.position import distance_estimator
from biear_ros.position.decay import LevelChanges
from biear_ros.position.distance import Distance, likeliest_class
from biear_ros.position.distance_estimator import Measured
from biear_ros.position.elevation import with_elevation
from biear_ros.position.room import Room as RoomScale
from biear_ros.position.room_file import RoomClip, RoomFile, read_room
from biear_ros.simulation.rooms import Room
from biear_ros.tracking.directional_features import HERTZ
from biear_ros.units import DISTANCE_CLASSES, distance_index
from biear_training.benchmark.distances import figures
from scenery import OFFICE, RATE, ROOT, active, array_scene, hear, scene, voice

# This room is far drier than its size suggests, so that talkers in it sound too near.
STUDIO = Room(np.array([16.0, 14, 7]), np.array([7.0, 6, 1.4]), facing=10, t60=0.45)
PAIR, USB = "pair:0.15", "array:respeaker_usb"
ROOM_FILE = """version: 1
head: pair:0.15
clips:
- {distance_m: 1.0, relative: 0.0, level_db: 0.0}
- {distance_m: 3.0, relative: 0.88, level_db: -5.0}
t60_s: 0.4
"""


def last_track(audio, **settings):
    return max(active(hear(audio, **settings)[-1]), key=lambda track: track.confidence)


def unaided(audio, **settings):
    """What the network says, which may be too unsure for a track to give."""
    listener = Listener(ListenerConfig(**settings))
    listener.push(audio)
    return max(listener.distances.measured.values(), key=lambda x: x.updates).unaided


def sound(relative, level_db=0.0):
    return Measured(Distance(2.0, 0.6), relative, 0.3, level_db, 0.4, 15)


def in_the_studio(number, distance, azimuth):
    heard = scene((voice(number, 4), azimuth), head=pair(0.15), room=STUDIO, distance=distance)
    return heard / distance


def test_the_classes_follow_from_the_metres_and_the_spread():
    classes = Distance(1.5, 0.1).classes()
    assert (classes.sum(), classes[1], classes[2]) == pytest.approx((1, 0.5, 0.5), abs=1e-4)
    assert likeliest_class(Distance(2.0, 0.2).classes()) == ("2m", pytest.approx(0.79, abs=0.01))
    assert likeliest_class(Distance(2.0, 0.9).classes())[0] == "unknown"


def test_a_class_that_may_be_far_out_is_not_named_however_likely():
    assert likeliest_class(np.array([0, 0.02, 0.17, 0.39, 0.42])) == ("3m", 0.39)


def test_a_class_that_is_hardly_likelier_than_the_next_is_not_named():
    assert likeliest_class(np.array([0.05, 0.35, 0.36, 0.16, 0.08]))[0] == "unknown"


def test_a_class_that_is_only_a_hedge_between_its_neighbours_is_not_named():
    assert likeliest_class(np.array([0, 0.05, 0.33, 0.29, 0.33]))[0] == "unknown"


def test_level_changes_show_a_decay():
    levels_db = np.concatenate([np.full(5, -80), np.full(5, 0), -3 * np.arange(1, 11)])
    powers = 10 ** (levels_db.reshape(4, 5, 1) / 10) * np.ones(len(HERTZ))
    counts = LevelChanges().of(powers).counts.sum(axis=0)
    # Of the changes over one frame, ten are falls of 3 dB, and four are none.
    assert counts[0, 0].tolist() == [0, 0, 0, 0, 0, 0, 0, 10, 4, 0, 0]


def test_metres_rise_with_the_distance_and_hold_the_truth():
    said = {x: unaided(scene((voice(1, 4), 30), distance=x)) for x in (0.5, 1.2, 2.4)}
    assert list(said.values()) == sorted(said.values())
    for metres, distance in said.items():
        assert abs(math.log(distance.metres / metres)) < 2 * distance.spread < 1.4


def test_the_gain_does_not_change_the_distance():
    audio = scene((voice(1, 3), 30))
    assert unaided(audio) == pytest.approx(unaided(audio / 20), rel=0.05)


def test_silence_before_the_audio_is_not_taken_for_the_rooms_noise():
    audio = scene((voice(1, 3, [(0.5, 3)]), 30)) + np.random.default_rng(0).normal(
        0, 2e-3, (3 * RATE, 2)
    )
    late = np.vstack([np.zeros((RATE, 2)), audio])
    assert unaided(late) == pytest.approx(unaided(audio), rel=0.05)


def test_a_talker_who_has_come_closer_in_a_pause_is_soon_heard_there(monkeypatch):
    far, near = (scene((voice(1, 3), 30), head=pair(0.15), distance=x) for x in (2.4, 0.6))
    audio = np.vstack([far, scene((np.zeros(2 * RATE), 30)), near[:RATE]])
    faded = unaided(audio, head=PAIR).metres
    monkeypatch.setattr(distance_estimator, "AFTER_A_PAUSE", 1.0)
    assert faded < 0.95 * unaided(audio, head=PAIR).metres


def test_the_rooms_decay_is_heard():
    def t60(seconds):
        listener = Listener()
        listener.push(scene((voice(1, 6), 30), room=replace(OFFICE, t60=seconds)))
        return listener.distances.measured[1].t60_s

    assert (t60(0.3), t60(1.0)) == pytest.approx((0.3, 1.0), rel=0.35)


def test_the_demos_classes_are_right_or_unknown():
    truth = list(csv.DictReader((ROOT / "demo/truth.csv").read_text().splitlines()))
    metres = {int(row["id"]): float(row["distance_m"]) for row in truth}
    updates = hear(*soundfile.read(ROOT / "demo/clip.flac", dtype="float32"))
    said = {(x.id, x.distance_class) for update in updates for x in active(update)}
    assert {id_ for id_, _ in said} == set(metres)
    for id_, name in said:
        assert name in ("unknown", DISTANCE_CLASSES[distance_index(metres[id_])])


def test_a_known_height_and_the_elevation_bound_the_distance():
    near, far = (with_elevation(Distance(2.0, 0.6), x, height_m=0.3) for x in (50, 17))
    assert (near.metres, far.metres) == pytest.approx((1.5, 3.2), rel=0.15)
    assert max(near.spread, far.spread) < 0.4
    level = with_elevation(Distance(2.0, 0.6), 5, height_m=1.3)
    assert level.spread > 0.45


def test_a_low_array_that_knows_its_height_gives_the_distance():
    audio = array_scene(load_array(USB), (voice(1, 4), 160), elevation=35, distance=2.0)
    track = last_track(audio, head=USB, head_height_m=0.3)
    assert (track.distance_class, track.distance_m) == ("2m", pytest.approx(2, rel=0.2))
    assert track.distance_spread < 0.7 * unaided(audio, head=USB).spread


def test_a_sensors_distances_teach_the_room_and_can_be_saved(tmp_path):
    listener = Listener(ListenerConfig(head=PAIR))
    with pytest.raises(BiearError, match="no room to save"):
        listener.save_room(tmp_path / "room.yaml")
    for metres, azimuth in ((1, 20), (3, -40)):
        listener.reset()
        for chunk in np.split(in_the_studio(1, metres, azimuth), 8):
            for track in listener.push(chunk)[-1].speakers:
                listener.add_distance(track.id, metres)
        assert track.distance_m == pytest.approx(metres, rel=0.1)
    listener.reset()
    audio = in_the_studio(2, 4.5, 50)
    assert active(listener.push(audio)[-1])[0].distance_m == pytest.approx(4.5, rel=0.3)
    assert listener.save_room(tmp_path / "room.yaml") == 2
    track = last_track(audio, head=PAIR, room=str(tmp_path / "room.yaml"))
    assert track.distance_m == pytest.approx(4.5, rel=0.3)
    assert listener.save_room(tmp_path / "room.yaml") == 2
    (tmp_path / "edited.yaml").write_text((tmp_path / "room.yaml").read_text() + "# by the door\n")
    with pytest.raises(BiearError, match="edited"):
        listener.save_room(tmp_path / "edited.yaml")
    (tmp_path / "mine.yaml").write_text("mine: 1")
    with pytest.raises(BiearError, match="not a room file"):
        listener.save_room(tmp_path / "mine.yaml")


@pytest.mark.parametrize("sensed", [(0, 0.1), (150, 0.1), (math.nan, 0.1), (2, 0), (2, math.inf)])
def test_a_distance_that_cannot_be_is_refused(sensed):
    with pytest.raises(BiearError, match="Give metres"):
        Listener().add_distance(1, *sensed)


def test_a_lesson_serves_other_tracks_and_fades_as_the_base_drives_away():
    room = RoomScale()
    room.teach(1, sound(0), Distance(4.0, 0.05))
    assert room.distance(1, sound(0), True) == (2.0, 0.6)
    here = room.distance(2, sound(0), True)
    room.driven_m += 25
    away = room.distance(2, sound(0), True)
    assert (here.metres, away.metres) == pytest.approx((3.8, 2.25), rel=0.05)
    assert here.spread < 0.25 < 0.5 < away.spread


def test_lessons_that_disagree_widen_the_spread():
    def spread(*metres):
        return RoomScale([RoomClip(x, 0, 0) for x in metres]).distance(1, sound(0), True).spread

    assert spread(1, 4) > 3 * spread(2, 2)


def test_a_day_of_lessons_takes_no_more_memory_than_a_few(tmp_path):
    room = RoomScale()
    for id_ in range(1000):
        room.teach(id_, sound(0), Distance(2.0, 0.05))
    assert room.save(tmp_path / "room.yaml", PAIR) == 24


def test_a_calibrated_room_mends_the_scale(biear, tmp_path):
    for metres, azimuth in ((1, 20), (3, -40)):
        soundfile.write(
            tmp_path / f"{metres}.wav", in_the_studio(1, metres, azimuth), RATE, "FLOAT"
        )
    (tmp_path / "clips.csv").write_text("path;distance_m\n1.wav;1,0 m\n3.wav;3\n")
    room = tmp_path / "room.yaml"
    status, output, _ = biear(
        "calibrate-room", tmp_path / "clips.csv", "--head", PAIR, "--output", room
    )
    assert (status, "The clips agree well" in output) == (0, True)
    assert yaml.safe_load(room.read_text())["version"] == 2

    soundfile.write(tmp_path / "far.wav", audio := in_the_studio(2, 4.5, 50), RATE, "FLOAT")
    lines = biear("localize", tmp_path / "far.wav", "--head", PAIR, "--room", room, "--jsonl")[1]
    said = json.loads(lines.splitlines()[-1])["speakers"][0]["distance_m"]
    assert said == pytest.approx(4.5, rel=0.3)
    assert unaided(audio, head=PAIR).metres < said / 1.2

    (tmp_path / "clips.csv").write_text("path,distance_m\n1.wav,3\n3.wav,1\n")
    good = room.read_text()
    status, _, error = biear(
        "calibrate-room", tmp_path / "clips.csv", "--head", PAIR, "--output", room
    )
    assert (status, "The clips disagree" in error, room.read_text()) == (2, True, good)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a.wav,1", "two or more distances"),
        ("a.wav,1\na.wav,1.1", "two or more distances"),
        ("a.wav,1\na.wav,300", "row 3: distance_m is 300. Give metres"),
        ("a.wav,1\na.wav,3", "row 2: Under a second of talk"),
        ("a.wav,1\n~b.wav,3", "row 3: .*~b.wav does not exist"),
        ("b.wav,1\na.wav,3", "row 2: .*b.wav does not exist"),
    ],
)
def test_bad_clips_are_refused_by_their_row(biear, wav, tmp_path, rows, cause):
    wav(np.random.default_rng(0).normal(0, 1e-3, (RATE, 2)), "a.wav")
    (tmp_path / "clips.csv").write_text(f"path,distance_m\n{rows}")
    status, _, error = biear(
        "calibrate-room", tmp_path / "clips.csv", "--output", tmp_path / "r.yaml"
    )
    assert (status, bool(re.search(cause, error)), (tmp_path / "r.yaml").exists()) == (
        2,
        True,
        False,
    )


def test_calibration_replaces_no_other_file(biear, tmp_path):
    (tmp_path / "params.yaml").write_text("mine: 1")
    assert biear("calibrate-room", "clips.csv", "--output", tmp_path / "params.yaml")[0] == 2
    assert (tmp_path / "params.yaml").read_text() == "mine: 1"


def test_a_room_file_of_version_1_reads_as_it_was_written(tmp_path):
    (tmp_path / "room.yaml").write_text(ROOM_FILE)
    room = read_room(tmp_path / "room.yaml")
    assert room == RoomFile(1, PAIR, (RoomClip(1, 0, 0), RoomClip(3, 0.88, -5)), 0.4)
    assert room.readings_m() == pytest.approx([1, 3], rel=0.01)
    heard = (sound(0.44, level_db) for level_db in (-6.5, -2.5, 1.5))
    quiet, usual, loud = (RoomScale(room.clips).distance(1, x, True).metres for x in heard)
    assert usual == pytest.approx(3**0.5, rel=0.03)
    assert usual / 1.2 < loud < usual < quiet < usual * 1.2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROOM_FILE.replace("version: 1", "version: 3"), "later release"),
        ("head: generic", "not a room file"),
        (ROOM_FILE.replace("0.88", "much"), "must be a number"),
    ],
)
def test_a_bad_room_file_is_refused(tmp_path, text, cause):
    (tmp_path / "room.yaml").write_text(text)
    with pytest.raises(BiearError, match=cause):
        Listener(ListenerConfig(room=str(tmp_path / "room.yaml")))


def test_a_room_of_another_head_brings_a_warning(tmp_path, caplog):
    (tmp_path / "room.yaml").write_text(ROOM_FILE)
    Listener(ListenerConfig(room=str(tmp_path / "room.yaml")))
    assert "was calibrated with the head pair:0.15" in caplog.text


def test_the_benchmarks_figures():
    true, said = np.array([1, 1, 2, 5.0]), np.array([1, 3, 1, np.nan])
    confidence, metres = np.array([[0.5, 0.5, 0.2, np.nan], [1, 3, 1.4, np.nan]])
    found = figures(true, said, confidence, metres, np.full(4, 0.2))
    assert found["within_two_spreads"] == pytest.approx(2 / 3)
    names = ("given", "exact", "within_one", "constant_exact", "confidence", "median_factor")
    assert [found[x] for x in names] == pytest.approx([3 / 4, 1 / 3, 2 / 3, 2 / 3, 0.4, 2 / 1.4])


def test_a_reset_leaves_no_earlier_audio_for_the_next_distance():
    listener = Listener()
    listener.push(np.random.default_rng(0).normal(0, 1e-3, (RATE, 2)))
    assert listener.distances._unread
    listener.reset()
    assert not listener.distances._unread


@pytest.mark.parametrize(("speech_threshold", "goes_on"), [(0.0, True), (1.0, False)])
def test_only_what_counts_as_a_speaker_is_judged_beyond_its_beginning(speech_threshold, goes_on):
    listener = Listener(ListenerConfig(speech_threshold=speech_threshold))
    first, second = np.split(scene((voice(1, 8), 40)), 2)
    listener.push(first)
    before = dict(listener.distances.measured)
    listener.push(second)
    assert (listener.distances.measured != before) == goes_on


def test_a_distance_that_says_next_to_nothing_gives_a_likelihood_near_it():
    assert Distance(1.0, 0.88).without_prior().metres > 0.3

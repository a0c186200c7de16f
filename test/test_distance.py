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
from biear_ros.microphones.geometric import pair
from biear_ros.position import distance_estimator
from biear_ros.position.decay import LevelChanges
from biear_ros.position.distance import Distance, likeliest_class
from biear_ros.position.room import RoomClip, RoomFile, read_room
from biear_ros.simulation.rooms import Room
from biear_ros.tracking.directional_features import HERTZ
from biear_ros.units import DISTANCE_CLASSES, distance_index
from biear_training.benchmark.distances import figures
from scenery import OFFICE, RATE, ROOT, active, hear, scene, voice

# This room is far drier than its size suggests, so that talkers in it sound too near.
STUDIO = Room(np.array([16.0, 14, 7]), np.array([7.0, 6, 1.4]), facing=10, t60=0.45)
PAIR = "pair:0.15"
ROOM_FILE = """version: 1
head: pair:0.15
clips:
- {distance_m: 1.0, relative: 0.0, level_db: 0.0}
- {distance_m: 3.0, relative: 0.88, level_db: -5.0}
t60_s: 0.4
"""


def last_track(audio, **settings):
    return max(active(hear(audio, **settings)[-1]), key=lambda track: track.confidence)


def in_the_studio(number, distance, azimuth):
    heard = scene((voice(number, 4), azimuth), head=pair(0.15), room=STUDIO, distance=distance)
    return heard / distance


def test_the_classes_follow_from_the_metres_and_the_spread():
    classes = Distance(1.5, 0.1).classes()
    assert (classes.sum(), classes[1], classes[2]) == pytest.approx((1, 0.5, 0.5), abs=1e-4)
    assert likeliest_class(Distance(2.0, 0.2).classes()) == ("2m", pytest.approx(0.79, abs=0.01))
    assert likeliest_class(Distance(2.0, 0.9).classes())[0] == "unknown"


def test_a_class_that_may_be_far_out_is_not_named_however_likely():
    assert likeliest_class(np.array([0, 0.05, 0.3, 0.3, 0.35])) == ("3m", 0.3)


def test_level_changes_show_a_decay():
    changes, counts = LevelChanges(), 0
    levels_db = np.concatenate([np.full(5, -80), np.full(5, 0), -3 * np.arange(1, 11)])
    for frames in np.split(10 ** (levels_db[:, None] / 10) * np.ones(len(HERTZ)), 4):
        counts = counts + changes.counts(frames)
    # Of the changes over one frame, ten are falls of 3 dB, and four are none.
    assert counts[0, 0].tolist() == [0, 0, 0, 0, 0, 0, 0, 10, 4, 0, 0]


def test_metres_rise_with_the_distance_and_hold_the_truth():
    tracks = {x: last_track(scene((voice(1, 4), 30), distance=x)) for x in (0.5, 1.2, 2.4)}
    said = [track.distance_m for track in tracks.values()]
    assert said == sorted(said)
    for metres, track in tracks.items():
        assert abs(math.log(track.distance_m / metres)) < 2 * track.distance_spread < 1.2


def test_the_gain_does_not_change_the_distance():
    audio = scene((voice(1, 3), 30))
    assert last_track(audio).distance_m == pytest.approx(
        last_track(audio / 20).distance_m, rel=0.05
    )


def test_silence_before_the_audio_is_not_taken_for_the_rooms_noise():
    audio = scene((voice(1, 3, [(0.5, 3)]), 30)) + np.random.default_rng(0).normal(
        0, 2e-3, (3 * RATE, 2)
    )
    late = np.vstack([np.zeros((RATE, 2)), audio])
    assert last_track(late).distance_m == pytest.approx(last_track(audio).distance_m, rel=0.05)


def test_a_talker_who_has_come_closer_in_a_pause_is_soon_heard_there(monkeypatch):
    far, near = (scene((voice(1, 3), 30), head=pair(0.15), distance=x) for x in (2.4, 0.6))
    audio = np.vstack([far, scene((np.zeros(2 * RATE), 30)), near[:RATE]])
    faded = last_track(audio, head=PAIR).distance_m
    monkeypatch.setattr(distance_estimator, "AFTER_A_PAUSE", 1.0)
    assert faded < 0.9 * last_track(audio, head=PAIR).distance_m


def test_the_rooms_decay_is_heard():
    def t60(seconds):
        listener = Listener()
        listener.push(scene((voice(1, 6), 30), room=replace(OFFICE, t60=seconds)))
        return listener.distances.measured[1].t60_s

    assert (t60(0.3), t60(1.0)) == pytest.approx((0.3, 1.0), rel=0.35)


def test_no_class_of_the_demo_is_more_than_one_out():
    truth = list(csv.DictReader((ROOT / "demo/truth.csv").read_text().splitlines()))
    metres = {int(row["id"]): float(row["distance_m"]) for row in truth}
    updates = hear(*soundfile.read(ROOT / "demo/clip.flac", dtype="float32"))
    tracks = [x for update in updates for x in active(update) if x.distance_class != "unknown"]
    assert len(tracks) > 80
    for track in tracks:
        assert (
            abs(DISTANCE_CLASSES.index(track.distance_class) - distance_index(metres[track.id]))
            <= 1
        )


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
    assert yaml.safe_load(room.read_text())["version"] == 1

    soundfile.write(tmp_path / "far.wav", audio := in_the_studio(2, 4.5, 50), RATE, "FLOAT")
    lines = biear("localize", tmp_path / "far.wav", "--head", PAIR, "--room", room, "--jsonl")[1]
    said = json.loads(lines.splitlines()[-1])["speakers"][0]["distance_m"]
    assert said == pytest.approx(4.5, rel=0.3)
    assert not last_track(audio, head=PAIR).distance_m > said / 1.2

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
    quiet, usual, loud = (room.distance(0.44, 0.3, x).metres for x in (-6.5, -2.5, 1.5))
    assert usual == pytest.approx(3**0.5, rel=0.03)
    assert usual / 1.2 < loud < usual < quiet < usual * 1.2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROOM_FILE.replace("version: 1", "version: 2"), "later release"),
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
    found = figures(true, said, np.array([0.5, 0.5, 0.2, np.nan]), np.array([1, 3, 1.4, np.nan]))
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
    before = dict(listener.distances.distances)
    listener.push(second)
    assert (listener.distances.distances != before) == goes_on

"""People, transcripts and the receptionist, over DDS."""

import math

import numpy as np
import pytest

from biear_ros.config import RecordingConfig
from biear_ros.ingest.recordings import read_packets
from scenery import RATE, ROOT, scene, voice

pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")

from biear_ros.msg import PersonArray, PersonUtterance, Transcript, Utterance
from biear_ros.srv import Enrol, Forget, ListPeople, Rename
from geometry_msgs.msg import PointStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Empty, String
from visualization_msgs.msg import MarkerArray

from robot import seconds


def await_subscribers(robot, **counts):
    for topic, count in counts.items():
        name = f"{robot.namespace}/{topic.replace('__', '/')}"
        robot.until(lambda name=name, count=count: robot.node.count_subscribers(name) >= count)


def test_the_receptionist_wakes_greets_once_and_stops_when_interrupted(
    robot, whisper, voice_model, biear, tmp_path
):
    """Ada's turns begin with the wake phrase, at 13 s and 25 s. Another interrupts at 20 s."""
    bag, people, head = tmp_path / "reception", tmp_path / "people.json", "pair:0.15"
    options = ["--scene", "reception", "--reference", "--responses", head, "--seconds", 30]
    assert biear("simulate", "--data", ROOT / "demo/voices", *options, "--output", bag)[0] == 0
    assert biear("enrol", "Ada", ROOT / "demo/voices/1.flac", "--people", people)[0] == 0
    pcm = b"".join(x.data for x in read_packets(bag, RecordingConfig()))
    audio = np.frombuffer(pcm, "<i2").reshape(-1, 3) / np.float32(2**15)

    robot.start(head=head, people=str(people), reference_channel=2)
    robot.start("transcriber", whisper=whisper, wake="little robot")
    robot.start("receptionist")
    transcripts, said = robot.collect(Transcript, "transcripts"), robot.collect(String, "say")
    hushes, points = robot.collect(Empty, "hush"), robot.collect(PointStamped, "look_at")
    utterances = robot.collect(PersonUtterance, "people/utterances")
    await_subscribers(robot, transcripts=3, people__utterances=2, interruptions=1, people=1)
    robot.until(lambda: "Transcribing" in robot.log)
    robot.microphone(channels=3)

    def play(start, end):
        for chunk in np.split(audio[start * RATE : end * RATE], 10 * (end - start)):
            robot.send(chunk.tobytes())
            robot.until(lambda: len(robot.heard) >= 10 * robot.seconds - 3)

    play(0, 15)
    assert (said, points) == ([], [])
    play(15, 18)
    robot.until(lambda: said)
    assert not hushes
    play(18, 30)
    # Each topic arrives in its own time, so an answer may come before the words that it answers.
    robot.until(lambda: len(said) == 2 and hushes and points)
    robot.until(lambda: sum(x.wake for x in transcripts) >= 2)
    robot.until(lambda: any(x.background for x in utterances))

    assert [x.data for x in said] == ["Hello, Ada.", "Yes?"]
    first, again = (x for x in transcripts if x.wake)
    assert (first.person, again.person, first.wake_phrase) == ("Ada", "Ada", "little robot")
    assert (seconds(first.start), seconds(first.end)) == pytest.approx((13, 16), abs=0.6)
    assert f"Ada: {again.text}" in robot.log
    faced = [math.atan2(x.point.y, x.point.x) for x in points]
    assert faced == pytest.approx([first.azimuth] * len(faced), abs=0.2)
    background = [x.utterance.start for x in utterances if x.background]
    assert not any(x.start in background for x in transcripts)
    assert "Traceback" not in robot.log


def test_a_talker_is_enrolled_renamed_and_forgotten_live(robot, voice_model, tmp_path):
    path, talk = tmp_path / "people.json", scene((voice(1, 5, [(0.2, 4)]), 50))
    robot.start(people=str(path))
    people = robot.collect(PersonArray, "people")
    markers = robot.collect(MarkerArray, "localizer/markers")
    robot.connect()
    assert "Nobody has spoken" in robot.call(Enrol, "localizer/enrol", name="Ada").message
    robot.play(talk)
    assert robot.call(Enrol, "localizer/enrol", name="Ada").names == ["Ada"]
    assert robot.call(Rename, "localizer/rename", name="ada", new_name="Zoë").success
    header = robot.play(talk)[-1].header
    robot.until(lambda: people and people[-1].header == header)
    [person] = people[-1].people
    assert (person.name, person.enrolled, person.focus, person.background) == (
        "Zoë",
        True,
        True,
        False,
    )
    robot.until(lambda: markers and any("Zoë" in x.text for x in markers[-1].markers))
    assert not robot.call(Forget, "localizer/forget", name="Ada").success
    assert robot.call(Forget, "localizer/forget", name="Zoë").success
    assert robot.call(ListPeople, "localizer/list_people").names == []
    assert "Zoë" not in path.read_text()


def test_rep_155_gets_a_voices_person_and_its_speech(robot, voice_model):
    hri = pytest.importorskip("hri_msgs.msg", reason="needs hri_msgs")
    robot.start(people="session")
    robot.start("hri_voices")
    matches = robot.collect(hri.IdsMatch, "/humans/candidate_matches")
    words = robot.node.create_publisher(Transcript, "transcripts", 1)
    await_subscribers(robot, transcripts=2, people=1, voices=1)
    robot.microphone()
    talk = scene((voice(1, 5, [(0.2, 4)]), 50))
    robot.until(lambda: robot.play(talk) and matches)
    match = matches[-1]
    assert (match.id1_type, match.id2_type) == (hri.IdsMatch.VOICE, hri.IdsMatch.PERSON)
    assert match.id2.endswith("person_1")
    latched, speech = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL), {}

    def is_spoken():
        """A stall gives the voice a new id."""
        robot.play(talk[:RATE])
        if (id_ := matches[-1].id1) not in speech:
            speech[id_] = robot.collect(hri.LiveSpeech, f"/humans/voices/{id_}/speech", latched)
        words.publish(Transcript(id=1, text="Hello."))
        return [x.final for each in speech.values() for x in each][:1] == ["Hello."]

    robot.until(is_spoken)


def test_a_transcriber_that_falls_behind_says_so_and_keeps_the_latest(robot, whisper):
    output = robot.node.create_publisher(PersonUtterance, "people/utterances", 100)
    transcriber = robot.start("transcriber", whisper=whisper)
    robot.until(output.get_subscription_count)
    for id_ in range(60):
        output.publish(PersonUtterance(utterance=Utterance(id=id_, samples=[0.0] * 1600)))
    robot.until(lambda: int(robot.status("transcriber: words").get("dropped", 0)))
    assert "whisper-tiny" in robot.status("transcriber: words")["message"]
    assert robot.interrupt(transcriber) == 0
    assert "Traceback" not in robot.log

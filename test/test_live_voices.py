"""The topics `utterances`, `focus/…`, `voices` and `events`, and REP-155's voices, over DDS."""

import math
from fractions import Fraction

import numpy as np
import pytest

from biear_ros import Listener
from biear_ros.separation.separator import Separator
from scenery import RATE, scene, siren, voice

pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")

from audio_common_msgs.msg import AudioData, AudioDataStamped, AudioInfo
from biear_ros.msg import Event, SpeakerArray, Utterance, VoiceArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_system_default
from std_msgs.msg import Bool

from biear_ros.nodes.sound_outputs import SoundOutputs
from robot import seconds

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@pytest.fixture(scope="module")
def sentence():
    """A talker at 50° from 0.5 s to 2.5 s, in 4 s of audio."""
    return scene((voice(1, 4, [(0.5, 2.5)]), 50))


def pcm(chunks):
    return np.frombuffer(b"".join(bytes(x.data) for x in chunks), "<i2") / 2**15


def set_focus(robot, value):
    change = [Parameter("focus", value=value).to_parameter_msg()]
    return robot.call(SetParameters, "localizer/set_parameters", parameters=change).results[0]


def test_only_what_has_a_subscriber_is_separated(robot, sentence, monkeypatch):
    separated, step = [], Separator.step
    monkeypatch.setattr(Separator, "step", lambda *x: separated.append(1) or step(*x))
    node, listener = robot.new_node("localizer"), Listener()
    outputs = SoundOutputs(node)

    def filled():
        separated.clear()
        outputs.follow_subscribers(listener)
        updates = listener.push(sentence)
        names = ("utterances", "focus", "voices")
        return {name for name in names for x in updates if getattr(x, name)}, bool(separated)

    def subscribers():
        ours = [x for x in node.publishers if x.topic_name.startswith(robot.namespace)]
        return sum(x.get_subscription_count() for x in ours)

    assert filled() == (set(), False)
    for kind, name, field in [
        (Utterance, "utterances", "utterances"),
        (AudioData, "focus/audio", "focus"),
        (VoiceArray, "voices", "voices"),
    ]:
        subscription = robot.node.create_subscription(kind, name, print, 1)
        robot.until(subscribers)
        assert filled() == ({field}, True)
        robot.node.destroy_subscription(subscription)
        robot.until(lambda: not subscribers())
    assert filled() == (set(), False)
    node.destroy_node()


def test_the_topics_carry_the_librarys_audio_on_the_drivers_clock(robot, sentence):
    listener = Listener()
    listener.separate(utterances=True, focus=True, voices=True)
    updates = listener.push(sentence)
    [expected] = [x for update in updates for x in update.utterances]
    live = np.concatenate([update.focus.samples for update in updates])

    robot.start(frame_id="ears")
    utterances, voices = robot.collect(Utterance, "utterances"), robot.collect(VoiceArray, "voices")
    stamped = robot.collect(AudioDataStamped, "focus/audio_stamped")
    plain = robot.collect(AudioData, "focus/audio")
    infos = robot.collect(AudioInfo, "focus/audio_info", LATCHED)
    robot.connect()
    heard = robot.play(sentence)
    robot.until(lambda: utterances and infos and len(voices) == len(updates))
    robot.until(lambda: len(stamped) == len(plain) == len(live) // 512)

    [said] = utterances
    assert (said.id, said.sample_rate, said.continues) == (expected.id, RATE, False)
    assert (said.header.frame_id, said.header.stamp) == ("ears", said.end)
    assert (seconds(said.start), seconds(said.end)) == pytest.approx((expected.start, expected.end))
    assert math.degrees(said.azimuth) == pytest.approx(50, abs=5)
    np.testing.assert_allclose(said.samples, expected.samples, atol=1e-6)

    assert (infos[0].channels, infos[0].sample_rate, infos[0].sample_format) == (1, RATE, "S16LE")
    starts = updates[0].focus.start + np.arange(len(stamped)) * 512 / RATE
    np.testing.assert_allclose([seconds(x.header.stamp) for x in stamped], starts, atol=1e-6)
    assert [x.audio for x in stamped] == plain
    assert live.any()
    np.testing.assert_allclose(pcm(plain), live, atol=2**-15)

    assert [x.header for x in voices] == [x.header for x in heard]
    for message, update in zip(voices, updates, strict=True):
        assert seconds(message.start) == pytest.approx(update.focus.start)
        given = [(x.source.id, x.speaking, len(x.samples)) for x in message.voices if x.samples]
        assert given == [(x.id, x.speaking, message.sample_count) for x in update.voices]


def test_the_focus_may_be_an_id(robot, sentence):
    robot.start(focus=99)
    chunks = robot.collect(AudioData, "focus/audio")
    robot.connect()

    def hear_the_focus():
        chunks.clear()
        last = robot.play(sentence)[-1]
        robot.until(lambda: len(chunks) == len(sentence) // 512)
        return last.speakers[0].id, pcm(chunks).any()

    id_, sounded = hear_the_focus()
    assert not sounded
    assert set_focus(robot, id_).successful
    assert hear_the_focus() == (id_, True)
    assert "focus must be" in set_focus(robot, 1.5).reason
    assert "no prompt has that label" not in robot.log
    assert set_focus(robot, "a dgo").successful
    robot.until(lambda: "no prompt has that label" in robot.log)


def test_an_utterance_ends_where_the_audio_breaks_off(robot):
    """The talker never pauses. Audio is lost, the stamps jump both ways, and the audio stops."""
    talk = scene((voice(1, 2), 50))[RATE // 2 :]
    localizer = robot.start()
    utterances = robot.collect(Utterance, "utterances")
    robot.connect()
    begins = ["0", "2.3", "100", "50"]
    for begin in begins:
        robot.seconds = Fraction(begin)
        robot.play(talk)
    robot.until(lambda: len(utterances) == len(begins))
    for begin, said in zip(map(float, begins), utterances, strict=True):
        start, end = seconds(said.start), seconds(said.end)
        assert (start, end) == pytest.approx((begin, begin + 1.5), abs=0.3)
        assert end - start == pytest.approx(len(said.samples) / RATE)

    robot.play(talk)
    assert robot.interrupt(localizer) == 0
    robot.until(lambda: len(utterances) == len(begins) + 1)
    assert "Traceback" not in robot.log


def test_a_sound_that_goes_on_is_one_event(robot, clap, wav):
    cue = wav(siren(1), "siren.wav")
    robot.start(prompts=[f"cue={cue} | label=alarm | threshold=0.6"])
    events = robot.collect(Event, "events")
    robot.connect()
    robot.until(lambda: robot.messages[-1].prompt_status == SpeakerArray.READY)
    quiet, wailing = np.split(scene((np.append(np.zeros(RATE), siren(2)), -40)), [RATE])
    robot.play(quiet)
    robot.until(lambda: robot.play(wailing) and events)
    for _ in range(2):
        robot.play(wailing)

    [event] = events
    assert (event.prompt, event.score >= 0.6) == ("alarm", True)
    assert event.header in [message.header for message in robot.heard]
    assert 0.8 <= seconds(event.start) < seconds(event.header.stamp)
    assert event.has_source == bool(event.source.id) == math.isfinite(event.source.azimuth)


def test_a_speaker_is_a_voice_of_rep_155(robot, sentence):
    ids_list = pytest.importorskip("hri_msgs.msg", reason="needs hri_msgs").IdsList
    from tf2_msgs.msg import TFMessage

    robot.start()
    hri_voices = robot.start("hri_voices")
    # libhri subscribes with the middleware's defaults.
    tracked = robot.collect(ids_list, "/humans/voices/tracked", qos_profile_system_default)
    transforms = robot.collect(TFMessage, "/tf")
    robot.until(lambda: tracked and robot.node.count_subscribers(f"{robot.namespace}/voices"))
    robot.connect()
    talk, voices = sentence[RATE : 2 * RATE], {}

    def heard_from_speech_to_silence():
        """DDS takes a while to connect new topics, and a stall of 2 s gives the voice a new id."""
        robot.play(talk)
        for id_ in set(tracked[-1].ids) - voices.keys():
            topic = f"/humans/voices/{id_}"
            speaking = robot.collect(Bool, f"{topic}/is_speaking", qos_profile_system_default)
            voices[id_] = speaking, robot.collect(AudioData, f"{topic}/audio", LATCHED)
        robot.play(sentence[2 * RATE :])
        speaking, audio = voices[list(voices)[-1]] if voices else ([], [])
        has_spoken = audio and any(x.data for x in speaking)
        return has_spoken and not speaking[-1].data and not pcm(audio[-1:]).any()

    robot.until(heard_from_speech_to_silence)
    id_, (_, audio) = voices.popitem()
    assert {len(x.data) for x in audio} == {2 * RATE // 10}
    assert pcm(audio).any()

    frame = [x for y in transforms for x in y.transforms if x.child_frame_id == f"voice_{id_}"][-1]
    place, turn = frame.transform.translation, frame.transform.rotation
    assert frame.header.frame_id == "head_link"
    assert frame.header in [message.header for message in robot.heard]
    assert math.degrees(math.atan2(place.y, place.x)) == pytest.approx(50, abs=5)
    assert (turn.x, turn.y, turn.z, turn.w) == (0, 0, 0, 1)

    # The voice goes when the audio stops, and any voice goes when the node does.
    robot.until(lambda: not tracked[-1].ids)
    robot.until(lambda: not robot.node.count_publishers(f"/humans/voices/{id_}/audio"))
    lists = robot.collect(ids_list, "/humans/voices/tracked", LATCHED)
    robot.until(lambda: robot.play(talk) and lists and lists[-1].ids)
    lists.clear()
    assert robot.interrupt(hri_voices) == 0
    robot.until(lambda: sum(not x.ids for x in lists) >= 2)  # Best effort may lose the last.
    assert "Traceback" not in robot.log

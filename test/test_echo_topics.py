"""A reference on a topic of its own: in a bag, and over DDS."""

import array
import json

import numpy as np
import pytest
import soxr

from biear_ros.audio.pcm import PcmFormat
from biear_ros.bags.writing import MAKER, new_bag
from echoing import PAIR, PERSON_DEG, echo_of, person, robots_voice
from scenery import RATE

PLAYED = PcmFormat("S16LE", 24_000, 1)


def chunks():
    """For each 0.1 s, the microphones' audio and the reference's bytes."""
    heard = (echo_of(robots_voice(), 0.03) + person()).astype("<f4")
    reference = (soxr.resample(robots_voice(), RATE, 24_000) * 2**15).astype("<i2")
    return zip(np.split(heard, 90), np.split(reference, 90), strict=True)


def write_bag(path, reference_start_s=1000, info=True):
    def write(topic, start_s, tenth, samples):
        data = MAKER.kind("AudioData")(samples.ravel().view(np.uint8))
        header = MAKER.header((10 * start_s + tenth) * 10**8 * bool(start_s))
        bag.write(topic, (10_001 + tenth) * 10**8, MAKER.kind("AudioDataStamped")(header, data))

    with new_bag(path, "simulate") as bag:
        bag.write("/audio/audio_info", 10**12, MAKER.audio_info(PcmFormat("F32LE", RATE, 2)))
        if info:
            bag.write("/tts/audio_info", 10**12, MAKER.audio_info(PLAYED))
        for tenth, (heard, reference) in enumerate(chunks()):
            write("/audio/audio_stamped", 1000, tenth, heard)
            write("/tts/audio", reference_start_s, tenth, reference)
    return path


def interrupted_at(output):
    lines = [json.loads(x) for x in output.splitlines()]
    assert not any(x["speakers"] for x in lines[:60])
    return [x["time"] for x in lines if x["interruptions"]]


@pytest.mark.parametrize("start_s", [1000, 0, 5], ids=["stamped", "unstamped", "another clock"])
def test_a_bags_reference_topic_is_cancelled(biear, tmp_path, start_s):
    bag = write_bag(tmp_path / "bag", start_s)
    output = biear("localize", bag, "--head", PAIR, "--reference-topic", "tts/audio", "--jsonl")[1]
    assert interrupted_at(output) == [pytest.approx(6.5, abs=0.5)]


def test_a_bag_says_what_its_reference_lacks(biear, tmp_path):
    command = ("localize", write_bag(tmp_path / "bag", info=False), "--head", PAIR, "--jsonl")
    assert "--reference-topic" in biear(*command)[2]
    command += ("--reference-topic", "/tts/audio")
    assert "Set reference_format" in biear(*command)[2]
    assert "a rate and channels" in biear(*command, "--reference-format", "S16LE")[2]
    assert interrupted_at(biear(*command, "--reference-format", "S16LE, 24000, 1")[1])


def test_the_node_cancels_a_topic_and_publishes_the_interruption(robot):
    from audio_common_msgs.msg import AudioData, AudioDataStamped
    from biear_ros.msg import Interruption

    raised = robot.collect(Interruption, "interruptions")
    robot.start(head=PAIR, reference_topic="tts", reference_format="S16LE,24000,1")
    robot.connect()
    robot.until(lambda: "Nothing publishes audio" in robot.status("localizer: echo")["message"])
    loudspeaker = robot.node.create_publisher(AudioDataStamped, "tts", 100)
    robot.until(loudspeaker.get_subscription_count)
    for tenth, (heard, reference) in enumerate(chunks()):
        message = AudioDataStamped(audio=AudioData(data=array.array("B", reference.tobytes())))
        message.header.stamp.sec, message.header.stamp.nanosec = (
            1000 + tenth // 10,
            tenth % 10 * 10**8,
        )
        robot.send(heard.tobytes())  # The reference comes after its echo, so the node must wait.
        loudspeaker.publish(message)
        robot.until(lambda tenth=tenth: len(robot.heard) > tenth)
    robot.until(lambda: raised and "delay_ms" in robot.status("localizer: echo"))
    assert not any(x.speakers for x in robot.heard[:60])
    assert [np.degrees(x.source.azimuth) for x in raised] == [pytest.approx(PERSON_DEG, abs=10)]
    assert float(robot.status("localizer: echo")["delay_ms"]) == pytest.approx(31, abs=3)


def test_the_evaluator_replays_a_bags_reference(robot, tmp_path):
    from biear_ros.msg import Interruption

    from biear_ros.config import BodyConfig
    from biear_ros.nodes.body_output import followers_settings

    raised = robot.collect(Interruption, "interruptions")
    settings = followers_settings(BodyConfig(reference_topic="tts/audio"))
    robot.start(head=PAIR, **{name: x for name, x in settings.items() if x})
    bag = str(write_bag(tmp_path / "bag"))
    evaluator = robot.start(
        "evaluator", path=bag, head=PAIR, reference_topic="tts/audio", output="live"
    )
    robot.until(lambda: evaluator.poll() is not None and raised)
    assert len(raised) == 1
    assert (
        json.loads((tmp_path / "live/metrics.json").read_text())["heard"]["speakers"]["tracks"] == 1
    )

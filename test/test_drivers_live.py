"""Drivers that split, reorder or pad the channels, over DDS."""

import array

import numpy as np
import pytest

from biear_ros.microphones.array_loading import load_array
from scenery import RATE, array_scene, voice

pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")

from audio_common_msgs.msg import AudioData

from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.config import NodeConfig
from biear_ros.nodes.audio_format import AudioFormat

USB, XVF = "array:respeaker_usb", "array:respeaker_xvf3800"


def message(samples):
    return AudioData(data=array.array("B", samples.tobytes()))


def until_status_has(robot, text, send):
    robot.until(lambda: send() or text in robot.status("localizer: input")["message"])


def test_the_node_hears_respeaker_ros2s_channel_topics_together(robot):
    samples = (array_scene(load_array(USB), (voice(1, 2), 130)) * 2**15).astype("<i2")
    robot.start(head=USB, check_sample_rate=False)
    mono = robot.node.create_publisher(AudioData, "audio", 1000)
    channels = [robot.node.create_publisher(AudioData, "audio/channel0", 1000)]
    until_status_has(robot, "firmware with six", lambda: mono.publish(message(samples[:1024, 0])))

    channels += [
        robot.node.create_publisher(AudioData, f"audio/channel{x}", 1000) for x in range(1, 6)
    ]
    robot.until(lambda: all(x.get_subscription_count() for x in channels))
    seen = len(robot.messages)
    robot.until(lambda: len(robot.messages) > seen)
    for chunk in np.split(samples, 25):
        mono.publish(message(chunk[:, 0]))
        for number, publisher in enumerate(channels):
            publisher.publish(message(chunk[:, number]))
    robot.until(lambda: len(robot.heard) >= 19)
    [speaker] = robot.heard[-1].speakers
    assert np.degrees(speaker.azimuth) == pytest.approx(130, abs=5)
    robot.until(lambda: "16 bits at 16 kHz" in robot.log)


def test_the_node_names_audio_captures_order_and_is_quiet_with_our_own_microphone(robot):
    noise = np.random.default_rng(0).normal(0, 1e-3, (320, 6)).astype("<f4").tobytes()
    robot.start(head=XVF, check_sample_rate=False)
    robot.microphone(channels=6, bitrate=128)
    until_status_has(robot, "set channels to 4,5,2,3", lambda: robot.send(noise))
    robot.describe(channels=6, bitrate=32 * 6 * RATE)
    until_status_has(robot, "Hearing.", lambda: robot.send(noise))


def test_a_wrong_width_stays_named_until_the_format_changes():
    words = np.random.default_rng(0).integers(-999, 999, (480, 2)).astype("<i4").tobytes()
    described = AudioFormat(NodeConfig())
    for data in (words, bytes(len(words))):
        described.measure(Packet(data, PcmFormat("S24LE", RATE, 2)), 0)
        assert "4 bytes, not 3" in described.wrong_rate
    described.measure(Packet(words, PcmFormat("S24_LE", RATE, 2)), 0)
    assert not described.wrong_rate

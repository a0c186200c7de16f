"""Bags of drivers that split, reorder or pad the channels."""

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer

from bagging import START_NS
from biear_ros import BiearError, ListenerConfig
from biear_ros.audio.channel_topics import ChannelJoiner
from biear_ros.audio.pcm import as_floats
from biear_ros.bags.types import INFO, PLAIN, STAMPED, typestore
from biear_ros.bags.writing import MAKER
from biear_ros.config import RecordingConfig
from biear_ros.ingest.recordings import read_packets
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.channel_order import GSTREAMER_ORDER, order_warning
from scenery import RATE, array_scene, voice

CHUNK_FRAMES, CHUNK_NS = 1024, 64_000_000  # respeaker_ros2's
NOISE = np.random.default_rng(0).integers(-999, 999, (10 * CHUNK_FRAMES, 6)).astype("<i2")
USB, XVF = "array:respeaker_usb", "array:respeaker_xvf3800"


def write_messages(path, messages):
    """Each is a time, a topic, and a message."""
    store, topics = typestore(), {}
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        for time, topic, message in sorted(messages, key=lambda x: x[0]):
            kind = message.__msgtype__
            if topic not in topics:
                topics[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(topics[topic], START_NS + time, store.serialize_cdr(message, kind))
    return path


def plain(samples):
    return typestore().types[PLAIN](np.frombuffer(samples.tobytes(), np.uint8))


def info(channels, sample_format="S16LE", bitrate=128, rate=RATE):
    return typestore().types[INFO](channels, rate, sample_format, bitrate, "wave")


def chunks(samples):
    return enumerate(np.split(samples, range(CHUNK_FRAMES, len(samples), CHUNK_FRAMES)))


def respeaker_messages(samples, channels=range(6), lost=(), mono=True):
    """A recorder takes a chunk's messages in any order."""
    rng = np.random.default_rng(0)
    for number, chunk in chunks(samples):
        topics = {f"/audio/channel{x}": x for x in channels if (number, x) not in lost}
        for topic, channel in (topics | ({"/audio": 0} if mono else {})).items():
            yield number * CHUNK_NS + int(rng.integers(5_000_000)), topic, plain(chunk[:, channel])
    yield CHUNK_NS, "/speech_audio", plain(samples[:, 0])


def samples_of(bag, **settings):
    packets = read_packets(bag, RecordingConfig(**settings))
    return np.vstack([x.format.decode(x.data) for x in packets])


def talker(head, azimuth):
    return (array_scene(load_array(head), (voice(1, 2), azimuth)) * 2**15).astype("<i2")


def last_azimuth(output):
    return int(output.splitlines()[-1].split()[3].rstrip("°"))


@pytest.mark.parametrize("topic", ["", "audio", "/audio/channel1"])
def test_channel_topics_are_joined_and_their_format_is_no_silent_guess(tmp_path, topic, caplog):
    bag = write_messages(tmp_path / "bag", respeaker_messages(NOISE))
    described = {"sample_format": "S16LE", "sample_rate": RATE, "channel_count": 1}
    assert np.array_equal(samples_of(bag, audio_topic=topic, **described), NOISE)
    assert not caplog.messages
    assert np.array_equal(samples_of(bag, audio_topic=topic), NOISE)
    assert "16 bits at 16 kHz" in caplog.text


def test_a_mono_audio_info_gives_the_channel_topics_their_rate(tmp_path, caplog):
    messages = [*respeaker_messages(NOISE), (0, "/audio_info", info(1, rate=8000))]
    packet = next(read_packets(write_messages(tmp_path / "bag", messages), RecordingConfig()))
    assert (packet.format.sample_rate, packet.format.channels, caplog.messages) == (8000, 6, [])


def test_channels_keep_their_numbers_when_only_some_are_recorded(tmp_path):
    bag = write_messages(tmp_path / "bag", respeaker_messages(NOISE, (1, 2, 4), mono=False))
    assert np.array_equal(samples_of(bag), NOISE[:, :5] * [0, 1, 1, 0, 1])


def test_a_late_subscription_or_a_lost_message_leaves_the_channels_in_step(tmp_path):
    lost = {(0, 3), (1, 3), (0, 4), (4, 0), (7, 5)}
    bag = write_messages(tmp_path / "bag", respeaker_messages(NOISE, lost=lost))
    kept = NOISE.reshape(10, CHUNK_FRAMES, 6)[[2, 3, 5, 6, 8, 9]]
    assert np.array_equal(samples_of(bag), kept.reshape(-1, 6))


def test_a_driver_that_stalls_between_two_channels_and_catches_up_loses_nothing():
    joiner, joined = ChannelJoiner(range(6), None), b""
    for number, chunk in chunks(NOISE):
        for channel in range(6):
            sent = 6 * number + channel
            joined += joiner.add(channel, chunk[:, channel].tobytes(), sent + (sent > 2) * 10**9)
    assert joined == NOISE.tobytes()


@pytest.mark.parametrize("channels", [(), (0,)])
def test_the_processed_mono_alone_gets_this_drivers_advice(tmp_path, channels):
    bag = write_messages(tmp_path / "bag", respeaker_messages(NOISE, channels))
    with pytest.raises(BiearError, match=r"processed mono.*/audio/channel1 to /audio/channel4"):
        samples_of(bag)


def test_localize_and_the_doctor_hear_the_channel_topics(biear, tmp_path):
    bag = write_messages(tmp_path / "bag", respeaker_messages(talker(USB, 130)))
    assert last_azimuth(biear("localize", bag, "--head", USB)[1]) == pytest.approx(130, abs=5)
    assert "Speech came from +1" in biear("doctor", bag, "--head", USB)[1]


def capture_bag(path, samples, audio_info, both_topics=False):
    messages = [(0, "/audio/audio_info", audio_info)]
    for number, chunk in chunks(samples):
        time = number * CHUNK_NS
        stamped = typestore().types[STAMPED](MAKER.header(START_NS + time), plain(chunk))
        messages.append((time, "/audio/audio_stamped", stamped))
        messages += [(time, "/audio/audio", plain(chunk))] * both_topics
    return write_messages(path, messages)


def test_audio_captures_order_is_named_with_the_channels_that_mend_it(biear, tmp_path, caplog):
    bag = capture_bag(tmp_path / "bag", talker(XVF, 40)[:, GSTREAMER_ORDER[:6]], info(6))
    mended = biear("localize", bag, "--head", XVF, "--channels", "4,5,2,3")[1]
    assert (last_azimuth(mended), caplog.messages) == (pytest.approx(40, abs=5), [])
    assert "set channels to 4,5,2,3" in biear("doctor", bag, "--head", XVF)[1]
    biear("localize", bag, "--head", XVF)
    assert "set channels to 4,5,2,3" in caplog.text


@pytest.mark.parametrize("both_topics", [False, True])
def test_a_bag_of_our_own_microphone_gets_no_such_warning(biear, tmp_path, caplog, both_topics):
    ours = info(6, bitrate=16 * 6 * RATE)
    biear("localize", capture_bag(tmp_path / "bag", NOISE, ours, both_topics), "--head", XVF)
    assert ("GStreamer" in caplog.text) == both_topics


@pytest.mark.parametrize(
    ("head", "count", "warned"),
    [
        (XVF, 8, True),
        (XVF, 7, False),
        (USB, 6, False),
        ("array:respeaker_6mic_hat", 8, False),
        ("array:kinect", 6, False),
        ("pair:0.1", 6, False),
    ],
)
def test_the_order_is_in_doubt_only_where_the_sound_cannot_show_it(head, count, warned):
    assert bool(order_warning(ListenerConfig(head=head), count)) == warned


def test_24_bits_in_4_bytes_are_read_and_a_wrong_width_is_named(tmp_path):
    words = NOISE.astype("<i4") << 8
    bag = capture_bag(tmp_path / "right", words, info(6, "S24_32LE"))
    assert np.array_equal(as_floats(samples_of(bag)), as_floats(NOISE))
    with pytest.raises(BiearError, match="4 bytes, not 3"):
        samples_of(capture_bag(tmp_path / "wrong", words, info(6, "S24LE")))

"""Audio in ROS 1 and ROS 2 bags, read without ROS."""

import logging
from collections.abc import Iterator
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from biear_ros.audio.pcm import Packet, PcmFormat, info_topic, payload, unknown_format
from biear_ros.config import RecordingConfig
from biear_ros.errors import BiearError

PACKAGE = "audio_common_msgs/msg/"
DEFINITIONS = {  # for bags from before Iron, which store none
    "AudioData": "uint8[] data",
    "AudioDataStamped": "std_msgs/Header header\naudio_common_msgs/AudioData audio",
    "AudioInfo": "uint8 channels\nuint32 sample_rate\nstring sample_format\n"
    "uint32 bitrate\nstring coding_format",
}
log = logging.getLogger("biear_ros")


def typestore() -> Typestore:
    """The standard messages, and those of ros-drivers' audio_common."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in DEFINITIONS.items():
        store.register(get_types_from_msg(text, PACKAGE + name))
    return store


def bag_packets(path: Path, config: RecordingConfig) -> Iterator[Packet]:
    """The chunks of a bag's audio topic, in the order of recording."""
    count = 0
    try:
        with AnyReader([path], default_typestore=typestore()) as reader:
            for packet in _packets(reader, path, config):
                count += 1
                yield packet
    except BiearError:
        raise
    except Exception as error:  # each storage format and compression has errors of its own
        if not count:
            raise BiearError(
                f"Cannot read {path} as a bag ({error}). Name the bag's folder or its .mcap or "
                ".db3 file. If recording was cut short, run `ros2 bag reindex` or `mcap recover`."
            ) from error
        log.warning(
            "%s is damaged after %d audio messages (%s). Those were used.", path, count, error
        )


def _packets(reader: AnyReader, path: Path, config: RecordingConfig) -> Iterator[Packet]:
    topic = _choose_topic(reader.connections, path, config.audio_topic)
    audio = [c for c in reader.connections if c.topic == topic]
    infos = [c for c in reader.connections if c.topic == info_topic(topic)]
    # The driver repeats audio_info only every 5 s, so the first one may follow the first audio.
    first = next(reader.messages(infos), None) if infos else None
    pcm = (
        PcmFormat.from_info(reader.deserialize(first[2], first[0].msgtype))
        if first
        else PcmFormat.from_config(config)
    )
    if pcm is None:
        raise BiearError(unknown_format(topic))
    for connection, arrival, raw in reader.messages(audio + infos):
        message = reader.deserialize(raw, connection.msgtype)
        if connection.topic == topic:
            data, stamp = payload(message)
            yield Packet(data, pcm, stamp, arrival)
        else:
            pcm = PcmFormat.from_info(message)


def _choose_topic(connections: list[Connection], path: Path, wanted: str) -> str:
    stamped, plain = (
        {c.topic for c in connections if c.msgtype == PACKAGE + name and c.msgcount}
        for name in ("AudioDataStamped", "AudioData")
    )
    if wanted:
        found = {topic for topic in stamped | plain if topic.lstrip("/") == wanted.lstrip("/")}
    else:  # the driver publishes the same audio twice, with and without stamps
        found = stamped | {t for t in plain if info_topic(t) not in map(info_topic, stamped)}
    if len(found) == 1:
        return found.pop()
    if not stamped | plain:
        raise BiearError(
            f"{path} holds no AudioDataStamped or AudioData message. "
            "Record /audio/audio_stamped and /audio/audio_info."
        )
    raise BiearError(
        f"{path} has audio on {', '.join(sorted(stamped | plain))}. "
        "Choose one of these with audio_topic (--audio-topic)."
    )

"""The audio in a bag."""

from collections.abc import Iterator

from biear_ros.audio.pcm import Packet, PcmFormat, info_topic, payload, unknown_format
from biear_ros.bags.reading import Bag
from biear_ros.bags.types import INFO, WITH_STAMPS, WITHOUT_STAMPS
from biear_ros.config import RecordingConfig
from biear_ros.errors import BiearError


def bag_packets(bag: Bag, config: RecordingConfig) -> Iterator[Packet]:
    """The chunks of a bag's audio topic, in the order of recording."""
    topic = audio_topic(bag, config.audio_topic)
    infos = [x for x in bag.topics(INFO) if x == info_topic(topic)]
    # The driver repeats audio_info only every 5 s, so the first one may follow the first audio.
    first = next(bag.messages(infos), None)
    pcm = PcmFormat.from_info(first[2]) if first else PcmFormat.from_config(config)
    for name, arrival, message in bag.messages([topic, *infos]):
        if name != topic:
            pcm = PcmFormat.from_info(message)
            continue
        data, stamp, info = payload(message)
        pcm = PcmFormat.from_info(info) if info else pcm
        if pcm is None:
            raise BiearError(
                f"{unknown_format(topic)} A command takes them as --sample-format, "
                "--sample-rate and --channel-count."
            )
        yield Packet(data, pcm, stamp, arrival)


def audio_topic(bag: Bag, wanted: str) -> str:
    """The one that is wanted, or else the only one."""
    stamped, plain = bag.topics(*WITH_STAMPS), bag.topics(*WITHOUT_STAMPS)
    if wanted:
        found = {topic for topic in stamped | plain if topic.lstrip("/") == wanted.lstrip("/")}
    else:  # the driver publishes the same audio twice, with and without stamps
        found = stamped | {t for t in plain if info_topic(t) not in map(info_topic, stamped)}
    if len(found) == 1:
        return found.pop()
    if not stamped | plain:
        raise BiearError(
            f"{bag.path} holds no audio of audio_common_msgs. "
            "Record /audio/audio_stamped and /audio/audio_info."
        )
    raise BiearError(
        f"{bag.path} has audio on {', '.join(sorted(stamped | plain))}. "
        "Choose one of these with audio_topic (--audio-topic)."
    )

"""The audio in a bag, with what the robot's body did meanwhile."""

import logging
from collections import deque
from collections.abc import Iterator
from typing import Any

from biear_ros.audio import body
from biear_ros.audio.channel_topics import (
    ASSUMED_FORMAT,
    ChannelJoiner,
    channel_topics,
    parent_topic,
    too_few_channels,
)
from biear_ros.audio.pcm import Packet, PcmFormat, info_topic, payload, unknown_format
from biear_ros.audio.reference_chunks import ReferenceChunks
from biear_ros.audio.sample_width import wrong_width
from biear_ros.bags.reading import Bag
from biear_ros.bags.types import INFO, PLAIN, STAMPED, WITH_STAMPS, WITHOUT_STAMPS
from biear_ros.config import RecordingConfig
from biear_ros.errors import BiearError

LOOKAHEAD_NS = 500_000_000  # A yaw or a reference may be recorded this long after its audio.
SPEECH_TOPIC = "speech_audio"  # Beside its audio, respeaker_ros2 repeats each utterance here.
log = logging.getLogger("biear_ros")


def bag_packets(bag: Bag, config: RecordingConfig) -> Iterator[Packet]:
    """The chunks of a bag's audio topic, in the order of recording."""
    reference = reference_topic(bag, config)
    topic = audio_topic(bag, config.audio_topic, reference)
    infos = [x for x in bag.topics(INFO) if x == info_topic(topic)]
    first_info = _first_info(bag, topic)
    pcm = PcmFormat.from_info(first_info) if first_info else PcmFormat.from_config(config)
    channels = _channels(bag, topic, first_info, pcm)
    joiner = ChannelJoiner(channels.values(), pcm) if channels else None
    if joiner and not pcm:
        log.warning("%s", ASSUMED_FORMAT)
    roles, robot = body_topics(bag, config, topic), body.Body(config)
    played, now_ns = ReferenceChunks(config), 0
    if reference and (played_info := _first_info(bag, reference)):
        played.describe(played_info)
    held: deque[tuple[int, Packet]] = deque()
    names = [*(channels or [topic, *infos]), *roles, *filter(None, [reference])]
    for name, arrival, message in bag.messages(names):
        while held and (held[0][0] < arrival or not (config.yaw_parts or reference)):
            yield played.with_reference(robot.with_readings(held.popleft()[1]))
        if name == reference:
            played.note(message, now_ns)
            if played.problem:
                raise BiearError(played.problem)
            continue
        if name in roles:
            robot.note(roles[name], message, arrival)
            continue
        if name in infos:
            pcm = PcmFormat.from_info(message)
            continue
        data, stamp, info = payload(message)
        if joiner:
            data, pcm = joiner.add(channels[name], data, arrival), joiner.format
            if not data:
                continue
        pcm = PcmFormat.from_info(info) if info else pcm
        if pcm is None:
            raise BiearError(
                f"{unknown_format(topic)} A command takes them as --sample-format, "
                "--sample-rate and --channel-count."
            )
        if problem := wrong_width(data, pcm):
            raise BiearError(problem)
        due = arrival + pcm.duration_ns(len(data)) + LOOKAHEAD_NS
        held.append((due, Packet(data, pcm, stamp, arrival, robot.spoke())))
        now_ns = held[-1][1].start_ns + pcm.duration_ns(len(data))
    yield from (played.with_reference(robot.with_readings(packet)) for _, packet in held)


def reference_topic(bag: Bag, config: RecordingConfig) -> str:
    """The bag's topic that `reference_topic` names. A relative name may be in any namespace."""
    if not (wanted := config.reference_topic):
        return ""
    topics = sorted(bag.topics(*WITH_STAMPS, *WITHOUT_STAMPS))
    found = [x for x in topics if x.lstrip("/") == wanted.lstrip("/")]
    found = found or [x for x in topics if x.endswith(f"/{wanted}")]
    if len(found) == 1:
        return found[0]
    log.warning(
        "%s has %s audio topic %s, so the robot's own sound is not cancelled. It has %s.",
        *(bag.path, "more than one" if found else "no", wanted, ", ".join(topics)),
    )
    return ""


def may_be_audio_capture(bag: Bag, config: RecordingConfig) -> bool:
    """Whether the audio is in audio_capture's messages, and is not from our own nodes.

    Ours publish it once, and their audio_info has its true bitrate.
    """
    topic = audio_topic(bag, config.audio_topic, reference_topic(bag, config))
    stamped, plain = (
        {x for x in bag.topics(kind) if info_topic(x) == info_topic(topic)}
        for kind in (STAMPED, PLAIN)
    )
    if stamped and plain:
        return True
    info = _first_info(bag, topic)
    if not hasattr(info, "bitrate") or topic not in stamped | plain:
        return False
    pcm = PcmFormat.from_info(info)
    return bool(info.bitrate != 8 * pcm.frame_bytes * pcm.sample_rate)


def _first_info(bag: Bag, topic: str) -> Any:
    """The driver repeats audio_info only every 5 s, so the first one may follow the first audio."""
    first = next(bag.messages(bag.topics(INFO) & {info_topic(topic)}), None)
    return first[2] if first else None


def _channels(bag: Bag, topic: str, info: Any, pcm: PcmFormat | None) -> dict[str, int]:
    """The topics of single channels to read in place of `topic`, with their numbers."""
    if info and pcm and pcm.channels > 1:
        return {}
    plain = bag.topics(PLAIN)
    channels = {name: number for name, number in channel_topics(topic).items() if name in plain}
    if len(channels) > 1:
        return channels
    has_speech_topic = any(x.rpartition("/")[2] == SPEECH_TOPIC for x in plain)
    if channels or (has_speech_topic and topic in plain and (not pcm or pcm.channels == 1)):
        raise BiearError(too_few_channels(topic))
    return {}


def body_topics(bag: Bag, config: RecordingConfig, audio: str) -> dict[str, str]:
    """Find the topics of the joint, the odometry and robot_speaking, as {topic: role}.

    A relative name is looked for in the audio's namespace first, and then in any other.
    """
    roles = {}
    for role, wanted in body.topics(config).items():
        kind, option = body.TYPES[role], f"--{role.replace('_', '-')}-topic"
        every = sorted(bag.topics(kind))
        full = {"/" + x.lstrip("/"): x for x in every}
        suffix = "/" + wanted.lstrip("/")
        found = [x for x in full if x == wanted or (wanted[0] != "/" and x.endswith(suffix))]
        beside = [x for x in found if f"/{audio.lstrip('/')}".startswith(x[: 1 - len(suffix)])]
        found = [max(beside, key=len)] if beside else found
        if len(found) == 1:
            roles[full[found[0]]] = role
        elif found or role != "robot_speaking" or wanted != RecordingConfig().robot_speaking_topic:
            remedy = f"Choose from {', '.join(every)} with {option}." if every else "Record it too."
            count = "more than one" if found else "no"
            raise BiearError(f"{bag.path} has {count} {kind} topic {wanted}. {remedy}")
    if config.joint:
        _check_joint(bag, config, [x for x, role in roles.items() if role == "joint"])
    return roles


def _check_joint(bag: Bag, config: RecordingConfig, topics: list[str]) -> None:
    robot = body.Body(config)
    for _, arrival, message in bag.messages(topics):
        robot.note("joint", message, arrival)
        if config.joint in robot.joints:
            return
    raise BiearError(robot.missing_joint() or f"No joint in {bag.path} has a position.")


def audio_topic(bag: Bag, wanted: str, reference: str = "") -> str:
    """The audio topic that the user chose, or else the bag's only one but the reference."""
    stamped, plain = (
        bag.topics(*WITH_STAMPS) - {reference},
        bag.topics(*WITHOUT_STAMPS) - {reference},
    )
    # The topics of single channels go by their parent's name, unless they state their own format.
    channels = {x for x in bag.topics(PLAIN) if info_topic(x) not in bag.topics(INFO)}
    parents = {x: parent_topic(x) if x in channels else x for x in stamped | plain}
    plain = {parents[x] for x in plain}
    if wanted:
        names = parents | {x: x for x in plain}
        found = {topic for name, topic in names.items() if name.lstrip("/") == wanted.lstrip("/")}
    else:  # The driver publishes the same audio twice, with and without stamps.
        found = stamped | {t for t in plain if info_topic(t) not in map(info_topic, stamped)}
        found = {x for x in found if x.rpartition("/")[2] != SPEECH_TOPIC} or found
    if len(found) == 1:
        return found.pop()
    if not stamped | plain:
        raise BiearError(
            f"{bag.path} holds no audio of audio_common_msgs. "
            "Record /audio/audio_stamped and /audio/audio_info."
        )
    raise BiearError(
        f"{bag.path} has audio on {', '.join(sorted(stamped | plain))}. "
        "Choose one of these with audio_topic (--audio-topic). If one has what the loudspeaker was "
        "given, name that with reference_topic (--reference-topic)."
    )

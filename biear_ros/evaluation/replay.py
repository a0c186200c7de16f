"""What was heard at each moment of a recording, by a new listener or by the recorded node."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from biear_ros.audio.pcm import Packet, nanoseconds
from biear_ros.bags.reading import Bag
from biear_ros.bags.types import POSITIONS, SPEAKERS, WITH_STAMPS, WITHOUT_STAMPS
from biear_ros.config import ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.evaluation.timeline import LONGEST_GAP_NS, Moment, Timeline, moments
from biear_ros.ingest.recordings import Recording
from biear_ros.ingest.stream import Stream
from biear_ros.listener import Listener
from biear_ros.types import Update
from biear_ros.units import UPDATE_SECONDS

UPDATE_NS = round(UPDATE_SECONDS * 1e9)
LAG_NS = 30 * 10**9  # A recorded message may arrive this long before or after its audio.
EVENT = "biear_ros/msg/Event"
_TICK_NS = 10**7
# A node's updates need not coincide with ours, so these ticks are searched, nearest first.
_NEAREST_FIRST = sorted(range(-7, 8), key=abs)


def listened(packets: Iterable[Packet], listener: Listener) -> Iterator[tuple[Moment, Update]]:
    """Run the packets through a new listener, and pair each update with its moment."""
    timeline, stream = Timeline(listener.config), Stream(listener)
    for packet in packets:
        yield from zip(timeline.push(packet), stream.push(packet), strict=True)
    yield from zip(timeline.flush(), listener.flush(), strict=True)


def speakers_topic(bag: Bag, wanted: str, usual: str) -> str | None:
    """The SpeakerArray topic that is wanted, or else any one that has the usual name."""
    topics = sorted(bag.topics(SPEAKERS))
    found = [
        topic
        for topic in topics
        if (topic.lstrip("/") == wanted.lstrip("/") if wanted else topic.split("/")[-1] == usual)
    ]
    if len(found) > 1 or (wanted and not found):
        raise BiearError(
            f"{bag.path} has SpeakerArray messages on {', '.join(topics) or 'no topic'}. "
            f"Choose among those with --{usual}-topic."
        )
    return found[0] if found else None


def beside(speakers: str, name: str) -> str:
    """Where the node that publishes this topic of speakers publishes another of its topics."""
    namespace, slash, _ = speakers.rpartition("/")
    return f"{namespace}{slash}{name}"


def recorded_positions(bag: Bag, topic: str) -> Iterator[Any]:
    """The PositionArray messages on a topic, if the bag has it."""
    if topic in bag.topics(POSITIONS):
        yield from (message for *_, message in bag.messages([topic]))


def recorded_events(bag: Bag, topic: str) -> Iterator[Any] | None:
    """The Event messages on a topic, or None if the bag has none there."""
    if topic not in bag.topics(EVENT):
        return None
    return (message for *_, message in bag.messages([topic]))


def recorded(
    recording: Recording, topic: str, config: ListenerConfig
) -> Iterator[tuple[Moment, Any]]:
    """The message that the bag holds for each moment, or None."""
    assert recording.bag
    messages = (
        (nanoseconds(message.header.stamp) or arrival, arrival, message)
        for _, arrival, message in recording.bag.messages([topic])
        if message.status != message.NO_AUDIO
    )
    if recording.bag.topics(*WITH_STAMPS, *WITHOUT_STAMPS):
        return _beside(moments(recording.packets(), config), messages)
    return _alone(messages)


def _beside(
    timeline: Iterable[Moment], messages: Iterator[tuple[int, int, Any]]
) -> Iterator[tuple[Moment, Any]]:
    near: dict[int, Any] = {}
    order: deque[tuple[int, int, Any]] = deque()
    for moment in timeline:
        while not order or order[-1][1] < moment.arrival_ns + LAG_NS:
            if (entry := next(messages, None)) is None:
                break
            near[entry[0] // _TICK_NS] = entry[2]
            order.append(entry)
        while order and order[0][1] < moment.arrival_ns - LAG_NS:
            stamp, _, message = order.popleft()
            if near.get(stamp // _TICK_NS) is message:
                del near[stamp // _TICK_NS]
        ticks = (moment.stamp_ns // _TICK_NS + x for x in _NEAREST_FIRST)
        yield moment, next((near[tick] for tick in ticks if tick in near), None)


def _alone(messages: Iterable[tuple[int, int, Any]]) -> Iterator[tuple[Moment, Any]]:
    """Without audio, the messages set the time, and a gap in them counts as silence."""
    seconds, last = 0.0, None
    for stamp, arrival, message in messages:
        step = UPDATE_NS if last is None else stamp - last
        if not 0 < step < LONGEST_GAP_NS:
            step = UPDATE_NS
        seconds, last = seconds + step / 1e9, stamp
        for ago in range((round(step / UPDATE_NS) - 1) * UPDATE_NS, 0, -UPDATE_NS):
            yield Moment(round(seconds - ago / 1e9, 4), stamp - ago, arrival), None
        yield Moment(round(seconds, 4), stamp, arrival), message

"""The guided check: from speech on the left and then ahead, the settings to launch with.

For any two channels, the delay of the first talk is their distance from left to right, and the
delay of the second is their distance from front to back.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
import soxr

from biear_ros.audio.pcm import Packet, as_floats
from biear_ros.diagnostics.monitor import check_all
from biear_ros.diagnostics.reverberation import Reverberation
from biear_ros.diagnostics.window import WINDOW_SAMPLES, Window
from biear_ros.doctor.finding import Finding
from biear_ros.errors import BiearError
from biear_ros.microphones.array import THIN_M
from biear_ros.microphones.array_loading import CLOSEST_M, array_table
from biear_ros.microphones.geometric import SPACING_LIMITS_M
from biear_ros.microphones.head import Head
from biear_ros.microphones.loading import load_head
from biear_ros.models.card import stored_generic_head
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, Array

MAX_CHANNELS, MAX_SECONDS = 16, 120
WALKING_SECONDS = 4.0
SQUARE_DEG = 15.0  # People stand this far from where they are asked to.
SHADOW_DB = 3.0
HUMAN_DELAYS = (5.5e-4, 8.5e-4)  # seconds, for a talker at the side
Judge = Callable[[Array, Array], Iterator[Finding]]  # It takes the two talks.
PLACES = ("at the robot's left side", "straight ahead of it")


@dataclass(frozen=True)
class Talk:
    """What two channels heard of one talk. The delays are the first channel's lead, in seconds."""

    delay: float
    shadow_db: float
    room_offset: float


@dataclass(frozen=True)
class Ears:
    """Two channels as a left and a right ear."""

    channels: tuple[int, int]
    side: Talk
    ahead: Talk

    @property
    def spacing(self) -> float:
        """The metres between them, if they are bare."""
        return math.hypot(self.side.delay, self.ahead.delay) * SPEED_OF_SOUND

    @property
    def yaw(self) -> float:
        """Where they face on the robot, in degrees, positive to the left."""
        return math.degrees(math.atan2(-self.ahead.delay, self.side.delay))

    @property
    def head(self) -> str:
        """The setting `head`."""
        return "generic" if self.side.shadow_db > SHADOW_DB else f"pair:{self.spacing:.3f}"


def guide(packets: Iterator[Packet], seconds: float, judge: Judge) -> Iterator[Finding]:
    """Tell a person where to talk, while a device records."""
    talks = []
    for place in PLACES:
        yield Finding(
            "note", f"Go {place}, a metre away, with your mouth at its microphones' height."
        )
        _read(packets, WALKING_SECONDS)
        yield Finding("note", f"Talk for {seconds:g} s, from now.")
        talks.append(_read(packets, seconds))
    yield from judge(*talks)


def replay(packets: Iterable[Packet], judge: Judge) -> Iterator[Finding]:
    """The same from a recording whose first half is from the left, and its second from ahead."""
    audio = _read(packets, MAX_SECONDS + 1)
    if audio.shape[1] > MAX_SECONDS * SAMPLE_RATE:
        raise BiearError(f"The guided check takes at most {MAX_SECONDS} s. Record ten.")
    yield from judge(*np.array_split(audio, 2, axis=1))


def settings(side: Array, ahead: Array) -> Iterator[Finding]:
    """Choose the widest sound pair that faces ahead, from two talks [channels, samples]."""
    pairs = [x for pair in combinations(range(len(side)), 2) if (x := _ears(pair, side, ahead))]
    if pairs and all(_did_not_move(x) for x in pairs):
        raise BiearError(
            "Both talks seem to come from one place. Talk from the left and then from ahead. "
            "If you did, one channel is late, or the microphones face 45° to the right."
        )
    audio, faults = np.hstack([side, ahead]), []
    generic = stored_generic_head()

    @cache
    def fault_of(ears: Ears) -> str:
        return _late(ears) or _fault(audio[list(ears.channels)], load_head(ears.head, (), generic))

    for ears in sorted(pairs, key=lambda x: (max(abs(x.yaw), SQUARE_DEG), -x.spacing)):
        if found := fault_of(ears):
            faults.append(found)
        else:
            beside = [x for x in pairs if set(x.channels) & set(ears.channels) and not fault_of(x)]
            yield from _line_advice(_positions(ears, beside))
            yield from _advice(ears)
            return
    raise BiearError(
        next(iter(faults), "")
        or _fault(audio[:2], generic)
        or "No two channels heard one clear talker in both talks. Talk louder or for more "
        "--seconds, in a quieter room."
    )


def _read(packets: Iterable[Packet], seconds: float) -> Array:
    """The next seconds of all channels [channels, samples], at 16 kHz."""
    data, pcm = bytearray(), None
    for packet in packets:
        pcm = pcm or packet.format
        if packet.format != pcm:
            raise BiearError("The audio's format changes in mid-stream. Record it again.")
        if not 2 <= pcm.channels <= MAX_CHANNELS:
            raise BiearError(
                f"The guided check takes 2 to {MAX_CHANNELS} channels, not {pcm.channels}. "
                "Record in stereo, or only the microphones' channels."
            )
        data += packet.data
        if pcm.duration_ns(len(data)) >= seconds * 1e9:
            break
    assert pcm  # An empty recording has been refused, and a device never ends.
    samples = as_floats(pcm.decode(bytes(data[: len(data) - len(data) % pcm.frame_bytes])))
    finite = np.nan_to_num(samples, posinf=0, neginf=0).astype(np.float32)
    return soxr.resample(finite, pcm.sample_rate, SAMPLE_RATE).T


def _ears(channels: tuple[int, int], side: Array, ahead: Array) -> Ears | None:
    left, right = channels
    first, second = _talk(side[[left, right]]), _talk(ahead[[left, right]])
    if not (first and second):
        return None
    if first.delay < 0:
        left, right = right, left
        first, second = (Talk(-x.delay, -x.shadow_db, -x.room_offset) for x in (first, second))
    ears = Ears((left, right), first, second)
    return ears if SPACING_LIMITS_M[0] <= ears.spacing <= SPACING_LIMITS_M[1] else None


def _talk(audio: Array) -> Talk | None:
    room, heard = Reverberation(2), []
    for start in range(0, audio.shape[1] - WINDOW_SAMPLES + 1, WINDOW_SAMPLES):
        window = Window(audio[:, start : start + WINDOW_SAMPLES], [0, 1])
        if window.has_onsets:
            room.add(window)
            heard += [window] * window.clear(window.peaks[0, 1])
    if len(heard) < 2:
        return None
    delay_s = float(np.median([x.delay_s(0, 1) for x in heard]))
    shadows_db = [shadow_db for x in heard if not math.isnan(shadow_db := x.shadow_db(0, 1))]
    return Talk(delay_s, float(np.median(shadows_db or 0)), room.offset_s(0, 1, delay_s))


def _did_not_move(ears: Ears) -> bool:
    return abs(ears.side.delay - ears.ahead.delay) < 0.15 * ears.side.delay


def _late(ears: Ears) -> str:
    """A late channel looks like a wide pair that is turned, but it moves the reverberation too."""
    if abs(ears.yaw) <= SQUARE_DEG or not ears.ahead.room_offset:
        return ""
    late = ears.channels[ears.ahead.room_offset > 0]
    return f"Channel {late} is late. Record raw microphones, all through one sound card."


def _fault(audio: Array, head: Head) -> str:
    """What is wrong with either of two microphones."""
    verdict = check_all(audio, head)
    own = (text for fault, text in verdict.warnings.items() if fault.microphone is not None)
    return verdict.problem or next(own, "")


def _positions(ears: Ears, pairs: list[Ears]) -> dict[int, Array]:
    """Each bare microphone's x and y in metres, from sound pairs that share one of `ears`."""
    positions = {ears.channels[1]: np.zeros(2)}
    for pair in (ears, *sorted(pairs, key=lambda x: -x.spacing)):
        if pair.head != "generic" and set(pair.channels) & positions.keys():
            left, right = pair.channels
            span = SPEED_OF_SOUND * np.array([pair.ahead.delay, pair.side.delay])
            if right in positions:
                positions.setdefault(left, positions[right] + span)
            else:
                positions[right] = positions[left] - span
    return positions


def _line_advice(positions: dict[int, Array]) -> Iterator[Finding]:
    """A table of the microphones, if they are more than two and lie in a line."""
    if len(positions) < 3:
        return
    points = np.array(list(positions.values()))
    points -= points.mean(axis=0)
    along, across = np.linalg.svd(points)[2]
    along *= np.sign(along[1]) or 1
    lefts_m = points @ along
    if np.ptp(points @ across) > THIN_M or np.diff(np.sort(lefts_m)).min() < CLOSEST_M:
        return
    yaw = math.degrees(math.atan2(-along[0], along[1]))
    turned = f" mounting_yaw_deg:={yaw:.0f}" if abs(yaw) > SQUARE_DEG else ""
    yield Finding(
        "ok",
        f"{len(positions)} microphones lie in a line. To use them all, save this table as "
        f"mics.csv, and set head:=array:mics.csv{turned} in place of the pair's settings below.\n"
        + array_table(list(positions), np.outer(lefts_m, [0, 1, 0])),
    )


def _advice(ears: Ears) -> Iterator[Finding]:
    left, right = ears.channels
    yield Finding("ok", f"Channel {left} is the left microphone, and channel {right} the right.")
    arguments = f"channels:={left},{right} head:={ears.head}"
    if ears.head != "generic":
        yield Finding(
            "ok", f"They are bare, and seem {ears.spacing:.3f} m apart. A ruler is more exact."
        )
    elif HUMAN_DELAYS[0] < ears.spacing / SPEED_OF_SOUND < HUMAN_DELAYS[1]:
        yield Finding("ok", "A head of human size stands between them.")
    else:
        yield Finding(
            "note",
            "Something stands between them that is not of a human head's size, so `generic` will "
            "be rough. Measure it with `biear calibrate`.",
        )
    if abs(ears.yaw) > SQUARE_DEG:
        yield Finding("note", f"They face {ears.yaw:+.0f}°, if you stood where you were asked to.")
        arguments += f" mounting_yaw_deg:={ears.yaw:.0f}"
    yield Finding("ok", f"Launch with: {arguments}")

"""Checks of a few seconds of audio. The listener makes most of them, as it does in the node."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from biear_ros.audio.pcm import Packet
from biear_ros.audio.rate import RateMeter
from biear_ros.config import ListenerConfig
from biear_ros.doctor.finding import Finding
from biear_ros.ingest.health import CLIPPED_SHARE, CLIPPING, DAMAGE, MUTED, SILENT_DB
from biear_ros.ingest.stream import Stream
from biear_ros.listener import Listener
from biear_ros.types import Update
from biear_ros.units import UPDATE_SECONDS

QUIET_DB = -65.0  # If the loudest second is under this, the talker has only five of 16 bits.
LEAST_SECONDS = 1.0
FAULTY_UPDATES = 3  # A fault of a channel must stay named for so many updates.


def check_sound(
    packets: Iterable[Packet], config: ListenerConfig, seconds: float
) -> Iterator[Finding]:
    """What the first seconds of some audio show."""
    listener, meter = Listener(config), RateMeter()
    stream, checks = Stream(listener), listener.checks
    updates: list[Update] = []
    faults: Counter[str] = Counter()
    loudest, mismatch = np.full(1, -np.inf), ""
    for packet in packets:
        meter.add(packet, packet.arrival_ns)
        if new := stream.push(packet):
            updates += new
            loudest = np.maximum(loudest, checks.health.levels_db)
            faults.update(dict.fromkeys([checks.health.problem, *checks.left_out], len(new)))
            # The latest verdict has the most evidence.
            mismatch = checks.watch.problem or checks.mismatch or mismatch
        if listener.time >= seconds:
            break
    if listener.time < LEAST_SECONDS:
        yield Finding("PROBLEM", f"{listener.time:.1f} s are too few to judge. Record five.")
        return
    pcm, intake = packet.format, listener.intake
    kind = f"{pcm.channels} channels at {pcm.sample_rate} Hz"
    yield Finding("ok", f"Judged the first {listener.time:.0f} s, of {kind}.")

    problems = [fault for fault, count in faults.items() if fault and count >= FAULTY_UPDATES]
    levels = f"At their loudest, left has {loudest[0]:.0f} dBFS and right {loudest[1]:.0f}."
    if checks.array:
        by_channel = sorted(zip(checks.array.channels, loudest, strict=True))
        listed = ", ".join(f"{level:.0f} ({channel})" for channel, level in by_channel)
        levels = f"At their loudest, the channels have these dBFS: {listed}."
    if loudest.max() < SILENT_DB:
        problems.append(MUTED)
    elif loudest.max() < QUIET_DB:
        problems.append(f"{levels} That is very quiet. Talk while it records, or raise the gain.")
    clipped = intake.clipped_seconds / listener.time
    if clipped > CLIPPED_SHARE / 5 and not any("clipping" in x for x in problems):
        problems.append(f"{clipped:.1%} of the samples are at full scale. {CLIPPING}")
    if intake.damaged:
        problems.append(DAMAGE)
    if meter.wrong_rate:  # It also looks like a wrong head, and like lost audio.
        problems.append(
            f"The audio comes at {meter.wrong_rate} Hz, but is declared as {pcm.sample_rate} Hz, "
            f"which makes every direction wrong. Set the sample rate to {meter.wrong_rate}."
        )
    else:
        if mismatch and mismatch not in problems:
            problems.append(mismatch)
        if stream.lost_seconds > UPDATE_SECONDS:
            lost = f"{stream.lost_seconds:.1f} s went missing."
            problems.append(f"{lost} Free a core, or try another port.")

    yield from (Finding("PROBLEM", problem) for problem in problems)
    if not problems:
        yield Finding("ok", levels)
        yield Finding("ok", "No clipping, and no sign of faulty wiring or of a wrong head.")
        yield _heard(updates, bool(checks.array))


def _heard(updates: list[Update], array: bool) -> Finding:
    last = {x.id: x.azimuth_deg for update in updates for x in update.speakers if x.active}
    if not last:
        return Finding(
            "note", "Nobody was heard. To check the wiring and the head, talk from one side."
        )
    where = ", ".join(f"{azimuth:+.0f}°" for azimuth in list(last.values())[:6])
    remedy = "If positive is not the robot's left, set channels to 1,0."
    if array:
        remedy = "If it did not, --guided finds how the array is mounted."
    return Finding("ok", f"Speech came from {where}. {remedy}")

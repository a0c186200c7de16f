"""Checks of a few seconds of audio. The listener makes most of them, as it does in the node."""

from collections.abc import Iterable, Iterator

import numpy as np

from biear_ros.audio.pcm import Packet
from biear_ros.audio.rate import RateMeter
from biear_ros.config import ListenerConfig
from biear_ros.diagnostics.level_rules import CLIPPED_SHARE
from biear_ros.diagnostics.measurements import MUTED, MUTED_DB
from biear_ros.doctor.finding import Finding
from biear_ros.ingest.stream import Stream
from biear_ros.listener import Listener
from biear_ros.microphones.microphones import Microphones
from biear_ros.types import Update
from biear_ros.units import UPDATE_SECONDS, Array

QUIET_DB = -65.0  # If the loudest second is under this, the talker has only five of 16 bits.
LEAST_SECONDS = 1.0
ENOUGH_REMOVED_DB = 12.0


def check_sound(
    packets: Iterable[Packet], config: ListenerConfig, seconds: float
) -> Iterator[Finding]:
    """What the first seconds of some audio show."""
    listener, meter = Listener(config), RateMeter()
    stream, monitor = Stream(listener), listener.monitor
    updates: list[Update] = []
    loudest = np.full(1, -np.inf)
    echo: dict[str, float] = {}  # Most is removed while nobody else talks, so that counts.
    for packet in packets:
        meter.add(packet, packet.arrival_ns)
        if new := stream.push(packet):
            updates += new
            loudest = np.maximum(loudest, monitor.levels.recent_db)
            if figures := listener.echo_watch.figures:
                echo = figures | {
                    "removed_db": max(figures["removed_db"], echo.get("removed_db", 0))
                }
        if listener.time >= seconds:
            break
    if listener.time < LEAST_SECONDS:
        yield Finding("PROBLEM", f"{listener.time:.1f} s are too few to judge. Record five.")
        return
    pcm, intake = packet.format, listener.intake
    kind = f"{pcm.channels} channels at {pcm.sample_rate} Hz"
    yield Finding("ok", f"Judged the first {listener.time:.0f} s, of {kind}.")

    if echo:
        yield _echo(echo)
    problems, levels = _faults(updates), _levels(loudest, listener.microphones)
    if loudest.max() < QUIET_DB and not (problems or echo):
        quiet = f"{levels} That is very quiet. Talk while it records, or raise the gain."
        problems.append(MUTED if loudest.max() < MUTED_DB else quiet)
    clipped = intake.clipped_seconds / listener.time
    if clipped > CLIPPED_SHARE / 5 and not any("gain" in x for x in problems):
        problems.append(f"{clipped:.1%} of the samples are clipping. Lower the microphone's gain.")
    if meter.wrong_rate:  # It also looks like a wrong head, and like lost audio.
        problems = [
            f"The audio comes at {meter.wrong_rate} Hz, but is declared as {pcm.sample_rate} Hz, "
            f"which makes every direction wrong. Set the sample rate to {meter.wrong_rate}."
        ]
    elif stream.lost_seconds > UPDATE_SECONDS:
        lost = f"{stream.lost_seconds:.1f} s went missing."
        problems.append(f"{lost} Free a core, or try another port.")

    yield from (Finding("PROBLEM", problem) for problem in problems)
    if not problems:
        yield Finding("ok", levels)
        yield Finding("ok", "No clipping, and no sign of faulty wiring or of a wrong head.")
        yield _heard(updates, bool(intake.array))


def _echo(figures: dict[str, float]) -> Finding:
    text = (
        "The robot's own sound comes {delay_ms:.0f} ms after its reference, with a drift of "
        "{drift_ppm:+.0f} ppm. The linear filter removes up to {removed_db:.0f} dB of it."
    ).format(**figures)
    if figures["removed_db"] < ENOUGH_REMOVED_DB:
        remedy = "That is little: lower the volume, and turn off automatic gain and sound effects."
        return Finding("note", f"{text} {remedy}")
    return Finding("ok", text)


def _faults(updates: list[Update]) -> list[str]:
    """A problem explains the warnings before it, and the latest one has the most evidence."""
    problems = [update.problem for update in updates if update.problem]
    return problems[-1:] or [warning for update in updates for warning in update.warnings]


def _levels(loudest_db: Array, microphones: Microphones) -> str:
    levels = sorted(zip(microphones.labels, loudest_db, strict=True))
    listed = ", ".join(f"{label} has {level_db:.0f}" for label, level_db in levels)
    return f"At their loudest, {listed} dBFS."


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

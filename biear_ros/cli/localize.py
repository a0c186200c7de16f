"""biear localize: where the speakers in a recording are, or the sounds that prompts name."""

import argparse
import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from biear_ros.cli.listening import Listening
from biear_ros.cli.options import add_input, add_listening
from biear_ros.cli.running import say
from biear_ros.ingest.recordings import open_recording
from biear_ros.position.room_file import check_replaceable
from biear_ros.types import Event, Track, Update
from biear_ros.units import wrap

HEADING = "     time  #id azimuth, positive to the left (or its mirror behind), distance"
UPDATES_PER_LINE = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    add_input(parser)
    parser.add_argument(
        "--jsonl", action="store_true", help="Print every update as a line of JSON."
    )
    parser.add_argument(
        "--save-room",
        type=Path,
        metavar="ROOM.yaml",
        help="Write what driving past talkers has taught of the room, for the setting `room`.",
    )
    add_listening(parser)


def execute(arguments: argparse.Namespace) -> None:
    """Print what is heard: all of it as JSON, or two updates a second for a person."""
    if arguments.save_room:
        check_replaceable(arguments.save_room)
    listening = Listening(arguments)
    with open_recording(arguments.input, listening.config) as recording:
        updates = listening.updates(recording)
        if arguments.jsonl:
            for update in updates:
                say(json.dumps(_record(update)))
        else:
            _show(updates, bool(listening.prompts))
    if arguments.save_room:
        count = listening.listener.save_room(arguments.save_room)
        print(f"Wrote {count} clips to {arguments.save_room}.", file=sys.stderr)


def _show(updates: Iterator[Update], prompted: bool) -> None:
    """Print the speakers, or the targets and events. If there were none, list the sounds."""
    sounds: dict[tuple[int, float], Track] = {}  # by id and onset
    found = headed = False
    for count, update in enumerate(updates, 1):
        sounds |= {(x.id, x.active_since): x for x in update.sounds if x.active}
        lines = [_announce(event) for event in update.events]
        found = found or bool(lines)
        lines += [f"interruption: {describe(x.source)}" for x in update.interruptions]
        if count % UPDATES_PER_LINE == 0:
            active = _active(update, prompted)
            found = found or bool(active)
            lines.append("(the robot speaks)" if update.self_speech else "   ".join(active))
        for line in filter(None, lines):
            if not headed:
                say(HEADING)
            say(f"{update.time:7.1f} s  {line}")
            headed = True
    if found:
        return
    say("No sound matched a prompt." if prompted else "No speaker was heard.")
    if sounds:
        say("These sounds, which are not speech, were heard:")
    for x in sounds.values():
        say(f"{x.active_since:7.1f} to {x.last_heard:.1f} s  {describe(x)}")


def _active(update: Update, prompted: bool) -> list[str]:
    if not prompted:
        return [describe(track) for track in update.speakers if track.active]
    targets = (x for x in update.targets if x.source.active)
    return [f"{x.prompt} ({x.score:.2f}): {describe(x.source)}" for x in targets]


def _announce(event: Event) -> str:
    source = describe(event.source) if event.source else "no direction"
    return f"event: {event.prompt} ({event.score:.2f}) began at {event.start:.1f} s, {source}"


def describe(track: Track) -> str:
    """Describe a track in a few words."""
    azimuth, other = _whole(track.azimuth_deg), ""
    if track.front_back_ambiguous and _whole(track.mirror_azimuth_deg) != azimuth:
        other = f" (or {_whole(track.mirror_azimuth_deg):+d}°)"
    distance = "" if track.distance_class == "unknown" else f" {track.distance_class}"
    if not math.isnan(track.elevation_deg):
        other += (
            f" {abs(track.elevation_deg):.0f}° {'down' if track.elevation_deg < -0.5 else 'up'}"
        )
    place = " at ({:.1f}, {:.1f})".format(*track.position_m) if track.position_m else ""
    person = f" {track.person}" if track.person else ""
    person += " background" * track.background
    return f"#{track.id}{person} {azimuth:+4d}°{other}{distance}{place}"


def _whole(degrees: float) -> int:
    return int(wrap(round(degrees)))


def _rounded(value: float, decimals: int) -> float | None:
    return None if math.isnan(value) else round(value, decimals)


def _record(update: Update) -> dict[str, Any]:
    def entry(track: Track) -> dict[str, Any]:
        return {
            "id": track.id,
            "azimuth_deg": round(wrap(round(track.azimuth_deg, 1)), 1),
            "active": track.active,
            "confidence": round(track.confidence, 2),
            "front_back_ambiguous": track.front_back_ambiguous,
            "elevation_deg": _rounded(track.elevation_deg, 1),
            "distance_class": track.distance_class,
            "distance_m": _rounded(track.distance_m, 2),
            "position_m": track.position_m and [round(x, 2) for x in track.position_m],
            "speech_probability": round(track.speech_probability, 2),
            "person": track.person,
            "background": track.background,
        }

    return {
        "time": update.time,
        "motion_compensated": update.motion_compensated,
        "self_speech": update.self_speech,
        "robot_sounding": update.robot_sounding,
        "interruptions": [{"id": x.source.id, "start": x.start} for x in update.interruptions],
        "speakers": [entry(track) for track in update.speakers],
        "sounds": [entry(track) for track in update.sounds],
        "targets": [
            {"prompt": x.prompt, **entry(x.source), "score": round(x.score, 2)}
            for x in update.targets
        ],
        "events": [
            {
                "prompt": x.prompt,
                "score": round(x.score, 2),
                "start": round(x.start, 2),
                "id": x.source.id if x.source else None,
            }
            for x in update.events
        ],
    }

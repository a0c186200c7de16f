"""biear calibrate-room: a room file from talk at known distances."""

import argparse
from pathlib import Path

from biear_ros.calibration import room_calibration
from biear_ros.cli.options import add_options, read_options
from biear_ros.cli.running import say
from biear_ros.config import RecordingConfig
from biear_ros.errors import BiearError
from biear_ros.ingest.recordings import read_packets
from biear_ros.position.room_file import MAX_CLIPS, RoomClip, check_replaceable, write_room
from biear_ros.tables import Row, read_table

HEARING = ("head", "head_receivers", "channels", "model", "describer", "threshold")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    parser.add_argument(
        "clips",
        metavar="CLIPS.csv",
        type=Path,
        help="A CSV with the columns path (relative to it) and distance_m.",
    )
    parser.add_argument(
        "--output", type=Path, required=True, metavar="ROOM.yaml", help="For the setting `room`."
    )
    add_options(parser, only=[*HEARING, *vars(RecordingConfig())])


def execute(arguments: argparse.Namespace) -> None:
    """Write the room, and say how well its clips agree."""
    config, output = read_options(arguments), arguments.output
    check_replaceable(output)
    rows = read_table(arguments.clips, ("path", "distance_m"))
    if len(rows) > MAX_CLIPS:
        raise BiearError(f"{arguments.clips} lists over {MAX_CLIPS} clips. A few are enough.")
    distances = [_distance(row) for row in rows]
    room_calibration.check_distances(distances)
    paths = [row.path(arguments.clips.parent) for row in rows]
    listener, clips = room_calibration.room_listener(config), []
    for row, path, metres in zip(rows, paths, distances, strict=True):
        packets = read_packets(path, config)
        try:
            clips.append((metres, room_calibration.measure_clip(packets, listener)))
        except BiearError as error:
            raise BiearError(f"{row.place}: {error}") from error
    room = room_calibration.calibrated_room(clips, config.head)
    say(f"With the head {config.head}, the room rings for about {room.t60_s:.1f} s.")
    for row, clip, metres in zip(rows, room.clips, room.readings_m(), strict=True):
        say(f"  {clip.distance_m:5.2f} m reads as {metres:5.2f} m  {row.text('path')}")
    try:
        room_calibration.check_labels(room)
    except BiearError as error:
        raise BiearError(f"{error} No room file was written.") from error
    write_room(room, output)
    say(f"{room_calibration.agreement(room)} Wrote {output}.")


def _distance(row: Row) -> float:
    metres = row.number("distance_m")
    try:
        return RoomClip(metres, 0, 0).distance_m
    except BiearError as error:
        raise BiearError(f"{row.place}: {error}") from error

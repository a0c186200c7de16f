"""biear simulate: a bag of simulated audio, with its truth."""

import argparse
from pathlib import Path

import numpy as np
from tqdm import tqdm

from biear_ros.cli.options import indices
from biear_ros.cli.running import say
from biear_ros.config import ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.units import UPDATE_SECONDS

LIMITS: dict[str, tuple[float, float]] = {
    "seconds": (1, 86_400),
    "seed": (0, 2**32),
    "snr_db": (-10, 80),
}
LIMITS |= {"turn_speed": (0, 360), "servo_db": (-80, 20), "self_speech_db": (-20, 40)}
LIMITS |= {"t60": (0, 1.5), "drive_speed": (0, 2), "odometry_error": (-0.2, 0.2)}
MAX_TALKERS = 6
USUAL_VOICE_DB = 15.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    add = parser.add_argument
    add("--output", type=Path, required=True, metavar="BAG", help="The bag's folder.")
    add("--data", type=Path, required=True, metavar="DIR", help="A data folder, or any of speech.")
    add(
        "--responses",
        default="generic",
        metavar="HEAD",
        help="A SOFA file of a head or a room, generic, pair:METRES, or array:NAME. [generic]",
    )
    add("--seconds", type=float, default=60.0, metavar="N", help="[60]")
    add(
        "--scene",
        choices=("static", "moving", "prompted", "calibration", "reception"),
        default="static",
        help="prompted adds sounds from the data folder's events.csv, with prompts. In "
        "calibration, the head turns in steps before one loudspeaker. A reception has a "
        "television, and visitors who take turns. [static]",
    )
    add("--talkers", type=indices, metavar="N,N", help="Of each 12 s in turn. [1,2,3; prompted: 1]")
    add(
        "--t60",
        type=float,
        metavar="SECONDS",
        help="Simulate a room that rings this long; 0 is none. [a SOFA file as measured; 0.35]",
    )
    add("--snr-db", type=float, default=30.0, metavar="DB", help="Of a source over hiss. [30]")
    add(
        "--turn-speed",
        type=float,
        default=0.0,
        metavar="DEG",
        help="The joint head_yaw turns the head now and then, at this many degrees a second. [0]",
    )
    add(
        "--servo-db", type=float, default=-10.0, metavar="DB", help="Its noise over a source. [-10]"
    )
    add(
        "--drive-speed",
        type=float,
        default=0.0,
        metavar="M",
        help="The base drives 2 m back and forth, at this many metres a second, with odom. [0]",
    )
    add(
        "--odometry-error",
        type=float,
        default=0.02,
        metavar="SHARE",
        help="Of its odometry. [0.02]",
    )
    add("--self-speech-db", type=float, metavar="DB", help="The robot speaks, this much louder.")
    add(
        "--reference",
        action="store_true",
        help="Talkers interrupt the robot, and a channel has what its loudspeaker is given.",
    )
    add("--split", choices=("train", "val", "test"), default="test", help="Of the data. [test]")
    add("--seed", type=int, default=0, help="The same seed gives the same bag. [0]")
    add("--head-receivers", type=indices, default=(), metavar="N,N", help="Of a SOFA file.")


def execute(arguments: argparse.Namespace) -> None:
    """Write the bag."""
    from biear_ros.bags.writing import new_bag
    from biear_ros.simulation.episodes import EPISODE, Cast, Robot, calibration, episodes
    from biear_ros.simulation.reception import reception
    from biear_ros.simulation.recording import JOINT, ODOMETRY, record, reference_channel
    from biear_ros.simulation.stages import Measured, open_stage

    for name, (low, high) in LIMITS.items():
        if (value := getattr(arguments, name)) is not None and not low <= value <= high:
            raise BiearError(f"--{name.replace('_', '-')} must be from {low} to {high}.")
    moving, prompted = arguments.scene == "moving", arguments.scene == "prompted"
    talkers = arguments.talkers or ((1,) if prompted else (1, 2, 3))
    if not 0 <= min(talkers) <= max(talkers) <= MAX_TALKERS:
        raise BiearError(f"--talkers must each be from 0 to {MAX_TALKERS}.")
    if arguments.scene == "reception" and (
        arguments.turn_speed or arguments.drive_speed or arguments.talkers
    ):
        raise BiearError("A reception has its own talkers, and its robot neither turns nor drives.")
    receivers = ListenerConfig(head_receivers=arguments.head_receivers).head_receivers
    t60 = arguments.t60 and max(arguments.t60, 0.1)

    rng = np.random.default_rng(arguments.seed)
    stage = open_stage(arguments.responses, receivers, t60, moving, rng)
    if arguments.drive_speed and (isinstance(stage, Measured) or arguments.scene == "calibration"):
        raise BiearError(
            "A base drives only in a simulated room, and not while it calibrates. "
            "With a SOFA file, add --t60 0.35."
        )
    cast = Cast.read(arguments.data, arguments.split, prompted, rng)
    updates = round(arguments.seconds / UPDATE_SECONDS)
    voice_db = arguments.self_speech_db
    if voice_db is None and arguments.reference:
        voice_db = USUAL_VOICE_DB
    robot = Robot(
        *(arguments.turn_speed, arguments.servo_db, voice_db),
        *(arguments.drive_speed, arguments.odometry_error, arguments.reference),
    )
    scenes = episodes(stage, cast, updates, talkers, moving, arguments.snr_db, rng, robot)
    if arguments.scene == "calibration":
        scenes = calibration(stage, cast, updates, arguments.snr_db, rng, robot)
    if arguments.scene == "reception":
        scenes = reception(stage, cast, updates, arguments.snr_db, rng, robot)
    count = -(-updates // EPISODE)
    with new_bag(arguments.output, "simulate") as bag:
        progress = tqdm(scenes, total=count, unit="scene", leave=False, disable=None)
        record(bag, progress, list(cast.events)[:count], stage, robot.has_reference)
    say(f"Wrote {updates * UPDATE_SECONDS:g} s to {arguments.output}.")
    if arguments.scene == "calibration":
        print(f"Its head turns in steps: give it to `biear calibrate` with --joint {JOINT}.")
    elif robot.speed:
        print(f"Its head turns, so read it with --joint {JOINT}.")
    if robot.has_reference:
        print(
            f"It has a reference, so read it with --reference-channel {reference_channel(stage)}."
        )
    if robot.drive_speed:
        print(f"Its base drives, so read it with --odometry-topic {ODOMETRY}.")

"""biear calibrate: a SOFA head from clips at known angles, or from a bag of a robot that turns."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr

from biear_ros.audio.ears import choose_ears
from biear_ros.calibration import turn_calibration
from biear_ros.calibration.array_calibration import calibrate_any, channel_fault
from biear_ros.calibration.head_calibration import Calibration, covariance, uncovered
from biear_ros.calibration.writing import check_replaceable, write_calibration
from biear_ros.cli.options import add_options, read_options
from biear_ros.cli.running import say
from biear_ros.config import RecordingConfig, StreamConfig
from biear_ros.errors import BiearError
from biear_ros.ingest.recordings import is_bag, read_packets
from biear_ros.microphones.array import MicArray
from biear_ros.tables import Row, read_table
from biear_ros.units import MAX_MICROPHONES, SAMPLE_RATE, Array, wrap

MAX_CLIPS = 2000
SHORTEST_SECONDS = 0.5
LONGEST_SECONDS = 60.0  # The rest of a longer clip is not read.
log = logging.getLogger("biear_ros")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    parser.add_argument(
        "clips",
        metavar="CLIPS.csv|BAG",
        type=Path,
        help="A CSV with the columns path (relative to it) and azimuth_deg; or, with --joint or "
        "--odometry-topic, a bag of the robot turning in steps before one loudspeaker.",
    )
    parser.add_argument(
        "--output", type=Path, required=True, metavar="HEAD.sofa", help="A plot goes beside it."
    )
    parser.add_argument(
        "--loudspeaker-deg",
        type=float,
        metavar="DEG",
        help="Its azimuth when the joint is at 0. [found from the audio]",
    )
    add_options(parser, only=["channels", *vars(RecordingConfig())])


def execute(arguments: argparse.Namespace) -> None:
    """Write the head and its plot."""
    output, config = arguments.output, read_options(arguments)
    if output.suffix.lower() != ".sofa":
        raise BiearError(f"The output {output} must end in .sofa.")
    check_replaceable(output)
    if is_bag(arguments.clips) or arguments.clips.name == "metadata.yaml":
        result, parts = _from_bag(arguments, config), "steps"
    else:
        still = replace(config, joint="", odometry_topic="")
        result, parts = _from_table(arguments, still), "clips"
    picture = write_calibration(result, output)
    say(f"Wrote {output} from {result.used.sum()} {parts}, and its plot {picture}.")
    if holes := uncovered(result.azimuths[result.used]):
        listed = ", ".join(f"{start:+.0f}° to {end:+.0f}°" for start, end in holes)
        print(f"Not covered, and so estimated, going left from each first angle: {listed}.")
    else:
        print("The whole circle is covered.")
    if isinstance(result.head, MicArray):
        listed = ", ".join(map(str, result.head.channels))
        line = " They are in a line, so front and back will be ambiguous." * result.head.symmetric
        print(f"It is an array of the channels {listed}, and remembers them.{line}")
    elif result.head.symmetric:
        print(f"The {parts} cover one half of the circle, so front and back will be ambiguous.")


def _from_bag(arguments: argparse.Namespace, config: StreamConfig) -> Calibration:
    path, given = arguments.clips, arguments.loudspeaker_deg
    if not config.yaw_parts:
        raise BiearError(f"For a bag such as {path}, name what turns: --joint or --odometry-topic.")
    if given is not None and not abs(given) <= 360:
        raise BiearError("--loudspeaker-deg must be within ±360.")
    result, place = turn_calibration.calibrate_by_turning(
        path, _with_channels(config, path), given, str(arguments.output)
    )
    if given is None and isinstance(result.head, MicArray):
        print("At a yaw of 0, the loudspeaker is taken to be ahead. --loudspeaker-deg sets that.")
    elif given is None:
        print(f"At a yaw of 0, the loudspeaker is at {place:+.0f}°. --loudspeaker-deg sets that.")
    return result


def _from_table(arguments: argparse.Namespace, config: StreamConfig) -> Calibration:
    rows = read_table(arguments.clips, ("path", "azimuth_deg"))
    if len(rows) > MAX_CLIPS:
        raise BiearError(f"{arguments.clips} lists over {MAX_CLIPS} clips. A few dozen are enough.")
    paths = [row.path(arguments.clips.parent) for row in rows]
    azimuths = np.array([_azimuth(row) for row in rows])
    if rows:
        config = _with_channels(config, paths[0], rows[0].place + ": ")
    clips = (_clip(row, path, config) for row, path in zip(rows, paths, strict=True))
    covariances = np.array([covariance(clip) for clip in clips])
    result = calibrate_any(azimuths, covariances, str(arguments.output), config.channels)
    for index in np.flatnonzero(~result.used):
        log.warning(
            "%s: %s disagrees with its label of %g° and was left out. The left ear leads by "
            "%.2f ms, where the other clips call for %.2f ms. Check the label, or record it again.",
            rows[index].place,
            rows[index].text("path"),
            rows[index].number("azimuth_deg"),
            result.delays[index] * 1e3,
            result.expected[index] * 1e3,
        )
    return result


def _with_channels(config: StreamConfig, recording: Path, place: str = "") -> StreamConfig:
    """Unless some are chosen, all channels of a recording are microphones."""
    try:
        count = next(read_packets(recording, config)).format.channels
    except BiearError as error:
        raise BiearError(f"{place}{error}") from error
    if config.channels or not 2 < count <= MAX_MICROPHONES:
        return config
    return replace(config, channels=tuple(range(count)))


def _azimuth(row: Row) -> float:
    degrees = row.number("azimuth_deg")
    if abs(degrees) > 360:
        raise BiearError(f"{row.place}: azimuth_deg is {degrees:g}. It must be within ±360.")
    return wrap(degrees)


def _clip(row: Row, path: Path, config: StreamConfig) -> Array:
    try:
        blocks, seconds = [], 0.0
        for packet in read_packets(path, config):
            pcm = packet.format
            whole = len(packet.data) - len(packet.data) % pcm.frame_bytes
            blocks.append(
                pcm.decode(packet.data[:whole])[:, choose_ears(pcm.channels, config.channels)]
            )
            seconds += len(blocks[-1]) / pcm.sample_rate
            if seconds >= LONGEST_SECONDS:
                break
        audio = soxr.resample(np.concatenate(blocks).astype(float), pcm.sample_rate, SAMPLE_RATE).T
        if (
            seconds < SHORTEST_SECONDS
            or not np.isfinite(audio).all()
            or audio.std(axis=1).max() < 1e-6
        ):
            raise BiearError(f"{path} is silent, damaged or under half a second. Record it again.")
        # Straight ahead, and only there, a perfectly symmetric head gives identical channels.
        if (problem := channel_fault(audio, config.channels)) and (
            row.number("azimuth_deg") % 180 or not audio.any(axis=1).all()
        ):
            raise BiearError(problem)
    except BiearError as error:
        raise BiearError(f"{row.place}: {error}") from error
    return audio

"""biear calibrate: a SOFA head from clips recorded at known angles."""

import argparse
import logging
from pathlib import Path

import numpy as np
import soxr

from biear_ros.audio.ears import choose_ears
from biear_ros.audio.inputs import read_packets
from biear_ros.cli.options import indices
from biear_ros.config import StreamConfig
from biear_ros.errors import BiearError
from biear_ros.heads.calibration import calibrate, covariance
from biear_ros.heads.writing import plot, write_sofa
from biear_ros.hearing.health import fault
from biear_ros.tables import Row, read_table
from biear_ros.units import SAMPLE_RATE, Array, wrap

MAX_CLIPS = 2000
SHORTEST_SECONDS = 0.5
LONGEST_SECONDS = 60.0  # the rest of a longer clip is not read
log = logging.getLogger("biear_ros")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    parser.add_argument(
        "clips", type=Path, help="A CSV with the columns path (relative to it) and azimuth_deg."
    )
    parser.add_argument(
        "--output", type=Path, required=True, metavar="HEAD.sofa", help="A plot goes beside it."
    )
    parser.add_argument(
        "--channels", type=indices, default=(), metavar="L,R", help="Counted from 0."
    )


def execute(arguments: argparse.Namespace) -> None:
    """Write the head and its plot."""
    output, config = arguments.output, StreamConfig(channels=arguments.channels)
    if output.suffix.lower() != ".sofa":
        raise BiearError(f"The output {output} must end in .sofa.")
    rows = read_table(arguments.clips, ("path", "azimuth_deg"))
    if len(rows) > MAX_CLIPS:
        raise BiearError(f"{arguments.clips} lists over {MAX_CLIPS} clips. A few dozen are enough.")
    azimuths = np.array([_azimuth(row) for row in rows])
    covariances = np.array([covariance(_clip(row, arguments.clips.parent, config)) for row in rows])
    result = calibrate(azimuths, covariances, str(output))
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
    picture = output.with_name(output.name + ".png")  # robot.png might well be a photograph
    write_sofa(result.head, output)
    plot(result, picture)
    print(f"Wrote {output} from {result.used.sum()} clips, and its plot {picture}.")
    if result.head.symmetric:
        print("The clips cover one half of the circle, so front and back will be ambiguous.")


def _azimuth(row: Row) -> float:
    degrees = row.number("azimuth_deg")
    if abs(degrees) > 360:
        raise BiearError(f"{row.place}: azimuth_deg is {degrees:g}. It must be within ±360.")
    return wrap(degrees)


def _clip(row: Row, folder: Path, config: StreamConfig) -> Array:
    path = folder / Path(row.text("path").replace("\\", "/")).expanduser()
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
        if (problem := fault(audio)) and (
            row.number("azimuth_deg") % 180 or not audio.any(axis=1).all()
        ):
            raise BiearError(problem)
    except BiearError as error:
        raise BiearError(f"{row.place}: {error}") from error
    return audio

"""biear doctor: whether the installation, the audio and this computer will do."""

import argparse
import logging
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from biear_ros.audio.capture import Capture
from biear_ros.audio.devices import choose
from biear_ros.audio.pcm import Packet
from biear_ros.cli.options import add_options, read_options
from biear_ros.cli.running import say
from biear_ros.config import PRESETS_REFERENCE, StreamConfig
from biear_ros.doctor import guided, installation, sound, speed
from biear_ros.doctor.finding import Finding
from biear_ros.doctor.orientation import orientation
from biear_ros.errors import BiearError
from biear_ros.ingest.recordings import read_packets, rechunk
from biear_ros.microphones.array_loading import device_channels, load_array, picked_settings
from biear_ros.units import UPDATE_SECONDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "input",
        type=Path,
        nargs="*",
        default=[],
        help="An audio file or a bag to judge, or one mono file for each channel in turn.",
    )
    source.add_argument(
        "--device",
        nargs="?",
        const="",
        metavar="NAME",
        help="Record from this microphone, or the default one. Talk from one side meanwhile.",
    )
    parser.add_argument(
        "--seconds", type=float, help="How much to judge. [5 of a microphone, and 60 of a file]"
    )
    parser.add_argument(
        "--guided",
        action="store_true",
        help="Find `channels` and `head`, measure a line, or find how an array is mounted: talk "
        "from the left, and then from ahead. A recording has one talk in each half.",
    )
    add_options(parser)


def execute(arguments: argparse.Namespace) -> None:
    """Print every finding. A problem among them is also a refusal."""
    config = replace(read_options(arguments), prompt="")
    if arguments.seconds is None:
        arguments.seconds = 60.0 if arguments.input else 5.0
    if not sound.LEAST_SECONDS <= arguments.seconds <= 600:
        raise BiearError("--seconds must be from 1 to 600.")
    problems = 0
    judges_audio = arguments.input or arguments.guided or arguments.device is not None
    for title, findings in {
        "Installation": installation.software(config),
        "Microphones": installation.devices(),
        "Speed": _speed(config, with_set_ups=not judges_audio),
        "Audio": _with_warnings_as_notes(_audio(arguments, config)),
    }.items():
        print(title)
        for verdict, text in _or_its_refusal(findings):
            say(f"  {verdict:<8}{text}")
            problems += verdict == "PROBLEM"
    if problems:
        raise BiearError(f"Found {problems} problem{'s' * (problems > 1)}.")


def _or_its_refusal(findings: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except BiearError as error:
        yield Finding("PROBLEM", str(error))
    except ImportError as error:
        yield Finding("PROBLEM", f"{error}. Install biear_ros's requirements.txt.")


def _with_warnings_as_notes(findings: Iterator[Finding]) -> Iterator[Finding]:
    """What the readers log of a recording belongs in the report."""
    notes: list[Finding] = []

    def divert(record: logging.LogRecord) -> bool:
        notes.append(Finding("note", record.getMessage()))
        return False

    log = logging.getLogger("biear_ros")
    log.addFilter(divert)
    try:
        for finding in _or_its_refusal(findings):
            yield from notes
            notes.clear()
            yield finding
    finally:
        log.removeFilter(divert)


def _speed(config: StreamConfig, with_set_ups: bool) -> Iterator[Finding]:
    yield speed.of_settings(replace(config, reference_channel=PRESETS_REFERENCE))
    if with_set_ups:
        yield from speed.of_set_ups(config.threads)


def _audio(arguments: argparse.Namespace, config: StreamConfig) -> Iterator[Finding]:
    array = load_array(config.head, config.head_receivers, config.channels)
    judge = partial(orientation, config, array) if array else guided.settings
    if arguments.input and arguments.guided:
        yield from guided.replay(read_packets(arguments.input, config), judge)
    elif arguments.guided:
        yield from _guided(arguments.device or "", config, arguments.seconds, judge)
    elif arguments.input:
        packets = rechunk(read_packets(arguments.input, config), UPDATE_SECONDS)
        yield from sound.check_sound(packets, config, arguments.seconds)
    elif arguments.device is None:
        yield Finding("note", "None was judged. Add --device NAME, or a file.")
    else:
        wanted = (config.channels, config.reference_channel)
        channels = device_channels(config.head, config.head_receivers, *wanted)
        picked = replace(config, **picked_settings(*wanted))
        with closing(Capture(arguments.device, channels, config.sample_rate)) as capture:
            packets = _recorded(capture)
            next(packets)
            yield Finding("note", f"Recording for {arguments.seconds:g} s. Talk from one side.")
            yield from sound.check_sound(packets, picked, arguments.seconds)


def _guided(
    device: str, config: StreamConfig, seconds: float, judge: guided.Judge
) -> Iterator[Finding]:
    count = max(config.channel_count or choose(device)["max_input_channels"], 2)
    if count > guided.MAX_CHANNELS and not config.channel_count:
        # A sound server offers far more channels than its microphone has.
        yield Finding("note", "Two channels are recorded. For more, add --channel-count.")
        count = 2
    count = max(
        count,
        1 + max(device_channels(config.head, config.head_receivers, config.channels), default=0),
    )
    with closing(Capture(device, tuple(range(count)), config.sample_rate)) as capture:
        packets = _recorded(capture)
        next(packets)
        yield from guided.guide(packets, seconds, judge)


def _recorded(capture: Capture) -> Iterator[Packet]:
    while True:
        yield from capture.read(UPDATE_SECONDS)
